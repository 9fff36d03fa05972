"""What a pod's status adds to its spec: troubled containers, and a resize in progress."""

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.kube.rules.admission import exact
from kuberoom.kube.rules.pod_resources import with_containers
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.pod import Container, PodShape, Trouble
from kuberoom.model.resources import Resources


class Resize(Struct, frozen=True):
    """For each container whose status has resources: its name, and what it has and was allotted.

    `whole` are the same two lists for the pod itself.
    """

    granted: list[tuple[str, pod_schema.Quantities, pod_schema.Quantities | None]]
    infeasible: bool
    whole: tuple[pod_schema.Quantities, pod_schema.Quantities | None] | None = None


def read_status(status: pod_schema.PodStatus) -> tuple[tuple[Trouble, ...], Resize | None]:
    troubles: tuple[Trouble, ...] = ()
    granted = []
    for container in status.container_statuses + status.init_container_statuses:
        if container.resources is not None:
            requests = container.resources.requests
            granted.append((container.name, requests, container.allocated_resources))
        ended = container.state.terminated
        if (
            container.restart_count
            or container.state.waiting
            or container.last_state.terminated
            or (ended and ended.reason == "OOMKilled")
        ):
            troubles += (_trouble(container),)
    whole = (status.resources.requests, status.allocated_resources) if status.resources else None
    if not (granted or whole):
        return troubles, None
    infeasible = False
    for condition in status.conditions:
        if condition.reason == "Infeasible" and condition.type == "PodResizePending":
            infeasible = True
    return troubles, Resize(granted, infeasible, whole)


def is_ready(status: pod_schema.PodStatus, bound: bool) -> bool:
    """Describe text and pods written by hand state no conditions, and are taken to be serving."""
    for condition in status.conditions:
        if condition.type == "Ready":
            return condition.status == "True"
    return bound and not status.conditions and status.phase != "Pending"


def scheduler_refusal(status: pod_schema.PodStatus) -> str:
    for condition in status.conditions:
        if (condition.type, condition.reason) == ("PodScheduled", "Unschedulable"):
            return condition.message or condition.reason
    return ""


def _trouble(container: pod_schema.ContainerStatus) -> Trouble:
    ends = container.state.terminated, container.last_state.terminated
    kill = next((end for end in ends if end and end.reason == "OOMKilled"), None)
    return Trouble(
        container.name,
        container.restart_count,
        waiting=container.state.waiting.reason if container.state.waiting else "",
        oom_killed=kill is not None,
        killed_at=(kill.finished_at or "") if kill else "",
    )


def claims_of(spec: pod_schema.PodSpec) -> tuple[str, ...]:
    claims: tuple[str, ...] = ()
    for volume in spec.volumes:
        if volume.persistent_volume_claim:
            claims += (volume.persistent_volume_claim.claim_name,)
    return claims


def resized_requests(shape: PodShape, resize: Resize) -> Resources:
    """Until a resize is done, the scheduler charges the largest of the old and new requests."""
    granted = {name: lists for name, *lists in resize.granted}

    def charged(container: Container) -> Container:
        if container.role == "init" or container.name not in granted:
            return container
        field = f"containerStatuses[{container.name}].resources"
        candidates = [exact(quantities, field) for quantities in granted[container.name]]
        if not resize.infeasible:
            candidates.append(container.exact_requests)
        return replace(container, exact_requests=Resources.peak(candidates))

    if resize.whole and (own := shape.sizing.exact_pod_requests):
        held = Resources.peak(exact(quantities, "resources") for quantities in resize.whole)
        kept = {**own, **held.only(*(name for name in own if name in held))}
        own = Resources(kept) if resize.infeasible else Resources.peak([own, Resources(kept)])
        shape = replace(shape, sizing=replace(shape.sizing, exact_pod_requests=own))
    return with_containers(shape, map(charged, shape.containers)).requests
