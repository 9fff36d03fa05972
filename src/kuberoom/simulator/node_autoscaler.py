"""Karpenter and cluster-autoscaler as one actor, which adds nodes for the pods that wait."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.kube.rules.new_nodes import counted, how_many, might_suit
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import HOSTNAME, NODE_COUNT, ZONE, Node, NodeGroup
from kuberoom.model.constraints import Requirement
from kuberoom.model.resources import Resources
from kuberoom.quantity import divide_up
from kuberoom.simulator.controllers.rolling import Roll
from kuberoom.simulator.order import MOST_STEPS, Order
from kuberoom.simulator.scheduler.filters import (
    PodAffinity,
    PodAntiAffinity,
    TopologySpread,
    is_node_local,
    rules_for,
)
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup

MOST_NEW_NODES = 20_000

# cluster-autoscaler's defaults: --expendable-pods-priority-cutoff, --max-total-unready-percentage
# and --ok-total-unready-count.
_LOWEST_PRIORITY, _UNREADY_SHARE, _UNREADY_NODES = -10, 0.45, 3
# Adding nodes takes about as long as placing this many pods.
_STEPS = 100


class Offer(NamedTuple):
    group: NodeGroup
    template: Node


def grow(state: ClusterState, order: Order, rolls: Sequence[Roll]) -> bool:
    """Add nodes for the first waiting pods that new nodes would help. Says whether it did."""
    if not (state.growth.groups and state.pending):
        return False
    rooms = {group: room(state, group) for group in state.growth.groups}
    available = [o for o in offers(state) if how_many(rooms[o.group], o.template, 1)]
    for pods, helpful in _helpful(state, available):
        choices = ((o, count, rooms[o.group]) for o, count in helpful.items())
        offer, count, left = min(choices, key=lambda choice: _rank(state, pods, *choice))
        count = how_many(left, offer.template, _batch(state, pods, offer, count))
        order.step(_STEPS + count * MOST_STEPS // MOST_NEW_NODES)
        join(state, [offer] * count, rolls)
        state.grown = (*state.grown, *[offer.group.pool] * count)
        return True
    return False


def nodes_added(state: ClusterState) -> dict[str, int]:
    return dict(sorted(Counter(state.grown).items()))


def room(state: ClusterState, group: NodeGroup) -> Resources:
    """What is left under each of its limits. A failed node counts until it is deleted."""
    members, used = state.growth.members(state.table, group)
    deleted = members.intersection((~state.alive).nonzero()[0].tolist())
    used -= Resources.total(counted(state.table.nodes[node]) for node in deleted)
    return group.limits - (used + group.out_of_view).only(*group.limits)


def offers(state: ClusterState) -> list[Offer]:
    """The kinds of node that could start now, whatever the ceilings."""
    lost = state.lost_zones
    groups = _working(state)
    return [Offer(g, t) for g in groups for t in g.templates if zone_name(t) not in lost]


def _working(state: ClusterState) -> list[NodeGroup]:
    """cluster-autoscaler halts while much of the cluster is down."""
    down, listed = np.count_nonzero(state.alive & ~state.reachable), np.count_nonzero(state.alive)
    halts = down > max(_UNREADY_NODES, _UNREADY_SHARE * listed)
    lost = state.lost_zones
    return [g for g in state.growth.groups if (g.by_karpenter or not halts) and g.zone not in lost]


def join(state: ClusterState, chosen: Sequence[Offer], rolls: Sequence[Roll] = ()) -> Mask:
    """Add a node for each offer, with its DaemonSets' pods running, and return their mask."""
    growth, first = state.growth, len(state.table.nodes)
    numbered = enumerate(chosen, len(state.grown) + 1)
    added = state.add_nodes([growth.node(g.pool, template, n) for n, (g, template) in numbered])
    daemons: dict[PodClass, dict[int, int]] = {}
    for node, offer in enumerate(chosen, first):
        for daemon in growth.daemons_on(offer.template):
            daemons.setdefault(daemon, {})[node] = 1
    rolling = {roll.workload: roll for roll in rolls if roll.new}
    for daemon, spots in daemons.items():
        roll = rolling.get(daemon.workload)
        pod_class = roll.adopt(len(spots)) if roll else daemon
        state.quotas.add(pod_class, len(spots))
        state.add(pod_class, spots)
    for roll in rolls:
        roll.widen(state)
    return added


def _helpful(
    state: ClusterState, candidates: Sequence[Offer]
) -> Iterator[tuple[PodGroup, dict[Offer, int]]]:
    """Each waiting group that some of these nodes would help, and how many pods one would take."""
    waiting = [group for group in state.pending if group.each is None]
    if not (waiting and candidates):
        return
    trial, first = state.fork(), len(state.table.nodes)
    added = join(trial, candidates)
    for pods in waiting:
        pod_class, found = pods.pod_class, {}
        suited = (trial.fits(pod_class) & trial.eligible(pod_class))[first:]
        for number in suited.nonzero()[0].tolist():
            offer = candidates[number]
            if _triggers(pod_class, offer.group):
                found[offer] = _takes(trial, pod_class, added, first + number)
        if found := {offer: count for offer, count in found.items() if count}:
            yield pods, found


