"""What the remedies that bring more nodes try: a higher ceiling, or copies of nodes."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from kuberoom.kube.rules.new_nodes import counted, how_many, is_member, template_of, with_nodes
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.selectors import is_eligible
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Node, NodeGroup, Snapshot
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.simulator.node_autoscaler import MOST_NEW_NODES


def models(snapshot: Snapshot, blocked: Sequence[Workload]) -> list[Node]:
    """The node to copy in each zone, the largest first. A pool that grows adds its own."""
    shared = {name for machine in snapshot.machines for name in machine.nodes}
    growing = snapshot.growing_pools
    usable = [
        node
        for node in snapshot.nodes
        if node.name not in shared and node.schedulable and pool_name(node, None) not in growing
        if all(is_eligible(workload.pod.constraints, node) for workload in blocked[:1])
    ]
    by_zone: dict[str, Node] = {}
    for node in sorted(usable, key=lambda n: (-n.allocatable.cpu, -n.allocatable.memory)):
        by_zone.setdefault(zone_name(node), node)
    return list(by_zone.values())


def with_copies(snapshot: Snapshot, counts: Mapping[Node, int]) -> Snapshot:
    named = [
        (f"{model.name}+{number}", template)
        for model, count in counts.items()
        for template in [template_of(model)]
        for number in range(1, count + 1)
    ]
    return with_nodes(snapshot, named)


def raised_limits(snapshot: Snapshot, group: NodeGroup, nodes: int) -> Resources:
    """The limits that allow so many more of the group's largest nodes than its own do."""
    members = (node for node in snapshot.nodes if is_member(node, group))
    largest = max(group.templates, key=lambda node: (node.allocatable.cpu, node.allocatable.memory))
    used = (Resources.total(map(counted, members)) + group.out_of_view).only(*group.limits)
    count = nodes + how_many(group.limits - used, largest, MOST_NEW_NODES)
    needed = (used + counted(largest) * count).only(*group.limits)
    return Resources.peak([group.limits, needed]) if nodes else group.limits


def with_higher_ceilings(snapshot: Snapshot, nodes: Mapping[NodeGroup, int]) -> Snapshot:
    def raised(group: NodeGroup) -> NodeGroup:
        if group not in nodes:
            return group
        return replace(group, limits=raised_limits(snapshot, group, nodes[group]))

    pools = (replace(pool, groups=tuple(map(raised, pool.groups))) for pool in snapshot.pools)
    return replace(snapshot, pools=tuple(pools))
