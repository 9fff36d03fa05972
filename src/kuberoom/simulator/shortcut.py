"""Skipping the pods that cannot fail to find a node, so that trying each of many nodes is quick."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kuberoom.simulator.scheduler.filters import (
    PodAntiAffinity,
    TopologySpread,
    rules_for,
)
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup


class _Choices(NamedTuple):
    """The nodes with room for a pod, and how many of them its rules leave it at any moment.

    It `is_simple` if its rules look at one node only.
    """

    nodes: int
    always: int
    is_simple: bool


class SurePods:
    """Tells which of the pods that leave some nodes of the steady state are sure to land.

    Each waiting pod takes up one node at most. So if every one of them has room on as many other
    nodes as there are such pods, all those whose rules look at one node only find one. So do pods
    under one spread rule, if each of its domains has that many: the emptiest is always open.
    """

    def __init__(self, steady: Callable[[int], ClusterState]) -> None:
        self._steady = steady
        self._choices = cache(self._count_choices)

    def among(self, order: int, moving: Sequence[PodGroup], nodes: int) -> set[PodClass]:
        groups = [*moving, *self._steady(order).pending]
        needed, choices = sum(group.pods for group in groups) + nodes, {}
        for group in groups:
            found = choices[group.pod_class] = self._choices(order, group.pod_class)
            if found.nodes < needed or group.each is not None:
                return set()
        if all(found.always >= needed for found in choices.values()):
            return set(choices)
        return {pod_class for pod_class, found in choices.items() if found.is_simple}

    def _count_choices(self, order: int, pod_class: PodClass) -> _Choices:
        if pod_class.gets_tied:
            return _Choices(0, 0, is_simple=False)
        state = self._steady(order)
        allowed, others = state.fits(pod_class) & state.eligible(pod_class), []
        for rule in rules_for(state, pod_class):
            if isinstance(rule, PodAntiAffinity) and rule.domains.are_single_nodes:
                allowed &= rule.allowed()
            else:
                others.append(rule)
        nodes = int(np.count_nonzero(allowed))
        if not others:
            return _Choices(nodes, nodes, is_simple=True)
        spread = others[0]
        if len(others) == 1 and isinstance(spread, TopologySpread) and not spread.too_few_domains:
            room = spread.domains.totals(allowed)[spread.competing]
            return _Choices(nodes, int(room.min()), is_simple=False)
        return _Choices(nodes, 0, is_simple=False)
