"""Upgrades played out as the controllers drive them, until they finish or nothing can move."""

from collections.abc import Sequence

import numpy as np

from kuberoom.kube.rules.rollout import pace
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.pod_classes import Cohort
from kuberoom.simulator.scheduler.filters import rules_for
from kuberoom.simulator.state.nodes import Mask
from kuberoom.simulator.state.setup import Target
from kuberoom.simulator.state.quotas import Ledger
from kuberoom.simulator.scheduler.scheduler import Scheduler
from kuberoom.simulator.state.cluster import Group, Spots, State

_ROUNDS_BEFORE_SKIPPING = 30


class Roll:
    """One workload on its way from the `old` cohorts to the `new` groups."""

    def __init__(
        self, workload: Workload, old: Sequence[Cohort], new: Sequence[Group], state: State
    ) -> None:
        self.workload, self.new = workload, [group for group in new if group.pods]
        self.old = {cohort: dict(spots) for cohort in old if (spots := state.spots(cohort))}
        self.replicas = sum(group.pods for group in self.new)
        self.old_count = sum(sum(spots.values()) for spots in self.old.values())
        self.surge, self.unavailable = pace(workload, self.replicas)
        # Pods that their controller does not roll are replaced all at once, if at all.
        self.recreates = workload.strategy.type != "RollingUpdate" or not self.replicas
        self.waits_for_exit = self.recreates or workload.behaviour == "statefulset"
        self.uncreated = list(self.new)
        self.pending: list[Group] = []
        self.leaving: list[tuple[Cohort, Spots]] = []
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

    def first_wave(self) -> list[Group]:
        """The pods that it creates before any old one is gone."""
        room = self.replicas + self.surge - self.old_count
        return _take(list(self.new), 0 if self.recreates and self.old_count else room)

    def release(self, state: State, ledger: Ledger) -> bool:
        """Let the terminating pods go."""
        for cohort, spots in self.leaving:
            state.remove(cohort, spots)
            ledger.add(cohort, -sum(spots.values()))
        released, self.leaving = bool(self.leaving), []
        return released

    def advance(self, state: State, ledger: Ledger, scheduler: Scheduler) -> bool:
        """Create, schedule and scale down once. Says whether anything changed."""
        before = self.created, self.ready, self.old_count, self.old_unplaced
        self._fill(state, ledger, scheduler)
        available = self.replicas - self.unavailable
        self._drop_unplaced(self.old_count + self.ready - available, ledger)
        self._retire_down_to(available, state, scheduler)
        return before != (self.created, self.ready, self.old_count, self.old_unplaced)

    def _fill(self, state: State, ledger: Ledger, scheduler: Scheduler) -> None:
        if self.old_unplaced:
            self._add_old_pods(state, ledger, scheduler)
        self._create(state, ledger)
        waiting = sum(group.pods for group in self.pending)
        left = (scheduler.place(state, group) for group in self.pending)
        self.pending = [group for group in left if group.pods]
        self.ready += waiting - sum(group.pods for group in self.pending)

    def _add_old_pods(self, state: State, ledger: Ledger, scheduler: Scheduler) -> None:
        cohort = next(iter(self.old))
        admitted = ledger.admits(cohort, self.old_unplaced - self._old_pending)
        ledger.add(cohort, admitted)
        waiting, before = self._old_pending + admitted, dict(state.spots(cohort))
        self._old_pending = scheduler.place(state, Group(cohort, waiting)).pods
        self.old_unplaced -= waiting - self._old_pending
        for node, pods in state.spots(cohort).items():
            if added := pods - before.get(node, 0):
                self.old[cohort][node] = self.old[cohort].get(node, 0) + added

    def _drop_unplaced(self, most: int, ledger: Ledger) -> None:
        """Old pods that have no node are the first to go."""
        dropped = max(0, min(most, self.old_unplaced))
        self.old_unplaced -= dropped
        self.old_count -= dropped
        if (deleted := self._old_pending - self.old_unplaced) > 0:
            self._old_pending -= deleted
            ledger.add(next(iter(self.old)), -deleted)

    def _create(self, state: State, ledger: Ledger) -> None:
        room = self.replicas + self.surge - self.old_count - self.created
        if (self.waits_for_exit and self.leaving) or (self.recreates and self.old_count):
            return
        while self.uncreated and room > 0:
            wanted = min(room, self.uncreated[0].pods)
            admitted = ledger.admits(self.uncreated[0].cohort, wanted)
            self._start(_take(self.uncreated, admitted), ledger)
            room -= admitted
            if admitted < wanted:
                self.held_by_quota = True
                return

    def _start(self, groups: list[Group], ledger: Ledger) -> None:
        for group in groups:
            ledger.add(group.cohort, group.pods)
            self.created += group.pods
            last = self.pending[-1] if self.pending else None
            if last and last.cohort is group.cohort and group.each is None:
                self.pending[-1] = last._replace(pods=last.pods + group.pods)
            else:
                self.pending.append(group)

    def _retire_down_to(self, available: int, state: State, scheduler: Scheduler) -> None:
        if self.workload.strategy.all_at_once and self.ready < self.replicas:
            return
        spare = self.old_count + self.ready - available
        count = self.old_count if self.recreates else min(spare, self.old_count)
        if count <= 0:
            return
        chosen: dict[Cohort, dict[int, int]] = {}
        for cohort, node, pods in self._in_order_of_removal(state, scheduler, count):
            chosen.setdefault(cohort, {})[node] = min(pods, count)
            count -= pods
            if count <= 0:
                break
        for cohort, spots in chosen.items():
            self._terminate(cohort, spots)

    def _in_order_of_removal(
        self, state: State, scheduler: Scheduler, count: int
    ) -> list[tuple[Cohort, int, int]]:
        spots = [(c, node, pods) for c, held in self.old.items() for node, pods in held.items()]
        if count == self.old_count:
            return spots
        scheduler.random.shuffle(spots)
        if self.workload.behaviour == "statefulset":
            return sorted(spots, key=lambda spot: -_ordinal(spot[0]))
        # A ReplicaSet first removes the pods that share a node with others of their Deployment.
        fresh = [state.spots(group.cohort) for group in self.new]
        return sorted(spots, key=lambda s: -s[2] - sum(held.get(s[1], 0) for held in fresh))

    def _terminate(self, cohort: Cohort, spots: Spots) -> None:
        held = self.old[cohort]
        for node, pods in spots.items():
            held[node] -= pods
            self.old_count -= pods
            if not held[node]:
                del held[node]
        self.leaving.append((cohort, spots))

    def skip_ahead(self, state: State, ledger: Ledger, scheduler: Scheduler) -> None:
        """Finish in place a long upgrade that is not waiting and whose pods can only fit again."""
        if self.old_unplaced:
            return
        self.release(state, ledger)
        self._fill(state, ledger, scheduler)
        self._retire_down_to(self.replicas, state, scheduler)
        if self.pending or len(self.uncreated) != 1 or self.uncreated[0].pods != self.old_count:
            return
        cohort = self.uncreated[0].cohort
        occupied = self._holding(state)
        roomy = state.grid.eligible(cohort) & (state.free >= 0).all(axis=0)
        if (occupied & ~roomy).any() or not all(_interchangeable(c, cohort) for c in self.old):
            return
        if not self._can_swap(state, cohort):
            return
        for old, spots in self.old.items():
            state.remove(old, spots)
            state.add(cohort, spots)
        self.old, self.uncreated, self.old_count = {}, [], 0
        self.created = self.ready = self.replicas

    def _holding(self, state: State) -> Mask:
        """The nodes of the old pods that are not yet terminating."""
        holding = ~state.grid.everywhere
        for spots in self.old.values():
            holding[list(spots)] = True
        return holding

    def _can_swap(self, state: State, cohort: Cohort) -> bool:
        constraints = cohort.shape.constraints
        return (
            not self.held_by_quota
            and not (constraints.affinity or constraints.spread)
            and (not self.surge or not list(rules_for(state, cohort)))
        )


