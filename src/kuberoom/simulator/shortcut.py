"""Skipping the pods that cannot fail to find a node, so that trying each of many nodes is quick."""

from functools import cache

import numpy as np

from kuberoom.simulator.controllers.replacement import displaced
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.filters import PodAntiAffinity, rules_for
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup


class SkipSurePods:
    """An event that follows the loss of one node of the steady state.

    Each waiting pod takes up one node at most. So if every one of them had room on more nodes
    than there are such pods, all those whose rules look at one node only are sure to land.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._choices = cache(self._count_choices)

    def apply(self, run: Run) -> None:
        run.state.pending = self._unsure(run.order.number, run.state.pending)

    def is_sure(self, node: int, orders: int) -> bool:
        """Whether losing this node would leave nothing to place, in each of so many orders."""
        states = enumerate(map(self._simulation.steady, range(orders)))
        return not any(self._unsure(n, [*displaced(s, node), *s.pending]) for n, s in states)

    def _unsure(self, order: int, waiting: list[PodGroup]) -> list[PodGroup]:
        crowd, unsure = sum(group.pods for group in waiting), []
        for group in waiting:
            nodes, is_simple = self._choices(order, group.pod_class)
            if nodes <= crowd or group.each is not None:
                return waiting
            if not is_simple:
                unsure.append(group)
        return unsure

    def _count_choices(self, order: int, pod_class: PodClass) -> tuple[int, bool]:
        """The nodes with room for such a pod, and whether its rules look at one node only."""
        if pod_class.gets_tied:
            return 0, False
        state = self._simulation.steady(order)
        allowed, is_simple = state.fits(pod_class) & state.eligible(pod_class), True
        for rule in rules_for(state, pod_class):
            if isinstance(rule, PodAntiAffinity) and rule.domains.are_single_nodes:
                allowed &= rule.allowed()
            else:
                is_simple = False
        return int(np.count_nonzero(allowed)), is_simple
