"""Reading a cluster, and keeping what a snapshot file needs to replay it."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN
from kuberoom.formats.settings import Settings
from kuberoom.formats.snapshot import SnapshotWriter
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.build.listing import WITH_KUBELETS, Listing
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.redaction import redacted
from kuberoom.load.assembly import Objects, assembled
from kuberoom.load.cluster import (
    as_asked,
    check_flags,
    load_cluster,
    named_annotations,
    read_batches,
    selector_of,
)
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, as_paths
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.workload import Origin


class Recording(NamedTuple):
    """One read of a cluster: the snapshot to compute from, and what a file needs to replay it."""

    snapshot: Snapshot
    listing: Listing  # Its objects are with the writer.
    writer: SnapshotWriter

    def file(self, usage: bytes | None, progress: Progress) -> bytes:
        """The snapshot file, with this usage JSON in place of any that it already had."""
        listing = replace(self.listing, usage=usage or self.listing.usage)
        return self.writer.content(listing, progress)


@collector_paused()
def record_cluster(
    cluster: Cluster, namespace: str | None, settings: Settings, progress: Progress
) -> Recording:
    """As `load_cluster`, keeping what was read. A file does not hold `cluster.vm`."""
    snapshot, listing, writer = _read(cluster, namespace, settings, progress, assemble=True)
    return Recording(as_asked(snapshot, listing, cluster, settings), listing, writer)


@collector_paused()
def record_and_replay(
    cluster: Cluster, namespace: str | None, settings: Settings, progress: Progress
) -> Recording:
    """As `record_cluster`, with the snapshot that the file will give when it is read."""
    # The first pass need not look for faults in files that can be read again to name them.
    paths = as_paths(cluster.paths)
    are_files = bool(paths) and all(map(_can_be_read_again, paths))
    listing, writer = _read(cluster, namespace, settings, progress, assemble=not are_files)[1:]

    def reported(label: str, done: int, total: int | None) -> None:
        progress("Reading the snapshot back (objects)", done, total)

    batch = ObjectsFrom(Origin("the snapshot"), writer.read_back(listing))
    try:
        snapshot, _ = assembled([batch], namespace, WITH_KUBELETS, reported)
    except InputError:
        if are_files:
            load_cluster(cluster, namespace, settings=settings, scope=WITH_KUBELETS)
        raise
    return Recording(as_asked(snapshot, listing, cluster, settings), listing, writer)


def _can_be_read_again(path: str) -> bool:
    return path != STDIN and (Path(path).is_file() or Path(path).is_dir())


def _read(
    cluster: Cluster,
    namespace: str | None,
    settings: Settings,
    progress: Progress,
    *,
    assemble: bool,
) -> Recording:
    """Without `assemble`, the snapshot is of no use."""
    check_flags(cluster)
    if cluster.nodes:
        raise InputError("--node sizes are no cluster to save; give them to each command instead")
    writer, annotations = SnapshotWriter(), named_annotations(settings)

    def recorded(objects: Objects) -> Objects:
        for item in redacted(objects, annotations):
            writer.add(item)
            # Objects of other kinds show which APIs the cluster serves, and the file says that.
            if assemble or type(item) is schema.Other:
                yield item

    batches = read_batches(cluster, namespace, settings, progress, WITH_KUBELETS)
    snapshot, saved = assembled(batches, namespace, WITH_KUBELETS, progress, recorded)
    return Recording(snapshot, replace(saved, selector=selector_of(cluster, saved)), writer)
