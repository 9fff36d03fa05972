"""A whole review as Markdown."""

from collections.abc import Iterable, Iterator

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import plural
from kuberoom.quantity import both
from kuberoom.render.markdown import block_markdown, escape, findings_markdown
from kuberoom.render.page import Bar, Block, Cell, Code, Column, Figure, Table, Text
from kuberoom.render.pages.budget import amount_cells, amount_columns, budget_blocks, lines_table
from kuberoom.render.pages.cost import cost_blocks
from kuberoom.render.review import comparison, page, verdict, words
from kuberoom.render.review.patches import commands, drop_in
from kuberoom.render.review.points import points
from kuberoom.render.review.sections import sections
from kuberoom.review.report import Owner, ReviewReport

# Markdown that is ready, or a block to lay out.
Part = str | Block


def review_markdown(report: ReviewReport) -> str:
    parts = (part if isinstance(part, str) else block_markdown(part) for part in _parts(report))
    return "\n\n".join(filter(None, parts)) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def _parts(report: ReviewReport) -> Iterator[Part]:
    budget = report.budget
    yield f"# {escape(report.title)}"
    yield f"> {escape(report.note)}" if report.note else ""
    yield Text(verdict.headline(report), "strong")
    yield Text(verdict.lead(report))
    yield from _card(report)
    yield "## Target, sources and method"
    yield Table([Column("what"), Column("value")], words.facts(report))
    if report.comparison:
        yield "## Since the earlier review"
        yield from comparison.comparison_blocks(report.comparison)
        yield from comparison.detail_blocks(report.comparison)
    yield "## From capacity to room"
    yield _waterfall(report)
    yield "" if budget.complete else "A line is partly unknown, so the room is an upper bound."
    yield "## Budget"
    yield Text(f"{report.verdict.upper()}: {budget.summary}")
    yield findings_markdown(words.of_topic(report, "verdict"))
    yield from budget_blocks(budget)
    for pool in budget.pools if len(budget.pools) > 1 else ():
        yield lines_table(pool, f"Pool {pool.name}, {plural(pool.nodes, 'node')}")
    yield "## Cost" if report.cost else ""
    yield from cost_blocks(report.cost)
    for section in sections(report):
        yield f"## {section.title}"
        yield from section.blocks
    yield from _findings(report)
    yield from _order(report)
    yield from _proposals(report)
    yield "## Requests against demand"
    yield "Demand is each container's CPU p95 and memory peak, for all of a workload's pods."
    yield _workloads(report)
    yield "## Nodes"
    yield _nodes(report)
    yield "## Assumptions and gaps"
    yield findings_markdown(words.of_topic(report, "gap"))
    yield _bullets(report.method.assumptions)
    yield "## Evidence"
    yield "`evidence/` holds the snapshot, the settings, and any queries with their replies."
    yield Code("kuberoom review --cluster THIS_FOLDER --output-dir replay", "sh", "Replay")


def _card(report: ReviewReport) -> Iterator[Part]:
    """The same as at the top of the page."""
    yield _bullets(f"{point.label}: {point.text}" for point in points(report))
    advice = [verdict.order_advice(report)] if report.waves else []
    answers = {
        "What to do": [
            *verdict.steps(report),
            *(f"The changes come in waves. {a}" for a in advice),
        ],
        "What is not known": verdict.unknowns(report),
    }
    for heading, lines in answers.items():
        if lines:
            yield Text(heading, "strong")
            yield _bullets(lines)


def _waterfall(report: ReviewReport) -> Table:
    verbs = {"taken": "less: ", "returned": "plus: "}
    paired = report.budget.current_total is not None
    rows: list[list[Cell]] = [
        [
            verbs[stage.effect] + words.title(stage.name)
            if stage.effect in verbs
            else Text(words.title(stage.name), "strong"),
            *(amount_cells(stage.current) if paired else ()),
            *amount_cells(stage.proposed),
        ]
        for stage in report.waterfall
    ]
    figures = (
        [*amount_columns("today"), *amount_columns("proposed")] if paired else amount_columns()
    )
    return Table([Column("stage"), *figures], rows)


