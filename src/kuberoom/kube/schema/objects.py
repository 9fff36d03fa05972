"""The API objects that we read, reduced to the fields that we compute from.

Encoding one of these gives a valid, partial API object, which decodes to the same value.
"""

from typing import Annotated, Any, ClassVar, TypeVar, get_args

from msgspec import Meta, Struct, field

from kuberoom.kube.schema import storage
from kuberoom.kube.schema.pod import (
    ClaimSpec,
    ClaimTemplate,
    Condition,
    Count,
    Expression,
    LabelSelector,
    Metadata,
    Part,
    PodSpec,
    PodStatus,
    PodTemplate,
    Quantities,
    Toleration,
)
from kuberoom.kube.schema.vertical import VerticalSpec, VerticalStatus

Decoded = TypeVar("Decoded", bound=Part)
CountOrPercent = Count | Annotated[str, Meta(pattern=r"^[0-9]{1,9}%$")]


class ApiObject(Part, frozen=True, kw_only=True, tag_field="kind", tag=True):
    """`groups` are the API groups in which this kind has this meaning; "" is the core group.

    The server is asked in the first group, for each of `versions` in turn. A kind that bears on
    other namespaces' pods is read in `every_namespace`, whichever one a question is about.
    """

    groups: ClassVar[tuple[str, ...]] = ("",)
    versions: ClassVar[tuple[str, ...]] = ("v1",)
    namespaced: ClassVar[bool] = True
    every_namespace: ClassVar[bool] = False

    api_version: str = ""
    metadata: Metadata = Metadata()

    @property
    def kind(self) -> str:
        return type(self).__name__


class Pod(ApiObject, frozen=True):
    every_namespace: ClassVar[bool] = True
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()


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


class Node(ApiObject, frozen=True):
    namespaced: ClassVar[bool] = False
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()


class Namespace(ApiObject, frozen=True):
    namespaced: ClassVar[bool] = False


class ServiceAccount(ApiObject, frozen=True):
    pass


class RollingUpdate(Part, frozen=True):
    max_surge: CountOrPercent | None = None
    max_unavailable: CountOrPercent | None = None
    partition: Count = 0


class Strategy(Part, frozen=True):
    type: str = ""
    rolling_update: RollingUpdate = RollingUpdate()


class Ordinals(Part, frozen=True):
    start: Count = 0


class ControllerSpec(Part, frozen=True):
    replicas: Count | None = None
    selector: LabelSelector | None = None
    template: PodTemplate = PodTemplate()
    strategy: Strategy = Strategy()
    update_strategy: Strategy = Strategy()
    pod_management_policy: str = ""
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()
    ordinals: Ordinals = Ordinals()


class ControllerStatus(Part, frozen=True):
    replicas: int = 0
    updated_replicas: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    conditions: tuple[Condition, ...] = ()


