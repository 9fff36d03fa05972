"""Quick proofs that pods cannot fit: by sums, and by what each workload could get on its own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, compress

import numpy as np

from kuberoom.findings.placement import InsufficientResources, Obstacle, Unschedulable
from kuberoom.model.resources import Resources
from kuberoom.model.shortfall import Shortfall, shortfall
from kuberoom.simulator.order import Order, TooMuchWorkError
from kuberoom.simulator.proof.relaxation import Demand, node_caps
from kuberoom.simulator.scheduler.filters import (
    PodAffinity,
    PodAntiAffinity,
    Rule,
    TopologySpread,
    is_node_local,
)
from kuberoom.simulator.scheduler.rejection import lacks_declared_label, rejection
from kuberoom.simulator.scheduler.scheduler import place
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import BOUNDLESS, Ints
from kuberoom.simulator.state.pod_classes import Mask

_MOST_NODE_SETS = 40
_MOST_EXPLAINED = 50


def bound_obstacles(state: ClusterState, demands: Sequence[Demand]) -> list[Obstacle]:
    """Pods with no node at all come first, then sums, then pods with too few nodes."""
    used = reduce(np.logical_or, (d.eligible for d in demands), ~state.table.everywhere)
    counts = ((_most_pods(state, demand, used), demand) for demand in demands)
    limited = [(most, demand) for most, demand in counts if most < demand.group.pods]
    placeable = [demand for demand in demands if demand.eligible.any()]
    sums = _sum_obstacles(state, placeable)
    shown = [(most, demand) for most, demand in limited if not (most and sums)]
    each = [_too_few_nodes(state, demand, most) for most, demand in shown[:_MOST_EXPLAINED]]
    lone = len(placeable) == 1 and placeable[0].group.pods == 1
    return each if each and lone else [*sums, *each]


def _most_pods(state: ClusterState, demand: Demand, used: Mask) -> int:
    """A bound on how many of the group's pods can be placed. No group can go beyond `used`."""
    group = demand.group
    # A node for each pod settles it, unless a rule ties one node to another.
    if all(is_node_local(rule) and not isinstance(rule, TopologySpread) for rule in demand.rules):
        nodes = demand.eligible & state.fits(group.pod_class)
        if np.count_nonzero(nodes) >= group.pods:
            return group.pods
    caps = node_caps(state, demand)
    most = [int(caps.sum())]
    for rule in demand.rules:
        if rule not in demand.helped:
            most.append(_most_under(rule, caps))
        elif isinstance(rule, TopologySpread) and rule.includes_self:
            # Other pods may raise any domain without limit, but for one that none of them can
            # reach, as when its nodes have failed. The least count is never above that domain's.
            gain = np.where(rule.domains.totals(used), BOUNDLESS, 0)
            most.append(_most_spread(rule, caps, gain))
    return min(most)


def _most_under(rule: Rule, caps: Ints) -> int:
    """The most pods that one rule admits, given how many each node could hold."""
    if isinstance(rule, PodAntiAffinity) and rule.includes_self:
        room = rule.domains.totals(caps)
        return int(np.count_nonzero(room[:-1]) + room[-1])
    if isinstance(rule, PodAffinity) and rule.may_be_first:
        return min(int(domains.totals(caps).max()) for domains in rule.all_domains)
    if isinstance(rule, TopologySpread):
        if not rule.includes_self:
            return int(caps[rule.allowed()].sum())
        return _most_spread(rule, caps, rule.domains.totals(caps))
    return int(caps.sum())


def _most_spread(rule: TopologySpread, caps: Ints, gain: Ints) -> int:
    """If each domain gains at most so many of the pods that the rule counts."""
    least = 0 if rule.too_few_domains else (rule.counts + gain)[rule.competing].min()
    admitted = np.maximum(least + rule.max_skew - rule.counts, 0)
    return int(np.minimum(rule.domains.totals(caps), admitted).sum())


