# The functions print name=value pairs. Their status is 0, or 1 for "too small",
# or 2 with nothing printed for an input that cannot be read.

_kuberoom_say() { printf 'kuberoom: %s\n' "$*" >&2; }

# AMOUNT UNIT SCALE: the quotient, cut to as many decimals as SCALE has zeros.
_kuberoom_decimal() {
  local size="${1#-}" part
  part=$(($3 + size % $2 * $3 / $2))
  part=".${part#1}"
  printf '%s%s%s' "${1%"$size"}" "$((size / $2))" "${part%"${part##*[!0.]}"}"
}

# kuberoom_size MILLICORES BYTES: as people write it, such as "1.5 CPU and 4.65Gi".
kuberoom_size() {
  local unit=1073741824 suffix=Gi number
  for number in "${1-}" "${2-}"; do
    case "${number#-}" in
      '' | 0?* | *[!0123456789]*)
        _kuberoom_say "cannot read '$number' as a whole number"
        return 2
        ;;
    esac
  done
  if [ "${2#-}" -lt "$unit" ]; then unit=1048576 suffix=Mi; fi
  echo "$(_kuberoom_decimal "$1" 1000 1000) CPU and $(_kuberoom_decimal "$2" "$unit" 100)$suffix"
}

# cpu|memory QUANTITY: millicores or bytes, rounded down.
_kuberoom_amount() {
  local text="${2%"${2##*[![:space:]]}"}" number whole fraction='' unit=0 divisor=1 scale=1
  text="${text#"${text%%[![:space:]]*}"}"
  number="${text%%[!0123456789.]*}"
  case "$1:${text#"$number"}" in
    cpu:m | memory:) unit=1 ;;
    cpu: | memory:k) unit=1000 ;;
    memory:m) unit=1 divisor=1000 ;;
    memory:M) unit=1000000 ;;
    memory:G) unit=1000000000 ;;
    memory:T) unit=1000000000000 ;;
    memory:Ki) unit=1024 ;;
    memory:Mi) unit=1048576 ;;
    memory:Gi) unit=1073741824 ;;
    memory:Ti) unit=1099511627776 ;;
  esac
  case "$number" in
    '' | . | *.*.* | *.???????*) unit=0 ;;
    *.*) fraction="${number#*.}" ;;
  esac
  whole="${number%%.*}"
  whole="${whole#"${whole%%[!0]*}"}"
  if [ "$unit" -eq 0 ] || [ "${#whole}" -gt 18 ] ||
    [ "${whole:-0}" -gt $((1000000000000000000 / unit)) ]; then
    _kuberoom_say "cannot read '$text' as $1"
    return 2
  fi
  while [ "${#scale}" -le "${#fraction}" ]; do scale=$((scale * 10)); done
  fraction="1$fraction"
  echo $(((${whole:-0} * unit + (fraction - scale) * unit / scale) / divisor))
}

# Sets the caller's overhead and floor: the block's own, unless a variable overrides them.
_kuberoom_figures() {
  local cpu="$KUBEROOM_OVERHEAD_CPU" memory="$KUBEROOM_OVERHEAD_MEMORY"
  _kuberoom_override KUBEROOM_OVERHEAD "${KUBEROOM_OVERHEAD-}" || return 2
  overhead_cpu="$cpu" overhead_memory="$memory"
  cpu="$KUBEROOM_FLOOR_CPU" memory="$KUBEROOM_FLOOR_MEMORY"
  _kuberoom_override KUBEROOM_FLOOR "${KUBEROOM_FLOOR-}" || return 2
  floor_cpu="$cpu" floor_memory="$memory"
  if [ $((overhead_memory + floor_memory)) -eq 0 ]; then
    _kuberoom_say 'KUBEROOM_OVERHEAD plus KUBEROOM_FLOOR has no memory'
    return 2
  fi
}

# NAME SIZE: sets the caller's cpu and memory, where SIZE gives them.
_kuberoom_override() {
  local rest="${2:+$2,}" pair
  while [ -n "$rest" ]; do
    pair="${rest%%,*}" rest="${rest#*,}"
    case "${pair#"${pair%%[! ]*}"}" in
      cpu=*) cpu=$(_kuberoom_amount cpu "${pair#*=}" 2>/dev/null) && continue ;;
      memory=*)
        memory=$(_kuberoom_amount memory "${pair#*=}" 2>/dev/null) &&
          [ $((memory == 0 || memory >= 1048576)) -eq 1 ] && continue
        ;;
    esac
    _kuberoom_say "cannot read $1='$2'; write it like cpu=500m,memory=1Gi"
    return 2
  done
}

