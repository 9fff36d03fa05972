"""Where pods are, and what is left on each node."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from kuberoom.model.cluster import Machine
from kuberoom.model.pod import PodShape
from kuberoom.model.resources import Resources
from kuberoom.quantity import MI
from kuberoom.simulator.state.nodes import Domains, Floats, Ints, Mask, NodeTable
from kuberoom.simulator.state.pod_classes import PodClass, SelectorIndex

Spots = Mapping[int, int]
"""How many pods are on each node, by the node's position."""

# For scoring only, the scheduler takes a container that states no request to want this much.
_UNSTATED = {"cpu": 100, "memory": 200 * MI}


class PodGroup(NamedTuple):
    """Pods to be placed. With `each`, one goes to each of those nodes, as for a DaemonSet.

    `home` is where they can stay, having only shrunk. A proof takes pods with `allowed` to be
    running already, on any of those nodes, so that only their size matters.
    """

    pod_class: PodClass
    pods: int
    each: Mask | None = None
    home: Spots | None = None
    allowed: Mask | None = None


class PodsByNode(NamedTuple):
    """So many pods on each of these nodes. Far fewer than all nodes, so quick to add up."""

    nodes: Ints
    pods: Ints

    def by_domain(self, domains: Domains) -> Ints:
        counts = np.zeros(domains.size, np.int64)
        np.add.at(counts, domains.codes[self.nodes], self.pods)
        return counts


class SharedResource(NamedTuple):
    """One resource of a machine that several nodes share."""

    members: Mask
    row: int
    size: int


def shared_resources(machines: Iterable[Machine], table: NodeTable) -> tuple[SharedResource, ...]:
    shared = []
    for machine in machines:
        members = ~table.everywhere
        members[[table.position[name] for name in machine.nodes if name in table.position]] = True
        shared += [
            SharedResource(members, table.resources.index(name), size)
            for name, size in machine.allocatable.items()
            if name in table.resources
        ]
    return tuple(shared)