def _triggers(pod_class: PodClass, group: NodeGroup) -> bool:
    return group.by_karpenter or pod_class.shape.priority >= _LOWEST_PRIORITY


def _takes(trial: ClusterState, pod_class: PodClass, added: Mask, node: int) -> int:
    """The other new nodes are taken away, since they might be domains of a spread constraint."""
    alone = trial.fork()
    alone.remove_nodes(added & ~trial.table.mask([node]))
    most = int(alone.room(pod_class)[node])
    for rule in rules_for(alone, pod_class):
        if not rule.allowed()[node]:
            return 0
        if isinstance(rule, PodAntiAffinity) and rule.includes_self:
            most = 1
    return most


def _rank(
    state: ClusterState, pods: PodGroup, offer: Offer, each: int, left: Resources
) -> tuple[object, ...]:
    """By weight, then the least capacity that holds all waiting pods, then the emptier zone."""
    group, template = offer
    free = state.growth.free_on(template)
    wanted = Resources.weighted((g.pod_class.requests, g.pods) for g in state.pending)
    sums = (divide_up(wanted.amount(n), free[n]) for n in ("cpu", "memory") if free.amount(n) > 0)
    needed = max([divide_up(pods.pods, each), *sums])
    share = how_many(left, template, needed) / needed
    zones = state.table.domains(ZONE)
    neighbours = (zones.codes == zones.values.get(zone_name(template), -1)) & state.reachable
    size = template.allocatable * needed
    return -group.weight, -share, size.cpu, size.memory, needed, np.count_nonzero(neighbours)


def _batch(state: ClusterState, pods: PodGroup, offer: Offer, each: int) -> int:
    """So many nodes of one kind are surely all needed. Any more come in later turns."""
    shares = 1
    for rule in rules_for(state, pods.pod_class):
        if isinstance(rule, TopologySpread):
            if (key := rule.reason.topology_key) != HOSTNAME:
                new = {template.labels.get(key, "") for template in offer.group.templates}
                shares *= len(new.union(rule.domains.values))
        elif not is_node_local(rule):
            return 1
    return max(1, pods.pods // (each * shares))


def at_ceiling(state: ClusterState) -> list[NodeGroup]:
    """The groups whose next node would help a waiting pod, if their limits allowed it."""
    full = [o for o in offers(state) if not how_many(room(state, o.group), o.template, 1)]
    helped = (found for pods, found in _helpful(state, full) if pods.pod_class.required)
    groups = {offer.group for found in helped for offer in found}
    waiting = _required(state.pending)
    return [
        group
        for group in _working(state)
        if group in groups
        or any(_might_suit(state, group, c) and not _has_room(state, group, c) for c in waiting)
    ]


def unknown_helpers(state: ClusterState, classes: Iterable[PodClass] = ()) -> list[NodeGroup]:
    """The groups that might help these pods, or else the waiting ones, with nodes not known."""
    pods = list(classes) or _required(state.pending)
    return [
        group
        for group in _working(state)
        if any(_might_suit(state, group, one) and _has_room(state, group, one) for one in pods)
    ]


def _required(groups: Iterable[PodGroup]) -> list[PodClass]:
    return [group.pod_class for group in groups if group.each is None and group.pod_class.required]


def _has_room(state: ClusterState, group: NodeGroup, pod_class: PodClass) -> bool:
    """A node's capacity is more than its allocatable, but for devices such as GPUs."""
    wanted = pod_class.requests.positive() + Resources({NODE_COUNT: 1})
    wanted += Resources(cpu=1, memory=1)
    return all(left >= wanted[name] for name, left in room(state, group).items() if name in wanted)


def _might_suit(state: ClusterState, group: NodeGroup, pod_class: PodClass) -> bool:
    if group.unknown is None:
        return False
    # A new node brings no free volume with it.
    if any(b.problem or (b.candidates and not b.made_by) for b in pod_class.volumes):
        return False
    volumes = [b.volume.affinity for b in pod_class.volumes if b.volume]
    volumes += [b.made_by.topologies for b in pod_class.volumes if b.made_by]
    unknown, lost = group.unknown, tuple(state.lost_zones)
    unknown = replace(unknown, labels=(*unknown.labels, Requirement(ZONE, "NotIn", lost)))
    near = state.table.near_volumes(pod_class) & state.near_new_volumes(pod_class)
    zones = (
        {zone_name(state.table.nodes[node]) for node in near.nonzero()[0].tolist()} if lost else ()
    )
    if zones and set(lost).issuperset(zones):
        return False
    rules = rules_for(state, pod_class)
    lacks_peer = any(isinstance(rule, PodAffinity) and not rule.others for rule in rules)
    return not lacks_peer and might_suit(unknown, pod_class.shape.constraints, volumes)
