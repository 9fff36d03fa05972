"""The pools that a cluster's own objects say can grow."""

from msgspec.structs import replace

from kuberoom.findings.pools import AutoscalerStatusForbidden
from kuberoom.kube.autoscalers.cluster_autoscaler import cluster_autoscaler_groups
from kuberoom.kube.autoscalers.karpenter import karpenter_groups
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.rules.pools import KARPENTER_POOL, pool_label
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import NodeGroup, NodePool, Snapshot


def with_autoscaled_pools(snapshot: Snapshot, catalog: Catalog) -> Snapshot:
    nodes, groups = snapshot.nodes, dict[str, list[NodeGroup]]()
    for group in (
        *karpenter_groups(catalog, nodes, snapshot.coverage),
        *cluster_autoscaler_groups(catalog, nodes),
    ):
        groups.setdefault(group.pool, []).append(group)
    # Of equal NodePools, Karpenter takes the later name.
    pools = tuple(NodePool(name, groups=tuple(groups[name])) for name in sorted(groups)[::-1])
    refused = any(item.problem == "forbidden" for _, _, item in catalog.of(schema.AutoscalerStatus))
    matters = refused and any(pool_label(node) not in {None, KARPENTER_POOL} for node in nodes)
    notes = [AutoscalerStatusForbidden().finding()] if matters else []
    return replace(snapshot, pools=pools, findings=(*snapshot.findings, *notes))
