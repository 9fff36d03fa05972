"""A cluster at one moment: its nodes, the pods on them, the pods that wait, and the quotas."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from kuberoom.kube.rules.selectors import CORDON, UNREACHABLE, tolerates
from kuberoom.model.cluster import Machine, Node
from kuberoom.model.constraints import Constraints, Taint
from kuberoom.model.pod import PodShape
from kuberoom.model.resources import Resources
from kuberoom.quantity import MI
from kuberoom.simulator.state.growth import Growth
from kuberoom.simulator.state.layers import Changes, Layer
from kuberoom.simulator.state.nodes import Domains, Ints, NodeTable
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup, Spots
from kuberoom.simulator.state.quotas import QuotaUsage
from kuberoom.simulator.state.selection import AllBut, Selection
from kuberoom.simulator.state.selector_index import SelectorIndex

# For scoring only, the scheduler takes a container that states no request to want this much.
_UNSTATED = {"cpu": 100, "memory": 200 * MI}
# Up to this many nodes are quicker to charge one at a time than as an array.
_FEW_NODES = 24


class Needs(NamedTuple):
    """One pod's `requests` as rows of the node table and amounts, and what scoring adds to them."""

    requests: tuple[tuple[int, int], ...]
    padding: tuple[int, ...]


class Eviction(NamedTuple):
    """So many pods were taken off a node, to make room for `preemptor` if there is one."""

    pod_class: PodClass
    node: int
    pods: int
    preemptor: PodClass | None = None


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
    """A fork shares what it has not changed, so its parent must not change while it is in use.

    `alive` are the nodes that are still listed, and `reachable` those of them that have not
    failed. `pending` is the scheduler's queue, and `evictions` all that have happened so far.
    """

    def __init__(
        self,
        table: NodeTable,
        index: SelectorIndex,
        placed: dict[PodClass, dict[int, int]],
        quotas: QuotaUsage,
    ) -> None:
        self.table, self.index, self.quotas = table, index, quotas
        self.alive = self.reachable = table.everywhere
        self.added_taints: Mapping[Taint, Mask] = {}
        self.shared: tuple[SharedResource, ...] = ()
        # For pods whose new volumes do not move: the nodes that they were taken off.
        self.tied: Mapping[PodClass, tuple[int, ...]] = {}
        self.growth = Growth()
        # The pool of each node that an autoscaler has added.
        self.grown: tuple[str, ...] = ()
        self.lost_zones: frozenset[str] = frozenset()
        self.pending: list[PodGroup] = []
        self.evictions: list[Eviction] = []
        # Whether anything has changed since the scheduler last went through its queue.
        self.worth_retrying = False
        needs = cache(partial(_needs, table))
        self.needs = cache(lambda pod_class: needs(pod_class.requests, pod_class.shape))
        self.free = _free_when_empty(table)
        self.padded: Ints = np.zeros((2, len(table.nodes)), np.int64)
        self._layer = Layer({}, Layer(placed))
        self._charge_all(placed)

    def _charge_all(self, placed: Mapping[PodClass, Spots]) -> None:
        if not placed:
            return
        spread = [len(spots) for spots in placed.values()]
        nodes = np.array([node for spots in placed.values() for node in spots], np.int64)
        pods = np.array([pods for spots in placed.values() for pods in spots.values()], np.int64)
        demands = np.array([self.table.demand(pod_class.requests) for pod_class in placed])
        paddings = np.array([self.needs(pod_class).padding for pod_class in placed])
        np.subtract.at(self.free.T, nodes, demands.repeat(spread, axis=0) * pods[:, None])
        np.add.at(self.padded.T, nodes, paddings.repeat(spread, axis=0) * pods[:, None])

    def fork(self) -> ClusterState:
        fork = copy.copy(self)
        fork.free, fork.padded = self.free.copy(), self.padded.copy()
        fork.quotas = self.quotas.fork()
        fork.pending, fork.evictions = list(self.pending), list(self.evictions)
        fork._layer = Layer({}, self._layer)
        return fork

    def merged(self) -> ClusterState:
        """A fork with its earlier changes in one layer, so that forks of forks stay quick."""
        fork = self.fork()
        fork._layer = Layer({}, self._layer.merged())
        return fork

    def add_nodes(self, nodes: Sequence[Node]) -> Mask:
        """List these nodes after the others, and return their mask. They start with no pods."""
        count, known = len(nodes), len(self.table.nodes)

        def widened(mask: Mask, value: bool = False) -> Mask:
            return np.append(mask, np.full(count, value))

        old = self.table
        self.table = old.extended(tuple(nodes))
        self.free = np.hstack([self.free, _free_when_empty(self.table, known)])
        self.padded = np.hstack([self.padded, np.zeros((2, count), np.int64)])
        self.alive, self.reachable = widened(self.alive, True), widened(self.reachable, True)
        self.added_taints = {taint: widened(mask) for taint, mask in self.added_taints.items()}
        self.shared = tuple(one._replace(members=widened(one.members)) for one in self.shared)
        self.pending = [self.widened(group) for group in self.pending]
        self.worth_retrying = True
        return widened(~old.everywhere, True)

    def widened(self, group: PodGroup) -> PodGroup:
        """A group that was made before nodes were added, and has no pod for those."""
        if group.each is None or len(group.each) == len(self.alive):
            return group
        return group._replace(each=np.pad(group.each, (0, len(self.alive) - len(group.each))))

    def cordon(self, nodes: Mask) -> None:
        """The pods there stay, and only those that tolerate a cordon can join them."""
        self._taint(nodes, CORDON)

    def fail_nodes(self, nodes: Mask) -> None:
        """They stay listed, and so stay topology domains. Their pods count as terminating."""
        self._tie_all(nodes)
        self._taint(nodes, UNREACHABLE)
        self.reachable = self.reachable & ~nodes

    def remove_nodes(self, nodes: Mask) -> None:
        """They take no pods, and those on them no longer count."""
        self._tie_all(nodes)
        self.alive, self.reachable = self.alive & ~nodes, self.reachable & ~nodes
        self.worth_retrying = True

    def tie(self, pod_class: PodClass, nodes: Iterable[int]) -> None:
        """The class's volumes were made for these nodes, and its next pods must be near them."""
        if pod_class.gets_tied:
            self.tied = {**self.tied, pod_class: (*self.tied.get(pod_class, ()), *nodes)}

    def _tie_all(self, nodes: Mask) -> None:
        for pod_class in self.index.tied_classes:
            if held := [node for node in self.spots(pod_class) if nodes[node]]:
                self.tie(pod_class, held)

    def near_new_volumes(self, pod_class: PodClass) -> Mask:
        nodes = self.tied.get(pod_class)
        return self.table.tied_to(pod_class.volumes, nodes) if nodes else self.table.everywhere

    def restore_nodes(self, nodes: Mask) -> None:
        """Undo `remove_nodes`."""
        self.alive, self.reachable = self.alive | nodes, self.reachable | nodes
        self.worth_retrying = True

    def _taint(self, nodes: Mask, taint: Taint) -> None:
        tainted = nodes | self.added_taints.get(taint, False)
        self.added_taints = {**self.added_taints, taint: tainted}
        self.worth_retrying = True

    def tolerated(self, constraints: Constraints) -> Mask:
        return self._past_added_taints(constraints, self.table.tolerated(constraints))

    def eligible(self, pod_class: PodClass) -> Mask:
        """The nodes that its selectors, tolerations and volumes allow, whatever runs there."""
        allowed = self.table.eligible(pod_class)
        if pod_class in self.tied:
            allowed = allowed & self.near_new_volumes(pod_class)
        return self._past_added_taints(pod_class.shape.constraints, allowed)

    def _past_added_taints(self, constraints: Constraints, allowed: Mask) -> Mask:
        for taint, nodes in self.added_taints.items():
            if not tolerates(constraints.tolerations, taint):
                allowed = allowed & ~nodes
        return allowed

    def create(self, group: PodGroup) -> None:
        """Charge the quotas for these pods, and queue them."""
        self.quotas.add(group.pod_class, group.pods)
        self.enqueue(group)

    def enqueue(self, group: PodGroup) -> None:
        if group.pods:
            self.pending.append(group)
            self.worth_retrying = True

    def delete_pending(self, pod_class: PodClass, most: int) -> None:
        """Take up to so many of the class's pods out of the queue and out of the quotas."""
        for position, group in enumerate(self.pending):
            if group.pod_class is pod_class and (taken := min(most, group.pods)):
                self.pending[position] = group._replace(pods=group.pods - taken)
                self.quotas.add(pod_class, -taken)
                most -= taken
        self.pending = [group for group in self.pending if group.pods]

    def evict(self, eviction: Eviction) -> None:
        """The pods are gone at once. Replacing them is up to their controller."""
        self.delete(eviction.pod_class, {eviction.node: eviction.pods})
        self.tie(eviction.pod_class, [eviction.node])
        self.evictions.append(eviction)

    def delete(self, pod_class: PodClass, spots: Spots | None = None) -> None:
        """Take these pods of the class, or all of them, off their nodes and out of the quotas."""
        spots = self.spots(pod_class) if spots is None else spots
        self.quotas.add(pod_class, -sum(spots.values()))
        self.remove(pod_class, spots)

    def add(self, pod_class: PodClass, spots: Spots, sign: int = 1) -> None:
        """Bind pods to nodes, with no check. The quotas are not touched."""
        if not spots:
            return
        changes = [(node, sign * pods) for node, pods in spots.items()]
        self._charge(pod_class, changes)
        self._layer.change(pod_class, changes, self.index.in_large.get(pod_class, ()))
        self.worth_retrying = True

    def _charge(self, pod_class: PodClass, changes: Changes) -> None:
        requests, padding = self.needs(pod_class)
        if len(changes) > _FEW_NODES:
            nodes, counts = (np.array(column) for column in zip(*changes, strict=True))
            self.free[:, nodes] -= np.outer(self.table.demand(pod_class.requests), counts)
            self.padded[:, nodes] += np.outer(padding, counts)
            return
        free, padded = self.free.data, self.padded.data
        for row, amount in requests:
            for node, pods in changes:
                free[row, node] -= amount * pods
        for row, amount in enumerate(padding) if any(padding) else ():
            for node, pods in changes:
                padded[row, node] += amount * pods

    def remove(self, pod_class: PodClass, spots: Spots | None = None) -> None:
        """Unbind these pods of the class, or all of them."""
        self.add(pod_class, self.spots(pod_class) if spots is None else spots, -1)

    def pods_on(self, node: int) -> dict[PodClass, int]:
        return self._layer.pods_on(node)

    def movable(self, node: int) -> Sequence[PodGroup]:
        """The node's pods that neither go down with it nor are leaving anyway.

        Forks in which no pod has moved share the answer, since each scenario asks it of each node.
        """
        return self._layer.movable(node, self.table.nodes[node].name)

    def changed_classes(self) -> set[PodClass]:
        """Those that have gained or lost pods since the state was made from its input."""
        return self._layer.changed_classes()

    def changed_among(self, selection: Selection) -> list[PodClass]:
        return self._layer.changed_among(selection)

    def spots(self, pod_class: PodClass) -> Spots:
        return self._layer.spots(pod_class)

    def count(self, pod_class: PodClass) -> int:
        return sum(self.spots(pod_class).values())

    def per_node(self, pod_classes: Iterable[PodClass]) -> Ints:
        """The classes' pods on each node that is alive."""
        if isinstance(pod_classes, AllBut):
            return self.per_node(pod_classes.whole) - self.per_node(pod_classes.part)
        if isinstance(pod_classes, Selection) and pod_classes.is_large:
            return self._layer.per_node(pod_classes, self.alive)
        counts = np.zeros(len(self.alive), np.int64)
        for spots in map(self.spots, pod_classes):
            counts[list(spots)] += np.fromiter(spots.values(), np.int64)
        return counts * self.alive

    def per_domain(self, selection: Selection, domains: Domains, among: Mask) -> Ints:
        """The selection's pods on these nodes, by the code of their domain."""
        if isinstance(selection, AllBut):
            whole = self.per_domain(selection.whole, domains, among)
            return whole - self.per_domain(selection.part, domains, among)
        if selection.is_large:
            return self._layer.per_domain(selection, domains, among)
        counts = np.zeros(domains.size, np.int64)
        for code, pods in self.occupied(selection, domains, among).items():
            counts[code] = pods
        return counts

    def occupied(self, selection: Selection, domains: Domains, among: Mask) -> dict[int, int]:
        """The same for only the domains that have any, in a time that follows the pods."""
        counts, codes, counted = defaultdict[int, int](int), domains.codes.data, among.data
        for pod_class in selection:
            for node, pods in self.spots(pod_class).items():
                if counted[node]:
                    counts[codes[node]] += pods
        return counts

    def running(self, pod_classes: Selection) -> int:
        """How many of the classes' pods are on nodes that have not failed."""
        if pod_classes.is_large:
            return int(self.per_node(pod_classes)[self.reachable].sum())
        reachable, found = self.reachable.data, map(self.spots, pod_classes)
        return sum(pods for spots in found for node, pods in spots.items() if reachable[node])

    def fits(self, pod_class: PodClass) -> Mask:
        """A request of zero passes even on a node that is overcommitted."""
        fitting = self.reachable
        for row, wanted in self.needs(pod_class).requests:
            fitting = fitting & (self.free[row] >= wanted)
        return fitting

    def room(self, pod_class: PodClass) -> Ints:
        """How many more such pods each node has the resources for."""
        counts = self.reachable * np.int64(2**31)
        for row, wanted in self.needs(pod_class).requests:
            np.minimum(counts, self.free[row] // wanted, out=counts)
        room: Ints = np.maximum(counts, 0)
        return room

    def shared_free(self, shared_resource: SharedResource) -> int:
        members = shared_resource.members & self.alive
        used = (
            self.table.allocatable[shared_resource.row, members]
            - self.free[shared_resource.row, members]
        )
        return shared_resource.size - int(used.sum())

    def total_free(self) -> Resources:
        """CPU, memory and pod slots on the nodes that take pods, within any shared machine."""
        open_nodes = [node.schedulable for node in self.table.nodes]
        free = self.free[:3].clip(0) * open_nodes
        totals = [sum(row) for row in free.tolist()]
        for shared_resource in self.shared:
            if shared_resource.row < len(totals):
                claimed = int(free[shared_resource.row, shared_resource.members].sum())
                totals[shared_resource.row] -= max(
                    0, claimed - max(0, self.shared_free(shared_resource))
                )
        return Resources(dict(zip(self.table.resources, totals, strict=False)))


def _free_when_empty(table: NodeTable, first: int = 0) -> Ints:
    taken = np.array([table.demand(node.other_requests) for node in table.nodes[first:]], np.int64)
    return table.allocatable[:, first:] - taken.reshape(-1, len(table.resources)).T


def _needs(table: NodeTable, requests: Resources, shape: PodShape) -> Needs:
    running = [c for c in shape.containers if c.role != "init"]
    padding = (
        0
        if name in shape.sizing.exact_pod_requests
        else amount * sum(name not in container.exact_requests for container in running)
        for name, amount in _UNSTATED.items()
    )
    amounts = enumerate(table.demand(requests).tolist())
    return Needs(tuple((row, amount) for row, amount in amounts if amount), tuple(padding))
