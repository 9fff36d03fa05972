"""Declared nodes of an instance type, and what they cost."""

from kuberoom import Cluster, list_nodes


def node(kind, region="", more=""):
    labels = f",label:topology.kubernetes.io/region={region}" if region else ""
    return f"cpu=4,memory=16Gi,label:node.kubernetes.io/instance-type={kind}{labels}{more}"


def cost(nodes, prices=(), config=None):
    return list_nodes(Cluster(nodes=nodes), prices=prices, config=config).cost


SPOT = ",label:karpenter.sh/capacity-type=spot"
