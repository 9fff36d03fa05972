"""`write_review`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.rightsize.policies import chosen_policy
from kuberoom.analysis.rightsize.usage import encode_usage
from kuberoom.clients.addresses import is_address, shown_address
from kuberoom.errors import InputError
from kuberoom.formats.files import display_name, read_chunks, read_text
from kuberoom.formats.folders import REVIEW_SNAPSHOT
from kuberoom.formats.review import evidence
from kuberoom.formats.review.exchange import Exchange
from kuberoom.formats.review.folder import REPORTS, check_folder, write_folder
from kuberoom.formats.settings import Settings, parse_settings, settings_path
from kuberoom.formats.snapshot import decode_snapshot, encode_snapshot
from kuberoom.formats.writing import own_folder
from kuberoom.kube.rules.prices import region_name, type_name
from kuberoom.load.budget import check_usage_flags, ledger_of, proposal_for
from kuberoom.load.cluster import require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.cost import cluster_cost, proposed_release, with_savings
from kuberoom.load.flags import with_sizing_flags
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.namespace import require_namespace
from kuberoom.load.pool_reservations import pool_reservations
from kuberoom.load.pools import with_fixed_nodes
from kuberoom.load.prices import load_rows, prices_of
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.recording import record_and_replay
from kuberoom.load.usage import load_usage
from kuberoom.model.cluster import Snapshot
from kuberoom.model.prices import MachineType, Prices
from kuberoom.model.progress import Progress, silent
from kuberoom.render.review.files import report_files
from kuberoom.review.assemble import review_report
from kuberoom.review.compare import compare as compare_reviews
from kuberoom.review.decision import decide
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.planning import why_not_planned
from kuberoom.review.report import ReviewReport
from kuberoom.review.savings import within_pools
from kuberoom.scenarios.drain import with_all_budgets_listed


def write_review(
    output_dir: PathLike,
    cluster: Cluster | None = None,
    *,
    usage: PathLike | None = None,
    prometheus: Prometheus | None = None,
    namespace: str | None = None,
    policy: str | None = None,
    compare: PathLike | Sequence[PathLike] | None = None,
    prices: PathLike | Sequence[PathLike] = (),
    fixed_nodes: bool = False,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> ReviewReport:
    """Review a cluster's capacity, and write the report, patches and evidence to `output_dir`.

    Usage comes from the CSV file `usage`, from `prometheus` or from a snapshot, or is left out.
    A cluster whose path is a review's folder is replayed with that review's settings and flags,
    except those given here. `compare` names earlier reviews: folders or `report.json`. With
    `prices`, which are paths or addresses of price lists, it also says where the money goes.
    With `fixed_nodes` no autoscaler adds nodes.

    The folder is written whole or not at all, and only an earlier review's files are replaced.
    """
    cluster, prometheus = cluster or Cluster(), prometheus or Prometheus()
    if cluster.nodes:
        raise InputError("--node sizes have no workloads to review; `kuberoom budget` takes them")
    replayed = evidence.replayed(as_paths(cluster.paths))
    run = _run(cluster, replayed, namespace, policy)
    run = replace(run, fixed_nodes=True) if fixed_nodes else run
    if snapshot_file := _kept(replayed, REVIEW_SNAPSHOT):
        cluster = dataclasses.replace(cluster, paths=[snapshot_file])
    text, settings = _settings(config, replayed)
    check_usage_flags(cluster, prometheus, usage)
    settings = with_sizing_flags(settings, prometheus, run.policy)
    earlier = evidence.read_earlier(as_paths(compare or _kept(replayed, evidence.EARLIER) or ()))
    rows = _price_rows(prices, settings, config, replayed)
    _check_apart(output_dir, cluster)
    check_folder(output_dir, (*REPORTS, *evidence.EVIDENCE))

    with own_folder(output_dir):
        cluster = dataclasses.replace(cluster, vm=run.vm)
        read = _record(cluster, prometheus, usage, settings, run.namespace, progress)
        if snapshot_file:
            _check_kept(output_dir, snapshot_file, read.snapshot)
        files = {
            REVIEW_SNAPSHOT: read.snapshot,
            evidence.SETTINGS: _without_secrets(text, settings).encode(),
            evidence.RUN: evidence.encode_run(run),
        }
        if read.queries:
            files[evidence.QUERIES] = read.queries
        elif usage is None and (queries := _kept(replayed, evidence.QUERIES)):
            files[evidence.QUERIES] = queries.read_bytes()

        with collector_paused():
            snapshot = _as_judged(read.cluster, run, settings)
            if rows is not None:
                rows = _rows_in_use(rows, snapshot, run, settings)
                files[evidence.PRICES] = evidence.encode_prices(rows)
            priced = prices_of(rows, settings.prices)
            report = _review(snapshot, run, read.selector, settings, priced, progress)
            if earlier:
                comparison, last = compare_reviews(earlier, report, snapshot)
                files[evidence.EARLIER] = evidence.encode_earlier(last)
                report = replace(report, comparison=comparison)
            plain = replace(report, explanations=())
            files |= report_files(plain, report.explanations, progress)
        write_folder(output_dir, files, progress)
    return report if explain else plain


def _run(
    cluster: Cluster, replayed: evidence.Evidence | None, namespace: str | None, policy: str | None
) -> evidence.Run:
    """Only the last part of a path is kept, since a report gets passed around."""
    names = (Path(display_name(path)).absolute().name for path in as_paths(cluster.paths))
    source = ", ".join(dict.fromkeys(names)) or "the live cluster"
    file = _kept(replayed, evidence.RUN)
    first = evidence.read_run(file) if file else evidence.Run(source)
    return replace(
        first,
        namespace=namespace or first.namespace,
        policy=policy or first.policy,
        vm=cluster.vm or first.vm,
    )


def _check_apart(output_dir: PathLike, cluster: Cluster) -> None:
    for path in as_paths(cluster.paths):
        if Path(path).is_dir() and Path(output_dir).resolve().is_relative_to(Path(path).resolve()):
            raise InputError(
                f"{output_dir}: it is within the input {path}, where its patches would later be "
                "read as part of the cluster; name another --output-dir"
            )


def _check_kept(output_dir: PathLike, replayed: Path, snapshot: bytes) -> None:
    """A cluster as it was cannot be read a second time."""
    in_place = Path(output_dir, REVIEW_SNAPSHOT).resolve() == replayed.resolve()
    if in_place and _saved_anew(replayed) != snapshot:
        raise InputError(
            f"{output_dir}: its snapshot is being replayed, and would be replaced by one that "
            "holds something else; name another --output-dir"
        )


def _saved_anew(file: Path) -> bytes:
    """In today's version of the format, so that an earlier version is no difference."""
    return encode_snapshot(decode_snapshot(read_chunks(file), str(file)))


