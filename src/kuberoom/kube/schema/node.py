"""The parts of nodes, and of the pools that autoscalers add them to."""

from msgspec import field

from kuberoom.kube.schema.pod import (
    Condition,
    Count,
    Expression,
    Metadata,
    Part,
    Quantities,
)


class Taint(Part, frozen=True):
    key: str
    effect: str
    value: str = ""


class NodeSpec(Part, frozen=True):
    taints: tuple[Taint, ...] = ()
    unschedulable: bool = False
    pod_cidr: str = field(default="", name="podCIDR")
    pod_cidrs: tuple[str, ...] = field(default=(), name="podCIDRs")


class NodeInfo(Part, frozen=True):
    boot_id: str = field(default="", name="bootID")
    kubelet_version: str = ""


class NodeStatus(Part, frozen=True):
    capacity: Quantities = {}
    allocatable: Quantities = {}
    conditions: tuple[Condition, ...] = ()
    node_info: NodeInfo = NodeInfo()


class NodeClaimSpec(Part, frozen=True):
    requirements: tuple[Expression, ...] = ()
    taints: tuple[Taint, ...] = ()


class NodeClaimTemplate(Part, frozen=True):
    metadata: Metadata = Metadata()
    spec: NodeClaimSpec = NodeClaimSpec()


class NodePoolSpec(Part, frozen=True):
    template: NodeClaimTemplate = NodeClaimTemplate()
    limits: Quantities = {}
    weight: int = 0
    replicas: Count | None = None


class GroupStatus(Part, frozen=True):
    name: str
    max_size: Count
    target: Count
    backs_off: bool = False
