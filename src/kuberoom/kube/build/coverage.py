"""What a list that could not be read leaves unknown, and the rule that would settle it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.listing import RESOURCES, MissingList
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.cluster import SCENARIOS, Snapshot, UnknownReason
from kuberoom.model.policies import Quota
from kuberoom.model.report import Finding, Severity, some


class _Seen(NamedTuple):
    catalog: Catalog
    snapshot: Snapshot


class _Loss(NamedTuple):
    """What is unknown without a resource, for which scenarios, and whether it matters here."""

    unknown: str
    scenarios: tuple[str, ...] = SCENARIOS
    matters: Callable[[_Seen], bool] = lambda _: True


def _runs(kind: str) -> Callable[[_Seen], bool]:
    return lambda seen: any(workload.key.kind == kind for workload in seen.snapshot.workloads)


def _has_keda(seen: _Seen) -> bool:
    """KEDA makes an autoscaler of each ScaledObject, and a 403 comes even where it is absent."""
    autoscalers = seen.catalog.of(schema.HorizontalPodAutoscaler)
    owners = (owner for _, _, hpa in autoscalers for owner in hpa.metadata.owner_references)
    return any(owner.kind == "ScaledObject" for owner in owners)


def _may_have_pinned_volumes(seen: _Seen) -> bool:
    volumes = seen.snapshot.policies.volumes
    return "persistentvolumes" in seen.snapshot.unread or any(volumes.values())


def _has_bound_claims(seen: _Seen) -> bool:
    return any(claim.volume for claim in seen.snapshot.policies.claims.values())


def _has_quota_by_priority(seen: _Seen) -> bool:
    quotas = seen.snapshot.policies.quotas
    return any(scope.key == "PriorityClass" for quota in quotas for scope in quota.scopes)


def _names_runtime_class(seen: _Seen) -> bool:
    return any(spec.runtime_class_name for spec in _pod_specs(seen.catalog))


def _selects_namespaces(seen: _Seen) -> bool:
    rules = (spec.affinity for spec in _pod_specs(seen.catalog) if spec.affinity)
    return any(
        term.namespace_selector not in (None, pod_schema.LabelSelector())
        for rule in rules
        for term in (*rule.pod_affinity.required, *rule.pod_anti_affinity.required)
    )


def _pod_specs(catalog: Catalog) -> Iterator[pod_schema.PodSpec]:
    yield from (entry.spec for entry in catalog.pods.values())
    yield from (item.spec.template.spec for _, _, item in catalog.of(schema.Controller))
    yield from (item.spec.template.spec for _, _, item in catalog.of(schema.Job))
    for _, _, cron_job in catalog.of(schema.CronJob):
        yield cron_job.spec.job_template.spec.template.spec


_WANTED = "how many pods they want"
_PINNED = "which pods their volumes pin to a node"
_LOSSES = {
    "nodes": _Loss("what room there is"),
    "pods": _Loss("how much room is taken"),
    "deployments": _Loss(f"{_WANTED}, and how they roll out"),
    "statefulsets": _Loss(f"{_WANTED}, and how they roll out"),
    "daemonsets": _Loss("where they want pods, and how they roll out"),
    "replicasets": _Loss(_WANTED, matters=_runs("ReplicaSet")),
    "replicationcontrollers": _Loss(_WANTED, matters=_runs("ReplicationController")),
    "jobs": _Loss("what they will start, and for how long", ("jobs",)),
    "cronjobs": _Loss("what they will start", ("jobs",)),
    "horizontalpodautoscalers": _Loss("how far workloads scale out", ("autoscale",)),
    "scaledobjects": _Loss("how far workloads scale out", ("autoscale",), _has_keda),
    "limitranges": _Loss("which defaults and bounds new pods get"),
    "resourcequotas": _Loss("whether a quota refuses new pods"),
    "persistentvolumeclaims": _Loss(_PINNED, matters=_may_have_pinned_volumes),
    "persistentvolumes": _Loss(_PINNED, matters=_has_bound_claims),
    "namespaces": _Loss("which pods a namespaceSelector means", matters=_selects_namespaces),
    "runtimeclasses": _Loss("the overhead of new pods", matters=_names_runtime_class),
    "priorityclasses": _Loss("which quota new pods count against", matters=_has_quota_by_priority),
    "poddisruptionbudgets": _Loss("which pods may be evicted", matters=lambda _: False),
}


def with_unread(snapshot: Snapshot, catalog: Catalog, unread: Iterable[MissingList]) -> Snapshot:
    """Each resource that can change an answer becomes a gap, and any other a note."""
    by_name = {entry.resource: entry for entry in unread}
    # The gravest come first, since a terminal shows only a few.
    entries = [by_name[name] for name in _LOSSES if name in by_name]
    seen = _Seen(catalog, replace(snapshot, unread=frozenset(by_name.keys() & _LOSSES.keys())))
    unknowns, notes = [], []
    for entry in entries:
        loss = _LOSSES[entry.resource]
        if loss.matters(seen):
            finding = _finding(entry, "warning", f"so it is unknown {loss.unknown}")
            unknowns.append(UnknownReason(finding, loss.scenarios))
        elif entry.resource not in {"scaledobjects", "poddisruptionbudgets"}:
            notes.append(_finding(entry, "info", "but nothing that was read depends on them"))
    quotas = tuple(_surely_used(quota, snapshot, by_name) for quota in snapshot.policies.quotas)
    return replace(
        seen.snapshot,
        policies=replace(snapshot.policies, quotas=quotas),
        unknowns=(*snapshot.unknowns, *unknowns),
        findings=(*snapshot.findings, *notes),
    )


def _surely_used(quota: Quota, snapshot: Snapshot, unread: Mapping[str, MissingList]) -> Quota:
    """A quota's status counts the pods that an upgrade replaces. Unseen, they would count twice."""

    def is_unseen(name: str) -> bool:
        return name in unread and quota.namespace not in unread[name].read_in

    if is_unseen("pods") and (
        any(map(is_unseen, ("deployments", "statefulsets", "daemonsets")))
        or any(workload.key.namespace == quota.namespace for workload in snapshot.workloads)
    ):
        return replace(quota, used=None)
    return quota


def _finding(entry: MissingList, severity: Severity, consequence: str) -> Finding:
    name, resource = entry.resource, RESOURCES[entry.resource]
    beyond = f" outside {some(entry.read_in)}" if entry.read_in else ""
    rule = f'{{apiGroups: ["{resource.group}"], resources: ["{name}"], verbs: ["list"]}}'
    role = "a ClusterRole"
    if resource.kind.namespaced and name != "pods":
        role += ", or in one namespace's Role and name it with -n"
    code, cause, remedy = {
        "forbidden": (
            "forbidden",
            f"Listing {name}{beyond} is forbidden",
            f"Grant the rule {rule} in {role}.",
        ),
        "not-served": (
            "not-listed",
            f"The server answers 404 for {name}",
            "Check that the context's server is a Kubernetes API server.",
        ),
        "not-asked": (
            "not-listed",
            f"The snapshot holds no {name}{beyond}",
            "Name its namespace with -n, or take a snapshot without -n.",
        ),
    }[entry.cause]
    return Finding(code, severity, name, f"{cause}, {consequence}.", remedy)
