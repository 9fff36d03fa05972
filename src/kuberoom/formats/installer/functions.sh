# The functions print name=value pairs. Their status is 0, or 1 for "too small",
# or 2 with nothing printed for an input that cannot be read.

_kuberoom_say() { printf 'kuberoom: %s\n' "$*" >&2; }

_kuberoom_size() { printf '%sm CPU and %s bytes' "$1" "$2"; }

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

# VM_CPU VM_MEMORY WANTED: sets the caller's vm_cpu, vm_memory, nodes and cap.
_kuberoom_split() {
  local wanted="$3" usable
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
  nodes=$((usable / (KUBEROOM_OVERHEAD_MEMORY + KUBEROOM_FLOOR_MEMORY)))
  nodes=$((nodes > wanted ? wanted : nodes))
  nodes=$((nodes < 1 ? 1 : nodes))
  cap=$((usable / nodes))
}

# PLATFORM: sets the caller's reservation, which is nothing where it was not measured.
_kuberoom_reserve() {
  reserved_cpu=0 reserved_memory=0 system_cpu=0 system_memory=0 system_storage=0
  vm_part=0 whole_machine=0 settings="$KUBEROOM_DROPIN_HEADER"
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
  local cpu=$((KUBEROOM_OVERHEAD_CPU + KUBEROOM_FLOOR_CPU))
  local memory=$((KUBEROOM_OVERHEAD_MEMORY + KUBEROOM_FLOOR_MEMORY + KUBEROOM_VM_RESERVE))
  _kuberoom_split "${1-}" "${2-}" "${3-$KUBEROOM_NODES}" || return 2
  if [ "$nodes" -eq 1 ]; then honest=true; fi
  if [ "$vm_cpu" -lt "$cpu" ] || [ "$vm_memory" -lt "$memory" ]; then viable=false; fi
  # k3d divides a limit by 1000, and the kubelet reads the result as KiB.
  kibibytes=$((cap / 1024))
  echo "nodes=$nodes cap_bytes=$cap cpu_honest=$honest viable=$viable" \
    "k3d_limit_bytes=$((kibibytes * 1000))"
  if [ "$viable" = true ]; then return 0; fi
  _kuberoom_say "the VM has $(_kuberoom_size "$vm_cpu" "$vm_memory")," \
    "and needs $(_kuberoom_size "$cpu" "$memory"). $KUBEROOM_RESIZE_ADVICE"
  return 1
}

# kuberoom_envelope CPU MEMORY [CPU MEMORY]...: the largest job, from each node's allocatable.
kuberoom_envelope() {
  local cpu='' memory='' node_cpu node_memory left_cpu left_memory viable=true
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
  left_cpu=$((cpu - KUBEROOM_OVERHEAD_CPU)) left_memory=$((memory - KUBEROOM_OVERHEAD_MEMORY))
  if [ "$left_cpu" -gt 0 ]; then left_cpu=$((left_cpu - left_cpu % KUBEROOM_CPU_STEP)); fi
  if [ $((left_cpu < KUBEROOM_FLOOR_CPU || left_memory < KUBEROOM_FLOOR_MEMORY)) -eq 1 ]; then
    viable=false
  fi
  echo "cpu_millicores=$((left_cpu > 0 ? left_cpu : 0))" \
    "memory_bytes=$((left_memory > 0 ? left_memory : 0)) viable=$viable"
  if [ "$viable" = true ]; then return 0; fi
  _kuberoom_say "allocatable of $(_kuberoom_size "$cpu" "$memory")," \
    "minus overhead of $(_kuberoom_size "$KUBEROOM_OVERHEAD_CPU" "$KUBEROOM_OVERHEAD_MEMORY")," \
    "leaves $(_kuberoom_size "$left_cpu" "$left_memory");" \
    "the job needs $(_kuberoom_size "$KUBEROOM_FLOOR_CPU" "$KUBEROOM_FLOOR_MEMORY")"
  return 1
}

# kuberoom_preflight PLATFORM VM_CPU VM_MEMORY [WANTED]: the largest job, before any node exists.
kuberoom_preflight() {
  local vm_cpu vm_memory nodes cap cpu memory settings
  local reserved_cpu reserved_memory system_cpu system_memory system_storage vm_part whole_machine
  _kuberoom_split "${2-}" "${3-}" "${4-$KUBEROOM_NODES}" || return 2
  _kuberoom_reserve "$1" || return 2
  if [ "$whole_machine" -eq 1 ]; then nodes=1 cap="$vm_memory"; fi
  cpu=$((vm_cpu / nodes - reserved_cpu)) memory=$((cap - cap % 1024 - reserved_memory))
  kuberoom_envelope "$((cpu > 0 ? cpu : 0))m" "$((memory > 0 ? memory : 0))"
}

# kuberoom_write_dropin FILE PLATFORM [capped|uncapped VM_CPU VM_MEMORY [WANTED]]:
# the platform's kubelet reservation and, given a VM, what keeps each node to its share.
kuberoom_write_dropin() {
  local vm_cpu vm_memory nodes cap settings
  local reserved_cpu reserved_memory system_cpu system_memory system_storage vm_part whole_machine
  _kuberoom_reserve "${2-}" || return 2
  if [ "$#" -gt 2 ]; then
    if [ "$3" != capped ] && [ "$3" != uncapped ]; then
      _kuberoom_say "cannot read '$3' as capped or uncapped"
      return 2
    fi
    _kuberoom_split "${4-}" "${5-}" "${6-$KUBEROOM_NODES}" || return 2
    cap=$((cap - cap % 1024))
    if [ $((vm_cpu / nodes <= reserved_cpu || cap <= reserved_memory)) -eq 1 ]; then
      _kuberoom_say 'the reservation would leave a node nothing, so it was not written'
      echo 'dropin=refused'
      return 1
    fi
    system_cpu=$((system_cpu + vm_cpu - vm_cpu / nodes)) vm_part=0
    if [ "$3" = uncapped ]; then vm_part=$((vm_memory - cap)); fi
  fi
  _kuberoom_write_once "$1" "$(
    printf '%s\n' "$settings"
    _kuberoom_system_reserved "$system_cpu" "$((system_memory + vm_part))" "$system_storage"
  )"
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
