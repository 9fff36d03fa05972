"""What a kubelet configuration leaves for pods, step by step."""

import difflib
from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace

from kuberoom.analysis.reserve.findings import lacks_memory_threshold
from kuberoom.findings.kubelet import (
    AllocatableAssumed,
    EvictionDefaultsDropped,
    FieldMisspelled,
    KubeletRefusesField,
    KubeletRefusesFile,
    MergeIgnoredInDropIn,
    NoMainFile,
    NoMemoryThreshold,
    ReservedCpusOverride,
)
from kuberoom.kube.kubelet.allocatable import SIGNALS, Waterfall, pods_cgroup, waterfall
from kuberoom.kube.kubelet.config import (
    DEFAULTS,
    DISK_SIGNAL,
    FIELDS,
    MEMORY_SIGNAL,
    Layer,
    Loaded,
    load_config,
)
from kuberoom.kube.kubelet.platforms import PLATFORMS, find_platform, preset
from kuberoom.kube.kubelet.refusals import refusals
from kuberoom.model.report import Basis, Derivation, Finding, Record, Report, Step, by_severity
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.quantity import in_order


class PlatformRow(Record, frozen=True):
    """One preset on the given machine. Its figures are unknown where the kubelet cannot start."""

    name: str
    title: str
    reserved: Amounts
    eviction_hard: Amounts
    allocatable: Amounts


class AllocatableReport(Report, frozen=True):
    """Capacity less the next four maps is `allocatable`: unknown if the kubelet would not start."""

    kind: ClassVar[str] = "Allocatable"

    capacity: Amounts
    kube_reserved: Amounts
    system_reserved: Amounts
    eviction_hard: Amounts
    hugepages: Amounts
    allocatable: Amounts
    pods_cgroup_memory_limit: int | None
    pods_cgroup_cpu_shares: int | None
    pods_cgroup_cpu_weight: int | None
    thresholds: dict[str, str]
    basis: dict[str, Basis]
    platforms: tuple[PlatformRow, ...] = ()


def on_platform(
    capacity: Resources, platform: str | None, main: Layer | None, drop_ins: Sequence[Layer]
) -> tuple[Layer | None, Sequence[Layer]]:
    """The main file and drop-ins that result when the user's files meet a platform's preset."""
    if platform is None:
        return main, drop_ins
    base = preset(platform, capacity)
    if main is None:
        return base, drop_ins
    if main.basis == "measured":
        return main, drop_ins
    if not find_platform(platform).own_file:
        return base, [main, *drop_ins]
    kept = {k: v for k, v in base.values.items() if k not in main.values and k != "evictionHard"}
    return main, [replace(base, values=kept), *drop_ins]


def allocatable_report(
    capacity: Resources,
    loaded: Loaded,
    notes: Sequence[Finding] = (),
    *,
    compare: bool = False,
    explain: bool = False,
) -> AllocatableReport:
    steps = waterfall(capacity, loaded.config)
    errors = list(_refused(loaded, steps))
    bare = compare and not loaded.layers
    cgroup = None if errors else pods_cgroup(steps, loaded.config)
    return AllocatableReport(
        verdict="fail" if errors else "pass",
        findings=by_severity([*errors, *(() if bare else _surprises(loaded)), *notes]),
        explanations=tuple(_derivations(loaded, steps)) if explain and not errors else (),
        capacity=steps.capacity.amounts(),
        kube_reserved=steps.kube_reserved.amounts(),
        system_reserved=steps.system_reserved.amounts(),
        eviction_hard=steps.eviction_hard.amounts(),
        hugepages=steps.hugepages.amounts(),
        allocatable=unknown_amounts(*steps.capacity) if errors else steps.allocatable.amounts(),
        pods_cgroup_memory_limit=cgroup.memory_limit if cgroup else None,
        pods_cgroup_cpu_shares=cgroup.shares if cgroup else None,
        pods_cgroup_cpu_weight=cgroup.weight if cgroup else None,
        thresholds=dict(sorted(loaded.config.eviction_hard.items())),
        basis=dict(_bases(loaded)),
        platforms=tuple(_platform_row(n, capacity) for n in PLATFORMS) if compare else (),
    )


def _bases(loaded: Loaded) -> Iterator[tuple[str, Basis]]:
    """A map is assumed as soon as one of the keys that count in it is."""
    for field, quantities in loaded.config.reserving_maps().items():
        keys = [MEMORY_SIGNAL] if field == "evictionHard" else quantities
        bases = {
            layer.basis
            for key in keys
            if key in quantities and (layer := loaded.setter(field, key))
        }
        if bases:
            yield field, min(bases)


