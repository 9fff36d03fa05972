"""The page for `fit`."""

from collections.abc import Iterator

from kuberoom.analysis.fit.max_replicas import ReplicaLimit
from kuberoom.analysis.fit.report import FitReport, NodePlacement, ScenarioResult
from kuberoom.findings.pools import after_growing
from kuberoom.model.report import plural, some
from kuberoom.model.scenarios import KINDS
from kuberoom.quantity import describe
from kuberoom.render.page import VERDICT_TONES, Bar, Block, Cell, Column, Figure, Page, Table, Text

_MAIN = ("cpu", "memory")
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
        _headline(report), list(_blocks(report)), records, _IN_THE_SUMMARIES, _ABOUT_THE_NODES
    )


def _headline(report: FitReport) -> str:
    deciding = {
        n: r for n, r in report.scenarios.items() if r.judged and r.verdict == report.verdict
    }
    name, result = next(iter(deciding.items()))
    if report.verdict == "pass":
        pods = report.requested["pods"]
        size = describe({resource: report.requested[resource] for resource in _MAIN})
        added = max((r.nodes_added for r in deciding.values()), key=lambda n: sum(n.values()))
        fits = f"{after_growing('It fits', added)}: {plural(pods or 0, 'pod')} ({size})."
        return fits if pods else "There are no pods at rest."
    if report.verdict == "unknown":
        return f"Cannot tell ({name}): {result.summary}. {result.would_settle}".rstrip()
    return f"{KINDS[name].failing}: {result.summary}."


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
    above = ""
    for name, result in report.scenarios.items():
        repeats = result.summary == above and len(above) > _SUMMARY_WIDTH
        label = name if result.judged else Text(f"({name})", "dim")
        verdict = Text(result.verdict, VERDICT_TONES[result.verdict])
        rows.append([label, verdict, "the same" if repeats else result.summary])
        above = result.summary
    yield Table([Column("scenario"), Column("verdict"), Column("why")], rows)
    if not all(result.judged for result in report.scenarios.values()):
        yield Text(
            "Those in brackets do not decide the verdict; --scenario NAME gives details.", "dim"
        )
    if report.not_checked:
        yield Text(f"Not in the input, so not checked: {'; '.join(report.not_checked)}.", "dim")
    yield from (
        _targets(name, result) for name, result in report.scenarios.items() if result.judged
    )
    profiles: list[list[Cell]] = [
        [name, *(Text(r.verdict, VERDICT_TONES[r.verdict]) for r in profile.scenarios.values())]
        for name, profile in report.profiles.items()
    ]
    yield Table([Column("profile"), *map(Column, report.scenarios)], profiles)
    changes = [
        [name, remedy.description]
        for name, result in report.scenarios.items()
        for remedy in result.remedies
    ]
    yield Table([Column("to pass"), Column("change (each checked on its own)")], changes)
    if report.placement:
        yield _placement(report)
    else:
        yield _totals(report)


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
        pool, verdict = result.pools.get(name), Text(verdicts[name], VERDICT_TONES[verdicts[name]])
        pace = [f"{pool.extra_nodes:,}", f"{pool.unavailable:,}"] if pool else []
        rows.append([name, verdict, *pace, result.reasons.get(name, "")])
    return Table([Column(kind), *columns], rows)


def _totals(report: FitReport) -> Table:
    names = (*_MAIN, "pods")
    rows: list[list[Cell]] = [
        [label, *(Figure(name, amounts[name]) for name in names)]
        for label, amounts in (("requested", report.requested), ("free", report.free))
    ]
    return Table([Column("at rest"), *(Column(name, right=True) for name in names)], rows)


def _placement(report: FitReport) -> Table:
    def fullness(node: NodePlacement) -> tuple[bool, float]:
        shares = (Bar(node.requested[name], node.allocatable[name]).share or 0 for name in _MAIN)
        return bool(node.placed), max(shares)

    nodes = list(report.placement)
    if len(nodes) > _NODES_SHOWN:
        nodes.sort(key=fullness, reverse=True)
    columns = [Column("node"), Column("cpu"), Column("free", right=True), Column("memory")]
    columns += [Column("free", right=True), Column("new pods", right=True), Column("of", wide=True)]
    return Table(columns, [_node_row(node) for node in nodes], "At rest", most=_NODES_SHOWN)


def _node_row(node: NodePlacement) -> list[Cell]:
    row: list[Cell] = [node.name]
    for name in _MAIN:
        used, size = node.requested[name] or 0, node.allocatable[name] or 0
        row += [Bar(used, size), Figure(name, size - used)]
    names = (f"{pods} {name.rpartition('/')[2]}" for name, pods in node.placed.items())
    return [*row, str(sum(node.placed.values())), some(names, len(node.placed))]
