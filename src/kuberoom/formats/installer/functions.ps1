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

function Format-KuberoomSize([long] $Cpu, [long] $Memory) { "${Cpu}m CPU and $Memory bytes" }

# PowerShell's own division gives a rounded double unless it is exact.
function Get-KuberoomQuotient([long] $Dividend, [long] $Divisor) {
    [long] (($Dividend - $Dividend % $Divisor) / $Divisor)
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

function Split-KuberoomVm([string] $VmCpu, [string] $VmMemory, [string] $Wanted) {
    $cpu = ConvertTo-KuberoomAmount cpu $VmCpu
    $memory = ConvertTo-KuberoomAmount memory $VmMemory
    if ($cpu -eq 0 -or $memory -eq 0) {
        throw 'kuberoom: a VM of size zero was not read; is the engine running?'
    }
    if ($Wanted -cnotmatch '^[1-9][0-9]{0,3}\z') {
        throw "kuberoom: cannot read '$Wanted' as a number of nodes"
    }
    $usable = [Math]::Max(0L, $memory - $KUBEROOM_VM_RESERVE)
    $nodes = Get-KuberoomQuotient $usable ($KUBEROOM_OVERHEAD_MEMORY + $KUBEROOM_FLOOR_MEMORY)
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
        system_storage = 0L; vm_part = 0L; whole_machine = 0L; settings = $KUBEROOM_DROPIN_HEADER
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
    $cpu = $KUBEROOM_OVERHEAD_CPU + $KUBEROOM_FLOOR_CPU
    $memory = $KUBEROOM_OVERHEAD_MEMORY + $KUBEROOM_FLOOR_MEMORY + $KUBEROOM_VM_RESERVE
    $viable = $vm.Cpu -ge $cpu -and $vm.Memory -ge $memory
    if (-not $viable) {
        Write-Warning ("kuberoom: the VM has $(Format-KuberoomSize $vm.Cpu $vm.Memory), " +
            "and needs $(Format-KuberoomSize $cpu $memory). $KUBEROOM_RESIZE_ADVICE")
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
    $leftCpu, $leftMemory = ($cpu - $KUBEROOM_OVERHEAD_CPU), ($memory - $KUBEROOM_OVERHEAD_MEMORY)
    if ($leftCpu -gt 0) { $leftCpu -= $leftCpu % $KUBEROOM_CPU_STEP }
    $viable = $leftCpu -ge $KUBEROOM_FLOOR_CPU -and $leftMemory -ge $KUBEROOM_FLOOR_MEMORY
    if (-not $viable) {
        $overhead = Format-KuberoomSize $KUBEROOM_OVERHEAD_CPU $KUBEROOM_OVERHEAD_MEMORY
        Write-Warning ("kuberoom: allocatable of $(Format-KuberoomSize $cpu $memory), " +
            "minus overhead of $overhead, leaves $(Format-KuberoomSize $leftCpu $leftMemory); " +
            "the job needs $(Format-KuberoomSize $KUBEROOM_FLOOR_CPU $KUBEROOM_FLOOR_MEMORY)")
    }
    New-KuberoomResult ([ordered] @{
        cpu_millicores = [Math]::Max(0L, $leftCpu); memory_bytes = [Math]::Max(0L, $leftMemory)
        viable = $viable
    })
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
    Get-KuberoomEnvelope "${cpu}m" ([Math]::Max(0L, $share.Memory - $reservation.reserved_memory))
}

# The platform's kubelet reservation and, given a VM, what keeps each node to its share.
function Write-KuberoomDropin(
    [string] $Path, [string] $Platform, [string] $Mode, [string] $VmCpu, [string] $VmMemory,
    [string] $Wanted = $KUBEROOM_NODES
) {
    $reservation = Get-KuberoomReservation $Platform
    $cpu, $vmPart = $reservation.system_cpu, $reservation.vm_part
    if ($PSBoundParameters.Count -gt 2) {
        if ($Mode -cnotin 'capped', 'uncapped') {
            throw "kuberoom: cannot read '$Mode' as capped or uncapped"
        }
        $vm = Split-KuberoomVm $VmCpu $VmMemory $Wanted
        $share = Get-KuberoomShare $vm
        if ($share.Cpu -le $reservation.reserved_cpu -or
            $share.Memory -le $reservation.reserved_memory) {
            Write-Warning ('kuberoom: the reservation would leave a node nothing, ' +
                'so it was not written')
            return New-KuberoomResult ([ordered] @{ dropin = 'refused' })
        }
        $cpu, $vmPart = ($cpu + $vm.Cpu - $share.Cpu), 0L
        if ($Mode -eq 'uncapped') { $vmPart = $vm.Memory - $share.Memory }
    }
    $memory, $storage = ($reservation.system_memory + $vmPart), $reservation.system_storage
    $lines = @($reservation.settings -split '\r?\n')
    if ($cpu -or $memory -or $storage) { $lines += 'systemReserved:' }
    if ($cpu) { $lines += "  cpu: `"${cpu}m`"" }
    if ($memory) { $lines += "  memory: `"$memory`"" }
    if ($storage) { $lines += "  ephemeral-storage: `"$storage`"" }
    New-KuberoomResult ([ordered] @{ dropin = (Write-KuberoomFileOnce $Path ($lines -join "`n")) })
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
