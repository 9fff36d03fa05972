"""cluster-autoscaler's node groups. It knows them by the cloud's names, which no label holds."""

import re
from collections.abc import Iterator, Sequence

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.rules.new_nodes import in_zones, template_of, zones_of
from kuberoom.kube.rules.pools import INSTANCE_TYPE, KARPENTER_POOL, pool_label, pool_name
from kuberoom.kube.rules.selectors import equal_to
from kuberoom.kube.rules.zones import zone_name
from kuberoom.kube.schema import node as node_schema
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import NODE_COUNT, Node, NodeGroup, UnknownNodes
from kuberoom.model.resources import NOTHING, Resources

# How EKS, eksctl and AKS name the group of a pool.
_CLOUD_NAMES = (
    re.compile(r"eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    re.compile(r"eksctl-.+-nodegroup-(.+)-NodeGroup-\w+"),
    re.compile(r"aks-([a-z0-9]+)-[0-9]+-vmss"),
)


def cluster_autoscaler_groups(catalog: Catalog, nodes: Sequence[Node]) -> Iterator[NodeGroup]:
    """Groups of one pool count as one, unless each has a zone of its own."""
    pools: dict[str, list[Node]] = {}
    for node in nodes:
        if KARPENTER_POOL not in node.labels:
            pools.setdefault(pool_name(node, None), []).append(node)
    zones, found = zones_of(nodes), dict[str, dict[str, list[node_schema.GroupStatus]]]()
    for _, _, status in catalog.of(schema.AutoscalerStatus):
        if status.problem == "unreadable":
            yield NodeGroup("cluster-autoscaler", NOTHING, unknown=UnknownNodes("status"))
        for group in status.node_groups:
            by_zone = found.setdefault(_pool_of(group, pools), {})
            by_zone.setdefault(_zone_of(group.name, zones), []).append(group)
    for name, by_zone in found.items():
        if "" in by_zone:
            by_zone = {"": [group for groups in by_zone.values() for group in groups]}
        for zone, groups in by_zone.items():
            yield _joined(name, zone, groups, pools.get(name, []), nodes)


def _pool_of(group: node_schema.GroupStatus, pools: dict[str, list[Node]]) -> str:
    """The name of its pool, or where that cannot be told its own."""
    name = group.name.rpartition("/")[2]
    if name in pools:
        return name
    # On GKE and AKS a node's name starts with its group's.
    if name.endswith(("-grp", "-vmss")):
        for pool, members in pools.items():
            if any(node.name.startswith(name.removesuffix("grp")) for node in members):
                return pool
    for pattern in _CLOUD_NAMES:
        if match := pattern.fullmatch(name):
            return match[1]
    # An empty group may be "general-gpu" beside the pool "general", so its name must end there.
    end = r"([-._]|$)" if group.target else r"(-[0-9a-f]{4,})+(-grp)?$"
    named = [pool for pool in pools if re.search(rf"(^|[-._]){re.escape(pool)}{end}", name)]
    return max(named, key=len, default=name)


def _zone_of(name: str, zones: Sequence[str]) -> str:
    if match := re.search(r"/zones/([^/]+)/", name):
        return match[1]
    # A zone of AKS can be a bare digit, which would match by chance.
    named = (z for z in zones if not z.isdecimal() and re.search(rf"\b{re.escape(z)}\b", name))
    return next(named, "")


def _joined(
    pool: str,
    zone: str,
    groups: Sequence[node_schema.GroupStatus],
    members: Sequence[Node],
    cluster: Sequence[Node],
) -> NodeGroup:
    limits = Resources({NODE_COUNT: sum(group.max_size for group in groups)})
    if not members:
        absent = Resources({NODE_COUNT: sum(group.target for group in groups)})
        cause = UnknownNodes("pool" if absent[NODE_COUNT] else "size")
        return NodeGroup(pool, limits, unknown=cause, zone=zone, out_of_view=absent)
    near = [node for node in members if zone_name(node) == zone] or members
    templates = copies_of(near, [zone] if zone else zones_of(members), cluster)
    if all(group.backs_off for group in groups):
        model, key = templates[0], pool_label(templates[0])
        labels = equal_to({key: pool} if key else {})
        return NodeGroup(pool, limits, (), UnknownNodes("backoff", labels, model.taints), zone)
    return NodeGroup(pool, limits, templates, zone=zone)


def copies_of(
    members: Sequence[Node], zones: Sequence[str], cluster: Sequence[Node]
) -> tuple[Node, ...]:
    """The cloud picks among a mixed group's types, so only its smallest can be counted on."""

    def rank(node: Node) -> object:
        size = node.allocatable
        return not node.schedulable, size.cpu, size.memory, len(node.taints)

    model = min(members, key=lambda node: (rank(node), node.labels.get(INSTANCE_TYPE, "")))
    return tuple(in_zones(template_of(model), zones, cluster))
