"""What can be placed, which scenarios more nodes can mend, and the cheapest fleet for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from kuberoom.analysis.plan.demand import Demand, demand_of, spot_and_arch
from kuberoom.analysis.plan.for_sale import why_none_is_offered, without_burstable
from kuberoom.analysis.plan.machine_types import present_type
from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.offers import Offer, offers_for, zones_for
from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.analysis.plan.search import Search, generous
from kuberoom.analysis.plan.trials import Trials, stuck_pods
from kuberoom.errors import InputError
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress
from kuberoom.model.scenarios import SCENARIOS
from kuberoom.model.workload import WorkloadKey
from kuberoom.scenarios.drain import with_all_budgets_listed
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.question import Disruptions
from kuberoom.scenarios.settings import JobSettings

_USUAL = ("steady", "rollout", "jobs", "node-loss", "drain")
_PREPARING = "Preparing the plan"


class PlanQuestion(NamedTuple):
    """With no `scenarios`, the usual ones."""

    prices: Prices | None
    options: PlanOptions
    scenarios: Sequence[str]
    jobs: JobSettings
    disruptions: Disruptions
    progress: Progress


class StagedSearch:
    """Each of the `wanted` scenarios is a stage, which is planned for on top of those before it.

    `demand` lacks the `unplaceable` pods. `checks` are the scenarios that a fleet must pass, and
    those that no number of nodes would mend are `set_aside`.
    """

    def __init__(self, snapshot: Snapshot, release: Release | None, question: PlanQuestion) -> None:
        self.question, options, progress = question, question.options, question.progress
        progress(_PREPARING, 0, 3)
        if all(node.hypothetical for node in snapshot.nodes):
            snapshot = with_all_budgets_listed(snapshot)
        demand = demand_of(snapshot, release)
        prices = without_burstable(question.prices, demand.today, options)
        offers = offers_for(demand, prices, options)
        if not (offers or demand.kept):
            cause = why_none_is_offered(demand.today, question.prices, options)
            raise InputError(f"there is no type to plan with: {cause}")
        self.zones = zones_for(demand, options)
        wanted = question.scenarios or (*_USUAL, *["zone-loss"] * (len(self.zones) > 1))
        self.wanted = sorted({"steady", *wanted}, key=_rank)
        self._use(demand, offers)
        progress(_PREPARING, 1, 3)
        self.unplaceable = self._unplaceable()
        if self.unplaceable:
            self._use(demand.less(self.unplaceable), offers)
        progress(_PREPARING, 2, 3)
        self.set_aside: dict[str, Outcome] = {}
        self.checks = self._mendable()
        progress(_PREPARING, 3, 3)

    def _use(self, demand: Demand, offers: Sequence[Offer]) -> None:
        question = self.question
        self.demand, self.market = demand, Market(demand, offers, question.options)
        self._trials = Trials(demand, question.jobs, question.disruptions)
        self._generous = generous(self.market)
        self._plenty = self._trials.simulation(self.market.nodes(self._generous))

    def _unplaceable(self) -> Counter[WorkloadKey]:
        workloads, stuck = self.demand.release.workloads, Counter[WorkloadKey]()
        if not self._plenty.setup.table.nodes:
            resident = (w for w in workloads if w.resident and w.behaviour != "daemonset")
            return +Counter({workload.key: workload.replicas for workload in resident})
        for workload, _, pods in stuck_pods(self._plenty, 0):
            stuck[workload] += pods
        return stuck

    def judged(self, fleet: Fleet, scenarios: Sequence[str]) -> dict[str, Outcome]:
        cluster, question = self.demand.on(self.market.nodes(fleet)), self.question
        return judge(
            cluster, self.demand.release, scenarios, question.jobs, disruptions=question.disruptions
        ).outcomes

    def _mendable(self) -> list[str]:
        """The scenarios that pass with plenty of nodes. A doubt about them all excuses none."""
        has_hooks = any(workload.hook for workload in self.demand.release.workloads)
        names = [name for name in self.wanted if name != "steady" or has_hooks]
        if not (names and self._plenty.setup.table.nodes):
            return []
        outcomes, checks = self.judged(self._generous, self.wanted), []
        in_doubt = outcomes["steady"].verdict != "pass"
        for name in names:
            if outcomes[name].verdict == "pass" or (
                in_doubt and self._trials.outcome(self._plenty, name).verdict == "pass"
            ):
                checks.append(name)
            elif name != "steady":
                self.set_aside[name] = outcomes[name]
        return checks

    @contextmanager
    def _search(self, stage: str, scenarios: Sequence[str]) -> Iterator[Search]:
        def report_percent(done: int) -> None:
            self.question.progress(f"Planning for {stage}", done, 100)

        report_percent(0)
        yield Search(self.market, self._trials, scenarios, report_percent)
        report_percent(100)

    def _todays(self) -> list[Fleet]:
        """Today's nodes as a fleet, if all of them are on offer."""
        columns = {
            (member.name, offer.type.name, offer.zone, spot_and_arch(offer.node)): column
            for column, offer in self.market.offers.items()
            if offer.type.is_present
            for member in offer.role.members
        }
        fleet = self.market.empty()
        for node in self.demand.others:
            key = node.name, present_type(node), zone_name(node), spot_and_arch(node)
            if key not in columns:
                return []
            fleet[columns[key]] += 1
        return [fleet] if self.demand.others else []

    def stages(self) -> dict[str, Fleet]:
        """The cheapest fleet found for each scenario together with those before it."""
        stages: dict[str, Fleet] = {}
        for name in (name for name in self.wanted if name not in self.set_aside):
            before = list(stages.values())[-1:]
            with self._search(name, [s for s in self.checks if _rank(s) <= _rank(name)]) as search:
                if before and not search.failure(before[0]):
                    stages[name] = before[0]
                    continue
                fleet = search.cheapest([*before, *self._todays()])
                fleet = search.cheapest([self._generous]) if fleet is None else fleet
            if fleet is None:
                hint = "; raise --max-pools" if self.question.options.max_pools else ""
                raise InputError(f"no fleet was found that passes {name}{hint}")
            stages = {key: min(fleet, old, key=self.market.price) for key, old in stages.items()}
            stages[name] = fleet
        return stages

    def largest(self, fleet: Fleet) -> Fleet | None:
        """The fleet that has room for every autoscaler at its ceiling, if one is found."""
        scalers = [w.autoscaler for w in self.demand.release.workloads if w.autoscaler]
        if not (scalers and fleet.any()):
            return fleet
        if any(scaler.maximum is None for scaler in scalers):
            return None
        with self._search("the pools' maximums", ["autoscale"]) as search:
            return search.grown(fleet)


def _rank(scenario: str) -> int:
    """Each scenario is priced on top of the usual ones, and a zone on top of a node."""
    return (*_USUAL, *SCENARIOS).index(scenario)
