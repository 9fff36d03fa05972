"""Choosing the nodes that `reserve` works on."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.reserve.kubelet import Kubelet
from kuberoom.analysis.vm.shared import shared_machines
from kuberoom.clients.kubernetes import connect
from kuberoom.clients.measure.kubelets import list_kubelets, with_live_configz, with_saved_configz
from kuberoom.errors import InputError
from kuberoom.findings.machines import SharedMachine
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.listing import WITH_KUBELETS, Scope
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.inputs import Cluster, as_paths
from kuberoom.load.machines import parse_vm
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding, some


def choose(kubelets: Sequence[Kubelet], cluster: Cluster, names: Sequence[str]) -> list[Kubelet]:
    """Those with the cluster's labels and, where `names` are given, one of these names."""
    wanted = [names] if isinstance(names, str) else names
    known = [kubelet.node.name for kubelet in kubelets]
    if not known:
        raise InputError("the cluster has no nodes")
    if missing := [name for name in wanted if name not in known]:
        raise InputError(f"there is no node {some(missing)}; the cluster has {some(known)}")
    selector = parse_selector(cluster.selector or "")
    chosen = [
        kubelet
        for kubelet in kubelets
        if matches(selector, kubelet.node.labels) and (not wanted or kubelet.node.name in wanted)
    ]
    if not chosen:
        raise InputError(f"no node has the labels {cluster.selector}")
    return chosen


def load_kubelets(
    cluster: Cluster, names: Sequence[str], settings: Settings, progress: Progress
) -> tuple[list[Kubelet], list[Finding]]:
    """The chosen nodes, live or dumped, with any `/configz`; and which share a machine.

    Where nodes may not be listed there are none, and the finding says why.
    """
    # Live, every chosen kubelet is asked for its settings below.
    scope = Scope(("nodes",)) if cluster.is_live else replace(WITH_KUBELETS, resources=("nodes",))
    snapshot = load_cluster(cluster, settings=settings, progress=progress, scope=scope)
    if "nodes" in snapshot.coverage.refused:
        return [], [
            unknown.finding for unknown in snapshot.unknowns if unknown.finding.subject == "nodes"
        ]
    require_nodes(snapshot, cluster)
    if cluster.is_live:
        with connect(cluster) as connection:
            chosen = choose(list_kubelets(connection), cluster, names)
            return with_live_configz(connection, chosen, progress), _shared_findings(snapshot)
    saved = with_configz(cluster, snapshot.nodes, len(snapshot.nodes), progress)
    return choose(saved, cluster, names), _shared_findings(snapshot)


def sharing(everyone: Sequence[Kubelet], cluster: Cluster, settings: Settings) -> list[Finding]:
    snapshot = Snapshot(tuple(kubelet.node for kubelet in everyone))
    vm = None if cluster.vm is None else parse_vm(cluster.vm)
    return _shared_findings(shared_machines(snapshot, vm, settings.topology))


def _shared_findings(snapshot: Snapshot) -> list[Finding]:
    return [finding for finding in snapshot.findings if finding.code == SharedMachine.code]


def with_configz(
    cluster: Cluster, nodes: Sequence[Node], total: int, progress: Progress
) -> list[Kubelet]:
    """These of the cluster's `total` nodes, each with its `/configz` if that can be had."""
    if cluster.is_live and nodes:
        with connect(cluster) as connection:
            return with_live_configz(connection, [Kubelet(node) for node in nodes], progress)
    alone = total == 1 and not cluster.selector
    return with_saved_configz(as_paths(cluster.paths), nodes, alone)
