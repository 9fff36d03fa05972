"""What a pod uses when its autoscaler's utilization target is reached."""

from kuberoom.model.pod import Container, PodShape
from kuberoom.model.resources import Resources
from kuberoom.model.workload import UtilizationTarget, Workload
from kuberoom.quantity import divide_up


def measured_containers(pod: PodShape, target: UtilizationTarget) -> list[Container]:
    """Those whose requests utilization is a share of; none where the pod's own request is."""
    if not target.container and target.resource in pod.sizing.exact_pod_requests:
        return []
    return [c for c in pod.containers if c.role != "init" and target.container in {"", c.name}]


def measured_request(pod: PodShape, target: UtilizationTarget) -> int:
    """The request that utilization is a share of. Zero where a missing one breaks the metric."""
    if not target.container and target.resource in pod.sizing.exact_pod_requests:
        return pod.requests.amount(target.resource)
    requests = [c.requests.amount(target.resource) for c in measured_containers(pod, target)]
    return sum(requests) if all(requests) else 0


def use_above_requests(workload: Workload) -> Resources:
    """How far one pod is above its requests when a target over 100% adds another."""
    targets = workload.autoscaler.utilization if workload.autoscaler else ()
    of_pod, of_containers = list[Resources](), list[Resources]()
    for target in targets:
        if target.percent > 100:
            excess = divide_up(measured_request(workload.pod, target) * (target.percent - 100), 100)
            parts = of_containers if target.container else of_pod
            parts.append(Resources({target.resource: excess}))
    return Resources.peak([*of_pod, Resources.total(of_containers)]).positive()
