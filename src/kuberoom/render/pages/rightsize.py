"""The page of `rightsize`."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.rightsize.report import Backtest, ContainerAdvice, Effect, RightsizeReport
from kuberoom.analysis.rightsize.settings import RESOURCES
from kuberoom.model.report import plural
from kuberoom.model.resources import Amounts
from kuberoom.model.settings import format_duration
from kuberoom.quantity import MI, both, in_small_units, round_up, signed
from kuberoom.render.cells import figure_columns, verdict_cell
from kuberoom.render.data import flattened
from kuberoom.render.labels import label_cells, label_columns, label_fields
from kuberoom.render.page import Block, Cell, Column, Figure, Page, Table, Text
from kuberoom.render.pages.cost import cost_blocks, request_cost_blocks

_CAUSES = {
    "fail": "The proposal does not fit. ",
    "unknown": "Cannot tell whether the proposal fits. ",
}


def rightsize_page(report: RightsizeReport) -> Page:
    containers = _containers(report.containers)
    blocks: list[Block] = [
        *(_backtest(report.backtest) if report.backtest else ()),
        containers,
        *(Text(f"{c.subject}: {'; '.join(c.notes)}", "dim") for c in report.containers if c.notes),
        _effects("Net effect on each namespace", "namespace", report.namespaces),
        _effects("Net effect on each node", "node", report.nodes),
        _fit(report),
        *request_cost_blocks(report.request_cost, tables=report.cost is None),
        *cost_blocks(report.cost),
        Table([Column("written")], [[path] for path in report.written]),
    ]
    return Page(_headline(report), blocks, _records(report), listing=containers)


def _is_advised(advice: ContainerAdvice) -> bool:
    return any(amount is not None for amount in advice.proposed.values())


def _changes(advice: ContainerAdvice) -> bool:
    now = advice.current or {}
    return bool(advice.memory_limit) or any(
        amount not in {None, now.get(name)} for name, amount in advice.proposed.items()
    )


def _headline(report: RightsizeReport) -> str:
    basis = f"policy {report.policy}, up to {format_duration(report.window_seconds)} of usage"
    advised = [advice for advice in report.containers if _is_advised(advice)]
    if not advised:
        return f"No container has enough history for advice in {report.source}."
    known = [advice for advice in report.containers if advice.current is not None]
    if not any(map(_is_advised, known)):
        total = plural(len(report.containers), "container")
        sentence = f"Requests for {len(advised):,} of {total} ({basis})."
    else:
        total, changed = plural(len(known), "container"), sum(map(_changes, known))
        net = [sum(effect.change[r] or 0 for effect in report.namespaces) for r in RESOURCES]
        effect = f": {signed('cpu', net[0])} CPU, {signed('memory', net[1])} memory"
        sentence = f"{changed:,} of {total} should change{effect if any(net) else ''} ({basis})."
    return _CAUSES.get(report.verdict, "") + sentence


def _used(advice: ContainerAdvice, statistic: str, resource: str) -> Cell:
    amount = getattr(advice.usage, statistic)[resource] if advice.usage else None
    if amount is None:
        return "-"
    return Figure(resource, round_up(amount, MI) if resource == "memory" else amount)


def _request(advice: ContainerAdvice, resource: str) -> Cell:
    """It sorts by the proposed request."""
    now, new = advice.current[resource] if advice.current else None, advice.proposed[resource]
    before = f"{in_small_units(resource, now)} -> "
    if new is None:
        return Text("-" if now is None else f"{before}?", "dim")
    if now is None or now == new:
        return Figure(resource, new, "plain" if now is None else "dim")
    return Figure(resource, new, "good" if new < now else "warn", before=before)


def _containers(containers: Sequence[ContainerAdvice]) -> Table:
    limits = any(advice.memory_limit for advice in containers)
    columns = [
        Column("container"),
        Column("kind", wide=True),
        Column("cpu p95", right=True, exact=True),
        Column("cpu peak", right=True, wide=True, exact=True),
        Column("cpu", right=True, exact=True),
        Column("mem p95", right=True, wide=True, exact=True),
        Column("mem peak", right=True, exact=True),
        Column("memory", right=True, exact=True),
        Column("limit", right=True, wide=not limits, exact=True),
        *(Column(t, right=True, wide=True) for t in ("throttled", "restarts", "pods", "coverage")),
        *label_columns(containers),
    ]
    rows: list[list[Cell]] = [
        [
            "/".join(filter(None, (advice.namespace, advice.workload, advice.container))),
            advice.kind or "-",
            *(_used(advice, statistic, "cpu") for statistic in ("p95", "peak")),
            _request(advice, "cpu"),
            *(_used(advice, statistic, "memory") for statistic in ("p95", "peak")),
            _request(advice, "memory"),
            Figure("memory", advice.memory_limit) if advice.memory_limit else "-",
            *_health(advice),
            *label_cells(advice),
        ]
        # The default table is cut short, so what should change comes first.
        for advice in sorted(containers, key=lambda advice: not _changes(advice))
    ]
    return Table(columns, rows)


def _health(advice: ContainerAdvice) -> list[Cell]:
    def percent(share: float | None) -> Cell:
        return "-" if share is None else Figure("percent", round(share * 100), after="%")

    if (usage := advice.usage) is None:
        return ["-"] * 4
    restarts = Figure("restarts", usage.restarts, after=" OOM" * usage.oom_killed)
    return [
        percent(usage.throttled),
        "-" if usage.restarts is None else restarts,
        Figure("pods", usage.pods),
        percent(usage.coverage),
    ]


def _effects(title: str, noun: str, effects: Sequence[Effect]) -> Table:
    titles = ("cpu now", "proposed", "change", "memory now", "proposed", "change")
    columns = [Column(noun), *figure_columns(*titles)]

    def cells(effect: Effect, resource: str) -> list[Cell]:
        amounts: tuple[Amounts, ...] = effect.current, effect.proposed
        now, new = (a[resource] for a in amounts)
        most = (effect.allocatable or {}).get(resource)
        over = most is not None and (new or 0) > most
        return [
            Figure(resource, now),
            Figure(resource, new, "bad" if over else "plain"),
            Figure(resource, effect.change[resource], signed=True),
        ]

    changed = [effect for effect in effects if any(effect.change.values())]
    rows = [[e.name, *cells(e, "cpu"), *cells(e, "memory")] for e in changed]
    return Table(columns, rows, title, most=15)


def _fit(report: RightsizeReport) -> Table:
    rows: list[list[Cell]] = [
        [name, *(verdict_cell(v) for v in (check.current, check.proposed))]
        for name, check in report.fit.items()
    ]
    return Table([Column("scenario"), Column("now"), Column("proposed")], rows, "Does it fit?")


def _backtest(result: Backtest) -> Iterator[Block]:
    titles = ("cpu reserved/used", "time over", "memory reserved/used", "days over")

    def times(ratio: float | None) -> str:
        return "-" if ratio is None else f"{ratio:.2f}"

    yield Table(
        [Column("policy"), *figure_columns(*titles)],
        [
            [
                score.policy,
                times(score.cpu_reserved_over_used),
                f"{score.cpu_time_over:.1%}",
                times(score.memory_reserved_over_used),
                f"{score.memory_days_over:.1%}",
            ]
            for score in result.policies
        ],
        f"Backtest of {result.series:,} series: sized on {format_duration(result.sized_seconds)}, "
        f"scored on the next {format_duration(result.scored_seconds)}",
    )
    if result.node:
        yield _backtest_nodes(result, result.node)
    if result.skipped:
        yield Text(f"{result.skipped:,} more had too little history in one of the parts.", "dim")


def _backtest_nodes(result: Backtest, node: Amounts) -> Table:
    def share(value: float | None) -> str:
        return "-" if value is None else f"{value:.3%}"

    titles = ("nodes needed", "time short of cpu", "time short of memory")
    size = both({name: n for name, n in node.items() if n})
    assumed = " (assumed; name a cluster or --node)" * (result.node_basis == "assumed")
    return Table(
        [Column("policy"), *figure_columns(*titles)],
        [
            [
                s.policy,
                f"{s.nodes:.1f}",
                share(s.node_cpu_time_over),
                share(s.node_memory_time_over),
            ]
            for s in result.policies
        ],
        f"Packed on nodes of {size}{assumed}",
    )


def _records(report: RightsizeReport) -> Iterator[dict[str, object]]:
    """With a backtest its scores are the answer; otherwise each container is a row."""
    if report.backtest:
        for score in report.backtest.policies:
            names = zip(score.__struct_encode_fields__, score.__struct_fields__, strict=True)
            yield {title: getattr(score, name) for title, name in names}
        return
    for advice in report.containers:
        usage = advice.usage
        yield {
            "namespace": advice.namespace,
            "workload": advice.workload,
            "container": advice.container,
            "kind": advice.kind,
            **flattened("current", advice.current),
            **flattened("proposed", advice.proposed),
            "memoryLimit": advice.memory_limit,
            **flattened("p95", usage.p95 if usage else None),
            **flattened("peak", usage.peak if usage else None),
            "coverage": usage.coverage if usage else None,
            "throttled": usage.throttled if usage else None,
            "restarts": usage.restarts if usage else None,
            "oomKilled": usage.oom_killed if usage else None,
            **label_fields(advice),
        }
