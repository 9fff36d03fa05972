"""The `comparison` of `report.json`."""

import datetime
from typing import Literal

from kuberoom.analysis.budget.report import Conclusion
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts

Load = Literal["requested", "peak"]
Outlook = Literal["none-left", "runs-out", "lasts", "not-growing", "too-few", "unknown"]
Unlike = Literal["server", "namespace", "selector"]
ProposalState = Literal["applied", "not-applied", "workload-gone", "not-checked"]


class Shift(Record, frozen=True):
    """A figure in the earlier review and in this one. None is a workload that one of them lacks."""

    name: str
    earlier: Amounts | None
    now: Amounts | None


class Mention(Record, frozen=True):
    code: str
    subject: str


class EarlierProposal(Record, frozen=True):
    workload: str
    sets: Literal["requests", "ceiling"]
    state: ProposalState


class Price(Record, frozen=True):
    """What the nodes cost a month. With any `unpriced` nodes, it is a lower bound."""

    month: float
    unpriced: int


class PriceShift(Record, frozen=True):
    """There is no `change` between lower bounds, or between nodes that were chosen differently."""

    earlier: Price
    now: Price
    change: float | None


class Point(Record, frozen=True):
    """One review's totals, before any proposal. Later reviews read it: add only optional fields.

    `requested` is by all pods at rest, and `peak` is the budget's serialized total.
    `incomplete` names the budget's lines that were partly unknown.
    """

    date: datetime.date | None
    dated_by_usage: bool
    server: str
    namespace: str | None
    selector: str
    allocatable: Amounts
    requested: Amounts
    peak: Amounts
    incomplete: tuple[str, ...]
    price: Price | None


class Projection(Record, frozen=True):
    """Where one load is heading, by a line through this many `reviews` over this many `days`."""

    load: Load
    resource: str
    outlook: Outlook
    reviews: int
    days: int
    per_month: int | None = None
    runs_out: datetime.date | None = None


class LeftOut(Record, frozen=True):
    date: datetime.date | None
    reason: Unlike | Literal["undated", "newer"]


class Trend(Record, frozen=True):
    """`points` are oldest first, one a day, and end with this review unless it is undated."""

    points: tuple[Point, ...]
    projections: tuple[Projection, ...]
    left_out: tuple[LeftOut, ...]


class Comparison(Record, frozen=True):
    """`caveats` say why the two may not be alike. `applied` are workloads with an applied proposal.

    What only one review has, and the other did not look for, is `not_compared`: never new or gone.
    """

    taken_at: str
    conclusion: Conclusion
    caveats: tuple[str, ...]
    figures: tuple[Shift, ...]
    workloads: tuple[Shift, ...]
    applied: tuple[str, ...]
    new_findings: tuple[Mention, ...]
    gone_findings: tuple[Mention, ...]
    same_scope: bool
    proposals: tuple[EarlierProposal, ...]
    workloads_not_compared: tuple[str, ...]
    findings_not_compared: tuple[Mention, ...]
    price: PriceShift | None
    trend: Trend
