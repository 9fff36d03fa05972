"""The page for `budget`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import UnsetType

from kuberoom.analysis.budget.ledger import lack
from kuberoom.analysis.budget.report import PEAKS, BudgetReport, Line, Sheet, Totals
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import some
from kuberoom.model.resources import Amounts
from kuberoom.render.cells import verdict_cell
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Column, Figure, Page, Table, Text, Tone

Budget = BudgetReport | Sheet

_EVERY_ROW = 10**6
_MOST_POOLS_IN_FULL = 3


def budget_page(report: BudgetReport) -> Page:
    return Page(
        report.summary, list(budget_blocks(report)), _records(report), listing=lines_table(report)
    )


def budget_blocks(report: BudgetReport) -> Iterator[Block]:
    yield lines_table(report)
    yield _limits_table(report)
    if len(report.pools) > 1:
        yield _pools_table(report.pools)
        declared = [{line.name for line in b.lines if not line.derived} for b in report.pools]
        own = (line.name for line in report.lines if not line.derived)
        if unshared := [name for name in own if not any(name in names for names in declared)]:
            yield Text(f"Counted for the cluster, but in no pool: {some(unshared)}.", "dim")
        short = [pool for pool in report.pools if lack(pool.residual.serialized)]
        yield from (lines_table(pool, f"Pool {pool.name}") for pool in short[:_MOST_POOLS_IN_FULL])
    yield _placement_table(report)
    given = " ".join(finding.remedy for finding in report.findings)
    rest = [remedy for remedy in report.remedies if remedy.description not in given]
    yield Table([Column("remedy")], [[remedy.description] for remedy in rest])


def _residual_cells(amounts: Amounts, complete: bool = True) -> list[Cell]:
    """Unless `complete` the amounts are upper bounds, so none of them is good news."""
    room: Tone = "good" if complete else "warn"
    return [
        Text("unknown", "warn")
        if (n := amounts[name]) is None
        else Figure(name, n, "bad" if n < 0 else room, signed=True, before="<=" * (not complete))
        for name in RESOURCES
    ]


def amount_cells(amounts: Amounts, complete: bool = True) -> list[Cell]:
    return [
        Figure(name, amounts[name], before=">=" * (not complete and amounts[name] is not None))
        for name in RESOURCES
    ]


def amount_columns(prefix: str = "") -> list[Column]:
    return [Column(f"{prefix} {name}".strip(), right=True) for name in ("CPU", "memory")]


def lines_table(budget: Budget, title: str = "") -> Table:
    both = bool(budget.current_total)
    figures = [*amount_columns("now"), *amount_columns("new")] if both else amount_columns()
    notes = [Column(name, wide=True) for name in ("counts", "basis", "from")]

    def sides(now: Totals | UnsetType, proposed: Totals, total: str) -> list[Amounts]:
        return [getattr(side, total) for side in (now, proposed) if side]

    rows: list[list[Cell]] = [_line_row(line, both) for line in budget.lines]
    rows.insert(0, ["allocatable", *amount_cells(budget.allocatable) * (1 + both), *[""] * 4])
    for total in PEAKS:
        amounts = sides(budget.current_total, budget.total, total)
        cells = [cell for side in amounts for cell in amount_cells(side, budget.complete)]
        rows.append([f"total, {PEAKS[total]}", *cells, *[""] * 4])
    for total in PEAKS:
        amounts = sides(budget.current_residual, budget.residual, total)
        cells = [cell for side in amounts for cell in _residual_cells(side, budget.complete)]
        rows.append([Text(f"free, {PEAKS[total]}", "strong"), *cells, *[""] * 4])
    return Table([Column("line"), *figures, Column("group"), *notes], rows, title, most=_EVERY_ROW)


def _line_row(line: Line, both: bool) -> list[Cell]:
    sides = (line.current, line.proposed) if both else (line.proposed,)
    cells = [cell for side in sides for cell in amount_cells(side, line.complete)]
    return [line.name, *cells, line.group, line.counts, line.basis, line.detail]


def _limits_table(report: BudgetReport) -> Table:
    """What the scheduler refuses and what the machines cannot deliver, where these differ."""
    rows: list[list[Cell]] = []
    known = all(line.complete for line in report.lines if line.counts == "requests")
    if report.scheduler_residual != report.residual or report.use or known != report.complete:
        for total in PEAKS:
            left = getattr(report.scheduler_residual, total)
            label = f"the scheduler: requests alone, {PEAKS[total]}"
            rows.append([label, *_residual_cells(left, known)])
    if use := report.use:
        label = "the machines: measured use at its busiest"
        rows.append([label, *_residual_cells(use.residual, use.complete)])
    return Table([Column("free for"), *amount_columns()], rows)


def _pools_table(pools: Sequence[Sheet]) -> Table:
    both = any(pool.current_residual for pool in pools)
    figures = [*amount_columns("now"), *amount_columns("new")] if both else amount_columns()
    rows: list[list[Cell]] = []
    for pool in pools:
        sides = [side for side in (pool.current_residual, pool.residual) if side]
        for total in PEAKS:
            cells = (_residual_cells(getattr(side, total), pool.complete) for side in sides)
            rows.append([pool.name, PEAKS[total], *chain.from_iterable(cells)])
    return Table([Column("pool"), Column("free"), *figures], rows)


def _placement_table(report: BudgetReport) -> Table:
    rows: list[list[Cell]] = [
        [PEAKS.get(name, name), verdict_cell(check.verdict), check.summary]
        for name, check in report.placement.items()
    ]
    return Table([Column("pods placed"), Column("verdict"), Column("why")], rows)


def _records(report: BudgetReport) -> Iterator[dict[str, object]]:
    """The cluster's rows have no pool."""
    pools = report.pools if len(report.pools) > 1 else ()
    budgets: list[tuple[str, Budget]] = [("", report), *((pool.name, pool) for pool in pools)]
    for pool, budget in budgets:
        supply = budget.allocatable
        rows = [("allocatable", "", None not in supply.values(), supply, supply)]
        rows += [(x.name, x.group, x.complete, x.current, x.proposed) for x in budget.lines]
        for name, now, new in (
            ("total", budget.current_total, budget.total),
            ("residual", budget.current_residual, budget.residual),
        ):
            for total in PEAKS:
                sides = getattr(now or new, total), getattr(new, total)
                rows.append((f"{name}, {total}", "", budget.complete, *sides))
        for name, group, complete, current, proposed in rows:
            names: dict[str, object] = {"pool": pool, "line": name, "group": group}
            figures = flattened("current", current) | flattened("proposed", proposed)
            yield names | figures | {"complete": complete}
