"""Proving that an upgrade is stuck in every order, not only in those that were played.

To finish, a workload must pass through a moment with its first new pod, and one with its last.
At any moment the others keep at least the pods that their strategies guarantee. If no placement
exists for such a moment, the upgrade cannot finish.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.kube.rules.rollout import pace
from kuberoom.model.constraints import Constraints
from kuberoom.model.resources import Resources
from kuberoom.simulator.controllers.rolling import Roll, start_upgrade
from kuberoom.simulator.proof.preemption import eviction_threshold, preempts_below
from kuberoom.simulator.proof.refute import Proof, refute, without
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup
from kuberoom.simulator.state.setup import Member, Setup

_MOST_PROOFS = 60
_MOST_SOLVER_PROOFS = 12
# Beyond this many other workloads, their pods are left out of a proof, which only loosens it.
_MOST_BYSTANDERS = 200


class Deadlock(NamedTuple):
    roll: Roll
    proof: Proof


class _Moments:
    """Builds the problem for one moment of one workload's upgrade."""

    def __init__(self, setup: Setup, rolling: Sequence[Member], frozen: set[Member]) -> None:
        self._setup, self._rolling = setup, rolling
        self._movers = [member for member in rolling if member not in frozen]
        self._vague = {pod_class for member in self._movers for pod_class in _classes(member)}
        leaving = [pod_class for member in self._movers for pod_class in member.running]
        self._state = without(setup.state, leaving)
        moving = set(rolling)
        # What the release adds without rolling it is there by the time that a new workload rolls.
        self._fixtures = [
            group for t in setup.judged for group in (t.held_back if t in moving else t.missing)
        ]
        few = len(self._movers) <= _MOST_BYSTANDERS
        self._floors = {t: _guaranteed(setup, t) for t in self._movers} if few else {}

    def refute(self, member: Member, groups: list[PodGroup], thorough: bool) -> Proof:
        others = [
            group
            for other, floor in self._floors.items()
            if other is not member and (other.running or not member.running)
            for group in floor
        ]
        others += [] if member.running else self._fixtures
        vague = self._vague | {group.pod_class for group in self._fixtures if member.running}
        if not member.running:
            vague = vague - _classes(member)
        if obstacles := self._state.quotas.obstacles([*_required(others), *groups]):
            return Proof(obstacles)
        upgraded = _classes_in(member.upgraded)
        new = [group for group in groups if group.pod_class in upgraded]
        pods = sum(group.pods for group in new)
        if pods == sum(group.pods for group in member.upgraded):
            vague = vague - upgraded
        last = new[0].pod_class if pods == 1 else None
        problem = Problem(self._state, [*others, *groups], vague, last, is_final=False)
        threshold = max(self._threshold, preempts_below(new[0]))
        proof = refute(problem, thorough=thorough, threshold=threshold)
        safe = [
            group
            for group in problem.groups
            if group.pod_class in upgraded or group.pod_class.shape.priority >= threshold
        ]
        if proof.obstacles and len(safe) < len(problem.groups):
            evicted = _classes_in(problem.groups) - _classes_in(safe)
            evicting = problem._replace(groups=safe, vague=vague | evicted)
            if not refute(evicting, thorough=thorough, threshold=threshold).obstacles:
                return Proof()
        return proof

    @cached_property
    def _threshold(self) -> int:
        """Any workload's pod may evict others, and so make room for the one that is stuck."""
        added = (group for member in self._rolling for group in _added_pods(member))
        return eviction_threshold(self._setup.state, [*self._fixtures, *added])


def find_deadlocks(
    setup: Setup, rolling: Sequence[Member], stuck: Sequence[Roll], end: ClusterState
) -> list[Deadlock]:
    """A proof, or the reason for the lack of one, for the first rolls that were stuck in `end`."""
    members = {member.workload: member for member in rolling}
    # One that got stuck while it was being installed never reached its upgrade.
    suspects = [
        (member, roll if roll.is_upgrade else start_upgrade(member, setup.state))
        for roll in stuck
        if (member := members.get(roll.workload))
        if not _waits_on_added_node(roll, end)
    ][:_MOST_PROOFS]
    proofs = _frozen_in_place(setup, rolling, suspects, end)
    moments = None
    for number, (member, roll) in enumerate(suspects):
        if member not in proofs:
            moments = moments or _Moments(setup, rolling, set())
            thorough = number < _MOST_SOLVER_PROOFS
            for groups in _unavoidable(setup.state, member, roll, end):
                proofs[member] = moments.refute(member, groups, thorough)
                if proofs[member].obstacles:
                    break
    return [Deadlock(roll, proofs.get(member, Proof())) for member, roll in suspects]


def _frozen_in_place(
    setup: Setup,
    rolling: Sequence[Member],
    suspects: Sequence[tuple[Member, Roll]],
    end: ClusterState,
) -> dict[Member, Proof]:
    """The largest set of running workloads of which none can start while none has moved."""
    frozen = {
        member: roll
        for member, roll in suspects
        if member.running and roll.surge and not roll.unavailable and not roll.ready
        if sum(map(setup.state.count, member.running)) == roll.replicas
    }
    while frozen:
        moments = _Moments(setup, rolling, set(frozen))
        proofs = {
            member: moments.refute(member, [_first_pod(roll, end)], number < _MOST_SOLVER_PROOFS)
            for number, (member, roll) in enumerate(frozen.items())
        }
        if all(proof.obstacles for proof in proofs.values()):
            return proofs
        frozen = {member: roll for member, roll in frozen.items() if proofs[member].obstacles}
    return {}


