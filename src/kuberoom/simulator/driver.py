"""From a scenario to a verdict: try it in many orders, and if one fails, look for a proof."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from kuberoom.findings.placement import Unschedulable
from kuberoom.model.report import Verdict
from kuberoom.simulator.events import CreatePods
from kuberoom.simulator.order import Order, TooMuchWorkError
from kuberoom.simulator.proof.refute import Proof, refute, still_running
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.run import Event, Run, all_pods_run
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodGroup, one_on_each
from kuberoom.simulator.state.setup import Setup

_MOST_PROOFS = 5
_MOST_FAILURES = 200


class Scenario(NamedTuple):
    """Events, and the condition for success once the cluster is still again.

    It starts from the steady state, or else from the cluster as it is. `refute` gets the run that
    failed; by default, the proof is that the pods which the events leave Pending cannot all run.
    """

    events: Sequence[Event]
    orders: int
    done: Callable[[Run], bool] = all_pods_run
    from_steady: bool = True
    refute: Callable[[Run], Proof] | None = None


class Result(NamedTuple):
    """`run` is the first that failed, or else the first. It is None if it was too much work."""

    verdict: Verdict
    run: Run | None
    proof: Proof = Proof()


class Simulation:
    """Judges scenarios on one cluster and release.

    Without `prove`, anything short of a pass is left unknown, which is enough to test a remedy.
    """

    def __init__(self, setup: Setup, *, prove: bool = True) -> None:
        self.setup, self.prove = setup, prove
        self._steady: dict[int, ClusterState] = {}

    def steady(self, order: int) -> ClusterState:
        """The cluster once the release's pods have been scheduled in this order."""
        if order not in self._steady:
            run = Run(self.setup.cleared, Order(order))
            self._steady[order] = run.apply([CreatePods(self.setup.missing)]).settle().state
        return self._steady[order]

    @cached_property
    def outgoing(self) -> list[PodGroup]:
        """The running pods that the release replaces."""
        changed = (member for member in self.setup.members if member.changed)
        return still_running(self.setup.state, [c for member in changed for c in member.running])

    def decide(self, scenario: Scenario) -> Result:
        return self.decide_each([scenario])[0][1]

    def decide_each(self, scenarios: Sequence[Scenario]) -> list[tuple[int, Result]]:
        """The positions and results of those that do not pass, worst first; else of the first.

        Once one is shown to fail, the rest are left unproven.
        """
        orders: dict[int, Order] = {}
        first, failed = None, list[tuple[int, Run]]()
        try:
            for position, scenario in enumerate(scenarios):
                run = self._try_orders(scenario, orders)
                first = _more_telling(first, run)
                if not scenario.done(run):
                    failed.append((position, run))
                if len(failed) >= (_MOST_FAILURES if self.prove else 1):
                    break
        except TooMuchWorkError:
            return [(position, self._cut_short(scenarios[position]))]
        if not failed:
            return [(0, Result("pass", first))]
        failed.sort(key=lambda pair: _severity(pair[1]), reverse=True)
        results = [(position, Result("unknown", run)) for position, run in failed]
        for rank, (position, run) in enumerate(failed[: _MOST_PROOFS * self.prove]):
            results[rank] = position, self._prove(scenarios[position], run)
            if results[rank][1].verdict == "fail":
                results.insert(0, results.pop(rank))
                break
        return results

    def _play(self, scenario: Scenario, order: Order) -> Run:
        start = self.steady(order.number) if scenario.from_steady else self.setup.state
        return Run(start, order).apply(scenario.events).settle()

    def _try_orders(self, scenario: Scenario, orders: dict[int, Order]) -> Run:
        """Scenarios share their `orders`, and with them the limit on work."""
        first = None
        for number in range(scenario.orders):
            if number not in orders:
                orders[number] = Order(number)
            run = self._play(scenario, orders[number])
            if not scenario.done(run):
                return run
            first = _more_telling(first, run)
        assert first
        return first

    def _prove(self, scenario: Scenario, failed: Run) -> Result:
        if failed.order.number:  # order 0 succeeded, so no proof exists
            return Result("unknown", failed)
        proof = scenario.refute(failed) if scenario.refute else refute(self.problem(scenario))
        proof = proof if proof.obstacles else _cut_off_from_volume(failed) or proof
        if proof.obstacles or self._always_strands_victims(scenario, failed):
            return Result("fail", failed, proof)
        return Result("unknown", failed, proof)

    def _always_strands_victims(self, scenario: Scenario, failed: Run) -> bool:
        """An arrangement that would suit all pods is no help if preemption never finds it."""
        runs = self.failures(scenario, scenario.orders) if _strands_victims(failed) else []
        return bool(runs) and all(any(run.victims()) for run in runs)

    def failures(self, scenario: Scenario, orders: int) -> list[Run]:
        """The runs of so many orders, or none at all if any succeeds or is too much work."""
        runs = []
        with suppress(TooMuchWorkError):
            for number in range(orders):
                runs.append(self._play(scenario, Order(number)))
                if scenario.done(runs[-1]):
                    return []
            return runs
        return []

    def _cut_short(self, scenario: Scenario) -> Result:
        can_bound = self.prove and not scenario.refute
        proof = refute(self.problem(scenario), thorough=False) if can_bound else Proof()
        if proof.obstacles:
            return Result("fail", None, proof)
        return Result("unknown", None, Proof(unknown="too-many-pods"))

    def problem(self, scenario: Scenario) -> Problem:
        """What the events ask for. It holds wherever the steady state put the release's pods."""
        setup = self.setup
        start = setup.cleared if scenario.from_steady else setup.state
        run = Run(start, Order(0)).apply(scenario.events)
        run.controllers.replace_and_retire_pods()
        state = run.state
        if not scenario.from_steady:
            return Problem(state, state.pending)
        if state.reachable is start.reachable and not state.added_taints:
            return Problem(state, [*setup.missing, *state.pending], outgoing=self.outgoing)
        # Affinity and spread held when the release's pods were placed, before the nodes changed.
        groups = [*state.pending, *(_still_wanted(state, group) for group in setup.missing)]
        return Problem(state, groups, {group.pod_class for group in setup.missing})


def _cut_off_from_volume(run: Run) -> Proof | None:
    """A pod whose new volume no remaining node reaches, which a proof from the start cannot see."""
    state = run.state
    for group in run.unplaced():
        pod_class = group.pod_class
        if pod_class in state.tied and not (state.eligible(pod_class) & state.reachable).any():
            why = rejection(state, group)
            return Proof([Unschedulable(pod_class.workload, group.pods, 0, why, False)])
    return None


def _more_telling(first: Run | None, later: Run) -> Run:
    """Of the runs that succeed, users need to see one that evicts pods, if any does."""
    return first if first and (first.state.evictions or not later.state.evictions) else later


def _strands_victims(run: Run) -> bool:
    nodes = run.state.table.nodes
    return any(not nodes[eviction.node].approximate for eviction in run.stranded_victims())


def _severity(run: Run) -> tuple[bool, int, int]:
    """A failure in the first order comes first, since only that can be proven."""
    left = run.unplaced()
    cpu = sum(group.pod_class.requests.cpu * group.pods for group in left)
    return not run.order.number, cpu, sum(group.pods for group in left)


def _still_wanted(state: ClusterState, group: PodGroup) -> PodGroup:
    """A pod that is tied to one node goes down with it."""
    if group.each is not None:
        return one_on_each(group.pod_class, group.each & state.reachable)
    node = state.table.position.get(group.pod_class.shape.constraints.node_name)
    return group if node is None or state.reachable[node] else group._replace(pods=0)
