"""`list_nodes`."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.nodes.report import NodesReport, nodes_report
from kuberoom.analysis.reserve.findings import reservation_findings
from kuberoom.formats.settings import load_settings
from kuberoom.kube.build.findings import request_findings
from kuberoom.kube.build.listing import NODES_AND_PODS
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.namespace import require_namespace
from kuberoom.load.prices import load_prices
from kuberoom.model.progress import Progress, silent

# Only a kubelet can say that a node which reserves memory has no eviction threshold.
_SCOPE = replace(NODES_AND_PODS, kubelets=3)
# An owner may be named on a pod's controller or on its namespace.
_OWNERS = (
    "namespaces",
    "deployments",
    "replicasets",
    "statefulsets",
    "daemonsets",
    "jobs",
    "cronjobs",
)
_PRICED = replace(_SCOPE, resources=(*_SCOPE.resources, *_OWNERS))


def list_nodes(
    cluster: Cluster | None = None,
    *,
    namespace: str | None = None,
    prices: PathLike | Sequence[PathLike] = (),
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> NodesReport:
    """Capacity, allocatable, requested and free for each node.

    Pods of every namespace count; `namespace` only narrows the findings about workloads.
    With `prices`, which are paths or addresses of price lists, it also says what the nodes cost.
    """
    cluster, settings = cluster or Cluster(), load_settings(config)
    priced = load_prices(prices, settings, config)
    with collector_paused():
        snapshot = load_cluster(
            cluster,
            namespace,
            settings=settings,
            progress=progress,
            scope=_PRICED if priced else _SCOPE,
        )
        require_nodes(snapshot, cluster)
        require_namespace(snapshot, namespace)
        running = (w for w in snapshot.workloads if w.pods and namespace in {None, w.key.namespace})
        findings = [*reservation_findings(snapshot), *request_findings(running)]
        cost = None
        if priced:
            from kuberoom.load.cost import cluster_cost

            cost, unpriced = cluster_cost(snapshot, priced, settings)
            findings += unpriced
        report = nodes_report(snapshot, findings, explain, vm_given=cluster.vm is not None)
        return replace(report, cost=cost)
