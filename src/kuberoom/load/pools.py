"""Laying the `[[pool]]` settings and the flags over what the cluster says of its node pools."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.findings.kubelet import AllocatableAssumed
from kuberoom.kube.autoscalers.cluster_autoscaler import copies_of
from kuberoom.kube.autoscalers.karpenter import allowed_values, variants
from kuberoom.kube.rules.new_nodes import (
    counted,
    in_zones,
    is_member,
    new_node,
    template_of,
    with_nodes,
    zones_of,
)
from kuberoom.kube.rules.pools import KARPENTER_POOL, POOL_LABELS, pool_label, pool_name
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.kube.rules.zones import zone_name
from kuberoom.load.declared_nodes import node_templates
from kuberoom.model.cluster import (
    NODE_COUNT,
    ZONE,
    Node,
    NodeGroup,
    NodePool,
    Snapshot,
    UnknownNodes,
)
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.scenarios.settings import PoolSettings


def with_pool_settings(snapshot: Snapshot, settings: Sequence[PoolSettings]) -> Snapshot:
    pools = {pool.name: pool for pool in snapshot.pools}
    for stated in settings:
        # A node group whose pool could not be told stands under its own name.
        names = (name.rpartition("/")[2] for name in stated.groups)
        named = [group for name in names if name in pools for group in pools.pop(name).groups]
        pool = pools.get(stated.name) or NodePool(stated.name)
        groups = _groups(pool.groups, named, stated, snapshot.nodes)
        pools[stated.name] = replace(pool, groups=groups)
    if any(stated.max_nodes is not None for stated in settings):
        pools = {name: pool for name, pool in pools.items() if not _is_unread_status(pool)}
    return replace(snapshot, pools=tuple(pools.values()))


def _is_unread_status(pool: NodePool) -> bool:
    return any(group.unknown and group.unknown.lacks == "status" for group in pool.groups)


def _groups(
    found: Sequence[NodeGroup],
    named: Sequence[NodeGroup],
    stated: PoolSettings,
    cluster: Sequence[Node],
) -> tuple[NodeGroup, ...]:
    groups, most = [*found, *named], stated.max_nodes
    if most is None and not (named or stated.sizes or stated.zones):
        return tuple(found)
    if most is None and named:
        most = sum(group.limits.amount(NODE_COUNT) for group in groups)
    if most is not None:
        first = found[0] if found else NodeGroup(stated.name, NOTHING)
        limits = Resources({**first.limits, NODE_COUNT: most})
        groups = [replace(first, limits=limits, zone="", out_of_view=NOTHING)]
    elif not groups or (groups[0].unknown and groups[0].unknown.lacks == "ceiling"):
        return (*groups,) or (NodeGroup(stated.name, NOTHING, unknown=UnknownNodes("unstated")),)
    return tuple(_with_templates(group, stated, cluster) for group in groups)


def _with_templates(group: NodeGroup, stated: PoolSettings, cluster: Sequence[Node]) -> NodeGroup:
    members = [node for node in cluster if pool_name(node, None) == group.pool]
    zones = [group.zone] if group.zone else stated.zones or zones_of(members) or zones_of(cluster)
    if group.nodepool and not stated.zones:
        zones = allowed_values(group.nodepool.labels, ZONE, zones_of(cluster))
    if stated.sizes:
        templates = _sized(group, stated.sizes, members, zones, cluster)
        return replace(group, templates=tuple(templates), unknown=None)
    if group.nodepool:
        return replace(
            group, templates=tuple(t for t in group.templates if zone_name(t) in {"", *zones})
        )
    if members:
        return replace(group, templates=copies_of(members, zones, cluster), unknown=None)
    return replace(group, unknown=UnknownNodes("size"))


def _sized(
    group: NodeGroup,
    sizes: Sequence[str],
    members: Sequence[Node],
    zones: Sequence[str],
    cluster: Sequence[Node],
) -> list[Node]:
    """But for its size, a new node is like the pool's others."""
    sibling = template_of(members[0]) if members else None
    keys = (key for node in (*members, *cluster) if (key := pool_label(node)))
    usual = next((key for key in keys if key != KARPENTER_POOL), "node-pool")
    label = {KARPENTER_POOL if group.by_karpenter else usual: group.pool}
    templates = []
    for size in sizes:
        for node in node_templates(size, f"pool {group.pool}: sizes", cluster, sibling):
            if pool_name(node, None) != group.pool:
                own = {k: v for k, v in node.labels.items() if k not in POOL_LABELS}
                node = replace(node, labels=own | label)
            where = [zone_name(node)] if "zone=" in size.replace(" ", "") else zones
            if not group.nodepool:
                templates += in_zones(node, where, cluster)
            elif found := variants(node, group.nodepool, where, cluster):
                templates += found
            else:
                raise InputError(f"pool {group.pool}: sizes: its NodePool does not allow {size!r}")
    return templates


def selected_pools(snapshot: Snapshot, labels: str) -> tuple[NodePool, ...]:
    """New nodes must have these labels too, and the nodes without them still count."""
    selector = parse_selector(labels)

    def narrowed(group: NodeGroup) -> NodeGroup:
        hidden = (
            n for n in snapshot.nodes if is_member(n, group) and not matches(selector, n.labels)
        )
        shown = (t for t in group.templates if matches(selector, new_node(t, "+", ()).labels))
        unknown = group.unknown and replace(group.unknown, labels=group.unknown.labels + selector)
        unseen = group.out_of_view + Resources.total(map(counted, hidden))
        return replace(group, templates=tuple(shown), unknown=unknown, out_of_view=unseen)

    if not selector:
        return snapshot.pools
    return tuple(replace(p, groups=tuple(map(narrowed, p.groups))) for p in snapshot.pools)


def with_fixed_nodes(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, pools=tuple(replace(pool, groups=()) for pool in snapshot.pools))


def with_added_nodes(snapshot: Snapshot, sizes: Sequence[str]) -> Snapshot:
    """The nodes of `--add-node`, named added-1 and so on."""
    templates = [t for size in sizes for t in node_templates(size, "--add-node", snapshot.nodes)]
    if not templates:
        return snapshot
    grown = with_nodes(snapshot, [(f"added-{n}", t) for n, t in enumerate(templates, 1)])
    assumed = any(template.basis == "assumed" for template in templates)
    notes = [AllocatableAssumed("--add-node").finding()] if assumed else []
    return replace(grown, findings=(*grown.findings, *notes))
