"""Whether the nodes that remain after some drains pass the scenarios that today's nodes pass."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from kuberoom.analysis.plan.demand import Demand
from kuberoom.analysis.plan.trials import Trials
from kuberoom.model.progress import Progress
from kuberoom.model.workload import WorkloadKey
from kuberoom.scenarios.more_pods import groups_of
from kuberoom.scenarios.peaks import surge_load
from kuberoom.scenarios.question import Disruptions
from kuberoom.scenarios.settings import JobSettings
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.scheduler.scheduler import pack
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Floats
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.setup import Setup

# Above this many pods an upgrade is not played through, and its whole surge must have room at once.
MOST_PODS_UPGRADED = 2_000
# These start from a cluster's listed pods or nodes, and so need a cluster of their own.
_SET_UP_AFRESH = {"steady", "rollout", "pool-upgrade"}


class Guarantees(NamedTuple):
    """The scenarios to keep passing, and the settings that they read."""

    scenarios: Sequence[str]
    jobs: JobSettings
    disruptions: Disruptions


class Remaining(NamedTuple):
    """The cluster once these nodes are `gone`, in each order that is tried."""

    gone: Sequence[str]
    states: Sequence[ClusterState]


def pod_count(state: ClusterState) -> int:
    return int((state.table.allocatable[2] - state.free[2]).sum())


class _FromStates(Simulation):
    """Its scenarios start where the drains left the pods."""

    def __init__(self, setup: Setup, states: Sequence[ClusterState]) -> None:
        super().__init__(setup, prove=False)
        self._states = [state.fork() for state in states]
        for state in self._states:
            state.pending = [g for g in state.pending if not g.pod_class.required]

    def steady(self, order: int) -> ClusterState:
        return self._states[order % len(self._states)]


class ScenarioCheck:
    """A pod that no node could take, even an empty one, is Pending either way and is left out."""

    def __init__(
        self,
        setup: Setup,
        demand: Demand,
        guarantees: Guarantees,
        today: Remaining,
        progress: Progress,
    ) -> None:
        self._setup, self._today, self._progress = setup, today, progress
        state, stuck = today.states[0], Counter[WorkloadKey]()
        waiting = [group for group in state.pending if group.pod_class.required]
        for group in waiting:
            stuck[group.pod_class.workload.key] += group.pods
        self._lacks_room = any(_suits_a_node(state, group.pod_class) for group in waiting)
        self._trials = Trials(demand.less(stuck), guarantees.jobs, guarantees.disruptions)
        # An upgrade usually needs the most room, so the others are then checked only once.
        self._scenarios = sorted(guarantees.scenarios, key=lambda name: name != "rollout")
        self._by_surge = "rollout" in self._scenarios and pod_count(state) > MOST_PODS_UPGRADED
        self._checks = 0

    def most_to_spare(self) -> Floats:
        """The CPU and memory beyond which it is no use to drain more nodes."""
        if self._lacks_room or not self._by_surge:
            return np.full(2, -inf if self._lacks_room else inf)
        state, table = self._today.states[0], self._setup.table
        surge = sum(table.demand(g.pod_class.requests)[:2] * g.pods for g in self._surge)
        room: Floats = state.free[:2].sum(axis=1, dtype=np.float64) - surge
        return room

    def last_passing(self, steps: Sequence[Remaining]) -> Remaining:
        """The first step is today's cluster. Each other step that is returned has been checked."""
        if self._lacks_room:
            return steps[0]
        last, passed = len(steps) - 1, dict[str, int]()
        while last and (name := next((s for s in self._scenarios if passed.get(s) != last), "")):
            if not self._passes(name, steps[last]):
                if not self._passes(name, self._today):
                    self._give_up(name)
                    continue
                last = (
                    bisect_left(steps, True, 1, last, key=lambda s: not self._passes(name, s)) - 1
                )
            passed[name] = last
        self._progress("Checking the remaining nodes", self._checks, self._checks)
        return steps[last]

    def _give_up(self, scenario: str) -> None:
        """It fails today. One workload that cannot be upgraded leaves the others their room."""
        if scenario == "rollout" and not self._by_surge:
            self._by_surge = True
        else:
            self._scenarios.remove(scenario)

    def _passes(self, scenario: str, step: Remaining) -> bool:
        self._progress("Checking the remaining nodes", self._checks, None)
        self._checks += 1
        if scenario == "rollout" and self._by_surge:
            left = 0 if step is self._today else self._surge_left(step)
            return not left or left <= self._surge_left_today
        if scenario in _SET_UP_AFRESH:
            gone = set(step.gone)
            nodes = [node for node in self._trials.demand.others if node.name not in gone]
            return self._trials.failure(nodes, [scenario]) is None
        simulation = _FromStates(self._setup, step.states)
        return self._trials.outcome(simulation, scenario).verdict == "pass"

    @cached_property
    def _surge(self) -> list[PodGroup]:
        workloads = (member.workload for member in self._setup.members)
        return groups_of(self._setup, surge_load(workloads, self._setup.table.nodes))

    @cached_property
    def _surge_left_today(self) -> int:
        return self._surge_left(self._today)

    def _surge_left(self, step: Remaining) -> int:
        return sum(group.pods for group in pack(step.states[0].fork(), self._surge))


def _suits_a_node(state: ClusterState, pod_class: PodClass) -> bool:
    table = state.table
    large_enough = (table.allocatable >= table.demand(pod_class.requests)[:, None]).all(axis=0)
    return bool((state.eligible(pod_class) & large_enough).any())
