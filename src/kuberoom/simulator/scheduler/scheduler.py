"""Placing pods the way the default scheduler does, in one of many possible orders."""

import random
from collections.abc import Sequence

import numpy as np

from kuberoom.quantity import divide_up
from kuberoom.simulator.scheduler.filters import Rule, is_node_local, rules_for
from kuberoom.simulator.scheduler.scoring import Scorer
from kuberoom.simulator.state.cluster import ClusterState, PodGroup
from kuberoom.simulator.state.nodes import Ints, Mask

MANY_PODS = 20_000
MOST_STEPS = 250_000
MOST_SINGLE_PODS = 30_000

# The scheduler scores only a sample of the nodes above this many.
_SCORED_IN_FULL = 100
_LARGEST_SAMPLE = 500
_LONG_QUEUE = 1000
_INTERLEAVED_PIECES = 400


class TooMuchWorkError(Exception):
    """The simulation was cut short, so that no input takes unbounded time."""


def order_count(pods: int) -> int:
    """Small cases, where order matters most, are tried in the most orders."""
    return 2 if pods > MANY_PODS else max(3, min(48, 1500 // max(pods, 1)))


class Scheduler:
    """Run 0 takes the largest pods first and run 1 the smallest; later runs shuffle them.

    Ties are broken by a generator seeded with the run, so the same input gives the same result.
    """

    def __init__(self, run: int) -> None:
        self.run = run
        self.random = random.Random(run)
        self._steps = 0

    def schedule(self, state: ClusterState, groups: Sequence[PodGroup]) -> list[PodGroup]:
        """Place what can be placed, retrying as the scheduler does. Returns the rest."""
        waiting = []
        for group in groups:
            if group.home:
                state.add(group.pod_class, group.home)
                group = group._replace(pods=group.pods - sum(group.home.values()), home=None)
            waiting.append(group)
        queue = self._ordered(state, waiting)
        while True:
            left = _merged([self.place(state, group) for group in queue])
            if sum(group.pods for group in left) in {0, sum(group.pods for group in queue)}:
                return left
            queue = left

    def _ordered(self, state: ClusterState, groups: list[PodGroup]) -> list[PodGroup]:
        if self.run < 2:
            largest = np.maximum(state.table.allocatable.max(axis=1, initial=0), 1)

            def size(group: PodGroup) -> float:
                return float((state.table.demand(group.pod_class.requests) / largest).max())

            ordered = sorted(groups, key=lambda g: (g.each is not None, size(g)), reverse=True)
            return ordered[::-1] if self.run else ordered
        pieces = max(1, _INTERLEAVED_PIECES // max(1, len(groups))) if self.run % 2 else 1
        queue = [piece for group in groups for piece in _split(group, pieces)]
        self.random.shuffle(queue)
        return queue

    def place(self, state: ClusterState, group: PodGroup) -> PodGroup:
        """Place as many of the group's pods as will go. Returns those that did not."""
        pod_class, left = group.pod_class, group.pods
        rules = list(rules_for(state, pod_class))
        independent = all(map(is_node_local, rules))
        one_each = group.each is not None or any(rule.includes_self for rule in rules)
        if not independent and left > MOST_SINGLE_PODS:
            raise TooMuchWorkError
        eligible = state.table.eligible(pod_class) if group.each is None else group.each
        scorer, refused = None, ~state.table.with_runtime(pod_class) & eligible
        eligible = eligible ^ refused
        while left and len(nodes := self._feasible(state.fits(pod_class) & eligible, rules)):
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
                spots = dict.fromkeys(self._best(scorer, nodes, left if many else 1), 1)
            state.add(pod_class, spots)
            left -= sum(spots.values())
            for node, pods in spots.items() if left else ():
                for rule in rules:
                    rule.placed(node)
                if scorer:
                    scorer.placed(node, pods)
        return PodGroup(pod_class, left, None if group.each is None else eligible | refused)

    def _feasible(self, allowed: Mask, rules: Sequence[Rule]) -> Ints:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise TooMuchWorkError
        for rule in rules:
            allowed &= rule.allowed()
        return allowed.nonzero()[0]

    def _best(self, scorer: Scorer, nodes: Ints, count: int) -> list[int]:
        sample = max(_LARGEST_SAMPLE, 2 * count)
        if len(nodes) > sample:
            start = self.random.randrange(len(nodes))
            wrapped = nodes[: max(0, start + sample - len(nodes))]
            nodes = np.concatenate((nodes[start : start + sample], wrapped))
        scores = scorer.scores(nodes)
        if count == 1:
            return [int(self.random.choice(nodes[scores == scores.max()]))]
        best: list[int] = nodes[(-scores).argsort(kind="stable")[:count]].tolist()
        return best


def _split(group: PodGroup, pieces: int) -> list[PodGroup]:
    """A DaemonSet's pods too arrive one by one, and others are scored between them."""
    if pieces == 1 or not group.pods:
        return [group]
    size = divide_up(group.pods, min(pieces, 16))
    if group.each is not None:
        piece = (np.cumsum(group.each) - 1) // size
        masks = (group.each & (piece == n) for n in range(divide_up(group.pods, size)))
        return [PodGroup(group.pod_class, int(np.count_nonzero(mask)), mask) for mask in masks]
    return [
        group._replace(pods=min(size, group.pods - done)) for done in range(0, group.pods, size)
    ]


def _merged(groups: Sequence[PodGroup]) -> list[PodGroup]:
    merged: dict[tuple[int, int], PodGroup] = {}
    for group in groups:
        if group.pods:
            key = id(group.pod_class), id(group.each)
            before = merged[key].pods if key in merged else 0
            merged[key] = group._replace(pods=before + group.pods)
    return list(merged.values())
