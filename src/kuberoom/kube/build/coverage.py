"""What an input covers, and what a list that could not be read leaves unknown."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings.coverage import ListForbidden, ListMissing, ListNotServed, NamespaceNotSaved
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.listing import Listing, MissingList, Scope
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.cluster import Snapshot, UnknownReason
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.policies import Quota
from kuberoom.model.scenarios import SCENARIOS


class _Seen(NamedTuple):
    catalog: Catalog
    snapshot: Snapshot


class _Loss(NamedTuple):
    """Which scenarios are unknown without a resource, and whether it matters here."""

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
    volumes = seen.snapshot.policies.storage.volumes.values()
    pinned = any(volume.affinity for volume in volumes)
    return "persistentvolumes" in seen.snapshot.coverage.refused or pinned


def _has_bound_claims(seen: _Seen) -> bool:
    return any(claim.volume for claim in seen.snapshot.policies.storage.claims.values())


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


# The gravest come first, since a terminal shows only a few. A kind that is not here was added to
# the reader's role later: whoever still has the earlier role keeps their verdicts, and gets a note.
_LOSSES = {
    "nodes": _Loss(),
    "pods": _Loss(),
    "deployments": _Loss(),
    "statefulsets": _Loss(),
    "daemonsets": _Loss(),
    "replicasets": _Loss(matters=_runs("ReplicaSet")),
    "replicationcontrollers": _Loss(matters=_runs("ReplicationController")),
    "jobs": _Loss(("jobs",)),
    "cronjobs": _Loss(("jobs",)),
    "horizontalpodautoscalers": _Loss(("autoscale",)),
    "scaledobjects": _Loss(("autoscale",), _has_keda),
    "limitranges": _Loss(),
    "resourcequotas": _Loss(),
    "persistentvolumeclaims": _Loss(matters=_may_have_pinned_volumes),
    "persistentvolumes": _Loss(matters=_has_bound_claims),
    "namespaces": _Loss(matters=_selects_namespaces),
    "runtimeclasses": _Loss(matters=_names_runtime_class),
    "priorityclasses": _Loss(matters=_has_quota_by_priority),
}


def is_partial(listing: Listing) -> bool:
    """Whether a list that verdicts rest on was refused, or read in only some namespaces."""
    return any(m.cause != "not-served" and m.resource in _LOSSES for m in listing.missing)


def input_coverage(
    catalog: Catalog, listing: Listing, scope: Scope, namespace: str | None
) -> InputCoverage:
    """Of a catalog that holds any dumps, and this listing as narrowed to the scope."""
    present = {schema.resource_name(kind) for kind in catalog.kinds()} & schema.RESOURCES.keys()
    read_in = {entry.resource: entry.read_in for entry in listing.missing}
    asked_in = {name: scope.namespaces_of(name, namespace) for name in listing.asked}
    return InputCoverage(
        listed=listing.asked.union(present).difference(read_in),
        refused=frozenset(read_in),
        only_in={name: names for name, names in (asked_in | read_in).items() if names},
        dropped_fields={
            schema.resource_name(kind): paths for kind, paths in listing.dropped_fields.items()
        },
    )


def with_missing(snapshot: Snapshot, catalog: Catalog, missing: Iterable[MissingList]) -> Snapshot:
    """Each list that can change an answer becomes a reason for unknown, and any other a note."""
    by_name = {entry.resource: entry for entry in missing}
    unknowns, notes = [], []
    for name in filter(by_name.__contains__, dict.fromkeys((*_LOSSES, *by_name))):
        loss = _LOSSES.get(name)
        if loss and loss.matters(_Seen(catalog, snapshot)):
            unknowns.append(UnknownReason(_fact(by_name[name], True).finding(), loss.scenarios))
        elif name not in {"scaledobjects", "nodepools"}:
            notes.append(_fact(by_name[name], False).finding("info"))
    quotas = tuple(_surely_used(quota, snapshot) for quota in snapshot.policies.quotas)
    return replace(
        snapshot,
        policies=replace(snapshot.policies, quotas=quotas),
        unknowns=(*snapshot.unknowns, *unknowns),
        findings=(*snapshot.findings, *notes),
    )


def _surely_used(quota: Quota, snapshot: Snapshot) -> Quota:
    """A quota's status counts the pods that an upgrade replaces. Unseen, they would count twice."""

    def is_refused(name: str) -> bool:
        return snapshot.coverage.of(name, quota.namespace) == "refused"

    if is_refused("pods") and (
        any(map(is_refused, ("deployments", "statefulsets", "daemonsets")))
        or any(workload.key.namespace == quota.namespace for workload in snapshot.workloads)
    ):
        return replace(quota, used=None)
    return quota


def _fact(entry: MissingList, matters: bool) -> ListMissing:
    name, kind = entry.resource, schema.RESOURCES[entry.resource]
    if entry.cause == "forbidden":
        narrow = kind.namespaced and not kind.every_namespace
        return ListForbidden(name, entry.read_in, matters, kind.groups[0], narrow)
    fact = ListNotServed if entry.cause == "not-served" else NamespaceNotSaved
    return fact(name, entry.read_in, matters)
