"""The geometry of the page's charts. Lengths are percentages, so that a chart takes any width."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

from kuberoom.analysis.rightsize.usage import DAY, HOUR, Points
from kuberoom.quantity import GI, MI, TI, divide_up
from kuberoom.render.page import Bar
from kuberoom.render.review.words import moment
from kuberoom.review.report import NodeRow, Stage, Timeline, WorkloadRow

_HEADROOM = 1.08
_LEVELS_OF_FULLNESS = (0.25, 0.5, 0.7, 0.85, 1)
_DATE_STEPS = (60, 300, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY)
# More would run into each other on a phone.
_MOST_DATES = 4


class Span(NamedTuple):
    left: float
    width: float


class Fall(NamedTuple):
    """A row of the waterfall. A span is None where its amount is unknown."""

    stage: Stage
    current: Span | None
    proposed: Span | None


def part(amount: float, whole: float) -> float:
    return round(100 * amount / whole, 2) if whole else 0


def waterfall_rows(stages: Sequence[Stage], name: str) -> tuple[list[Fall], float]:
    """Each row, and where zero is: to the right of the edge if the room runs out."""
    sides = [list(_ranges(stages, side, name)) for side in ("current", "proposed")]
    ends = [0, *(end for side in sides for pair in side if pair for end in pair)]
    low, size = min(ends), max(ends) - min(ends)

    def span(pair: tuple[int, int] | None) -> Span | None:
        if pair is None:
            return None
        width = part(abs(pair[1] - pair[0]), size)
        return Span(min(99.6, part(min(pair) - low, size)), max(width, 0.4 * (pair[0] != pair[1])))

    rows = [Fall(stage, span(a), span(b)) for stage, a, b in zip(stages, *sides, strict=True)]
    return rows, part(-low, size)


def _ranges(stages: Sequence[Stage], side: str, name: str) -> Iterator[tuple[int, int] | None]:
    level = 0
    for stage in stages:
        amount = getattr(stage, side)[name]
        if amount is None:
            yield None
            continue
        start = 0 if stage.effect == "level" else level
        level = start + (-amount if stage.effect == "taken" else amount)
        yield start, level


def chart_top(points: Points, *levels: int | None) -> float:
    return _HEADROOM * max(filter(None, (*points, *levels)), default=1)


def paths(points: Points, top: float) -> tuple[str, str]:
    """A line and the area below it, 100 high and one wide a step. A gap in the data stays a gap."""
    line, area = [], []
    for measured, steps in groupby(enumerate(points), key=lambda step: step[1] is not None):
        if measured:
            run = [(index, round(100 - 100 * (value or 0) / top)) for index, value in steps]
            first, last = run[0], run[-1]
            middle = " ".join(f"{index}.5 {y}" for index, y in run)
            line.append(f"M{first[0]} {first[1]} {middle} {last[0] + 1} {last[1]}")
            area.append(f"{line[-1]}V100H{first[0]}Z")
    return "".join(line), "".join(area)


def ticks(name: str, top: float) -> list[int]:
    """Two to five round amounts above zero."""
    unit = 1000 if name == "cpu" else TI if top > 4 * TI else GI if top > 4 * GI else MI
    rough = top / unit / 5
    power = 10.0 ** floor(log10(rough))
    step = max(1, round(unit * next(n * power for n in (1, 2, 5, 10) if n * power >= rough)))
    return list(range(step, int(top) + 1, step))


def dates(timeline: Timeline) -> list[tuple[float, str]]:
    """Where to mark round times in UTC, and their labels. At least one gives the date."""
    start, span = timeline.start, timeline.step * len(timeline.used.cpu)
    least = span / _MOST_DATES
    step = next((one for one in _DATE_STEPS if one >= least), ceil(least / DAY) * DAY)
    unit = min(step, DAY)
    times = range(divide_up(start, unit) * unit, start + span, step)

    def label(time: int) -> str:
        if time % DAY == 0:
            return moment(time, "%d %b")
        is_only_date = time == times[0] and all(other % DAY for other in times)
        return moment(time, "%d %b %H:%M" if is_only_date else "%H:%M")

    return [(part(time - start, span), label(time)) for time in times]


def largest(rows: Sequence[WorkloadRow], name: str, count: int) -> tuple[list[WorkloadRow], int]:
    """The resident workloads that request or use the most, and the largest of those amounts."""

    def size(row: WorkloadRow) -> int:
        return max(side[name] or 0 for side in (row.requested, row.demand, row.proposed))

    chosen = sorted((row for row in rows if row.resident and size(row)), key=size, reverse=True)
    return chosen[:count], size(chosen[0]) if chosen else 0


def node_bars(node: NodeRow) -> dict[str, Bar]:
    return {name: Bar(node.requested[name], amount) for name, amount in node.allocatable.items()}


def fullness(node: NodeRow) -> float | None:
    """The share of whichever resource runs out first."""
    shares = (bar.share for bar in node_bars(node).values())
    return max((share for share in shares if share is not None), default=None)


def shade(share: float | None) -> str:
    return "x" if share is None else str(sum(share > level for level in _LEVELS_OF_FULLNESS))


def fullest_first(nodes: Sequence[NodeRow]) -> list[NodeRow]:
    return sorted(nodes, key=lambda node: -(fullness(node) or 0))


def by_pool(nodes: Sequence[NodeRow]) -> list[tuple[str | None, list[NodeRow]]]:
    pools: dict[str | None, list[NodeRow]] = defaultdict(list)
    for node in fullest_first(nodes):
        pools[node.pool].append(node)
    return sorted(pools.items(), key=lambda pair: (pair[0] is None, pair[0]))
