"""A budget's verdict in a sentence or two."""

from collections.abc import Sequence

from kuberoom.analysis.budget.advice import shared_groups
from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import Ledger, lack
from kuberoom.analysis.budget.report import PEAKS, Condition
from kuberoom.analysis.budget.settings import AUTOSCALER, SURGE
from kuberoom.findings.budget import HostUnmeasured
from kuberoom.findings.pools import ceilings_text, more_nodes
from kuberoom.findings.shortages import UseExceedsCapacity
from kuberoom.model.report import some
from kuberoom.model.resources import Amounts
from kuberoom.quantity import Units

_CONDITIONS = {
    "accepted-decreases": "make the proposed changes",
    "capped-autoscalers": "cap the autoscalers",
    "pool-growth": "let the node pools grow",
    "serialized-events": "allow only one peak at a time",
}
_UNKNOWNS = {
    "pods-not-listed": "the input has no pods",
    "host-unmeasured": "use outside pods was not measured",
    "events-not-listed": "the input has pods but not their controllers",
    "pool-unknown": "a pool can grow, but by how much is not known",
    "no-ceiling": "an autoscaler has no ceiling",
}


def summary(holding: Holding, cured: Holding, conditions: Sequence[Condition], units: Units) -> str:
    """`cured` is `holding` under the ceilings that were searched for, if there are any."""
    ledger = holding.ledger
    if not ledger.cluster.lines:
        return "The budget has no lines, so there is nothing to judge."
    steps = _steps(ledger, conditions)
    stated = some(steps.values(), len(steps))
    # The figures are the proposal's. A condition that asks for it says so already.
    asks_for_it = "accepted-decreases" in steps and holding.verdict == "pass"
    opening = "with the proposed changes, " * (ledger.has_proposal and not asks_for_it)
    if holding.verdict == "fail":
        text = f"not everything fits: {_failure(holding, units)}."
        if holding.failures and holding.at_ceiling:
            text += (
                f" Pools can grow, but it is short even with {ceilings_text(holding.at_ceiling)}."
            )
        if cured.verdict != "fail":
            text += f" It {'fits' if cured.verdict == 'pass' else 'may fit'} if you {stated}."
    elif holding.verdict == "unknown":
        opening, text = "", _unknown(holding, stated, units)
    elif holding.nodes_added:
        others = some(step for kind, step in steps.items() if kind != "pool-growth")
        text = f"everything fits after the node autoscaler adds {more_nodes(holding.nodes_added)}"
        text += f", if you {others}." if others else "."
    elif conditions:
        spare = units.both(_spare(holding))
        text = f"no new nodes are needed if you {stated}. That leaves {spare} to spare."
    else:
        text = f"there is room for all peaks at once, with {units.both(_spare(holding))} to spare."
    text = opening + text
    return text[0].upper() + text[1:]


def _steps(ledger: Ledger, conditions: Sequence[Condition]) -> dict[str, str]:
    """What the reader must do to meet each condition."""
    steps: dict[str, str] = {c.kind: _CONDITIONS[c.kind] for c in conditions}
    if "serialized-events" in steps and shared_groups(ledger.cluster) == [[SURGE, AUTOSCALER]]:
        steps["serialized-events"] = "do not deploy during peak traffic"
    return steps


def _spare(holding: Holding) -> Amounts:
    free = holding.ledger.cluster.residual
    return free.concurrent if holding.holds_at_once else free.serialized


def _unknown(holding: Holding, stated: str, units: Units) -> str:
    ledger, spare = holding.ledger, _spare(holding)
    proposed = " with the proposed changes" * ledger.has_proposal
    text = f"Cannot tell whether everything fits{proposed}: {_why_unknown(holding)}."
    if None in spare.values() or lack(spare) or ledger.snapshot.coverage.pods_left_out:
        return text
    text += f" What is known leaves {units.both(spare)}{f', if you {stated}' * bool(stated)}."
    if any(finding.code == HostUnmeasured.code for finding in holding.unknowns):
        text += " That is an upper bound: the hosts' use beyond their reservations comes off it."
    return text


def _failure(holding: Holding, units: Units) -> str:
    """A short pool is named before the cluster, whose figure other pools' room makes smaller."""
    by_requests = [s for s in holding.failures if not isinstance(s.fact, UseExceedsCapacity)]
    if by_requests:
        return max(by_requests, key=lambda s: (s.amount.cpu, s.amount.memory)).fact.clause(units)
    if holding.failures:
        excess = units.both(holding.failures[0].amount)
        return f"pods used {excess} more than the nodes have for them"
    name, outcome = next(p for p in holding.placing.judged.items() if p[1].verdict == "fail")
    cause = f"{PEAKS.get(name, name)}: {outcome.summary}"
    return f"the totals leave room, but pods cannot be placed ({cause})"


def _why_unknown(holding: Holding) -> str:
    unsure = [(name, o) for name, o in holding.placing.judged.items() if o.verdict == "unknown"]
    refused = holding.ledger.snapshot.coverage.refused
    lists = dict.fromkeys(f.subject for _, o in unsure for f in o.findings if f.subject in refused)
    causes = [f"{some(lists)} could not be listed"] if lists else []
    causes += dict.fromkeys(_UNKNOWNS[finding.code] for finding in holding.unknowns)
    if holding.depends_on_shared_machine:
        causes.append("the nodes share a machine of unknown size")
    if causes:
        return some(causes)
    name, outcome = unsure[0]
    return f"some pods may find no node ({PEAKS.get(name, name)}: {outcome.summary})"
