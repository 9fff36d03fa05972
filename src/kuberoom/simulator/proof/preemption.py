"""Whether any pod could be evicted for another. The room that this frees is open to all pods."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from kuberoom.simulator.scheduler.filters import rules_for
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Ints
from kuberoom.simulator.state.pod_classes import Mask, PodGroup

NO_EVICTION = -(2**32)
# Beyond these, a pod is taken to be able to run out of room, which only loosens a proof.
_MOST_GROUPS = 200
_MOST_SUMS = 2000


def eviction_threshold(state: ClusterState, arrivals: Sequence[PodGroup]) -> int:
    """The priority below which pods may be evicted, while these join the state in any order."""
    arrivals = [group for group in arrivals if group.pods]
    lowest = min([state.index.lowest_priority, *(g.pod_class.shape.priority for g in arrivals)])
    urgent = [index for index, group in enumerate(arrivals) if preempts_below(group) > lowest]
    if urgent and any(map(_Crowd(state, arrivals).may_shut_out, urgent)):
        return max(map(preempts_below, arrivals))
    return NO_EVICTION


def preempts_below(group: PodGroup) -> int:
    shape = group.pod_class.shape
    is_scheduled = group.allowed is None and not shape.constraints.node_name
    return shape.priority if shape.preempts and is_scheduled else NO_EVICTION


class _Crowd:
    """How full the groups could make the nodes before the first eviction."""

    def __init__(self, state: ClusterState, groups: Sequence[PodGroup]) -> None:
        self._state, self._groups = state, groups
        self._sizes = np.array([state.table.demand(group.pod_class.requests) for group in groups])

    @cached_property
    def _counts(self) -> Ints:
        """The most pods of each group on each node."""
        return np.array([self._most(group) for group in self._groups])

    def _nodes(self, group: PodGroup) -> Mask:
        stated = group.each if group.allowed is None else group.allowed
        nodes = self._state.eligible(group.pod_class) if stated is None else stated
        return nodes & self._state.reachable

    def _most(self, group: PodGroup) -> Ints:
        most = group.pods if group.each is None else 1
        return np.where(self._nodes(group), self._state.room(group.pod_class).clip(0, most), 0)

    def may_shut_out(self, index: int) -> bool:
        """Whether a pod of this group could find no node, where an eviction would give it one."""
        group = self._groups[index]
        rules, priority = (
            list(rules_for(self._state, group.pod_class)),
            group.pod_class.shape.priority,
        )
        if any(rule.others.lowest_priority < priority for rule in rules):
            return True
        nodes, has_free_choice = self._nodes(group), group.each is None and not rules
        if not nodes.any() or (has_free_choice and self._leaves_a_place(index)):
            return False
        if len(self._groups) > _MOST_GROUPS:
            return True
        full = (self._may_fill(node, index) for node in np.flatnonzero(nodes).tolist())
        return all(full) if has_free_choice else any(full)

    def _leaves_a_place(self, index: int) -> bool:
        """Count the places for such a pod on all its nodes, and the most that each pod takes."""
        group, wanted = self._groups[index], self._sizes[index]
        places = int(self._state.room(group.pod_class)[self._nodes(group)].sum())
        taken = (-(-self._sizes[:, wanted > 0] // wanted[wanted > 0])).max(axis=1).tolist()
        return places >= sum(g.pods * int(n) for g, n in zip(self._groups, taken, strict=True))

    def _may_fill(self, node: int, index: int) -> bool:
        counts = self._counts[:, node].tolist()
        own = self._groups[index]
        counts[index] = min(counts[index], own.pods - 1 if own.each is None else 0)
        free, rows = self._state.free[:, node].tolist(), self._sizes.T.tolist()
        return any(
            _may_leave_less(sizes[index], room, zip(sizes, counts, strict=True))
            for room, sizes in zip(free, rows, strict=True)
            if sizes[index]
        )


def _may_leave_less(wanted: int, free: int, pods: Iterable[tuple[int, int]]) -> bool:
    """Whether some of these pods, as sizes and counts, fit and leave less than is wanted."""
    pods = [(size, count) for size, count in pods if size and count]
    if free - sum(size * count for size, count in pods) >= wanted:
        return False
    sums = {0}
    for size, count in pods:
        if len(sums) * count > _MOST_SUMS:
            return True
        sums = {s + size * n for s in sums for n in range(count + 1) if s + size * n <= free}
    return free - max(sums, default=0) < wanted