class DaemonRoll(Roll):
    """A DaemonSet replaces its pod on each node, a few nodes at a time."""

    def first_wave(self) -> list[Group]:
        return _take(list(self.new), self.surge)

    def _create(self, state: State, ledger: Ledger) -> None:
        if not self.uncreated:
            return
        cohort, pods, nodes, *_ = self.uncreated[0]
        assert nodes is not None
        busy = self._holding(state)
        for _, spots in () if self.surge else self.leaving:
            busy[list(spots)] = True
        surging = np.flatnonzero(nodes & busy)[: max(0, self.surge - self.created + self.ready)]
        wanted = np.concatenate([np.flatnonzero(nodes & ~busy), surging])
        admitted = wanted[: ledger.admits(cohort, len(wanted))]
        self.held_by_quota |= len(admitted) < len(wanted)
        if len(admitted):
            chosen = ~state.grid.everywhere
            chosen[admitted] = True
            self._start([Group(cohort, len(admitted), chosen)], ledger)
            rest = Group(cohort, pods - len(admitted), nodes & ~chosen)
            self.uncreated = [rest] if rest.pods else []

    def _retire_down_to(self, available: int, state: State, scheduler: Scheduler) -> None:
        holding = self._holding(state)
        awaited = ~state.grid.everywhere
        for group in (*self.uncreated, *self.pending):
            awaited |= group.each if group.each is not None else False
        down = int(np.count_nonzero(awaited & ~holding))
        allowance = self.replicas if self.recreates else max(0, self.replicas - available - down)
        going = {*np.flatnonzero(holding & ~awaited).tolist()}
        going |= {*np.flatnonzero(holding & awaited)[:allowance].tolist()}
        for cohort, held in self.old.items():
            if spots := {node: held[node] for node in going if node in held}:
                self._terminate(cohort, spots)

    def _can_swap(self, state: State, cohort: Cohort) -> bool:
        # With a surge, each node needs room of its own, whatever the others had.
        roomy = not self.surge or not (self._holding(state) & ~state.fits(cohort)).any()
        return roomy and super()._can_swap(state, cohort)


