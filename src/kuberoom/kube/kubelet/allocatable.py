"""Allocatable, and the limits of the pods' cgroup, as the kubelet computes them."""

import re
import struct

from msgspec import Struct

from kuberoom.errors import InputError
from kuberoom.kube.kubelet.config import DISK_SIGNAL, MEMORY_SIGNAL, KubeletConfig
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.quantity import parse_amount, parse_nanos, thousandths_per_amount

SIGNALS = {"memory": MEMORY_SIGNAL, "ephemeral-storage": DISK_SIGNAL}
"""The only hard thresholds that come off allocatable."""

RESERVED = ("cpu", "memory", "ephemeral-storage")
MAX_CPU_ID = 8191

_PERCENTAGE = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)%+")
_MIN_SHARES, _MAX_SHARES = 2, 262144


class Waterfall(Struct, frozen=True):
    """Capacity, and what the kubelet takes from it. A resource without capacity is left out."""

    capacity: Resources
    kube_reserved: Resources = NOTHING
    system_reserved: Resources = NOTHING
    eviction_hard: Resources = NOTHING

    @property
    def hugepages(self) -> Resources:
        pages = (size for name, size in self.capacity.items() if name.startswith("hugepages-"))
        return Resources(memory=sum(pages))

    @property
    def withheld(self) -> Resources:
        """The kubelet does not start when this exceeds capacity."""
        return self.kube_reserved + self.system_reserved + self.eviction_hard

    @property
    def allocatable(self) -> Resources:
        left = self.capacity - self.withheld - self.hugepages
        return Resources({name: max(0, left[name]) for name in self.capacity})


def waterfall(capacity: Resources, config: KubeletConfig) -> Waterfall:
    """What a kubelet with these settings makes of a machine. It sets the number of pods itself."""
    amounts = {**capacity, "pods": pod_capacity(capacity.cpu, config)}
    if not config.local_storage_capacity_isolation:
        amounts.pop("ephemeral-storage", None)
    kube, system = {}, {}
    for name in RESERVED:
        if name in amounts:
            kube[name], system[name] = _reserved(name, config)
    thresholds = {
        name: threshold_bytes(config.eviction_hard[signal], amounts[name])
        for name, signal in SIGNALS.items()
        if name in amounts and signal in config.eviction_hard
    }
    eviction = NOTHING if config.allocatable_ignores_eviction else Resources(thresholds)
    return Waterfall(Resources(amounts), Resources(kube), Resources(system), eviction)


def _reserved(name: str, config: KubeletConfig) -> tuple[int, int]:
    if name == "cpu" and (cpus := parse_cpu_set(config.reserved_system_cpus)):
        return 0, 1000 * len(cpus)
    kube = parse_nanos(config.kube_reserved.get(name))
    both = kube + parse_nanos(config.system_reserved.get(name))
    # The kubelet subtracts fractions of a unit exactly, and the scheduler rounds what is left up.
    unit = 10**6 * thousandths_per_amount(name)
    return kube // unit, both // unit - kube // unit


def pod_capacity(millicores: int, config: KubeletConfig) -> int:
    if config.pods_per_core > 0:
        return min(config.max_pods, config.pods_per_core * (millicores // 1000))
    return config.max_pods


def parse_percentage(text: str) -> float | None:
    """The number of a threshold such as "5%", or None for one that is a quantity."""
    if not text.endswith("%"):
        return None
    if not (match := _PERCENTAGE.fullmatch(text)):
        raise InputError(f"{text!r} is not a percentage; write it like 5% or 7.5%")
    return float(match[1])


def is_disabled(threshold: str) -> bool:
    return threshold in {"0%", "100%"}


def threshold_bytes(threshold: str, capacity: int) -> int:
    """A percentage goes through float32, so 10% of 100Gi is 160 bytes more than a tenth."""
    if is_disabled(threshold):
        return 0
    percent = parse_percentage(threshold)
    if percent is None:
        return parse_amount("memory", threshold)
    return int(float(capacity) * _float32(_float32(min(max(percent, 0), 100)) / 100))


def _float32(number: float) -> float:
    narrowed: float = struct.unpack("f", struct.pack("f", number))[0]
    return narrowed


def parse_cpu_set(text: str) -> frozenset[int]:
    """The CPUs in a Linux list such as "0-1,4"."""
    cpus: set[int] = set()
    for part in text.split(",") if text else ():
        match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not match or not int(match[1]) <= int(match[2] or match[1]) <= MAX_CPU_ID:
            raise InputError(f"{text!r} is not a list of CPUs; write it like 0-1,4")
        cpus.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return frozenset(cpus)


class PodsCgroup(Struct, frozen=True):
    """The limits on all pods together: `shares` under cgroup v1, `weight` under v2."""

    memory_limit: int
    shares: int

    @property
    def weight(self) -> int:
        return 1 + (self.shares - _MIN_SHARES) * 9999 // (_MAX_SHARES - _MIN_SHARES)


def pods_cgroup(steps: Waterfall, config: KubeletConfig) -> PodsCgroup | None:
    """None where the kubelet makes no such cgroup. Thresholds and hugepages stay inside it."""
    if not config.cgroups_per_qos:
        return None
    limit = steps.capacity
    if "pods" in config.enforce_node_allocatable:
        limit -= steps.kube_reserved + steps.system_reserved
    shares = min(max(limit.cpu * 1024 // 1000, _MIN_SHARES), _MAX_SHARES)
    return PodsCgroup(max(0, limit.memory), shares)
