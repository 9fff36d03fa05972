"""The settings with which a kubelet does not start."""

from collections.abc import Iterator
from typing import NamedTuple

from kuberoom.kube.kubelet.allocatable import (
    RESERVED,
    Waterfall,
    is_disabled,
    parse_cpu_set,
    parse_percentage,
)
from kuberoom.kube.kubelet.config import KubeletConfig
from kuberoom.quantity import describe_amount, format_amount, parse_amount, parse_nanos

_RESERVABLE = (*RESERVED, "pid")
_EVICTION_SIGNALS = (
    "memory.available",
    "allocatableMemory.available",
    "pid.available",
    *(
        f"{disk}.{measure}"
        for disk in ("nodefs", "imagefs", "containerfs")
        for measure in ("available", "inodesFree")
    ),
)
_ENFORCEABLE = (
    "pods",
    "none",
    "kube-reserved",
    "kube-reserved-compressible",
    "system-reserved",
    "system-reserved-compressible",
)


class Refusal(NamedTuple):
    field: str
    cause: str
    remedy: str


def refusals(config: KubeletConfig, steps: Waterfall) -> list[Refusal]:
    return [
        *_reservations(config, steps),
        *_thresholds(config),
        *_enforcement(config),
        *_cpus(config, steps),
        *_memory_manager(config, steps),
        *_pod_counts(config),
    ]


def _reservations(config: KubeletConfig, steps: Waterfall) -> Iterator[Refusal]:
    reserved = {"kubeReserved": config.kube_reserved, "systemReserved": config.system_reserved}
    for field, quantities in reserved.items():
        for name in quantities.keys() - set(_RESERVABLE):
            yield Refusal(field, f"{name!r} cannot be reserved", f"Use {', '.join(_RESERVABLE)}.")
    for name, amount in steps.withheld.items():
        if amount > steps.capacity[name]:
            yield Refusal(
                name,
                f"reservations and thresholds take {describe_amount(name, amount)}, and the "
                f"capacity is {format_amount(name, steps.capacity[name])}",
                "Reserve less, or use a larger machine.",
            )


def _thresholds(config: KubeletConfig) -> Iterator[Refusal]:
    both = {"evictionHard": config.eviction_hard, "evictionSoft": config.eviction_soft}
    for field, thresholds in both.items():
        for signal, text in thresholds.items():
            percent = parse_percentage(text)
            if signal not in _EVICTION_SIGNALS:
                remedy = f"Use one of {', '.join(_EVICTION_SIGNALS)}."
                yield Refusal(field, f"{signal!r} is not an eviction signal", remedy)
            elif percent is None and parse_nanos(text) == 0:
                yield Refusal(field, f"{signal} is the quantity 0", "Write 0% to turn it off.")
            elif percent is not None and not 0 <= percent <= 100:
                yield Refusal(field, f"{signal} is {text}", "Keep it between 0% and 100%.")
    for signal, text in config.eviction_soft.items():
        if not is_disabled(text) and signal not in config.eviction_soft_grace_period:
            remedy = "Add it to evictionSoftGracePeriod."
            yield Refusal("evictionSoft", f"{signal} has no grace period", remedy)


def _enforcement(config: KubeletConfig) -> Iterator[Refusal]:
    field, enforced = "enforceNodeAllocatable", config.enforce_node_allocatable
    for value in dict.fromkeys(enforced):
        if value not in _ENFORCEABLE:
            yield Refusal(field, f"{value!r} is not known", f"Use {', '.join(_ENFORCEABLE)}.")
        if enforced.count(value) > 1:
            yield Refusal(field, f"{value} is listed twice", "List it once.")
    if "none" in enforced and len(set(enforced)) > 1:
        yield Refusal(field, "none is listed with other values", "List none alone.")
    if enforced and not config.cgroups_per_qos:
        yield Refusal(field, "it is set while cgroupsPerQOS is false", "Set it to [].")
    cgroups = {"kube": config.kube_reserved_cgroup, "system": config.system_reserved_cgroup}
    for owner, cgroup in cgroups.items():
        forms = [v for v in _ENFORCEABLE if v.startswith(owner) and v in enforced]
        if len(forms) > 1:
            yield Refusal(field, f"it has both {' and '.join(forms)}", "Keep one of them.")
        if forms and not cgroup:
            remedy = f"Set {owner}ReservedCgroup to a cgroup that exists."
            yield Refusal(field, f"{forms[0]} is enforced with no {owner}ReservedCgroup", remedy)


def _cpus(config: KubeletConfig, steps: Waterfall) -> Iterator[Refusal]:
    field, cpus = "reservedSystemCPUs", parse_cpu_set(config.reserved_system_cpus)
    if cpus and (config.kube_reserved_cgroup or config.system_reserved_cgroup):
        cause = "it is set together with kubeReservedCgroup or systemReservedCgroup"
        yield Refusal(field, cause, "Keep either the CPUs or the cgroups.")
    if cpus and max(cpus) * 1000 >= steps.capacity.cpu:
        yield Refusal(field, f"the machine has no CPU {max(cpus)}", "CPUs are numbered from 0.")
    if config.cpu_manager_policy == "static" and not steps.withheld.cpu:
        remedy = "Set reservedSystemCPUs, or cpu in kubeReserved."
        yield Refusal("cpuManagerPolicy", "the static policy needs some CPU reserved", remedy)


def _memory_manager(config: KubeletConfig, steps: Waterfall) -> Iterator[Refusal]:
    if config.memory_manager_policy != "Static":
        return
    pinned = sum(parse_amount("memory", r.limits.get("memory")) for r in config.reserved_memory)
    if not pinned or pinned != steps.withheld.memory:
        yield Refusal(
            "reservedMemory",
            f"it totals {format_amount('memory', pinned)}, while the reservations and the memory "
            f"threshold total {format_amount('memory', steps.withheld.memory)}",
            "The Static memory manager needs the two to be equal, and above zero.",
        )


def _pod_counts(config: KubeletConfig) -> Iterator[Refusal]:
    for field, count in (("maxPods", config.max_pods), ("podsPerCore", config.pods_per_core)):
        if count < 0:
            yield Refusal(field, f"it is {count}", "It may not be negative.")
