"""Asking the simulator whether a fleet passes, and which pods are stuck if it does not."""

from collections.abc import Sequence
from typing import NamedTuple

from kuberoom.analysis.plan.demand import Demand
from kuberoom.model.cluster import Node
from kuberoom.model.workload import WorkloadKey
from kuberoom.scenarios.judge import run_scenario
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.question import Disruptions, Question
from kuberoom.scenarios.settings import JobSettings
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.order import TooMuchWorkError, order_count
from kuberoom.simulator.state.setup import Setup

_FITS = Outcome("pass", "")
# Setting up a small cluster takes about as long as placing this many pods.
_SETUP_WORK = 50
# Among more nodes than this, the simulator places many pods in one step.
_MANY_NODES = 100


class Stuck(NamedTuple):
    """So many pods of a workload, with these claims."""

    workload: WorkloadKey
    claims: tuple[str, ...]
    pods: int


class Failure(NamedTuple):
    """`is_counted` if `stuck` has all the pods that lack a node, and not only their workloads."""

    stuck: Sequence[Stuck]
    is_counted: bool


class Trials:
    """`work` counts the pods placed so far. What failed before is tried first."""

    def __init__(self, demand: Demand, jobs: JobSettings, disruptions: Disruptions) -> None:
        self.demand, self._jobs, self._disruptions = demand, jobs, disruptions
        self.pods = sum(w.replicas for w in demand.release.workloads if w.resident)
        self.work = 0
        # The smallest pods come first in order 1, which leaves the least room for large ones.
        self._hard_orders = [1]
        self._hard_scenario = ""

    def simulation(self, nodes: Sequence[Node]) -> Simulation:
        self.work += _SETUP_WORK + len(self.demand.workloads) + len(nodes) // 8
        return Simulation(Setup(self.demand.on(nodes), self.demand.release), prove=False)

    def failure(self, nodes: Sequence[Node], scenarios: Sequence[str]) -> Failure | None:
        """The steady pods must find nodes, whatever the `scenarios`."""
        if not (nodes or self.demand.kept):
            waiting = [
                Stuck(w.key, (), w.replicas)
                for w in self.demand.release.workloads
                if w.replicas and w.behaviour != "daemonset" and (w.resident or scenarios)
            ]
            return Failure(waiting, is_counted=True) if waiting else None
        simulation = self.simulation(nodes)
        orders = order_count(sum(group.pods for group in simulation.setup.missing))
        try:
            return (
                self._in_orders(simulation, self._hard_orders)
                or self._in_scenarios(simulation, scenarios, orders)
                or self._in_orders(simulation, sorted({*range(orders)} - {*self._hard_orders}))
            )
        except TooMuchWorkError:
            return Failure((), is_counted=False)

    def _in_orders(self, simulation: Simulation, orders: Sequence[int]) -> Failure | None:
        setup, work = simulation.setup, self.pods
        if len(setup.table.nodes) > _MANY_NODES:
            work = min(work, 3 * len(setup.missing) + work // 24)
        for order in orders:
            self.work += work
            if stuck := stuck_pods(simulation, order):
                self._hard_orders = list(dict.fromkeys([order, *self._hard_orders]))
                return Failure(stuck, is_counted=True)
        return None

    def _in_scenarios(
        self, simulation: Simulation, scenarios: Sequence[str], orders: int
    ) -> Failure | None:
        for name in sorted(scenarios, key=lambda name: name == self._hard_scenario)[::-1]:
            outcome = self.outcome(simulation, name)
            self.work += self.pods * (orders if outcome.verdict == "pass" else 2)
            if outcome.verdict != "pass":
                self._hard_scenario = name
                return Failure([Stuck(w.key, (), 1) for w in outcome.blocked], is_counted=False)
        return None

    def outcome(self, simulation: Simulation, scenario: str) -> Outcome:
        return run_scenario(scenario, Question(simulation, self._jobs, self._disruptions), _FITS)


def stuck_pods(simulation: Simulation, order: int) -> list[Stuck]:
    waiting = (group for group in simulation.steady(order).pending if group.pod_class.required)
    return [Stuck(g.pod_class.workload.key, g.pod_class.claims, g.pods) for g in waiting]