def start_roll(
    workload: Workload, old: Sequence[Cohort], new: Sequence[Group], state: State
) -> Roll:
    return (DaemonRoll if workload.behaviour == "daemonset" else Roll)(workload, old, new, state)


def start_upgrade(target: Target, state: State) -> Roll:
    old = target.running or [group.cohort for group in target.to_replace]
    return start_roll(target.workload, old, target.upgraded, state)


def play(rolls: Sequence[Roll], state: State, ledger: Ledger, scheduler: Scheduler) -> list[Roll]:
    """Drive the rolls together, and return those that are stuck.

    In run 0 old pods are gone at once; in later runs they may hold their room for a while.
    """
    active, lingering = list(rolls), (0.0, 0.8, 0.4)[scheduler.run % 3]
    moved, rounds = True, 0
    while active := [roll for roll in active if not roll.finished]:
        rounds += 1
        scheduler.random.shuffle(active)
        due = [r for r in active if not moved or scheduler.random.random() >= lingering]
        released = [roll.release(state, ledger) for roll in due]
        advanced = [roll.advance(state, ledger, scheduler) for roll in active]
        if not (moved or any(released) or any(advanced)):
            break
        moved = any(released) or any(advanced)
        if rounds % _ROUNDS_BEFORE_SKIPPING == 0:
            for roll in active:
                roll.skip_ahead(state, ledger, scheduler)
            moved = True
    return sorted(active, key=lambda roll: roll.workload.key)


def _take(groups: list[Group], count: int) -> list[Group]:
    """Remove so many pods from the front of the list, and return them."""
    taken = []
    while groups and count > 0:
        group = groups[0]
        pods = min(count, group.pods)
        each = rest = group.each
        if group.each is not None:
            each = group.each & (np.cumsum(group.each) <= pods)
            rest = group.each & ~each
        taken.append(Group(group.cohort, pods, each))
        groups[:1] = [Group(group.cohort, group.pods - pods, rest)] if pods < group.pods else []
        count -= pods
    return taken


def _ordinal(cohort: Cohort) -> int:
    name = cohort.labels.get("statefulset.kubernetes.io/pod-name") or "".join(cohort.claims[-1:])
    suffix = name.rpartition("-")[2]
    return int(suffix) if suffix.isdecimal() else 2**31


def _interchangeable(old: Cohort, new: Cohort) -> bool:
    before, after = old.shape.constraints, new.shape.constraints
    same_size = old.requests == new.requests and old.shape.cost.limits == new.shape.cost.limits
    return same_size and (before.host_ports, before.anti_affinity) == (
        after.host_ports,
        after.anti_affinity,
    )
