"""What a cluster did to the pods of a workload, told apart from an upgrade in progress."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.kube.build.catalog import Catalog, PodEntry, located
from kuberoom.kube.rules.admission import admit
from kuberoom.kube.rules.mutation import difference
from kuberoom.kube.schema import objects as schema
from kuberoom.model.mutation import UNCHANGED, Mutation, ValueChange
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload, WorkloadKey


def observed_mutation(
    workload: Workload, group: Sequence[tuple[Pod, PodEntry]], catalog: Catalog, policies: Policies
) -> Mutation | None:
    """By the newest pod, which shows what admission does now. None if its template is gone."""
    by_shape = {member[0].shape: member for member in sorted(group, key=_age)}.values()
    pod, entry = max(by_shape, key=lambda m: (_age(m), m[0].requests.cpu, m[0].requests.memory))
    template, is_certain = _template_of(workload, entry, catalog, policies)
    if template is None:
        return None
    mutation = difference(template, pod.shape)
    if mutation is UNCHANGED:
        return mutation
    if not is_certain and not all(
        other.node and difference(template, other.shape) == mutation for other, _ in by_shape
    ):
        return None  # Pods that wait, or differ among themselves, suggest an upgrade.
    defaulted = {container.name for container in template.containers if container.defaults}
    others = [difference(template, other.shape).values for other, _ in by_shape]

    def lasts(change: ValueChange) -> bool:
        """A smaller value may come from a resize in place, or from an earlier LimitRange."""
        if change.before is None or change.after > change.before:
            return True
        is_everywhere = all(change in values for values in others)
        return is_certain and is_everywhere and change.container not in defaulted

    return replace(mutation, values=tuple(filter(lasts, mutation.values)))


def _age(member: tuple[Pod, PodEntry]) -> str:
    return member[0].created


def _template_of(
    workload: Workload, pod: PodEntry, catalog: Catalog, policies: Policies
) -> tuple[PodShape | None, bool]:
    """The template that made the pod, and whether the input shows that it did."""
    _, controller = catalog.get(workload.key) or (None, None)
    if not isinstance(controller, schema.Controller):
        return workload.pod, workload.behaviour == "job"
    for owner in pod.metadata.owner_references:
        key = WorkloadKey(owner.kind, workload.key.namespace, owner.name)
        origin, made_by = catalog.get(key) or (pod.origin, None)
        if key != workload.key and isinstance(made_by, schema.ReplicaSet):
            spec = made_by.spec.template.spec
            if spec == controller.spec.template.spec:
                return workload.pod, True
            if spec.containers:
                with located(origin, key, "spec.template.spec."):
                    return admit(spec, key.namespace, policies), True
    status = controller.status
    pods = status.replicas or status.current_number_scheduled
    updated = status.updated_replicas or status.updated_number_scheduled
    if pods:
        return (workload.pod if updated >= pods else None), True
    lags = workload.strategy.type == "OnDelete" or workload.strategy.partition
    return (None if lags else workload.pod), False
