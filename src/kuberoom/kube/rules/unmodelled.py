"""The fields that the table classes as causes of `unknown`, where they are set."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import fields

from kuberoom.kube.schema import controllers as controller_schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.field_classes import field_types


def unmodelled_features(spec: pod_schema.PodSpec) -> Iterator[str]:
    if spec.scheduler_name not in {"", "default-scheduler"}:
        yield f"it is placed by another scheduler, {spec.scheduler_name}"
    stated = (spec.resources, *(c.resources for c in (*spec.init_containers, *spec.containers)))
    if spec.resource_claims or any(resources and resources.claims for resources in stated):
        yield "it has device claims (spec.resourceClaims)"
    if spec.scheduling_gates:
        yield f"it waits for the scheduling gate {spec.scheduling_gates[0].name}"
    if spec.workload_ref or spec.scheduling_group:
        yield "it is placed together with a group of pods, or not at all"
    for source in dict.fromkeys(filter(None, map(_unmodelled_source, spec.volumes))):
        yield f"it has a volume of the type {source}, which not every node may be able to mount"


def unmodelled_job_features(spec: controller_schema.JobSpec) -> Iterator[str]:
    if spec.managed_by not in {"", "kubernetes.io/job-controller"}:
        yield f"it is run by another controller, {spec.managed_by}"


def _unmodelled_source(volume: pod_schema.Volume) -> str:
    return next((source for name, source in _sources() if getattr(volume, name)), "")


@cache
def _sources() -> list[tuple[str, str]]:
    classes = field_types()["Volume"]
    named = ((field.name, field.encode_name) for field in fields(pod_schema.Volume))
    return [(name, source) for name, source in named if classes[source].field_class == "unknown"]
