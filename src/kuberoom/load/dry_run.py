"""`--server-dry-run`: workloads whose pods are as the live API server would admit them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from kuberoom.clients.kubernetes import Connection, connect
from kuberoom.clients.kubernetes.dry_run import NotAdmitted, dry_run, whole_controller
from kuberoom.clients.threads import concurrently
from kuberoom.findings import dry_run as facts
from kuberoom.findings.fact import Fact
from kuberoom.formats.decoding import is_list
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.rules.admission import stored_shape
from kuberoom.kube.rules.mutation import NODE_CONDITION, difference, mutated
from kuberoom.kube.rules.pod_resources import with_containers
from kuberoom.kube.schema import objects as schema
from kuberoom.load.inputs import Cluster
from kuberoom.model.cluster import Release, Snapshot, UnknownReason
from kuberoom.model.mutation import UNCHANGED
from kuberoom.model.policies import Policies
from kuberoom.model.progress import Progress
from kuberoom.model.workload import Workload, WorkloadKey

Holder = TypeVar("Holder", Release, Snapshot)
Plain = dict[str, Any]
Answer = schema.Pod | NotAdmitted

_ANY_UID = "00000000-0000-0000-0000-000000000000"
_OWNERS = {"Deployment": "ReplicaSet", "CronJob": "Job"}


def admit_release(
    release: Release, catalog: Catalog, snapshot: Snapshot, cluster: Cluster, progress: Progress
) -> Release:
    documents = dict(_by_key((batch.document for batch in catalog.batches), catalog.namespace))
    pods: dict[Workload, Plain] = {}
    notes: list[Fact] = []
    for workload in release.workloads:
        key = workload.alias or workload.key
        if needed := _not_yet_applied(workload, release.policies, snapshot):
            notes.append(facts.NeedsApplying(workload.key, needed))
        elif workload.derived or not (pod := _pod_of(key, documents.get(key))):
            notes.append(facts.NoTemplate(workload.key))
        else:
            account = key.namespace, workload.pod.service_account
            if account in release.policies.service_accounts - snapshot.policies.service_accounts:
                # SOURCE makes this account, and the server would refuse the pod until it has.
                pod["spec"] |= {"serviceAccountName": "default", "serviceAccount": "default"}
            pods[workload] = pod
    with connect(cluster) as connection:
        return _with_answers(release, _answers(connection, pods, progress), notes)


def admit_installed(
    snapshot: Snapshot, namespace: str | None, cluster: Cluster, progress: Progress
) -> Snapshot:
    """The next pod of each of the cluster's own controllers."""
    workloads = [
        workload
        for workload in snapshot.workloads
        if namespace in {None, workload.key.namespace}
        and not workload.from_pods
        and (workload.replicas or workload.autoscaler)
    ]
    with connect(cluster) as connection:

        def next_pod(workload: Workload) -> Plain | None:
            key = workload.alias or workload.key
            return _pod_of(key, whole_controller(connection, key))

        found = dict(
            zip(
                workloads,
                concurrently(next_pod, workloads, "Reading templates", progress),
                strict=True,
            )
        )
        pods = {workload: pod for workload, pod in found.items() if pod}
        notes = [facts.NoTemplate(workload.key) for workload in workloads if workload not in pods]
        return _with_answers(snapshot, _answers(connection, pods, progress), notes)


def _by_key(documents: Iterable[Any], namespace: str) -> Iterator[tuple[WorkloadKey, Plain]]:
    for document in documents:
        match document:
            case list():
                yield from _by_key(document, namespace)
            case {"items": list(items)} if is_list(document):
                yield from _by_key(items, namespace)
            case {"kind": str(kind), "metadata": {"name": str(name)} as metadata}:
                yield WorkloadKey(kind, metadata.get("namespace") or namespace, name), document


def _not_yet_applied(workload: Workload, policies: Policies, snapshot: Snapshot) -> str:
    """The kind of an object in SOURCE that would change the server's answer, if there is one."""
    namespace, priority, live = (
        workload.key.namespace,
        workload.pod.priority_class,
        snapshot.policies,
    )
    labels = policies.namespace_labels.get(namespace)
    differs = {
        "Namespace": labels != live.namespace_labels.get(namespace),
        "LimitRange": policies.limit_rules.get(namespace) != live.limit_rules.get(namespace),
        "PriorityClass": policies.priority_classes.get(priority)
        != live.priority_classes.get(priority),
        "RuntimeClass": policies.runtime_classes.keys() != live.runtime_classes.keys(),
    }
    return next((kind for kind in differs if differs[kind]), "")