class ClusterState:
    """A branch shares its parent's placements, so the parent must not change afterwards."""

    def __init__(
        self, table: NodeTable, index: SelectorIndex, placed: Mapping[PodClass, Spots]
    ) -> None:
        self.table, self.index = table, index
        self.alive = table.everywhere
        self.shared: tuple[SharedResource, ...] = ()
        self.padding = cache(_padding)
        other_requests = np.array(
            [table.demand(node.other_requests) for node in table.nodes], np.int64
        )
        self.free: Ints = table.allocatable - other_requests.reshape(-1, len(table.resources)).T
        self.padded: Floats = np.zeros((2, len(table.nodes)))
        self._inherited: tuple[Mapping[PodClass, Spots], ...] = (placed,)
        self._own: dict[PodClass, dict[int, int]] = {}
        self._charge_all(placed)

    def _charge_all(self, placed: Mapping[PodClass, Spots]) -> None:
        if not placed:
            return
        spread = [len(spots) for spots in placed.values()]
        nodes = np.array([node for spots in placed.values() for node in spots], np.int64)
        pods = np.array([pods for spots in placed.values() for pods in spots.values()], np.int64)
        demands = np.array([self.table.demand(pod_class.requests) for pod_class in placed])
        paddings = np.array([self.padding(pod_class.shape) for pod_class in placed])
        np.subtract.at(self.free.T, nodes, demands.repeat(spread, axis=0) * pods[:, None])
        np.add.at(self.padded.T, nodes, paddings.repeat(spread, axis=0) * pods[:, None])

    def fork(self) -> ClusterState:
        fork = copy.copy(self)
        fork.free, fork.padded = self.free.copy(), self.padded.copy()
        fork._inherited = (self._own, *self._inherited) if self._own else self._inherited
        fork._own = {}
        return fork

    def without_node(self, node: int) -> ClusterState:
        """A branch in which the node takes no pods, and those on it no longer count."""
        fork = self.fork()
        fork.alive = self.alive.copy()
        fork.alive[node] = False
        return fork

    def spots(self, pod_class: PodClass) -> Spots:
        if pod_class in self._own:
            return self._own[pod_class]
        for layer in self._inherited:
            if pod_class in layer:
                return layer[pod_class]
        return {}

    def count(self, pod_class: PodClass) -> int:
        return sum(self.spots(pod_class).values())

    def pods_by_node(
        self, pod_classes: Iterable[PodClass], among: Mask | None = None
    ) -> PodsByNode:
        """The cohorts' pods on these nodes, or on all that are alive."""
        nodes: list[int] = []
        pods: list[int] = []
        for pod_class in pod_classes:
            spots = self.spots(pod_class)
            nodes += spots
            pods += spots.values()
        held = np.array(nodes, np.int64)
        counted = (self.alive if among is None else among)[held]
        return PodsByNode(held, np.array(pods, np.int64) * counted)

    def per_node(self, pod_classes: Iterable[PodClass]) -> Ints:
        counts = np.zeros(len(self.table.nodes), np.int64)
        np.add.at(counts, *self.pods_by_node(pod_classes))
        return counts

    def add(self, pod_class: PodClass, spots: Spots, sign: int = 1) -> None:
        if not spots:
            return
        demand, padding = self.table.demand(pod_class.requests), self.padding(pod_class.shape)
        if len(spots) == 1:
            ((node, pods),) = spots.items()
            self.free[:, node] -= demand * (sign * pods)
            self.padded[:, node] += padding * (sign * pods)
        else:
            nodes, counts = np.array(list(spots)), np.array(list(spots.values())) * sign
            self.free[:, nodes] -= demand[:, None] * counts
            self.padded[:, nodes] += padding[:, None] * counts
        if pod_class not in self._own:
            self._own[pod_class] = dict(self.spots(pod_class))
        own = self._own[pod_class]
        for node, pods in list(spots.items()):
            own[node] = own.get(node, 0) + sign * pods
            if not own[node]:
                del own[node]

    def remove(self, pod_class: PodClass, spots: Spots | None = None) -> None:
        """These pods of the cohort, or all of them."""
        self.add(pod_class, self.spots(pod_class) if spots is None else spots, -1)

    def fits(self, pod_class: PodClass) -> Mask:
        """A request of zero passes even on a node that is overcommitted."""
        demand = self.table.demand(pod_class.requests).tolist()
        fitting = self.alive
        for row, wanted in enumerate(demand):
            if wanted:
                fitting = fitting & (self.free[row] >= wanted)
        return fitting

    def room(self, pod_class: PodClass) -> Ints:
        """How many more such pods each node has the resources for."""
        demand = self.table.demand(pod_class.requests)
        counts: Ints = (self.free[demand > 0] // demand[demand > 0, None]).min(axis=0)
        return np.where(self.alive, counts.clip(0, 2**31), 0)

    def shared_free(self, shared_resource: SharedResource) -> int:
        members = shared_resource.members & self.alive
        used = (
            self.table.allocatable[shared_resource.row, members]
            - self.free[shared_resource.row, members]
        )
        return shared_resource.size - int(used.sum())

    def total_free(self) -> Resources:
        """CPU, memory and pod slots on the nodes that take pods, within any shared machine."""
        open_nodes = [node.ready and not node.cordoned for node in self.table.nodes]
        free = self.free[:3].clip(0) * open_nodes
        totals = [sum(row) for row in free.tolist()]
        for shared_resource in self.shared:
            if shared_resource.row < len(totals):
                claimed = int(free[shared_resource.row, shared_resource.members].sum())
                totals[shared_resource.row] -= max(
                    0, claimed - max(0, self.shared_free(shared_resource))
                )
        return Resources(dict(zip(self.table.resources, totals, strict=False)))


def _padding(shape: PodShape) -> Floats:
    """What scoring adds to the pod's CPU and memory requests."""
    running = [c for c in shape.containers if c.role != "init"]
    return np.array(
        [
            0
            if name in shape.sizing.exact_pod_requests
            else amount * sum(name not in container.exact_requests for container in running)
            for name, amount in _UNSTATED.items()
        ],
        np.float64,
    )
