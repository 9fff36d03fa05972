"""Evidence for a reservation from a history of each node's use outside its pods."""

from math import ceil

from kuberoom.analysis.reserve.kubelet import Kubelet, detect_node_type
from kuberoom.analysis.reserve.record import Evidence
from kuberoom.analysis.reserve.samples import Dropped
from kuberoom.analysis.rightsize.usage import NodeUsage, Usage
from kuberoom.errors import InputError
from kuberoom.findings.budget import KEEP_HOST_SERIES
from kuberoom.formats.settings import Settings
from kuberoom.load.inputs import Cluster
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import load_usage
from kuberoom.model.cluster import ARCH, Node, Snapshot
from kuberoom.model.report import some
from kuberoom.model.resources import NOTHING

UNNAMED_PLATFORM = "cluster"


def history_evidence(
    prometheus: Prometheus | None,
    cluster: Cluster | None,
    snapshot: Snapshot | None,
    settings: Settings,
    platform: str | None,
) -> list[Evidence]:
    """From the named Prometheus, or else the snapshot's usage. A node's real work is its load."""
    if settings.reserve.cpu_percentile != 95:
        raise InputError("history gives the CPU's p95 only; leave cpu_percentile at 95 to use it")
    usage = load_usage(prometheus, cluster, snapshot, settings=settings, part="nodes")
    if usage is None:
        return []
    known = [_kubelet(node) for node in snapshot.nodes] if snapshot else []
    by_name = {kubelet.node.name: kubelet for kubelet in known}
    chosen = cluster is not None and bool(cluster.selector)
    evidence = []
    for node in _series(usage, by_name if chosen else None):
        kubelet = by_name.get(node.name)
        label = platform or (kubelet.platform if kubelet else UNNAMED_PLATFORM)
        evidence.append(_evidence(node, kubelet or Kubelet(Node(node.name, NOTHING)), known, label))
    return evidence


def _kubelet(node: Node) -> Kubelet:
    return Kubelet(node, architecture=node.labels.get(ARCH, ""))


def _series(usage: Usage, only: dict[str, Kubelet] | None) -> list[NodeUsage]:
    whole = [n for n in usage.nodes if n.cpu.p95 is not None and n.memory.peak is not None]
    if not whole:
        raise InputError(f"{usage.source}: there is no history of any node. {KEEP_HOST_SERIES}")
    if kept := [node for node in whole if only is None or node.name in only]:
        return kept
    raise InputError(f"{usage.source}: it has history only of {some(n.name for n in whole)}")


def _evidence(node: NodeUsage, kubelet: Kubelet, known: list[Kubelet], platform: str) -> Evidence:
    node_type, basis = detect_node_type(kubelet, known, None, None)
    return Evidence(
        platform,
        f"history of {node.name}",
        memory_peak=ceil(node.memory.peak or 0),
        load_cpu=round((node.cpu.p95 or 0) * 10**6),
        load_samples=node.samples,
        dropped=Dropped(impossible=node.discarded),
        node_type=node_type,
        node_type_basis=basis,
        history_seconds=min(node.cpu.seconds, node.memory.seconds),
    )
