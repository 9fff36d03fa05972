"""What a pod is charged against a ResourceQuota."""

from collections.abc import Iterable, Iterator, Sequence

from kuberoom.kube.rules.selectors import holds
from kuberoom.model.constraints import Requirement
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.policies import Quota
from kuberoom.model.resources import NOTHING, Resources

_MUST_BE_STATED = ("requests.cpu", "requests.memory", "limits.cpu", "limits.memory")


def term_resource(term: str) -> str:
    """The resource that a quota entry such as `limits.memory` or `count/pods` measures."""
    if term.endswith("requests.storage"):
        return "storage"
    if term.startswith(("requests.", "limits.")):
        return term.partition(".")[2]
    return "pods" if term == "count/pods" else term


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


def pods_usage(quota: Quota, pods: Iterable[Pod]) -> Resources:
    """The sum over these pods of its namespace."""
    charges = ((pod, charge(quota, pod.shape, pod.requests)) for pod in pods)
    return Resources.total(used.only("count/pods") if p.finished else used for p, used in charges)


def held_by_terminating(quota: Quota, pods: Sequence[Pod], used: Resources) -> Resources:
    """The part of `used` that terminating pods hold. It stops counting those past their grace."""
    leaving = pods_usage(quota, (pod for pod in pods if pod.deleted)).positive()
    if not leaving:
        return NOTHING
    beyond = used - pods_usage(quota, (pod for pod in pods if not pod.deleted))
    return Resources({term: min(n, beyond.amount(term)) for term, n in leaving.items()}).positive()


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
