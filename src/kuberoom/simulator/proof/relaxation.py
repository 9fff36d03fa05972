"""A placement problem loosened to conditions that every order of scheduling must meet.

Whatever has no solution here has none in reality, which is what makes a `fail` a proof.
"""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from kuberoom.simulator.state.pod_classes import Cohort
from kuberoom.simulator.scheduler.filters import Apart, Near, Rule, Skew, rules_for
from kuberoom.simulator.state.nodes import Ints, Mask
from kuberoom.simulator.state.cluster import Group, State


class Problem(NamedTuple):
    """Can the groups join the state? `vague` cohorts have further pods at places unknown.

    `last` is the cohort of a single pod that is known to come after all the others. `outgoing`
    pods are gone in the end, but may still be there while the groups are placed.
    """

    state: State
    groups: Sequence[Group]
    vague: Set[Cohort] = frozenset()
    last: Cohort | None = None
    outgoing: Sequence[Group] = ()


class Demand(NamedTuple):
    """A group with the nodes that it could ever use, and the rules that surely bind it."""

    group: Group
    eligible: Mask
    rules: list[Rule]
    is_last: bool = False


def relax(problem: Problem) -> list[Demand]:
    groups = _joined(problem.groups)
    moving = {group.cohort for group in groups}
    problem = problem._replace(vague={*problem.vague, *(g.cohort for g in problem.outgoing)})
    return [_demand(problem, group, moving) for group in groups]


def _joined(groups: Sequence[Group]) -> list[Group]:
    """One group for each cohort, so that a rule about a cohort's own pods sees them all."""
    joined: dict[Cohort, Group] = {}
    for group in groups:
        if group.pods:
            before = joined[group.cohort].pods if group.cohort in joined else 0
            joined[group.cohort] = group._replace(pods=before + group.pods, home=None)
    return list(joined.values())


def _demand(problem: Problem, group: Group, moving: Set[Cohort]) -> Demand:
    state, cohort = problem.state, group.cohort
    if group.allowed is not None:
        return Demand(group, group.allowed & state.alive, [])
    eligible = state.alive & (state.grid.eligible(cohort) if group.each is None else group.each)
    eligible = eligible & state.grid.with_runtime(cohort)
    rules: list[Rule] = []
    for rule in rules_for(state, cohort):
        others = set(rule.others) - {cohort}
        # More pods can only tighten `Apart`, but may be just what the other rules wait for.
        if isinstance(rule, Near | Skew):
            eligible = eligible & rule.labelled
            if any(other in problem.vague and _may_meet(cohort, other) for other in rule.others):
                continue
        if isinstance(rule, Apart) or (isinstance(rule, Near) and others.isdisjoint(moving)):
            eligible = eligible & rule.allowed()
        rules.append(rule)
    return Demand(group, eligible, rules, cohort is problem.last)


def _may_meet(cohort: Cohort, other: Cohort) -> bool:
    """Under Recreate, a workload's old pods are gone before its first new one is made."""
    workload = cohort.workload
    return not (workload and workload is other.workload and workload.strategy.type == "Recreate")


def node_caps(state: State, demand: Demand) -> Ints:
    """The most pods of the group that each node could take if it had the node to itself."""
    most = demand.group.pods if demand.group.each is None else 1
    return np.where(demand.eligible, state.room(demand.group.cohort).clip(0, most), 0)
