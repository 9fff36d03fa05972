"""Upgrades, as the Deployment, StatefulSet and DaemonSet controllers drive them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kuberoom.kube.rules.rollout import pace
from kuberoom.model.workload import Workload
from kuberoom.simulator.order import Order
from kuberoom.simulator.scheduler.filters import rules_for
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.controller_labels import class_ordinal
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup, one_on_each
from kuberoom.simulator.state.setup import Member

_NEW_BEFORE_OLD = 0.25


class Roll:
    """One workload on its way from the `old` classes to the `new` groups.

    `ready` of the `created` new pods have a node. `leaving` are old pods that are terminating,
    and still hold their room.
    """

    def __init__(
        self,
        workload: Workload,
        old: Sequence[PodClass],
        new: Sequence[PodGroup],
        state: ClusterState,
    ) -> None:
        self.workload, self.new = workload, [state.widened(group) for group in new if group.pods]
        self.old = {one: dict(spots) for one in old if (spots := state.spots(one))}
        self.replicas = sum(group.pods for group in self.new)
        self.old_count = sum(sum(spots.values()) for spots in self.old.values())
        self.surge, self.unavailable = pace(workload, self.replicas)
        # Pods that their controller does not roll are replaced all at once, if at all.
        self.recreates = workload.strategy.type != "RollingUpdate" or not self.replicas
        self.waits_for_exit = self.recreates or workload.behaviour == "statefulset"
        self.uncreated = list(self.new)
        self.leaving: list[tuple[PodClass, dict[int, int]]] = []
        self.created = self.ready = 0
        self.held_by_quota = False
        self.is_upgrade = bool(old)
        # A Deployment keeps its old ReplicaSet at size, and if its replicas rise scales that first.
        self._keeps_old = workload.behaviour == "deployment" and not self.recreates
        scales = self._keeps_old and self.old
        self.old_unplaced = max(0, self.replicas - self.old_count) if scales else 0
        self.old_count += self.old_unplaced
        self._old_pending = 0
        self._started: dict[PodClass, None] = {}

    @property
    def finished(self) -> bool:
        return self.ready == self.replicas and not self.old_count and not self.leaving

    @property
    def required(self) -> bool:
        return any(group.pod_class.required for group in self.new)

    def pending(self, state: ClusterState) -> list[PodGroup]:
        """Its new pods that wait for a node."""
        return [group for group in state.pending if group.pod_class in self._started]

    def next_pods(self, state: ClusterState) -> PodGroup:
        """The new pods that it needs next."""
        return (self.pending(state) or self.uncreated or self.new)[0]

    def widen(self, state: ClusterState) -> None:
        """Catch up with nodes that were added."""
        self.new = [state.widened(group) for group in self.new]
        self.uncreated = [state.widened(group) for group in self.uncreated]

    def adopt(self, pods: int) -> PodClass:
        """A DaemonSet's pods on new nodes are of the new revision, which is returned."""
        self.replicas += pods
        self.created += pods
        self.ready += pods
        self._started[self.new[0].pod_class] = None
        return self.new[0].pod_class

    def first_wave(self) -> list[PodGroup]:
        """The pods that it creates before any old one is gone."""
        room = self.replicas + self.surge - self.old_count
        return _take(list(self.new), 0 if self.recreates and self.old_count else room)

    def release(self, state: ClusterState) -> bool:
        """Let the terminating pods go."""
        for pod_class, spots in self.leaving:
            state.delete(pod_class, spots)
        released, self.leaving = bool(self.leaving), []
        return released

    def create(self, state: ClusterState, order: Order) -> bool:
        """Create the pods that the strategy and the quotas allow now."""
        before = self.created, self._old_pending
        # The old and the new ReplicaSet make their pods side by side, so either may be first.
        new_first = self.old_unplaced and order.random.random() < _NEW_BEFORE_OLD
        if new_first and order.number:
            self._create(state)
        if wanted := self.old_unplaced - self._old_pending:
            pod_class = next(iter(self.old))
            admitted = state.quotas.admits(pod_class, wanted)
            state.create(PodGroup(pod_class, admitted))
            self._old_pending += admitted
        self._create(state)
        return before != (self.created, self._old_pending)

    def _create(self, state: ClusterState) -> None:
        room = self.replicas + self.surge - self.old_count - self.created
        if (self.waits_for_exit and self.leaving) or (self.recreates and self.old_count):
            return
        while self.uncreated and room > 0:
            wanted = min(room, self.uncreated[0].pods)
            admitted = state.quotas.admits(self.uncreated[0].pod_class, wanted)
            for group in _take(self.uncreated, admitted):
                self._start(state, group)
            room -= admitted
            if admitted < wanted:
                self.held_by_quota = True
                return

    def _start(self, state: ClusterState, group: PodGroup) -> None:
        state.create(group)
        self.created += group.pods
        self._started[group.pod_class] = None

    def observe(self, state: ClusterState, evictions: list[Eviction]) -> list[Eviction]:
        """Catch up with the scheduler. Returns the evictions of pods that it is not rolling."""
        if self._old_pending:
            self._find_old_pods(state, evictions)
        others = []
        for eviction in evictions:
            if eviction.pod_class in self._started:
                self.created -= eviction.pods
                self._create_again(state, eviction)
            elif eviction.pod_class in self.old:
                self._lose_old_pods(eviction)
            else:
                others.append(eviction)
        if evictions or self.ready < self.created:
            self.ready = sum(map(state.count, self._started))
        return others

    def _find_old_pods(self, state: ClusterState, evictions: list[Eviction]) -> None:
        pod_class, held = next(iter(self.old.items()))
        added = Counter(state.spots(pod_class))
        for eviction in evictions:
            added[eviction.node] += eviction.pods * (eviction.pod_class is pod_class)
        for spots in (held, *(spots for one, spots in self.leaving if one is pod_class)):
            added.subtract(spots)
        for node, pods in (+added).items():
            if pods := min(pods, self._old_pending):
                held[node] = held.get(node, 0) + pods
                self._old_pending -= pods
                self.old_unplaced -= pods

    def _create_again(self, state: ClusterState, eviction: Eviction) -> None:
        self.uncreated.insert(0, PodGroup(eviction.pod_class, eviction.pods))

    def _lose_old_pods(self, eviction: Eviction) -> None:
        pod_class, node, pods, _ = eviction
        for spots in (spots for one, spots in self.leaving if one is pod_class):
            pods -= _subtract(spots, node, pods)
        pods = _subtract(self.old[pod_class], node, pods)
        if self._keeps_old:
            self.old_unplaced += pods
        else:
            self.old_count -= pods

    def retire(self, state: ClusterState, order: Order) -> bool:
        """Stop the old pods that the ready new ones allow to go."""
        before, available = self.old_count, self.replicas - self.unavailable
        self._drop_unplaced(self.old_count + self.ready - available, state)
        self._retire_down_to(available, state, order)
        return self.old_count != before

    def _drop_unplaced(self, most: int, state: ClusterState) -> None:
        """Old pods that have no node are the first to go."""
        dropped = max(0, min(most, self.old_unplaced))
        self.old_unplaced -= dropped
        self.old_count -= dropped
        if (deleted := self._old_pending - self.old_unplaced) > 0:
            self._old_pending -= deleted
            state.delete_pending(next(iter(self.old)), deleted)

    def _retire_down_to(self, available: int, state: ClusterState, order: Order) -> None:
        if self.workload.strategy.all_at_once and self.ready < self.replicas:
            return
        spare = self.old_count + self.ready - available
        count = self.old_count if self.recreates else min(spare, self.old_count)
        if count <= 0:
            return
        chosen: dict[PodClass, dict[int, int]] = {}
        for pod_class, node, pods in self._in_order_of_removal(state, order, count):
            chosen.setdefault(pod_class, {})[node] = min(pods, count)
            count -= pods
            if count <= 0:
                break
        for pod_class, spots in chosen.items():
            self._terminate(pod_class, spots)

    def _in_order_of_removal(
        self, state: ClusterState, order: Order, count: int
    ) -> list[tuple[PodClass, int, int]]:
        spots = [(c, node, pods) for c, held in self.old.items() for node, pods in held.items()]
        if count == self.old_count:
            return spots
        order.random.shuffle(spots)
        if self.workload.behaviour == "statefulset":
            return sorted(spots, key=lambda spot: -class_ordinal(spot[0]))
        # A ReplicaSet first removes the pods that share a node with others of their Deployment.
        first, *others = (state.spots(group.pod_class) for group in self.new)
        fresh = sum(map(Counter, others), Counter(first)) if others else first
        return sorted(spots, key=lambda spot: -spot[2] - fresh.get(spot[1], 0))

    def _terminate(self, pod_class: PodClass, spots: dict[int, int]) -> None:
        for node, pods in spots.items():
            self.old_count -= _subtract(self.old[pod_class], node, pods)
        self.leaving.append((pod_class, spots))

    def skip_ahead(self, state: ClusterState, order: Order) -> bool:
        """Finish in place a long upgrade that is not waiting and whose pods can only fit again."""
        if self.old_unplaced or self.ready < self.created or len(self.uncreated) != 1:
            return False
        self._retire_down_to(self.replicas, state, order)
        pod_class, pods, *_ = self.uncreated[0]
        roomy = state.eligible(pod_class) & (state.free >= 0).all(axis=0)
        if (
            pods == self.old_count
            and not (self._holding(state) & ~roomy).any()
            and all(_interchangeable(old, pod_class) for old in self.old)
            and self._can_swap(state, pod_class)
        ):
            for old, spots in self.old.items():
                state.remove(old, spots)
                state.add(pod_class, spots)
            self.old, self.uncreated, self.old_count = {old: {} for old in self.old}, [], 0
            self.created = self.ready = self.replicas
            self._started[pod_class] = None
            return True
        return False

    def _holding(self, state: ClusterState) -> Mask:
        """The nodes of the old pods that are not yet terminating."""
        holding = ~state.table.everywhere
        for spots in self.old.values():
            holding[list(spots)] = True
        return holding

    def _can_swap(self, state: ClusterState, pod_class: PodClass) -> bool:
        constraints = pod_class.shape.constraints
        return (
            not self.held_by_quota
            and not (constraints.affinity or constraints.spread)
            and (not self.surge or not list(rules_for(state, pod_class)))
        )


