"""The page for `fit`."""

from collections.abc import Iterator
from typing import NamedTuple

from kuberoom.analysis.fit.max_replicas import ReplicaLimit
from kuberoom.analysis.fit.report import FitReport, NodePlacement, ScenarioResult
from kuberoom.findings.pools import after_growing
from kuberoom.model.report import Finding, plural, some
from kuberoom.model.scenarios import DECIDING
from kuberoom.quantity import MAIN, describe
from kuberoom.render.cells import figure_columns, fullness, not_checked_blocks, verdict_cell
from kuberoom.render.page import Bar, Block, Cell, Column, Figure, Page, Table, Text

_NODES_SHOWN = 12
_SUMMARY_WIDTH = 58
_ABOUT_THE_NODES = frozenset(
    {"nothing-reserved", "no-memory-threshold", "daemonset-not-guaranteed"}
)
_IN_THE_SUMMARIES = frozenset(
    {
        "insufficient-resources",
        "quota-exceeded",
        "unschedulable",
        "no-packing",
        "node-loss",
        "zone-loss",
        "waits-for-node-deletion",
        "budget-blocks-drain",
        "drain-stalls",
        "drain-leaves-pending",
        "budgets-unknown",
        "ownerless-pods-lost",
        "emptydir-lost",
        "drain-downtime",
        "already-pending",
        "earlier-pod-unready",
        "order-dependent",
    }
)


class _Answers(NamedTuple):
    """A headline for each verdict. `{}` is the scenario's summary."""

    passes: str
    fails: str
    whether: str


_ANSWERS = {
    "steady": _Answers("It fits: {}", "It does not fit", "it fits"),
    "rollout": _Answers("It can be upgraded: {}", "It cannot be upgraded", "it can be upgraded"),
    "autoscale": _Answers(
        "It can scale out fully: {}", "It cannot scale out fully", "it can scale out fully"
    ),
    "jobs": _Answers("Its jobs fit: {}", "Its jobs do not fit", "its jobs fit"),
    "node-loss": _Answers("It {}", "It does not survive a node loss", "it survives a node loss"),
    "zone-loss": _Answers("It {}", "It does not survive a zone loss", "it survives a zone loss"),
    "drain": _Answers("A drain succeeds: {}", "A drain fails", "a drain succeeds"),
    "pool-upgrade": _Answers(
        "A pool upgrade succeeds: {}", "A pool upgrade fails", "a pool upgrade succeeds"
    ),
}


def fit_page(report: FitReport) -> Page:
    records = (
        {
            "scenario": name,
            "verdict": result.verdict,
            "judged": result.judged,
            "summary": result.summary,
            "remedies": " ".join(remedy.description for remedy in result.remedies),
        }
        for name, result in report.scenarios.items()
    )
    return Page(
        _headline(report),
        list(_blocks(report)),
        records,
        _IN_THE_SUMMARIES,
        _ABOUT_THE_NODES,
        cause=_doubt(report),
    )


def _deciding(report: FitReport) -> list[str]:
    """The scenarios that give the report its verdict. The headline quotes the first."""
    return [n for n, r in report.scenarios.items() if r.judged and r.verdict == report.verdict]


def _headline(report: FitReport) -> str:
    names = _deciding(report)
    answers, summary = _ANSWERS[names[0]], report.scenarios[names[0]].summary
    if report.verdict == "fail":
        return f"{answers.fails}: {summary}."
    if report.verdict == "unknown":
        return f"Cannot tell whether {answers.whether}: {summary}."
    added = max((report.scenarios[n].nodes_added for n in names), key=lambda n: sum(n.values()))
    if "steady" in names and set(names) <= set(DECIDING):
        pods = report.requested["pods"]
        size = describe({resource: report.requested[resource] for resource in MAIN})
        fits = f"{after_growing('It fits', added)}: {plural(pods or 0, 'pod')} ({size})."
        return fits if pods else "There are no pods at rest."
    if len(names) > 1:
        return after_growing(f"It passes {some(names, len(names))}", added) + "."
    return answers.passes.format(summary) + "."


def _doubt(report: FitReport) -> Finding | None:
    """For an unknown, the finding whose fix would give a verdict."""
    fix = report.scenarios[_deciding(report)[0]].would_settle
    return next((finding for finding in report.findings if fix and finding.remedy == fix), None)


