"""Which node pool a node belongs to."""

from kuberoom.model.cluster import Node

DEFAULT_POOL = "default"

KARPENTER_POOL = "karpenter.sh/nodepool"
POOL_LABELS = (
    KARPENTER_POOL,
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "doks.digitalocean.com/node-pool",
    "kops.k8s.io/instancegroup",
    "node-pool",
    "nodepool",
    "pool",
)
_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"


def pool_label(node: Node) -> str | None:
    """The label that names its pool, if it has one."""
    return next((key for key in POOL_LABELS if node.labels.get(key)), None)


def pool_name(node: Node, label: str | None) -> str:
    if label is not None:
        return node.labels.get(label) or DEFAULT_POOL
    if key := pool_label(node):
        return node.labels[key]
    by_role = "control-plane" if _CONTROL_PLANE in node.labels else None
    return by_role or node.labels.get(INSTANCE_TYPE) or DEFAULT_POOL