class Controller(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("apps", "extensions")
    spec: ControllerSpec = ControllerSpec()
    status: ControllerStatus = ControllerStatus()


class Deployment(Controller, frozen=True):
    pass


class StatefulSet(Controller, frozen=True):
    pass


class DaemonSet(Controller, frozen=True):
    pass


class ReplicaSet(Controller, frozen=True):
    pass


class ReplicationController(Controller, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("",)


class JobSpec(Part, frozen=True):
    template: PodTemplate = PodTemplate()
    parallelism: Count | None = None
    completions: Count | None = None
    managed_by: str = ""
    suspend: bool = False
    active_deadline_seconds: int | None = None


class JobStatus(Part, frozen=True):
    succeeded: int = 0
    start_time: str | None = None
    completion_time: str | None = None
    conditions: tuple[Condition, ...] = ()


class Job(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("batch",)
    spec: JobSpec = JobSpec()
    status: JobStatus = JobStatus()


class JobTemplate(Part, frozen=True):
    spec: JobSpec = JobSpec()


class CronJobSpec(Part, frozen=True):
    schedule: str = ""
    time_zone: str = ""
    concurrency_policy: str = "Allow"
    suspend: bool = False
    job_template: JobTemplate = JobTemplate()


class CronJob(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("batch",)
    versions: ClassVar[tuple[str, ...]] = ("v1", "v1beta1")
    spec: CronJobSpec = CronJobSpec()


class ScaleTarget(Part, frozen=True):
    name: str
    kind: str = "Deployment"


class MetricTarget(Part, frozen=True):
    average_utilization: int | None = None


class ResourceMetric(Part, frozen=True):
    name: str = ""
    container: str = ""
    target: MetricTarget = MetricTarget()
    target_average_utilization: int | None = None


class Metric(Part, frozen=True):
    resource: ResourceMetric | None = None
    container_resource: ResourceMetric | None = None


class AutoscalerSpec(Part, frozen=True):
    scale_target_ref: ScaleTarget
    max_replicas: Count
    min_replicas: Count = 1
    metrics: tuple[Metric, ...] = ()
    cpu_percent: int | None = field(default=None, name="targetCPUUtilizationPercentage")


class HorizontalPodAutoscaler(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("autoscaling",)
    versions: ClassVar[tuple[str, ...]] = ("v2", "v1")
    spec: AutoscalerSpec


class TriggerMetadata(Part, frozen=True):
    type: str = ""
    value: str | int | float = ""
    container_name: str = ""


class Trigger(Part, frozen=True):
    type: str = ""
    metric_type: str = ""
    metadata: TriggerMetadata = TriggerMetadata()


class ScaledObjectSpec(Part, frozen=True):
    scale_target_ref: ScaleTarget
    min_replica_count: Count = 0
    max_replica_count: Count = 100
    triggers: tuple[Trigger, ...] = ()


class ScaledObject(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("keda.sh",)
    versions: ClassVar[tuple[str, ...]] = ("v1alpha1",)
    spec: ScaledObjectSpec


class VerticalPodAutoscaler(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("autoscaling.k8s.io",)
    spec: VerticalSpec = VerticalSpec()
    status: VerticalStatus = VerticalStatus()


class DeviceClassSpec(Part, frozen=True):
    extended_resource_name: str = ""


class DeviceClass(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("resource.k8s.io",)
    namespaced: ClassVar[bool] = False
    spec: DeviceClassSpec = DeviceClassSpec()


class LimitRangeItem(Part, frozen=True):
    type: str = ""
    default: Quantities = {}
    default_request: Quantities = {}
    min: Quantities = {}
    max: Quantities = {}
    max_limit_request_ratio: Quantities = {}


class LimitRangeSpec(Part, frozen=True):
    limits: tuple[LimitRangeItem, ...] = ()


class LimitRange(ApiObject, frozen=True):
    spec: LimitRangeSpec = LimitRangeSpec()


class ScopeExpression(Part, frozen=True):
    scope_name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Part, frozen=True):
    match_expressions: tuple[ScopeExpression, ...] = ()


class QuotaSpec(Part, frozen=True):
    hard: Quantities = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = ScopeSelector()


class QuotaStatus(Part, frozen=True):
    used: Quantities = {}


class ResourceQuota(ApiObject, frozen=True):
    spec: QuotaSpec = QuotaSpec()
    status: QuotaStatus = QuotaStatus()


class Overhead(Part, frozen=True):
    pod_fixed: Quantities = {}


class Scheduling(Part, frozen=True):
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()


class RuntimeClass(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("node.k8s.io",)
    namespaced: ClassVar[bool] = False
    overhead: Overhead = Overhead()
    scheduling: Scheduling = Scheduling()


class PriorityClass(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("scheduling.k8s.io",)
    namespaced: ClassVar[bool] = False
    value: int = 0
    global_default: bool = False
    preemption_policy: str = ""


class DisruptionBudgetSpec(Part, frozen=True):
    selector: LabelSelector | None = None
    min_available: CountOrPercent | None = None
    max_unavailable: CountOrPercent | None = None
    unhealthy_pod_eviction_policy: str = ""


class DisruptionBudgetStatus(Part, frozen=True):
    disruptions_allowed: int | None = None


class PodDisruptionBudget(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("policy",)
    every_namespace: ClassVar[bool] = True
    spec: DisruptionBudgetSpec = DisruptionBudgetSpec()
    status: DisruptionBudgetStatus = DisruptionBudgetStatus()


class PersistentVolumeClaim(ApiObject, frozen=True):
    spec: ClaimSpec = ClaimSpec()


class PersistentVolume(ApiObject, frozen=True):
    namespaced: ClassVar[bool] = False
    spec: storage.VolumeSpec = storage.VolumeSpec()
    status: storage.VolumeStatus = storage.VolumeStatus()


class StorageObject(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("storage.k8s.io",)
    namespaced: ClassVar[bool] = False


class StorageClass(StorageObject, frozen=True):
    provisioner: str = ""
    volume_binding_mode: str = ""
    allowed_topologies: tuple[storage.TopologyTerm, ...] = ()


class CSIDriver(StorageObject, frozen=True):
    spec: storage.DriverSpec = storage.DriverSpec()


class CSINode(StorageObject, frozen=True):
    spec: storage.NodeDrivers = storage.NodeDrivers()


class CSIStorageCapacity(StorageObject, frozen=True):
    namespaced: ClassVar[bool] = True
    every_namespace: ClassVar[bool] = True
    storage_class_name: str = ""
    node_topology: LabelSelector | None = None
    capacity: str | int | float | None = None
    maximum_volume_size: str | int | float | None = None


class VolumeAttachment(StorageObject, frozen=True):
    spec: storage.AttachmentSpec = storage.AttachmentSpec()


class ServicePort(Part, frozen=True):
    node_port: int | str = 0


class ServiceSpec(Part, frozen=True):
    type: str = ""
    ports: tuple[ServicePort, ...] = ()
    allocate_load_balancer_node_ports: bool = True


class Service(ApiObject, frozen=True):
    spec: ServiceSpec = ServiceSpec()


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


class NodePool(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("karpenter.sh",)
    versions: ClassVar[tuple[str, ...]] = ("v1", "v1beta1")
    namespaced: ClassVar[bool] = False
    spec: NodePoolSpec = NodePoolSpec()


class GroupStatus(Part, frozen=True):
    name: str
    max_size: Count
    target: Count
    backs_off: bool = False


class AutoscalerStatus(ApiObject, frozen=True):
    """From cluster-autoscaler's status ConfigMap. Our own kind, so that no ConfigMap is saved.

    `problem` is "forbidden" or "unreadable".
    """

    groups: ClassVar[tuple[str, ...]] = ("kuberoom",)
    namespaced: ClassVar[bool] = False
    node_groups: tuple[GroupStatus, ...] = ()
    problem: str = ""


class KubeletReading(ApiObject, frozen=True):
    """What a node's kubelet said, under the node's name. Our own kind, so snapshots can hold it."""

    groups: ClassVar[tuple[str, ...]] = ("kuberoom",)
    namespaced: ClassVar[bool] = False
    memory_total: int | None = None
    memory_working_set: int | None = None
    non_pod: dict[str, int] = {}
    max_pids: int | None = None


class KubeletSettings(ApiObject, frozen=True):
    """From a node's `/configz`. It has no name when a saved reply does not say whose it is."""

    groups: ClassVar[tuple[str, ...]] = ("kuberoom",)
    namespaced: ClassVar[bool] = False
    eviction_hard: dict[str, str] = {}
    config: dict[str, Any] = {}


# A line here has a kind read from files, listed live and saved. The longest lists start first.
Known = (
    Pod
    | Node
    | ReplicaSet
    | Namespace
    | ServiceAccount
    | Deployment
    | StatefulSet
    | DaemonSet
    | ReplicationController
    | Job
    | CronJob
    | HorizontalPodAutoscaler
    | ScaledObject
    | VerticalPodAutoscaler
    | DeviceClass
    | LimitRange
    | ResourceQuota
    | RuntimeClass
    | PriorityClass
    | PodDisruptionBudget
    | PersistentVolumeClaim
    | PersistentVolume
    | StorageClass
    | CSIDriver
    | CSINode
    | CSIStorageCapacity
    | VolumeAttachment
    | Service
    | NodePool
    | AutoscalerStatus
    | KubeletReading
    | KubeletSettings
)
KINDS: dict[str, type[ApiObject]] = {kind.__name__: kind for kind in get_args(Known)}


def resource_name(kind: str) -> str:
    """The plural under which the API server lists a kind."""
    name = kind.lower()
    if name.endswith("y") and not name.endswith(("ay", "ey")):
        return name.removesuffix("y") + "ies"
    return name + ("es" if name.endswith("s") else "s")


RESOURCES = {
    resource_name(name): kind for name, kind in KINDS.items() if kind.groups != ("kuberoom",)
}


class Other(Struct, frozen=True):
    """An object of any other kind, with its whole `body`, which may be secret."""

    api_version: str
    kind: str
    metadata: Metadata
    body: dict[str, Any]


class DescribedNode(Struct, frozen=True):
    """A node in `kubectl describe nodes` text, with its pod rows and their printed total."""

    node: Node
    pods: tuple[Pod, ...]
    requested: Quantities


Object = ApiObject | Other | DescribedNode


def api_group(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def belongs(kind: type[ApiObject], api_version: str) -> bool:
    """Operators reuse built-in names: a Volcano Job is no batch Job, nor a Longhorn Node a node."""
    group = api_group(api_version)
    return not group or group in kind.groups
