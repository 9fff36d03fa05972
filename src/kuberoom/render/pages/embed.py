"""The `embed` report for people."""

from kuberoom.analysis.envelope.embed import EmbedReport
from kuberoom.model.report import plural, some
from kuberoom.render.page import Cell, Column, Page, Table, Text, Tone

_TONES: dict[str, Tone] = {"current": "good", "written": "warn", "drifted": "bad", "missing": "bad"}


def embed_page(report: EmbedReport) -> Page:
    rows: list[list[Cell]] = [
        [f.path, f.language, Text(f.state, _TONES[f.state])] for f in report.files
    ]
    table = Table([Column("file"), Column("language"), Column("block")], rows)
    platforms = Text(f"Reservations: {some(report.platforms, 20) or 'none'}.")
    records = [{"path": f.path, "language": f.language, "state": f.state} for f in report.files]
    return Page(_headline(report), [table, platforms], records)


def _headline(report: EmbedReport) -> str:
    changed = sum(file.state != "current" for file in report.files)
    if any(file.state == "written" for file in report.files):
        return f"Wrote the block into {plural(changed, 'file')}."
    if changed:
        return f"The block is out of date in {changed} of {plural(len(report.files), 'file')}."
    return f"The block is current in {plural(len(report.files), 'file')}."
