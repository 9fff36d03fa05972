"""Whether a budget's pods find nodes, and the autoscaler ceilings at which they do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice, product
from operator import or_
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.budget.demand import charged
from kuberoom.analysis.budget.growth import cover
from kuberoom.analysis.budget.ledger import SCENARIO_OF, Ledger, add_up, lack, left
from kuberoom.analysis.budget.report import Ceiling, Sheet
from kuberoom.analysis.budget.settings import AUTOSCALER, CRONJOBS, STEADY, SURGE
from kuberoom.findings.placement import Undecided
from kuberoom.findings.pools import after_growing
from kuberoom.kube.rules.pod_resources import pod_resources
from kuberoom.kube.rules.pools import pool_label
from kuberoom.kube.rules.selectors import equal_to
from kuberoom.model.cluster import Release
from kuberoom.model.constraints import Constraints, NodeTerm, Requirement, Toleration
from kuberoom.model.pod import Container, PodShape, Sizing, exact_amounts
from kuberoom.model.progress import Progress, silent, stage
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import Autoscaler, Hook, Workload, WorkloadKey
from kuberoom.quantity import divide_up
from kuberoom.scenarios import peaks
from kuberoom.scenarios.ceilings import Ceilings, CeilingSearch, Competition
from kuberoom.scenarios.judge import SMALL_CLUSTER, judge
from kuberoom.scenarios.more_pods import add_pods, groups_of
from kuberoom.scenarios.outcome import Outcome, unknown
from kuberoom.simulator.driver import Simulation

CONCURRENT, SERIALIZED = "concurrent", "serialized"

_MOST_ATTEMPTS, _FEWEST_ATTEMPTS = 60, 8
_MOST_COMBINATIONS = 64


Pods = Counter[WorkloadKey]


class _Event(NamedTuple):
    """`moments` are the pods at its worst for CPU and, if that is another moment, for memory."""

    line: str
    group: str
    moments: list[Pods]


class Placing:
    """`outcomes` are those of `fit` under the proposal, then those of the events together.

    `in_waves` says why the largest surge finds no nodes even alone, so that it waits for old pods.
    The scenarios in `also` have no say in the budget, and their outcomes are in `others`.
    """

    def __init__(
        self,
        ledger: Ledger,
        namespace: str | None,
        *,
        remedies: bool = True,
        also: Sequence[str] = (),
        progress: Progress = silent,
    ) -> None:
        self._ledger, self._progress, snapshot = ledger, progress, ledger.snapshot
        declared = dict(_declared_workloads(ledger))
        judged = {STEADY, *ledger.derived} if ledger.derives else set()
        scenarios = [scenario for line, scenario in SCENARIO_OF.items() if line in judged]
        judgement = judge(
            replace(snapshot, workloads=(*ledger.current.workloads, *declared)),
            _release(ledger, namespace),
            [*scenarios, *also],
            ledger.jobs,
            namespace=namespace,
            remedies_for=scenarios if remedies and is_small(ledger) else (),
            progress=progress,
        )
        self.outcomes, self.remedies = dict(judgement.outcomes), judgement.remedies
        self.others = {name: self.outcomes.pop(name) for name in also}
        self.in_waves: Outcome | None = None
        self._setup, self.start = judgement.setup, judgement.setup.state
        self._workloads = {t.workload.key: t.workload for t in self._setup.members}
        self._events = [
            *_derived_events(ledger),
            *(_Event("", group, [Counter({w.key: w.replicas})]) for w, group in declared.items()),
        ]
        steady = self.outcomes.get("steady")
        self._has_room = bool(snapshot.nodes) and not (steady and steady.verdict == "fail")
        if self._has_room and self._events:
            self._place_together(Simulation(self._setup))

    @property
    def judged(self) -> dict[str, Outcome]:
        """The outcomes that decide the verdict: events need not fit all at once."""
        return {name: outcome for name, outcome in self.outcomes.items() if name != CONCURRENT}

    def ceilings(self, sheets: Sequence[Sheet]) -> list[Ceiling]:
        """The highest ceilings at which these sheets hold serialized, and the pods find nodes."""
        if not (self._has_room and any(event.line == AUTOSCALER for event in self._events)):
            return []
        scaled = [workload for workload in self._ledger.proposed.workloads if workload.autoscaler]
        simulation = Simulation(self._setup, prove=False)
        competition = Competition(self._ledger.snapshot, scaled)

        def trial(ceilings: Ceilings) -> set[WorkloadKey] | None:
            load = [
                peaks.Replicas(w, ceilings[w.key] - w.replicas if w.key in ceilings else pods)
                for w, pods in peaks.autoscale_load(scaled)
            ]
            competing = self._over_totals(sheets, load)
            if competing is None:
                return competition.in_outcome(self._scaled_out(simulation, load))
            return competing

        attempts = _MOST_ATTEMPTS if is_small(self._ledger) else _FEWEST_ATTEMPTS
        found = CeilingSearch(scaled, trial, attempts).lowered()
        installed = {w.key: w.autoscaler for w in self._ledger.current.workloads}
        return [
            ceiling(w, scaler, found[w.key], declared=False)
            for w in scaled
            if w.key in found and (scaler := installed[w.key])
        ]

    def _over_totals(self, sheets: Sequence[Sheet], load: peaks.Load) -> set[WorkloadKey] | None:
        """Those that take what the first short sheet lacks. A pool comes before the cluster."""
        charges = self._ledger.proposed.scale_out(load).charges
        for sheet in sorted(sheets, key=lambda one: not one.name):
            headroom = charged(charges, sheet.name or None).amounts()
            lines = (
                replace(x, proposed=headroom) if x.derived and x.name == AUTOSCALER else x
                for x in sheet.lines
            )
            short = lack(left(sheet.allocatable, add_up(lines)).serialized)
            if lacks := cover(self.start, sheet.name, short, Counter()).lacks:
                within = (charge for charge in charges if sheet.name in {"", charge.pool})
                return {c.workload.key for c in within if c.each.only(*lacks).positive()}
        return None

    def _scaled_out(self, simulation: Simulation, load: peaks.Load) -> Outcome:
        pods = [Counter({workload.key: count for workload, count in load})]
        events = (e._replace(moments=pods) if e.line == AUTOSCALER else e for e in self._events)
        return self._worst(simulation, _one_of_each_group(events))

    def _place_together(self, simulation: Simulation) -> None:
        outcome = self._worst(simulation, [event.moments for event in self._events])
        surge = [event.moments for event in self._events if event.line == SURGE]
        if outcome.verdict != "pass" and surge:
            alone = outcome if len(self._events) == 1 else self._worst(simulation, surge)
            # Such a release goes in waves or is stuck, which `rollout` has judged.
            if alone.verdict != "pass":
                self.in_waves = alone
                self._events = [event for event in self._events if event.line != SURGE]
                outcome = self._worst(simulation, [event.moments for event in self._events])
        if any(event.line != SURGE for event in self._events):
            self.outcomes[CONCURRENT] = outcome
            if outcome.verdict != "pass":
                self.outcomes[SERIALIZED] = self._worst(
                    simulation, _one_of_each_group(self._events)
                )

    def _worst(self, simulation: Simulation, choices: Sequence[list[Pods]]) -> Outcome:
        """The worst outcome of placing one of each list of choices beside the steady pods."""
        combinations = islice(product(*choices), _MOST_COMBINATIONS + 1)
        loads = [sum(chosen, Pods()) for chosen in combinations]
        outcomes = [unknown(Undecided("too-many-pods"))] * (len(loads) > _MOST_COMBINATIONS)
        with stage("Placing peaks together", self._progress):
            whole = self._all_in_one(loads)
            outcomes += (whole or self._placed(simulation, pods) for pods in loads)
        worst = min(outcomes, key=lambda one: ("fail", "unknown", "pass").index(one.verdict))
        if worst.verdict == "pass" and len(outcomes) > 1:
            added = dict(reduce(or_, (Counter(outcome.nodes_added) for outcome in outcomes)))
            summary = after_growing(f"each of {len(outcomes)} combinations is placed", added)
            return replace(worst, summary=summary, nodes_added=added)
        return worst

    def _all_in_one(self, loads: Sequence[Pods]) -> Outcome | None:
        """A pass for all of these, which share most of their pods. Small clusters need no shortcut.

        A part has room where the whole has, unless a pod in it needs another beside it.
        """
        whole = reduce(or_, loads)
        needs_another = any(self._workloads[key].pod.constraints.affinity for key in whole)
        if len(loads) == 1 or needs_another or is_small(self._ledger):
            return None
        found = self._placed(Simulation(self._setup, prove=False), whole)
        is_clear = found.verdict == "pass" and not (found.findings or found.nodes_added)
        return found if is_clear else None

    def _placed(self, simulation: Simulation, pods: Pods) -> Outcome:
        load = [peaks.Replicas(self._workloads[key], count) for key, count in pods.items()]
        return add_pods(simulation, groups_of(self._setup, load))


def is_small(ledger: Ledger) -> bool:
    return len(ledger.snapshot.pods) <= SMALL_CLUSTER


def ceiling(workload: Workload, scaler: Autoscaler, most: int, *, declared: bool) -> Ceiling:
    return Ceiling(*scaler.key, str(workload), scaler.maximum, most, declared)


def _one_of_each_group(events: Iterable[_Event]) -> list[list[Pods]]:
    groups: dict[str | int, list[Pods]] = defaultdict(list)
    for alone, event in enumerate(events):
        groups[event.group or alone] += event.moments
    return list(groups.values())


def _derived_events(ledger: Ledger) -> Iterator[_Event]:
    for line in (SURGE, AUTOSCALER, CRONJOBS):
        if line in ledger.derived:
            # A line of pods that request nothing still takes their places on nodes.
            moments = ledger.proposed.worst(line) or ledger.proposed.moments[line][:1]
            if pods := [moment.pods for moment in moments if moment.charges]:
                yield _Event(line, ledger.settings.group_of(line), pods)


def _release(ledger: Ledger, namespace: str | None) -> Release | None:
    """What changes, with the other workloads, which only a release that names them judges."""
    changed = {new.key for _, new in ledger.changed}
    workloads = tuple(
        workload
        for workload in ledger.proposed.workloads
        if workload.key in changed
        or (namespace in {None, workload.key.namespace} and _follows_template(workload))
    )
    return Release(workloads, policies=ledger.snapshot.policies) if changed else None


def _follows_template(workload: Workload) -> bool:
    """Its pods have the template's size or are being raised to it, and were not resized apart."""
    template, sizes = workload.pod.requests, {pod.requests for pod in workload.pods}
    return not sizes or (template in sizes and not any((s - template).positive() for s in sizes))


