"""The plan, failures, quotas and GPUs, laid out once for both the page and the Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kuberoom.analysis.footprint.groups import QuotaTerm
from kuberoom.analysis.plan.report import PlannedPool, PlanReport
from kuberoom.kube.rules.quota import term_resource
from kuberoom.model.prices import monthly
from kuberoom.model.report import plural, some
from kuberoom.quantity import rounded
from kuberoom.render.page import VERDICT_TONES, Cell, Column, Table, Text
from kuberoom.render.pages.cost import in_full
from kuberoom.review.answer import DISRUPTIONS, Disruption
from kuberoom.review.report import GpuRow, ReviewReport

_SCENARIOS = {
    "steady": "Running every pod",
    "rollout": "Upgrades",
    "jobs": "Scheduled jobs",
    "drain": "Draining a node",
    "node-loss": "Losing a node",
    "zone-loss": "Losing a zone",
}
_VERDICTS = {"pass": "passes", "fail": "fails", "unknown": "not known"}


class Section(NamedTuple):
    id: str
    title: str
    blocks: Sequence[Text | Table]


def sections(report: ReviewReport) -> list[Section]:
    """Those that have something to say."""
    found = (
        Section("plan", "Plan", list(_plan(report))),
        Section("failures", "Failures", list(_failures(report))),
        Section("quotas", "Quotas", list(_quotas(report.quotas or {}))),
        Section("gpus", "GPUs", list(_gpus(report.gpus))),
    )
    return [section for section in found if section.blocks]


def plan_summary(report: ReviewReport) -> str:
    if report.plan is None:
        buys = report.answer.today.purchase or report.answer.final.purchase
        return (
            f"There is no plan: {report.not_planned}. "
            + "The nodes to add are of the present types. " * bool(buys)
            + "`kuberoom plan` searches for the cheapest node pools."
        )
    sized = "With the proposed changes" if report.owners else "With today's requests"
    plan, today = report.plan, f"{report.plan.current_nodes:,}"
    nodes = plural(plan.node_count, "node")
    if plan.price_hour is not None:
        least = "at least " * any(pool.price_hour is None for pool in plan.pools)
        nodes += f", for {least}{_month(plan.price_hour)} a month"
    if plan.current_price_hour is not None:
        today += f", for {'at least ' * bool(plan.unpriced)}{_month(plan.current_price_hour)}"
    text = f"{sized}, the plan has {nodes}. Today the cluster has {today}."
    if plan.price_hour is not None and plan.current_price_hour is None:
        text += (
            " The plan is made of types from the price list, and today's nodes are not in it, so "
            "neither the counts nor the costs can be compared."
        )
    failures = [
        _SCENARIOS[name].lower()
        for name, one in plan.scenarios.items()
        if name in DISRUPTIONS and not one.set_aside
    ]
    return text + f" Unlike the headline, the plan allows for {some(failures)}." * bool(failures)


def _plan(report: ReviewReport) -> Iterator[Text | Table]:
    yield Text(plan_summary(report))
    if (plan := report.plan) is None:
        return
    choice = "the cheapest pools" if plan.price_hour else "the fewest nodes of the present types"
    yield Text(
        f"These are {choice} that were found for all pods placed afresh. The plan leaves out the "
        "budget's declared lines and what the system uses. A pool has room for autoscaling only "
        "once it has grown to its maximum."
    )
    yield _pools(plan)
    yield _steps(plan)
    grave = (finding for finding in plan.findings if finding.severity == "error")
    yield from (Text(f"{finding.subject}: {finding.message}", "bad") for finding in grave)


def _month(price_hour: float | None, count: int = 1) -> str:
    return "unknown" if price_hour is None else in_full(monthly(price_hour * count))


def _pools(plan: PlanReport) -> Table:
    is_priced, has_zones = plan.price_hour is not None, any(pool.zone for pool in plan.pools)

    def row(pool: PlannedPool) -> list[Cell]:
        return [
            f"{pool.name} (kept)" if pool.kept else pool.name,
            pool.type,
            *[pool.zone or ""] * has_zones,
            *(rounded(name, pool.allocatable[name]) for name in ("cpu", "memory")),
            f"{pool.count:,}",
            "unknown" if pool.max_count is None else f"{pool.max_count:,}",
            *[_month(pool.price_hour, pool.count)] * is_priced,
        ]

    figures = ["CPU of each", "memory of each", "nodes", "maximum", *["a month"] * is_priced]
    columns = [Column(name) for name in ("pool", "type", *["zone"] * has_zones)]
    columns += (Column(name, right=True) for name in figures)
    return Table(columns, list(map(row, plan.pools)), "The pools")


def _steps(plan: PlanReport) -> Table:
    is_priced = plan.price_hour is not None
    adds = Column("adds a month" if is_priced else "adds nodes", right=True)
    rows: list[list[Cell]] = [
        [
            _SCENARIOS.get(name, name),
            Text(_VERDICTS[one.verdict], VERDICT_TONES[one.verdict]),
            "" if one.set_aside else _month(one.adds_hour) if is_priced else f"{one.adds_nodes:,}",
            f"Not planned for, since more nodes do not settle it: {one.summary}" * one.set_aside,
        ]
        for name, one in plan.scenarios.items()
    ]
    columns = [Column("allowing for"), Column("with the plan"), adds, Column("note")]
    shown = len(columns) - (not any(one.set_aside for one in plan.scenarios.values()))
    return Table(columns[:shown], [row[:shown] for row in rows], "What each need adds")


def _failures(report: ReviewReport) -> Iterator[Text | Table]:
    answer = report.answer
    today, proposed = answer.today.disruptions, answer.final.disruptions if answer.proposed else {}

    def row(name: str, when: str, one: Disruption) -> list[Cell]:
        verdict = Text(_VERDICTS[one.verdict], VERDICT_TONES[one.verdict])
        return [_SCENARIOS[name], when, verdict, some(one.failing, 5), one.summary]

    if today:
        yield Text("Whether the pods at rest find room when any one node or zone is taken away.")
        sides = (("today", today), ("as proposed", proposed))
        rows = [row(name, when, of[name]) for name in today for when, of in sides if name in of]
        yield Table(list(map(Column, ("failure", "when", "verdict", "fails for", "why"))), rows)


def _quotas(quotas: Mapping[str, Sequence[QuotaTerm]]) -> Iterator[Text | Table]:
    def row(namespace: str, term: QuotaTerm) -> list[Cell]:
        resource = term_resource(term.term)

        def shown(amount: int | None) -> str:
            if amount is None or resource in {"cpu", "memory", "ephemeral-storage"}:
                return rounded(resource, amount)
            return f"{amount:,}"

        needed = Text(shown(term.needed), "bad" if term.is_short else "plain")
        return [namespace, term.quota or "", term.term, shown(term.hard), shown(term.used), needed]

    if quotas:
        terms = [(name, term) for name, own in quotas.items() for term in own]
        short = len({name for name, term in terms if term.is_short})
        yield Text(
            f"The quota is too small in {short:,} of {plural(len(quotas), 'namespace')}. "
            "What is needed lets every workload upgrade at its autoscaler's ceiling while jobs "
            "run, with today's requests."
        )
        columns = [Column(name) for name in ("namespace", "quota", "entry")]
        columns += (Column(name, right=True) for name in ("allowed", "used", "needed"))
        yield Table(columns, [row(*p) for p in sorted(terms, key=lambda p: not p[1].is_short)])


def _gpus(gpus: Sequence[GpuRow]) -> Iterator[Text | Table]:
    def row(one: GpuRow) -> list[Cell]:
        asked = one.requested
        free = None if asked is None else max(0, one.allocatable - asked) * (one.pool is not None)
        figures = (one.nodes, one.allocatable, asked, free)
        pool = "out of service" if one.pool is None else one.pool
        return [one.resource, pool, *("unknown" if n is None else f"{n:,}" for n in figures)]

    if gpus:
        yield Text("What the nodes offer and their pods request today. GPU use is not measured.")
        figures = (Column(n, right=True) for n in ("nodes", "allocatable", "requested", "free"))
        yield Table([Column("resource"), Column("pool"), *figures], list(map(row, gpus)))
