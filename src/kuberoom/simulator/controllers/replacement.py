"""Which pods come back after they are taken off a node, and as what."""

from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup, one_on_each


def is_replaced(pod_class: PodClass) -> bool:
    """Whether a controller makes such a pod again. A nominated pod only goes back to the queue."""
    has_owner = pod_class.workload.key.kind != "Pod"
    return pod_class.nominated or (has_owner and not pod_class.terminating)


def replacement(state: ClusterState, eviction: Eviction) -> PodGroup:
    pod_class = eviction.pod_class
    if pod_class.workload.behaviour == "daemonset":
        return one_on_each(pod_class, state.table.mask([eviction.node]) & state.reachable)
    return PodGroup(pod_class, eviction.pods)


def displaced(state: ClusterState, node: int) -> list[PodGroup]:
    """The pods that must run elsewhere once this node is gone. Jobs are not steady."""
    return [group for group in state.movable(node) if group.pod_class.workload.resident]


def waits_for_deletion(pod_class: PodClass) -> bool:
    """Whether a pod on a dead node is replaced only once that node is deleted.

    A StatefulSet waits until its pod is gone, and one that tolerates every taint is never evicted.
    """
    workload = pod_class.workload
    return workload.behaviour == "statefulset" or any(
        not one.key and one.operator == "Exists" and one.effect in {"", "NoExecute"}
        for one in workload.pod.constraints.tolerations
    )