def _platform_row(name: str, capacity: Resources) -> PlatformRow:
    config = load_config(preset(name, capacity)).config
    steps = waterfall(capacity, config)
    refused = refusals(config, steps)
    return PlatformRow(
        name,
        PLATFORMS[name].title,
        (steps.kube_reserved + steps.system_reserved).amounts(),
        steps.eviction_hard.amounts(),
        unknown_amounts(*steps.capacity) if refused else steps.allocatable.amounts(),
    )


def _refused(loaded: Loaded, steps: Waterfall) -> Iterator[Finding]:
    for layer in loaded.layers:
        for cause in layer.refusals:
            yield KubeletRefusesFile(layer.origin, cause).finding()
    for field, cause, remedy in refusals(loaded.config, steps):
        setter = loaded.setter(field)
        yield KubeletRefusesField(field, setter.origin if setter else None, cause, remedy).finding()


def _surprises(loaded: Loaded) -> Iterator[Finding]:
    yield from _threshold_findings(loaded)
    config = loaded.config
    if config.reserved_system_cpus and "cpu" in config.kube_reserved | config.system_reserved:
        yield ReservedCpusOverride().finding()
    for layer in loaded.layers:
        yield from _misspellings(layer)
    assumed = [layer for layer in loaded.layers if layer.basis == "assumed" and layer != DEFAULTS]
    for layer in assumed:
        yield AllocatableAssumed(layer.origin).finding()


def _threshold_findings(loaded: Loaded) -> Iterator[Finding]:
    thresholds, setter = loaded.config.eviction_hard, loaded.setter("evictionHard")
    subject = setter.origin if setter else "evictionHard"
    if DISK_SIGNAL not in thresholds and not loaded.has_main_file:
        yield NoMainFile().finding()
    elif DISK_SIGNAL not in thresholds:
        yield EvictionDefaultsDropped(subject).finding()
    if lacks_memory_threshold(thresholds):
        yield NoMemoryThreshold(subject).finding()
    for layer in loaded.layers:
        asks = layer.basis == "declared" and layer.values.get("mergeDefaultEvictionSettings")
        if asks and DEFAULTS not in loaded.layers:
            yield MergeIgnoredInDropIn(layer.origin).finding()


def _misspellings(layer: Layer) -> Iterator[Finding]:
    watched = ("kubeReserved", "systemReserved", "evictionHard", "reservedSystemCPUs", "maxPods")
    by_lower = {name.lower(): name for name in watched}
    for key in layer.values:
        near = difflib.get_close_matches(key.lower(), by_lower, n=1, cutoff=0.88)
        if near and key not in FIELDS:
            yield FieldMisspelled(layer.origin, key, by_lower[near[0]]).finding()


def _derivations(loaded: Loaded, steps: Waterfall) -> Iterator[Derivation]:
    for name in in_order(steps.capacity):
        lines = [Step("capacity", {name: steps.capacity[name]}, "declared")]
        if name == "pods":
            setter = loaded.setter("maxPods")
            rule = "maxPods, or podsPerCore x cores if that is set and lower"
            lines = [Step(rule, basis=setter.basis if setter else "assumed")]
        lines += _deductions(name, loaded, steps)
        yield Derivation(f"allocatable {name}", {name: steps.allocatable[name]}, tuple(lines))
    if cgroup := pods_cgroup(steps, loaded.config):
        rule = "capacity, since pods is not in enforceNodeAllocatable"
        if "pods" in loaded.config.enforce_node_allocatable:
            rule = "capacity minus both reservations; the threshold and hugepages stay inside"
        yield Derivation(
            "limit of the pods' cgroup", {"memory": cgroup.memory_limit}, (Step(rule),)
        )


def _deductions(name: str, loaded: Loaded, steps: Waterfall) -> Iterator[Step]:
    config = loaded.config
    parts = (
        ("kubeReserved", name, steps.kube_reserved),
        ("systemReserved", name, steps.system_reserved),
        ("evictionHard", SIGNALS.get(name, ""), steps.eviction_hard),
    )
    for field, key, amounts in parts:
        if not amounts.amount(name):
            continue
        if name == "cpu" and config.reserved_system_cpus:
            label = f"reservedSystemCPUs {config.reserved_system_cpus}"
            setter = loaded.setter("reservedSystemCPUs")
        else:
            text = config.reserving_maps()[field][key]
            label = f"{field} {key} {text}" + (" in float32" if text.endswith("%") else "")
            setter = loaded.setter(field, key)
        origin = f", from {setter.origin}" if setter else ""
        yield Step(
            f"minus {label}{origin}", {name: amounts[name]}, setter.basis if setter else None
        )
    if steps.hugepages.amount(name):
        yield Step("minus all hugepages", {name: steps.hugepages[name]}, "declared")
