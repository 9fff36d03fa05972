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
from kuberoom.simulator.state.pod_classes import Census, Cohort
from kuberoom.simulator.state.nodes import Domains, Floats, Grid, Ints, Mask
from kuberoom.quantity import MI

Spots = Mapping[int, int]
"""How many pods are on each node, by the node's position."""

# For scoring only, the scheduler takes a container that states no request to want this much.
_UNSTATED = {"cpu": 100, "memory": 200 * MI}


class Group(NamedTuple):
    """Pods to be placed. With `each`, one goes to each of those nodes, as for a DaemonSet.

    `home` is where they can stay, having only shrunk. A proof takes pods with `allowed` to be
    running already, on any of those nodes, so that only their size matters.
    """

    cohort: Cohort
    pods: int
    each: Mask | None = None
    home: Spots | None = None
    allowed: Mask | None = None


class Whereabouts(NamedTuple):
    """So many pods on each of these nodes. Far fewer than all nodes, so quick to add up."""

    nodes: Ints
    pods: Ints

    def by_domain(self, domains: Domains) -> Ints:
        counts = np.zeros(domains.size, np.int64)
        np.add.at(counts, domains.codes[self.nodes], self.pods)
        return counts


class Pool(NamedTuple):
    """One resource of a machine that several nodes share."""

    members: Mask
    row: int
    size: int


def pools_of(machines: Iterable[Machine], grid: Grid) -> tuple[Pool, ...]:
    pools = []
    for machine in machines:
        members = ~grid.everywhere
        members[[grid.position[name] for name in machine.nodes if name in grid.position]] = True
        pools += [
            Pool(members, grid.resources.index(name), size)
            for name, size in machine.allocatable.items()
            if name in grid.resources
        ]
    return tuple(pools)


class State:
    """A branch shares its parent's placements, so the parent must not change afterwards."""

    def __init__(self, grid: Grid, census: Census, placed: Mapping[Cohort, Spots]) -> None:
        self.grid, self.census = grid, census
        self.alive = grid.everywhere
        self.pools: tuple[Pool, ...] = ()
        self.padding = cache(_padding)
        unlisted = np.array([grid.demand(node.unlisted) for node in grid.nodes], np.int64)
        self.free: Ints = grid.allocatable - unlisted.reshape(-1, len(grid.resources)).T
        self.padded: Floats = np.zeros((2, len(grid.nodes)))
        self._inherited: tuple[Mapping[Cohort, Spots], ...] = (placed,)
        self._own: dict[Cohort, dict[int, int]] = {}
        self._charge_all(placed)

    def _charge_all(self, placed: Mapping[Cohort, Spots]) -> None:
        if not placed:
            return
        spread = [len(spots) for spots in placed.values()]
        nodes = np.array([node for spots in placed.values() for node in spots], np.int64)
        pods = np.array([pods for spots in placed.values() for pods in spots.values()], np.int64)
        demands = np.array([self.grid.demand(cohort.requests) for cohort in placed])
        paddings = np.array([self.padding(cohort.shape) for cohort in placed])
        np.subtract.at(self.free.T, nodes, demands.repeat(spread, axis=0) * pods[:, None])
        np.add.at(self.padded.T, nodes, paddings.repeat(spread, axis=0) * pods[:, None])

    def branch(self) -> State:
        branch = copy.copy(self)
        branch.free, branch.padded = self.free.copy(), self.padded.copy()
        branch._inherited = (self._own, *self._inherited) if self._own else self._inherited
        branch._own = {}
        return branch

    def without_node(self, node: int) -> State:
        """A branch in which the node takes no pods, and those on it no longer count."""
        branch = self.branch()
        branch.alive = self.alive.copy()
        branch.alive[node] = False
        return branch

    def spots(self, cohort: Cohort) -> Spots:
        if cohort in self._own:
            return self._own[cohort]
        for layer in self._inherited:
            if cohort in layer:
                return layer[cohort]
        return {}

    def count(self, cohort: Cohort) -> int:
        return sum(self.spots(cohort).values())

    def whereabouts(self, cohorts: Iterable[Cohort], among: Mask | None = None) -> Whereabouts:
        """The cohorts' pods on these nodes, or on all that are alive."""
        nodes: list[int] = []
        pods: list[int] = []
        for cohort in cohorts:
            spots = self.spots(cohort)
            nodes += spots
            pods += spots.values()
        held = np.array(nodes, np.int64)
        counted = (self.alive if among is None else among)[held]
        return Whereabouts(held, np.array(pods, np.int64) * counted)

    def per_node(self, cohorts: Iterable[Cohort]) -> Ints:
        counts = np.zeros(len(self.grid.nodes), np.int64)
        np.add.at(counts, *self.whereabouts(cohorts))
        return counts

    def add(self, cohort: Cohort, spots: Spots, sign: int = 1) -> None:
        if not spots:
            return
        demand, padding = self.grid.demand(cohort.requests), self.padding(cohort.shape)
        if len(spots) == 1:
            ((node, pods),) = spots.items()
            self.free[:, node] -= demand * (sign * pods)
            self.padded[:, node] += padding * (sign * pods)
        else:
            nodes, counts = np.array(list(spots)), np.array(list(spots.values())) * sign
            self.free[:, nodes] -= demand[:, None] * counts
            self.padded[:, nodes] += padding[:, None] * counts
        if cohort not in self._own:
            self._own[cohort] = dict(self.spots(cohort))
        own = self._own[cohort]
        for node, pods in list(spots.items()):
            own[node] = own.get(node, 0) + sign * pods
            if not own[node]:
                del own[node]

    def remove(self, cohort: Cohort, spots: Spots | None = None) -> None:
        """These pods of the cohort, or all of them."""
        self.add(cohort, self.spots(cohort) if spots is None else spots, -1)

    def fits(self, cohort: Cohort) -> Mask:
        """A request of zero passes even on a node that is overcommitted."""
        demand = self.grid.demand(cohort.requests).tolist()
        fitting = self.alive
        for row, wanted in enumerate(demand):
            if wanted:
                fitting = fitting & (self.free[row] >= wanted)
        return fitting

    def room(self, cohort: Cohort) -> Ints:
        """How many more such pods each node has the resources for."""
        demand = self.grid.demand(cohort.requests)
        counts: Ints = (self.free[demand > 0] // demand[demand > 0, None]).min(axis=0)
        return np.where(self.alive, counts.clip(0, 2**31), 0)

    def pool_free(self, pool: Pool) -> int:
        members = pool.members & self.alive
        used = self.grid.allocatable[pool.row, members] - self.free[pool.row, members]
        return pool.size - int(used.sum())

    def total_free(self) -> Resources:
        """CPU, memory and pod slots on the nodes that take pods, within any shared machine."""
        open_nodes = [node.ready and not node.cordoned for node in self.grid.nodes]
        free = self.free[:3].clip(0) * open_nodes
        totals = [sum(row) for row in free.tolist()]
        for pool in self.pools:
            if pool.row < len(totals):
                claimed = int(free[pool.row, pool.members].sum())
                totals[pool.row] -= max(0, claimed - max(0, self.pool_free(pool)))
        return Resources(dict(zip(self.grid.resources, totals, strict=False)))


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
