"""`list_nodes`."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.nodes.report import NodesReport, nodes_report
from kuberoom.analysis.nodes.view import View, check_view
from kuberoom.analysis.reserve.findings import reservation_findings
from kuberoom.errors import InputError
from kuberoom.findings.inputs import UseUnknown
from kuberoom.formats.settings import load_settings
from kuberoom.kube.build.findings import request_findings
from kuberoom.kube.build.listing import NODES_AND_PODS
from kuberoom.kube.rules.labels_shown import label_keys
from kuberoom.load.chosen_nodes import chosen_nodes
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.namespace import require_namespace
from kuberoom.load.prices import load_prices
from kuberoom.model.cluster import Snapshot
from kuberoom.model.current_use import CurrentUse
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
    names: str | Sequence[str] = (),
    by: str | None = None,
    labels: str | Sequence[str] = (),
    sort_by: str | None = None,
    pods: bool = False,
    containers: bool = False,
    use: bool = False,
    namespace: str | None = None,
    prices: PathLike | Sequence[PathLike] = (),
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> NodesReport:
    """Capacity, allocatable, requested and free for each node.

    Pods of every namespace count; `namespace` only narrows the findings and the pods listed.
    `names` are the nodes to show, and `by` sums them by "pool", "zone", "type" or a label.
    `labels` are the keys of labels to show, and `pods` or `containers` lists what is on each node.
    With `use`, a live cluster is also asked what is in use right now.
    With `prices`, which are paths or addresses of price lists, it also says what the nodes cost.
    """
    cluster, settings = cluster or Cluster(), load_settings(config)
    if use and not cluster.is_live:
        raise InputError("--use needs a live cluster, not --cluster or --node")
    view = View(by, label_keys(labels), sort_by, pods or containers, containers, namespace)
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
        if names:
            chosen = set(chosen_nodes(snapshot.nodes, as_paths(names), "NODE"))
            snapshot = replace(snapshot, nodes=tuple(n for n in snapshot.nodes if n.name in chosen))
        check_view(view, snapshot.nodes)
        if use:
            view = view._replace(use=_use(cluster, snapshot, view.pods, progress))
        running = (w for w in snapshot.workloads if w.pods and namespace in {None, w.key.namespace})
        findings = [*reservation_findings(snapshot), *request_findings(running)]
        findings += [UseUnknown().finding()] if view.use and not view.use.source else ()
        cost = None
        if priced:
            from kuberoom.load.cost import cluster_cost

            cost, unpriced = cluster_cost(snapshot, priced, settings)
            findings += unpriced
        report = nodes_report(
            snapshot, findings, explain, vm_given=cluster.vm is not None, view=view
        )
        return replace(report, cost=cost)


def _use(cluster: Cluster, snapshot: Snapshot, of_pods: bool, progress: Progress) -> CurrentUse:
    from kuberoom.clients.kubernetes import connect
    from kuberoom.clients.kubernetes.metrics import current_use

    ready = [node.name for node in snapshot.nodes if node.ready]
    with connect(cluster) as connection:
        return current_use(connection, ready, progress, of_pods=of_pods)
