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
from kuberoom.simulator.state.pod_classes import Cohort
from kuberoom.simulator.state.nodes import Mask
from kuberoom.simulator.state.setup import Plan, Target
from kuberoom.simulator.proof.preemption import eviction_threshold, preempts_below
from kuberoom.simulator.proof.refute import Proof, refute, without
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.controllers.rolling import Roll, start_upgrade
from kuberoom.simulator.state.cluster import Group, State

_MOST_PROOFS = 60
_MOST_SOLVER_PROOFS = 12
# Beyond this many other workloads, their pods are left out of a proof, which only loosens it.
_MOST_BYSTANDERS = 200


class Deadlock(NamedTuple):
    roll: Roll
    proof: Proof


class _Moments:
    """Builds the problem for one moment of one workload's upgrade."""

    def __init__(self, plan: Plan, rolling: Sequence[Target], frozen: set[Target]) -> None:
        self._plan, self._rolling = plan, rolling
        self._movers = [target for target in rolling if target not in frozen]
        self._vague = {cohort for target in self._movers for cohort in _cohorts(target)}
        leaving = [cohort for target in self._movers for cohort in target.running]
        self._state, self._ledger = without(plan.state, leaving), plan.ledger.copy()
        for cohort in leaving:
            self._ledger.add(cohort, -plan.state.count(cohort))
        moving = set(rolling)
        # What the release adds without rolling it is there by the time that a new workload rolls.
        self._fixtures = [
            group for t in plan.judged for group in (t.held_back if t in moving else t.missing)
        ]
        few = len(self._movers) <= _MOST_BYSTANDERS
        self._floors = {t: _guaranteed(plan, t) for t in self._movers} if few else {}

    def refute(self, target: Target, groups: list[Group], thorough: bool) -> Proof:
        others = [
            group
            for other, floor in self._floors.items()
            if other is not target and (other.running or not target.running)
            for group in floor
        ]
        others += [] if target.running else self._fixtures
        vague = self._vague | {group.cohort for group in self._fixtures if target.running}
        if not target.running:
            vague = vague - _cohorts(target)
        if obstacles := self._ledger.obstacles([*others, *groups]):
            return Proof(obstacles)
        upgraded = _cohorts_in(target.upgraded)
        new = [group for group in groups if group.cohort in upgraded]
        pods = sum(group.pods for group in new)
        if pods == sum(group.pods for group in target.upgraded):
            vague = vague - upgraded
        problem = Problem(
            self._state, [*others, *groups], vague, new[0].cohort if pods == 1 else None
        )
        threshold = max(self._threshold, preempts_below(new[0]))
        proof = refute(problem, thorough=thorough, threshold=threshold)
        safe = [
            group
            for group in problem.groups
            if group.cohort in upgraded or group.cohort.shape.priority >= threshold
        ]
        if proof.obstacles and len(safe) < len(problem.groups):
            evicted = _cohorts_in(problem.groups) - _cohorts_in(safe)
            evicting = problem._replace(groups=safe, vague=vague | evicted)
            if not refute(evicting, thorough=thorough, threshold=threshold).obstacles:
                return Proof(doubt="needs-preemption")
        return proof

    @cached_property
    def _threshold(self) -> int:
        """Any workload's pod may evict others, and so make room for the one that is stuck."""
        added = (group for target in self._rolling for group in _added_pods(target))
        return eviction_threshold(self._plan.state, [*self._fixtures, *added])


def find_deadlocks(plan: Plan, rolling: Sequence[Target], stuck: Sequence[Roll]) -> list[Deadlock]:
    """A proof, or the reason for the lack of one, for each of the first stuck rolls."""
    targets = {target.workload: target for target in rolling}
    # One that got stuck while it was being installed never reached its upgrade.
    suspects = [
        (target, roll if roll.is_upgrade else start_upgrade(target, plan.state))
        for roll in stuck
        if (target := targets.get(roll.workload))
    ][:_MOST_PROOFS]
    proofs = _frozen_in_place(plan, rolling, suspects)
    moments = None
    for number, (target, roll) in enumerate(suspects):
        if target not in proofs:
            moments = moments or _Moments(plan, rolling, set())
            thorough = number < _MOST_SOLVER_PROOFS
            for groups in _unavoidable(plan.state, target, roll):
                proofs[target] = moments.refute(target, groups, thorough)
                if proofs[target].obstacles:
                    break
    return [Deadlock(roll, proofs.get(target, Proof())) for target, roll in suspects]


