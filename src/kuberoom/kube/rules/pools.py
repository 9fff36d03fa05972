"""Which node pool a node belongs to."""

from kuberoom.model.cluster import Node

DEFAULT_POOL = "default"

_POOL_LABELS = (
    "karpenter.sh/nodepool",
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
_INSTANCE_TYPE = "node.kubernetes.io/instance-type"


def pool_name(node: Node, label: str | None) -> str:
    if label is not None:
        return node.labels.get(label) or DEFAULT_POOL
    named = (node.labels[key] for key in _POOL_LABELS if node.labels.get(key))
    by_role = "control-plane" if _CONTROL_PLANE in node.labels else None
    return next(named, None) or by_role or node.labels.get(_INSTANCE_TYPE) or DEFAULT_POOL