def _kept(replayed: evidence.Evidence | None, name: str) -> Path | None:
    return replayed.file(name) if replayed else None


def _settings(config: PathLike | None, replayed: evidence.Evidence | None) -> tuple[str, Settings]:
    path = settings_path(config or _kept(replayed, evidence.SETTINGS))
    text = "" if path is None else read_text(path)
    return text, parse_settings(text, str(path))


def _without_secrets(text: str, settings: Settings) -> str:
    """The address of a price list may hold a password or a signature."""
    for address in sorted(filter(is_address, as_paths(settings.prices.lists)), reverse=True):
        text = text.replace(address, shown_address(address))
    return evidence.without_comments(text)


def _price_rows(
    lists: PathLike | Sequence[PathLike],
    settings: Settings,
    config: PathLike | None,
    replayed: evidence.Evidence | None,
) -> Sequence[MachineType] | None:
    """A replay has the prices of its day, and reads no list that is not named again."""
    if replayed is None or as_paths(lists) or (config and settings.prices.lists):
        return load_rows(lists, settings, config)
    file = replayed.file(evidence.PRICES)
    return evidence.read_prices(file) if file else None


def _rows_in_use(
    rows: Sequence[MachineType], snapshot: Snapshot, run: evidence.Run, settings: Settings
) -> list[MachineType]:
    """Those of the types that the pools have or may add, and for a plan the region's others."""
    templates = (t for pool in snapshot.pools for group in pool.groups for t in group.templates)
    present = {type_name(node).lower() for node in (*snapshot.nodes, *templates)}
    is_planned = why_not_planned(snapshot, run.namespace) is None
    regions = {settings.prices.region, *map(region_name, snapshot.nodes)} - {"", None}
    return [
        row
        for row in rows
        if row.name.lower() in present
        or (is_planned and (not regions or row.region in {"", *regions}))
    ]


