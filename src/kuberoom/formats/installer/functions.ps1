# The functions return an object that prints as name=value pairs. "Too small" is
# viable = $false, and an input that cannot be read throws.

function New-KuberoomResult([Collections.Specialized.OrderedDictionary] $Fields) {
    $result = [pscustomobject] $Fields
    $result | Add-Member -MemberType ScriptMethod -Name ToString -Force -Value {
        $pairs = foreach ($field in $this.PSObject.Properties) {
            $field.Name + '=' + "$($field.Value)".ToLowerInvariant()
        }
        $pairs -join ' '
    }
    $result
}

# The quotient, cut to as many decimals as the scale has zeros.
function Format-KuberoomDecimal([long] $Amount, [long] $Unit, [long] $Scale) {
    $size = [Math]::Abs($Amount)
    $part = "$($Scale + (Get-KuberoomQuotient ($size % $Unit * $Scale) $Unit))".Substring(1)
    '-' * ($Amount -lt 0) + "$(Get-KuberoomQuotient $size $Unit).$part".TrimEnd('0').TrimEnd('.')
}

# Millicores and bytes as people write them, such as "1.5 CPU and 4.65Gi".
function Format-KuberoomSize([long] $Cpu, [long] $Memory) {
    $unit, $suffix = 1GB, 'Gi'
    if ([Math]::Abs($Memory) -lt $unit) { $unit, $suffix = 1MB, 'Mi' }
    "$(Format-KuberoomDecimal $Cpu 1000 1000) CPU and " +
        "$(Format-KuberoomDecimal $Memory $unit 100)$suffix"
}

# PowerShell's own division gives a rounded double unless it is exact.
function Get-KuberoomQuotient([long] $Dividend, [long] $Divisor) {
    [long] (($Dividend - $Dividend % $Divisor) / $Divisor)
}

function Get-KuberoomRoundedUp([long] $Amount, [long] $Step) {
    $Amount + ($Step - $Amount % $Step) % $Step
}

# Millicores or bytes, rounded down.
function ConvertTo-KuberoomAmount([string] $Resource, [string] $Quantity) {
    $text = $Quantity.Trim()
    $unit = 0L
    $divisor = 1L
    if ($text -cmatch '^(?=\.?[0-9])0*([0-9]{0,18})(?:\.([0-9]{0,6}))?([A-Za-z]*)$') {
        $whole = [long] ('0' + $Matches[1])
        $fraction = [long] ([string] $Matches[2]).PadRight(6, '0')
        switch -CaseSensitive ($Resource + ':' + $Matches[3]) {
            { $_ -cin 'cpu:m', 'memory:' } { $unit = 1L }
            { $_ -cin 'cpu:', 'memory:k' } { $unit = 1000L }
            'memory:m' { $unit = 1L; $divisor = 1000L }
            'memory:M' { $unit = 1000000L }
            'memory:G' { $unit = 1000000000L }
            'memory:T' { $unit = 1000000000000L }
            'memory:Ki' { $unit = 1024L }
            'memory:Mi' { $unit = 1048576L }
            'memory:Gi' { $unit = 1073741824L }
            'memory:Ti' { $unit = 1099511627776L }
        }
    }
    if ($unit -eq 0 -or $whole -gt (Get-KuberoomQuotient 1000000000000000000L $unit)) {
        throw "kuberoom: cannot read '$text' as $Resource"
    }
    $part = Get-KuberoomQuotient ($fraction * $unit) 1000000
    Get-KuberoomQuotient ($whole * $unit + $part) $divisor
}

# The overhead and the floor: the block's own, unless an environment variable overrides them.
function Get-KuberoomFigures {
    $overhead = Get-KuberoomOverride KUBEROOM_OVERHEAD $KUBEROOM_OVERHEAD_CPU $KUBEROOM_OVERHEAD_MEMORY
    $floor = Get-KuberoomOverride KUBEROOM_FLOOR $KUBEROOM_FLOOR_CPU $KUBEROOM_FLOOR_MEMORY
    if ($overhead.Memory + $floor.Memory -eq 0) {
        throw 'kuberoom: KUBEROOM_OVERHEAD plus KUBEROOM_FLOOR has no memory'
    }
    $overhead, $floor
}

function Get-KuberoomOverride([string] $Name, [long] $Cpu, [long] $Memory) {
    $size = @{ Cpu = $Cpu; Memory = $Memory }
    $text = [Environment]::GetEnvironmentVariable($Name)
    if (-not $text) { return $size }
    foreach ($pair in $text.Split(',')) {
        $resource, $quantity = $pair.TrimStart(' ') -split '=', 2
        try { $amount = ConvertTo-KuberoomAmount $resource $quantity } catch { $amount = -1 }
        if ($amount -lt 0 -or ($resource -eq 'memory' -and $amount -gt 0 -and $amount -lt 1MB)) {
            throw "kuberoom: cannot read $Name='$text'; write it like cpu=500m,memory=1Gi"
        }
        $size[$resource] = $amount
    }
    $size
}

