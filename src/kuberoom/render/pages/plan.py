"""The page for `plan`."""

from collections.abc import Iterator

from kuberoom.analysis.plan.report import PlannedPool, PlannedScenario, PlanReport
from kuberoom.model.prices import money, monthly
from kuberoom.model.report import plural
from kuberoom.quantity import describe_amount, format_amount
from kuberoom.render.data import flattened
from kuberoom.render.page import VERDICT_TONES, Block, Cell, Column, Page, Table, Text


def plan_page(report: PlanReport) -> Page:
    records = (
        {"name": pool.name, "type": pool.type, "zone": pool.zone, "count": pool.count}
        | {"max_count": pool.max_count, "price_hour": pool.price_hour}
        | flattened("allocatable", pool.allocatable)
        for pool in report.pools
    )
    blocks = [*_removable(report), _pools(report), _scenarios(report), *_notes(report)]
    return Page(_headline(report), blocks, records)


def _month(price_hour: float | None, count: int = 1) -> str:
    return "-" if price_hour is None else money(monthly(price_hour * count))


def _headline(report: PlanReport) -> str:
    price, today, nodes = report.price_hour, report.current_price_hour, report.node_count
    if price is None:
        now = f"; there are {report.current_nodes:,} today" if report.current_nodes else ""
        return f"The plan has {plural(nodes, 'node')}{now}."
    least = "at least " * any(pool.price_hour is None for pool in report.pools)
    text = f"The plan has {plural(nodes, 'node')} for {least}{_month(price)} a month"
    if today is None:
        return f"{text}."
    if report.unpriced:
        return f"{text}; today's cost at least {_month(today)}."
    if monthly(price) == monthly(today):
        return f"{text}, the same as today."
    change = "less" if price < today else "more"
    return f"{text}, {_month(abs(today - price))} {change} than today's {_month(today)}."


def _removable(report: PlanReport) -> Iterator[Block]:
    if report.removable:
        yield Table(
            [
                Column("node"),
                Column("saves a month", right=True, wide=report.price_hour is None),
                Column("the scenarios then"),
            ],
            [
                [
                    node.name,
                    _month(node.price_hour),
                    "still pass" if node.keeps_scenarios else Text("do not all pass", "warn"),
                ]
                for node in report.removable
            ],
            "Nodes that can be drained and removed today, in this order",
            most=15,
        )
    elif report.current_nodes:
        yield Text("No node was found that can be removed today.")


def _pools(report: PlanReport) -> Table:
    def row(pool: PlannedPool) -> list[Cell]:
        return [
            f"{pool.name} (kept)" if pool.kept else pool.name,
            pool.type,
            pool.zone or "",
            *(format_amount(name, pool.allocatable[name]) for name in ("cpu", "memory")),
            f"{pool.count:,}",
            "?" if pool.max_count is None else f"{pool.max_count:,}",
            _month(pool.price_hour, pool.count),
        ]

    columns = [Column("pool"), Column("type"), Column("zone", wide=True)]
    columns += [Column(title, right=True, wide=True) for title in ("cpu", "memory")]
    columns += [Column(title, right=True) for title in ("min", "max")]
    columns.append(Column("a month", right=True, wide=report.price_hour is None))
    return Table(columns, list(map(row, report.pools)), "The pools of the plan")


def _scenarios(report: PlanReport) -> Table:
    def adds(one: PlannedScenario) -> str:
        if one.set_aside:
            return "set aside"
        return str(one.adds_nodes) if one.adds_hour is None else _month(one.adds_hour)

    title = "adds nodes" if report.price_hour is None else "adds a month"
    return Table(
        [
            Column("scenario"),
            Column("verdict"),
            Column(title, right=True),
            Column("why", wide=True),
        ],
        [
            [name, Text(one.verdict, VERDICT_TONES[one.verdict]), adds(one), one.summary]
            for name, one in report.scenarios.items()
        ],
    )


def _notes(report: PlanReport) -> Iterator[Text]:
    price, before = report.price_hour, report.present_requests_price_hour
    if price is not None and before is not None:
        today = report.current_price_hour
        pools = "" if today is None or report.unpriced else f", and saves {_month(today - before)}"
        yield Text(
            f"With the present requests the plan costs {_month(before)} a month{pools}. The "
            f"proposed requests save {_month(before - price)} more."
        )
    elif report.present_requests_nodes is not None:
        yield Text(
            f"With the present requests it has {plural(report.present_requests_nodes, 'node')}."
        )
    if risk := report.node_risk:
        size = " and ".join(describe_amount(name, n) for name, n in risk.allocatable.items() if n)
        yield Text(
            f"In a backtest of policy {risk.policy}, nodes of {size} that were filled by requests "
            f"were short of memory {risk.memory_time_over or 0:.3%} of the time, which evicts "
            f"pods, and short of CPU {risk.cpu_time_over or 0:.3%}."
        )
    if report.gap is not None:
        bound = (
            f"{_month(report.lower_bound)} a month" if price else f"{report.lower_bound:,.0f} nodes"
        )
        yield Text(f"The lower bound is {bound}, and the plan is {report.gap:.0%} above it.", "dim")
