"""A plan from start to end: what can be placed, what can be mended, and what each step costs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.nodes.bill import bill, price_findings
from kuberoom.analysis.plan.demand import Demand, demand_of, machines_of
from kuberoom.analysis.plan.for_sale import why_none_is_offered, without_burstable
from kuberoom.analysis.plan.machine_types import present_type
from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.offers import PLACEHOLDER_ZONES, Offer, offers_for, zones_for
from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.analysis.plan.pools import planned_pools
from kuberoom.analysis.plan.remaining import Guarantees
from kuberoom.analysis.plan.removal import Removal, removable_nodes
from kuberoom.analysis.plan.report import PlannedScenario, PlanReport, RemovableNode
from kuberoom.analysis.plan.search import Search, generous, keeps_room_for_large_pods
from kuberoom.analysis.plan.solver import lower_bound
from kuberoom.analysis.plan.trials import Trials, stuck_pods
from kuberoom.errors import InputError
from kuberoom.findings import plan as facts
from kuberoom.kube.rules.prices import region_name
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress
from kuberoom.model.report import Derivation, Finding, Step, by_severity, worst_verdict
from kuberoom.model.scenarios import SCENARIOS
from kuberoom.model.workload import WorkloadKey
from kuberoom.scenarios.drain import with_all_budgets_listed
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.question import Disruptions
from kuberoom.scenarios.settings import JobSettings

_USUAL = ("steady", "rollout", "jobs", "node-loss", "drain")


class PlanQuestion(NamedTuple):
    """With no `scenarios`, the usual ones."""

    prices: Prices | None
    options: PlanOptions
    scenarios: Sequence[str]
    jobs: JobSettings
    disruptions: Disruptions
    progress: Progress


def plan(
    snapshot: Snapshot, release: Release | None, question: PlanQuestion, *, removals: bool = True
) -> PlanReport:
    """Without `removals`, the nodes that can be removed today are not searched for."""
    planner = _Planner(snapshot, release, question)
    report = planner.report()
    if not snapshot.nodes:
        return report
    cost = bill(snapshot.nodes, question.prices or Prices())
    unpriced = price_findings(snapshot.nodes, cost) if question.prices else ()
    guarantees = Guarantees(planner.checks, question.jobs, question.disruptions)
    # Describe text has no DaemonSets to charge each new node, and no selectors.
    is_described = any(node.approximate for node in snapshot.nodes)
    removal = Removal((), 0, complete=False, findings=())
    if removals:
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


class _Planner:
    def __init__(self, snapshot: Snapshot, release: Release | None, question: PlanQuestion) -> None:
        self._question, options = question, question.options
        if all(node.hypothetical for node in snapshot.nodes):
            snapshot = with_all_budgets_listed(snapshot)
        demand = demand_of(snapshot, release)
        today = [*demand.kept, *demand.others]
        offers = offers_for(demand, without_burstable(question.prices, today, options), options)
        if not (offers or demand.kept):
            cause = why_none_is_offered(today, question.prices, options)
            raise InputError(f"there is no type to plan with: {cause}")
        zones = zones_for(demand, options)
        wanted = question.scenarios or (*_USUAL, *["zone-loss"] * (len(zones) > 1))
        self._wanted = sorted({"steady", *wanted}, key=_rank)
        self._findings: list[Finding] = []
        if zones == PLACEHOLDER_ZONES:
            self._findings.append(facts.ZonesAssumed(PLACEHOLDER_ZONES).finding())
        self._use(demand, offers)
        if stuck := self._unplaceable():
            self._findings += (facts.NoPoolSuits(*pair).finding() for pair in stuck.items())
            self._use(demand.less(stuck), offers)
        self._is_whole = not stuck
        self._aside: dict[str, Outcome] = {}
        self._checks = self._mendable()

    @property
    def checks(self) -> Sequence[str]:
        return self._checks

    def _use(self, demand: Demand, offers: Sequence[Offer]) -> None:
        question = self._question
        self._demand, self._market = demand, Market(demand, offers, question.options)
        self._trials = Trials(demand, question.jobs, question.disruptions)
        self._generous = generous(self._market)
        self._plenty = self._trials.simulation(self._market.nodes(self._generous))

    def _unplaceable(self) -> Counter[WorkloadKey]:
        workloads, stuck = self._demand.release.workloads, Counter[WorkloadKey]()
        if not self._plenty.setup.table.nodes:
            resident = (w for w in workloads if w.resident and w.behaviour != "daemonset")
            return +Counter({workload.key: workload.replicas for workload in resident})
        for workload, _, pods in stuck_pods(self._plenty, 0):
            stuck[workload] += pods
        return stuck

    def _judged(self, fleet: Fleet, scenarios: Sequence[str]) -> dict[str, Outcome]:
        cluster, question = self._demand.on(self._market.nodes(fleet)), self._question
        return judge(
            cluster,
            self._demand.release,
            scenarios,
            question.jobs,
            disruptions=question.disruptions,
        ).outcomes

    def _mendable(self) -> list[str]:
        """The scenarios that pass with plenty of nodes. A doubt about them all excuses none."""
        has_hooks = any(workload.hook for workload in self._demand.release.workloads)
        names = [name for name in self._wanted if name != "steady" or has_hooks]
        if not (names and self._plenty.setup.table.nodes):
            return []
        outcomes, checks = self._judged(self._generous, self._wanted), []
        in_doubt = outcomes["steady"].verdict != "pass"
        for name in names:
            if outcomes[name].verdict == "pass" or (
                in_doubt and self._trials.outcome(self._plenty, name).verdict == "pass"
            ):
                checks.append(name)
            elif name != "steady":
                self._aside[name] = outcomes[name]
        return checks

    def _search(self, scenarios: Sequence[str]) -> Search:
        return Search(self._market, self._trials, scenarios, self._question.progress)

    def _todays(self) -> list[Fleet]:
        """Today's nodes as a fleet, if all of them are on offer."""
        columns = {
            (member.name, offer.type.name, offer.zone, machines_of(offer.node)): column
            for column, offer in self._market.offers.items()
            if offer.type.is_present
            for member in offer.role.members
        }
        fleet = self._market.empty()
        for node in self._demand.others:
            key = node.name, present_type(node), zone_name(node), machines_of(node)
            if key not in columns:
                return []
            fleet[columns[key]] += 1
        return [fleet] if self._demand.others else []

    def _stages(self) -> dict[str, Fleet]:
        """The cheapest fleet found for each scenario together with those before it."""
        stages: dict[str, Fleet] = {}
        for name in (name for name in self._wanted if name not in self._aside):
            search = self._search([one for one in self._checks if _rank(one) <= _rank(name)])
            before = list(stages.values())[-1:]
            if before and not search.failure(before[0]):
                stages[name] = before[0]
                continue
            fleet = search.cheapest([*before, *self._todays()])
            fleet = search.cheapest([self._generous]) if fleet is None else fleet
            if fleet is None:
                most = self._question.options.max_pools
                hint = "; raise --max-pools" if most else ""
                raise InputError(f"no fleet was found that passes {name}{hint}")
            price = self._market.price
            stages = {key: min(fleet, old, key=price) for key, old in stages.items()} | {
                name: fleet
            }
        return stages

    def report(self) -> PlanReport:
        market, prices = self._market, self._question.prices
        stages = self._stages()
        fleet = list(stages.values())[-1]
        has_nodes = bool(fleet.any())
        outcomes = self._judged(fleet, list(stages)) if has_nodes else {}
        pools = tuple(planned_pools(self._demand, market, fleet, self._largest(fleet), prices))
        kept = sum(((p.price_hour or 0) if prices else 1) * p.count for p in pools if p.kept)
        total = market.price(fleet) + kept
        bound = min(total, lower_bound(market, self._checks) + kept)
        scenarios = self._scenarios(stages, outcomes)
        if keeps_room_for_large_pods(market, stages["steady"]):
            self._findings.append(facts.RoomKeptForLargePods().finding())
        assumed = sorted({pool.type for pool in pools if pool.basis == "assumed"})
        findings = [
            *self._findings,
            *(finding for outcome in outcomes.values() for finding in outcome.findings),
            *(
                facts.SetAside(name, o.verdict, o.summary).finding()
                for name, o in self._aside.items()
            ),
            *(replace(f, severity="info") for o in self._aside.values() for f in o.findings),
            *([facts.AllocatableEstimated(tuple(assumed)).finding()] if assumed else ()),
        ]
        verdicts = [outcome.verdict for outcome in outcomes.values()]
        regions = (region_name(offer.node) for offer in market.offers.values())
        return PlanReport(
            verdict=worst_verdict([*verdicts, "pass" if self._is_whole else "fail"]),
            findings=by_severity(findings),
            explanations=tuple(self._explanations(fleet)),
            pools=pools,
            price_hour=round(total, 8) if prices else None,
            lower_bound=min(round(bound, 8), round(total, 8)),
            gap=round(total / bound - 1, 4) if bound > 0 else None,
            scenarios=scenarios,
            region=next(filter(None, regions), None),
        )

    def _largest(self, fleet: Fleet) -> Fleet | None:
        """The fleet that has room for every autoscaler at its ceiling."""
        scalers = [w.autoscaler for w in self._demand.release.workloads if w.autoscaler]
        if not (scalers and fleet.any()):
            return fleet
        found = None
        if all(scaler.maximum is not None for scaler in scalers):
            found = self._search(["autoscale"]).grown(fleet)
        if found is None:
            self._findings.append(facts.NoMaximum().finding())
        return found

    def _scenarios(
        self, stages: Mapping[str, Fleet], outcomes: Mapping[str, Outcome]
    ) -> dict[str, PlannedScenario]:
        found, market = {}, self._market
        before = market.empty()
        for name in self._wanted:
            if outcome := self._aside.get(name):
                found[name] = PlannedScenario(outcome.verdict, outcome.summary, set_aside=True)
                continue
            outcome, added = outcomes.get(name) or Outcome("pass", ""), stages[name] - before
            verdict = outcome.verdict if self._is_whole or name != "steady" else "fail"
            price = round(market.price(added), 8) if self._question.prices else None
            found[name] = PlannedScenario(verdict, outcome.summary, False, price, int(added.sum()))
            before = stages[name]
        return found

    def _explanations(self, fleet: Fleet) -> Iterator[Derivation]:
        for column, (role, kind, node, _) in self._market.offers.items():
            if fleet[column]:
                size, reserved = kind.size.only("cpu", "memory"), node.other_requests
                allocatable = node.allocatable.only("cpu", "memory")
                steps = (
                    Step("size", size.amounts(), "declared"),
                    Step("allocatable", allocatable.amounts(), node.basis),
                    Step("minus static pods and headroom", reserved.amounts(), "declared"),
                )
                cpu, memory = map(int, self._market.room[:2, column])
                subject = f"Room beside the DaemonSets on one {kind.name} of {role.name}"
                yield Derivation(subject, {"cpu": cpu, "memory": memory}, steps)


def _rank(scenario: str) -> int:
    """Each scenario is priced on top of the usual ones, and a zone on top of a node."""
    return (*_USUAL, *SCENARIOS).index(scenario)