# A VM that passes the preflight, with however many nodes it then hosts. A guest's kernel keeps up
# to 5% of what it is given.
function Write-KuberoomAdvice([long] $Cpu, [long] $Memory, [long] $Wanted, [long] $VmMemory) {
    $overhead, $floor = Get-KuberoomFigures
    $Cpu += $overhead.Cpu + (Get-KuberoomRoundedUp $floor.Cpu $KUBEROOM_CPU_STEP)
    $Memory += $overhead.Memory + (Get-KuberoomRoundedUp $floor.Memory $KUBEROOM_MEMORY_STEP)
    $count, $hosted = 0L, 1L
    while ($hosted -gt $count) {
        $count = $hosted
        $needed = $count * (Get-KuberoomRoundedUp $Memory 1024) + $KUBEROOM_VM_RESERVE
        $size = (Get-KuberoomQuotient ($needed * 100 - 1) (95L * 1GB)) + 1
        $usable = [Math]::Max($size * 1GB, $VmMemory) - $KUBEROOM_VM_RESERVE
        $hosted = Get-KuberoomQuotient $usable ($overhead.Memory + $floor.Memory)
        $hosted = [Math]::Min($Wanted, $hosted)
    }
    $Cpu = [Math]::Max(1L, (Get-KuberoomQuotient ($count * $Cpu + 999) 1000))
    Write-Warning (
        "kuberoom: Give the VM at least $Cpu CPU and $size GiB (its kernel keeps a little). " +
        "Docker Desktop: Settings > Resources. WSL2: processors=$Cpu and memory=${size}GB under " +
        '[wsl2] in %UserProfile%\.wslconfig, then wsl --shutdown. ' +
        "Colima: colima stop, then colima start --cpu $Cpu --memory $size. " +
        "Podman: podman machine set --cpus $Cpu --memory $($size * 1024).")
}

function Split-KuberoomVm([string] $VmCpu, [string] $VmMemory, [string] $Wanted) {
    $overhead, $floor = Get-KuberoomFigures
    $cpu = ConvertTo-KuberoomAmount cpu $VmCpu
    $memory = ConvertTo-KuberoomAmount memory $VmMemory
    if ($cpu -eq 0 -or $memory -eq 0) {
        throw 'kuberoom: a VM of size zero was not read; is the engine running?'
    }
    if ($Wanted -cnotmatch '^[1-9][0-9]{0,3}\z') {
        throw "kuberoom: cannot read '$Wanted' as a number of nodes"
    }
    $usable = [Math]::Max(0L, $memory - $KUBEROOM_VM_RESERVE)
    $nodes = Get-KuberoomQuotient $usable ($overhead.Memory + $floor.Memory)
    $nodes = [Math]::Max(1L, [Math]::Min([long] $Wanted, $nodes))
    @{ Cpu = $cpu; Memory = $memory; Nodes = $nodes; Cap = (Get-KuberoomQuotient $usable $nodes) }
}

function Get-KuberoomShare([hashtable] $Vm) {
    @{ Cpu = (Get-KuberoomQuotient $Vm.Cpu $Vm.Nodes); Memory = $Vm.Cap - $Vm.Cap % 1024 }
}

# The platform's reservation, which is nothing where it was not measured.
function Get-KuberoomReservation([string] $Platform) {
    if (-not $Platform) { throw 'kuberoom: no platform was given' }
    $reservation = Get-KuberoomPlatform $Platform
    if ($reservation) { return $reservation }
    Write-Warning "kuberoom: platform '$Platform' was not measured, so it gets no reservation"
    @{
        reserved_cpu = 0L; reserved_memory = 0L; system_cpu = 0L; system_memory = 0L
        system_storage = 0L; vm_part = 0L; whole_machine = 0L; settings = ''
    }
}

# The size of the machine that Docker or Podman runs containers on.
function Get-KuberoomVm {
    $ErrorActionPreference = 'Continue'
    foreach ($engine in 'docker', 'podman') {
        if (-not (Get-Command $engine -ErrorAction SilentlyContinue)) { continue }
        $format = '{{.OSType}} {{.NCPU}} {{.MemTotal}}'
        if ($engine -eq 'podman') { $format = '{{.Host.OS}} {{.Host.CPUs}} {{.Host.MemTotal}}' }
        $reply = "$(& $engine info --format $format 2>$null)"
        if ($LASTEXITCODE -eq 0 -and $reply -cmatch '^linux ([1-9][0-9]*) ([1-9][0-9]*)$') {
            $size = [ordered] @{ vm_cpu = [long] $Matches[1]; vm_memory = [long] $Matches[2] }
            return New-KuberoomResult $size
        }
    }
    throw 'kuberoom: cannot read the size of the VM from docker or podman; is the engine running?'
}

