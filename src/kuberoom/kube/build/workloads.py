"""Workloads from controllers, with pods grouped under their top owners."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter, itemgetter

from msgspec.structs import replace

from kuberoom.kube.build.catalog import Catalog, PodEntry
from kuberoom.kube.build.hooks import as_resident, read_hook
from kuberoom.kube.build.mutations import observed_mutation
from kuberoom.kube.build.templates import (
    BEHAVIOURS,
    controller_workload,
    cron_job_workload,
    job_workload,
    template_workload,
)
from kuberoom.kube.rules.pod_resources import with_injected
from kuberoom.kube.rules.rollout import default_strategy
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.pod import Container, Pod
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Batch, Workload, WorkloadKey

Member = tuple[Pod, PodEntry]

_HASH_LABELS = {"pod-template-hash": "Deployment", "rollouts-pod-template-hash": "Rollout"}
_CRON_RUN = re.compile(r"(.+)-[0-9]{8,10}")
_REPLICA_SETS = {"ReplicaSet", "ReplicationController"}


def read_workloads(
    catalog: Catalog, members: Iterable[Member], policies: Policies, *, installed: bool
) -> list[Workload]:
    """All workloads, sorted. Bare pods go through admission unless they are `installed`."""
    owners = owner_map(catalog)
    declared = {workload.key: workload for workload in _declared(catalog, owners, policies)}
    groups = _grouped(members, catalog, owners, declared)
    workloads = [_joined(w, groups.pop(key, []), catalog, policies) for key, w in declared.items()]
    for key, group in groups.items():
        (_, entry), *_ = group
        if key.kind == "Pod" and not installed and not entry.metadata.owner_references:
            workloads.append(_bare_pod(key, entry, policies))
        else:
            workloads.append(_from_pods(key, group))
    named = _named_after_owners(list(map(as_resident, workloads)), owners)
    return sorted(named, key=lambda w: (w.key.namespace, w.key.name, w.key.kind))


def _owner(metadata: pod_schema.Metadata) -> pod_schema.OwnerReference | None:
    for reference in metadata.owner_references:
        if reference.controller:
            return reference
    return metadata.owner_references[0] if metadata.owner_references else None


def owner_map(catalog: Catalog) -> dict[WorkloadKey, WorkloadKey]:
    found = [(key, item.metadata) for _, key, item in catalog.of(schema.ApiObject)]
    found += [(key, item.metadata) for (_, key), (_, item) in catalog.others.items()]
    return {
        key: WorkloadKey(owner.kind, key.namespace, owner.name)
        for key, metadata in found
        if (owner := _owner(metadata))
    }


def owner_chain(key: WorkloadKey, owners: dict[WorkloadKey, WorkloadKey]) -> list[WorkloadKey]:
    chain = [key]
    while chain[-1] in owners and owners[chain[-1]] not in chain:
        chain.append(owners[chain[-1]])
    return chain


def _declared(
    catalog: Catalog, owners: dict[WorkloadKey, WorkloadKey], policies: Policies
) -> Iterator[Workload]:
    """Each controller that is not a mere generation or run of another."""
    for origin, key, controller in catalog.of(schema.Controller):
        if key.kind not in _REPLICA_SETS or key not in owners:
            yield controller_workload(origin, key, controller, policies)
    runs: dict[WorkloadKey, list[schema.Job]] = defaultdict(list)
    for origin, key, job in catalog.of(schema.Job):
        if key in owners and owners[key].kind == "CronJob":
            runs[owners[key]].append(job)
        else:
            yield job_workload(origin, key, job, policies)
    for origin, key, cron_job in catalog.of(schema.CronJob):
        yield cron_job_workload(origin, key, cron_job, policies, runs[key])


def _grouped(
    members: Iterable[Member],
    catalog: Catalog,
    owners: dict[WorkloadKey, WorkloadKey],
    declared: dict[WorkloadKey, Workload],
) -> dict[WorkloadKey, list[Member]]:
    """Unfinished pods under the nearest declared controller, else under their top owner."""
    by_owner: dict[tuple[str, str, str], list[Member]] = defaultdict(list)
    metadata, owner = None, None
    for member in members:
        pod, entry = member
        if entry.metadata is not metadata:
            metadata, owner = entry.metadata, _owner(entry.metadata)
        if pod.finished:
            continue
        # A static pod's mirror is owned by its node, which is no workload.
        if owner is None or owner.kind == "Node":
            by_owner["Pod", pod.namespace, pod.name].append(member)
        else:
            by_owner[owner.kind, pod.namespace, owner.name].append(member)
    groups: dict[WorkloadKey, list[Member]] = defaultdict(list)
    for parts, group in by_owner.items():
        key = WorkloadKey(*parts)
        chain = owner_chain(key if key in catalog else _guessed_parent(key, group[0][0]), owners)
        groups[next((link for link in chain if link in declared), chain[-1])] += group
    return groups


def _guessed_parent(key: WorkloadKey, pod: Pod) -> WorkloadKey:
    """Where the ReplicaSet or Job itself is not in view, its name still shows who made it."""
    if key.kind == "ReplicaSet":
        for label, kind in _HASH_LABELS.items():
            if label in pod.labels and key.name.endswith(suffix := f"-{pod.labels[label]}"):
                return WorkloadKey(kind, key.namespace, key.name.removesuffix(suffix))
    if key.kind == "Job" and (run := _CRON_RUN.fullmatch(key.name)):
        return WorkloadKey("CronJob", key.namespace, run[1])
    return key


def _joined(
    workload: Workload, group: list[Member], catalog: Catalog, policies: Policies
) -> Workload:
    """Add the pods, and any container that they all have but the template lacks."""
    if not group:
        return workload
    pods = tuple(map(itemgetter(0), group))
    first, *others = dict.fromkeys(map(attrgetter("shape"), pods))
    common: Iterable[Container] = first.containers
    for other in others:
        common = [c for c in common if any(c.name == own.name for own in other.containers)]
    shape = with_injected(workload.pod, common)
    mutation = observed_mutation(workload, group, catalog, policies)
    return replace(workload, pods=pods, pod=shape, mutation=mutation)


def _bare_pod(key: WorkloadKey, entry: PodEntry, policies: Policies) -> Workload:
    template = pod_schema.PodTemplate(entry.metadata, replace(entry.spec, node_name=entry.node))
    workload = template_workload(entry.origin, key, entry.metadata, template, policies, "spec.")
    return replace(workload, claims=entry.claims)


def _from_pods(key: WorkloadKey, group: list[Member]) -> Workload:
    """With no template in view, the largest pod stands for it."""
    staying = [member for member in group if not member[0].deleted]
    distinct = {id(member[0].shape): member for member in staying or group}.values()
    pod, entry = max(distinct, key=lambda m: (m[0].shape.requests.cpu, m[0].shape.requests.memory))
    behaviour = BEHAVIOURS.get(key.kind, "fixed")
    return Workload(
        key,
        behaviour,
        replicas=min(1, len(staying)) if behaviour == "daemonset" else len(staying),
        pod=pod.shape,
        pod_labels=pod.labels,
        pod_annotations=entry.metadata.annotations,
        labels=pod.labels,
        annotations=entry.metadata.annotations,
        strategy=default_strategy(behaviour),
        batch=Batch() if behaviour in {"job", "cronjob"} else None,
        hook=read_hook(entry.metadata.annotations),
        pods=tuple(pod for pod, _ in group),
        from_pods=True,
        origin=entry.origin,
    )


def _named_after_owners(
    workloads: list[Workload], owners: dict[WorkloadKey, WorkloadKey]
) -> Iterator[Workload]:
    """A controller that is all that an operator's resource runs takes that resource's name.

    Several controllers of one owner stay apart, since their pods and strategies differ.
    """
    tops = [owner_chain(workload.key, owners)[-1] for workload in workloads]
    residents = Counter(top for top, w in zip(tops, workloads, strict=True) if w.resident)
    for top, workload in zip(tops, workloads, strict=True):
        if top != workload.key and workload.resident and residents[top] == 1:
            yield replace(workload, key=top, alias=workload.key)
        else:
            yield workload
