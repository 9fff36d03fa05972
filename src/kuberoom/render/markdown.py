"""Pages as Markdown, for a pull request comment or a job summary."""

import re
from collections.abc import Iterator, Sequence

from kuberoom.model.report import Finding, Report
from kuberoom.render.page import (
    Bar,
    Block,
    Cell,
    Code,
    Fields,
    Page,
    Table,
    Text,
    derivation_lines,
    printable,
)
from kuberoom.render.units import in_one_unit

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;"}
_MARKUP = re.compile(r"[\\`*_\[\]|~$&<>@]|:(?=//)|(?<=www)\.|^[#+-](?=[ #])")


def escape(text: str) -> str:
    """Keep text from a cluster or a chart from becoming markup, a link or a mention."""
    return _MARKUP.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), printable(text))


def render_markdown(report: Report, page: Page) -> str:
    causes, others = page.split(report.findings)
    parts = [
        f"**{report.verdict.upper()}**: {escape(page.headline)}",
        findings_markdown(causes),
        *map(block_markdown, page.blocks),
        findings_markdown(others),
    ]
    for derivation in report.explanations:
        result, *steps = map(escape, derivation_lines(derivation))
        parts.append("\n".join([f"- {result}", *(f"  - {step}" for step in steps)]))
    return "\n\n".join(filter(None, parts)) + "\n"


def findings_markdown(findings: Sequence[Finding]) -> str:
    return "\n".join(
        f"- **{f.severity}** `{f.code}` {escape(f.subject)}{_place(f)}: {escape(f.message)}"
        + (f" *Fix:* {escape(f.remedy)}" if f.remedy else "")
        for f in findings
    )


def _place(finding: Finding) -> str:
    if finding.file in {None, finding.subject}:
        return ""
    return f" ({escape(str(finding.file))}{f':{finding.line}' if finding.line else ''})"


def error_markdown(message: str) -> str:
    return "**ERROR**: " + "\n\n".join(escape(line.strip()) for line in message.splitlines()) + "\n"


def block_markdown(block: Block) -> str:
    if isinstance(block, Text):
        return _cell(block)
    if isinstance(block, Table) and not block.rows:
        return ""
    title = f"**{escape(block.title)}**\n\n" if block.title else ""
    if isinstance(block, Fields):
        return title + "\n".join(f"- *{label}:* {escape(text)}" for label, text in block.fields)
    if isinstance(block, Code):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        lines = "\n".join(map(printable, block.text.splitlines()))
        return f"{title}{fence}{block.language}\n{lines}\n{fence}"
    return title + "\n".join(_table(in_one_unit(block)))


def _table(table: Table) -> Iterator[str]:
    yield _row([escape(column.title) for column in table.columns])
    yield _row(["---:" if column.right else "---" for column in table.columns])
    for row in [*table.rows, *([table.total] if table.total else [])]:
        yield _row([_cell(cell) for cell in row])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    if isinstance(cell, Bar):
        return cell.percent
    if isinstance(cell, str):
        return escape(cell)
    assert isinstance(cell, Text), "in_one_unit has written the figures"
    emphasis = "**" if cell.text and cell.tone in {"strong", "bad"} else ""
    return f"{emphasis}{escape(cell.text)}{emphasis}"
