"""How the default scheduler ranks the nodes that pass its filters."""

from math import log

import numpy as np

from kuberoom.model.cluster import HOSTNAME
from kuberoom.simulator.order import Order
from kuberoom.simulator.scheduler.filters import TopologySpread
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Domains, Floats, Ints
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.selection import Selection

# The scheduler scores only a sample of the nodes above this many.
SCORED_IN_FULL = 100
LARGEST_SAMPLE = 500

_DEFAULT_SPREAD = {HOSTNAME: 3, "topology.kubernetes.io/zone": 5}
_TAINT_WEIGHT, _AFFINITY_WEIGHT, _SPREAD_WEIGHT = 3, 2, 2
_UNSPREAD_KINDS = {"Pod", "Job", "CronJob", "DaemonSet"}


class _Tally:
    """Pods by domain, which grows as the class is placed if it counts itself."""

    def __init__(self, domains: Domains, counts: Ints, includes_self: bool, weight: int) -> None:
        self.domains, self.counts = domains, counts
        self.includes_self, self.weight = includes_self, weight

    def at(self, nodes: Ints) -> Ints:
        return self.counts[self.domains.codes[nodes]] * self.domains.labelled[nodes]


class NodeScorer:
    """By resources, taints and node affinity. Image locality is left out."""

    def __init__(self, state: ClusterState, pod_class: PodClass) -> None:
        self._state = state
        table, constraints = state.table, pod_class.shape.constraints
        self._demand = table.demand(pod_class.requests)[:2, None]
        self._has_demand = bool(pod_class.requests.cpu or pod_class.requests.memory)
        self._padding = np.array(state.needs(pod_class).padding)[:, None]
        self._soft_taints = table.soft_taints(constraints)
        self._liked = [(table.in_any((term,)), term.weight) for term in constraints.preferred_nodes]

    def best(self, nodes: Ints, count: int, order: Order, sample: int = 0) -> list[int]:
        """So many nodes out of a sample of these, with the highest score first."""
        sample = max(LARGEST_SAMPLE, 2 * count, sample)
        if len(nodes) > sample:
            start = order.random.randrange(len(nodes))
            wrapped = nodes[: max(0, start + sample - len(nodes))]
            nodes = np.concatenate((nodes[start : start + sample], wrapped))
        scores = self.scores(nodes)
        if count == 1:
            return [int(order.random.choice(nodes[scores == scores.max()]))]
        best: list[int] = nodes[(-scores).astype(np.int16).argsort(kind="stable")[:count]].tolist()
        return best

    def scores(self, nodes: Ints) -> Floats:
        """Whole numbers, as in the scheduler, so that near misses are ties."""
        total = self._resource_scores(nodes)
        if self._soft_taints is not None:
            total -= _TAINT_WEIGHT * _share_of_highest(self._soft_taints[nodes])
        if self._liked:
            liking = np.sum([mask[nodes] * weight for mask, weight in self._liked], axis=0)
            total += _AFFINITY_WEIGHT * _share_of_highest(liking)
        return total

    def _resource_scores(self, nodes: Ints) -> Floats:
        state = self._state
        size = state.table.divisors.take(nodes, axis=1)
        left = state.free[:2].take(nodes, axis=1) - self._demand
        spare = np.maximum(left - state.padded.take(nodes, axis=1) - self._padding, 0)
        percent = np.floor(spare * 100 / size)
        total: Floats = np.floor((percent[0] + percent[1]) / 2)
        if self._has_demand:
            share = np.maximum(left, 0) / size
            total += np.floor(100 - 50 * np.abs(share[0] - share[1]))
        return total


class Scorer(NodeScorer):
    """Also by where other pods are."""

    def __init__(self, state: ClusterState, pod_class: PodClass) -> None:
        super().__init__(state, pod_class)
        table, constraints = state.table, pod_class.shape.constraints
        self._company: list[_Tally] = []
        for term in constraints.preferred_pods:
            liked = state.index.selected_by(term, pod_class)
            self._company += self._tallies({term.topology_key: term.weight}, liked, pod_class)
        for (key, weight), affinity_peers in state.index.affinity_peers(pod_class):
            self._company += self._tallies({key: weight}, affinity_peers, pod_class)
        soft = (
            TopologySpread(state, pod_class, spread)
            for spread in constraints.spread
            if not spread.required
        )
        self._crowds = [_Tally(s.domains, s.counts, s.includes_self, s.max_skew) for s in soft]
        kind = pod_class.workload.key.kind
        if not constraints.spread and kind not in _UNSPREAD_KINDS:
            keys = {key: skew for key, skew in _DEFAULT_SPREAD.items() if table.domains(key).values}
            self._crowds = self._tallies(keys, state.index.siblings(pod_class), pod_class)

    def _tallies(self, weights: dict[str, int], counted: Selection, own: PodClass) -> list[_Tally]:
        """One for each topology key."""
        state, tallies = self._state, []
        for key, weight in weights.items():
            domains = state.table.domains(key)
            counts = state.per_domain(counted, domains, state.alive)
            tallies.append(_Tally(domains, counts, own in counted, weight))
        return tallies

    def placed(self, node: int, pods: int) -> None:
        for tally in (*self._company, *self._crowds):
            tally.counts[tally.domains.codes[node]] += pods * tally.includes_self

    def scores(self, nodes: Ints) -> Floats:
        total = super().scores(nodes)
        if self._company:
            pull = np.sum([tally.at(nodes) * tally.weight for tally in self._company], axis=0)
            total += _AFFINITY_WEIGHT * _share_of_highest(pull - pull.min())
        if self._crowds:
            total += _SPREAD_WEIGHT * self._spread_scores(nodes)
        return total

    def _spread_scores(self, nodes: Ints) -> Floats:
        crowding = np.zeros(len(nodes))
        for tally in self._crowds:
            labelled, codes = tally.domains.labelled[nodes], tally.domains.codes[nodes]
            crowding += (tally.weight - 1) * labelled
            if np.count_nonzero(counts := tally.counts[codes]):
                crowding += counts * labelled * log(_distinct(codes, tally.domains) + 2)
        crowding = crowding.round()
        highest = crowding.max()
        scores: Floats = np.floor(100 * (highest + crowding.min() - crowding) / max(highest, 1))
        return scores


def is_drawn_to_pods(state: ClusterState, pod_class: PodClass) -> bool:
    """Whether affinity scores a node higher for the pods near it. All other rules only spread."""
    terms, peers = pod_class.shape.constraints.preferred_pods, state.index.affinity_peers(pod_class)
    return bool(terms or peers) and (
        any(term.weight > 0 for term in terms) or any(weight > 0 for (_, weight), _ in peers)
    )


def _distinct(codes: Ints, domains: Domains) -> int:
    seen = np.zeros(domains.size, np.bool_)
    seen[codes] = True
    return int(np.count_nonzero(seen))


def _share_of_highest(values: Floats) -> Floats:
    shares: Floats = np.floor(100 * values / max(values.max(), 1))
    return shares
