"""HorizontalPodAutoscalers and KEDA ScaledObjects."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog, located
from kuberoom.kube.schema import horizontal as horizontal_schema
from kuberoom.kube.schema import objects as schema
from kuberoom.model.constraints import Labels
from kuberoom.model.workload import Autoscaler, UtilizationTarget, Workload, WorkloadKey

_DEFAULT_CPU_TARGET = 80
_PAUSED = "autoscaling.keda.sh/paused"
_PAUSED_REPLICAS = "autoscaling.keda.sh/paused-replicas"


def read_autoscalers(catalog: Catalog) -> tuple[Autoscaler, ...]:
    """One for each target: a ScaledObject stands for the HPA that KEDA makes from it."""
    found: dict[WorkloadKey, Autoscaler] = {}
    for origin, key, hpa in catalog.of(schema.HorizontalPodAutoscaler):
        spec = hpa.spec
        with located(origin, key, "spec.maxReplicas: "):
            bounds = _bounds(spec.min_replicas, spec.max_replicas)
        target = _target(key, spec.scale_target_ref)
        if target not in found or spec.max_replicas > (found[target].maximum or 0):
            found[target] = Autoscaler(key, target, *bounds, tuple(_hpa_targets(spec)))
    for origin, key, scaled in catalog.of(schema.ScaledObject):
        with located(origin, key, "spec.maxReplicaCount: "):
            bounds = _bounds(scaled.spec.min_replica_count, scaled.spec.max_replica_count)
        target = _target(key, scaled.spec.scale_target_ref)
        scaler = Autoscaler(key, target, *bounds, tuple(_keda_targets(scaled.spec)))
        with located(origin, key, f"metadata.annotations[{_PAUSED_REPLICAS}]: "):
            found[target] = _with_pause(scaler, scaled.metadata.annotations)
    return tuple(found.values())


def with_autoscalers(
    workloads: Iterable[Workload], autoscalers: Iterable[Autoscaler]
) -> tuple[Workload, ...]:
    """Attach each to its target, which rests at the minimum where it states no replicas."""
    by_target = {autoscaler.target: autoscaler for autoscaler in autoscalers}

    def attached(workload: Workload) -> Workload:
        found = by_target.get(workload.key) or by_target.get(workload.alias or workload.key)
        if found is None or not workload.resident or workload.behaviour == "daemonset":
            return workload
        rests = workload.replicas_stated or found.paused
        return scaled_by(workload, found, workload.replicas if rests else found.minimum)

    return tuple(map(attached, workloads))


def scaled_by(workload: Workload, scaler: Autoscaler, replicas: int) -> Workload:
    """The workload once its autoscaler has brought so many replicas within its range.

    Zero replicas switch a HorizontalPodAutoscaler off, but not KEDA.
    """
    if scaler.paused:
        scaler = replace(scaler, minimum=replicas, maximum=replicas)
    real = replicas
    if replicas or scaler.key.kind != "HorizontalPodAutoscaler":
        real = max(replicas, scaler.minimum)
        real = real if scaler.maximum is None else min(real, scaler.maximum)
    overruled = replicas if workload.replicas_stated and real != replicas else None
    return replace(workload, autoscaler=scaler, replicas=real, overruled_replicas=overruled)


def _with_pause(scaler: Autoscaler, annotations: Labels) -> Autoscaler:
    count = annotations.get(_PAUSED_REPLICAS)
    if count is None:
        return replace(scaler, paused=annotations.get(_PAUSED, "").lower() in {"true", "t", "1"})
    if not re.fullmatch("[0-9]{1,9}", count):
        raise InputError("the value is not a number of replicas")
    return replace(scaler, minimum=int(count), maximum=int(count))


def _target(key: WorkloadKey, reference: horizontal_schema.ScaleTarget) -> WorkloadKey:
    return WorkloadKey(reference.kind or "Deployment", key.namespace, reference.name)


def _bounds(minimum: int, maximum: int) -> tuple[int, int]:
    if maximum < minimum:
        raise InputError(f"{maximum} is below the minimum of {minimum}")
    return minimum, maximum


def _hpa_targets(spec: horizontal_schema.AutoscalerSpec) -> Iterator[UtilizationTarget]:
    if not spec.metrics:
        pointer = "/spec/targetCPUUtilizationPercentage" if spec.cpu_percent else ""
        yield UtilizationTarget("cpu", spec.cpu_percent or _DEFAULT_CPU_TARGET, pointer=pointer)
    for index, entry in enumerate(spec.metrics):
        metric = entry.resource or entry.container_resource or horizontal_schema.ResourceMetric()
        current = metric.target.average_utilization
        if percent := current or metric.target_average_utilization:
            field = "target/averageUtilization" if current else "targetAverageUtilization"
            source = "resource" if entry.resource else "containerResource"
            pointer = f"/spec/metrics/{index}/{source}/{field}"
            yield UtilizationTarget(metric.name, percent, metric.container, pointer)


def _keda_targets(spec: horizontal_schema.ScaledObjectSpec) -> Iterator[UtilizationTarget]:
    for index, trigger in enumerate(spec.triggers):
        value, measure = str(trigger.metadata.value), trigger.metric_type or trigger.metadata.type
        if trigger.type in {"cpu", "memory"} and measure == "Utilization" and value.isdecimal():
            container, pointer = (
                trigger.metadata.container_name,
                f"/spec/triggers/{index}/metadata/value",
            )
            yield UtilizationTarget(trigger.type, int(value), container, pointer)