def _pod_of(key: WorkloadKey, document: Any) -> Plain | None:
    """The pod that the controller would send, with every field of its template."""
    match document:
        case {"spec": {"jobTemplate": {"spec": {"template": {"spec": dict()} as template}}}}:
            pass
        case {"spec": {"template": {"spec": dict()} as template}}:
            pass
        case {"kind": "Pod", "spec": dict()}:
            template = document
        case _:
            return None
    spec, stated = dict(template["spec"]), template.get("metadata") or {}
    claims = [
        (claim.get("metadata") or {}).get("name")
        for claim in document["spec"].get("volumeClaimTemplates") or ()
    ]
    spec["volumes"] = [
        *({"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims),
        *(v for v in spec.get("volumes") or () if v and v.get("name") not in claims),
    ]
    metadata = {name: stated.get(name) for name in ("labels", "annotations")}
    metadata["generateName"] = f"{key.name}-"
    if key.kind != "Pod":
        # Policies often treat a pod without a controller differently.
        kind = _OWNERS.get(key.kind, key.kind)
        version = f"{schema.KINDS[kind].groups[0]}/v1".removeprefix("/")
        owner = {"apiVersion": version, "kind": kind, "name": key.name, "uid": _ANY_UID}
        metadata["ownerReferences"] = [owner | {"controller": True}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _answers(
    connection: Connection, pods: dict[Workload, Plain], progress: Progress
) -> dict[Workload, Answer]:
    def ask(workload: Workload) -> Answer:
        return dry_run(connection, workload.key.namespace, pods[workload])

    return dict(
        zip(pods, concurrently(ask, list(pods), "Asking for dry runs", progress), strict=True)
    )


def _with_answers(
    holder: Holder, answers: dict[Workload, Answer], skipped: Sequence[Fact]
) -> Holder:
    changed: dict[Workload, Workload] = {}
    notes: list[Fact] = list(skipped)
    unknowns: list[UnknownReason] = []
    for workload, answer in answers.items():
        key, shape = workload.key, workload.pod
        if not isinstance(answer, NotAdmitted):
            changed[workload] = _as_admitted(workload, answer)
            stated = with_containers(shape, (c for c in shape.containers if not c.injected))
            if (mutation := difference(stated, stored_shape(answer.spec))) != UNCHANGED:
                notes.append(facts.ServerMutates(key, mutation))
        elif answer.failure == "refused":
            shape = replace(shape, refusals=(answer.reason.removesuffix("."),))
            changed[workload] = replace(workload, pod=shape, admitted_by_server=True)
        elif answer.failure == "broken":
            unknowns.append(UnknownReason(facts.WebhookFails(key, answer.reason).finding()))
        elif answer.failure == "forbidden":
            notes.append(facts.DryRunForbidden(key.namespace))
        else:
            notes.append(facts.NotAnswered(key, answer.reason))
    return replace(
        holder,
        workloads=tuple(changed.get(workload, workload) for workload in holder.workloads),
        unknowns=(*holder.unknowns, *unknowns),
        findings=(*holder.findings, *(note.finding() for note in notes)),
    )


def _as_admitted(workload: Workload, pod: schema.Pod) -> Workload:
    template, shape = workload.pod, stored_shape(pod.spec)
    if workload.behaviour == "daemonset":
        rules = mutated(template, difference(template, shape), daemon=True).constraints
    else:
        # The default tolerations would make an unchanged template look changed.
        stated = template.constraints.tolerations
        kept = (
            t
            for t in shape.constraints.tolerations
            if t in stated or not t.key.startswith(NODE_CONDITION)
        )
        rules = replace(shape.constraints, tolerations=tuple(kept))
    # A refusal of ours may be about the controller, such as its strategy, which was not sent.
    shape = replace(shape, constraints=rules, refusals=template.refusals)
    labels = {**workload.pod_labels, **pod.metadata.labels}
    return replace(workload, pod=shape, pod_labels=labels, admitted_by_server=True)
