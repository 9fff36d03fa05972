"""The page for a question put to several contexts."""

from collections import Counter
from collections.abc import Iterator, Mapping

from kuberoom.model.fleet import FleetReport
from kuberoom.model.report import plural
from kuberoom.render.cells import verdict_cell
from kuberoom.render.page import Cell, Column, Page, Table


def fleet_page(report: FleetReport, pages: Mapping[str, Page]) -> Page:
    """`pages` are those of the contexts that answered; their CSV rows become ours."""
    counts = Counter(answer.verdict for answer in report.clusters)
    tally = ", ".join(f"{counts[v]} {v}" for v in ("fail", "unknown", "pass") if counts[v])
    rows: list[list[Cell]] = [
        [answer.context, verdict_cell(answer.verdict), answer.summary] for answer in report.clusters
    ]
    table = Table([Column("context"), Column("verdict"), Column("answer")], rows, most=len(rows))
    headline = f"{plural(len(rows), 'cluster')}: {tally}."
    return Page(headline, [table], _records(report, pages), listing=table)


def _records(report: FleetReport, pages: Mapping[str, Page]) -> Iterator[Mapping[str, object]]:
    for answer in report.clusters:
        records = list(pages[answer.context].records) if answer.context in pages else []
        for record in records or [{}]:
            yield {"context": answer.context, "contextVerdict": answer.verdict, **record}
