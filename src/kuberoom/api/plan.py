"""`plan_pools`."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.plan.node_risk import node_risk
from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.analysis.plan.planner import plan
from kuberoom.analysis.plan.report import PlanReport
from kuberoom.analysis.plan.stages import PlanQuestion
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.flags import with_sizing_flags
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths
from kuberoom.load.prices import load_prices
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.release import check_standard_input, check_values_have_a_source, load_release
from kuberoom.load.rightsized import load_rightsized
from kuberoom.load.usage import check_sources
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import by_severity
from kuberoom.model.resources import NOTHING, parse_resources
from kuberoom.model.scenarios import check_scenarios
from kuberoom.scenarios.drain import with_all_budgets_listed
from kuberoom.scenarios.question import Disruptions


def plan_pools(
    sources: PathLike | Sequence[PathLike] = (),
    cluster: Cluster | None = None,
    *,
    prices: PathLike | Sequence[PathLike] = (),
    region: str | None = None,
    helm: HelmOptions | None = None,
    namespace: str | None = None,
    scenarios: Sequence[str] = (),
    types: Sequence[str] = (),
    exclude_types: Sequence[str] = (),
    min_size: str | None = None,
    max_size: str | None = None,
    max_pools: int | None = None,
    headroom: float = 0,
    allow: Sequence[str] = (),
    zones: Sequence[str] = (),
    rightsized: bool = False,
    usage: PathLike | None = None,
    prometheus: Prometheus | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> PlanReport:
    """The cheapest node pools that pass the scenarios, for a cluster, the sources or both.

    With sources and no cluster named, none is contacted. `types` are patterns, sizes are like
    "cpu=16,memory=64Gi", and `headroom` is the percentage of each node to leave free. `allow` may
    hold "spot", "arm64" and "taint". With `rightsized` it plans for the requests that `rightsize`
    proposes.
    """
    cluster, paths, prometheus = cluster or Cluster(), as_paths(sources), prometheus or Prometheus()
    options = PlanOptions(
        tuple(as_paths(types)),
        tuple(as_paths(exclude_types)),
        parse_resources(min_size, "--min-size") if min_size else NOTHING,
        parse_resources(max_size, "--max-size") if max_size else NOTHING,
        max_pools,
        headroom,
        tuple(as_paths(allow)),
        tuple(dict.fromkeys(as_paths(zones))),
    )
    check_scenarios(as_paths(scenarios))
    options.check()
    check_standard_input(paths, cluster)
    check_values_have_a_source(paths, helm)
    check_sources(prometheus, usage)
    if not rightsized and (usage or prometheus.is_named):
        raise InputError("usage is read only with --rightsized")
    settings = with_sizing_flags(load_settings(config), prometheus, None)
    settings = settings.with_flags(prices=settings.prices.with_flags(region=region))
    priced, snapshot = load_prices(prices, settings, config), Snapshot()
    if cluster.is_named or not paths:
        snapshot = load_cluster(cluster, settings=settings, progress=progress)
        require_nodes(snapshot, cluster)
        if not (snapshot.nodes and snapshot.coverage.pods_known):
            raise InputError("a plan needs the cluster's nodes and pods, and the input lacks them")
    elif not (priced and priced.types):
        raise InputError("there are no types to choose from; give --prices, --node or a cluster")
    if settings.drain.no_disruption_budgets:
        snapshot = with_all_budgets_listed(snapshot)
    release = (
        load_release(paths, helm, namespace, snapshot, settings, "plan", progress)
        if paths
        else None
    )
    question = PlanQuestion(
        priced,
        options,
        as_paths(scenarios),
        settings.jobs,
        Disruptions(pools=settings.pool),
        progress,
    )
    proposed = (
        load_rightsized(snapshot, release, cluster, usage, prometheus, settings, progress)
        if rightsized
        else None
    )
    with collector_paused():
        report = plan(snapshot, release, question)
        if proposed:
            report = replace(
                plan(proposed.snapshot, proposed.release, question, removals=False),
                present_requests_price_hour=report.price_hour,
                present_requests_nodes=report.node_count,
                removable=report.removable,
            )
            workloads = (*snapshot.workloads, *(release.workloads if release else ()))
            report = replace(
                report, node_risk=node_risk(report, proposed.traces, workloads, settings.rightsize)
            )
    noted = (*snapshot.findings, *(release.findings if release else ()))
    return replace(
        report,
        findings=by_severity([*report.findings, *noted, *(proposed.risks if proposed else ())]),
        explanations=tuple(report.explanations if explain else ()),
    )
