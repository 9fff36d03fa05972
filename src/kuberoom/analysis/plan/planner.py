"""A plan from start to end: the search, its report, and the nodes that can go today."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from kuberoom.analysis.nodes.bill import bill, price_findings
from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.offers import PLACEHOLDER_ZONES
from kuberoom.analysis.plan.pools import planned_pools
from kuberoom.analysis.plan.remaining import Guarantees
from kuberoom.analysis.plan.removal import Removal, removable_nodes
from kuberoom.analysis.plan.report import PlannedScenario, PlanReport, RemovableNode
from kuberoom.analysis.plan.search import keeps_room_for_large_pods
from kuberoom.analysis.plan.solver import lower_bound
from kuberoom.analysis.plan.stages import PlanQuestion, StagedSearch
from kuberoom.errors import InputError
from kuberoom.findings import plan as facts
from kuberoom.kube.rules.prices import region_name
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.prices import Prices
from kuberoom.model.report import Derivation, Finding, Step, by_severity, worst_verdict
from kuberoom.scenarios.outcome import Outcome
from kuberoom.simulator.order import TooMuchWorkError


def plan(
    snapshot: Snapshot, release: Release | None, question: PlanQuestion, *, removals: bool = True
) -> PlanReport:
    """Without `removals`, the nodes that can be removed today are not searched for."""
    try:
        search = StagedSearch(snapshot, release, question)
        report = _report(search)
    except TooMuchWorkError:
        raise InputError("too many constrained pods would have to be placed one by one") from None
    if not snapshot.nodes:
        return report
    cost = bill(snapshot.nodes, question.prices or Prices())
    unpriced = price_findings(snapshot.nodes, cost) if question.prices else ()
    # Describe text has no DaemonSets to charge each new node, and no selectors.
    is_described = any(node.approximate for node in snapshot.nodes)
    removal = Removal((), 0, complete=False, findings=())
    if removals:
        guarantees = Guarantees(search.checks, question.jobs, question.disruptions)
        removal = removable_nodes(snapshot, release, cost.nodes, guarantees, question.progress)
    return replace(
        report,
        verdict=worst_verdict([report.verdict, "unknown" if is_described else "pass"]),
        current_price_hour=cost.price_hour,
        current_nodes=len(snapshot.nodes),
        unpriced=cost.unpriced if question.prices else (),
        removable=tuple(
            RemovableNode(name, cost.nodes[name], keeps_scenarios=at < removal.spare)
            for at, name in enumerate(removal.nodes)
        ),
        findings=by_severity([*report.findings, *unpriced, *removal.findings]),
    )


def _report(search: StagedSearch) -> PlanReport:
    market, prices, stages = search.market, search.question.prices, search.stages()
    fleet = list(stages.values())[-1]
    search.question.progress("Checking the plan", 0, 1)
    outcomes = search.judged(fleet, list(stages)) if fleet.any() else {}
    bound = lower_bound(market, search.checks)
    search.question.progress("Checking the plan", 1, 1)
    largest = search.largest(fleet)
    pools = tuple(planned_pools(search.demand, market, fleet, largest, prices))
    kept = sum(((p.price_hour or 0) if prices else 1) * p.count for p in pools if p.kept)
    total = market.price(fleet) + kept
    bound = min(total, bound + kept)
    assumed = sorted({pool.type for pool in pools if pool.basis == "assumed"})
    findings = [
        *_search_findings(search, stages["steady"], largest),
        *(finding for outcome in outcomes.values() for finding in outcome.findings),
        *(facts.SetAside(n, o.verdict, o.summary).finding() for n, o in search.set_aside.items()),
        *(replace(f, severity="info") for o in search.set_aside.values() for f in o.findings),
        *([facts.AllocatableEstimated(tuple(assumed)).finding()] if assumed else ()),
    ]
    verdicts = [outcome.verdict for outcome in outcomes.values()]
    regions = (region_name(offer.node) for offer in market.offers.values())
    return PlanReport(
        verdict=worst_verdict([*verdicts, "fail" if search.unplaceable else "pass"]),
        findings=by_severity(findings),
        explanations=tuple(_explanations(market, fleet)),
        pools=pools,
        price_hour=round(total, 8) if prices else None,
        lower_bound=round(bound, 8),
        gap=round(total / bound - 1, 4) if bound > 0 else None,
        scenarios=_scenarios(search, stages, outcomes),
        region=next(filter(None, regions), None),
    )


def _search_findings(
    search: StagedSearch, steady: Fleet, largest: Fleet | None
) -> Iterator[Finding]:
    if search.zones == PLACEHOLDER_ZONES:
        yield facts.ZonesAssumed(PLACEHOLDER_ZONES).finding()
    yield from (facts.NoPoolSuits(*pair).finding() for pair in search.unplaceable.items())
    if largest is None:
        yield facts.NoMaximum().finding()
    if keeps_room_for_large_pods(search.market, steady):
        yield facts.RoomKeptForLargePods().finding()


def _scenarios(
    search: StagedSearch, stages: Mapping[str, Fleet], outcomes: Mapping[str, Outcome]
) -> dict[str, PlannedScenario]:
    found, before = {}, search.market.empty()
    for name in search.wanted:
        if outcome := search.set_aside.get(name):
            found[name] = PlannedScenario(outcome.verdict, outcome.summary, set_aside=True)
            continue
        outcome, added = outcomes.get(name) or Outcome("pass", ""), stages[name] - before
        verdict = "fail" if search.unplaceable and name == "steady" else outcome.verdict
        price = round(search.market.price(added), 8) if search.question.prices else None
        found[name] = PlannedScenario(verdict, outcome.summary, False, price, int(added.sum()))
        before = stages[name]
    return found


def _explanations(market: Market, fleet: Fleet) -> Iterator[Derivation]:
    for column, (role, kind, node, _) in market.offers.items():
        if fleet[column]:
            steps = (
                Step("size", kind.size.only("cpu", "memory").amounts(), "declared"),
                Step("allocatable", node.allocatable.only("cpu", "memory").amounts(), node.basis),
                Step("minus static pods and headroom", node.other_requests.amounts(), "declared"),
            )
            cpu, memory = map(int, market.room[:2, column])
            subject = f"Room beside the DaemonSets on one {kind.name} of {role.name}"
            yield Derivation(subject, {"cpu": cpu, "memory": memory}, steps)
