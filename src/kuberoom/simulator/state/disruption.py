"""How many disruptions each PodDisruptionBudget allows, as pods come and go."""

from kuberoom.model.policies import DisruptionBudget
from kuberoom.quantity import divide_up
from kuberoom.simulator.state.cluster import ClusterState


def disruptions_allowed(state: ClusterState, budget: DisruptionBudget) -> int:
    """Its status, moved by the pods that have come or gone since; without one, by its spec."""
    covered = state.index.in_namespace(budget.namespace, budget.selector)
    covered = [pod_class for pod_class in covered if not pod_class.terminating]
    healthy = int(state.pods_by_node(covered, state.reachable).pods.sum())
    listed = [pod for pod_class in covered for pod in pod_class.pods]
    if budget.allowed is not None:
        return max(0, budget.allowed + healthy - len(listed))
    healthy -= sum(not pod.ready for pod in listed)
    if isinstance(budget.min_available, int):
        return max(0, healthy - budget.min_available)
    owners = {pod_class.workload for pod_class in covered if state.spots(pod_class)}
    if any(owner.batch or owner.behaviour == "daemonset" for owner in owners):
        return 0  # the controller cannot find their scale
    scale = sum(owner.replicas for owner in owners if owner.key.kind != "Pod")
    if budget.max_unavailable is not None:
        desired = max(0, scale - _resolved(budget.max_unavailable, scale))
    elif budget.min_available is not None:
        desired = _resolved(budget.min_available, scale)
    else:
        return 0
    return max(0, healthy - desired) if scale else 0


def _resolved(bound: int | str, scale: int) -> int:
    return bound if isinstance(bound, int) else divide_up(int(bound.removesuffix("%")) * scale, 100)
