"""Pages as terminal text: the verdict, its cause, the tables, then the lesser findings."""

import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import click
from msgspec import Struct
from msgspec.structs import replace

from kuberoom.model.report import Finding, Report, some
from kuberoom.render.page import (
    VERDICT_TONES,
    Bar,
    Block,
    Cell,
    Code,
    Fields,
    Page,
    Table,
    Text,
    Tone,
    derivation_lines,
    grouped,
    printable,
)
from kuberoom.render.units import in_one_unit

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}
_SEVERITY_TONES: dict[str, Tone] = {"error": "bad", "warning": "warn", "info": "dim"}
_BAR_CELLS = 8
_NARROWEST_TEXT = 12
_GAP = "  "
_FINDINGS_PER_CODE = 3


class Terminal(Struct, frozen=True):
    """`fancy` allows colour and block characters; `wide` shows every column, row and finding."""

    width: int = 80
    fancy: bool = False
    wide: bool = False

    def render(self, report: Report, page: Page) -> str:
        causes, others = page.split(report.findings)
        if not self.wide:
            others = [f for f in others if f.severity != "info" or f.code not in page.summarised]
        folded = Counter(f.code for f in others if f.code in page.folded and not self.wide)
        others = [f for f in others if f.code not in folded]
        parts = [
            self._labelled(report.verdict.upper(), VERDICT_TONES[report.verdict], page.headline),
            *(self._findings(group) for group in grouped(causes)),
            *(self._block(block) for block in page.blocks),
            *(self._findings(group) for group in grouped(others)),
            self._folded(folded),
            *(self._explanation(*derivation_lines(d)) for d in report.explanations),
        ]
        return "\n\n".join(filter(None, ("\n".join(part) for part in parts))) + "\n"

    def rows(self, page: Page) -> str:
        """For scripts: every row of the page's listing, each on one line, and nothing else."""
        if page.listing is None or not page.listing.rows:
            return ""
        whole = replace(page.listing, total=None, most=len(page.listing.rows))
        _, *lines = replace(self, width=sys.maxsize)._table(in_one_unit(whole, headings=False))
        return "".join(f"{line}\n" for line in lines)

    def _paint(self, text: str, tone: Tone) -> str:
        if not self.fancy or tone == "plain":
            return text
        return click.style(
            text, fg=_COLOURS.get(tone), bold=tone == "strong" or None, dim=tone == "dim" or None
        )

    def _wrap(self, text: str, first: str = "", rest: str = "") -> list[str]:
        return textwrap.wrap(
            printable(text),
            self.width,
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _labelled(self, label: str, tone: Tone, text: str) -> Iterator[str]:
        first, *rest = self._wrap(text, label + _GAP, " " * len(label + _GAP)) or [label]
        yield self._paint(label, tone) + first[len(label) :]
        yield from rest

    def _findings(self, group: list[Finding]) -> Iterator[str]:
        first = group[0]
        yield f"{self._paint(first.severity, _SEVERITY_TONES[first.severity])}: {first.code}"
        shown = group if self.wide or len(group) == 1 else group[:_FINDINGS_PER_CODE]
        one_remedy = all(finding.remedy == first.remedy for finding in shown)
        for finding in shown:
            yield from self._wrap(f"{finding.subject}: {finding.message}", "  ", "    ")
            if not one_remedy:
                yield from self._wrap(finding.remedy, "    Fix: ", "         ")
        if hidden := group[len(shown) :]:
            also = f"Also {some(finding.subject for finding in hidden)} (-o wide shows all)."
            yield from (self._paint(line, "dim") for line in self._wrap(also, "  ", "    "))
        if one_remedy:
            yield from self._wrap(first.remedy, "  Fix: ", "       ")

    def _folded(self, counts: Mapping[str, int]) -> Iterator[str]:
        codes = ", ".join(f"{code} ({count:,})" for code, count in counts.items())
        if counts:
            yield from self._block(Text(f"Not about this question: {codes}; see -o wide.", "dim"))

    def _explanation(self, result: str, *steps: str) -> Iterator[str]:
        yield from (self._paint(line, "strong") for line in self._wrap(result, "", "    "))
        for step in steps:
            yield from self._wrap(step, "  ", "    ")

    def _block(self, block: Block) -> Iterator[str]:
        if isinstance(block, Text):
            yield from (self._paint(line, block.tone) for line in self._wrap(block.text))
            return
        if isinstance(block, Table) and not block.rows:
            return
        yield from (self._paint(line, "strong") for line in self._wrap(block.title))
        if isinstance(block, Code):
            yield from (printable(line).rstrip() for line in block.text.splitlines())
        elif isinstance(block, Fields):
            indent = max(len(label) for label, _ in block.fields) + len("  : ")
            for label, text in block.fields:
                yield from self._wrap(text, f"  {label}:".ljust(indent), " " * indent)
        else:
            yield from self._table(in_one_unit(block))

    def _table(self, table: Table) -> Iterator[str]:
        kept = [i for i, column in enumerate(table.columns) if self.wide or not column.wide]
        body = list(table.rows if self.wide else table.rows[: table.most])
        header: list[Cell] = [Text(column.title.upper(), "dim") for column in table.columns]
        rows = [header, *body, *([table.total] if table.total else [])]
        cells = [[self._cell(row[i]) for i in kept] for row in rows]
        right = [table.columns[i].right for i in kept]
        widths = [max(len(row[i].text) for row in cells) for i in range(len(kept))]
        if not self.wide:
            prose = [
                n
                for n, i in enumerate(kept)
                if not right[n] and not any(isinstance(row[i], Bar) for row in body)
            ]
            self._fold_units(widths, cells, right)
            words = {n: [len(word) for row in cells for word in row[n].text.split()] for n in prose}
            self._squeeze(widths, {n: max([_NARROWEST_TEXT, *words[n]]) for n in prose})
            self._squeeze(widths, _narrowest_figures(cells, right))
        for row in cells[: len(body) + 1]:
            yield from self._row(row, widths, right)
        if hidden := len(table.rows) - len(body):
            yield self._paint(f"... and {hidden:,} more (-o wide shows all)", "dim")
        if table.total:
            yield from self._row(cells[-1], widths, right)

    def _overflows(self, widths: Sequence[int]) -> bool:
        return sum(widths) + len(_GAP) * (len(widths) - 1) > self.width

    def _fold_units(self, widths: list[int], cells: list[list[Text]], right: list[bool]) -> None:
        """In a table that is too wide, the unit of a column goes under its heading."""
        if self._overflows(widths):
            for n, (heading, *figures) in enumerate(zip(*cells, strict=True)):
                title, _, unit = heading.text.partition(" (")
                if right[n] and unit:
                    widths[n] = max(len(title), len(unit) + 1, *(len(f.text) for f in figures))

    def _squeeze(self, widths: list[int], narrowest: Mapping[int, int]) -> None:
        """Narrow the widest of these columns until the table fits. No word or figure is cut."""
        while self._overflows(widths):
            loose = [n for n, least in narrowest.items() if widths[n] > least]
            if not loose:
                return
            widths[max(loose, key=widths.__getitem__)] -= 1

    def _row(self, row: Sequence[Text], widths: list[int], right: list[bool]) -> Iterator[str]:
        folded = [_fold(cell.text, width) for cell, width in zip(row, widths, strict=True)]
        for number in range(max(map(len, folded))):
            parts = []
            for cell, lines, width, to_right in zip(row, folded, widths, right, strict=True):
                text = lines[number] if number < len(lines) else ""
                padding = " " * (width - len(text))
                painted = self._paint(text, cell.tone) if text else ""
                parts.append(padding + painted if to_right else painted + padding)
            yield _GAP.join(parts).rstrip()

    def _cell(self, cell: Cell) -> Text:
        if isinstance(cell, str):
            return Text(printable(cell))
        if isinstance(cell, Text):
            return Text(printable(cell.text), cell.tone)
        assert isinstance(cell, Bar), "in_one_unit has written the figures"
        if cell.share is None:
            return Text("-", "dim")
        filled = min(_BAR_CELLS, max(round(cell.share * _BAR_CELLS), cell.share > 0))
        full, empty = "█░" if self.fancy else "#."
        tone: Tone = "bad" if cell.share > 1 else "warn" if cell.share >= 0.85 else "good"
        return Text(f"{full * filled}{empty * (_BAR_CELLS - filled)} {cell.percent:>4}", tone)


def _narrowest_figures(cells: list[list[Text]], right: list[bool]) -> dict[int, int]:
    """How narrow each column of figures can be, with its heading on several lines."""
    return {
        n: max(map(len, [*heading.text.split(), *(figure.text for figure in figures), ""]))
        for n, (heading, *figures) in enumerate(zip(*cells, strict=True))
        if right[n]
    }


def _fold(text: str, width: int) -> list[str]:
    if len(text) <= width:
        return [text]
    return textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False) or [""]
