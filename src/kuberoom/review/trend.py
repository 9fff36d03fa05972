"""How the load has moved from review to review, and when it would fill today's nodes."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from math import ceil
from statistics import linear_regression
from typing import get_args

from kuberoom.analysis.budget.settings import RESOURCES, STEADY
from kuberoom.model.resources import Amounts, unknown_amounts
from kuberoom.review.comparison import LeftOut, Load, Point, Price, Projection, Trend
from kuberoom.review.earlier import Earlier
from kuberoom.review.scope import unlike

LEAST_DAYS = 7
MOST_REVIEWS = 12
MOST_YEARS = 2

_DAYS_A_MONTH = 365.25 / 12


def point_of(review: Earlier) -> Point:
    target, budget, cost = review.target, review.budget, review.cost
    supply, room = budget.allocatable, budget.room.serialized
    steady = next((x.current for x in budget.lines if x.name == STEADY and x.complete), {})
    if not budget.lines and budget.complete and target.namespace is None:
        # The first release's evidence kept no lines, but its workloads add up to this one.
        steady = review.requested_at_rest
    peak: Amounts = {
        name: have - left
        for name in RESOURCES
        if (have := supply.get(name)) is not None and (left := room.get(name)) is not None
        if target.pods is not None and (budget.lines or budget.complete)
    }
    day = _date_of(review)
    return Point(
        day,
        bool(day) and not target.taken_at,
        target.server,
        target.namespace,
        target.selector,
        allocatable=unknown_amounts() | supply,
        requested=unknown_amounts() | steady,
        peak=unknown_amounts() | peak,
        incomplete=tuple(line.name for line in budget.lines if not line.complete),
        price=Price(cost.price_month, len(cost.unpriced))
        if cost and cost.price_month is not None
        else None,
    )


def _date_of(review: Earlier) -> date | None:
    """A dump does not say when it was taken, but its usage says when that ended."""
    try:
        if review.target.taken_at or not review.window:
            return datetime.fromisoformat(review.target.taken_at).date()
        return datetime.fromtimestamp(review.window.end, UTC).date()
    except (ValueError, OverflowError, OSError):
        return None


def points_of(reviews: Iterable[Earlier]) -> tuple[Point, ...]:
    """Their own and those that they carry. Of one day and scope, the last counts."""
    points = (
        point
        for review in reviews
        for point in (
            *(review.comparison.trend.points if review.comparison else ()),
            point_of(review),
        )
    )
    latest = {(p.date, p.server, p.namespace, p.selector): p for p in points}
    return tuple(latest.values())


def trend(earlier: Iterable[Point], now: Point) -> Trend:
    by_date: dict[date, Point] = {}
    left_out = []
    for point in (*earlier, now):
        if reason := next(unlike(point, now), None):
            left_out.append(LeftOut(point.date, reason))
        elif point.date is None:
            left_out += [] if point is now else [LeftOut(None, "undated")]
        elif now.date and point.date > now.date:
            left_out.append(LeftOut(point.date, "newer"))
        else:
            by_date[point.date] = point
    # A dump may be of any cluster, but not of two.
    if len({point.server for point in by_date.values()} - {""}) > 1:
        left_out += (LeftOut(day, "server") for day, point in by_date.items() if point.server)
        by_date = {day: point for day, point in by_date.items() if not point.server}
    points = tuple(by_date[day] for day in sorted(by_date))
    return Trend(
        points,
        tuple(
            _projection(points, now, load, name)
            for load in (get_args(Load) if now.date else ())
            for name in RESOURCES
        ),
        tuple(sorted(left_out, key=lambda one: one.date or date.min)),
    )


def series(points: Sequence[Point], load: Load, name: str) -> list[tuple[date, int]]:
    """A peak that counts other lines than the last one does would show growth that is none."""
    return [
        (point.date, amount)
        for point in points
        if point.date and (amount := getattr(point, load).get(name)) is not None
        if load == "requested" or point.incomplete == points[-1].incomplete
    ]


def _projection(points: Sequence[Point], now: Point, load: Load, name: str) -> Projection:
    """The load is projected, and not the room, which jumps whenever a node is added."""
    supply, known = now.allocatable[name], series(points, load, name)[-MOST_REVIEWS:]
    if supply is None or getattr(now, load)[name] is None:
        return Projection(load, name, "unknown", 0, 0)
    (start, first), (today, last) = known[0], known[-1]
    reviews, days = len(known), (today - start).days
    if days < LEAST_DAYS:
        return Projection(load, name, "too-few" if last < supply else "none-left", reviews, days)
    times, amounts = [(day - start).days for day, _ in known], [amount for _, amount in known]
    per_day = linear_regression(times, amounts).slope
    basis = reviews, days, round(per_day * _DAYS_A_MONTH)
    if last >= supply:
        return Projection(load, name, "none-left", *basis)
    if per_day <= 0 or last <= first:
        return Projection(load, name, "not-growing", *basis)
    left = ceil(round((supply - last) / per_day, 6))
    if left > min(365 * MOST_YEARS, (date.max - today).days):
        return Projection(load, name, "lasts", *basis)
    return Projection(load, name, "runs-out", *basis, today + timedelta(left))
