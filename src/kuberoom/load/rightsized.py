"""A cluster and a release with the requests that `rightsize` proposes."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.rightsize.policies import chosen_policy, wanted_by
from kuberoom.analysis.rightsize.proposal import propose
from kuberoom.analysis.rightsize.statistics import Trace
from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings
from kuberoom.formats.usage_csv import read_traces
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import load_traces, load_usage, usage_of
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding
from kuberoom.model.workload import Workload


class Rightsized(NamedTuple):
    """The cluster and the release with the proposed requests, and the samples if there are any."""

    snapshot: Snapshot
    release: Release | None
    traces: Sequence[Trace]
    risks: list[Finding]


def load_rightsized(
    snapshot: Snapshot,
    release: Release | None,
    cluster: Cluster,
    file: PathLike | None,
    prometheus: Prometheus,
    settings: Settings,
    progress: Progress,
) -> Rightsized:
    sizing, released = settings.rightsize, release.workloads if release else ()
    usage, traces = None, list[Trace]()
    if file is not None:
        wanted = wanted_by([chosen_policy(sizing)])
        traces = read_traces(file, progress)
        usage = usage_of(traces, file, sizing.window, wanted, progress=progress)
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
        proposal = propose(snapshot, usage, sizing, release=source, progress=progress)
        risks.extend(risk for risk in proposal.risks if risk not in risks)
        return proposal.applied_to(workloads)

    smaller = release and replace(release, workloads=sized(released, release))
    resized = replace(snapshot, workloads=sized(snapshot.workloads, None))
    return Rightsized(resized, smaller, traces, risks)