# RESERVED_CPU RESERVED_MEMORY WANTED: a VM that passes the preflight, with however many nodes it
# then hosts. A guest's kernel keeps up to 5% of what it is given.
_kuberoom_advice() {
  local count=0 hosted=1 cpu memory size
  cpu=$(((floor_cpu + KUBEROOM_CPU_STEP - 1) / KUBEROOM_CPU_STEP))
  cpu=$((cpu * KUBEROOM_CPU_STEP + overhead_cpu + $1))
  memory=$(((floor_memory + KUBEROOM_MEMORY_STEP - 1) / KUBEROOM_MEMORY_STEP))
  memory=$(((memory * KUBEROOM_MEMORY_STEP + overhead_memory + $2 + 1023) / 1024))
  while [ "$hosted" -gt "$count" ]; do
    count="$hosted"
    size=$((((count * memory * 1024 + KUBEROOM_VM_RESERVE) * 100 - 1) / (95 * 1073741824) + 1))
    hosted=$((size * 1073741824 > vm_memory ? size * 1073741824 : vm_memory))
    hosted=$(((hosted - KUBEROOM_VM_RESERVE) / (overhead_memory + floor_memory)))
    hosted=$((hosted > $3 ? $3 : hosted))
  done
  cpu=$(((count * cpu + 999) / 1000))
  cpu=$((cpu < 1 ? 1 : cpu))
  _kuberoom_say "Give the VM at least $cpu CPU and $size GiB (its kernel keeps a little)." \
    "Docker Desktop: Settings > Resources. WSL2: processors=$cpu and memory=${size}GB under" \
    '[wsl2] in %UserProfile%\.wslconfig, then wsl --shutdown.' \
    "Colima: colima stop, then colima start --cpu $cpu --memory $size." \
    "Podman: podman machine set --cpus $cpu --memory $((size * 1024))."
}

# VM_CPU VM_MEMORY WANTED: sets the caller's overhead, floor, vm_cpu, vm_memory, nodes and cap.
_kuberoom_split() {
  local wanted="$3" usable
  _kuberoom_figures || return 2
  vm_cpu=$(_kuberoom_amount cpu "$1") || return 2
  vm_memory=$(_kuberoom_amount memory "$2") || return 2
  if [ "$vm_cpu" -eq 0 ] || [ "$vm_memory" -eq 0 ]; then
    _kuberoom_say 'a VM of size zero was not read; is the engine running?'
    return 2
  fi
  case "$wanted" in
    '' | 0* | *[!0123456789]* | ?????*)
      _kuberoom_say "cannot read '$wanted' as a number of nodes"
      return 2
      ;;
  esac
  usable=$((vm_memory > KUBEROOM_VM_RESERVE ? vm_memory - KUBEROOM_VM_RESERVE : 0))
  nodes=$((usable / (overhead_memory + floor_memory)))
  nodes=$((nodes > wanted ? wanted : nodes))
  nodes=$((nodes < 1 ? 1 : nodes))
  cap=$((usable / nodes))
}

# PLATFORM: sets the caller's reservation, which is nothing where it was not measured.
_kuberoom_reserve() {
  reserved_cpu=0 reserved_memory=0 system_cpu=0 system_memory=0 system_storage=0
  vm_part=0 whole_machine=0 settings=''
  if [ -z "$1" ]; then
    _kuberoom_say 'no platform was given'
    return 2
  fi
  _kuberoom_platform "$1" ||
    _kuberoom_say "platform '$1' was not measured, so it gets no reservation"
}

# kuberoom_vm: the size of the machine that Docker or Podman runs containers on.
kuberoom_vm() {
  local engine format reply
  for engine in docker podman; do
    format='{{.OSType}} {{.NCPU}} {{.MemTotal}}'
    [ "$engine" = docker ] || format='{{.Host.OS}} {{.Host.CPUs}} {{.Host.MemTotal}}'
    reply=$("$engine" info --format "$format" 2>/dev/null) || continue
    reply="${reply%[[:cntrl:]]}"
    case "$reply" in
      linux\ *[!0123456789\ ]* | *\ *\ *\ *) ;;
      linux\ [!0]*\ [!0]*)
        reply="${reply#linux }"
        echo "vm_cpu=${reply% *} vm_memory=${reply#* }"
        return 0
        ;;
    esac
  done
  _kuberoom_say 'cannot read the size of the VM from docker or podman; is the engine running?'
  return 2
}

