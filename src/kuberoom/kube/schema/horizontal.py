"""The parts of a HorizontalPodAutoscaler and of KEDA's ScaledObject."""

from msgspec import field

from kuberoom.kube.schema.pod import (
    Count,
    Part,
)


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
