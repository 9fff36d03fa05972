"""Skipping the pods that cannot fail to find a node, so that trying each of many nodes is quick."""

from functools import cache

import numpy as np

from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.filters import PodAntiAffinity, rules_for
from kuberoom.simulator.state.pod_classes import PodClass


class SkipSurePods:
    """An event that follows the loss of one node of the steady state.

    Each waiting pod takes up one node at most. So if every one of them had room on more nodes
    than there are such pods, all those whose rules look at one node only are sure to land.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._choices = cache(self._count_choices)

    def apply(self, run: Run) -> None:
        waiting, order = run.state.pending, run.order.number
        crowd = sum(group.pods for group in waiting)
        if all(g.each is None and self._choices(order, g.pod_class)[0] > crowd for g in waiting):
            run.state.pending = [g for g in waiting if not self._choices(order, g.pod_class)[1]]

    def _count_choices(self, order: int, pod_class: PodClass) -> tuple[int, bool]:
        """The nodes with room for such a pod, and whether its rules look at one node only."""
        state = self._simulation.steady(order)
        allowed, is_simple = state.fits(pod_class) & state.eligible(pod_class), True
        for rule in rules_for(state, pod_class):
            if isinstance(rule, PodAntiAffinity) and rule.domains.are_single_nodes:
                allowed &= rule.allowed()
            else:
                is_simple = False
        return int(np.count_nonzero(allowed)), is_simple
