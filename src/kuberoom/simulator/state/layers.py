"""Where each class has its pods, kept in layers so that a fork stores only what it changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kuberoom.simulator.state.nodes import Domains, Ints
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup, Spots, stays_on_its_node
from kuberoom.simulator.state.selection import Selection

Changes = Sequence[tuple[int, int]]
"""Nodes, and the pods that each gains, or with a negative count loses."""


class _DomainSums(NamedTuple):
    """The `counts` by domain of the pods on some nodes. `among` has the bytes of their mask."""

    domains: Domains
    among: bytes
    counts: Ints


class Layer:
    """The classes whose pods changed since a fork, over the layers that it shares with others.

    It also keeps what is slow to work out again, as of this layer and all below it.
    """

    def __init__(self, changed: dict[PodClass, dict[int, int]], below: Layer | None = None) -> None:
        self._changed = changed
        self._below: Layer | None = below
        if below and below._below and not below._changed:
            self._below = below._below
        self._by_node: dict[int, dict[PodClass, None]] | None = None
        self._movable: dict[int, list[PodGroup]] = {}
        self._totals: dict[Selection, Ints] = {}
        self._sums: dict[Selection, dict[int, _DomainSums]] = {}

    def merged(self) -> Layer:
        """The same pods, with all changes to the lowest layer in one."""
        lowest, *others = self._upwards()
        return Layer({one: s for layer in others for one, s in layer._changed.items()}, lowest)

    def changed_classes(self) -> set[PodClass]:
        return {pod_class for layer in self._upwards()[1:] for pod_class in layer._changed}

    def changed_among(self, selection: Selection) -> list[PodClass]:
        return [one for layer in self._upwards()[1:] for one in selection.among(layer._changed)]

    def _upwards(self) -> list[Layer]:
        layers = [self]
        while below := layers[-1]._below:
            layers.append(below)
        return layers[::-1]

    def spots(self, pod_class: PodClass) -> Spots:
        layer: Layer | None = self
        while layer:
            if (spots := layer._changed.get(pod_class)) is not None:
                return spots
            layer = layer._below
        return {}

    def change(self, pod_class: PodClass, changes: Changes, large: Iterable[Selection]) -> None:
        """`large` are the large selections that have the class."""
        if (own := self._changed.get(pod_class)) is None:
            own = self._changed[pod_class] = dict(self.spots(pod_class))
        self._movable.clear()
        for node, pods in changes:
            if left := own.get(node, 0) + pods:
                own[node] = left
            else:
                own.pop(node, None)
            if self._by_node is not None:
                self._by_node.setdefault(node, {})[pod_class] = None
        for selection in large:
            if selection in self._totals:
                self._recount(selection, changes)

    def _recount(self, selection: Selection, changes: Changes) -> None:
        totals, sums = self._totals[selection], self._sums[selection].values()
        for node, pods in changes:
            if node >= len(totals):
                totals = self._totals[selection] = _resized(totals, 2 * node + 1)
            totals[node] += pods
            # A sum from before the node was added is of another table, and is not asked for again.
            for domains, among, counts in (one for one in sums if node < len(one.among)):
                counts[domains.codes[node]] += pods * among[node]

    def pods_on(self, node: int) -> dict[PodClass, int]:
        found = {}
        for layer in self._upwards():
            for pod_class in layer._seen_on(node):
                if pods := self.spots(pod_class).get(node):
                    found[pod_class] = pods
        return found

    def _seen_on(self, node: int) -> Iterable[PodClass]:
        """Indexed when first needed. It may include classes that have since left the node."""
        if self._by_node is None:
            self._by_node = {}
            for pod_class, spots in self._changed.items():
                for held in spots:
                    self._by_node.setdefault(held, {})[pod_class] = None
        return self._by_node.get(node, ())

    def movable(self, node: int, name: str) -> Sequence[PodGroup]:
        if self._below and not self._changed:
            return self._below.movable(node, name)
        if node not in self._movable:
            self._movable[node] = [
                PodGroup(pod_class, pods)
                for pod_class, pods in self.pods_on(node).items()
                if not (pod_class.terminating or stays_on_its_node(pod_class, name))
            ]
        return self._movable[node]

    def per_node(self, selection: Selection, among: Mask) -> Ints:
        """A large selection's pods on these nodes. A fork counts only the classes it changed."""
        for layer in self._upwards():
            if selection not in layer._totals:
                layer._count(selection, len(among))
        return _resized(self._totals[selection], len(among)) * among

    def _count(self, selection: Selection, nodes: int) -> None:
        below = self._below
        totals = _resized(below._totals[selection] if below else np.zeros(0, np.int64), nodes)
        for pod_class in selection.among(self._changed):
            before = below.spots(pod_class) if below else {}
            for sign, spots in (1, self._changed[pod_class]), (-1, before):
                for node, pods in spots.items():
                    totals[node] += sign * pods
        self._totals[selection], self._sums[selection] = totals, {}

    def per_domain(self, selection: Selection, domains: Domains, among: Mask) -> Ints:
        """The same by domain. Rules that share a selection mostly count the same nodes."""
        last = self._sums.get(selection, {}).get(id(domains))
        if last is None or last.among != among.tobytes():
            counts = domains.totals(self.per_node(selection, among))
            last = _DomainSums(domains, among.tobytes(), counts)
            self._sums[selection][id(domains)] = last
        return last.counts.copy()


def _resized(totals: Ints, nodes: int) -> Ints:
    """A copy. Forks that share a layer may have added different nodes, where it has no pods."""
    resized = np.zeros(nodes, np.int64)
    resized[: len(totals)] = totals[:nodes]
    return resized