def _replica_limit(limit: ReplicaLimit) -> str:
    if limit.most is None:
        return f"Cannot tell how many replicas of {limit.workload} fit. {limit.reason}"
    fits = f"{limit.workload} has room for {'at least ' * (limit.verdict != 'fail')}"
    then = "fails" if limit.verdict == "fail" else "is unknown"
    beyond = f"With {limit.most + 1:,}, {limit.scenario} {then}. {limit.reason}"
    return f"{fits}{plural(limit.most, 'replica')}. {beyond}"


def _blocks(report: FitReport) -> Iterator[Block]:
    if report.replica_limit:
        yield Text(_replica_limit(report.replica_limit), "strong")
    rows: list[list[Cell]] = []
    quoted, above = _deciding(report)[0] if report.verdict != "pass" else "", ""
    for name, result in report.scenarios.items():
        why = result.summary
        if len(why) > _SUMMARY_WIDTH:
            why = "see above" if name == quoted else "the same" if why == above else why
        label = name if result.judged else Text(f"({name})", "dim")
        rows.append([label, verdict_cell(result.verdict), why])
        above = result.summary
    yield Table([Column("scenario"), Column("verdict"), Column("why")], rows)
    if not all(result.judged for result in report.scenarios.values()):
        yield Text(
            "Those in brackets do not decide the verdict; --scenario NAME gives details.", "dim"
        )
    yield from not_checked_blocks(report.not_checked)
    yield from (
        _targets(name, result) for name, result in report.scenarios.items() if result.judged
    )
    profiles: list[list[Cell]] = [
        [name, *(verdict_cell(r.verdict) for r in profile.scenarios.values())]
        for name, profile in report.profiles.items()
    ]
    yield Table([Column("profile"), *map(Column, report.scenarios)], profiles)
    changes = [
        [name, remedy.description]
        for name, result in report.scenarios.items()
        for remedy in result.remedies
    ]
    yield Table([Column("to pass"), Column("change (each checked on its own)")], changes)
    yield _placement(report) if report.placement else _totals(report)


def _targets(scenario: str, result: ScenarioResult) -> Table:
    """Each pool, zone or node with its own verdict, the worst first."""
    kind, verdicts = ("zone", result.zones) if result.zones else ("node", result.nodes)
    columns = [Column(scenario), Column("why")]
    if result.pools:
        kind, verdicts = "pool", {name: pool.verdict for name, pool in result.pools.items()}
        columns[1:1] = [Column("surge", right=True), Column("unavailable", right=True)]
    elif len({result.reasons.get(name) for name in verdicts}) < 2:  # the summary has said it all
        verdicts = {}
    rows: list[list[Cell]] = []
    for name in dict.fromkeys([*result.reasons, *verdicts]) if verdicts else ():
        pool, verdict = result.pools.get(name), verdict_cell(verdicts[name])
        pace = [f"{pool.extra_nodes:,}", f"{pool.unavailable:,}"] if pool else []
        rows.append([name, verdict, *pace, result.reasons.get(name, "")])
    return Table([Column(kind), *columns], rows)


def _totals(report: FitReport) -> Table:
    names = (*MAIN, "pods")
    amounts_by_label = {"requested": report.requested, "free before the new pods": report.free}
    rows: list[list[Cell]] = [
        [label, *(Figure(name, amounts[name]) for name in names)]
        for label, amounts in amounts_by_label.items()
    ]
    return Table([Column("at rest"), *figure_columns(*names)], rows)


def _placement(report: FitReport) -> Table:
    nodes = list(report.placement)
    if len(nodes) > _NODES_SHOWN:
        nodes.sort(
            key=lambda n: (bool(n.placed), fullness(n.requested, n.allocatable)), reverse=True
        )
    columns = [Column("node"), Column("cpu"), Column("free", right=True), Column("memory")]
    columns += [Column("free", right=True), Column("new pods", right=True), Column("of", wide=True)]
    title = "At rest, after the new pods are placed"
    return Table(columns, [_node_row(node) for node in nodes], title, most=_NODES_SHOWN)


def _node_row(node: NodePlacement) -> list[Cell]:
    row: list[Cell] = [node.name]
    for name in MAIN:
        used, size = node.requested[name] or 0, node.allocatable[name] or 0
        row += [Bar(used, size), Figure(name, size - used)]
    names = (f"{pods} {name.rpartition('/')[2]}" for name, pods in node.placed.items())
    return [*row, str(sum(node.placed.values())), some(names, len(node.placed))]
