"""The result of `reserve derive`."""

from collections.abc import Sequence
from typing import ClassVar

from kuberoom.analysis.reserve.derive import Reservation
from kuberoom.analysis.reserve.safety import NodeSafety
from kuberoom.analysis.reserve.samples import Dropped, millicores
from kuberoom.analysis.reserve.settings import NodeType
from kuberoom.findings.reservations import PlatformUnmeasured, SafetyNotChecked
from kuberoom.model.report import Basis, Finding, Record, Report, Verdict, worst_verdict
from kuberoom.model.resources import Amounts


class Value(Record, frozen=True):
    """One key of the kubelet's configuration, and the rule that decided it."""

    field: str
    resource: str
    amount: int
    basis: Basis
    rule: str


class Observed(Record, frozen=True):
    """Non-pod use in one record of one node. CPU is in millicores."""

    source: str
    memory_peak: int | None
    load_cpu: int | None
    load_samples: int
    pull_cpu: int | None
    dropped: Dropped


class PlatformReservation(Record, frozen=True):
    """`vm_reserve` is the part of the system's memory that stands for the machine around it."""

    kube_reserved: Amounts
    system_reserved: Amounts
    eviction_hard: Amounts
    vm_reserve: int
    node_type: NodeType
    values: tuple[Value, ...]
    observed: tuple[Observed, ...]


class Emitted(Record, frozen=True):
    """`text` holds only the reservation, even where `file` holds more."""

    form: str
    text: str
    file: str | None = None
    written: bool = False
    drifted: bool | None = None


class DeriveReport(Report, frozen=True):
    kind: ClassVar[str] = "ReserveDerive"

    platforms: dict[str, PlatformReservation]
    unmeasured: tuple[str, ...] = ()
    nodes: tuple[NodeSafety, ...] = ()
    emitted: Emitted | None = None


def platform_reservation(reservation: Reservation) -> PlatformReservation:
    return PlatformReservation(
        reservation.kube_reserved.amounts(),
        reservation.system_reserved.amounts(),
        reservation.eviction_hard.amounts(),
        reservation.vm_reserve,
        reservation.node_type,
        tuple(Value(*key, f.amount, f.basis, f.rule) for key, f in reservation.figures.items()),
        tuple(
            Observed(
                e.source,
                e.memory_peak,
                None if e.load_cpu is None else millicores(e.load_cpu),
                e.load_samples,
                None if e.pull_cpu is None else millicores(e.pull_cpu),
                e.dropped,
            )
            for e in reservation.evidence
        ),
    )


def verdict_of(findings: Sequence[Finding]) -> Verdict:
    unknown = {PlatformUnmeasured.code, SafetyNotChecked.code}
    return worst_verdict(
        "fail" if f.severity == "error" else "unknown" if f.code in unknown else "pass"
        for f in findings
    )
