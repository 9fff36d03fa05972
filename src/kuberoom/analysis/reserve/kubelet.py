"""A running kubelet, and what its node's description gives away about where it runs."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from kuberoom.analysis.reserve.settings import NodeType
from kuberoom.kube.kubelet.config import KubeletConfig
from kuberoom.model.cluster import Node
from kuberoom.model.report import Basis
from kuberoom.quantity import MI

_MARKS = (
    ("k3d", r"^K3s "),
    ("k3s", r"\+k3s"),
    ("rke2", r"\+rke2"),
    ("kind", r"^kind://"),
    ("talos", r"^Talos"),
    ("gke", r"-gke\."),
    ("eks", r"-eks-"),
    ("aks", r"^kubernetes\.azure\.com/"),
    ("openshift", r"^node\.openshift\.io/"),
)
_HOST_KERNELS = {"linuxkit": "docker-desktop", "wsl2": "wsl2", "orbstack": "orbstack"}
CLOUDS = {"gke", "eks", "aks"}
_CAP_TOLERANCE = 64 * MI
_KERNEL_MEMORY = 512 * MI


class Kubelet(Struct, frozen=True):
    """`configz` is None where it could not be read, and `problem` then says why."""

    node: Node
    provider_id: str = ""
    os_image: str = ""
    kernel: str = ""
    architecture: str = ""
    machine_id: str = ""
    configz: dict[str, Any] | None = None
    problem: str = ""

    @property
    def config(self) -> KubeletConfig | None:
        return None if self.configz is None else KubeletConfig.of(self.configz)

    @property
    def distribution(self) -> str | None:
        """The name of its preset, where the node shows which one that is."""
        traits = (self.os_image, self.node.kubelet_version, self.provider_id, *self.node.labels)
        return next((n for n, mark in _MARKS if any(re.search(mark, t) for t in traits)), None)

    @property
    def host(self) -> str:
        kernel = self.kernel.lower()
        return next((host for mark, host in _HOST_KERNELS.items() if mark in kernel), "linux")

    @property
    def platform(self) -> str:
        """A default label, such as k3d-docker-desktop-arm64."""
        return "-".join(filter(None, (self.distribution, self.host, self.architecture)))


class CgroupReading(Struct, frozen=True):
    """The pods' cgroup as found. A figure is None where its file could not be read."""

    memory_file: str
    memory_limit: int | None
    cpu_file: str
    cpu: int | None

    @property
    def is_v1(self) -> bool:
        return self.cpu_file.endswith("cpu.shares")


class MachineMemory(Struct, frozen=True):
    """The kernel's own /proc/meminfo, which a node's memory cap does not change."""

    total: int
    available: int


def parse_meminfo(text: str) -> MachineMemory | None:
    """The last reading in text that holds one or more."""
    totals, available = (
        re.findall(rf"(?m)^{name}: +([0-9]{{1,15}}) kB$", text)
        for name in ("MemTotal", "MemAvailable")
    )
    if not (totals and available):
        return None
    return MachineMemory(int(totals[-1]) * 1024, int(available[-1]) * 1024)


def neighbours(kubelet: Kubelet, everyone: Sequence[Kubelet]) -> list[Kubelet]:
    """The other nodes on the same kernel."""
    boot = kubelet.node.boot_id
    return [
        k for k in everyone if boot and k.node.boot_id == boot and k.node.name != kubelet.node.name
    ]


def detect_node_type(
    kubelet: Kubelet,
    everyone: Sequence[Kubelet],
    machine: MachineMemory | None,
    outside: int | None,
) -> tuple[NodeType, Basis]:
    """Only the machine's own memory tells a capped container from an uncapped one for certain."""
    capacity = kubelet.node.size.memory
    if machine is not None and abs(machine.total - capacity) > _CAP_TOLERANCE:
        return "capped", "measured"
    desktop = kubelet.host in {"docker-desktop", "orbstack"}
    if kubelet.distribution in {"k3d", "kind"} or desktop or neighbours(kubelet, everyone):
        certain = machine is not None or kubelet.distribution == "kind"
        return "container", "measured" if certain else "assumed"
    if kubelet.distribution in CLOUDS:
        return "machine", "measured"
    # A node that is the whole machine sees all that is in use, except the kernel's own share.
    kernel_share = max(_KERNEL_MEMORY, capacity // 50)
    return "container" if (outside or 0) > kernel_share else "machine", "assumed"
