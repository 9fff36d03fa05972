"""What a review is worked out from, and the evidence from which it can be worked out again."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.rightsize.usage import encode_usage
from kuberoom.clients.addresses import is_address, shown_address
from kuberoom.errors import InputError
from kuberoom.formats.files import display_name, read_chunks, read_text
from kuberoom.formats.folders import REVIEW_SNAPSHOT
from kuberoom.formats.review import evidence
from kuberoom.formats.review.exchange import Exchange
from kuberoom.formats.review.folder import REPORTS, check_folder
from kuberoom.formats.settings import Settings, parse_settings, settings_path
from kuberoom.formats.snapshot import decode_snapshot, encode_snapshot
from kuberoom.kube.rules.prices import region_name, type_name
from kuberoom.load.budget import check_usage_flags
from kuberoom.load.cluster import require_nodes
from kuberoom.load.flags import with_sizing_flags
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.namespace import require_namespace
from kuberoom.load.pools import with_fixed_nodes
from kuberoom.load.prices import load_rows, prices_of
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.recording import record_and_replay
from kuberoom.load.usage import load_usage
from kuberoom.model.cluster import Snapshot
from kuberoom.model.prices import MachineType, Prices
from kuberoom.model.progress import Progress
from kuberoom.review.planning import why_not_planned
from kuberoom.scenarios.drain import with_all_budgets_listed


class Request(NamedTuple):
    """What `write_review` was given."""

    output_dir: PathLike
    cluster: Cluster
    prometheus: Prometheus
    usage: PathLike | None
    namespace: str | None
    policy: str | None
    compare: PathLike | Sequence[PathLike] | None
    prices: PathLike | Sequence[PathLike]
    fixed_nodes: bool
    config: PathLike | None


class Gathered(NamedTuple):
    """The `snapshot` holds the usage. `files` are the evidence, by path in the review's folder."""

    snapshot: Snapshot
    selector: str
    prices: Prices | None
    files: dict[str, bytes]


class ReviewSources:
    """Making one reads the small inputs, so that any mistake in them shows before a long read.

    A replayed review supplies whatever the request leaves out.
    """

    def __init__(self, request: Request) -> None:
        cluster, self._request = request.cluster, request
        if cluster.nodes:
            raise InputError(
                "--node sizes have no workloads to review; `kuberoom budget` takes them"
            )
        replayed = self._replayed = evidence.replayed(as_paths(cluster.paths))
        self.run = _run(request, replayed)
        if snapshot_file := _kept(replayed, REVIEW_SNAPSHOT):
            cluster = dataclasses.replace(cluster, paths=[snapshot_file])
        self._cluster = dataclasses.replace(cluster, vm=self.run.vm)
        self._text, settings = _settings(request.config, replayed)
        check_usage_flags(cluster, request.prometheus, request.usage)
        self.settings = with_sizing_flags(settings, request.prometheus, self.run.policy)
        compared = request.compare or _kept(replayed, evidence.EARLIER) or ()
        self.earlier = evidence.read_earlier(as_paths(compared))
        self._rows = _price_rows(request.prices, self.settings, request.config, replayed)
        _check_apart(request.output_dir, cluster)
        check_folder(request.output_dir, (*REPORTS, *evidence.EVIDENCE))

    def gather(self, progress: Progress) -> Gathered:
        settings, run, rows = self.settings, self.run, self._rows
        snapshot, selector, files = self._recorded(progress)
        if replayed := _kept(self._replayed, REVIEW_SNAPSHOT):
            _check_kept(self._request.output_dir, replayed, files[REVIEW_SNAPSHOT])
        files[evidence.SETTINGS] = _without_secrets(self._text, settings).encode()
        files[evidence.RUN] = evidence.encode_run(run)
        if settings.drain.no_disruption_budgets:
            snapshot = with_all_budgets_listed(snapshot)
        if run.fixed_nodes:
            snapshot = with_fixed_nodes(snapshot)
        if rows is not None:
            rows = _rows_in_use(rows, snapshot, run, settings)
            files[evidence.PRICES] = evidence.encode_prices(rows)
        return Gathered(snapshot, selector, prices_of(rows, settings.prices), files)

    def _recorded(self, progress: Progress) -> tuple[Snapshot, str, dict[str, bytes]]:
        """A review is worked out from its own evidence, so that a replay cannot differ from it."""
        request, cluster, namespace = self._request, self._cluster, self.run.namespace
        recording = record_and_replay(cluster, namespace, self.settings, progress)
        require_nodes(recording.snapshot, cluster)
        require_namespace(recording.snapshot, namespace)
        exchanges: list[Exchange] = []
        usage = load_usage(
            request.prometheus,
            cluster,
            recording.snapshot,
            settings=self.settings,
            file=request.usage,
            namespace=namespace,
            evidence=exchanges,
            progress=progress,
        )
        if usage is None and request.prometheus.window is not None:
            raise InputError("--window needs usage, as from --prometheus-url or --usage")
        stored = encode_usage(usage) if usage else recording.snapshot.usage
        files = {REVIEW_SNAPSHOT: recording.file(stored, progress)}
        if exchanges:
            files[evidence.QUERIES] = evidence.encode_queries(exchanges)
        elif request.usage is None and (queries := _kept(self._replayed, evidence.QUERIES)):
            files[evidence.QUERIES] = queries.read_bytes()
        return replace(recording.snapshot, usage=stored), recording.listing.selector, files


def _run(request: Request, replayed: evidence.Evidence | None) -> evidence.Run:
    """Only the last part of a path is kept, since a report gets passed around."""
    names = (Path(display_name(path)).absolute().name for path in as_paths(request.cluster.paths))
    source = ", ".join(dict.fromkeys(names)) or "the live cluster"
    file = _kept(replayed, evidence.RUN)
    first = evidence.read_run(file) if file else evidence.Run(source)
    return replace(
        first,
        namespace=request.namespace or first.namespace,
        policy=request.policy or first.policy,
        vm=request.cluster.vm or first.vm,
        fixed_nodes=request.fixed_nodes or first.fixed_nodes,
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
