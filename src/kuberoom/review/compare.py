"""What has changed since earlier reviews."""

from collections.abc import Iterator, Sequence
from datetime import date

import msgspec
from msgspec.structs import replace

from kuberoom.model.cluster import Snapshot
from kuberoom.model.report import some
from kuberoom.model.resources import Amounts, unknown_amounts
from kuberoom.model.settings import format_duration
from kuberoom.review.applied import earlier_proposals
from kuberoom.review.comparison import Comparison, Mention, PriceShift, Shift
from kuberoom.review.earlier import Earlier, EarlierComparison, EarlierTrend, EarlierWorkload
from kuberoom.review.report import ReviewReport
from kuberoom.review.scope import Pair, Scope, unlike
from kuberoom.review.trend import point_of, points_of, trend


def compare(
    reviews: Sequence[Earlier], report: ReviewReport, snapshot: Snapshot
) -> tuple[Comparison, Earlier]:
    """The comparison, and the one review that is enough to make it again."""
    now = msgspec.json.decode(msgspec.json.encode(report), type=Earlier)
    earlier = _merged(reviews, now)
    pair = Pair(Scope(earlier), Scope(now, snapshot))
    old, new, figures = pair.earlier.workloads, pair.now.workloads, _figures(now)
    requests = (
        Shift(name, _requested(old.get(name)), _requested(new.get(name)))
        for name in sorted(pair.compared)
    )
    gone, appeared = _only_in(pair.earlier, pair.now, pair), _only_in(pair.now, pair.earlier, pair)
    proposals = tuple(earlier_proposals(pair, snapshot))
    comparison = Comparison(
        taken_at=earlier.target.taken_at,
        conclusion=earlier.budget.conclusion,
        caveats=tuple(_caveats(pair)),
        figures=tuple(Shift(name, was, figures[name]) for name, was in _figures(earlier).items()),
        workloads=tuple(shift for shift in requests if shift.earlier != shift.now),
        applied=tuple(dict.fromkeys(p.workload for p in proposals if p.state == "applied")),
        new_findings=tuple(mention for mention, is_sure in appeared.items() if is_sure),
        gone_findings=tuple(mention for mention, is_sure in gone.items() if is_sure),
        same_scope=pair.same_scope,
        proposals=proposals,
        workloads_not_compared=tuple(sorted((old | new).keys() - pair.compared)),
        findings_not_compared=tuple(m for m, is_sure in (gone | appeared).items() if not is_sure),
        price=_price(pair),
        trend=trend(points_of([earlier]), point_of(now)),
    )
    return comparison, earlier


def _merged(reviews: Sequence[Earlier], now: Earlier) -> Earlier:
    """The latest that is of this scope and not newer, carrying the points of all."""
    today = point_of(now).date or date.max

    def rank(review: Earlier) -> tuple[bool, bool, date, str]:
        day = point_of(review).date or date.min
        return not any(unlike(review.target, now.target)), day <= today, day, review.target.taken_at

    ranked = sorted(reviews, key=rank)
    return replace(ranked[-1], comparison=EarlierComparison(EarlierTrend(points_of(ranked))))


def _figures(review: Earlier) -> dict[str, Amounts]:
    budget = review.budget
    figures = {
        "allocatable": budget.allocatable,
        "requested at rest": {} if review.target.pods is None else review.requested_at_rest,
        "used at the busiest": budget.use.pods if budget.use else {},
        "room, concurrent": budget.room.concurrent,
        "room, serialized": budget.room.serialized,
    }
    return {name: unknown_amounts() | amounts for name, amounts in figures.items()}


def _requested(workload: EarlierWorkload | None) -> Amounts | None:
    return None if workload is None else unknown_amounts() | workload.requested


def _only_in(one: Scope, other: Scope, pair: Pair) -> dict[Mention, bool]:
    """The findings that `other` lacks, and whether it looked for each."""
    shared = {(finding.code, finding.subject) for finding in other.review.findings}
    return {
        Mention(finding.code, finding.subject): pair.looked_for(finding, one)
        for finding in one.review.findings
        if finding.topic != "gap" and (finding.code, finding.subject) not in shared
    }


def _price(pair: Pair) -> PriceShift | None:
    old, new = (point_of(side.review).price for side in (pair.earlier, pair.now))
    if not (old and new):
        return None
    is_exact = not (old.unpriced or new.unpriced or pair.differences - {"namespace"})
    return PriceShift(old, new, round(new.month - old.month, 2) if is_exact else None)


def _caveats(pair: Pair) -> Iterator[str]:
    def traits(review: Earlier) -> dict[str, str]:
        window, target = review.window, review.target
        return {
            "server": target.server or "not recorded",
            "namespace": target.namespace or "all",
            "node selector": ",".join(sorted(target.selector.split(","))) or "none",
            "window of usage": format_duration(window.end - window.start) if window else "none",
            "policy": review.method.policy,
        }

    earlier, now = pair.earlier, pair.now
    current = traits(now.review)
    for name, was in traits(earlier.review).items():
        if was != current[name]:
            yield f"The {name} differs: it was {was}, and is now {current[name]}."
    for which, one, other in (("The earlier", earlier, now), ("This", now, earlier)):
        if unread := sorted(one.unread - other.unread):
            yield f"{which} review did not read the cluster's {some(unread)}."
    if not (earlier.review.budget.complete and now.review.budget.complete):
        yield "Part of the load is not known, so there may be less room than is shown."
    if now.target.taken_at and earlier.target.taken_at > now.target.taken_at:
        yield "The other review is the newer of the two."
