"""Upgrades played out as the controllers drive them, until they finish or nothing can move."""

from collections.abc import Sequence

import numpy as np

from kuberoom.kube.rules.rollout import pace
from kuberoom.model.workload import Workload
from kuberoom.simulator.scheduler.filters import rules_for
from kuberoom.simulator.scheduler.scheduler import Scheduler
from kuberoom.simulator.state.cluster import ClusterState, PodGroup, Spots
from kuberoom.simulator.state.nodes import Mask
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.quotas import QuotaUsage
from kuberoom.simulator.state.setup import Member

_ROUNDS_BEFORE_SKIPPING = 30


class Roll:
    """One workload on its way from the `old` cohorts to the `new` groups."""

    def __init__(
        self,
        workload: Workload,
        old: Sequence[PodClass],
        new: Sequence[PodGroup],
        state: ClusterState,
    ) -> None:
        self.workload, self.new = workload, [group for group in new if group.pods]
        self.old = {
            pod_class: dict(spots) for pod_class in old if (spots := state.spots(pod_class))
        }
        self.replicas = sum(group.pods for group in self.new)
        self.old_count = sum(sum(spots.values()) for spots in self.old.values())
        self.surge, self.unavailable = pace(workload, self.replicas)
        # Pods that their controller does not roll are replaced all at once, if at all.
        self.recreates = workload.strategy.type != "RollingUpdate" or not self.replicas
        self.waits_for_exit = self.recreates or workload.behaviour == "statefulset"
        self.uncreated = list(self.new)
        self.pending: list[PodGroup] = []
        self.leaving: list[tuple[PodClass, Spots]] = []
        self.created = self.ready = 0
        self.held_by_quota = False
        self.is_upgrade = bool(old)
        # A Deployment whose replicas rise first scales its old ReplicaSet up, and only then rolls.
        scales = workload.behaviour == "deployment" and self.old and not self.recreates
        self.old_unplaced = max(0, self.replicas - self.old_count) if scales else 0
        self.old_count += self.old_unplaced
        self._old_pending = 0

    @property
    def finished(self) -> bool:
        return self.ready == self.replicas and not self.old_count and not self.leaving

    def first_wave(self) -> list[PodGroup]:
        """The pods that it creates before any old one is gone."""
        room = self.replicas + self.surge - self.old_count
        return _take(list(self.new), 0 if self.recreates and self.old_count else room)

    def release(self, state: ClusterState, quotas: QuotaUsage) -> bool:
        """Let the terminating pods go."""
        for pod_class, spots in self.leaving:
            state.remove(pod_class, spots)
            quotas.add(pod_class, -sum(spots.values()))
        released, self.leaving = bool(self.leaving), []
        return released

    def advance(self, state: ClusterState, quotas: QuotaUsage, scheduler: Scheduler) -> bool:
        """Create, schedule and scale down once. Says whether anything changed."""
        before = self.created, self.ready, self.old_count, self.old_unplaced
        self._fill(state, quotas, scheduler)
        available = self.replicas - self.unavailable
        self._drop_unplaced(self.old_count + self.ready - available, quotas)
        self._retire_down_to(available, state, scheduler)
        return before != (self.created, self.ready, self.old_count, self.old_unplaced)

    def _fill(self, state: ClusterState, quotas: QuotaUsage, scheduler: Scheduler) -> None:
        if self.old_unplaced:
            self._add_old_pods(state, quotas, scheduler)
        self._create(state, quotas)
        waiting = sum(group.pods for group in self.pending)
        left = (scheduler.place(state, group) for group in self.pending)
        self.pending = [group for group in left if group.pods]
        self.ready += waiting - sum(group.pods for group in self.pending)

    def _add_old_pods(self, state: ClusterState, quotas: QuotaUsage, scheduler: Scheduler) -> None:
        pod_class = next(iter(self.old))
        admitted = quotas.admits(pod_class, self.old_unplaced - self._old_pending)
        quotas.add(pod_class, admitted)
        waiting, before = self._old_pending + admitted, dict(state.spots(pod_class))
        self._old_pending = scheduler.place(state, PodGroup(pod_class, waiting)).pods
        self.old_unplaced -= waiting - self._old_pending
        for node, pods in state.spots(pod_class).items():
            if added := pods - before.get(node, 0):
                self.old[pod_class][node] = self.old[pod_class].get(node, 0) + added

    def _drop_unplaced(self, most: int, quotas: QuotaUsage) -> None:
        """Old pods that have no node are the first to go."""
        dropped = max(0, min(most, self.old_unplaced))
        self.old_unplaced -= dropped
        self.old_count -= dropped
        if (deleted := self._old_pending - self.old_unplaced) > 0:
            self._old_pending -= deleted
            quotas.add(next(iter(self.old)), -deleted)

    def _create(self, state: ClusterState, quotas: QuotaUsage) -> None:
        room = self.replicas + self.surge - self.old_count - self.created
        if (self.waits_for_exit and self.leaving) or (self.recreates and self.old_count):
            return
        while self.uncreated and room > 0:
            wanted = min(room, self.uncreated[0].pods)
            admitted = quotas.admits(self.uncreated[0].pod_class, wanted)
            self._start(_take(self.uncreated, admitted), quotas)
            room -= admitted
            if admitted < wanted:
                self.held_by_quota = True
                return

    def _start(self, groups: list[PodGroup], quotas: QuotaUsage) -> None:
        for group in groups:
            quotas.add(group.pod_class, group.pods)
            self.created += group.pods
            last = self.pending[-1] if self.pending else None
            if last and last.pod_class is group.pod_class and group.each is None:
                self.pending[-1] = last._replace(pods=last.pods + group.pods)
            else:
                self.pending.append(group)

    def _retire_down_to(self, available: int, state: ClusterState, scheduler: Scheduler) -> None:
        if self.workload.strategy.all_at_once and self.ready < self.replicas:
            return
        spare = self.old_count + self.ready - available
        count = self.old_count if self.recreates else min(spare, self.old_count)
        if count <= 0:
            return
        chosen: dict[PodClass, dict[int, int]] = {}
        for pod_class, node, pods in self._in_order_of_removal(state, scheduler, count):
            chosen.setdefault(pod_class, {})[node] = min(pods, count)
            count -= pods
            if count <= 0:
                break
        for pod_class, spots in chosen.items():
            self._terminate(pod_class, spots)

    def _in_order_of_removal(
        self, state: ClusterState, scheduler: Scheduler, count: int
    ) -> list[tuple[PodClass, int, int]]:
        spots = [(c, node, pods) for c, held in self.old.items() for node, pods in held.items()]
        if count == self.old_count:
            return spots
        scheduler.random.shuffle(spots)
        if self.workload.behaviour == "statefulset":
            return sorted(spots, key=lambda spot: -_ordinal(spot[0]))
        # A ReplicaSet first removes the pods that share a node with others of their Deployment.
        fresh = [state.spots(group.pod_class) for group in self.new]
        return sorted(spots, key=lambda s: -s[2] - sum(held.get(s[1], 0) for held in fresh))

    def _terminate(self, pod_class: PodClass, spots: Spots) -> None:
        held = self.old[pod_class]
        for node, pods in spots.items():
            held[node] -= pods
            self.old_count -= pods
            if not held[node]:
                del held[node]
        self.leaving.append((pod_class, spots))

    def skip_ahead(self, state: ClusterState, quotas: QuotaUsage, scheduler: Scheduler) -> None:
        """Finish in place a long upgrade that is not waiting and whose pods can only fit again."""
        if self.old_unplaced:
            return
        self.release(state, quotas)
        self._fill(state, quotas, scheduler)
        self._retire_down_to(self.replicas, state, scheduler)
        if self.pending or len(self.uncreated) != 1 or self.uncreated[0].pods != self.old_count:
            return
        pod_class = self.uncreated[0].pod_class
        occupied = self._holding(state)
        roomy = state.table.eligible(pod_class) & (state.free >= 0).all(axis=0)
        if (occupied & ~roomy).any() or not all(_interchangeable(c, pod_class) for c in self.old):
            return
        if not self._can_swap(state, pod_class):
            return
        for old, spots in self.old.items():
            state.remove(old, spots)
            state.add(pod_class, spots)
        self.old, self.uncreated, self.old_count = {}, [], 0
        self.created = self.ready = self.replicas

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

    def _create(self, state: ClusterState, quotas: QuotaUsage) -> None:
        if not self.uncreated:
            return
        pod_class, pods, nodes, *_ = self.uncreated[0]
        assert nodes is not None
        busy = self._holding(state)
        for _, spots in () if self.surge else self.leaving:
            busy[list(spots)] = True
        surging = np.flatnonzero(nodes & busy)[: max(0, self.surge - self.created + self.ready)]
        wanted = np.concatenate([np.flatnonzero(nodes & ~busy), surging])
        admitted = wanted[: quotas.admits(pod_class, len(wanted))]
        self.held_by_quota |= len(admitted) < len(wanted)
        if len(admitted):
            chosen = ~state.table.everywhere
            chosen[admitted] = True
            self._start([PodGroup(pod_class, len(admitted), chosen)], quotas)
            rest = PodGroup(pod_class, pods - len(admitted), nodes & ~chosen)
            self.uncreated = [rest] if rest.pods else []

    def _retire_down_to(self, available: int, state: ClusterState, scheduler: Scheduler) -> None:
        holding = self._holding(state)
        awaited = ~state.table.everywhere
        for group in (*self.uncreated, *self.pending):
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
    return start_roll(member.workload, old, member.upgraded, state)