# How many nodes, and how to cap them.
function Get-KuberoomTopology(
    [string] $VmCpu, [string] $VmMemory, [string] $Wanted = $KUBEROOM_NODES
) {
    $vm = Split-KuberoomVm $VmCpu $VmMemory $Wanted
    $overhead, $floor = Get-KuberoomFigures
    $cpu = $overhead.Cpu + $floor.Cpu
    $memory = $overhead.Memory + $floor.Memory + $KUBEROOM_VM_RESERVE
    $viable = $vm.Cpu -ge $cpu -and $vm.Memory -ge $memory
    if (-not $viable) {
        Write-Warning ("kuberoom: the VM has $(Format-KuberoomSize $vm.Cpu $vm.Memory), " +
            "and needs $(Format-KuberoomSize $cpu $memory) before any reservation. " +
            $KUBEROOM_OVERRIDE_HINT)
        $most = $KUBEROOM_MOST_RESERVED_CPU, $KUBEROOM_MOST_RESERVED_MEMORY
        Write-KuberoomAdvice $most[0] $most[1] $Wanted $vm.Memory
    }
    # k3d divides a limit by 1000, and the kubelet reads the result as KiB.
    $limit = (Get-KuberoomQuotient $vm.Cap 1024) * 1000
    New-KuberoomResult ([ordered] @{
        nodes = $vm.Nodes; cap_bytes = $vm.Cap; cpu_honest = $vm.Nodes -eq 1; viable = $viable
        k3d_limit_bytes = $limit
    })
}

# CPU MEMORY [CPU MEMORY]...: the largest job, from each node's allocatable.
function Get-KuberoomEnvelope {
    $overhead, $floor = Get-KuberoomFigures
    $sizes = @($args | ForEach-Object { $_ })
    $cpu = $memory = -1L
    for ($index = 0; $index -eq 0 -or $index -lt $sizes.Count; $index += 2) {
        $nodeCpu = ConvertTo-KuberoomAmount cpu ($sizes + '')[$index]
        $nodeMemory = ConvertTo-KuberoomAmount memory ($sizes + '')[$index + 1]
        if ($index -gt 0 -and $KUBEROOM_ANCHOR -eq 'every') {
            $cpu, $memory = [Math]::Min($cpu, $nodeCpu), [Math]::Min($memory, $nodeMemory)
        } elseif ($nodeCpu -gt $cpu -or ($nodeCpu -eq $cpu -and $nodeMemory -gt $memory)) {
            $cpu, $memory = $nodeCpu, $nodeMemory
        }
    }
    $leftCpu, $leftMemory = ($cpu - $overhead.Cpu), ($memory - $overhead.Memory)
    if ($leftCpu -gt 0) { $leftCpu -= $leftCpu % $KUBEROOM_CPU_STEP }
    if ($leftMemory -gt 0) { $leftMemory -= $leftMemory % $KUBEROOM_MEMORY_STEP }
    $viable = $leftCpu -ge $floor.Cpu -and $leftMemory -ge $floor.Memory
    if (-not $viable) {
        Write-Warning ("kuberoom: allocatable of $(Format-KuberoomSize $cpu $memory), " +
            "minus overhead of $(Format-KuberoomSize $overhead.Cpu $overhead.Memory), " +
            "leaves $(Format-KuberoomSize $leftCpu $leftMemory); " +
            "the job needs $(Format-KuberoomSize $floor.Cpu $floor.Memory). $KUBEROOM_OVERRIDE_HINT")
    }
    New-KuberoomResult ([ordered] @{
        cpu_millicores = [Math]::Max(0L, $leftCpu); memory_bytes = [Math]::Max(0L, $leftMemory)
        viable = $viable
    })
}

# The same from lines of NAME CPU MEMORY [UNSCHEDULABLE]. A node that is cordoned, or whose size
# cannot be read, is skipped.
function Get-KuberoomClusterEnvelope([string[]] $Text) {
    $sizes = @()
    foreach ($line in @($Text -split '\n' | Where-Object { $_.Trim() })) {
        $name, $cpu, $memory, $cordoned = $line.Trim() -split '\s+', 4
        if ($cordoned -clike 'true*') {
            Write-Warning "kuberoom: node $name is skipped: it is cordoned"
            continue
        }
        try {
            $sizes += "$(ConvertTo-KuberoomAmount cpu $cpu)m", (ConvertTo-KuberoomAmount memory $memory)
        } catch {
            Write-Warning "kuberoom: node $name is skipped: its size cannot be read"
        }
    }
    if (-not $sizes) { throw 'kuberoom: there is no node to size the job on' }
    Get-KuberoomEnvelope $sizes
}

