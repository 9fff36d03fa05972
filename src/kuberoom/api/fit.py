"""`check_fit`."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.fit.max_replicas import replica_limit
from kuberoom.analysis.fit.report import FitReport, fit_report, with_other_namespace, worst_profile
from kuberoom.analysis.reserve.findings import reservation_findings
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.findings import request_findings
from kuberoom.kube.build.listing import EVERYTHING
from kuberoom.kube.build.notes import stray_autoscaler_findings
from kuberoom.kube.rules.zones import nodes_by_zone
from kuberoom.load.chosen_nodes import chosen_nodes
from kuberoom.load.cluster import require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.deferred_cluster import DeferredCluster
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths, sets_values
from kuberoom.load.locations import with_locations
from kuberoom.load.manifests import Purpose
from kuberoom.load.namespace import context_namespace, require_namespace
from kuberoom.load.pools import with_added_nodes, with_fixed_nodes
from kuberoom.load.profiles import find_profiles
from kuberoom.load.release import check_standard_input, read_profiles, read_sources, release_of
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.scenarios import DECIDING, KINDS, check_scenarios
from kuberoom.scenarios.drain import with_all_budgets_listed
from kuberoom.scenarios.judge import SMALL_CLUSTER, Judgement, judge
from kuberoom.scenarios.outage import out_of_view_findings
from kuberoom.scenarios.question import Disruptions
from kuberoom.scenarios.remedies import Inputs
from kuberoom.scenarios.unknowns import dump_unknowns, second_install_findings


def check_fit(
    sources: PathLike | Sequence[PathLike] = (),
    cluster: Cluster | None = None,
    *,
    helm: HelmOptions | None = None,
    profiles: PathLike | Sequence[PathLike] = (),
    namespace: str | None = None,
    scenarios: Sequence[str] = (),
    drain: Sequence[str] = (),
    lose: Sequence[str] = (),
    add_nodes: str | Sequence[str] = (),
    fixed_nodes: bool = False,
    server_dry_run: bool = False,
    max_replicas: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> FitReport:
    """Whether the sources, or with none the cluster as it is, schedule, upgrade and scale out.

    The usual scenarios run, and `steady` and `rollout` decide, unless `scenarios` names others.
    `drain` and `lose` are nodes that go together, by name or label selector, and choose `drain`
    and `node-loss`.
    `profiles` are globs of Helm values files; each is judged, and the worst counts.
    `add_nodes` are sizes of more nodes, and with `fixed_nodes` no autoscaler adds any.
    With `server_dry_run`, the live API server admits one pod of each workload, storing nothing.
    `max_replicas` names a workload, as in "deploy/api", to find the most replicas of.
    """
    cluster, paths, chosen = cluster or Cluster(), as_paths(sources), as_paths(scenarios)
    _check_arguments(cluster, paths, chosen, helm, bool(profiles), server_dry_run)
    chosen += ["drain"] * bool(drain) + ["node-loss"] * bool(lose and "zone-loss" not in chosen)
    settings = load_settings(config)
    deferred = DeferredCluster(cluster, namespace, settings, progress, EVERYTHING)
    purpose = Purpose("fit", deferred.early, settings.footprint, progress)

    def read(namespace: str | None) -> dict[str, Catalog]:
        if profiles:
            files = find_profiles(as_paths(profiles), paths)
            return read_profiles(paths, helm, files, namespace, purpose)
        return {"": read_sources(paths, helm, namespace, purpose)} if paths else {}

    catalogs = read(namespace)
    namespaces = {name for catalog in catalogs.values() for name in catalog.namespaces()}
    snapshot = deferred.with_namespaces(namespaces)
    snapshot = with_added_nodes(snapshot, as_paths(add_nodes))
    snapshot = with_fixed_nodes(snapshot) if fixed_nodes else snapshot
    require_nodes(snapshot, cluster)
    require_namespace(snapshot, None if paths else namespace)
    if settings.drain.no_disruption_budgets:
        snapshot = with_all_budgets_listed(snapshot)
    disruptions = Disruptions(
        chosen_nodes(snapshot.nodes, as_paths(drain), "--drain"),
        chosen_nodes(snapshot.nodes, as_paths(lose), "--lose"),
        settings.pool,
    )

    def report(release: Release | None) -> FitReport:
        return _judged(
            snapshot,
            release,
            chosen,
            disruptions,
            settings,
            namespace,
            explain,
            max_replicas,
            progress,
        )

    def worst(catalogs: dict[str, Catalog], *, ask_server: bool = False) -> FitReport:
        reports = {}
        for name, catalog in catalogs.items():
            release = release_of(catalog, snapshot, settings)
            if ask_server:
                from kuberoom.load.dry_run import admit_release

                release = admit_release(release, catalog, snapshot, cluster, progress)
            reports[name] = with_locations(report(release), [(catalog, release)])
        return worst_profile(reports) if profiles else reports[""]

    if not paths:
        if server_dry_run:
            from kuberoom.load.dry_run import admit_installed

            snapshot = admit_installed(snapshot, namespace, cluster, progress)
        return report(None)
    found = worst(catalogs, ask_server=server_dry_run)
    if namespace or "default" not in namespaces or not (other := context_namespace(cluster)):
        return found
    if STDIN in paths:  # It cannot be read twice.
        moved = {name: Catalog(catalog.batches, other) for name, catalog in catalogs.items()}
    else:
        moved = read(other)
    # Pods are sent to no namespace but their own, so the comparison is without a dry run.
    here = worst(catalogs) if server_dry_run else found
    return with_other_namespace(found, here, worst(moved), other)


def _check_arguments(
    cluster: Cluster,
    paths: Sequence[str],
    chosen: Sequence[str],
    helm: HelmOptions | None,
    profiles: bool,
    server_dry_run: bool,
) -> None:
    check_scenarios(chosen)
    check_standard_input(paths, cluster)
    if not paths and (profiles or (helm and sets_values(helm))):
        raise InputError("--values, --set, --release and --profile need a Helm chart as SOURCE")
    if server_dry_run and not cluster.is_live:
        raise InputError("--server-dry-run needs a live cluster, not --cluster or --node")


def _judged(
    snapshot: Snapshot,
    release: Release | None,
    chosen: Sequence[str],
    disruptions: Disruptions,
    settings: Settings,
    namespace: str | None,
    explain: bool,
    max_replicas: str | None,
    progress: Progress,
) -> FitReport:
    has_zones = len(nodes_by_zone(snapshot.nodes)) > 1
    shown = {"always", "zones"} if has_zones else {"always"}
    run = [n for n, kind in KINDS.items() if (n in chosen if chosen else kind.shown in shown)]
    judged_by = run if chosen else DECIDING
    if release is None:
        snapshot = replace(snapshot, unknowns=(*snapshot.unknowns, *dump_unknowns(snapshot)))
    with collector_paused():
        judgement = judge(
            snapshot,
            release,
            run,
            settings.jobs,
            namespace=namespace,
            disruptions=disruptions,
            remedies_for=run if len(snapshot.pods) <= SMALL_CLUSTER else judged_by,
            progress=progress,
        )
    findings = [
        *snapshot.findings,
        *(release.findings if release else ()),
        *(second_install_findings(snapshot, release) if release else ()),
        *stray_autoscaler_findings(snapshot, release, namespace),
        *request_findings(target.workload for target in judgement.setup.judged),
        *reservation_findings(snapshot),
        *out_of_view_findings(snapshot),
    ]
    report = fit_report(judgement, judged_by, findings, coverage=snapshot.coverage, explain=explain)
    if max_replicas is None:
        return report

    def again(inputs: Inputs, names: Sequence[str]) -> Judgement:
        return judge(*inputs, names, settings.jobs, namespace=namespace, disruptions=disruptions)

    with collector_paused():
        limit = replica_limit(Inputs(snapshot, release), max_replicas, namespace, judged_by, again)
    return replace(report, max_replicas=limit.most, replica_limit=limit)
