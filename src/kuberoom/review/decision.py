"""From a ledger to its budget, and to the answer to whether nodes must be bought."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.budget.placing import is_small
from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.analysis.budget.shortage import Shortage, shortages
from kuberoom.analysis.budget.verdict import judge_budget
from kuberoom.analysis.why.waiting import hides_pending_pods
from kuberoom.findings.review import NoNodeSuits
from kuberoom.findings.shortages import UseExceedsCapacity
from kuberoom.findings.summaries import in_units
from kuberoom.kube.rules.zones import nodes_by_zone
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress
from kuberoom.model.report import Severity, worst_verdict
from kuberoom.model.resources import Amounts, unknown_amounts
from kuberoom.quantity import Units
from kuberoom.review.answer import (
    DRAIN,
    NODE_LOSS,
    ZONE_LOSS,
    Answer,
    Disruption,
    Position,
    StuckPods,
)
from kuberoom.review.purchase import growth_for, purchase_for
from kuberoom.review.stuck_pods import beyond_help, stuck_pods, without
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.outcome import Outcome


def decide(
    ledger: Ledger, namespace: str | None, prices: Prices | None, progress: Progress
) -> tuple[BudgetReport, Answer]:
    """The budget is the whole cluster's, with the pods that the answer sets aside."""
    stuck = stuck_pods(ledger.snapshot)
    aside = beyond_help(ledger, stuck)
    rest = without(ledger, aside) if aside else ledger
    tried = _disruptions(ledger)
    # A large cluster is disrupted only as it is today.
    also = tried if is_small(ledger) or not ledger.has_proposal else ()
    judged = partial(judge_budget, namespace=namespace, units=Units.PLAIN, progress=progress)
    budget, holding, cured = judged(rest, explain=not aside, also=also)
    at_once = cured.holds_at_once

    def position(of: Holding, disrupted: Mapping[str, Outcome], *, buys: bool = True) -> Position:
        purchase = purchase_for(of, namespace, prices) if buys else None
        return replace(_placed(of, disrupted, prices, at_once=at_once), purchase=purchase)

    present = holding
    if rest.has_proposal:
        present = Holding(_today(rest), namespace, also=tried, progress=progress)
    buys = all(one in aside or not one.unsuited for one in stuck)
    if present is holding or is_small(rest):
        at_rest = present.placing.outcomes["steady"]
        today = position(present, present.placing.others, buys=buys)
    else:
        scenarios = ["steady", *tried]
        outcomes = judge(
            rest.snapshot, None, scenarios, rest.jobs, namespace=namespace, progress=progress
        ).outcomes
        at_rest = outcomes.pop("steady")
        today = _by_totals(present.ledger, outcomes, at_once=at_once)
    changed = holding.placing.others if rest.changed else {}
    # With a namespace, the scenario has judged only that one's pods.
    is_waiting = bool(aside or (namespace and stuck)) or at_rest.verdict == "fail"
    seen = "unknown" if hides_pending_pods(ledger.snapshot) else at_rest.verdict
    answer = Answer(
        at_rest="fail" if is_waiting else seen,
        stuck=tuple(stuck) if is_waiting else (),
        set_aside=sum(one.pods for one in aside),
        at_once=at_once,
        overused=any(isinstance(s.fact, UseExceedsCapacity) for s in holding.failures),
        conditions=tuple(condition.kind for condition in budget.conditions),
        ceilings=budget.ceilings,
        remedies={
            remedy.kind: remedy.description
            for remedy in budget.remedies
            if remedy.kind in {"change-strategy", "raise-ceiling"}
        },
        today=today,
        proposed=None if cured is present else position(cured, changed),
    )
    if aside:
        whole = judged(ledger, explain=True).report
        budget = _with_cause(whole, budget, aside)
    return budget, answer


def _disruptions(ledger: Ledger) -> list[str]:
    snapshot = ledger.snapshot
    if not (snapshot.nodes and snapshot.coverage.pods_known):
        return []
    return [DRAIN, NODE_LOSS, *[ZONE_LOSS] * (len(nodes_by_zone(snapshot.nodes)) > 1)]


def _today(ledger: Ledger) -> Ledger:
    items = tuple(
        replace(item, proposed=None)
        for item in ledger.settings.item
        if item.cpu is not None or item.memory is not None
    )
    return ledger.under(replace(ledger.settings, item=items, ceilings={}), resized=())


def _placed(
    holding: Holding, disrupted: Mapping[str, Outcome], prices: Prices | None, *, at_once: bool
) -> Position:
    placing = holding.placing
    outcomes = placing.outcomes if at_once else placing.judged
    peaks = "fail" if at_once and not holding.holds_at_once else holding.verdict
    return replace(
        _by_totals(holding.ledger, disrupted, at_once=at_once),
        peaks=peaks,
        placed=worst_verdict(outcome.verdict for outcome in outcomes.values()),
        blocked={
            name: tuple(dict.fromkeys(map(str, outcome.blocked)))
            for name, outcome in outcomes.items()
            if outcome.verdict == "fail"
        },
        growth=None if peaks == "fail" else growth_for(holding, holding.nodes_added, prices),
    )


def _by_totals(ledger: Ledger, disrupted: Mapping[str, Outcome], *, at_once: bool) -> Position:
    found = shortages(ledger, "concurrent" if at_once else "serialized")
    short = [shortage for shortage in found if shortage.is_certain]
    residual = ledger.cluster.residual
    free = residual.concurrent if at_once else residual.serialized
    return Position(
        peaks="fail" if short and not ledger.snapshot.growing_pools else "unknown",
        placed=None,
        free=free if ledger.snapshot.coverage.pods_known else unknown_amounts(),
        short_pools=_pools(short),
        blocked={},
        purchase=None,
        growth=None,
        disruptions={name: _disruption(outcome) for name, outcome in disrupted.items()},
    )


def _pools(short: Sequence[Shortage]) -> dict[str, Amounts]:
    return {one.sheet.name: one.amount.amounts() for one in short if one.sheet.name}


def _disruption(outcome: Outcome) -> Disruption:
    failing = sorted(one.target.name for one in outcome.targets if one.verdict == "fail")
    why = in_units(outcome.summary, outcome.shortfalls, Units.PLAIN)
    return Disruption(outcome.verdict, why, tuple(failing), len(outcome.targets))


def _with_cause(
    whole: BudgetReport, rest: BudgetReport, aside: Sequence[StuckPods]
) -> BudgetReport:
    """The capacity that the whole lacks on paper would be of no use to those pods."""
    grave: Severity = "error" if whole.verdict == "fail" else "warning"
    causes = [NoNodeSuits(one.workload, one.pods, one.shortfall).finding(grave) for one in aside]
    misleading = " ".join(remedy.description for remedy in whole.remedies)
    first = f"First see to {aside[0].workload}, whose pods are counted here and suit no node."
    fix = " ".join([first, *(remedy.description for remedy in rest.remedies)])
    findings = (
        replace(f, remedy=fix) if misleading and f.remedy == misleading else f
        for f in whole.findings
    )
    found = (*causes, *findings)
    return replace(whole, findings=found, remedies=rest.remedies, ceilings=rest.ceilings)
