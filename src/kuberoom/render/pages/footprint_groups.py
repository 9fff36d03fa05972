"""The page for `footprint --by`."""

from collections.abc import Iterator, Mapping

from kuberoom.analysis.footprint.groups import GroupFootprint, QuotaTerm
from kuberoom.kube.rules.quota import term_resource
from kuberoom.quantity import MAIN, format_quantity, in_order
from kuberoom.render.cells import figure_columns
from kuberoom.render.data import flattened
from kuberoom.render.page import Cell, Column, Figure, Table, Text


def group_tables(by: str, groups: Mapping[str, GroupFootprint]) -> Iterator[Table]:
    names = in_order({name for group in groups.values() for name in group.requested} - {"pods"})
    columns = [Column(by), Column("pods", right=True)]
    columns += figure_columns(*names)
    columns += [Column(f"{name} limits", right=True) for name in MAIN]
    rows: list[list[Cell]] = [
        [
            title,
            Figure("pods", group.requested["pods"]),
            *(Figure(name, group.requested.get(name, 0)) for name in names),
            *(limit_cell(name, group.limits[name]) for name in MAIN),
        ]
        for title, group in groups.items()
    ]
    yield Table(columns, rows, "Requests and limits at rest")
    terms = [(name, term) for name, group in groups.items() for term in group.quota]
    terms.sort(key=lambda pair: (not pair[1].is_short, pair[1].quota is None))
    figures = figure_columns("hard", "used", "needed")
    yield Table(
        [Column(by), Column("quota"), Column("entry"), *figures],
        [_quota_row(*pair) for pair in terms],
        "Quotas, and what an upgrade needs at full scale while jobs run",
    )


def group_records(groups: Mapping[str, GroupFootprint]) -> Iterator[Mapping[str, object]]:
    for name, group in groups.items():
        sizes = flattened("requested", group.requested) | flattened("limits", group.limits)
        yield {"name": name, "workloads": group.workloads} | sizes


def limit_cell(name: str, amount: int | None, *, partial: bool = False) -> Cell:
    """It is `partial` where some containers have no limit."""
    if amount == 0:
        return Text("none", "dim")
    return Figure(name, amount, after="+" if partial and amount else "")


def _quota_row(namespace: str, term: QuotaTerm) -> list[Cell]:
    def exact(amount: int | None) -> str:
        return "unknown" if amount is None else format_quantity(term_resource(term.term), amount)

    if term.quota is None:
        return [namespace, "-", term.term, "-", "-", exact(term.needed)]
    needed = Text(exact(term.needed), "bad" if term.is_short else "plain")
    return [namespace, term.quota, term.term, exact(term.hard), exact(term.used), needed]
