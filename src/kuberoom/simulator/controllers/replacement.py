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
    """The pods that must run elsewhere once this node is gone."""
    name, pods = state.table.nodes[node].name, state.pods_on(node)
    return [PodGroup(one, pods[one]) for one in pods if needs_another_node(one, name)]


def needs_another_node(pod_class: PodClass, node_name: str) -> bool:
    """Whether the pod must run elsewhere once its node is gone. Jobs are not steady."""
    is_steady = pod_class.workload.resident and not pod_class.terminating
    return is_steady and not stays_on_its_node(pod_class, node_name)


def stays_on_its_node(pod_class: PodClass, node_name: str) -> bool:
    """Daemons, static pods and pods that name the node. They go down with it."""
    workload = pod_class.workload
    if workload.key.kind == "Pod" and workload.key.name.endswith(f"-{node_name}"):
        return True
    named = pod_class.shape.constraints.node_name or workload.pod.constraints.node_name
    return workload.behaviour == "daemonset" or bool(named)


def waits_for_deletion(pod_class: PodClass) -> bool:
    """Whether a pod on a dead node is replaced only once that node is deleted.

    A StatefulSet waits until its pod is gone, and one that tolerates every taint is never evicted.
    """
    workload = pod_class.workload
    return workload.behaviour == "statefulset" or any(
        not one.key and one.operator == "Exists" and one.effect in {"", "NoExecute"}
        for one in workload.pod.constraints.tolerations
    )
