"""From a scenario to a verdict: try it in many orders, and if one fails, look for a proof."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from kuberoom.model.report import Verdict
from kuberoom.simulator.events import CreatePods
from kuberoom.simulator.node_autoscaler import unknown_helpers
from kuberoom.simulator.order import Order, TooMuchWorkError
from kuberoom.simulator.proof.refute import Proof, refute, still_running
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.run import Event, Run, all_pods_run
from kuberoom.simulator.shortcut import SurePods
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodGroup
from kuberoom.simulator.state.setup import Setup

_MANY_ORDERS = 48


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
        self._steady, self.sure = setup.steady_states, SurePods()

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
        try:
            run = self.try_orders(scenario, {})
        except TooMuchWorkError:
            return self._cut_short(scenario)
        return Result("pass", run) if scenario.done(run) else self.judge_failure(scenario, run)

    def play(self, scenario: Scenario, order: Order) -> Run:
        start = self.steady(order.number) if scenario.from_steady else self.setup.state
        return Run(start, order).apply(scenario.events).settle()

    def try_orders(self, scenario: Scenario, orders: dict[int, Order]) -> Run:
        """The first run that fails, or else one that succeeds. Shared `orders` share a limit."""
        first = None
        for number in range(scenario.orders):
            if number not in orders:
                orders[number] = Order(number)
            run = self.play(scenario, orders[number])
            if not scenario.done(run):
                return run
            first = _more_telling(first, run)
        assert first
        return first

    def judge_failure(self, scenario: Scenario, failed: Run) -> Result:
        if failed.order.number or not self.prove:  # if order 0 succeeded, no proof exists
            return Result("unknown", failed)
        proof = scenario.refute(failed) if scenario.refute else refute(self.problem(scenario))
        if proof.obstacles:
            return Result("fail", failed, proof)
        stranding = self._always_fails_by_preemption(scenario, failed)
        return Result("fail" if stranding else "unknown", stranding or failed, proof)

    def _always_fails_by_preemption(self, scenario: Scenario, failed: Run) -> Run | None:
        """A run that strands a victim, if no order succeeds.

        An arrangement that would suit all pods is no help if preemption never finds it. With few
        orders, each must preempt; with many, some may fail before any pod is there to be evicted.
        """
        has_many = scenario.orders >= _MANY_ORDERS
        if not (has_many or _strands_victims(failed)):
            return None
        runs = self.failures(scenario, scenario.orders)
        if not (has_many or all(any(run.victims()) for run in runs)):
            return None
        return next(filter(_strands_victims, runs), None)

    def failures(self, scenario: Scenario, orders: int) -> list[Run]:
        """The runs of so many orders, or none if any succeeds, might, or is too much work."""
        runs = []
        with suppress(TooMuchWorkError):
            for number in range(orders):
                runs.append(self.play(scenario, Order(number)))
                if scenario.done(runs[-1]) or unknown_helpers(runs[-1].state):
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
        return Problem(state, [*setup.missing, *state.pending], outgoing=self.outgoing)


def _more_telling(first: Run | None, later: Run) -> Run:
    """Of the runs that succeed, users need to see the one that adds most nodes, or evicts pods."""
    runs = (first, later) if first else (later,)
    return max(runs, key=lambda run: (len(run.state.grown), any(run.victims())))


def _strands_victims(run: Run) -> bool:
    nodes = run.state.table.nodes
    return any(not nodes[eviction.node].approximate for eviction in run.stranded_victims())
