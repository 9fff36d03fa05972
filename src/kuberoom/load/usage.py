"""Loading usage history: from Prometheus, a CSV file or a snapshot."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from kuberoom.analysis.rightsize.policies import all_policies, chosen_policy, wanted_by
from kuberoom.analysis.rightsize.recent import recent_usage
from kuberoom.analysis.rightsize.statistics import Trace
from kuberoom.analysis.rightsize.usage import Usage, Wanted, decode_usage
from kuberoom.clients.kubernetes import connect
from kuberoom.clients.prometheus.access import direct_client, parse_headers
from kuberoom.clients.prometheus.client import Client
from kuberoom.clients.prometheus.collect import StoredUsage
from kuberoom.clients.prometheus.inventory import cluster_matcher
from kuberoom.clients.prometheus.services import discover, service_client
from kuberoom.errors import InputError
from kuberoom.formats.files import display_name
from kuberoom.formats.review.exchange import Exchange
from kuberoom.formats.settings import Settings
from kuberoom.formats.usage_csv import read_traces
from kuberoom.load.flags import with_window
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.prometheus import Prometheus
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.settings import format_duration
from kuberoom.model.workload import Workload

Part = Literal["all", "advice", "nodes"]


def load_usage(
    prometheus: Prometheus | None,
    cluster: Cluster | None = None,
    snapshot: Snapshot | None = None,
    *,
    settings: Settings,
    file: PathLike | None = None,
    namespace: str | None = None,
    part: Part = "all",
    charts: bool = False,
    evidence: list[Exchange] | None = None,
    progress: Progress = silent,
) -> Usage | None:
    """From `file` or the named Prometheus, else what the snapshot stores, else None.

    The part "all" serves every policy, charts and nodes; "advice" only the policy in force; and
    "nodes" holds no containers. Each query is added to `evidence` with its reply, in a fixed order.
    `charts` adds each workload's use over time to the part "advice".
    """
    prometheus, cluster = prometheus or Prometheus(), cluster or Cluster()
    sizing = with_window(settings.rightsize, prometheus)
    check_sources(prometheus, file)
    everything = part == "all"
    charts = charts or everything
    wanted = wanted_by(all_policies(sizing).values() if everything else [chosen_policy(sizing)])
    if file is not None:
        traces = read_traces(file, progress)
        return usage_of(traces, file, sizing.window, wanted, charts=charts, progress=progress)
    if not prometheus.is_named:
        return _stored(snapshot, cluster, prometheus.window)
    workloads = snapshot.workloads if snapshot else ()
    with _history(prometheus, cluster, namespace, workloads, sizing.window, evidence) as history:
        usage = None if part == "nodes" else history.usage(wanted, progress, charts=charts)
        return usage if part == "advice" else history.with_nodes(usage)


def load_traces(
    prometheus: Prometheus,
    cluster: Cluster,
    workloads: Sequence[Workload],
    namespace: str | None,
    window: int,
    progress: Progress,
) -> list[Trace]:
    with _history(prometheus, cluster, namespace, workloads, window, None) as history:
        return history.traces(progress)


def check_sources(prometheus: Prometheus, file: PathLike | None) -> None:
    if sum(map(bool, (file, prometheus.url, prometheus.service, prometheus.discover))) > 1:
        raise InputError(
            "name one source of usage: --usage, --prometheus-url, --prometheus-service or "
            "--prometheus-discover"
        )


def usage_of(
    traces: Sequence[Trace],
    file: PathLike,
    window: int,
    wanted: Wanted,
    *,
    charts: bool = False,
    progress: Progress = silent,
) -> Usage:
    source = Path(display_name(file)).name
    return recent_usage(traces, source, window, wanted, charts=charts, progress=progress)


def _stored(snapshot: Snapshot | None, cluster: Cluster, window: int | None) -> Usage | None:
    if snapshot is None or snapshot.usage is None:
        return None
    name = ", ".join(map(display_name, as_paths(cluster.paths))) or "the snapshot"
    usage = decode_usage(snapshot.usage, name)
    if window not in {None, usage.window}:
        raise InputError(
            f"{name}: it holds the statistics of {format_duration(usage.window)}, which --window "
            "cannot change; take the snapshot again"
        )
    return usage


@contextlib.contextmanager
def _history(
    prometheus: Prometheus,
    cluster: Cluster,
    namespace: str | None,
    workloads: Sequence[Workload],
    window: int,
    evidence: list[Exchange] | None,
) -> Iterator[StoredUsage]:
    scope, now = cluster_matcher(prometheus.cluster_label), _now()
    client = _client(prometheus, cluster, now)
    client.evidence = evidence
    with client.connection:
        yield StoredUsage(client, scope, namespace or "", workloads, int(window), now)
    if evidence:
        evidence.sort(key=lambda exchange: (exchange.path, exchange.parameters))


def _client(prometheus: Prometheus, cluster: Cluster, now: int) -> Client:
    if prometheus.url:
        return direct_client(prometheus.url, prometheus, cluster.request_timeout)
    if not cluster.is_live:
        raise InputError("a Prometheus service needs a live cluster; give --prometheus-url instead")
    headers = parse_headers(prometheus.headers)
    credentials = prometheus.token, prometheus.token_file, prometheus.user, prometheus.ca_file
    if any(credentials) or "Authorization" in headers:
        raise InputError(
            "the API server passes no credentials or CA on to a service; give --prometheus-url"
        )
    if prometheus.service:
        return service_client(connect(cluster), prometheus.service, headers)
    return discover(connect(cluster), headers, now)


def _now() -> int:
    return int(time.time())