def _findings(report: ReviewReport) -> Iterator[Part]:
    yield "## Findings, by capacity at stake"
    found = [finding for finding in words.of_topic(report, "capacity") if finding.at_stake]
    owned = words.has_owners(found)
    columns = [Column("finding"), Column("subject"), *[Column("owner")] * owned, *amount_columns()]
    rows: list[list[Cell]] = [
        [
            f.code,
            f.subject,
            *[f.owner or ""] * owned,
            *amount_cells(f.at_stake or {}),
            f"{f.message} {f.remedy}",
        ]
        for f in found
    ]
    yield Table([*columns, Column("detail")], rows) if rows else words.no_findings(report)
    if hygiene := words.of_topic(report, "hygiene"):
        yield "### Hygiene"
        yield findings_markdown(hygiene)


def _order(report: ReviewReport) -> Iterator[Part]:
    yield f"## {words.order_title(report)}"
    yield page.waves_table(report.waves) if report.waves else "Nothing is proposed."
    for wave in report.waves:
        yield f"### Wave {wave.number}: {words.WAVES[wave.name][0]}"
        yield _bullets(f"{name}: {c.verdict}, {c.summary}" for name, c in wave.checks.items())
        yield findings_markdown(wave.findings)
        yield Text(", ".join(wave.workloads))
        for pool in wave.reservations:
            heading = f"Pool {pool.pool}: {both(pool.each)} on each of its nodes that lack it"
            yield Code(drop_in(pool.patch), "yaml", heading)
            yield Code(drop_in(pool.rollback), "yaml", "Rollback")


def _proposals(report: ReviewReport) -> Iterator[Part]:
    if report.owners:
        yield "## Proposals by owner"
        yield _bullets(page.ownership(report))
    for owner in report.owners:
        yield from _owner(owner, report.target.context)
    if cautions := words.of_topic(report, "caution"):
        yield "### Before you apply them" if report.owners else "## Cautions"
        yield findings_markdown(cautions)


def _owner(owner: Owner, context: str) -> Iterator[Part]:
    yield f"### {escape(owner.name or words.UNOWNED)}"
    yield Text(f"Ticket: {owner.ticket or 'none'}.")
    for action in owner.proposals:
        yield Text(f"Wave {action.wave}: {action.key}", "strong")
        yield _bullets([*map(words.edit_text, action.edits), *action.notes])
        apply, undo = (commands(action, context, rollback=back) for back in (False, True))
        # One fence would let a careless paste undo the change at once.
        yield from (Code(apply, "sh"), "Rollback:", Code(undo, "sh")) if apply else ("By hand.",)


def _workloads(report: ReviewReport) -> Table:
    sides = ("requested", "demand", "proposed")
    figures = [(name, side) for name in RESOURCES for side in sides]
    owned = words.has_owners(report.workloads)
    columns = [Column("workload"), *[Column("owner")] * owned, Column("pods", right=True)]
    columns += (Column(f"{words.RESOURCE_NAMES[n]} {side}", right=True) for n, side in figures)
    rows: list[list[Cell]] = [
        [
            str(row.key),
            *[row.owner or ""] * owned,
            f"{row.pods:,}",
            *(Figure(name, getattr(row, side)[name]) for name, side in figures),
        ]
        for row in report.workloads
    ]
    return Table(columns, rows)


def _nodes(report: ReviewReport) -> Table:
    columns = [Column("node"), Column("pool"), *amount_columns("allocatable")]
    rows: list[list[Cell]] = [
        [
            node.name,
            node.pool or "out of service",
            *amount_cells(node.allocatable),
            *(Bar(node.requested[name], node.allocatable[name]) for name in RESOURCES),
        ]
        for node in report.nodes
    ]
    return Table([*columns, *amount_columns("requested")], rows)
