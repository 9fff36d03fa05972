"""`check_budget`."""

from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.analysis.budget.verdict import judge_budget
from kuberoom.analysis.rightsize.proposal import Proposal
from kuberoom.findings.inputs import TooLittleUsage
from kuberoom.formats.settings import load_settings
from kuberoom.kube.build.listing import WITH_KUBELETS
from kuberoom.load.budget import check_usage_flags, ledger_of, proposal_for
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.flags import with_sizing_flags
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.namespace import require_namespace
from kuberoom.load.pools import with_fixed_nodes
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import load_usage
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding


def check_budget(
    cluster: Cluster | None = None,
    *,
    usage: PathLike | None = None,
    prometheus: Prometheus | None = None,
    namespace: str | None = None,
    policy: str | None = None,
    fixed_nodes: bool = False,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> BudgetReport:
    """Whether CPU and memory still add up when releases, scale-outs and jobs coincide.

    Lines are derived from the cluster and declared in the settings; on declared nodes, only
    declared. With usage, from the CSV file `usage`, from `prometheus` or from a snapshot, every
    line is also worked out under the requests that `rightsize` proposes with `policy`. With
    `fixed_nodes` no autoscaler adds nodes.
    """
    cluster, prometheus = cluster or Cluster(), prometheus or Prometheus()
    settings = load_settings(config)
    check_usage_flags(cluster, prometheus, usage)
    settings = with_sizing_flags(settings, prometheus, policy)
    snapshot = load_cluster(
        cluster, namespace, settings=settings, progress=progress, scope=WITH_KUBELETS
    )
    snapshot = with_fixed_nodes(snapshot) if fixed_nodes else snapshot
    require_nodes(snapshot, cluster)
    require_namespace(snapshot, namespace)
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
        proposal = proposal_for(snapshot, measured, settings, namespace, progress)
        ledger = ledger_of(snapshot, measured, proposal, settings)
        findings = [*measured.findings, *_unsized(proposal)] if measured and proposal else []
        findings += proposal.risks if proposal else ()
        return judge_budget(
            ledger, findings, namespace=namespace, explain=explain, progress=progress
        ).report


def _unsized(proposal: Proposal) -> list[Finding]:
    count = sum(None in advice.proposed.values() for advice in proposal.containers)
    return [TooLittleUsage(count).finding()] if count else []
