"""The part of `report.json` that a comparison reads. It may only ever gain optional fields."""

from kuberoom.analysis.budget.ledger import known
from kuberoom.analysis.budget.report import Conclusion
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts, Resources
from kuberoom.review.comparison import Point
from kuberoom.review.report import Named, ReviewedCluster, Sources, Window


class _Totals(Record, frozen=True):
    concurrent: Amounts
    serialized: Amounts


class _Use(Record, frozen=True):
    pods: Amounts


class _Line(Record, frozen=True):
    name: str
    current: Amounts
    complete: bool


class EarlierCeiling(Record, frozen=True):
    kind: str
    workload: str
    proposed: int


class _Budget(Record, frozen=True):
    conclusion: Conclusion
    complete: bool
    allocatable: Amounts
    residual: _Totals
    current_residual: _Totals | None = None
    use: _Use | None = None
    lines: tuple[_Line, ...] = ()
    ceilings: tuple[EarlierCeiling, ...] = ()

    @property
    def room(self) -> _Totals:
        """As the cluster stood, before any proposal."""
        return self.current_residual or self.residual


class EarlierWorkload(Named, frozen=True):
    resident: bool
    pods: int
    requested: Amounts
    proposed: Amounts
    demand: Amounts | None = None


class EarlierFinding(Record, frozen=True):
    code: str
    subject: str
    topic: str


class _Method(Record, frozen=True):
    policy: str


class EarlierEdit(Record, frozen=True):
    container: str
    field: str
    proposed: str


class _Action(Named, frozen=True):
    edits: tuple[EarlierEdit, ...]


class _Owner(Record, frozen=True):
    proposals: tuple[_Action, ...]


class _Cost(Record, frozen=True):
    price_month: float | None
    unpriced: tuple[str, ...]


class EarlierTrend(Record, frozen=True):
    points: tuple[Point, ...] = ()


class EarlierComparison(Record, frozen=True):
    trend: EarlierTrend = EarlierTrend()


class Earlier(Record, frozen=True):
    """The first release's `earlier.json` has none of the optional fields."""

    version: int
    target: ReviewedCluster
    window: Window | None
    method: _Method
    budget: _Budget
    workloads: tuple[EarlierWorkload, ...]
    findings: tuple[EarlierFinding, ...]
    sources: Sources | None = None
    owners: tuple[_Owner, ...] | None = None
    cost: _Cost | None = None
    comparison: EarlierComparison | None = None

    @property
    def requested_at_rest(self) -> Amounts:
        return Resources.total(known(w.requested) for w in self.workloads if w.resident).amounts()
