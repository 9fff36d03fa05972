"""A placement problem loosened to conditions that every order of scheduling must meet.

Whatever has no solution here has none in reality, which is what makes a `fail` a proof.
"""

from collections.abc import Callable, Hashable, Sequence, Set
from functools import cache
from typing import NamedTuple

import numpy as np

from kuberoom.simulator.scheduler.filters import (
    PodAffinity,
    PodAntiAffinity,
    Rule,
    SharedMachine,
    TopologySpread,
    rules_for,
)
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Ints
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup
from kuberoom.simulator.state.selection import Selection


class Problem(NamedTuple):
    """Can the groups join the state? `vague` classes have further pods at places unknown.

    `last` is the class of a single pod that is known to come after all the others. `outgoing`
    pods are gone in the end, but may still be there while the groups are placed. A problem that
    `is_final` describes the end of a run, and any other a moment on the way.
    """

    state: ClusterState
    groups: Sequence[PodGroup]
    vague: Set[PodClass] = frozenset()
    last: PodClass | None = None
    outgoing: Sequence[PodGroup] = ()
    is_final: bool = True


class Demand(NamedTuple):
    """A group with the nodes that it could ever use, and the rules that surely bind it.

    The pods of other groups may help it to meet the rules that are `helped`.
    """

    group: PodGroup
    eligible: Mask
    rules: list[Rule]
    is_last: bool = False
    helped: Sequence[Rule] = ()


class _Peers(NamedTuple):
    """Of the classes that a rule counts, those that are to be placed, and those that are vague."""

    moving: list[PodClass]
    vague: list[PodClass]


def relax(problem: Problem) -> list[Demand]:
    groups = _joined(problem.groups)
    moving = {group.pod_class for group in groups}
    vague = {*problem.vague, *(group.pod_class for group in problem.outgoing)}

    @cache
    def peers(others: Selection) -> _Peers:
        return _Peers(others.among(moving), others.among(vague))

    # Rules and masks are as long as the list of nodes, so the groups share those that are equal.
    rules, masks = dict[Hashable, Rule](), dict[bytes, Mask]()
    demands = []
    for group in groups:
        found = rules_for(problem.state, group.pod_class) if group.allowed is None else ()
        own = [rules.setdefault(_traits(rule), rule) for rule in found]
        demand = _demand(problem, group, own, peers)
        nodes = demand.eligible.tobytes()
        eligible = masks.setdefault(nodes, np.frombuffer(nodes, np.bool_))
        demands.append(demand._replace(eligible=eligible))
    return demands


def _traits(rule: Rule) -> Hashable:
    """Equal for rules that say the same in one state. Only large selections are often shared."""
    if not rule.others.is_large or isinstance(rule, SharedMachine):
        return rule
    common = rule.reason, rule.others, rule.includes_self
    if isinstance(rule, TopologySpread):
        return *common, rule.max_skew, rule.too_few_domains, rule.counted.tobytes()
    return (*common, *map(id, rule.all_domains)) if isinstance(rule, PodAffinity) else common


def _joined(groups: Sequence[PodGroup]) -> list[PodGroup]:
    """One group for each class, so that a rule about a class's own pods sees them all."""
    joined: dict[PodClass, PodGroup] = {}
    for group in groups:
        if group.pods:
            before = joined[group.pod_class].pods if group.pod_class in joined else 0
            each = group.each
            if before and each is not None and (more := joined[group.pod_class].each) is not None:
                each = each | more
            joined[group.pod_class] = group._replace(pods=before + group.pods, each=each, home=None)
    return list(joined.values())


def _demand(
    problem: Problem, group: PodGroup, stated: Sequence[Rule], peers: Callable[[Selection], _Peers]
) -> Demand:
    state, pod_class = problem.state, group.pod_class
    if group.allowed is not None:
        return Demand(group, group.allowed & state.reachable, [])
    eligible = state.reachable & (state.eligible(pod_class) if group.each is None else group.each)
    eligible = eligible & state.table.admitting(pod_class)
    rules, helped = list[Rule](), list[Rule]()
    for rule in stated:
        # More pods can only tighten `PodAntiAffinity`, but may be what other rules wait for.
        if isinstance(rule, PodAffinity | TopologySpread):
            eligible = eligible & rule.labelled
            moving, vague = peers(rule.others)
            if any(_may_meet(pod_class, other) for other in vague):
                continue
            helped += [rule] * any(other is not pod_class for other in moving)
        if isinstance(rule, PodAntiAffinity | PodAffinity) and rule not in helped:
            eligible = eligible & rule.allowed()
        rules.append(rule)
    return Demand(group, eligible, rules, pod_class is problem.last, helped)


def _may_meet(pod_class: PodClass, other: PodClass) -> bool:
    """Under Recreate, a workload's old pods are gone before its first new one is made."""
    workload = pod_class.workload
    return not (workload is other.workload and workload.strategy.type == "Recreate")


def node_caps(state: ClusterState, demand: Demand) -> Ints:
    """The most pods of the group that each node could take if it had the node to itself."""
    most = demand.group.pods if demand.group.each is None else 1
    return np.minimum(state.room(demand.group.pod_class), most) * demand.eligible
