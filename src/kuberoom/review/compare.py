"""What has changed since an earlier review."""

from collections.abc import Iterator

import msgspec

from kuberoom.analysis.budget.ledger import known
from kuberoom.analysis.budget.report import Conclusion
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.model.settings import format_duration
from kuberoom.review.comparison import Comparison, Mention, Shift
from kuberoom.review.report import Named, ReviewedCluster, ReviewReport, Window

_NEED_USAGE = {"over-requested", "under-requested", "cpu-throttled"}


class _Totals(Record, frozen=True):
    concurrent: Amounts
    serialized: Amounts


class _Use(Record, frozen=True):
    pods: Amounts


class _Budget(Record, frozen=True):
    conclusion: Conclusion
    complete: bool
    allocatable: Amounts
    residual: _Totals
    current_residual: _Totals | None = None
    use: _Use | None = None


class _Workload(Named, frozen=True):
    resident: bool
    pods: int
    requested: Amounts
    proposed: Amounts
    demand: Amounts | None = None


class _Finding(Record, frozen=True):
    code: str
    subject: str
    topic: str


class _Method(Record, frozen=True):
    policy: str


class Earlier(Record, frozen=True):
    """The part of `report.json` that a comparison reads. It may only ever gain optional fields."""

    version: int
    target: ReviewedCluster
    window: Window | None
    method: _Method
    budget: _Budget
    workloads: tuple[_Workload, ...]
    findings: tuple[_Finding, ...]


def compare(earlier: Earlier, report: ReviewReport) -> Comparison:
    now = msgspec.json.decode(msgspec.json.encode(report), type=Earlier)
    old, new = ({str(w.key): w for w in review.workloads} for review in (earlier, now))
    figures = _figures(now)
    requests = (
        Shift(name, *(_requested(side.get(name)) for side in (old, new)))
        for name in sorted(old.keys() | new.keys())
    )
    had, has = _mentions(earlier, now), _mentions(now, earlier)
    return Comparison(
        earlier.target.taken_at,
        earlier.budget.conclusion,
        tuple(_caveats(earlier, now)),
        tuple(Shift(name, was, figures[name]) for name, was in _figures(earlier).items()),
        tuple(shift for shift in requests if shift.earlier != shift.now),
        tuple(name for name, w in old.items() if name in new and _is_applied(w, new[name])),
        tuple(mention for mention in has if mention not in had),
        tuple(mention for mention in had if mention not in has),
    )


def _figures(review: Earlier) -> dict[str, Amounts]:
    """Room is as the cluster stood, before any proposal."""
    budget = review.budget
    room = budget.current_residual or budget.residual
    requested = Resources.total(known(w.requested) for w in review.workloads if w.resident)
    figures = {
        "allocatable": budget.allocatable,
        "requested at rest": {} if review.target.pods is None else requested.amounts(),
        "used at the busiest": budget.use.pods if budget.use else {},
        "room, concurrent": room.concurrent,
        "room, serialized": room.serialized,
    }
    return {name: unknown_amounts() | amounts for name, amounts in figures.items()}


def _requested(workload: _Workload | None) -> Amounts | None:
    return None if workload is None else unknown_amounts() | workload.requested


def _mentions(review: Earlier, other: Earlier) -> dict[Mention, None]:
    """A finding that `other` lacked the data to make is neither new nor gone."""
    unmeasured = {str(w.key) for w in other.workloads if w.demand and None in w.demand.values()}

    def comparable(finding: _Finding) -> bool:
        if finding.topic == "gap" or other.target.pods is None:
            return False
        if finding.code in _NEED_USAGE or finding.topic == "caution":
            workload = "/".join(finding.subject.split("/")[:3])
            return other.window is not None and workload not in unmeasured
        return True

    return dict.fromkeys(Mention(f.code, f.subject) for f in review.findings if comparable(f))


def _is_applied(old: _Workload, new: _Workload) -> bool:
    """Judged pod by pod, since the number of pods may have changed."""
    if old.proposed == old.requested or not (old.pods and new.pods):
        return False
    return all(
        (amount or 0) * new.pods == (new.requested.get(name) or 0) * old.pods
        for name, amount in old.proposed.items()
    )


def _caveats(earlier: Earlier, now: Earlier) -> Iterator[str]:
    def traits(review: Earlier) -> dict[str, str]:
        window, target = review.window, review.target
        return {
            "server": target.server or "not recorded",
            "namespace": target.namespace or "all",
            "node selector": target.selector or "none",
            "window of usage": format_duration(window.end - window.start) if window else "none",
            "policy": review.method.policy,
        }

    current = traits(now)
    for name, was in traits(earlier).items():
        if was != current[name]:
            yield f"The {name} differs: it was {was}, and is now {current[name]}."
    if not (earlier.budget.complete and now.budget.complete):
        yield "A budget is partly unknown, so its room is an upper bound."
    if now.target.taken_at and earlier.target.taken_at > now.target.taken_at:
        yield "The other review is the newer of the two."