# kuberoom_topology VM_CPU VM_MEMORY [WANTED]: how many nodes, and how to cap them.
kuberoom_topology() {
  local vm_cpu vm_memory nodes cap kibibytes honest=false viable=true
  local overhead_cpu overhead_memory floor_cpu floor_memory
  _kuberoom_split "${1-}" "${2-}" "${3-$KUBEROOM_NODES}" || return 2
  local cpu=$((overhead_cpu + floor_cpu))
  local memory=$((overhead_memory + floor_memory + KUBEROOM_VM_RESERVE))
  if [ "$nodes" -eq 1 ]; then honest=true; fi
  if [ "$vm_cpu" -lt "$cpu" ] || [ "$vm_memory" -lt "$memory" ]; then viable=false; fi
  # k3d divides a limit by 1000, and the kubelet reads the result as KiB.
  kibibytes=$((cap / 1024))
  echo "nodes=$nodes cap_bytes=$cap cpu_honest=$honest viable=$viable" \
    "k3d_limit_bytes=$((kibibytes * 1000))"
  if [ "$viable" = true ]; then return 0; fi
  _kuberoom_say "the VM has $(kuberoom_size "$vm_cpu" "$vm_memory")," \
    "and needs $(kuberoom_size "$cpu" "$memory") before any reservation. $KUBEROOM_OVERRIDE_HINT"
  _kuberoom_advice "$KUBEROOM_MOST_RESERVED_CPU" "$KUBEROOM_MOST_RESERVED_MEMORY" \
    "${3-$KUBEROOM_NODES}"
  return 1
}

# kuberoom_envelope CPU MEMORY [CPU MEMORY]...: the largest job, from each node's allocatable.
kuberoom_envelope() {
  local cpu='' memory='' node_cpu node_memory left_cpu left_memory viable=true
  local overhead_cpu overhead_memory floor_cpu floor_memory
  _kuberoom_figures || return 2
  while [ -z "$cpu" ] || [ "$#" -gt 0 ]; do
    node_cpu=$(_kuberoom_amount cpu "${1-}") || return 2
    node_memory=$(_kuberoom_amount memory "${2-}") || return 2
    shift 2
    if [ -n "$cpu" ] && [ "$KUBEROOM_ANCHOR" = every ]; then
      cpu=$((node_cpu < cpu ? node_cpu : cpu))
      memory=$((node_memory < memory ? node_memory : memory))
    elif [ -z "$cpu" ] ||
      [ $((node_cpu > cpu || (node_cpu == cpu && node_memory > memory))) -eq 1 ]; then
      cpu="$node_cpu" memory="$node_memory"
    fi
  done
  left_cpu=$((cpu - overhead_cpu)) left_memory=$((memory - overhead_memory))
  left_cpu=$((left_cpu > 0 ? left_cpu - left_cpu % KUBEROOM_CPU_STEP : left_cpu))
  left_memory=$((left_memory > 0 ? left_memory - left_memory % KUBEROOM_MEMORY_STEP : left_memory))
  if [ $((left_cpu < floor_cpu || left_memory < floor_memory)) -eq 1 ]; then
    viable=false
  fi
  echo "cpu_millicores=$((left_cpu > 0 ? left_cpu : 0))" \
    "memory_bytes=$((left_memory > 0 ? left_memory : 0)) viable=$viable"
  if [ "$viable" = true ]; then return 0; fi
  _kuberoom_say "allocatable of $(kuberoom_size "$cpu" "$memory")," \
    "minus overhead of $(kuberoom_size "$overhead_cpu" "$overhead_memory")," \
    "leaves $(kuberoom_size "$left_cpu" "$left_memory");" \
    "the job needs $(kuberoom_size "$floor_cpu" "$floor_memory"). $KUBEROOM_OVERRIDE_HINT"
  return 1
}

# kuberoom_cluster_envelope TEXT: the same from lines of NAME CPU MEMORY [UNSCHEDULABLE].
# A node that is cordoned, or whose size cannot be read, is skipped.
kuberoom_cluster_envelope() {
  local text="${1-}" name cpu memory cordoned
  set --
  while read -r name cpu memory cordoned; do
    case "$name:$cordoned" in
      : | [[:space:]]:) ;;
      *:true*) _kuberoom_say "node $name is skipped: it is cordoned" ;;
      *)
        if cpu=$(_kuberoom_amount cpu "$cpu" 2>/dev/null) &&
          memory=$(_kuberoom_amount memory "$memory" 2>/dev/null); then
          set -- "$@" "${cpu}m" "$memory"
        else
          _kuberoom_say "node $name is skipped: its size cannot be read"
        fi
        ;;
    esac
  done <<KUBEROOM_TEXT
$text
KUBEROOM_TEXT
  if [ "$#" -eq 0 ]; then
    _kuberoom_say 'there is no node to size the job on'
    return 2
  fi
  kuberoom_envelope "$@"
}

