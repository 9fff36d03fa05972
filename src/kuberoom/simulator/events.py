"""The things that a scenario can do to a cluster. Nodes are given by their positions."""

from collections.abc import Sequence
from typing import NamedTuple

from kuberoom.model.cluster import Node
from kuberoom.simulator.controllers.replacement import displaced
from kuberoom.simulator.controllers.rolling import start_roll, start_upgrade
from kuberoom.simulator.run import Run, all_pods_run
from kuberoom.simulator.scheduler.queue import as_they_arrive
from kuberoom.simulator.state.cluster import Eviction
from kuberoom.simulator.state.pod_classes import PodGroup, one_on_each
from kuberoom.simulator.state.setup import Member


class CreatePods(NamedTuple):
    """All at once, and whatever the quotas say: those are checked before any order is tried."""

    groups: Sequence[PodGroup]

    def apply(self, run: Run) -> None:
        state, waiting = run.state, []
        for group in self.groups:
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


class AddNodes(NamedTuple):
    """New nodes join, and each of these DaemonSets that selects them gets a pod there."""

    nodes: Sequence[Node]
    daemons: Sequence[Member]

    def apply(self, run: Run) -> None:
        state = run.state
        added = state.add_nodes(self.nodes)
        for member in self.daemons:
            state.create(one_on_each(member.current, added & state.eligible(member.current)))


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


class FailNodes(NamedTuple):
    """The nodes stop answering but stay listed, and their pods are wanted elsewhere."""

    nodes: Sequence[int]

    def apply(self, run: Run) -> None:
        still_up = [node for node in self.nodes if run.state.reachable[node]]
        run.state.fail_nodes(run.state.table.mask(self.nodes))
        _queue_elsewhere(run, still_up)


class RemoveNodes(NamedTuple):
    """The nodes are deleted, and their pods are wanted elsewhere."""

    nodes: Sequence[int]

    def apply(self, run: Run) -> None:
        still_up = [node for node in self.nodes if run.state.reachable[node]]
        run.state.remove_nodes(run.state.table.mask(self.nodes))
        _queue_elsewhere(run, still_up)


def _queue_elsewhere(run: Run, nodes: Sequence[int]) -> None:
    """Each replacement takes over its pod's share of the quotas."""
    state = run.state
    moving = [group for node in nodes for group in displaced(state, node)]
    # A daemon's pod that waited for one of these nodes is no longer wanted.
    waiting, state.pending = state.pending, []
    for group in waiting:
        each = None if group.each is None else group.each & state.reachable
        moving.append(group if each is None else one_on_each(group.pod_class, each))
    state.pending = [group for group in as_they_arrive(state, moving, run.order) if group.pods]
