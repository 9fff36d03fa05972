"""What a cluster's nodes fail to keep back for themselves."""

from collections.abc import Iterator, Mapping

from kuberoom.findings.kubelet import DaemonSetNotGuaranteed, NoMemoryThreshold, NothingReserved
from kuberoom.kube.kubelet.allocatable import Waterfall, is_disabled
from kuberoom.kube.kubelet.config import MEMORY_SIGNAL
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.pod import PodShape
from kuberoom.model.report import Finding
from kuberoom.model.workload import Workload

_SYSTEM_CLASSES = {"system-node-critical", "system-cluster-critical"}


def reservation_findings(snapshot: Snapshot) -> Iterator[Finding]:
    for node in snapshot.nodes:
        yield from _node_findings(node)
    for workload in snapshot.workloads:
        if _is_system_daemon(workload) and _may_outgrow_its_memory(workload.pod):
            yield DaemonSetNotGuaranteed(str(workload)).finding()


def _is_system_daemon(workload: Workload) -> bool:
    in_system = workload.key.namespace == "kube-system"
    critical = workload.pod.priority_class in _SYSTEM_CLASSES
    return workload.behaviour == "daemonset" and (in_system or critical)


def _may_outgrow_its_memory(shape: PodShape) -> bool:
    """CPU is not asked about: a limit would throttle the node's network or storage."""
    sizing = shape.sizing
    pairs = [(c.exact_requests, c.exact_limits) for c in shape.containers if c.role != "init"]
    if sizing.exact_pod_limits.memory:
        pairs = [(sizing.exact_pod_requests, sizing.exact_pod_limits)]
    return not all(0 < limits.memory == requests.memory for requests, limits in pairs)


def _node_findings(node: Node) -> Iterator[Finding]:
    # A threshold comes off allocatable, so a node that withholds nothing has none.
    whole = Waterfall(node.capacity).allocatable.memory if node.capacity else None
    withholds_nothing = whole is not None and node.allocatable.memory >= whole
    if withholds_nothing:
        yield NothingReserved(node.name).finding()
    thresholds = node.eviction_hard
    if withholds_nothing if thresholds is None else lacks_memory_threshold(thresholds):
        yield NoMemoryThreshold(f"Node/{node.name}").finding()


def lacks_memory_threshold(thresholds: Mapping[str, str]) -> bool:
    return MEMORY_SIGNAL not in thresholds or is_disabled(thresholds[MEMORY_SIGNAL])