def play(
    rolls: Sequence[Roll], state: ClusterState, quotas: QuotaUsage, scheduler: Scheduler
) -> list[Roll]:
    """Drive the rolls together, and return those that are stuck.

    In run 0 old pods are gone at once; in later runs they may hold their room for a while.
    """
    active, lingering = list(rolls), (0.0, 0.8, 0.4)[scheduler.run % 3]
    moved, rounds = True, 0
    while active := [roll for roll in active if not roll.finished]:
        rounds += 1
        scheduler.random.shuffle(active)
        due = [r for r in active if not moved or scheduler.random.random() >= lingering]
        released = [roll.release(state, quotas) for roll in due]
        advanced = [roll.advance(state, quotas, scheduler) for roll in active]
        if not (moved or any(released) or any(advanced)):
            break
        moved = any(released) or any(advanced)
        if rounds % _ROUNDS_BEFORE_SKIPPING == 0:
            for roll in active:
                roll.skip_ahead(state, quotas, scheduler)
            moved = True
    return sorted(active, key=lambda roll: roll.workload.key)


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


def _ordinal(pod_class: PodClass) -> int:
    name = pod_class.labels.get("statefulset.kubernetes.io/pod-name") or "".join(
        pod_class.claims[-1:]
    )
    suffix = name.rpartition("-")[2]
    return int(suffix) if suffix.isdecimal() else 2**31


def _interchangeable(old: PodClass, new: PodClass) -> bool:
    before, after = old.shape.constraints, new.shape.constraints
    same_size = (
        old.requests == new.requests and old.shape.resources.limits == new.shape.resources.limits
    )
    return same_size and (before.host_ports, before.anti_affinity) == (
        after.host_ports,
        after.anti_affinity,
    )
