"""The things that a scenario can do to a cluster. Nodes are given by their positions."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from kuberoom.kube.rules.zones import halts_evictions, zone_name
from kuberoom.simulator.controllers.replacement import displaced, waits_for_deletion
from kuberoom.simulator.controllers.rolling import start_roll, start_upgrade
from kuberoom.simulator.run import Run, all_pods_run
from kuberoom.simulator.scheduler.queue import as_they_arrive, merged
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.pod_classes import PodGroup, one_on_each
from kuberoom.simulator.state.setup import Member

# From this many on, the pods of a class that leave different nodes arrive together.
_MANY_GROUPS = 1000


class CreatePods(NamedTuple):
    """All at once, and whatever the quotas say: those are checked before any order is tried."""

    groups: Sequence[PodGroup]

    def apply(self, run: Run) -> None:
        state, waiting = run.state, []
        for group in map(state.widened, self.groups):
            state.quotas.add(group.pod_class, group.pods)
            if group.home:
                state.add(group.pod_class, group.home)
                group = group._replace(pods=group.pods - sum(group.home.values()), home=None)
            waiting.append(group)
        for group in as_they_arrive(state, waiting, run.order):
            state.enqueue(group)


class Upgrade(NamedTuple):
    """Replace the pods of `members` by their strategies, while `installs` get their first pods."""

    members: Sequence[Member]
    installs: Sequence[Member] = ()

    def apply(self, run: Run) -> None:
        rolls = [start_upgrade(member, run.state) for member in self.members]
        rolls += [start_roll(m.workload, [], m.missing, run.state) for m in self.installs]
        run.controllers.start(rolls)


class WaitUntilDone:
    """The events after this one happen only once all pods run."""

    def apply(self, run: Run) -> None:
        run.stopped = not all_pods_run(run.settle())


class Cordon(NamedTuple):
    nodes: Sequence[int]

    def apply(self, run: Run) -> None:
        run.state.cordon(run.state.table.mask(self.nodes))


class EvictPods(NamedTuple):
    """Their controllers then replace them. No disruption budget is asked."""

    evictions: Sequence[Eviction]

    def apply(self, run: Run) -> None:
        for eviction in self.evictions:
            run.state.evict(eviction)


class LoseZones(NamedTuple):
    """No new node starts there."""

    zones: frozenset[str]

    def apply(self, run: Run) -> None:
        run.state.lost_zones |= self.zones


class FailNodes(NamedTuple):
    """The nodes stop answering but stay listed, and most of their pods are wanted elsewhere."""

    nodes: Sequence[int]

    def apply(self, run: Run) -> None:
        state, moving = run.state, list[PodGroup]()
        halted, stays = never_tainted(state, self.nodes), cache(waits_for_deletion)
        for node in (node for node in self.nodes if state.reachable[node]):
            for group in displaced(state, node):
                waits = node in halted or stays(group.pod_class)
                (run.held.setdefault(node, []) if waits else moving).append(group)
        state.fail_nodes(state.table.mask(self.nodes))
        _queue_elsewhere(run, moving)


def never_tainted(state: ClusterState, failed: Sequence[int]) -> set[int]:
    """Those of the failed nodes whose pods the node controller does not evict."""
    nodes, halted = state.table.nodes, set[int]()
    if len(failed) > 1:
        listed = [nodes[node] for node in state.alive.nonzero()[0].tolist()]
        sizes = Counter(map(zone_name, listed))
        lost = {*(nodes[node] for node in failed), *(node for node in listed if not node.ready)}
        down = Counter(map(zone_name, lost))
        zones = {zone for zone in down if halts_evictions(down[zone], sizes[zone])}
        halted = {node for node in failed if zone_name(nodes[node]) in zones}
    return halted


class RemoveNodes(NamedTuple):
    """The nodes are deleted, and the pods that are still theirs are wanted elsewhere."""

    nodes: Sequence[int]

    def apply(self, run: Run) -> None:
        state, moving = run.state, list[PodGroup]()
        for node in self.nodes:
            moving += displaced(state, node) if state.reachable[node] else run.held.pop(node, [])
        state.remove_nodes(state.table.mask(self.nodes))
        _queue_elsewhere(run, moving)


def _queue_elsewhere(run: Run, moving: list[PodGroup]) -> None:
    """Each replacement takes over its pod's share of the quotas."""
    state = run.state
    # A daemon's pod that waited for one of these nodes is no longer wanted.
    waiting, state.pending = state.pending, []
    for group in waiting:
        each = None if group.each is None else group.each & state.reachable
        moving.append(group if each is None else one_on_each(group.pod_class, each))
    moving = merged(moving) if len(moving) > _MANY_GROUPS else moving
    state.pending = [group for group in as_they_arrive(state, moving, run.order) if group.pods]
