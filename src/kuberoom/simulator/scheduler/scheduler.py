"""Placing pods the way the default scheduler does."""

from collections.abc import Sequence

import numpy as np

from kuberoom.simulator.order import Order, TooMuchWorkError
from kuberoom.simulator.scheduler.filters import Rule, is_node_local, rules_for
from kuberoom.simulator.scheduler.preemption import Preemptor, may_preempt
from kuberoom.simulator.scheduler.queue import as_they_arrive, by_priority, merged
from kuberoom.simulator.scheduler.scoring import Scorer
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Ints
from kuberoom.simulator.state.pod_classes import Mask, PodGroup

MOST_SINGLE_PODS = 30_000

# The scheduler scores only a sample of the nodes above this many.
_SCORED_IN_FULL = 100
_LARGEST_SAMPLE = 500
_LONG_QUEUE = 1000


def schedule(state: ClusterState, order: Order) -> bool:
    """Go through the queue once, preempting where a pod has no node. Says whether any was bound.

    The queue orders by priority only the pods that are in it together. So in odd orders each pod
    is tried as it arrives, before one of higher priority that comes a moment later.
    """
    if not (state.pending and state.worth_retrying):
        return False
    queue = state.pending if order.number % 2 else by_priority(state.pending)
    state.worth_retrying = False
    left = merged([_place_or_preempt(state, group, order) for group in queue])
    state.pending = by_priority(left)
    return state.worth_retrying


def pack(state: ClusterState, groups: Sequence[PodGroup]) -> list[PodGroup]:
    """Place these pods, largest first and evicting none. Returns those that find no node."""
    order = Order(0)
    queue = as_they_arrive(state, groups, order)
    while True:
        left = merged([place(state, group, order) for group in queue])
        if sum(group.pods for group in left) in {0, sum(group.pods for group in queue)}:
            return left
        queue = left


def _place_or_preempt(state: ClusterState, group: PodGroup, order: Order) -> PodGroup:
    left = place(state, group, order)
    if left.pods and may_preempt(state, left.pod_class):
        preemptor = Preemptor(state, left.pod_class, order)
        while left.pods and (node := preemptor.make_room(left.each)) is not None:
            state.add(left.pod_class, {node: 1})
            each = None if left.each is None else left.each & ~state.table.mask([node])
            left = place(state, PodGroup(left.pod_class, left.pods - 1, each), order)
    return left


def place(state: ClusterState, group: PodGroup, order: Order) -> PodGroup:
    """Place as many of the group's pods as have room. Returns those that did not."""
    pod_class, left = group.pod_class, group.pods
    rules = list(rules_for(state, pod_class))
    independent = all(map(is_node_local, rules))
    one_each = group.each is not None or any(rule.includes_self for rule in rules)
    if not independent and left > MOST_SINGLE_PODS:
        raise TooMuchWorkError
    eligible = state.eligible(pod_class) if group.each is None else group.each
    scorer, refused = None, ~state.table.admitting(pod_class) & eligible
    eligible = eligible ^ refused
    while left and len(nodes := _feasible(state.fits(pod_class) & eligible, rules, order)):
        if group.each is not None:
            spots = dict.fromkeys(nodes[: left if independent else 1].tolist(), 1)
            eligible[list(spots)] = False
        elif independent and left >= len(nodes) and (left > _LONG_QUEUE or len(nodes) == 1):
            room = state.room(pod_class)[nodes].clip(0, 1 if one_each else left // len(nodes))
            spots, scorer = dict(zip(nodes.tolist(), room.tolist(), strict=True)), None
        else:
            # Among many nodes, the default spreading gives each pod a node of its own.
            many = independent and len(nodes) > _SCORED_IN_FULL
            scorer = scorer or Scorer(state, pod_class)
            spots = dict.fromkeys(_best(scorer, nodes, left if many else 1, order), 1)
        state.add(pod_class, spots)
        left -= sum(spots.values())
        for node, pods in spots.items() if left else ():
            for rule in rules:
                rule.placed(node)
            if scorer:
                scorer.placed(node, pods)
    return PodGroup(pod_class, left, None if group.each is None else eligible | refused)


def _feasible(allowed: Mask, rules: Sequence[Rule], order: Order) -> Ints:
    order.step()
    for rule in rules:
        allowed &= rule.allowed()
    return allowed.nonzero()[0]


def _best(scorer: Scorer, nodes: Ints, count: int, order: Order) -> list[int]:
    sample = max(_LARGEST_SAMPLE, 2 * count)
    if len(nodes) > sample:
        start = order.random.randrange(len(nodes))
        wrapped = nodes[: max(0, start + sample - len(nodes))]
        nodes = np.concatenate((nodes[start : start + sample], wrapped))
    scores = scorer.scores(nodes)
    if count == 1:
        return [int(order.random.choice(nodes[scores == scores.max()]))]
    best: list[int] = nodes[(-scores).argsort(kind="stable")[:count]].tolist()
    return best
