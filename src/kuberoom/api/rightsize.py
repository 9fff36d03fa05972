"""What should each container request?"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from kuberoom.analysis.rightsize.backtest import backtest as run_backtest
from kuberoom.analysis.rightsize.effects import namespace_effects, node_effects
from kuberoom.analysis.rightsize.fit import check_proposal
from kuberoom.analysis.rightsize.policies import chosen_policy, wanted_by
from kuberoom.analysis.rightsize.proposal import propose
from kuberoom.analysis.rightsize.report import Backtest, RightsizeReport
from kuberoom.analysis.rightsize.usage import Usage
from kuberoom.clients.kubernetes.kubeconfig import find_target
from kuberoom.errors import InputError
from kuberoom.findings.inputs import NoCluster
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.formats.usage_csv import read_traces
from kuberoom.formats.writing import as_read, write_files
from kuberoom.kube.rules.labels_shown import label_keys
from kuberoom.load.cluster import load_cluster
from kuberoom.load.collector import collector_paused
from kuberoom.load.cost import proposal_cost
from kuberoom.load.flags import with_sizing_flags
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths
from kuberoom.load.manifest_edit import check_editable
from kuberoom.load.manifests import Purpose
from kuberoom.load.patch_folder import folder_contents, is_own_patch, patch_folder
from kuberoom.load.prices import load_prices
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.proposal_edits import proposal_edits
from kuberoom.load.release import check_standard_input, load_release
from kuberoom.load.usage import check_sources, load_traces, load_usage, usage_of
from kuberoom.load.value_files import Source, ValueEdits, with_values_file
from kuberoom.model.cluster import Snapshot, UnknownReason
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import by_severity, worst_verdict


def rightsize(
    sources: PathLike | Sequence[PathLike] = (),
    *,
    usage: PathLike | None = None,
    prometheus: Prometheus | None = None,
    cluster: Cluster | None = None,
    helm: HelmOptions | None = None,
    namespace: str | None = None,
    policy: str | None = None,
    backtest: bool = False,
    memory_limits: bool | None = None,
    patches: PathLike | None = None,
    write: bool = False,
    write_values: PathLike | None = None,
    prices: PathLike | Sequence[PathLike] = (),
    workloads: str | Sequence[str] = (),
    labels: str | Sequence[str] = (),
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> RightsizeReport:
    """Propose each container's requests from its measured usage, and check that they fit.

    The workloads are those of `sources`, or with none the cluster's. Usage comes from the CSV file
    `usage`, which needs no cluster; from `prometheus`; from a snapshot; or else from a Prometheus
    found in the cluster. `backtest` also scores every policy on history that it has not seen.

    `patches` is a folder for Kustomize patches, and `write` edits the plain manifests of `sources`
    in place, and the values of their HelmReleases and Applications. `write_values` is a values file
    for the chart in `sources`. Neither is done if the proposal does not fit. Nothing
    is applied to a cluster.

    With `prices`, which are paths or addresses of price lists, it also says what can be saved.
    `workloads`, as in "deploy/api", are the only ones to size, and `labels` the keys of labels to
    show for each.
    """
    prometheus, paths = prometheus or Prometheus(), as_paths(sources)
    settings = with_sizing_flags(load_settings(config), prometheus, policy, memory_limits)
    check_sources(prometheus, usage)
    check_standard_input(paths, cluster)
    if write and write_values is not None:
        raise InputError("give --write or --write-values, not both")
    priced = load_prices(prices, settings, config)
    if write:
        check_editable(paths)
    helm = helm or HelmOptions()
    if write_values is not None:
        helm = with_values_file(helm, paths, Path(write_values))
    with patch_folder(patches), collector_paused():
        snapshot = _load_snapshot(cluster, usage, prometheus, namespace, settings, progress)
        release = (
            load_release(paths, helm, namespace, snapshot, settings, "rightsize", progress)
            if paths
            else None
        )
        known = replace(
            snapshot, workloads=(*snapshot.workloads, *(release.workloads if release else ()))
        )
        # A list in the settings serves other commands too, and prices nothing without nodes.
        if not (prices or snapshot.nodes or settings.prices.core_hour is not None):
            priced = None
        charts = priced is not None and bool(snapshot.nodes)
        if usage is not None:
            measured, scores = _from_file(usage, known, settings, backtest, charts, progress)
        else:
            measured, scores = _from_cluster(
                prometheus,
                cluster or Cluster(),
                known,
                namespace,
                settings,
                backtest,
                charts,
                progress,
            )
        proposal = propose(
            snapshot,
            measured,
            settings.rightsize,
            release=release,
            namespace=namespace,
            names=workloads,
            labels=label_keys(labels),
            explain=explain,
            progress=progress,
        )
        fit = check_proposal(snapshot, release, proposal, settings.jobs, progress)
        edits = ValueEdits()
        if write or write_values is not None:
            purpose = Purpose("rightsize", lambda: snapshot, settings.footprint)
            source = Source(paths, helm, namespace, purpose)
            edits = proposal_edits(source, proposal.changes, fit.verdict, write_values)
        files, is_as_read = edits.files, as_read(edits.originals)
        unwritten = [fact.finding() for fact in edits.facts]
        all_patches = tuple(patch for change in proposal.changes for patch in change.patches)
        if patches is not None:
            files |= folder_contents(Path(patches), proposal, paths)
        shared = [finding for finding in snapshot.findings if finding.code == "shared-machine"]
        refused = snapshot.coverage.refused
        unknowns = (unknown.finding for unknown in snapshot.unknowns)
        unread = [found for found in unknowns if found.subject in refused or "pods" in refused]
        of_source = (*release.findings, *(u.finding for u in release.unknowns)) if release else ()
        noted = [*unread, *shared, *of_source, *unwritten]
        cost, request_cost = None, None
        if priced:
            cost, request_cost, unpriced = proposal_cost(
                snapshot, release, proposal, measured, priced, settings, namespace, progress
            )
            noted += unpriced
        report = RightsizeReport(
            policy=proposal.policy,
            source=measured.source,
            window_seconds=measured.window,
            containers=proposal.containers,
            autoscalers=tuple(target for change in proposal.changes for target in change.targets),
            namespaces=namespace_effects(proposal, snapshot.nodes),
            nodes=node_effects(snapshot, proposal.changes),
            fit=fit.scenarios,
            patches=all_patches,
            backtest=scores,
            cost=cost,
            request_cost=request_cost,
            written=tuple(map(str, files)),
            verdict=worst_verdict([fit.verdict, "pass" if proposal.has_advice else "unknown"]),
            findings=by_severity([*fit.findings, *noted, *proposal.findings]),
            explanations=proposal.explanations,
        )
        write_files(
            files,
            lambda file: is_as_read(file) or is_own_patch(file),
            make_folders=True,
            progress=progress,
        )
    return report


def _load_snapshot(
    cluster: Cluster | None,
    usage: PathLike | None,
    prometheus: Prometheus,
    namespace: str | None,
    settings: Settings,
    progress: Progress,
) -> Snapshot:
    if cluster is None and usage is not None:
        return Snapshot()
    cluster = cluster or Cluster()
    if prometheus.url and not cluster.is_named:
        try:
            find_target(None, None)
        except InputError as error:
            finding = NoCluster(str(error)).finding()
            return Snapshot(
                coverage=InputCoverage(refused=frozenset({"pods"})),
                unknowns=(UnknownReason(finding),),
            )
    return load_cluster(cluster, namespace, settings=settings, progress=progress)


def _from_file(
    file: PathLike,
    snapshot: Snapshot,
    settings: Settings,
    backtest: bool,
    charts: bool,
    progress: Progress,
) -> tuple[Usage, Backtest | None]:
    traces, sizing = read_traces(file, progress), settings.rightsize
    usage = usage_of(
        traces,
        file,
        sizing.window,
        wanted_by([chosen_policy(sizing)]),
        charts=charts,
        progress=progress,
    )
    return usage, run_backtest(traces, sizing, snapshot, progress=progress) if backtest else None


def _from_cluster(
    prometheus: Prometheus,
    cluster: Cluster,
    snapshot: Snapshot,
    namespace: str | None,
    settings: Settings,
    backtest: bool,
    charts: bool,
    progress: Progress,
) -> tuple[Usage, Backtest | None]:
    if cluster.is_live and not prometheus.is_named:
        prometheus = dataclasses.replace(prometheus, discover=True)
    usage = load_usage(
        prometheus,
        cluster,
        snapshot,
        settings=settings,
        namespace=namespace,
        part="advice",
        charts=charts,
        progress=progress,
    )
    if usage is None:
        raise InputError(
            "there is no usage to size on; give --prometheus-url or --usage, or a snapshot that "
            "was taken with Prometheus"
        )
    if not backtest:
        return usage, None
    if not prometheus.is_named:
        raise InputError(
            "--backtest needs the samples, and a snapshot holds only their statistics; "
            "give --prometheus-url or --usage"
        )
    sizing = settings.rightsize
    traces = load_traces(
        prometheus, cluster, snapshot.workloads, namespace, 2 * sizing.window, progress
    )
    return usage, run_backtest(traces, sizing, snapshot, progress=progress)
