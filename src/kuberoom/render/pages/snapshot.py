"""The page for `snapshot`."""

from kuberoom.model.report import plural
from kuberoom.model.saved import SnapshotReport
from kuberoom.render.page import Block, Column, Page, Table, Text


def snapshot_page(report: SnapshotReport) -> Page:
    nodes, pods = (plural(report.objects.get(kind, 0), kind.lower()) for kind in ("Node", "Pod"))
    held = f"{nodes}, {pods} and their usage" if report.has_usage else f"{nodes} and {pods}"
    headline = f"Saved {held} to {report.file}."
    if report.verdict == "unknown":
        headline += " Some of the cluster could not be read."
    blocks: list[Block] = []
    if report.server:
        where = ", ".join(filter(None, (report.server, report.version)))
        blocks.append(Text(f"Context {report.context} ({where}) at {report.taken_at}.", "dim"))
    rows = [[kind, f"{count:,}"] for kind, count in report.objects.items()]
    blocks.append(Table([Column("kind"), Column("saved", right=True)], rows))
    records = [{"kind": kind, "saved": count} for kind, count in report.objects.items()]
    return Page(headline, blocks, records)
