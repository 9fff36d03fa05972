"""`check_budget`."""

from math import ceil

from msgspec.structs import replace

from kuberoom.analysis.budget.history import History, Series
from kuberoom.analysis.budget.ledger import Ledger, Measured
from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.analysis.budget.verdict import budget_report
from kuberoom.analysis.rightsize.policies import chosen_policy
from kuberoom.analysis.rightsize.proposal import Proposal, propose
from kuberoom.analysis.rightsize.usage import FORMAT_VERSION, Usage
from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.kube.build.listing import WITH_KUBELETS
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import check_sources, load_usage, with_window
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding, plural
from kuberoom.model.resources import Resources
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import MI


def check_budget(
    cluster: Cluster | None = None,
    *,
    usage: PathLike | None = None,
    prometheus: Prometheus | None = None,
    namespace: str | None = None,
    policy: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> BudgetReport:
    """Whether CPU and memory still add up when releases, scale-outs and jobs coincide.

    Lines are derived from the cluster and declared in the settings; on declared nodes, only
    declared. With usage, from the CSV file `usage`, from `prometheus` or from a snapshot, every
    line is also worked out under the requests that `rightsize` proposes with `policy`.
    """
    cluster, prometheus = cluster or Cluster(), prometheus or Prometheus()
    settings = with_sizing_flags(load_settings(config), cluster, prometheus, usage, policy)
    snapshot = load_cluster(
        cluster, namespace, settings=settings, progress=progress, scope=WITH_KUBELETS
    )
    require_nodes(snapshot, cluster)
    measured = load_usage(
        prometheus,
        cluster,
        snapshot,
        settings=settings,
        file=usage,
        namespace=namespace,
        progress=progress,
    )
    with collector_paused():
        proposal = proposal_for(snapshot, measured, settings, namespace)
        ledger = ledger_of(snapshot, measured, proposal, settings)
        findings = [*measured.findings, *_unsized(proposal)] if measured and proposal else []
        return budget_report(ledger, findings, namespace=namespace, explain=explain)


def with_sizing_flags(
    settings: Settings,
    cluster: Cluster,
    prometheus: Prometheus,
    usage: PathLike | None,
    policy: str | None,
) -> Settings:
    """The settings in force. Flags that cannot work together are refused before any long read."""
    check_sources(prometheus, usage)
    if cluster.nodes and (usage is not None or prometheus.is_named):
        raise InputError("--node sizes have no workloads for usage to belong to; name a cluster")
    sizing = with_window(settings.rightsize, prometheus)
    sizing = sizing if policy is None else replace(sizing, policy=policy)
    chosen_policy(sizing)
    return replace(settings, rightsize=sizing)


def proposal_for(
    snapshot: Snapshot, usage: Usage | None, settings: Settings, namespace: str | None
) -> Proposal | None:
    """An override in the settings is a proposal even where nothing was measured."""
    if not snapshot.workloads or not (usage or settings.rightsize.override):
        return None
    usage = usage or Usage(FORMAT_VERSION, "", settings.rightsize.window, 0, 0)
    return propose(snapshot, usage, settings.rightsize, namespace=namespace)


def ledger_of(
    snapshot: Snapshot, usage: Usage | None, proposal: Proposal | None, settings: Settings
) -> Ledger:
    hosts = {}
    for node in usage.nodes if usage else ():
        figures = zip(RESOURCES, (node.cpu.p95, node.memory.peak), strict=True)
        hosts[node.name] = Resources({name: ceil(n) for name, n in figures if n is not None})
    resized = tuple(change.proposed for change in proposal.changes) if proposal else ()
    # A file's series have no kind.
    queried = usage is not None and any(container.kind for container in usage.containers)
    measured = Measured(hosts, resized, history_of(snapshot, usage), queried or bool(hosts))
    return Ledger(snapshot, measured, settings.budget, settings.jobs)


def history_of(snapshot: Snapshot, usage: Usage | None) -> History | None:
    """The timelines that belong to exactly one workload. A file's may lack kind and namespace."""
    named: dict[str, list[tuple[WorkloadKey, WorkloadKey]]] = {}
    for workload in snapshot.workloads:
        for key in filter(None, (workload.key, workload.alias)):
            named.setdefault(key.name, []).append((key, workload.key))
    series = {}
    for used in usage.workloads if usage else ():
        owners = {
            owner
            for key, owner in named.get(used.workload, ())
            if used.namespace in {"", key.namespace} and used.kind in {"", key.kind}
        }
        if len(owners) == 1:
            memory = tuple(mib and mib * MI for mib in used.timeline.memory_mib)
            series[owners.pop()] = Series(used.timeline.cpu, memory)
    if not (usage and series):
        return None
    return History(usage.workloads[0].timeline.start, usage.workloads[0].timeline.step, series)


def _unsized(proposal: Proposal) -> list[Finding]:
    count = sum(None in advice.proposed.values() for advice in proposal.containers)
    message = "Where there is too little usage to size a request, the proposal keeps it."
    remedy = "`kuberoom rightsize` says what each one lacks."
    return [Finding("not-sized", "info", plural(count, "container"), message, remedy)] * bool(count)
