"""What has changed since earlier reviews, in words and tables."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import plural
from kuberoom.quantity import COLUMN_UNITS, in_column
from kuberoom.render.page import Block, Column, Table, Text
from kuberoom.render.pages.cost import in_full
from kuberoom.render.review import trend, words
from kuberoom.review.comparison import Comparison, EarlierProposal, Mention, Shift

_CONCLUDED = {
    "holds": "found enough room",
    "conditional": "found room only on conditions",
    "does-not-hold": "found that not everything would fit",
    "unknown": "could not tell whether there was room",
}
_FIGURES = {
    "allocatable": "Available to pods",
    "requested at rest": "Requested by running pods",
    "used at the busiest": "Used at the busiest time",
    "room, concurrent": "Free, all peaks at once",
    "room, serialized": "Free, one peak at a time",
}
_SETS = {"requests": "new requests", "ceiling": "autoscaler ceiling"}


def comparison_summary(comparison: Comparison) -> str:
    date = comparison.taken_at[:10]
    which = f"The review of {date}" if date else "The earlier review"
    sentences = [
        f"{which} {_CONCLUDED[comparison.conclusion]}.",
        *_proposals(comparison.proposals),
        f"Findings: {len(comparison.gone_findings):,} gone, {len(comparison.new_findings):,} new.",
        *_not_compared(comparison),
        *_price(comparison),
    ]
    return " ".join(sentences)


def _proposals(proposals: Sequence[EarlierProposal]) -> Iterator[str]:
    states = Counter(proposal.state for proposal in proposals)
    parts = [f"{states['applied']:,} of {len(proposals):,}"]
    if states["workload-gone"]:
        parts.append(f"{states['workload-gone']:,} no longer needed, as the workload is gone")
    if states["not-checked"]:
        parts.append(f"{states['not-checked']:,} could not be checked")
    if proposals:
        yield f"Proposed changes applied since: {'; '.join(parts)}."


def _not_compared(comparison: Comparison) -> Iterator[str]:
    counts = {
        "workload": len(comparison.workloads_not_compared),
        "finding": len(comparison.findings_not_compared),
    }
    if things := " and ".join(plural(count, noun) for noun, count in counts.items() if count):
        yield f"Not compared, since only one of the reviews could see them: {things}."


def _price(comparison: Comparison) -> Iterator[str]:
    if price := comparison.price:
        now, was = f"The nodes cost {trend.price(price.now)} a month", trend.price(price.earlier)
        if price.change is None:
            yield f"{now}; those of the earlier review cost {was}."
        elif price.change:
            way = "up" if price.change > 0 else "down"
            yield f"{now}, {way} {in_full(abs(price.change))} from {was}."
        else:
            yield f"{now}, as they did then."


def figures(comparison: Comparison) -> list[Shift]:
    """Under names for a manager, and without those that neither review knew."""
    return [
        Shift(_FIGURES[shift.name], shift.earlier, shift.now)
        for shift in comparison.figures
        if any(n is not None for side in (shift.earlier, shift.now) for n in (side or {}).values())
    ]


def lists(comparison: Comparison) -> dict[str, list[str]]:
    """By heading, the names behind the summary's counts."""

    def findings(mentions: Sequence[Mention]) -> list[str]:
        return [f"{m.subject}: {words.finding_title(m.code)}" for m in mentions]

    def proposals(state: str) -> list[str]:
        return [f"{p.workload}: {_SETS[p.sets]}" for p in comparison.proposals if p.state == state]

    found = {
        "Changes applied": proposals("applied"),
        "Changes not applied": proposals("not-applied"),
        "Changes that could not be checked": proposals("not-checked"),
        "New findings": findings(comparison.new_findings),
        "Findings that are gone": findings(comparison.gone_findings),
        "Workloads not compared": list(comparison.workloads_not_compared),
        "Findings not compared": findings(comparison.findings_not_compared),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    yield Text(comparison_summary(comparison))
    yield from (Text(caveat, "warn") for caveat in comparison.caveats)
    yield _shifts_table(figures(comparison), "figure")
    yield Text(" ".join(trend.outlook(comparison.trend)), "strong")
    yield trend.points_table(comparison.trend)
    notes = (*trend.assumptions(comparison.trend), trend.left_out(comparison.trend))
    yield Text(" ".join(filter(None, notes)), "dim")


def detail_blocks(comparison: Comparison) -> Iterator[Block]:
    """What the Markdown report adds to the summary."""
    yield _shifts_table(comparison.workloads, "requests of")
    for heading, lines in lists(comparison).items():
        yield Table([Column(heading)], [[line] for line in lines])


def _shifts_table(shifts: Sequence[Shift], heading: str) -> Table:
    sides = {"earlier": "then", "now": "now"}
    cells = [(name, side) for name in RESOURCES for side in sides]
    columns = [Column(f"{COLUMN_UNITS[name]} {sides[side]}", right=True) for name, side in cells]

    def cell(shift: Shift, name: str, side: str) -> str:
        amounts = getattr(shift, side)
        return in_column(name, amounts[name]) if amounts else "new" if shift.now else "gone"

    rows = [[shift.name, *(cell(shift, *one) for one in cells)] for shift in shifts]
    return Table([Column(heading), *columns], rows)