# The largest job, before any node exists.
function Get-KuberoomPreflight(
    [string] $Platform, [string] $VmCpu, [string] $VmMemory, [string] $Wanted = $KUBEROOM_NODES
) {
    $vm = Split-KuberoomVm $VmCpu $VmMemory $Wanted
    $reservation = Get-KuberoomReservation $Platform
    if ($reservation.whole_machine) { $vm.Nodes, $vm.Cap = 1L, $vm.Memory }
    $share = Get-KuberoomShare $vm
    $cpu = [Math]::Max(0L, $share.Cpu - $reservation.reserved_cpu)
    $memory = [Math]::Max(0L, $share.Memory - $reservation.reserved_memory)
    $job = Get-KuberoomEnvelope "${cpu}m" $memory
    if (-not ($job.viable -or $reservation.whole_machine)) {
        Write-KuberoomAdvice $reservation.reserved_cpu $reservation.reserved_memory $Wanted $vm.Memory
    }
    $job
}

# As the keys of a kubelet file, the platform's reservation and, given a VM, what keeps each node
# to its share. $null if that would leave a node nothing.
function Get-KuberoomReservationYaml(
    [string] $Platform, [string] $Mode, [string] $VmCpu, [string] $VmMemory,
    [string] $Wanted = $KUBEROOM_NODES
) {
    $reservation = Get-KuberoomReservation $Platform
    $cpu, $vmPart = $reservation.system_cpu, $reservation.vm_part
    if ($PSBoundParameters.Count -gt 1) {
        if ($Mode -cnotin 'capped', 'uncapped') {
            throw "kuberoom: cannot read '$Mode' as capped or uncapped"
        }
        $vm = Split-KuberoomVm $VmCpu $VmMemory $Wanted
        $share = Get-KuberoomShare $vm
        if ($share.Cpu -le $reservation.reserved_cpu -or
            $share.Memory -le $reservation.reserved_memory) {
            Write-Warning ('kuberoom: the reservation would leave a node nothing, ' +
                'so it was not written')
            return $null
        }
        $cpu, $vmPart = ($cpu + $vm.Cpu - $share.Cpu), 0L
        if ($Mode -eq 'uncapped') { $vmPart = $vm.Memory - $share.Memory }
    }
    $memory, $storage = ($reservation.system_memory + $vmPart), $reservation.system_storage
    $lines = @($reservation.settings -split '\r?\n' | Where-Object { $_ })
    if ($cpu -or $memory -or $storage) { $lines += 'systemReserved:' }
    if ($cpu) { $lines += "  cpu: `"${cpu}m`"" }
    if ($memory) { $lines += "  memory: `"$memory`"" }
    if ($storage) { $lines += "  ephemeral-storage: `"$storage`"" }
    $lines -join "`n"
}

# Those keys, in a file of their own.
function Write-KuberoomDropin(
    [string] $Path, [string] $Platform, [string] $Mode, [string] $VmCpu, [string] $VmMemory,
    [string] $Wanted = $KUBEROOM_NODES
) {
    [void] $PSBoundParameters.Remove('Path')
    $keys = Get-KuberoomReservationYaml @PSBoundParameters
    if ($null -eq $keys) { return New-KuberoomResult ([ordered] @{ dropin = 'refused' }) }
    $text = "$KUBEROOM_DROPIN_HEADER`n$keys".Replace("`r", '').TrimEnd("`n")
    New-KuberoomResult ([ordered] @{ dropin = (Write-KuberoomFileOnce $Path $text) })
}

function Write-KuberoomFileOnce([string] $Path, [string] $Text) {
    $draft = ''
    try {
        $file = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
        if (-not [IO.File]::Exists($file)) {
            [void] [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($file))
            $draft = "$file.$PID.tmp"
            [IO.File]::WriteAllText($draft, "$Text`n")
            [IO.File]::Move($draft, $file)
            return 'written'
        }
        if ([IO.File]::ReadAllText($file).TrimEnd("`n") -ceq $Text) { return 'unchanged' }
    } catch {
        if ([IO.File]::Exists($draft)) { [IO.File]::Delete($draft) }
        throw "kuberoom: cannot write '$Path'"
    }
    Write-Warning ("kuberoom: $Path differs from this installer's, and was kept, since running " +
        'pods were sized against it. To apply the new values, delete it and recreate the node')
    'kept'
}