class DaemonRoll(Roll):
    """A DaemonSet replaces its pod on each node, a few nodes at a time."""

    def first_wave(self) -> list[PodGroup]:
        return _take(list(self.new), self.surge)

    def _create(self, state: ClusterState) -> None:
        if not self.uncreated:
            return
        pod_class, _, nodes, *_ = self.uncreated[0]
        assert nodes is not None
        busy = self._holding(state)
        for _, spots in () if self.surge else self.leaving:
            busy[list(spots)] = True
        surging = np.flatnonzero(nodes & busy)[: max(0, self.surge - self.created + self.ready)]
        wanted = np.concatenate([np.flatnonzero(nodes & ~busy), surging])
        admitted = wanted[: state.quotas.admits(pod_class, len(wanted))]
        self.held_by_quota |= len(admitted) < len(wanted)
        if len(admitted):
            chosen = state.table.mask(admitted.tolist())
            self._start(state, one_on_each(pod_class, chosen))
            rest = one_on_each(pod_class, nodes & ~chosen)
            self.uncreated = [rest] if rest.pods else []

    def _create_again(self, state: ClusterState, eviction: Eviction) -> None:
        nodes = state.table.mask([eviction.node])
        for group in self.uncreated:
            nodes |= group.each if group.each is not None else False
        self.uncreated = [one_on_each(eviction.pod_class, nodes)]

    def _retire_down_to(self, available: int, state: ClusterState, order: Order) -> None:
        holding = self._holding(state)
        awaited = ~state.table.everywhere
        for group in (*self.uncreated, *self.pending(state)):
            awaited |= group.each if group.each is not None else False
        down = int(np.count_nonzero(awaited & ~holding))
        allowance = self.replicas if self.recreates else max(0, self.replicas - available - down)
        going = {*np.flatnonzero(holding & ~awaited).tolist()}
        going |= {*np.flatnonzero(holding & awaited)[:allowance].tolist()}
        for pod_class, held in self.old.items():
            if spots := {node: held[node] for node in going if node in held}:
                self._terminate(pod_class, spots)

    def _can_swap(self, state: ClusterState, pod_class: PodClass) -> bool:
        # With a surge, each node needs room of its own, whatever the others had.
        roomy = not self.surge or not (self._holding(state) & ~state.fits(pod_class)).any()
        return roomy and super()._can_swap(state, pod_class)


