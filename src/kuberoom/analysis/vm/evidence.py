"""What the nodes on one machine reveal about its real size.

A capped node is shown a false /proc/meminfo, so its capacity and the memory totals in its
statistics are all its cap. The kernel's limit on threads is not falsified: it is set at boot to
one thread for each 128 KiB of real memory, and the statistics carry it as `rlimit.maxpid`.
"""

from collections.abc import Sequence

from msgspec import Struct

from kuberoom.model.cluster import Node
from kuberoom.model.resources import Resources
from kuberoom.quantity import KI

_BYTES_PER_THREAD = 128 * KI
# The limit is set before the kernel frees its boot-time memory, so it is a little off MemTotal.
_SAME_PERCENT = (95, 102)


class Size(Struct, frozen=True):
    """A machine's CPU or memory, and how it is known. Unless `certain`, it may have more."""

    amount: int
    certain: bool
    source: str = ""


def machine_size(nodes: Sequence[Node], vm: Resources | None) -> dict[str, Size]:
    if vm is not None:
        return {name: Size(amount, True, "from --vm") for name, amount in vm.items()}
    cpus, memory = {node.size.cpu for node in nodes}, _memory(nodes)
    # Once the kernel is shown to be shared, nodes that agree on CPU report the machine's.
    return {"cpu": Size(max(cpus), memory.certain and len(cpus) == 1), "memory": memory}


def _memory(nodes: Sequence[Node]) -> Size:
    largest = max(node.size.memory for node in nodes)
    limits = [node.stats.max_pids for node in nodes if node.stats and node.stats.max_pids]
    implied = min((n * _BYTES_PER_THREAD for n in limits if not _was_chosen(n)), default=0)
    least, most = (largest * percent // 100 for percent in _SAME_PERCENT)
    if implied <= least:
        return Size(largest, False)
    if implied <= most:
        return Size(largest, True, "uncapped, by the kernel's thread limit")
    return Size(implied, True, "capped, by the kernel's thread limit")


def _was_chosen(limit: int) -> bool:
    """A round figure is `pid_max` or someone's sysctl, and says nothing about memory."""
    return any(limit % step in {0, step - 1} for step in (1000, 1024))