def _too_few_nodes(state: ClusterState, demand: Demand, most: int) -> Obstacle:
    group, filled = demand.group, state.fork()
    try:
        why = rejection(filled, place(filled, group._replace(allowed=None), Order(0)))
    except TooMuchWorkError:
        why = None
    lacks_label = lacks_declared_label(state, group.pod_class)
    return Unschedulable(group.pod_class.workload, group.pods, most, why, lacks_label)


def _sum_obstacles(state: ClusterState, demands: Sequence[Demand]) -> list[InsufficientResources]:
    """For each set of nodes, the pods that can go nowhere else must fit in it together.

    Over all nodes, room in one pool hides a lack in another. So the sets that share no node are
    reported one by one, unless the whole lacks more than they do together.
    """
    by_nodes: dict[int, list[Demand]] = {}
    for demand in demands:
        by_nodes.setdefault(_as_bits(demand.eligible), []).append(demand)
    masks = [members[0].eligible for members in by_nodes.values()]
    totals = [
        Resources.weighted((d.group.pod_class.requests, d.group.pods) for d in members)
        for members in by_nodes.values()
    ]
    if not masks:
        return []
    widest: Mask = reduce(np.logical_or, masks)
    whole: dict[str, InsufficientResources] = {}
    parts: dict[str, list[tuple[InsufficientResources, Mask]]] = defaultdict(list)
    for nodes in [widest, *(mask for mask in masks[:_MOST_NODE_SETS] if (mask != widest).any())]:
        outside = _as_bits(~nodes)
        inside = [not bits & outside for bits in by_nodes]
        for short in _shortfalls(state, Resources.total(compress(totals, inside)), nodes):
            confined = list(chain.from_iterable(compress(by_nodes.values(), inside)))
            if nodes is widest:
                whole[short.resource] = _too_little(confined, nodes, short)
            else:
                parts[short.resource].append((_too_little(confined, nodes, short), nodes))
    found = []
    for name in state.table.resources:
        apart = _on_separate_nodes(parts[name])
        together = sum(part.shortfall.short for part in apart)
        found += (
            [whole[name]] if name in whole and whole[name].shortfall.short > together else apart
        )
    return found


def _as_bits(nodes: Mask) -> int:
    return int.from_bytes(np.packbits(nodes).tobytes())


def _on_separate_nodes(
    parts: Sequence[tuple[InsufficientResources, Mask]],
) -> list[InsufficientResources]:
    """The largest shortfalls that share no node. Nodes on one machine share its shortfall."""
    chosen: list[tuple[InsufficientResources, Mask]] = []
    for part, nodes in sorted(parts, key=lambda pair: -pair[0].shortfall.short):
        if not any(
            (nodes & taken).any() or "machine" in {part.shortfall.within, other.shortfall.within}
            for other, taken in chosen
        ):
            chosen.append((part, nodes))
    return [part for part, _ in chosen]


def _shortfalls(state: ClusterState, wanted: Resources, nodes: Mask) -> Iterator[Shortfall]:
    for row, name in enumerate(state.table.resources):
        needed = wanted.amount(name)
        free = state.free[row].clip(0) * nodes
        total = own = sum(free.tolist())
        for shared_resource in state.shared:
            if shared_resource.row == row:
                claimed = sum(free[shared_resource.members].tolist())
                total = min(total, own - claimed + max(0, state.shared_free(shared_resource)))
        if needed > total:
            yield shortfall(name, needed, total, "nodes" if total == own else "machine")


def _too_little(demands: Sequence[Demand], nodes: Mask, short: Shortfall) -> InsufficientResources:
    name = short.resource
    largest = sorted(demands, key=lambda d: -d.group.pods * d.group.pod_class.requests.amount(name))
    users = (d.group.pod_class for d in largest if d.group.pod_class.requests.amount(name))
    workloads = tuple(dict.fromkeys(pod_class.workload for pod_class in users))
    return InsufficientResources(short, int(np.count_nonzero(nodes)), workloads)