def _declared_workloads(ledger: Ledger) -> Iterator[tuple[Workload, str]]:
    """Each line that states its pods, with its group. As hooks they are in no other scenario."""
    for index, item in enumerate(ledger.settings.item):
        if item.pods and not (ledger.derives and item.replaced == STEADY):
            total = item.amounts(proposed=True)
            each = Resources({name: divide_up(n, item.pods) for name, n in total.items()})
            sizing = Sizing((Container(item.name, "app", exact_amounts(each), NOTHING),))
            shape = PodShape(sizing, pod_resources(sizing), _within(ledger, item.pool))
            key = WorkloadKey(f"budget.item[{index}]", "", item.name)
            yield Workload(key, "fixed", item.pods, shape, hook=Hook(())), ledger.group_of(item)


def _within(ledger: Ledger, pool: str | None) -> Constraints:
    if pool not in ledger.pools.members:
        return Constraints()
    names = Requirement("metadata.name", "In", tuple(node.name for node in ledger.nodes(pool)))
    anywhere_in_it = (Toleration(operator="Exists"),)
    terms = [NodeTerm((), (names,))]
    key = ledger.settings.pool_label or pool_label(ledger.nodes(pool)[0])
    # The label takes in the nodes that the pool may add.
    terms += [NodeTerm(equal_to({key: pool}))] if key and pool else []
    return Constraints(node_affinity=tuple(terms), tolerations=anywhere_in_it)
