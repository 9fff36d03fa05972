"""A budget's verdict in a sentence or two."""

from collections.abc import Sequence

from kuberoom.analysis.budget.advice import is_short
from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import lack
from kuberoom.analysis.budget.report import Condition
from kuberoom.analysis.budget.shortage import OVERUSED, SHARED_MACHINE
from kuberoom.analysis.budget.words import both
from kuberoom.model.report import some

_CONDITIONS = {
    "accepted-decreases": "its decreases are accepted",
    "capped-autoscalers": "autoscalers are capped",
    "serialized-events": "events take turns",
}
_DOUBTS = {
    "pods-not-listed": "the input has no pods",
    "host-unmeasured": "the host's own use was not measured",
    "events-not-listed": "the input has no controllers",
    "no-ceiling": "an autoscaler has no ceiling",
    SHARED_MACHINE: "the nodes share a machine of unknown size",
}


def summary(standing: Holding, cured: Holding, conditions: Sequence[Condition]) -> str:
    """`cured` is `standing` under the ceilings that were searched for, if there are any."""
    ledger = standing.ledger
    if not ledger.cluster.lines:
        return "The budget has no lines, so there is nothing to judge."
    budget = "The proposed budget" if ledger.has_proposal else "The budget"
    stated = some(_CONDITIONS[condition.kind] for condition in conditions)
    if standing.verdict == "fail":
        failure = f"{budget} does not hold: {_failure(standing)}."
        if cured.verdict == "fail":
            return failure
        return f"{failure} It {'holds' if cured.verdict == 'pass' else 'may hold'} if {stated}."
    residual = ledger.cluster.residual
    spare = residual.concurrent if standing.holds_at_once else residual.serialized
    if standing.verdict == "pass" and conditions:
        return f"{budget} holds only if {stated}. It then has {both(spare)} to spare."
    if standing.verdict == "pass":
        return f"{budget} holds with every event at once, with {both(spare)} to spare."
    doubt = f"Cannot tell whether {budget.lower()} holds: {_doubt(standing)}."
    if None in spare.values() or lack(spare) or not ledger.snapshot.pods_listed:
        return doubt
    return f"{doubt} What is known leaves {both(spare)}" + (f", if {stated}." if stated else ".")


def _failure(standing: Holding) -> str:
    """A short pool is named before the cluster, whose figure other pools' room makes smaller."""
    by_requests = [s for s in standing.failures if s.finding.code != OVERUSED]
    if by_requests:
        return is_short(max(by_requests, key=lambda s: (s.amount.cpu, s.amount.memory)))
    if standing.failures:
        return f"pods used {both(standing.failures[0].amount)} more than the nodes have for them"
    name, outcome = next(p for p in standing.placing.judged.items() if p[1].verdict == "fail")
    return f"the totals leave room, but pods cannot be placed ({name}: {outcome.summary})"


def _doubt(standing: Holding) -> str:
    unsure = [(name, o) for name, o in standing.placing.judged.items() if o.verdict == "unknown"]
    unread = standing.ledger.snapshot.unread
    lists = dict.fromkeys(f.subject for _, o in unsure for f in o.findings if f.subject in unread)
    causes = [f"{some(lists)} could not be listed"] if lists else []
    causes += dict.fromkeys(_DOUBTS[finding.code] for finding in standing.doubts)
    return some(causes) or f"placing pods is in doubt ({unsure[0][0]}: {unsure[0][1].summary})"
