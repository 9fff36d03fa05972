"""The trend over several reviews: its sentences, its table and the geometry of its charts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple, get_args

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import plural, some
from kuberoom.quantity import COLUMN_UNITS, in_column, rounded
from kuberoom.render.page import Column, Table
from kuberoom.render.pages.cost import in_full
from kuberoom.render.review.charts import chart_top, part
from kuberoom.render.review.words import RESOURCE_NAMES
from kuberoom.review.comparison import Load, Outlook, Price, Projection, Trend
from kuberoom.review.trend import LEAST_DAYS, MOST_REVIEWS, MOST_YEARS, series

LINES = {"allocatable": "Available", "requested": "Requested", "peak": "At a peak"}

_ROOM_FOR = {"requested": "room for running pods", "peak": "room for a peak"}
_IN_A_SENTENCE = {"cpu": "CPU", "memory": "memory"}
_LEFT_OUT = {
    "server": "another cluster",
    "namespace": "another choice of namespaces",
    "selector": "another choice of nodes",
    "newer": "newer than this review",
}
_TOO_FEW = f"it takes two comparable reviews at least {LEAST_DAYS} days apart"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def price(of: Price | None) -> str:
    return "at least " * bool(of.unpriced) + in_full(of.month) if of else "unknown"


def outlook(trend: Trend) -> list[str]:
    """When room runs out, or why there is no date: for a peak, and then for what runs all day."""
    if not trend.projections:
        return [
            "There is no trend, since this review has no date. A live cluster, a snapshot or "
            "usage history gives it one."
        ]
    if len(trend.points) == 1 or all(p.outlook == "too-few" for p in trend.projections):
        return [f"There is no date for when room runs out: {_TOO_FEW}."]
    return [outlook_of(_most_pressing(trend, load)) for load in ("peak", "requested")]


def first_to_run_out(trend: Trend) -> Projection | None:
    """Of the loads that grow. Room that is already gone has no date."""
    growing = (one for one in trend.projections if one.outlook in {"runs-out", "lasts"})
    return min(growing, key=_urgency, default=None)


def _urgency(one: Projection) -> tuple[int, date]:
    return get_args(Outlook).index(one.outlook), one.runs_out or date.max


def _most_pressing(trend: Trend, load: str) -> Projection:
    return min((one for one in trend.projections if one.load == load), key=_urgency)


def outlook_of(one: Projection) -> str:
    room, resource = _ROOM_FOR[one.load], _IN_A_SENTENCE[one.resource]
    need = f"the {resource} needed at a peak" if one.load == "peak" else f"requested {resource}"
    growth = f"{need} grows by {rounded(one.resource, one.per_month)} a month"
    match one.outlook:
        case "runs-out":
            return f"At this rate, {room} runs out around {one.runs_out:%B %Y}: {growth}."
        case "lasts":
            return f"At this rate, {room} lasts more than {plural(MOST_YEARS, 'year')}: {growth}."
        case "none-left":
            return f"With today's requests there is already no {resource} to spare" + (
                " at a peak." if one.load == "peak" else " for more pods."
            )
        case "not-growing":
            return f"The {room} is not running out: the load on it is flat or falling."
        case "too-few":
            return f"There is no date for when {room} runs out: {_TOO_FEW}."
        case "unknown":
            return f"There is no date for when {room} runs out: this review could not read it all."


def assumptions(trend: Trend) -> Iterator[str]:
    """Of the line, if one was drawn."""
    fitted = [one for one in trend.projections if one.per_month is not None]
    if not fitted:
        return
    reviews, days = min((one.reviews, one.days) for one in fitted)
    yield (
        f"This is a straight line through {plural(reviews, 'review')} over {plural(days, 'day')}, "
        "not a forecast. It assumes that growth goes on as it has, that no node is added or "
        "removed, and that none of the proposed changes is made."
    )
    if reviews == 2:
        yield "Two reviews cannot tell steady growth from a single change."
    yield (
        "A peak is what runs all day, plus releases, autoscaling and scheduled jobs taking turns. "
        "These are totals: one node pool, or room for one large pod, can run out sooner."
    )
    used = trend.points[-MOST_REVIEWS:]
    if used[-1].incomplete:
        yield "Part of the peak is not known, so its room may run out sooner."
    if any(point.incomplete != used[-1].incomplete for point in used):
        yield "The line for a peak leaves out reviews that knew other parts of it than this one."
    if any(point.dated_by_usage for point in used):
        yield "A review of an undated dump is dated by the end of its usage history."
    if not all(point.server for point in used):
        yield "A dump does not name its cluster, and is taken to be of the same one."


def left_out(trend: Trend) -> str:
    reasons: dict[str, list[str]] = defaultdict(list)
    for one in trend.left_out:
        reasons[one.reason].append(day(one.date) if one.date else "one with no date")
    parts = [
        some(days) + (f" ({_LEFT_OUT[reason]})" if reason in _LEFT_OUT else "")
        for reason, days in reasons.items()
    ]
    return (
        f"Reviews left out of the trend: {'; '.join(parts)}." if parts and trend.projections else ""
    )


def is_priced(trend: Trend) -> bool:
    return sum(point.price is not None for point in trend.points) > 1


def points_table(trend: Trend) -> Table:
    """Newest first, so that a table that is cut short keeps today."""
    figures = [(name, line) for name in RESOURCES for line in LINES]
    columns = [Column("review")]
    for name, line in figures:
        title = f"{COLUMN_UNITS[name]} {LINES[line].lower()}"
        columns.append(Column(title, right=True, wide=line == "requested"))
    columns += [Column("cost a month", right=True)] if is_priced(trend) else []
    rows = [
        [str(point.date)]
        + [in_column(name, getattr(point, line).get(name)) for name, line in figures]
        + ([price(point.price)] if is_priced(trend) else [])
        for point in reversed(trend.points)
    ]
    return Table(columns, rows if len(trend.points) > 1 else [], most=MOST_REVIEWS)


class Spot(NamedTuple):
    """In percent of the chart, from its top left."""

    x: float
    y: float
    title: str = ""


class Line(NamedTuple):
    """`ahead` goes from today to where the line is heading."""

    name: str
    spots: list[Spot]
    ahead: tuple[Spot, Spot] | None

    @property
    def segments(self) -> list[tuple[Spot, Spot]]:
        return list(pairwise(self.spots))


class Chart(NamedTuple):
    title: str
    top: float
    lines: list[Line]
    dates: list[tuple[float, str]]
    today: float


def chart(trend: Trend, name: str) -> Chart:
    """The charts of all resources go on to the last date at which any room runs out."""
    known: dict[str, Sequence[tuple[date, int]]] = {
        "allocatable": [
            (p.date, n)
            for p in trend.points
            if p.date and (n := p.allocatable.get(name)) is not None
        ],
        **{load: series(trend.points, load, name) for load in get_args(Load)},
    }
    ends: dict[str, date] = {
        one.load: one.runs_out for one in trend.projections if one.resource == name and one.runs_out
    }
    days = [point.date for point in trend.points if point.date]
    first, today = days[0], days[-1]
    last = max(one.runs_out or today for one in trend.projections)
    top = chart_top((), *(amount for points in known.values() for _, amount in points))

    def across(when: date) -> float:
        return part((when - first).days, (last - first).days)

    def spot(when: date, amount: int) -> Spot:
        title = f"{day(when)}: {rounded(name, amount)}"
        return Spot(across(when), round(100 - part(amount, top), 2), title)

    if ends:
        ends["allocatable"] = last
    lines = []
    for line, points in known.items():
        spots = [spot(*point) for point in points]
        end = spot(ends[line], known["allocatable"][-1][1]) if line in ends else None
        lines.append(Line(line, spots, (spots[-1], end) if end else None))
    dates = [(0.0, day(first)), (100.0, f"{last:%b %Y}" if last > today else day(last))]
    return Chart(RESOURCE_NAMES[name], top, lines, dates, across(today))