def start_roll(
    workload: Workload, old: Sequence[PodClass], new: Sequence[PodGroup], state: ClusterState
) -> Roll:
    return (DaemonRoll if workload.behaviour == "daemonset" else Roll)(workload, old, new, state)


def start_upgrade(member: Member, state: ClusterState) -> Roll:
    old = member.running or [group.pod_class for group in member.to_replace]
    new = [_on_added_nodes(group, old, state) for group in member.upgraded]
    return start_roll(member.workload, old, new, state)


def _on_added_nodes(group: PodGroup, old: Sequence[PodClass], state: ClusterState) -> PodGroup:
    """A DaemonSet also rolls on the nodes that were added since the group was made."""
    if group.each is None or len(group.each) == len(state.alive):
        return group
    added = state.per_node(old)[len(group.each) :] > 0
    return one_on_each(group.pod_class, np.append(group.each, added))


def _subtract(spots: dict[int, int], node: int, most: int) -> int:
    """Take up to so many pods off the node, and return how many that was."""
    if spots.get(node, 0) <= most:
        return spots.pop(node, 0)
    spots[node] -= most
    return most


def _take(groups: list[PodGroup], count: int) -> list[PodGroup]:
    """Remove so many pods from the front of the list, and return them."""
    taken = []
    while groups and count > 0:
        group = groups[0]
        pods = min(count, group.pods)
        each = rest = group.each
        if group.each is not None:
            each = group.each & (np.cumsum(group.each) <= pods)
            rest = group.each & ~each
        taken.append(PodGroup(group.pod_class, pods, each))
        groups[:1] = (
            [PodGroup(group.pod_class, group.pods - pods, rest)] if pods < group.pods else []
        )
        count -= pods
    return taken


def _interchangeable(old: PodClass, new: PodClass) -> bool:
    before, after = old.shape.constraints, new.shape.constraints
    same_size = (
        old.requests == new.requests and old.shape.resources.limits == new.shape.resources.limits
    )
    return same_size and (before.host_ports, before.anti_affinity) == (
        after.host_ports,
        after.anti_affinity,
    )
