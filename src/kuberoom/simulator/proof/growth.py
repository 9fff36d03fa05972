"""A problem on each cluster that the node autoscalers could make. A proof must hold on all."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

import numpy as np

from kuberoom.kube.rules.new_nodes import counted, how_many
from kuberoom.model.cluster import NODE_COUNT, Node, NodeGroup
from kuberoom.model.resources import Resources
from kuberoom.simulator.node_autoscaler import Offer, join, offers, room, unknown_helpers
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import STORAGE
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup

_MOST_CLUSTERS = 40
_MOST_NODES = 5000
# More than any pods ask for, and little enough that sums of it do not overflow.
_PLENTY = 2**50


class Grown(NamedTuple):
    """In one that is `summed`, a single node stands for all that some group may add."""

    problem: Problem
    summed: bool = False


def grown_problems(problem: Problem) -> Iterator[Grown]:
    """Nothing, if no pod could use a new node.

    Few choices of nodes are tried one by one. Otherwise the pods that could use new nodes lose
    their rules about other pods, which makes zones alike; and if there are still too many choices,
    only sums count.
    """
    state = problem.state
    movable = [group for group in problem.groups if group.each is None and group.pods]
    if not (state.growth.groups and movable):
        return
    classes = list(dict.fromkeys(group.pod_class for group in movable))
    users = _users(state, classes)
    helpers = {c: set(unknown_helpers(state, [c])) for c in classes}
    summed = set[NodeGroup]().union(*helpers.values())
    for offer, found in users.items():
        for pod_class in found:
            helpers[pod_class].add(offer.group)
    useful = [g for g in state.growth.groups if any(g in found for found in helpers.values())]
    if not useful:
        return
    pods = sum(group.pods for group in movable)

    def choices(keys: Sequence[str]) -> dict[NodeGroup, list[list[Offer]]]:
        return {g: _choices(state, g, users, keys, pods) for g in useful if g not in summed}

    def are_few(found: dict[NodeGroup, list[list[Offer]]]) -> bool:
        return 0 < prod(map(len, found.values())) <= _MOST_CLUSTERS

    if not summed and are_few(exact := choices(_topology_keys(state, classes))):
        for chosen in product(*exact.values()):
            yield Grown(_joined(problem, [offer for mix in chosen for offer in mix]))
        return
    loose = choices(())
    if not are_few(loose):
        summed |= {group for group, mixes in loose.items() if len(mixes) != 1}
    sums = {group: _sum_of(state, group, users) for group in useful if group in summed}
    for chosen in product(*(mixes for group, mixes in loose.items() if group not in summed)):
        added = [offer for mix in chosen for offer in mix]
        grown = _joined(problem, added, list(sums.values()))
        reach = {
            c: [*(c in users[o] for o in added), *(g in helpers[c] for g in sums)] for c in classes
        }
        groups = [_without_rules(grown.state, g, reach.get(g.pod_class, ())) for g in grown.groups]
        yield Grown(grown._replace(groups=groups), bool(sums))


def _users(state: ClusterState, classes: Sequence[PodClass]) -> dict[Offer, frozenset[PodClass]]:
    """For each kind of node that may be added and is of use, the pods that it could hold."""
    available = [o for o in offers(state) if how_many(room(state, o.group), o.template, 1)]
    trial, first = state.fork(), len(state.table.nodes)
    join(trial, available)
    suited = {c: (trial.fits(c) & trial.eligible(c))[first:] for c in classes}
    users = (frozenset(c for c in classes if suited[c][n]) for n in range(len(available)))
    return {offer: found for offer, found in zip(available, users, strict=True) if found}


def _topology_keys(state: ClusterState, classes: Sequence[PodClass]) -> list[str]:
    keys = {key for c in classes for key, _ in state.index.anti_affinity_peers(c)}
    for rules in (pod_class.shape.constraints for pod_class in classes):
        keys.update(term.topology_key for term in rules.affinity)
        keys.update(spread.topology_key for spread in rules.spread if spread.required)
    return sorted(keys)


def _choices(
    state: ClusterState,
    group: NodeGroup,
    users: dict[Offer, frozenset[PodClass]],
    keys: Sequence[str],
    pods: int,
) -> list[list[Offer]]:
    """Each way to fill the group up to its ceiling, or none if there are too many."""
    kinds: dict[object, Offer] = {}
    for offer in (offer for offer in users if offer.group is group):
        template, labels = offer.template, state.growth.node("", offer.template, 0).labels
        size = counted(template), state.growth.free_on(template)
        kinds.setdefault((users[offer], size, *map(labels.get, keys)), offer)

    def mixes(rest: Sequence[Offer], left: Resources) -> Iterator[list[Offer]]:
        # Each pod needs one node at most.
        most, size = how_many(left, rest[0].template, pods), counted(rest[0].template).only(*left)
        if len(rest) == 1:
            yield [rest[0]] * most
            return
        unbounded = how_many(left, rest[0].template, _PLENTY) == _PLENTY
        for count in [most] if unbounded else range(most + 1):
            yield from ([rest[0]] * count + mix for mix in mixes(rest[1:], left - size * count))

    found = list(islice(mixes(list(kinds.values()), room(state, group)), _MOST_CLUSTERS + 1))
    return [] if len(found) > _MOST_CLUSTERS or max(map(len, found)) > _MOST_NODES else found


def _sum_of(state: ClusterState, group: NodeGroup, users: dict[Offer, frozenset[PodClass]]) -> Node:
    """One node with at least as much as all that the group may add."""
    left, most = room(state, group), {}
    templates = [offer.template for offer in users if offer.group is group]
    for name in state.table.resources:
        most[name] = max(0, left.get(name, _PLENTY))
        if group.unknown is None and NODE_COUNT in left and name != STORAGE:
            largest = max(state.growth.free_on(template).amount(name) for template in templates)
            most[name] = min(most[name], max(0, left[NODE_COUNT] * largest))
    return Node(f"{group.pool}+", Resources(most))


def _joined(problem: Problem, added: Sequence[Offer], sums: Sequence[Node] = ()) -> Problem:
    state = problem.state.fork()
    join(state, added)
    state.add_nodes(sums)

    def widened(group: PodGroup) -> PodGroup:
        group = state.widened(group)
        if group.allowed is None:
            return group
        # Pods that are known only to run somewhere may have moved there.
        new = np.full(len(added) + len(sums), group.each is None)
        return group._replace(allowed=np.append(group.allowed, new))

    groups, outgoing = ([*map(widened, found)] for found in (problem.groups, problem.outgoing))
    return problem._replace(state=state, groups=groups, outgoing=outgoing)


def _without_rules(state: ClusterState, group: PodGroup, new: Sequence[bool]) -> PodGroup:
    """`new` says which of the added nodes its pods could use."""
    if group.allowed is not None or group.each is not None:
        return group
    allowed: Mask = state.eligible(group.pod_class).copy()
    allowed[len(allowed) - len(new) :] = new
    return group._replace(allowed=allowed) if any(new) else group
