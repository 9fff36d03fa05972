"""The page for `plan`."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.plan.report import PlannedPool, PlannedScenario, PlanReport
from kuberoom.findings.inputs import ApproximateRequests
from kuberoom.findings.plan import NoPoolSuits
from kuberoom.model.prices import monthly
from kuberoom.model.report import plural, some
from kuberoom.quantity import MAIN, both
from kuberoom.render.cells import figure_columns, verdict_cell
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Column, Figure, Page, Table, Text
from kuberoom.render.pages.cost import in_full


def plan_page(report: PlanReport) -> Page:
    records = (
        {"name": pool.name, "type": pool.type, "zone": pool.zone, "count": pool.count}
        | {"maxCount": pool.max_count, "priceHour": pool.price_hour}
        | flattened("allocatable", pool.allocatable)
        | {"spot": pool.spot, "arch": pool.arch, "kept": pool.kept}
        for pool in report.pools
    )
    blocks = [*_removable(report), _pools(report), _scenarios(report), *_notes(report)]
    return Page(_headline(report), blocks, records)


def _month(price_hour: float | None, count: int = 1) -> str:
    return in_full(None if price_hour is None else monthly(price_hour * count))


def _headline(report: PlanReport) -> str:
    price, today = report.price_hour, report.current_price_hour
    text = f"The plan has {plural(report.node_count, 'node')}"
    if price is not None:
        text += f" for {_least(report)}{_month(price)} a month"
    if left_out := sum(finding.code == NoPoolSuits.code for finding in report.findings):
        return f"{text}, but leaves out pods of {plural(left_out, 'workload')}."
    if any(finding.code == ApproximateRequests.code for finding in report.findings):
        return f"{text}, but describe text does not show the DaemonSets or selectors that it needs."
    if price is None or today is None:
        now = f"; the cluster has {report.current_nodes:,} today" if report.current_nodes else ""
        return f"{text}{now}."
    if report.unpriced:
        return f"{text}. Today's nodes cost at least {_month(today)}."
    return f"{text}, {_change(today, price)} today's {_month(today)}."


def _change(before: float, after: float) -> str:
    """From prices an hour, so that the amounts a month add up as they are shown."""
    saved = round(monthly(before) - monthly(after), 2)
    if not saved:
        return "the same as"
    return f"{in_full(abs(saved))} {'less' if saved > 0 else 'more'} than"


def _least(report: PlanReport) -> str:
    return "at least " * any(pool.price_hour is None for pool in report.pools)


def _removable(report: PlanReport) -> Iterator[Block]:
    if not report.removable:
        if report.current_nodes:
            yield Text("No node was found that can be removed today.")
        return
    spare = [node for node in report.removable if node.keeps_scenarios]
    prices = [node.price_hour for node in spare]
    text = f"{plural(len(spare), 'node')} can be removed today with the scenarios still passing"
    if saved := sum(filter(None, prices)):
        text += f", which saves {'at least ' * (None in prices)}{_month(saved)} a month"
    yield Text(f"{text}." if spare else "No node can be removed with the scenarios still passing.")
    cost = Column("cost a month", right=True, wide=report.current_price_hour is None)
    rows = [[node.name, _month(node.price_hour)] for node in spare]
    yield Table([Column("node"), cost], rows, "Drain and remove these, in this order", most=15)
    if others := [node.name for node in report.removable if not node.keeps_scenarios]:
        yield Text(
            f"The pods would still fit at rest without {some(others)}{' as well' * bool(spare)}, "
            "but the scenarios would no longer all pass.",
            "dim",
        )


def _pools(report: PlanReport) -> Table:
    def row(pool: PlannedPool) -> list[Cell]:
        return [
            f"{pool.name} (kept)" if pool.kept else pool.name,
            pool.type,
            pool.zone or "-",
            *(Figure(name, pool.allocatable[name]) for name in MAIN),
            f"{pool.count:,}",
            count([pool]),
            _month(pool.price_hour, pool.count),
        ]

    def count(pools: Sequence[PlannedPool]) -> str:
        counts = [pool.max_count for pool in pools]
        return "unknown" if None in counts else f"{sum(filter(None, counts)):,}"

    columns = [Column("pool"), Column("type"), Column("zone", wide=True)]
    columns += [Column(f"allocatable {name}", right=True, wide=True) for name in MAIN]
    columns += figure_columns("min nodes", "max nodes")
    columns.append(Column("cost a month", right=True, wide=report.price_hour is None))
    total: list[Cell] = [Text("total", "strong"), *[""] * 4, f"{report.node_count:,}"]
    total += [count(report.pools), _least(report) + _month(report.price_hour)]
    rows = list(map(row, report.pools))
    return Table(columns, rows, "The pools of the plan", total if len(rows) > 1 else None)


def _scenarios(report: PlanReport) -> Table:
    def adds(one: PlannedScenario) -> str:
        if one.set_aside:
            return "set aside"
        return str(one.adds_nodes) if one.adds_hour is None else _month(one.adds_hour)

    title = "added nodes" if report.price_hour is None else "added cost a month"
    return Table(
        [
            Column("scenario"),
            Column("verdict"),
            Column(title, right=True),
            Column("why", wide=True),
        ],
        [
            [name, verdict_cell(one.verdict), adds(one), one.summary]
            for name, one in report.scenarios.items()
        ],
        "What each scenario adds to those above it",
    )


def _notes(report: PlanReport) -> Iterator[Text]:
    price, before = report.price_hour, report.present_requests_price_hour
    if price is not None and before is not None:
        today = report.current_price_hour
        text = f"With the present requests the plan costs {_month(before)} a month"
        if today is not None and not report.unpriced:
            text += f", {_change(today, before)} today's"
        yield Text(f"{text}. With the proposed ones it costs {_change(before, price)} that.")
    elif report.present_requests_nodes is not None:
        yield Text(
            f"With the present requests it has {plural(report.present_requests_nodes, 'node')}."
        )
    if risk := report.node_risk:
        size = both({name: n for name, n in risk.allocatable.items() if n})
        yield Text(
            f"In a backtest of policy {risk.policy}, nodes of {size} that were filled by requests "
            f"were short of memory {risk.memory_time_over or 0:.3%} of the time, which evicts "
            f"pods, and short of CPU {risk.cpu_time_over or 0:.3%}."
        )
    if report.gap is not None:
        least = report.lower_bound
        bound = f"{_month(least)} a month" if price else plural(round(least), "node")
        above = f"is {report.gap:.1%} above that" if report.gap else "reaches that"
        yield Text(f"The lower bound for any packing is {bound}. The plan {above}.", "dim")
