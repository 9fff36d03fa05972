"""`compute_footprint`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from kuberoom.analysis.footprint.baseline import NO_PROFILE
from kuberoom.analysis.footprint.from_cluster import installed_release, with_cluster_unknowns
from kuberoom.analysis.footprint.groups import footprint_groups, with_quotas
from kuberoom.analysis.footprint.loads import Loads, loads_of
from kuberoom.analysis.footprint.report import (
    FootprintReport,
    Yardsticks,
    baselines_of,
    footprint_report,
)
from kuberoom.analysis.nodes.view import NO_GROUP, require_label
from kuberoom.clients.helm import is_chart
from kuberoom.errors import InputError
from kuberoom.findings.footprint import SameValues
from kuberoom.formats.baseline import read_baseline, read_replaceable, write_baseline
from kuberoom.formats.files import STDIN, display_name
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.listing import ADMISSION, EVERYTHING, Scope
from kuberoom.kube.build.nodes import read_nodes
from kuberoom.kube.build.storage import read_storage
from kuberoom.kube.rules.labels_shown import label_keys, shown_labels, workload_labels
from kuberoom.kube.rules.references import named_workloads
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths, sets_values
from kuberoom.load.locations import with_locations
from kuberoom.load.manifests import Purpose
from kuberoom.load.namespace import require_namespace
from kuberoom.load.old_version import OldVersion, old_version
from kuberoom.load.prices import load_prices
from kuberoom.load.profiles import find_profiles
from kuberoom.load.release import read_profiles, read_sources, release_of
from kuberoom.model.cluster import Snapshot
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import by_severity
from kuberoom.model.resources import Resources, parse_resources
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.quantity import Scalar, parse_supply
from kuberoom.review.owners import owner_of


@collector_paused()
def compute_footprint(
    sources: PathLike | Sequence[PathLike] = (),
    *,
    helm: HelmOptions | None = None,
    profiles: PathLike | Sequence[PathLike] = (),
    namespace: str | None = None,
    cluster: Cluster | None = None,
    baseline: PathLike | None = None,
    update: bool = False,
    against: PathLike | Sequence[PathLike] = (),
    reserve: str | Mapping[str, Scalar] | None = None,
    prices: PathLike | Sequence[PathLike] = (),
    by: str | None = None,
    workloads: str | Sequence[str] = (),
    labels: str | Sequence[str] = (),
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> FootprintReport:
    """What the manifests request at rest and at their peaks, as the scheduler would charge it.

    `profiles` are globs of Helm values files, each rendered on its own. A `cluster` lends its
    LimitRanges, RuntimeClasses and nodes; with no sources, its own workloads are reported.

    The verdict is fail if a total is above its ceiling in the `baseline` file, which `update`
    writes instead. It is unknown if some pods cannot be counted, and then nothing is written.
    Growth since the sources in `against`, or since the commit "git:REF", is a warning, as are
    steady requests above `reserve`, such as "cpu=1,memory=3Gi".
    With `prices`, which are paths or addresses of price lists, it also gives money a month.
    `by` also sums the workloads by "namespace", "owner" or a label.
    `workloads`, as in "deploy/api", are the only ones to count, and `labels` the keys of labels
    to show for each.
    Raises InputError for bad input.
    """
    paths, patterns, old_paths = as_paths(sources), as_paths(profiles), as_paths(against)
    _check_names(as_paths(workloads), bool(paths or cluster), bool(baseline or old_paths))
    _check_usage(paths, old_paths, helm, cluster, update and baseline is None)
    settings = load_settings(config)
    priced = load_prices(prices, settings, config)
    yardsticks = Yardsticks(update=update, reserve=_reserve(reserve, settings, bool(paths)))
    if baseline is not None:
        file = os.fspath(baseline)
        baselines = read_replaceable(file) if update else read_baseline(file)
        yardsticks = yardsticks._replace(baseline=(file, baselines))
    files = find_profiles(patterns, paths) if patterns else {}
    deferred = None
    if cluster is not None:
        from kuberoom.load.deferred_cluster import DeferredCluster

        quotas = ("resourcequotas",) * (by == "namespace")
        scope = Scope(ADMISSION.resources + quotas) if paths else EVERYTHING
        deferred = DeferredCluster(cluster, namespace, settings, progress, scope)
    # Totals must not depend on whether the cluster already has the release.
    purpose = Purpose(
        "footprint",
        lambda: replace(deferred.early(), workloads=()) if deferred else None,
        settings.footprint,
        progress,
    )
    new = _catalogs(paths, helm, files, namespace, purpose)
    version, old = None, {}
    if old_paths:
        with old_version(old_paths, paths, helm or HelmOptions(), files) as version:
            old = _old_catalogs(version, files, namespace, purpose)
    namespaces = (n for catalog in (*new.values(), *old.values()) for n in catalog.namespaces())
    snapshot = deferred.with_namespaces(namespaces) if deferred else None
    loads = _loads(new, snapshot, settings)
    if cluster and snapshot and not paths:
        if not (snapshot.nodes or snapshot.workloads or snapshot.identity.server):
            where = ", ".join(map(display_name, as_paths(cluster.paths)))
            raise InputError(f"{where}: there are no nodes, pods or workloads in it")
        require_namespace(snapshot, namespace)
        release = installed_release(snapshot, namespace)
        loads = {
            NO_PROFILE: _with_claims(
                loads_of(release, snapshot.nodes, settings.jobs), snapshot, namespace
            )
        }
    loads = _narrowed(loads, workloads, settings)
    if version:
        yardsticks = yardsticks._replace(against=(version.name, _loads(old, snapshot, settings)))
    report = footprint_report(
        loads, yardsticks, named=bool(files), installed=not paths, explain=explain
    )
    if priced and snapshot and not (paths or workloads):
        report = _with_cluster_cost(report, snapshot, priced, settings, namespace)
    elif priced:
        name = report.largest_profile or NO_PROFILE
        before = yardsticks.against[1].get(name) if yardsticks.against else None
        # A list in the settings serves other commands too, and prices nothing without nodes.
        if prices or loads[name].nodes or priced.settings.core_hour is not None:
            report = _with_request_cost(report, loads[name], before, priced, settings)
    if baseline is not None and report.baseline_updated:
        write_baseline(os.fspath(baseline), baselines_of(loads))
    if version and version.borrowed:
        same = SameValues(version.name, list(dict.fromkeys(version.borrowed))).finding()
        report = replace(report, findings=(*report.findings, same))
    report = _grouped(report, by, loads, None if paths else snapshot, settings)
    report = _labelled(report, label_keys(labels), loads)
    return with_locations(report, ((new[name], loads[name].release) for name in new))


def _with_cluster_cost(
    report: FootprintReport,
    snapshot: Snapshot,
    prices: Prices,
    settings: Settings,
    namespace: str | None,
) -> FootprintReport:
    from kuberoom.load.cost import cluster_cost

    cost, unpriced = cluster_cost(snapshot, prices, settings, namespace)
    return replace(report, cost=cost, findings=by_severity([*report.findings, *unpriced]))


def _with_request_cost(
    report: FootprintReport, loads: Loads, before: Loads | None, prices: Prices, settings: Settings
) -> FootprintReport:
    from kuberoom.load.cost import release_cost

    earlier, policies = before.steady if before else None, loads.release.policies
    cost, unpriced = release_cost(loads.steady, earlier, loads.nodes, policies, prices, settings)
    return replace(report, request_cost=cost, findings=by_severity([*report.findings, *unpriced]))


def _narrowed(
    profiles: Mapping[str, Loads], names: str | Sequence[str], settings: Settings
) -> dict[str, Loads]:
    if not names:
        return dict(profiles)
    keys = named_workloads(names, (w for one in profiles.values() for w in one.release.workloads))
    narrowed = {}
    for name, loads in profiles.items():
        kept = tuple(workload for workload in loads.release.workloads if workload.key in keys)
        narrowed[name] = loads_of(
            replace(loads.release, workloads=kept), loads.nodes, settings.jobs
        )
    return narrowed


def _labelled(
    report: FootprintReport, keys: Sequence[str], profiles: Mapping[str, Loads]
) -> FootprintReport:
    if not keys:
        return report
    if report.by is not None:
        raise InputError("--by shows groups, so it cannot go with -L")
    release = profiles[report.largest_profile or NO_PROFILE].release
    labels = {w.key: shown_labels(w, release.policies, keys) for w in release.workloads}
    rows = (
        replace(w, labels=labels[WorkloadKey(w.kind, w.namespace, w.name)])
        for w in report.workloads
    )
    return replace(report, workloads=tuple(rows))


def _grouped(
    report: FootprintReport,
    by: str | None,
    profiles: Mapping[str, Loads],
    installed: Snapshot | None,
    settings: Settings,
) -> FootprintReport:
    if by is None:
        return report
    loads = profiles[report.largest_profile or NO_PROFILE]
    policies = loads.release.policies

    def labels(workload: Workload) -> Mapping[str, str]:
        return workload_labels(workload, policies)

    def name_of(workload: Workload) -> str:
        if by == "owner":
            return owner_of(workload, policies, settings.review) or NO_GROUP
        return workload.key.namespace if by == "namespace" else labels(workload).get(by) or NO_GROUP

    if workloads := loads.release.workloads:
        require_label(
            by, {k for w in workloads for k in labels(w)}, ["namespace", "owner"], "workload"
        )
    groups = footprint_groups(loads, name_of)
    if by == "namespace":
        pods = installed.pods if installed and installed.coverage.pods_known else None
        groups = with_quotas(groups, loads, pods, settings.jobs)
    return replace(report, by=by, groups=groups)


def _check_names(names: Sequence[str], has_input: bool, is_compared: bool) -> None:
    """A mistyped path can look like a workload's name, so the message says how it was read."""
    if names and (is_compared or not has_input):
        rule = "cannot go with --baseline or --against"
        rule = rule if is_compared else "needs a SOURCE, --cluster or --context"
        raise InputError(f"{names[0]}: no such file, and as a workload's name it {rule}")


