"""What a pod is charged against a ResourceQuota."""

from collections.abc import Iterable, Iterator

from kuberoom.kube.rules.selectors import holds
from kuberoom.model.constraints import Requirement
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.policies import Quota
from kuberoom.model.resources import NOTHING, Resources

_MUST_BE_STATED = ("requests.cpu", "requests.memory", "limits.cpu", "limits.memory")


def term_resource(term: str) -> str:
    """The resource that a quota entry such as `limits.memory` or `count/pods` measures."""
    return term.partition(".")[2] or "pods"


def covers(quota: Quota, shape: PodShape) -> bool:
    """Whether a pod of the quota's namespace is within all of its scopes."""
    return all(_in_scope(scope, shape) for scope in quota.scopes)


def _in_scope(scope: Requirement, shape: PodShape) -> bool:
    if scope.key == "PriorityClass":
        return holds(scope, {scope.key: shape.priority_class} if shape.priority_class else {})
    constraints = shape.constraints
    terms = (*constraints.affinity, *constraints.anti_affinity, *constraints.preferred_pods)
    return {
        "Terminating": shape.has_deadline,
        "NotTerminating": not shape.has_deadline,
        "BestEffort": shape.resources.qos == "BestEffort",
        "NotBestEffort": shape.resources.qos != "BestEffort",
        "CrossNamespacePodAffinity": any(
            term.namespaces or term.namespace_selector is not None for term in terms
        ),
    }.get(scope.key, False)


def charge(quota: Quota, shape: PodShape, requests: Resources) -> Resources:
    if not covers(quota, shape):
        return NOTHING
    return Resources(
        {
            term: (shape.resources.limits if term.startswith("limits.") else requests).amount(
                term_resource(term)
            )
            for term in quota.hard
        }
    )


def usage(quota: Quota, pods: Iterable[Pod]) -> Resources:
    """The quota's status where it has one, else the sum over its namespace's pods."""
    charges = ((pod, charge(quota, pod.shape, pod.requests)) for pod in pods)
    summed = Resources.total(used.only("count/pods") if p.finished else used for p, used in charges)
    return Resources({**summed, **(quota.used or {})})


def unstated_terms(quota: Quota, shape: PodShape) -> Iterator[tuple[str, str]]:
    """Each container, and the value that it must state for the quota to admit the pod."""
    sizing = shape.sizing
    if sizing.exact_pod_requests or sizing.exact_pod_limits or not covers(quota, shape):
        return
    for container in shape.containers:
        for term in _MUST_BE_STATED:
            stated = container.exact_limits if term[0] == "l" else container.exact_requests
            if term in quota.hard and term_resource(term) not in stated:
                yield container.name, term
