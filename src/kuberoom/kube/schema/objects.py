"""The kinds of API object that we read, reduced to the fields that we compute from.

Encoding one of these gives a valid, partial API object, which decodes to the same value.
"""

from typing import Any, ClassVar, TypeVar, get_args

from msgspec import Struct

from kuberoom.kube.schema import controllers, horizontal, policies, storage, vertical
from kuberoom.kube.schema import node as nodes
from kuberoom.kube.schema.pod import (
    ClaimSpec,
    LabelSelector,
    Metadata,
    Part,
    PodSpec,
    PodStatus,
    Quantities,
)

Decoded = TypeVar("Decoded", bound=Part)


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


class Node(ApiObject, frozen=True):
    namespaced: ClassVar[bool] = False
    spec: nodes.NodeSpec = nodes.NodeSpec()
    status: nodes.NodeStatus = nodes.NodeStatus()


class Namespace(ApiObject, frozen=True):
    namespaced: ClassVar[bool] = False


class ServiceAccount(ApiObject, frozen=True):
    pass


class Controller(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("apps", "extensions")
    spec: controllers.ControllerSpec = controllers.ControllerSpec()
    status: controllers.ControllerStatus = controllers.ControllerStatus()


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


class Job(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("batch",)
    spec: controllers.JobSpec = controllers.JobSpec()
    status: controllers.JobStatus = controllers.JobStatus()


class CronJob(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("batch",)
    versions: ClassVar[tuple[str, ...]] = ("v1", "v1beta1")
    spec: controllers.CronJobSpec = controllers.CronJobSpec()


class HorizontalPodAutoscaler(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("autoscaling",)
    versions: ClassVar[tuple[str, ...]] = ("v2", "v1")
    spec: horizontal.AutoscalerSpec


class ScaledObject(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("keda.sh",)
    versions: ClassVar[tuple[str, ...]] = ("v1alpha1",)
    spec: horizontal.ScaledObjectSpec


class VerticalPodAutoscaler(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("autoscaling.k8s.io",)
    spec: vertical.VerticalSpec = vertical.VerticalSpec()
    status: vertical.VerticalStatus = vertical.VerticalStatus()


class DeviceClass(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("resource.k8s.io",)
    namespaced: ClassVar[bool] = False
    spec: policies.DeviceClassSpec = policies.DeviceClassSpec()


class LimitRange(ApiObject, frozen=True):
    spec: policies.LimitRangeSpec = policies.LimitRangeSpec()


class ResourceQuota(ApiObject, frozen=True):
    spec: policies.QuotaSpec = policies.QuotaSpec()
    status: policies.QuotaStatus = policies.QuotaStatus()


class RuntimeClass(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("node.k8s.io",)
    namespaced: ClassVar[bool] = False
    overhead: policies.Overhead = policies.Overhead()
    scheduling: policies.Scheduling = policies.Scheduling()


class PriorityClass(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("scheduling.k8s.io",)
    namespaced: ClassVar[bool] = False
    value: int = 0
    global_default: bool = False
    preemption_policy: str = ""


class PodDisruptionBudget(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("policy",)
    every_namespace: ClassVar[bool] = True
    spec: policies.DisruptionBudgetSpec = policies.DisruptionBudgetSpec()
    status: policies.DisruptionBudgetStatus = policies.DisruptionBudgetStatus()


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


class Service(ApiObject, frozen=True):
    spec: policies.ServiceSpec = policies.ServiceSpec()


class NodePool(ApiObject, frozen=True):
    groups: ClassVar[tuple[str, ...]] = ("karpenter.sh",)
    versions: ClassVar[tuple[str, ...]] = ("v1", "v1beta1")
    namespaced: ClassVar[bool] = False
    spec: nodes.NodePoolSpec = nodes.NodePoolSpec()


class AutoscalerStatus(ApiObject, frozen=True):
    """From cluster-autoscaler's status ConfigMap. Our own kind, so that no ConfigMap is saved.

    `problem` is "forbidden" or "unreadable".
    """

    groups: ClassVar[tuple[str, ...]] = ("kuberoom",)
    namespaced: ClassVar[bool] = False
    node_groups: tuple[nodes.GroupStatus, ...] = ()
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