class _Recorded(NamedTuple):
    cluster: Snapshot
    snapshot: bytes
    queries: bytes | None
    selector: str


def _record(
    cluster: Cluster,
    prometheus: Prometheus,
    file: PathLike | None,
    settings: Settings,
    namespace: str | None,
    progress: Progress,
) -> _Recorded:
    """A review is worked out from its own evidence, so that a replay cannot differ from it."""
    recording = record_and_replay(cluster, namespace, settings, progress)
    require_nodes(recording.snapshot, cluster)
    require_namespace(recording.snapshot, namespace)
    exchanges: list[Exchange] = []
    usage = load_usage(
        prometheus,
        cluster,
        recording.snapshot,
        settings=settings,
        file=file,
        namespace=namespace,
        evidence=exchanges,
        progress=progress,
    )
    if usage is None and prometheus.window is not None:
        raise InputError("--window needs usage, as from --prometheus-url or --usage")
    stored = encode_usage(usage) if usage else recording.snapshot.usage
    return _Recorded(
        replace(recording.snapshot, usage=stored),
        recording.file(stored, progress),
        evidence.encode_queries(exchanges) if exchanges else None,
        recording.listing.selector,
    )


def _as_judged(snapshot: Snapshot, run: evidence.Run, settings: Settings) -> Snapshot:
    if settings.drain.no_disruption_budgets:
        snapshot = with_all_budgets_listed(snapshot)
    return with_fixed_nodes(snapshot) if run.fixed_nodes else snapshot


def _review(
    snapshot: Snapshot,
    run: evidence.Run,
    selector: str,
    settings: Settings,
    prices: Prices | None,
    progress: Progress,
) -> ReviewReport:
    usage = load_usage(None, None, snapshot, settings=settings)
    proposal = proposal_for(snapshot, usage, settings, run.namespace, progress)
    ledger = ledger_of(snapshot, usage, proposal, settings)
    budget, answer = decide(ledger, run.namespace, prices, progress)
    inputs = ReviewInputs(ledger, usage, proposal, settings.review, run.namespace)
    reservations, unknowns = pool_reservations(inputs, settings)
    cost = None
    if prices:
        cost, unpriced = cluster_cost(snapshot, prices, settings, run.namespace, usage)
        rooms = (budget.current_residual or budget.residual).serialized, budget.residual.serialized
        proposed = proposed_release(snapshot, None, proposal)
        cost, doubts = with_savings(cost, snapshot, proposed, settings, rooms, progress=progress)
        cost = within_pools(cost, ledger)
        unknowns = [*unknowns, *unpriced, *doubts]
    report = review_report(
        inputs,
        replace(budget, explanations=()),
        answer,
        chosen_policy(settings.rightsize),
        reservations,
        unknowns,
        source=run.source,
        selector=selector,
        prices=prices,
        progress=progress,
    )
    return replace(report, explanations=budget.explanations, cost=cost)
