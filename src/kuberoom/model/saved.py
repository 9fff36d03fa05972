"""What `snapshot` saved."""

from typing import ClassVar

from kuberoom.model.cluster import Snapshot
from kuberoom.model.report import Report, by_severity


class SnapshotReport(Report, frozen=True):
    """`objects` counts each kind. The verdict is unknown if something that matters is `unread`."""

    kind: ClassVar[str] = "Snapshot"

    file: str
    size: int
    context: str
    server: str
    version: str
    taken_at: str
    objects: dict[str, int]
    unread: tuple[str, ...]
    has_usage: bool


def snapshot_report(
    snapshot: Snapshot, file: str, size: int, objects: dict[str, int]
) -> SnapshotReport:
    identity = snapshot.identity
    return SnapshotReport(
        verdict="unknown" if snapshot.unknowns else "pass",
        findings=by_severity(
            [*(unknown.finding for unknown in snapshot.unknowns), *snapshot.findings]
        ),
        file=file,
        size=size,
        context=identity.context,
        server=identity.server,
        version=identity.version,
        taken_at=identity.taken_at,
        objects=objects,
        unread=tuple(sorted(snapshot.coverage.refused)),
        has_usage=snapshot.usage is not None,
    )
