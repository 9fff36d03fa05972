"""What `budget` returns."""

from typing import ClassVar, Literal

from msgspec import UNSET, UnsetType

from kuberoom.analysis.budget.settings import Counts
from kuberoom.findings.conditions import ConditionCode
from kuberoom.model.report import Basis, Record, Report, Verdict
from kuberoom.model.resources import Amounts

Conclusion = Literal["holds", "conditional", "does-not-hold", "unknown"]

# The two totals in words, by their names in JSON and CSV.
PEAKS = {"concurrent": "all peaks at once", "serialized": "one peak at a time"}


class Line(Record, frozen=True):
    """Unless `complete`, part of it is unknown, and the amounts are the known part or None."""

    name: str
    current: Amounts
    proposed: Amounts
    group: str
    counts: Counts
    basis: Basis
    derived: bool
    complete: bool
    detail: str


class Totals(Record, frozen=True):
    """With every event at once, and with one event of each group at a time."""

    concurrent: Amounts
    serialized: Amounts


class Sheet(Record, frozen=True, kw_only=True):
    """The budget of one node pool.

    `scheduler_residual` leaves out what is only used, and takes each node at its word.
    """

    name: str
    nodes: int
    allocatable: Amounts
    lines: tuple[Line, ...]
    total: Totals
    residual: Totals
    scheduler_residual: Totals
    current_total: Totals | UnsetType = UNSET
    current_residual: Totals | UnsetType = UNSET
    complete: bool = True


class Use(Record, frozen=True):
    """What pods used at the busiest step of the history, and what that and the host leave.

    Unless `complete`, the host or a running workload was not measured, so less may be left.
    """

    pods: Amounts
    residual: Amounts
    complete: bool


class Check(Record, frozen=True):
    """Whether the pods of one scenario find nodes."""

    verdict: Verdict
    summary: str


class Condition(Record, frozen=True):
    """`met` is false for one that the totals do not include yet."""

    kind: ConditionCode
    description: str
    met: bool = True


class Ceiling(Record, frozen=True):
    """An autoscaler's ceiling. It is `declared` in the settings, or else was searched for."""

    kind: str
    namespace: str
    name: str
    workload: str
    current: int | None
    proposed: int
    declared: bool


class Remedy(Record, frozen=True):
    """`nodes` maps a node to how many more like it would give the `amounts`."""

    kind: Literal[
        "correct-requests", "cap-autoscalers", "add-capacity", "change-strategy", "raise-ceiling"
    ]
    description: str
    amounts: Amounts | None = None
    nodes: dict[str, int] = {}


class BudgetReport(Report, frozen=True, kw_only=True):
    """Totals and residuals are under the proposal. With one, the current ones stand beside them.

    Unless `complete`, some line is partly unknown, and each residual is an upper bound.
    """

    kind: ClassVar[str] = "Budget"

    conclusion: Conclusion
    summary: str
    conditions: tuple[Condition, ...]
    remedies: tuple[Remedy, ...]
    allocatable: Amounts
    lines: tuple[Line, ...]
    complete: bool
    total: Totals
    residual: Totals
    scheduler_residual: Totals
    current_total: Totals | UnsetType = UNSET
    current_residual: Totals | UnsetType = UNSET
    use: Use | None
    placement: dict[str, Check]
    ceilings: tuple[Ceiling, ...]
    pools: tuple[Sheet, ...]
