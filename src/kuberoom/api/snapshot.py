"""`take_snapshot`."""

import os
from pathlib import Path

from msgspec.structs import replace

from kuberoom.analysis.rightsize.usage import encode_usage
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN
from kuberoom.formats.settings import load_settings
from kuberoom.formats.snapshot import is_snapshot
from kuberoom.formats.writing import check_replaceable, starting_like, write_file
from kuberoom.load.flags import with_window
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.recording import record_cluster
from kuberoom.load.usage import check_sources, load_usage
from kuberoom.model.progress import Progress, silent
from kuberoom.model.saved import SnapshotReport, snapshot_report


def take_snapshot(
    file: PathLike,
    cluster: Cluster | None = None,
    *,
    namespace: str | None = None,
    prometheus: Prometheus | None = None,
    config: PathLike | None = None,
    progress: Progress = silent,
) -> SnapshotReport:
    """Save a cluster to `file`, which `Cluster(paths=[file])` then stands in for.

    The file holds no Secrets, environment values or command lines, and is written whole or not at
    all. With `namespace`, it holds the pods of every namespace and the other objects of that one.
    With `prometheus`, it holds the statistics of their usage too. Only an earlier snapshot is
    replaced.
    """
    cluster, prometheus = cluster or Cluster(), prometheus or Prometheus()
    settings = load_settings(config)
    _check_destination(file, cluster)
    check_sources(prometheus, None)
    with_window(settings.rightsize, prometheus)
    if prometheus.window is not None and not prometheus.is_named:
        raise InputError("--window needs a Prometheus, as with --prometheus-url")
    recording = record_cluster(cluster, namespace, settings, progress)
    snapshot = recording.snapshot
    if prometheus.is_named:
        usage = load_usage(
            prometheus, cluster, snapshot, settings=settings, namespace=namespace, progress=progress
        )
        snapshot = replace(snapshot, usage=usage and encode_usage(usage))
    content = recording.file(snapshot.usage, progress)
    report = snapshot_report(snapshot, os.fspath(file), len(content), recording.writer.counts())
    write_file(file, content, starting_like(is_snapshot))
    return report


def _check_destination(file: PathLike, cluster: Cluster) -> None:
    """Before the read, which may take minutes."""
    from kuberoom.clients.kubernetes.kubeconfig import kubeconfig_files

    name, target = os.fspath(file), Path(os.path.realpath(file))
    if name == STDIN:
        raise InputError("name a file for the snapshot: standard output is for the report")
    if cluster.vm is not None:
        raise InputError("a snapshot does not hold --vm; give it to the commands that read it")
    if target.is_dir():
        raise InputError(f"{name}: cannot be written: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"{name}: cannot be written: its folder does not exist")
    inputs = as_paths(cluster.paths) or kubeconfig_files(cluster.kubeconfig)
    if any(target == Path(os.path.realpath(path)) for path in inputs):
        raise InputError(f"{name}: it is also an input, and would be lost; name another file")
    check_replaceable(Path(file), starting_like(is_snapshot))
