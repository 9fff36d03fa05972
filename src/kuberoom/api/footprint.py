"""`compute_footprint`."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from kuberoom.analysis.footprint.assemble import footprint_report
from kuberoom.analysis.footprint.baseline import NO_PROFILE, baselines_of
from kuberoom.analysis.footprint.gate import Standards
from kuberoom.analysis.footprint.loads import Loads, only_named
from kuberoom.analysis.footprint.report import FootprintReport
from kuberoom.analysis.footprint.view import with_groups, with_labels
from kuberoom.errors import InputError
from kuberoom.findings.footprint import SameValues
from kuberoom.formats.baseline import read_baseline, read_replaceable, write_baseline
from kuberoom.formats.files import STDIN
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.kube.rules.labels_shown import label_keys
from kuberoom.load.collector import collector_paused
from kuberoom.load.footprint import load_footprint
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths
from kuberoom.load.locations import with_locations
from kuberoom.load.prices import load_prices
from kuberoom.load.release import check_standard_input, check_values_have_a_source
from kuberoom.model.cluster import Snapshot
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import by_severity
from kuberoom.model.resources import Resources, parse_resources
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
    if (keys := label_keys(labels)) and by is not None:
        raise InputError("--by shows groups, so it cannot go with -L")
    settings = load_settings(config)
    priced = load_prices(prices, settings, config)
    standards = Standards(update=update, reserve=_reserve(reserve, settings, bool(paths)))
    if baseline is not None:
        file = os.fspath(baseline)
        baselines = read_replaceable(file) if update else read_baseline(file)
        standards = standards._replace(baseline=(file, baselines))
    catalogs, loads, snapshot, version, old = load_footprint(
        paths,
        old_paths,
        patterns,
        helm,
        namespace,
        cluster,
        with_quotas=by == "namespace",
        settings=settings,
        progress=progress,
    )
    progress("Summing requests", 0, 1)
    if workloads:
        loads = only_named(loads, as_paths(workloads), settings.jobs)
    if version:
        standards = standards._replace(against=(version.name, old))
    report = footprint_report(
        loads, standards, named=bool(patterns), installed=not paths, explain=explain
    )
    profile, installed = report.largest_profile or NO_PROFILE, None if paths else snapshot
    largest = loads[profile]
    if priced and installed and not workloads:
        report = _with_cluster_cost(report, installed, priced, settings, namespace)
    # A list in the settings serves other commands too, and prices nothing without nodes.
    elif priced and (prices or largest.nodes or priced.settings.core_hour is not None):
        report = _with_request_cost(report, largest, old.get(profile), priced, settings)
    if version and version.borrowed:
        same = SameValues(version.name, list(dict.fromkeys(version.borrowed))).finding()
        report = replace(report, findings=(*report.findings, same))
    if by is not None:
        owner = partial(owner_of, policies=largest.release.policies, settings=settings.review)
        pods = installed.pods if installed and installed.coverage.pods_known else None
        report = with_groups(report, by, largest, owner, pods, settings.jobs)
    if keys:
        report = with_labels(report, keys, largest.release)
    if baseline is not None and report.baseline_updated:
        write_baseline(os.fspath(baseline), baselines_of(loads))
    progress("Summing requests", 1, 1)
    return with_locations(report, ((catalogs[name], loads[name].release) for name in catalogs))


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
    check_standard_input(paths, cluster)
    check_values_have_a_source(paths, helm)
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
