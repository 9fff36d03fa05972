"""Placing a long queue on a large cluster without scoring the nodes for every pod.

The scheduler itself scores only a sample of such a cluster, and its best nodes differ little. So
the best tenth of a sample is scored once, and each of those nodes is offered to one pod. Every
filter is checked for that pod as the node is then, so each placement is one that is allowed.
"""

from collections.abc import Iterator, Sequence

from kuberoom.model.constraints import Constraints
from kuberoom.simulator.order import Order
from kuberoom.simulator.scheduler.filters import Rule
from kuberoom.simulator.scheduler.scoring import (
    LARGEST_SAMPLE,
    SCORED_IN_FULL,
    NodeScorer,
    is_drawn_to_pods,
)
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup

# A pod that this many nodes in a row do not suit has few choices, so all nodes are looked at.
_MOST_MISSES = 16
# The nodes were scored for another pod. One that this pod would nearly fill would score low for it,
# so a node must have this many times its requests free.
_HEADROOM = 3
# Larger groups are as quick to place as arrays.
_MOST_PODS = 200


class Shortlists:
    """For one pass through the queue. Pods with the same rules about nodes share a list."""

    def __init__(self, state: ClusterState, order: Order) -> None:
        self._state, self._order = state, order
        self._lists: dict[Constraints, Iterator[int]] = {}

    def place(self, group: PodGroup, rules: Sequence[Rule]) -> int:
        """Bind the pods that find a node this way, and return how many are left."""
        state, pod_class, left = self._state, group.pod_class, group.pods
        is_tied = group.each is not None or pod_class.volumes
        if is_tied or left > _MOST_PODS or is_drawn_to_pods(state, pod_class):
            return left
        self._order.step()
        key = state.table.node_rules(pod_class.shape.constraints)
        taken, needs = state.spots(pod_class), state.needs(pod_class).requests
        free, spots, misses = state.free.data, dict[int, int](), 0
        nodes = self._lists.get(key, iter(()))
        while left and misses < _MOST_MISSES:
            node = next(nodes, None)
            if node is None:
                state.add(pod_class, spots)
                taken, spots = state.spots(pod_class), {}
                if not (best := self._best(pod_class)):
                    break
                nodes = self._lists[key] = iter(best)
                continue
            misses += 1
            # The default spreading gives each of a workload's pods a node of its own.
            if node in taken:
                continue
            for row, wanted in needs:
                if free[row, node] < _HEADROOM * wanted:
                    break
            else:
                if not rules or all(rule.allows_without(node, 0) for rule in rules):
                    spots[node], left, misses = 1, left - 1, 0
                    for rule in rules:
                        rule.placed(node)
        state.add(pod_class, spots)
        return left

    def _best(self, pod_class: PodClass) -> list[int]:
        """Empty if so few nodes have room that the choice among them matters."""
        state = self._state
        suited = state.eligible(pod_class) & state.table.admitting(pod_class)
        nodes = (suited & state.fits(pod_class)).nonzero()[0]
        if len(nodes) <= SCORED_IN_FULL:
            return []
        sample = min(len(nodes), max(LARGEST_SAMPLE, len(nodes) // 2))
        return NodeScorer(state, pod_class).best(nodes, sample // 10, self._order, sample)
