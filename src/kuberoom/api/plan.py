"""`plan_pools`."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.plan.options import ALLOWANCES, PlanOptions
from kuberoom.analysis.plan.planner import PlanQuestion, plan
from kuberoom.analysis.plan.report import NodeRisk, PlanReport
from kuberoom.analysis.rightsize.backtest import ShortHistoryError, backtest
from kuberoom.analysis.rightsize.policies import chosen_policy, wanted_by
from kuberoom.analysis.rightsize.proposal import propose
from kuberoom.analysis.rightsize.statistics import Trace
from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.formats.usage_csv import read_traces
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.flags import with_sizing_flags
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths
from kuberoom.load.prices import load_prices
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.release import load_release
from kuberoom.load.usage import check_sources, load_traces, load_usage, usage_of
from kuberoom.model.cluster import Node, Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding, by_severity
from kuberoom.model.resources import NOTHING, Resources, parse_resources
from kuberoom.model.scenarios import check_scenarios
from kuberoom.model.workload import Workload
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
    _check(options, as_paths(scenarios))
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
        _rightsized(snapshot, release, cluster, usage, prometheus, settings, progress)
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
                report, node_risk=_node_risk(report, proposed.traces, workloads, settings)
            )
    noted = (*snapshot.findings, *(release.findings if release else ()))
    return replace(
        report,
        findings=by_severity([*report.findings, *noted, *(proposed.risks if proposed else ())]),
        explanations=tuple(report.explanations if explain else ()),
    )


def _check(options: PlanOptions, scenarios: Sequence[str]) -> None:
    check_scenarios(scenarios)
    for name in sorted(set(options.allow) - set(ALLOWANCES)):
        raise InputError(f"--allow: {name!r} is not one of {', '.join(ALLOWANCES)}")
    if not (options.headroom == 0 or 1 <= options.headroom <= 90):
        raise InputError("--headroom is a percentage from 1 to 90, as in 15")
    if options.max_pools is not None and options.max_pools < 1:
        raise InputError("--max-pools must be at least 1")


class _Rightsized(NamedTuple):
    """The cluster and the release with the proposed requests, and the samples if there are any."""

    snapshot: Snapshot
    release: Release | None
    traces: Sequence[Trace]
    risks: list[Finding]


def _rightsized(
    snapshot: Snapshot,
    release: Release | None,
    cluster: Cluster,
    file: PathLike | None,
    prometheus: Prometheus,
    settings: Settings,
    progress: Progress,
) -> _Rightsized:
    sizing, released = settings.rightsize, release.workloads if release else ()
    usage, traces = None, list[Trace]()
    if file is not None:
        wanted = wanted_by([chosen_policy(sizing)])
        traces = list(read_traces(file))
        usage = usage_of(traces, file, sizing.window, wanted)
    elif snapshot.nodes or prometheus.url:
        if cluster.is_live and not prometheus.is_named:
            prometheus = dataclasses.replace(prometheus, discover=True)
        known = replace(snapshot, workloads=(*snapshot.workloads, *released))
        usage = load_usage(
            prometheus, cluster, known, settings=settings, part="advice", progress=progress
        )
        if prometheus.is_named:
            window = 2 * sizing.window
            traces = load_traces(prometheus, cluster, known.workloads, None, window, progress)
    if usage is None:
        raise InputError(
            "--rightsized needs usage; give --prometheus-url or --usage, or a snapshot that was "
            "taken with Prometheus"
        )

    risks: list[Finding] = []

    def sized(workloads: Sequence[Workload], source: Release | None) -> tuple[Workload, ...]:
        proposal = propose(snapshot, usage, sizing, release=source)
        risks.extend(risk for risk in proposal.risks if risk not in risks)
        proposed = {change.current.key: change.proposed for change in proposal.changes}
        return tuple(proposed.get(workload.key, workload) for workload in workloads)

    smaller = release and replace(release, workloads=sized(released, release))
    resized = replace(snapshot, workloads=sized(snapshot.workloads, None))
    return _Rightsized(resized, smaller, traces, risks)


def _node_risk(
    report: PlanReport, traces: Sequence[Trace], workloads: Sequence[Workload], settings: Settings
) -> NodeRisk | None:
    """None where the samples of the planned workloads are too few for a backtest."""
    nodes: list[Node] = []
    for pool in report.pools:
        size = Resources({name: n for name, n in pool.allocatable.items() if n})
        nodes += [Node(pool.name, size)] * pool.count
    names = {key.name for w in workloads for key in (w.key, w.alias) if key}
    planned = [trace for trace in traces if trace.key.name in names]
    cluster, sizing = Snapshot(nodes=tuple(nodes), workloads=tuple(workloads)), settings.rightsize
    try:
        result = backtest(planned, sizing, cluster, chosen_policy(sizing)) if nodes else None
    except ShortHistoryError:
        return None
    if not (result and result.node):
        return None
    (score,) = result.policies
    return NodeRisk(
        score.policy, result.node, score.node_cpu_time_over, score.node_memory_time_over
    )
