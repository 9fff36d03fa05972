"""Placing pods the way the default scheduler does."""

from collections.abc import Sequence

from kuberoom.simulator.order import Order, TooMuchWorkError
from kuberoom.simulator.scheduler.filters import Rule, is_node_local, rules_for
from kuberoom.simulator.scheduler.preemption import Preemptor, may_preempt
from kuberoom.simulator.scheduler.queue import as_they_arrive, by_priority, merged
from kuberoom.simulator.scheduler.scoring import SCORED_IN_FULL, Scorer
from kuberoom.simulator.scheduler.shortlist import Shortlists
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Ints
from kuberoom.simulator.state.pod_classes import Mask, PodGroup

MOST_SINGLE_PODS = 30_000

# With this many groups waiting, they share shortlists of nodes. That only approximates scoring,
# which can change a close verdict, so a queue that is quick to score in full does without.
_MANY_GROUPS = 500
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
    shortlists = None
    if len(queue) >= _MANY_GROUPS and len(state.table.nodes) > SCORED_IN_FULL:
        queue, shortlists = merged(queue), Shortlists(state, order)
    left = merged([_place_or_preempt(state, group, order, shortlists) for group in queue])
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


def _place_or_preempt(
    state: ClusterState, group: PodGroup, order: Order, shortlists: Shortlists | None
) -> PodGroup:
    left = place(state, group, order, shortlists)
    if left.pods and may_preempt(state, left.pod_class):
        preemptor = Preemptor(state, left.pod_class, order)
        while left.pods and (node := preemptor.make_room(left.each)) is not None:
            state.add(left.pod_class, {node: 1})
            each = None if left.each is None else left.each & ~state.table.mask([node])
            left = place(state, PodGroup(left.pod_class, left.pods - 1, each), order)
    return left


def place(
    state: ClusterState, group: PodGroup, order: Order, shortlists: Shortlists | None = None
) -> PodGroup:
    """Place as many of the group's pods as have room. Returns those that did not."""
    pod_class, left = group.pod_class, group.pods
    rules = list(rules_for(state, pod_class))
    if shortlists and not (left := shortlists.place(group, rules)):
        return PodGroup(pod_class, 0)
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
            many = independent and len(nodes) > SCORED_IN_FULL
            scorer = scorer or Scorer(state, pod_class)
            spots = dict.fromkeys(scorer.best(nodes, left if many else 1, order), 1)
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