def _check_usage(
    paths: list[str],
    old_paths: list[str],
    helm: HelmOptions | None,
    cluster: Cluster | None,
    lacks_baseline: bool,
) -> None:
    if not paths and (cluster is None or cluster.nodes):
        raise InputError("give a SOURCE, or name a cluster with --cluster or --context")
    if not paths and helm and sets_values(helm):
        raise InputError("--values, --set and --release need a Helm chart among the sources")
    if lacks_baseline:
        raise InputError("--update needs --baseline FILE")
    if STDIN in paths and STDIN in old_paths:
        raise InputError("SOURCE and --against cannot both be standard input")


def _reserve(
    flag: str | Mapping[str, Scalar] | None, settings: Settings, has_sources: bool
) -> tuple[str, Resources] | None:
    if flag is not None:
        return "--reserve", parse_resources(flag, "--reserve", parser=parse_supply)
    overhead = settings.envelope.overhead
    return ("envelope.overhead", overhead) if overhead and has_sources else None


def _catalogs(
    paths: list[str],
    helm: HelmOptions | None,
    files: Mapping[str, Path],
    namespace: str | None,
    purpose: Purpose,
) -> dict[str, Catalog]:
    if files:
        return read_profiles(paths, helm, files, namespace, purpose)
    return {NO_PROFILE: read_sources(paths, helm, namespace, purpose)} if paths else {}


