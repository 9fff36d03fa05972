"""How much of what a budget lacks the node autoscalers would add."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.kube.rules.new_nodes import how_many
from kuberoom.model.cluster import Node, NodeGroup
from kuberoom.model.resources import Resources
from kuberoom.quantity import divide_up
from kuberoom.simulator.node_autoscaler import MOST_NEW_NODES, room
from kuberoom.simulator.state.cluster import ClusterState


class Cover(NamedTuple):
    """The nodes to add to each pool, and what `lacks` even then."""

    nodes: Counter[str]
    lacks: Resources


def groups_for(state: ClusterState, pool: str) -> list[NodeGroup]:
    """A pool that does not grow, like the cluster, is helped by the others, tainted ones last."""
    groups = state.growth.groups
    own = [group for group in groups if group.pool == pool]
    return own or sorted(groups, key=lambda g: (any(t.taints for t in g.templates), -g.weight))


def cover(state: ClusterState, pool: str, amount: Resources, added: Counter[str]) -> Cover:
    """Nodes that are `added` anyway count first. Each brings what its DaemonSets leave."""
    nodes, spare = Counter[str](), Counter(added)
    for counts_added in (True, False):
        for group, template in _largest(groups_for(state, pool)):
            free = state.growth.free_on(template).only(*RESOURCES).positive()
            needed = max((divide_up(amount.amount(n), size) for n, size in free.items()), default=0)
            most = how_many(room(state, group), template, MOST_NEW_NODES)
            taken = min(most, added[group.pool])
            count = min(spare[group.pool], most) if counts_added else min(needed, most - taken)
            spare[group.pool] -= count
            nodes[group.pool] += count
            amount = (amount - free * count).positive()
    return Cover(+nodes, amount)


def _largest(groups: Iterable[NodeGroup]) -> Iterator[tuple[NodeGroup, Node]]:
    for group in groups:
        if group.templates:
            yield (
                group,
                max(group.templates, key=lambda t: (t.allocatable.cpu, t.allocatable.memory)),
            )


def might_cover(
    state: ClusterState, groups: Sequence[NodeGroup], amount: Resources
) -> list[NodeGroup]:
    """Those that can grow into nodes not known, and whose limits leave room for the amount."""
    return [
        group
        for group in groups
        if group.unknown
        if all(left > 0 and left >= amount.amount(n) for n, left in room(state, group).items())
    ]