def _frozen_in_place(
    plan: Plan, rolling: Sequence[Target], suspects: Sequence[tuple[Target, Roll]]
) -> dict[Target, Proof]:
    """The largest set of running workloads of which none can start while none has moved."""
    frozen = {
        target: roll
        for target, roll in suspects
        if target.running and roll.surge and not roll.unavailable and not roll.ready
        if sum(map(plan.state.count, target.running)) == roll.replicas
    }
    while frozen:
        moments = _Moments(plan, rolling, set(frozen))
        proofs = {
            target: moments.refute(target, [_first_pod(roll)], number < _MOST_SOLVER_PROOFS)
            for number, (target, roll) in enumerate(frozen.items())
        }
        if all(proof.obstacles for proof in proofs.values()):
            return proofs
        frozen = {target: roll for target, roll in frozen.items() if proofs[target].obstacles}
    return {}


def _first_pod(roll: Roll) -> Group:
    """One new pod; for a DaemonSet, the one on a node where it waited."""
    group = (roll.pending or roll.uncreated or roll.new)[0]
    each = None if group.each is None else group.each & (np.cumsum(group.each) == 1)
    return Group(group.cohort, 1, each)


def _unavoidable(state: State, target: Target, roll: Roll) -> Iterator[list[Group]]:
    """The workload's own pods at its first and its last step."""
    if not roll.new:
        return
    first, kept = _first_pod(roll), roll.replicas - roll.unavailable
    if first.each is not None:
        old = _old_pods(state, target, 1 if roll.surge else 0, first.each)
        yield [*old, first]
    elif roll.recreates:
        yield list(roll.new)
    elif target.workload.strategy.all_at_once:
        yield [*_old_pods(state, target, kept), *roll.new]
    else:
        yield [*_old_pods(state, target, kept), first]
        if target.running:
            yield [*_old_pods(state, target, 0 if roll.unavailable else 1), *roll.new]


def _old_pods(state: State, target: Target, count: int, only: Mask | None = None) -> list[Group]:
    if not target.running:
        if only is not None:
            return [Group(target.current, count, only)]
        whole = count >= sum(group.pods for group in target.to_replace)
        loose = Group(target.current, count, allowed=state.grid.eligible(target.current))
        return list(target.to_replace) if whole else [loose]
    nodes = state.per_node(target.running) > 0
    nodes = nodes if only is None else nodes & only
    count = min(count, int(state.per_node(target.running)[nodes].sum()))
    cohort, *others = target.running
    one_each = nodes if state.per_node(target.running).max() == 1 else None
    if _scales_up(state, target):
        nodes, one_each = nodes | state.grid.eligible(cohort), None
    return [Group(_smallest(target.running) if others else cohort, count, one_each, allowed=nodes)]


def _guaranteed(plan: Plan, target: Target) -> list[Group]:
    """The pods that the workload never goes below, wherever they could be by then."""
    replicas = sum(group.pods for group in target.upgraded)
    workload, state = target.workload, plan.state
    unavailable = pace(workload, replicas).unavailable
    count = replicas - unavailable if workload.strategy.type == "RollingUpdate" else 0
    if target.running:
        count = min(count, sum(map(state.count, target.running)))
    nodes = plan.grid.eligible(target.current) | (state.per_node(target.running) > 0)
    if _scales_up(state, target):
        nodes = nodes | plan.grid.eligible(target.running[0])
    cohort = _smallest([*target.running, target.current])
    return [
        Group(cohort, count, nodes if workload.behaviour == "daemonset" else None, allowed=nodes)
    ]


def _added_pods(target: Target) -> list[Group]:
    """What the workload may ask for beyond the room that it has.

    A pod that replaces its like is left out: it could only evict those that just took its room.
    """
    if target.changed:
        return target.upgraded
    surge = pace(target.workload, sum(group.pods for group in target.upgraded)).surge
    surging = (
        group._replace(pods=min(surge, group.pods)) if group.each is None else group
        for group in (target.upgraded if surge else ())
    )
    return [*target.to_replace, *surging]


def _scales_up(state: State, target: Target) -> bool:
    """Whether more pods of the old revision may appear, on other nodes."""
    running, wanted = sum(map(state.count, target.running)), sum(g.pods for g in target.upgraded)
    return target.workload.behaviour == "deployment" and 0 < running < wanted


def _smallest(cohorts: Sequence[Cohort]) -> Cohort:
    """A stand-in that no selector sees, and that costs no more than any of these."""

    def least(sizes: list[Resources]) -> Resources:
        return Resources({name: min(size.amount(name) for size in sizes) for name in sizes[0]})

    model = cohorts[-1]
    limits = least([cohort.shape.cost.limits for cohort in cohorts])
    shape = replace(
        model.shape, cost=replace(model.shape.cost, limits=limits), constraints=Constraints()
    )
    return replace(model, shape=shape, requests=least([c.requests for c in cohorts]), claims=())


def _cohorts_in(groups: Iterable[Group]) -> set[Cohort]:
    return {group.cohort for group in groups}


def _cohorts(target: Target) -> set[Cohort]:
    return {*target.running, target.current} | _cohorts_in([*target.missing, *target.upgraded])
