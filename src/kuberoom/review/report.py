"""What `review` returns, which is also the format of `report.json`."""

from typing import Any, ClassVar, Literal

from kuberoom.analysis.budget.history import Series
from kuberoom.analysis.budget.report import BudgetReport, Check
from kuberoom.analysis.cost.report import Cost
from kuberoom.analysis.footprint.groups import QuotaTerm
from kuberoom.analysis.plan.report import PlanReport
from kuberoom.analysis.rightsize.report import Patch
from kuberoom.model.report import Finding, Record, Report, Verdict
from kuberoom.model.resources import Amounts
from kuberoom.model.workload import WorkloadKey
from kuberoom.review.answer import Answer
from kuberoom.review.comparison import Comparison

FORMAT_VERSION = 1

Topic = Literal["verdict", "capacity", "caution", "hygiene", "gap"]
WaveName = Literal["decreases", "mixed", "increases", "ceilings", "held-back", "reservations"]


class ReviewFinding(Finding, frozen=True, omit_defaults=False):
    """`at_stake` is None where no amount applies, and holds None where it was not measured.

    `share` is the larger of its two parts of allocatable.
    """

    topic: Topic
    owner: str | None = None
    at_stake: Amounts | None = None
    share: float | None = None


class ReviewedCluster(Record, frozen=True):
    """Text that a dump does not give is empty, and a count that could not be read is None."""

    context: str
    server: str
    version: str
    taken_at: str
    nodes: int | None
    pods: int | None
    namespace: str | None
    selector: str


class Sources(Record, frozen=True):
    """Where the cluster and its usage were first read."""

    cluster: str
    usage: str | None


class Window(Record, frozen=True):
    """Unix seconds."""

    start: int
    end: int


class Method(Record, frozen=True):
    """`cpu` and `memory` spell out the policy's rules."""

    policy: str
    cpu: str
    memory: str
    assumptions: tuple[str, ...]


class Stage(Record, frozen=True):
    """A row of the waterfall: a `level`, or an amount `taken` from it or `returned` to it."""

    name: str
    effect: Literal["level", "taken", "returned"]
    current: Amounts
    proposed: Amounts


class Timeline(Record, frozen=True):
    """Point i of each series covers the `step` seconds from `start + i * step`."""

    start: int
    step: int
    used: Series


class Named(Record, frozen=True):
    kind: str
    namespace: str
    name: str

    @property
    def key(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)


class WorkloadRow(Named, frozen=True):
    """Amounts are for all of its `pods`: those at rest if it is `resident`, else one run's.

    `demand` is each container's CPU p95 and memory peak, added up.
    """

    owner: str | None
    resident: bool
    pods: int
    requested: Amounts
    demand: Amounts
    proposed: Amounts
    used: Series | None


class PodGroup(Named, frozen=True):
    """The pods of one workload that each have these requests."""

    requests: Amounts


class NodeRow(Record, frozen=True):
    """A node that takes no pods is in no pool. `pods` are counts, by index into `pod_groups`."""

    name: str
    pool: str | None
    allocatable: Amounts
    requested: Amounts
    pods: dict[int, int] = {}


class Edit(Record, frozen=True):
    """One value that a proposal changes, as a manifest spells it. None is a value not set."""

    container: str
    field: str
    current: str | None
    proposed: str
    reason: str = ""


class Action(Named, frozen=True):
    """A proposal for one workload. With no `patches`, it has to be made by hand.

    `notes` say what overruled the policy's figures.
    """

    wave: int
    pods: int
    change: Amounts
    edits: tuple[Edit, ...]
    patches: tuple[Patch, ...]
    notes: tuple[str, ...] = ()


class Owner(Record, frozen=True):
    """The workloads that nobody owns come under the name None."""

    name: str | None
    ticket: str | None
    change: Amounts
    proposals: tuple[Action, ...]


class PoolReservation(Record, frozen=True):
    """What the kubelets of these nodes should keep back, as their settings and the reverse."""

    pool: str
    nodes: tuple[str, ...]
    each: Amounts
    patch: dict[str, Any]
    rollback: dict[str, Any]


class Wave(Record, frozen=True):
    """Its `checks` are made on the cluster as the waves before this one leave it."""

    number: int
    name: WaveName
    verdict: Verdict
    checks: dict[str, Check]
    workloads: tuple[str, ...]
    change: Amounts
    findings: tuple[Finding, ...]
    reservations: tuple[PoolReservation, ...] = ()


class GpuRow(Record, frozen=True):
    """One kind of GPU in one pool. The nodes that take no pods are in no pool."""

    resource: str
    pool: str | None
    nodes: int
    allocatable: int
    requested: int | None


class ReviewReport(Report, frozen=True, kw_only=True):
    """The verdict is the budget's. Findings come by topic, and by capacity at stake within one.

    Where there is no `plan`, `not_planned` says why. `quotas` is None where none was listed.
    """

    kind: ClassVar[str] = "Review"

    findings: tuple[ReviewFinding, ...] = ()
    version: int = FORMAT_VERSION
    title: str
    note: str
    target: ReviewedCluster
    sources: Sources
    window: Window | None
    method: Method
    waterfall: tuple[Stage, ...]
    budget: BudgetReport
    timeline: Timeline | None
    workloads: tuple[WorkloadRow, ...]
    nodes: tuple[NodeRow, ...]
    pod_groups: tuple[PodGroup, ...] = ()
    owners: tuple[Owner, ...]
    owners_without_ticket: tuple[str, ...]
    waves: tuple[Wave, ...]
    comparison: Comparison | None = None
    cost: Cost | None = None
    answer: Answer
    plan: PlanReport | None
    not_planned: str | None
    quotas: dict[str, tuple[QuotaTerm, ...]] | None
    gpus: tuple[GpuRow, ...]