# kuberoom_preflight PLATFORM VM_CPU VM_MEMORY [WANTED]: the largest job, before any node exists.
kuberoom_preflight() {
  local vm_cpu vm_memory nodes cap cpu memory settings
  local overhead_cpu overhead_memory floor_cpu floor_memory
  local reserved_cpu reserved_memory system_cpu system_memory system_storage vm_part whole_machine
  _kuberoom_split "${2-}" "${3-}" "${4-$KUBEROOM_NODES}" || return 2
  _kuberoom_reserve "$1" || return 2
  if [ "$whole_machine" -eq 1 ]; then nodes=1 cap="$vm_memory"; fi
  cpu=$((vm_cpu / nodes - reserved_cpu)) memory=$((cap - cap % 1024 - reserved_memory))
  kuberoom_envelope "$((cpu > 0 ? cpu : 0))m" "$((memory > 0 ? memory : 0))" && return 0
  if [ "$whole_machine" -eq 0 ]; then
    _kuberoom_advice "$reserved_cpu" "$reserved_memory" "${4-$KUBEROOM_NODES}"
  fi
  return 1
}

# kuberoom_reservation_yaml PLATFORM [capped|uncapped VM_CPU VM_MEMORY [WANTED]]: as the keys of a
# kubelet file, the platform's reservation and, given a VM, what keeps each node to its share.
kuberoom_reservation_yaml() {
  local vm_cpu vm_memory nodes cap settings
  local overhead_cpu overhead_memory floor_cpu floor_memory
  local reserved_cpu reserved_memory system_cpu system_memory system_storage vm_part whole_machine
  _kuberoom_reserve "${1-}" || return 2
  if [ "$#" -gt 1 ]; then
    if [ "$2" != capped ] && [ "$2" != uncapped ]; then
      _kuberoom_say "cannot read '$2' as capped or uncapped"
      return 2
    fi
    _kuberoom_split "${3-}" "${4-}" "${5-$KUBEROOM_NODES}" || return 2
    cap=$((cap - cap % 1024))
    if [ $((vm_cpu / nodes <= reserved_cpu || cap <= reserved_memory)) -eq 1 ]; then
      _kuberoom_say 'the reservation would leave a node nothing, so it was not written'
      return 1
    fi
    system_cpu=$((system_cpu + vm_cpu - vm_cpu / nodes)) vm_part=0
    if [ "$2" = uncapped ]; then vm_part=$((vm_memory - cap)); fi
  fi
  [ -z "$settings" ] || printf '%s\n' "$settings"
  _kuberoom_system_reserved "$system_cpu" "$((system_memory + vm_part))" "$system_storage"
}

# kuberoom_write_dropin FILE PLATFORM [capped|uncapped VM_CPU VM_MEMORY [WANTED]]: those keys, in
# a file of their own.
kuberoom_write_dropin() {
  local file="${1-}" text code=0
  [ "$#" -eq 0 ] || shift
  text=$(printf '%s\n' "$KUBEROOM_DROPIN_HEADER" && kuberoom_reservation_yaml "$@") || code=$?
  if [ "$code" -eq 1 ]; then echo 'dropin=refused'; fi
  [ "$code" -eq 0 ] || return "$code"
  _kuberoom_write_once "$file" "$text"
}

_kuberoom_system_reserved() {
  [ "$1$2$3" = 000 ] || echo 'systemReserved:'
  [ "$1" -eq 0 ] || echo "  cpu: \"$1m\""
  [ "$2" -eq 0 ] || echo "  memory: \"$2\""
  [ "$3" -eq 0 ] || echo "  ephemeral-storage: \"$3\""
}

_kuberoom_write_once() {
  local folder=.
  case "$1" in */*) folder="${1%/*}/" ;; esac
  if [ -f "$1" ] && [ "$(cat -- "$1")" = "$2" ]; then
    echo 'dropin=unchanged'
  elif [ -f "$1" ]; then
    _kuberoom_say "$1 differs from this installer's, and was kept, since running pods" \
      'were sized against it. To apply the new values, delete it and recreate the node'
    echo 'dropin=kept'
  elif [ ! -e "$1" ] && (
    set -C
    mkdir -p -- "$folder" && printf '%s\n' "$2" >"$1"
  ) 2>/dev/null; then
    echo 'dropin=written'
  else
    # A full disk leaves an empty file, which the next run would keep.
    if [ -f "$1" ] && [ ! -s "$1" ]; then rm -f -- "$1"; fi
    _kuberoom_say "cannot write '$1'"
    return 2
  fi
}