def _old_catalogs(
    old: OldVersion, files: Mapping[str, Path], namespace: str | None, purpose: Purpose
) -> dict[str, Catalog]:
    """An old chart is rendered as the new one is. Plain manifests stand against every profile."""
    if files and not old.profiles:
        return {}
    if any(map(is_chart, old.paths)):
        return _catalogs(old.paths, old.helm, old.profiles, namespace, purpose)
    catalog = read_sources(old.paths, old.helm, namespace, purpose) if old.paths else Catalog()
    return dict.fromkeys(files or [NO_PROFILE], catalog)


def _with_claims(loads: Loads, snapshot: Snapshot, namespace: str | None) -> Loads:
    """A cluster's own claims, if it lists them."""
    if snapshot.coverage.of("persistentvolumeclaims") != "listed":
        return loads
    claims = snapshot.policies.storage.claims.items()
    return replace(loads, claims={k: c for k, c in claims if namespace in {None, "", k[0]}})


def _loads(
    catalogs: Mapping[str, Catalog], snapshot: Snapshot | None, settings: Settings
) -> dict[str, Loads]:
    """With no cluster named, a SOURCE that is a dump may bring its own nodes."""
    loads = {}
    for name, catalog in catalogs.items():
        cluster = snapshot or Snapshot(tuple(read_nodes(catalog)))
        release = with_cluster_unknowns(release_of(catalog, cluster, settings), cluster)
        claims = read_storage(catalog, None).claims
        loads[name] = replace(loads_of(release, cluster.nodes, settings.jobs), claims=claims)
    return loads
