"""From evidence and settings to each platform's reservation."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from msgspec import Struct

from kuberoom.analysis.reserve.record import Evidence
from kuberoom.analysis.reserve.samples import millicores
from kuberoom.analysis.reserve.settings import Declared, NodeType, ReserveSettings
from kuberoom.analysis.vm.settings import TopologySettings
from kuberoom.errors import InputError
from kuberoom.findings.reservations import (
    FewSamplesInRecord,
    NodeTypeAssumed,
    PlatformUnmeasured,
    RecordIncomplete,
    SamplesDropped,
    ShortNodeHistory,
    VmReserveExceeded,
)
from kuberoom.model.report import Basis, Derivation, Finding, Step, plural
from kuberoom.model.resources import Resources
from kuberoom.quantity import MI, format_amount, round_up

DECLARED_PLATFORM = "declared"
"""The name under which wholly declared values appear when no platform is named."""

_WHY_NO_VM_RESERVE = {
    "capped": "the nodes' caps already leave the VM reserve out",
    "machine": "the node is the whole machine, so kubeReserved covers all that is not a pod",
}
_AMPLE_SAMPLES = 15
_AMPLE_HISTORY = 23 * 3600


class ReservePolicy(Struct, frozen=True):
    """`node_minimum` is the memory of the smallest node. `node_type` is the flag."""

    settings: ReserveSettings
    topology: TopologySettings
    node_minimum: int
    node_type: NodeType | None = None


class Figure(NamedTuple):
    amount: int
    basis: Basis
    rule: str
    steps: tuple[Step, ...] = ()


class Reservation(Struct, frozen=True):
    """One platform's values. `figures` are keyed by kubelet map and resource.

    `vm_reserve` is the part of `system_reserved.memory` that stands for the machine around the
    nodes. Whoever takes the VM reserve off elsewhere must leave that part out.
    """

    platform: str
    figures: Mapping[tuple[str, str], Figure]
    vm_reserve: int
    node_type: NodeType
    node_type_basis: Basis
    evidence: tuple[Evidence, ...]

    def _map(self, field: str) -> Resources:
        return Resources({n: f.amount for (of, n), f in self.figures.items() if of == field})

    @property
    def kube_reserved(self) -> Resources:
        return self._map("kubeReserved")

    @property
    def system_reserved(self) -> Resources:
        return self._map("systemReserved")

    @property
    def eviction_hard(self) -> Resources:
        return self._map("evictionHard")

    def derivations(self, without: str = "") -> list[Derivation]:
        return [
            Derivation(
                f"{self.platform} {field}",
                {name: figure.amount},
                (*figure.steps, Step(figure.rule, basis=figure.basis)),
            )
            for (field, name), figure in self.figures.items()
            if field != without
        ]


class Reservations(Struct, frozen=True):
    """`unmeasured` platforms were asked for, have no record, and get no reservation."""

    platforms: Mapping[str, Reservation]
    unmeasured: tuple[str, ...]
    findings: tuple[Finding, ...]

    @property
    def names(self) -> list[str]:
        return [*self.platforms, *self.unmeasured]


def derive(
    evidence: Sequence[Evidence], policy: ReservePolicy, wanted: Iterable[str] = ()
) -> Reservations:
    """Values for the `wanted` platforms, or else for all that have evidence or settings."""
    names = list(wanted) or platform_names(evidence, policy.settings.platform)
    if not names and _is_whole(policy.settings):
        names = [DECLARED_PLATFORM]
    platforms, unmeasured = {}, []
    findings: list[Finding] = []
    for name in names:
        own = tuple(e for e in evidence if e.platform.lower() == name.lower())
        declared = _declared(name, policy)
        if own or _is_whole(declared):
            platforms[name] = _reservation(name, own, declared, policy)
            findings += _findings(platforms[name], policy)
        else:
            unmeasured.append(name)
            findings.append(
                PlatformUnmeasured(name, sorted({e.platform for e in evidence})).finding()
            )
    return Reservations(platforms, tuple(unmeasured), tuple(findings))


def platform_names(evidence: Sequence[Evidence], declared: Collection[str] = ()) -> list[str]:
    """`Linux` and `linux` are one platform, spelled as in the settings, else its first record."""
    spellings = {e.platform.lower(): e.platform for e in reversed(evidence)}
    for name in declared:
        spellings.pop(name.lower(), None)
    return sorted([*declared, *spellings.values()])


def _is_whole(declared: Declared) -> bool:
    return "cpu" in declared.kube_reserved and "memory" in declared.kube_reserved


def _declared(name: str, policy: ReservePolicy) -> Declared:
    shared, tables = policy.settings, policy.settings.platform
    alike = (table for other, table in tables.items() if other.lower() == name.lower())
    own = tables.get(name) or next(alike, Declared())
    return Declared(
        Resources({**shared.kube_reserved, **own.kube_reserved}),
        Resources({**shared.system_reserved, **own.system_reserved}),
        own.eviction_memory or shared.eviction_memory,
        policy.node_type or own.node_type or shared.node_type,
    )


def _reservation(
    name: str, evidence: tuple[Evidence, ...], declared: Declared, policy: ReservePolicy
) -> Reservation:
    node_type, basis = _node_type(evidence, declared)
    kube: dict[str, Figure] = {}
    if not _is_whole(declared):
        ample = _ample(name, evidence, policy.settings.min_samples)
        kube = {"cpu": _cpu(ample, policy.settings), "memory": _memory(evidence, policy.settings)}
    system = {"memory": _vm_reserve(node_type, basis, policy.topology)}
    stated = {"memory": declared.eviction_memory} if declared.eviction_memory else {}
    maps = {
        "kubeReserved": kube | _as_figures(declared.kube_reserved),
        "systemReserved": system | _as_figures(declared.system_reserved),
        "evictionHard": {"memory": _threshold(policy)} | _as_figures(stated),
    }
    figures = {(field, n): maps[field][n] for field in maps for n in sorted(maps[field])}
    vm_part = min(system["memory"].amount, maps["systemReserved"]["memory"].amount)
    return Reservation(name, figures, vm_part, node_type, basis, evidence)


def _as_figures(amounts: Mapping[str, int]) -> dict[str, Figure]:
    return {n: Figure(int(a), "declared", "stated in the settings") for n, a in amounts.items()}


def _node_type(evidence: Sequence[Evidence], declared: Declared) -> tuple[NodeType, Basis]:
    if declared.node_type:
        return declared.node_type, "declared"
    known = [e for e in evidence if e.node_type_basis != "assumed"] or evidence
    chosen = min(known, key=lambda e: e.node_type != "container", default=None)
    return (chosen.node_type, chosen.node_type_basis) if chosen else ("machine", "assumed")


def _ample(name: str, evidence: Sequence[Evidence], least: int) -> list[Evidence]:
    if ample := [e for e in evidence if e.load_samples >= least]:
        return ample
    best = max(evidence, key=lambda e: e.load_samples)
    lack = f"only {plural(best.load_samples, 'usable load sample')}"
    if not best.load_samples:
        lack = "no usable sample of the load phase, and an idle node understates the daemons"
    dropped = best.dropped.repeated + best.dropped.impossible
    note = f" ({dropped} repeated or impossible were dropped)" if dropped else ""
    raise InputError(
        f"{best.source}: {lack}{note}. Platform {name} needs at least {least} samples under load: "
        "run `kuberoom reserve measure` with --load-image, --load-manifest or --passive, for longer"
    )


def _cpu(evidence: Sequence[Evidence], settings: ReserveSettings) -> Figure:
    rank = f"p{settings.cpu_percentile:g}"
    seen = max(e.load_cpu or 0 for e in evidence)
    amount = round_up(Fraction(str(settings.cpu_factor)) * seen / 10**6, settings.cpu_step)
    rule = (
        f"{settings.cpu_factor:g} x {millicores(seen)}m, the load {rank}, "
        f"rounded up to a multiple of {settings.cpu_step}m"
    )
    steps = tuple(
        Step(
            f"{e.source}: {rank} of {plural(e.load_samples, 'load sample')}",
            {"cpu": millicores(e.load_cpu or 0)},
            "measured",
        )
        for e in evidence
    )
    return Figure(int(amount), "measured", rule, steps)


def _memory(evidence: Sequence[Evidence], settings: ReserveSettings) -> Figure:
    seen = max(e.memory_peak or 0 for e in evidence)
    amount = round_up(Fraction(str(settings.memory_factor)) * seen, settings.memory_step)
    rule = (
        f"{settings.memory_factor:g} x {_bytes(seen)}, the largest non-pod working set, "
        f"rounded up to a multiple of {_bytes(settings.memory_step)}"
    )
    steps = tuple(
        Step(f"{e.source}: largest of node minus pods", {"memory": e.memory_peak}, "measured")
        for e in evidence
        if e.memory_peak is not None
    )
    return Figure(int(amount), "measured", rule, steps)


def _vm_reserve(node_type: NodeType, basis: Basis, topology: TopologySettings) -> Figure:
    if node_type != "container":
        return Figure(0, basis, _WHY_NO_VM_RESERVE[node_type])
    rule = "the VM reserve, since the nodes are uncapped containers"
    basis = "assumed" if basis == "assumed" else topology.basis_of("vm_reserve")
    return Figure(int(topology.vm_reserve), basis, rule)


def _threshold(policy: ReservePolicy) -> Figure:
    settings = policy.settings
    share = ceil(Fraction(str(settings.eviction_percent)) * policy.node_minimum / 100)
    rule = (
        f"{settings.eviction_percent:g}% of {_bytes(policy.node_minimum)}, the node "
        f"minimum, and at least {_bytes(settings.eviction_floor)}"
    )
    basis = settings.basis_of("eviction_percent", "eviction_floor")
    return Figure(max(round_up(share, MI), int(settings.eviction_floor)), basis, rule)


def _bytes(amount: int) -> str:
    return format_amount("memory", amount)


def _findings(reservation: Reservation, policy: ReservePolicy) -> Iterator[Finding]:
    if reservation.node_type_basis == "assumed":
        yield NodeTypeAssumed(reservation.platform, reservation.node_type).finding()
    for evidence in reservation.evidence:
        yield from _evidence_findings(evidence, policy.settings.min_samples)
    outside = max((e.outside or 0 for e in reservation.evidence), default=0)
    allowed = max(policy.topology.vm_reserve, reservation.system_reserved.memory)
    if outside > allowed and reservation.node_type != "machine":
        yield VmReserveExceeded(reservation.platform, outside, allowed).finding()


def _evidence_findings(evidence: Evidence, least: int) -> Iterator[Finding]:
    yield from dropped_findings(
        evidence.source, evidence.dropped.repeated, evidence.dropped.impossible
    )
    if not evidence.complete:
        yield RecordIncomplete(evidence.source).finding()
    if evidence.history_seconds is not None and evidence.history_seconds < _AMPLE_HISTORY:
        yield ShortNodeHistory(evidence.source, evidence.history_seconds).finding()
    elif evidence.load_samples < max(least, _AMPLE_SAMPLES):
        yield FewSamplesInRecord(evidence.source, evidence.load_samples, least).finding()


def dropped_findings(source: str, repeated: int, impossible: int) -> Iterator[Finding]:
    if repeated or impossible:
        yield SamplesDropped(source, repeated, impossible).finding()
