"""What a cluster's nodes fail to keep back for themselves."""

from collections.abc import Iterator, Mapping

from kuberoom.kube.kubelet.allocatable import Waterfall, is_disabled
from kuberoom.kube.kubelet.config import MEMORY_SIGNAL
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.report import Finding
from kuberoom.model.workload import Workload

_SYSTEM_CLASSES = {"system-node-critical", "system-cluster-critical"}


def reservation_findings(snapshot: Snapshot) -> Iterator[Finding]:
    for node in snapshot.nodes:
        yield from _node_findings(node)
    for workload in snapshot.workloads:
        if _is_system_daemon(workload) and workload.pod.resources.qos != "Guaranteed":
            yield Finding(
                "daemonset-not-guaranteed",
                "warning",
                str(workload),
                f"This system DaemonSet is {workload.pod.resources.qos}: it runs among the "
                "pods, where "
                "no reservation protects it, and can use more than the scheduler holds for it.",
                "Give each container CPU and memory limits equal to its requests.",
            )


def _is_system_daemon(workload: Workload) -> bool:
    in_system = workload.key.namespace == "kube-system"
    critical = workload.pod.priority_class in _SYSTEM_CLASSES
    return workload.behaviour == "daemonset" and (in_system or critical)


def _node_findings(node: Node) -> Iterator[Finding]:
    subject = f"Node/{node.name}"
    # A threshold comes off allocatable, so a node that withholds nothing has none.
    whole = Waterfall(node.capacity).allocatable.memory if node.capacity else None
    withholds_nothing = whole is not None and node.allocatable.memory >= whole
    if withholds_nothing:
        yield Finding(
            "nothing-reserved",
            "warning",
            subject,
            "Allocatable memory equals capacity: nothing is reserved, so pods are promised "
            "what the kubelet and the runtime need.",
            "Run kuberoom reserve measure, then reserve derive, and apply its configuration.",
        )
    thresholds = node.eviction_hard
    if withholds_nothing if thresholds is None else lacks_memory_threshold(thresholds):
        yield no_memory_threshold(subject)


def lacks_memory_threshold(thresholds: Mapping[str, str]) -> bool:
    return MEMORY_SIGNAL not in thresholds or is_disabled(thresholds[MEMORY_SIGNAL])


def no_memory_threshold(subject: str) -> Finding:
    return Finding(
        "no-memory-threshold",
        "warning",
        subject,
        f"There is no hard {MEMORY_SIGNAL} threshold, so the kernel's OOM killer acts before the "
        "kubelet evicts anything.",
        f"Set evictionHard {MEMORY_SIGNAL}; `kuberoom reserve derive` gives a value.",
    )


def platform_assumed(subject: str) -> Finding:
    return Finding(
        "platform-assumed",
        "info",
        subject,
        "Allocatable is assumed from the platform's published rule, and not read from a node. "
        "Real capacity is also below a machine's nominal size.",
        "For exact figures, use a real node, or its capacity and saved /configz.",
    )
