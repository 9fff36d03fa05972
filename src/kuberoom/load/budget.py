"""The inputs of a budget, from a cluster and its usage."""

from math import ceil

from kuberoom.analysis.budget.history import History, Series
from kuberoom.analysis.budget.ledger import Ledger, Measured
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.analysis.rightsize.cases import WorkloadNames
from kuberoom.analysis.rightsize.proposal import Proposal, propose
from kuberoom.analysis.rightsize.usage import FORMAT_VERSION, Usage
from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import check_sources
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.resources import Resources
from kuberoom.quantity import MI


def check_usage_flags(cluster: Cluster, prometheus: Prometheus, usage: PathLike | None) -> None:
    """Flags that cannot work together are refused before any long read."""
    check_sources(prometheus, usage)
    if cluster.nodes and (usage is not None or prometheus.is_named):
        raise InputError("--node sizes have no workloads for usage to belong to; name a cluster")


def proposal_for(
    snapshot: Snapshot,
    usage: Usage | None,
    settings: Settings,
    namespace: str | None,
    progress: Progress,
) -> Proposal | None:
    """An override in the settings is a proposal even where nothing was measured."""
    if not snapshot.workloads or not (usage or settings.rightsize.override):
        return None
    usage = usage or Usage(FORMAT_VERSION, "", settings.rightsize.window, 0, 0)
    return propose(snapshot, usage, settings.rightsize, namespace=namespace, progress=progress)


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
    names, series = WorkloadNames(snapshot.workloads), {}
    for used in usage.workloads if usage else ():
        owners = {workload.key for workload in names.matching(used.key)}
        if len(owners) == 1:
            memory = tuple(mib and mib * MI for mib in used.timeline.memory_mib)
            series[owners.pop()] = Series(used.timeline.cpu, memory)
    if not (usage and series):
        return None
    return History(usage.workloads[0].timeline.start, usage.workloads[0].timeline.step, series)
