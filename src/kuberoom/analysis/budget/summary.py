"""A budget's verdict in a sentence or two."""

from collections.abc import Sequence

from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import lack
from kuberoom.analysis.budget.report import Condition
from kuberoom.findings.budget import HostUnmeasured
from kuberoom.findings.pools import ceilings_text, more_nodes
from kuberoom.findings.shortages import UseExceedsCapacity
from kuberoom.model.report import some
from kuberoom.quantity import Units

_CONDITIONS = {
    "accepted-decreases": "its decreases are accepted",
    "capped-autoscalers": "autoscalers are capped",
    "pool-growth": "node pools grow",
    "serialized-events": "events take turns",
}
_UNKNOWNS = {
    "pods-not-listed": "the input has no pods",
    "host-unmeasured": "the host's own use was not measured",
    "events-not-listed": "the input has no controllers",
    "pool-unknown": "a pool can grow, but by how much is not known",
    "no-ceiling": "an autoscaler has no ceiling",
}


def summary(holding: Holding, cured: Holding, conditions: Sequence[Condition], units: Units) -> str:
    """`cured` is `holding` under the ceilings that were searched for, if there are any."""
    ledger = holding.ledger
    if not ledger.cluster.lines:
        return "The budget has no lines, so there is nothing to judge."
    budget = "The proposed budget" if ledger.has_proposal else "The budget"
    stated = some(_CONDITIONS[condition.kind] for condition in conditions)
    if holding.verdict == "fail":
        failure = f"{budget} does not hold: {_failure(holding, units)}."
        if holding.failures and holding.at_ceiling:
            failure += (
                f" Pools can grow, but it is short even with {ceilings_text(holding.at_ceiling)}."
            )
        if cured.verdict == "fail":
            return failure
        return f"{failure} It {'holds' if cured.verdict == 'pass' else 'may hold'} if {stated}."
    residual = ledger.cluster.residual
    spare = residual.concurrent if holding.holds_at_once else residual.serialized
    if holding.verdict == "pass" and holding.nodes_added:
        others = some(_CONDITIONS[c.kind] for c in conditions if c.kind != "pool-growth")
        grown = f"{budget} holds after the node autoscaler adds {more_nodes(holding.nodes_added)}"
        return f"{grown}, and only if {others}." if others else f"{grown}."
    if holding.verdict == "pass" and conditions:
        return f"{budget} holds only if {stated}. It then has {units.both(spare)} to spare."
    if holding.verdict == "pass":
        return f"{budget} holds with every event at once, with {units.both(spare)} to spare."
    unknown = f"Cannot tell whether {budget.lower()} holds: {_why_unknown(holding)}."
    if None in spare.values() or lack(spare) or ledger.snapshot.coverage.pods_left_out:
        return unknown
    provided = f", if {stated}" if stated else ""
    bound = f"{unknown} What is known leaves {units.both(spare)}{provided}."
    if any(finding.code == HostUnmeasured.code for finding in holding.unknowns):
        bound += " That is an upper bound: the hosts' use beyond their reservations comes off it."
    return bound


def _failure(holding: Holding, units: Units) -> str:
    """A short pool is named before the cluster, whose figure other pools' room makes smaller."""
    by_requests = [s for s in holding.failures if not isinstance(s.fact, UseExceedsCapacity)]
    if by_requests:
        return max(by_requests, key=lambda s: (s.amount.cpu, s.amount.memory)).fact.clause(units)
    if holding.failures:
        excess = units.both(holding.failures[0].amount)
        return f"pods used {excess} more than the nodes have for them"
    name, outcome = next(p for p in holding.placing.judged.items() if p[1].verdict == "fail")
    return f"the totals leave room, but pods cannot be placed ({name}: {outcome.summary})"


def _why_unknown(holding: Holding) -> str:
    unsure = [(name, o) for name, o in holding.placing.judged.items() if o.verdict == "unknown"]
    refused = holding.ledger.snapshot.coverage.refused
    lists = dict.fromkeys(f.subject for _, o in unsure for f in o.findings if f.subject in refused)
    causes = [f"{some(lists)} could not be listed"] if lists else []
    causes += dict.fromkeys(_UNKNOWNS[finding.code] for finding in holding.unknowns)
    if holding.depends_on_shared_machine:
        causes.append("the nodes share a machine of unknown size")
    return some(causes) or f"placing pods is in doubt ({unsure[0][0]}: {unsure[0][1].summary})"
