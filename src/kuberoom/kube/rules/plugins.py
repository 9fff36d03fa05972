"""Admission plugins whose answer depends on the namespace, or on which distribution this is."""

from collections.abc import Iterator
from functools import cached_property

from kuberoom.errors import InputError
from kuberoom.findings import admission as words
from kuberoom.kube.rules.pod_security import enforced
from kuberoom.kube.rules.quota import covers
from kuberoom.kube.rules.selectors import parse_selector
from kuberoom.model.cluster import Snapshot
from kuberoom.model.constraints import Selector, Toleration
from kuberoom.model.pod import PodShape
from kuberoom.model.policies import Policies
from kuberoom.model.resources import is_extended
from kuberoom.model.workload import Workload

PROJECT_SELECTOR = "openshift.io/node-selector"
NAMESPACE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
_CRITICAL = {"system-cluster-critical", "system-node-critical"}
_GKE, _EKS, _AKS = "cloud.google.com/gke-", "eks.amazonaws.com/", "kubernetes.azure.com/"


def extended_tolerations(shape: PodShape) -> tuple[Toleration, ...]:
    """What the ExtendedResourceToleration plugin adds."""
    names = filter(is_extended, shape.requests)
    return tuple(Toleration(name, "Exists", effect="NoSchedule") for name in names)


class Plugins:
    def __init__(self, snapshot: Snapshot, policies: Policies) -> None:
        self._snapshot, self._policies = snapshot, policies

    @cached_property
    def _clouds(self) -> set[str]:
        keys = {key for node in self._snapshot.nodes for key in node.labels}
        return {cloud for cloud in (_GKE, _EKS, _AKS) if any(k.startswith(cloud) for k in keys)}

    @cached_property
    def has_fargate(self) -> bool:
        return any(n.labels.get(f"{_EKS}compute-type") == "fargate" for n in self._snapshot.nodes)

    @cached_property
    def tolerates_extended_resources(self) -> bool:
        """It is off by default. The three clouds turn it on, and elsewhere a pod may show it."""
        return bool(self._clouds) or any(
            toleration in workload.mutation.tolerations
            for workload in self._snapshot.workloads
            if workload.mutation
            for toleration in extended_tolerations(workload.pod)
        )

    def node_selector(self, namespace: str, annotation: str) -> Selector:
        text = self._policies.namespace_annotations.get(namespace, {}).get(annotation, "")
        try:
            return parse_selector(text) if text else ()
        except InputError as error:
            raise InputError(f"Namespace/{namespace}: annotation {annotation}: {error}") from None

    def refusals(self, workload: Workload, *, is_saved: bool) -> Iterator[str]:
        """`is_saved` marks a workload of the cluster, of which an old snapshot has fewer fields."""
        shape, namespace, coverage = workload.pod, workload.key.namespace, self._snapshot.coverage
        # A rule for an operator's resource gives a pod's size, and not the rest of its spec.
        if not workload.derived and (
            not is_saved or coverage.keeps("pods", "spec.securityContext")
        ):
            labels = self._policies.namespace_labels.get(namespace, {})
            level, forbidden = enforced(shape.violations, labels)
            if forbidden:
                yield words.pod_security_refusal(level, forbidden)
        if lacks_account(workload, self._policies) and (
            coverage.of("serviceaccounts", namespace) == "listed"
        ):
            yield words.no_account_refusal(shape.service_account)
        if shape.priority_class in _CRITICAL and self._lacks_critical_quota(shape, namespace):
            yield words.critical_class_refusal(shape.priority_class)

    def _lacks_critical_quota(self, shape: PodShape, namespace: str) -> bool:
        return (
            _GKE in self._clouds
            and namespace != "kube-system"
            and self._snapshot.coverage.of("resourcequotas", namespace) == "listed"
            and not any(
                any(scope.key == "PriorityClass" for scope in quota.scopes) and covers(quota, shape)
                for quota in self._policies.quotas
                if quota.namespace == namespace
            )
        )


def lacks_account(workload: Workload, policies: Policies) -> bool:
    """Every namespace gets `default`, and an operator makes the accounts of its own pods."""
    name = workload.pod.service_account
    is_made = name in {"", "default"} or bool(workload.derived)
    return not is_made and (workload.key.namespace, name) not in policies.service_accounts
