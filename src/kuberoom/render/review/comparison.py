"""What has changed since an earlier review, in words and tables."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import plural
from kuberoom.model.resources import Amounts
from kuberoom.render.page import Block, Cell, Column, Table, Text
from kuberoom.render.pages.budget import amount_cells, amount_columns
from kuberoom.review.comparison import Comparison, Shift

_CONCLUDED = {
    "holds": "held",
    "conditional": "held only on conditions",
    "does-not-hold": "did not hold",
    "unknown": "could not be judged",
}


def comparison_summary(comparison: Comparison) -> str:
    return (
        f"In the review of {comparison.taken_at[:10] or 'an unrecorded date'}, the budget "
        f"{_CONCLUDED[comparison.conclusion]}. Since then: "
        f"{plural(len(comparison.applied), 'proposal')} applied, "
        f"{plural(len(comparison.gone_findings), 'finding')} gone and "
        f"{len(comparison.new_findings):,} new."
    )


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    yield Text(comparison_summary(comparison))
    yield from (Text(caveat, "warn") for caveat in comparison.caveats)
    yield shifts_table(comparison.figures, "figure")


def shifts_table(shifts: Sequence[Shift], heading: str) -> Table:
    def cells(amounts: Amounts | None) -> list[Cell]:
        return amount_cells(amounts) if amounts else ["absent"] * len(RESOURCES)

    rows = [[shift.name, *cells(shift.earlier), *cells(shift.now)] for shift in shifts]
    return Table([Column(heading), *amount_columns("was"), *amount_columns("now")], rows)


def detail_blocks(comparison: Comparison) -> Iterator[Block]:
    """What the Markdown report adds to the summary."""
    yield shifts_table(comparison.workloads, "requests of")


def listed(comparison: Comparison) -> Iterator[str]:
    yield from (f"Applied: {name}" for name in comparison.applied)
    yield from (f"Gone: {m.code}, {m.subject}" for m in comparison.gone_findings)
    yield from (f"New: {m.code}, {m.subject}" for m in comparison.new_findings)
