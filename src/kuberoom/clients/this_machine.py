"""Whether this process runs on a node, or on the machine that a node runs on."""

import platform
from pathlib import Path

from kuberoom.analysis.reserve.kubelet import Kubelet, MachineMemory, parse_meminfo


def _read(path: str) -> str:
    try:
        return Path(path).read_text().strip()
    except (OSError, ValueError):
        return ""


def shares_kernel(kubelet: Kubelet) -> bool:
    boot = kubelet.node.boot_id
    return bool(boot) and boot == _read("/proc/sys/kernel/random/boot_id")


def is_this_node(kubelet: Kubelet) -> bool:
    """Nodes that are containers share the host's boot ID, so that alone does not tell."""
    if not shares_kernel(kubelet):
        return False
    if kubelet.machine_id:
        return kubelet.machine_id == _read("/etc/machine-id")
    return kubelet.node.name == platform.node()


def local_memory() -> MachineMemory | None:
    return parse_meminfo(_read("/proc/meminfo"))
