"""The parts of the `footprint` page that compare it with something, or say what it needs."""

import json
from collections.abc import Iterable, Iterator

from kuberoom.analysis.footprint.changes import Comparison
from kuberoom.analysis.footprint.gate import Reserve
from kuberoom.analysis.footprint.needs import NeededQuota, SmallestNode
from kuberoom.analysis.footprint.report import FootprintReport
from kuberoom.findings.footprint import change_ends, distance
from kuberoom.model.report import some
from kuberoom.model.resources import Amounts
from kuberoom.quantity import exact_amount, format_quantity, in_order
from kuberoom.render.cells import figure_columns
from kuberoom.render.page import Bar, Block, Cell, Code, Column, Figure, Table, Text

_QUOTAS_SHOWN = 3


def resource_columns(totals: Iterable[Amounts]) -> list[str]:
    """Pods first. A resource such as `nvidia.com/gpu: 0` gets no column."""
    used = {name for amounts in totals for name, amount in amounts.items() if amount}
    return ["pods", *in_order({"cpu", "memory", *used} - {"pods"})]


def changes_blocks(comparison: Comparison, named: bool) -> Iterator[Block]:
    """A change that several profiles share is one row."""
    profiles: dict[tuple[str, str, str, str, bool], list[str]] = {}
    for change in comparison.changes:
        field = change.field.removeprefix("resources.")
        what = f"{change.container}: {field}" if change.container else field
        row = change.workload, what, *change_ends(change), change.grew
        profiles.setdefault(row, []).append(change.profile)
    everywhere = len({change.profile for change in comparison.changes})
    rows: list[list[Cell]] = []
    for (workload, what, was, now, grew), names in profiles.items():
        where = f"{len(names)} profiles" if len(names) == everywhere > 1 else some(names)
        rows.append([workload, what, was, Text(now, "bad" if grew else "good"), *[where] * named])
    columns = [Column("changed"), Column("field"), Column("was", True), Column("now", True)]
    yield Table(columns + [Column("in")] * named, rows)
    if renames := [f"{was} to {now}" for now, was in comparison.renamed.items()]:
        yield Text(f"Taken as renamed: {some(renames)}.", "dim")


def reserve_table(reserve: Reserve) -> Table:
    rows: list[list[Cell]] = []
    for name, amount in reserve.amounts.items():
        size, left = amount or 0, reserve.left[name] or 0
        gap = Text(distance(name, left), "bad" if left < 0 else "plain")
        figures = exact_amount(name, size - left), exact_amount(name, size)
        rows.append([name, *figures, Bar(size - left, size), gap])
    titles = Column("at rest", True), Column("reserve", True), Column("used"), Column("distance")
    return Table([Column("resource"), *titles], rows)


def storage_blocks(report: FootprintReport) -> Iterator[Block]:
    steady, sizes = report.storage.get("steady"), report.storage.values()
    if steady is not None and any(sizes):
        most = None if None in sizes else max(size or 0 for size in sizes)
        peak = "no bound" if most is None else format_quantity("storage", most)
        beyond = f", and {peak} at its peak" if most != steady else ""
        yield Text(f"Its claims ask for {format_quantity('storage', steady)} of storage{beyond}.")


def needs_blocks(report: FootprintReport) -> Iterator[Block]:
    if report.smallest_node and report.quotas:
        yield from _node_blocks(report.smallest_node, report.lower_bound)
    if report.quotas:
        manifests = "\n---\n".join(map(_manifest, report.quotas[:_QUOTAS_SHOWN]))
        least = " at least" * report.lower_bound
        title = (
            f"To upgrade at once it needs{least} this quota; jobs and autoscaling may need more."
        )
        yield Code(manifests, "yaml", title)
    if others := [quota.namespace for quota in report.quotas[_QUOTAS_SHOWN:]]:
        yield Text(f"The quotas for {some(others)} are in -o json.", "dim")
    if unstated := {term for quota in report.quotas for term in quota.unstated}:
        yield Text(
            f"A quota on {some(sorted(unstated))} refuses pods until every container states "
            "it or a LimitRange fills it in.",
            "dim",
        )


def _node_blocks(node: SmallestNode, lower_bound: bool) -> Iterator[Block]:
    names = resource_columns([node.to_upgrade_at_once])
    sizes = {
        "at rest": node.at_rest,
        "to upgrade one by one": node.to_upgrade,
        "to upgrade all at once": node.to_upgrade_at_once,
    }
    columns = [Column("smallest single node" + " (at least)" * lower_bound)]
    columns += figure_columns(*names)
    rows: list[list[Cell]] = [
        [label, *(Figure(name, amounts.get(name) or 0) for name in names)]
        for label, amounts in sizes.items()
    ]
    yield Table(columns, rows)
    if node.obstacles:
        yield Text(f"Yet no single node will do: {'; '.join(node.obstacles)}.", "warn")


def _manifest(quota: NeededQuota) -> str:
    def quantity(term: str, amount: int) -> str:
        return format_quantity(term.partition(".")[2], amount)

    hard = {term: f'    {term}: "{quantity(term, n)}"' for term, n in quota.to_upgrade.items()}
    width = max(map(len, hard.values()))
    return "\n".join(
        [
            "apiVersion: v1",
            "kind: ResourceQuota",
            f"metadata: {{name: footprint, namespace: {json.dumps(quota.namespace)}}}",
            "spec:",
            "  hard:",
            *(
                f"{line:{width}}  # {quantity(term, quota.at_rest[term])} at rest"
                for term, line in hard.items()
            ),
        ]
    )
