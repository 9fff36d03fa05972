"""What objects other than pods are charged against a ResourceQuota."""

from collections.abc import Iterable
from typing import NamedTuple

from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import policies as policy_schema
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.policies import Counted, Policies, Quota
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.storage import Claim, Storage

REPLICA_SETS = "count/replicasets.apps"
# These can also be limited by their bare names.
_BARE = {
    "configmaps",
    "persistentvolumeclaims",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
}


def count_charge(group: str, kind: str) -> Resources:
    resource = kind.lower() if kind == "Endpoints" else schema.resource_name(kind)
    if group:
        return Resources({f"count/{resource}.{group}": 1})
    return Resources(dict.fromkeys([f"count/{resource}", *({resource} & _BARE)], 1))


def claim_charge(claim: Claim, storage: Storage) -> Resources:
    own = {"persistentvolumeclaims": 1, "requests.storage": claim.size}
    name = storage.class_name(claim)
    by_class = {f"{name}.storageclass.storage.k8s.io/{term}": n for term, n in own.items() if name}
    return Resources({**own, **by_class, "count/persistentvolumeclaims": 1})


def service_charge(spec: policy_schema.ServiceSpec) -> Resources:
    balanced = spec.type == "LoadBalancer"
    ports = len(spec.ports) if balanced or spec.type == "NodePort" else 0
    if balanced and not spec.allocate_load_balancer_node_ports:
        ports = sum(bool(port.node_port) for port in spec.ports)
    exposure = {"services.loadbalancers": int(balanced), "services.nodeports": ports}
    return count_charge("", "Service") + Resources(exposure)


def objects_usage(quota: Quota, policies: Policies) -> Resources:
    """What the cluster's objects take, for a quota whose status does not say."""
    charges = (item.charge for item in _covered(quota, policies.objects.get(quota.namespace, ())))
    return Resources.total(charges).only(*quota.hard)


class Applied(NamedTuple):
    """What a release's objects add to a quota's usage: at `least`, and at `most`."""

    least: Resources = NOTHING
    most: Resources = NOTHING


def applied_usage(
    quota: Quota, policies: Policies, coverage: InputCoverage, used: Resources, is_upgrade: bool
) -> Applied:
    """An object that the cluster has is charged only for its growth.

    Some kinds are not listed, and Secrets never are. An install is taken to create all of those.
    An upgrade creates at least as many as the quota's usage cannot account for.
    """
    present = {(o.kind, o.name): o.charge for o in policies.objects.get(quota.namespace, ())}
    seen = {kind for kind, _ in present}
    sure, unsure = [], []
    sized = coverage.keeps("persistentvolumeclaims", "spec.resources")
    for item in _covered(quota, policies.applied.get(quota.namespace, ())):
        listed = coverage.of(schema.resource_name(item.kind), quota.namespace) == "listed"
        if (before := present.get((item.kind, item.name))) is not None:
            sure.append((item.charge - before).positive() if sized else NOTHING)
        elif listed or item.kind in seen or not is_upgrade:
            sure.append(item.charge + item.on_creation)
        else:
            unsure.append(item.charge)
    certain, possible = (Resources.total(parts).only(*quota.hard) for parts in (sure, unsure))
    return Applied((certain + (possible - used).positive()).positive(), certain + possible)


def _covered(quota: Quota, objects: Iterable[Counted]) -> Iterable[Counted]:
    """A quota with scopes is about pods alone."""
    return () if quota.scopes else objects