def _waits_on_added_node(roll: Roll, end: ClusterState) -> bool:
    """A proof starts from the nodes that there were at first."""
    each = roll.next_pods(end).each if roll.new else None
    return each is not None and int(each.argmax()) >= len(each) - len(end.grown)


def _first_pod(roll: Roll, end: ClusterState) -> PodGroup:
    """One new pod; for a DaemonSet, the one on a node where it waited."""
    group = roll.next_pods(end)
    each = None if group.each is None else group.each & (np.cumsum(group.each) == 1)
    return PodGroup(
        group.pod_class, 1, None if each is None else each[: len(each) - len(end.grown)]
    )


def _unavoidable(
    state: ClusterState, member: Member, roll: Roll, end: ClusterState
) -> Iterator[list[PodGroup]]:
    """The workload's own pods at its first and its last step."""
    if not roll.new:
        return
    first, kept = _first_pod(roll, end), roll.replicas - roll.unavailable
    if first.each is not None:
        old = _old_pods(state, member, 1 if roll.surge else 0, first.each)
        yield [*old, first]
    elif roll.recreates:
        yield list(roll.new)
    elif member.workload.strategy.all_at_once:
        yield [*_old_pods(state, member, kept), *roll.new]
    else:
        yield [*_old_pods(state, member, kept), first]
        if member.running:
            yield [*_old_pods(state, member, 0 if roll.unavailable else 1), *roll.new]


def _old_pods(
    state: ClusterState, member: Member, count: int, only: Mask | None = None
) -> list[PodGroup]:
    if not member.running:
        if only is not None:
            return [PodGroup(member.current, count, only)]
        whole = count >= sum(group.pods for group in member.to_replace)
        loose = PodGroup(member.current, count, allowed=_reach(state, member))
        return list(member.to_replace) if whole else [loose]
    nodes = state.per_node(member.running) > 0
    nodes = nodes if only is None else nodes & only
    count = min(count, int(state.per_node(member.running)[nodes].sum()))
    pod_class, *others = member.running
    one_each = nodes if state.per_node(member.running).max() == 1 else None
    if _scales_up(state, member):
        nodes, one_each = nodes | state.eligible(pod_class), None
    return [
        PodGroup(_smallest(member.running) if others else pod_class, count, one_each, allowed=nodes)
    ]


def _guaranteed(setup: Setup, member: Member) -> list[PodGroup]:
    """The pods that the workload never goes below, wherever they could be by then."""
    replicas = sum(group.pods for group in member.upgraded)
    workload, state = member.workload, setup.state
    unavailable = pace(workload, replicas).unavailable
    count = replicas - unavailable if workload.strategy.type == "RollingUpdate" else 0
    if member.running:
        count = min(count, sum(map(state.count, member.running)))
    nodes = _reach(state, member) | (state.per_node(member.running) > 0)
    if _scales_up(state, member):
        nodes = nodes | setup.table.eligible(member.running[0])
    pod_class = _smallest([*member.running, *_classes_in(member.upgraded), member.current])
    return [
        PodGroup(
            pod_class, count, nodes if workload.behaviour == "daemonset" else None, allowed=nodes
        )
    ]


def _reach(state: ClusterState, member: Member) -> Mask:
    """The nodes that any of its new pods can use. Their volumes may differ."""
    classes = {member.current} | _classes_in(member.upgraded)
    nodes: Mask = np.any([state.table.eligible(pod_class) for pod_class in classes], axis=0)
    return nodes


def _added_pods(member: Member) -> list[PodGroup]:
    """What the workload may ask for beyond the room that it has.

    A pod that replaces its like is left out: it could only evict those that just took its room.
    """
    if member.changed:
        return member.upgraded
    surge = pace(member.workload, sum(group.pods for group in member.upgraded)).surge
    surging = (
        group._replace(pods=min(surge, group.pods)) if group.each is None else group
        for group in (member.upgraded if surge else ())
    )
    return [*member.to_replace, *surging]


def _scales_up(state: ClusterState, member: Member) -> bool:
    """Whether more pods of the old revision may appear, on other nodes."""
    running, wanted = sum(map(state.count, member.running)), sum(g.pods for g in member.upgraded)
    return member.workload.behaviour == "deployment" and 0 < running < wanted


def _smallest(pod_classes: Sequence[PodClass]) -> PodClass:
    """A stand-in that no selector sees, and that costs no more than any of these."""

    def least(sizes: list[Resources]) -> Resources:
        return Resources({name: min(size.amount(name) for size in sizes) for name in sizes[0]})

    model = pod_classes[-1]
    limits = least([pod_class.shape.resources.limits for pod_class in pod_classes])
    shape = replace(
        model.shape,
        resources=replace(model.shape.resources, limits=limits),
        constraints=Constraints(),
    )
    requests, new_claims = (
        least([c.requests for c in pod_classes]),
        least([c.new_claims for c in pod_classes]),
    )
    return replace(
        model, shape=shape, requests=requests, claims=(), volumes=(), new_claims=new_claims
    )


def _required(groups: Iterable[PodGroup]) -> list[PodGroup]:
    return [group for group in groups if group.pod_class.required]


def _classes_in(groups: Iterable[PodGroup]) -> set[PodClass]:
    return {group.pod_class for group in groups}


def _classes(member: Member) -> set[PodClass]:
    return {*member.running, member.current} | _classes_in([*member.missing, *member.upgraded])
