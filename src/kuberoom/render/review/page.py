"""The summary that `review` prints, and the tables that its Markdown report shares."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Amounts
from kuberoom.render.data import flattened
from kuberoom.render.page import VERDICT_TONES, Block, Cell, Column, Figure, Page, Table, Text
from kuberoom.render.pages.budget import amount_cells, amount_columns, lines_table
from kuberoom.render.pages.cost import cost_blocks
from kuberoom.render.review import verdict, words
from kuberoom.render.review.comparison import comparison_blocks
from kuberoom.render.review.points import points
from kuberoom.render.review.sections import plan_summary
from kuberoom.review.report import ReviewFinding, ReviewReport, Wave

_LARGEST_FINDINGS = 8


def review_page(report: ReviewReport, folder: str) -> Page:
    blocks: list[Block] = [
        Text(report.note, "warn"),
        Text(verdict.lead(report)),
        *(Text(f"{point.label}: {point.text}") for point in points(report)),
        Text(plan_summary(report)),
        lines_table(report.budget),
        *cost_blocks(report.cost, tables=False),
        capacity_table(words.of_topic(report, "capacity"), "Capacity at stake"),
        waves_table(report.waves, words.order_title(report)),
        *(comparison_blocks(report.comparison) if report.comparison else ()),
        Text(" ".join(ownership(report))),
        Text(f"The whole report is {PurePath(folder, 'report.html')}", "strong"),
    ]
    summarised = frozenset(finding.code for finding in report.findings)
    return Page(verdict.after_label(report), blocks, _records(report), summarised)


def change_cells(change: Amounts) -> list[Cell]:
    return [Figure(name, change[name], signed=True) for name in RESOURCES]


def capacity_table(findings: Sequence[ReviewFinding], title: str) -> Table:
    owned = words.has_owners(findings)
    columns = [Column("finding"), Column("subject"), *amount_columns()]
    columns += [Column("owner", wide=True)] * owned
    rows = [
        [f.code, f.subject, *amount_cells(f.at_stake), *[f.owner or ""] * owned]
        for f in findings
        if f.at_stake
    ]
    return Table(columns, rows, title, most=_LARGEST_FINDINGS)


def waves_table(waves: Sequence[Wave], title: str = "") -> Table:
    columns = [Column("wave"), Column("of"), *amount_columns(), Column("fit")]
    rows: list[list[Cell]] = [
        [
            f"{wave.number} {wave.name}",
            wave_size(wave),
            *change_cells(wave.change),
            Text(wave.verdict, VERDICT_TONES[wave.verdict]),
            "; ".join(f"{name}: {check.summary}" for name, check in wave.checks.items()),
        ]
        for wave in waves
    ]
    return Table([*columns, Column("why", wide=True)], rows, title)


def wave_size(wave: Wave) -> str:
    if wave.reservations:
        return plural(sum(len(pool.nodes) for pool in wave.reservations), "node")
    return plural(len(wave.workloads), "workload")


def ownership(report: ReviewReport) -> Iterator[str]:
    if report.owners_without_ticket:
        yield f"Proposals but no ticket: {some(report.owners_without_ticket, 10)}."
    for owner in report.owners:
        if owner.name is None:
            names = dict.fromkeys(f"{a.namespace}/{a.name}" for a in owner.proposals)
            yield f"Proposals but no owner: {some(names, 10)}."


def _records(report: ReviewReport) -> Iterator[dict[str, object]]:
    for finding in report.findings:
        fields = ("topic", "code", "severity", "subject", "owner", "share", "message", "remedy")
        record = {name: getattr(finding, name) for name in fields}
        yield record | flattened("atStake", finding.at_stake)
