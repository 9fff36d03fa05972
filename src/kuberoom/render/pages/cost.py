"""Money a month, as several pages show it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from kuberoom.analysis.cost.report import Cost, RequestCost, Saving, Share, Split
from kuberoom.analysis.nodes.view import NO_GROUP
from kuberoom.model.report import plural, some
from kuberoom.render.cells import figure_columns
from kuberoom.render.page import Block, Cell, Column, Table, Text

_PARTS = {
    "used": "used",
    "unused": "requested but unused",
    "unmeasured": "not measured",
    "unrequested": "unrequested",
}
_NO_OWNER = "(no owner)"
_ROWS_SHOWN = 10


def cost_blocks(cost: Cost | None, *, tables: bool = True) -> Iterator[Block]:
    if cost:
        yield Text(cost_summary(cost), "strong")
        yield from map(Text, savings(cost))
        yield from cost_tables(cost) if tables else ()


def cost_summary(cost: Cost) -> str:
    if cost.price_month is None:
        return "No node has a price, so the cost is unknown."
    total = f"The nodes cost {_least(cost.unpriced)}{in_full(cost.price_month)} a month"
    if cost.split is None:
        return f"{total}; who requests them is unknown."
    parts = (
        f"{in_full(getattr(cost.split, part))} {title}" for part, title in cost_parts(cost).items()
    )
    return f"{total}: {some(parts, len(_PARTS))}."


def savings(cost: Cost) -> Iterator[str]:
    if cost.saving:
        yield f"With today's requests, {_saved(cost.saving)}."
    if cost.proposed_saving:
        yield f"With the proposed requests, {_saved(cost.proposed_saving)}."


def _saved(saving: Saving) -> str:
    if saving.nodes:
        nodes = f"{plural(len(saving.nodes), 'node')} ({some(saving.nodes)})"
        more = "" if saving.complete else "; not every node was tried"
        return f"removing {nodes} saves {in_full(saving.price_month)} a month{more}"
    if saving.complete:
        return "no node was found that can be removed, so there is no saving"
    return "it is not known whether a node can be removed, so no saving is claimed"


def cost_parts(cost: Cost) -> dict[str, str]:
    """The fields of a split that have something to say, with their titles."""
    if cost.split is None:
        return {}
    if cost.split.used is None:
        return {"unmeasured": "requested", "unrequested": "unrequested"}
    return {p: title for p, title in _PARTS.items() if p != "unmeasured" or cost.split.unmeasured}


def cost_tables(cost: Cost) -> Iterator[Table]:
    if cost.price_month is None:
        return
    parts, split = cost_parts(cost), cost.split

    def row(name: Cell, one: Split | None, total: float | None, least: str = "") -> list[Cell]:
        amounts = (getattr(one, part) if one else None for part in parts)
        return [name, *map(in_full, amounts), least + in_full(total)]

    def table(group: str, rows: list[list[Cell]]) -> Table:
        columns = [
            Column(group),
            *figure_columns(*parts.values(), "cost a month"),
        ]
        total = row(Text("total", "strong"), split, cost.price_month, _least(cost.unpriced))
        return Table(columns, rows, total=total, most=_ROWS_SHOWN)

    pools = {one.name: one for one in cost.by_pool}
    names = sorted(cost.pools, key=lambda name: -(cost.pools[name] or 0))
    yield table("pool", [row(name, pools.get(name), cost.pools[name]) for name in names])
    if split is None or not cost.by_namespace:
        return
    spare = Split(None, split.unrequested, 0, 0, 0, split.unrequested)
    unnamed = ("(unknown)", _NO_OWNER)
    if cost.namespace:
        unnamed = ("(other namespaces)", "(no owner, or other namespaces)")
    for group, splits, nameless in zip(
        ("namespace", "owner"), (cost.by_namespace, cost.by_owner), unnamed, strict=True
    ):
        if any(one.name for one in splits):
            rows = [row(one.name or nameless, one, one.total) for one in splits]
            yield table(group, [row(Text("(unrequested)", "dim"), spare, spare.total), *rows])


def with_cost_columns(
    records: Iterable[Mapping[str, object]], cost: Cost | RequestCost | None, by: str
) -> Iterator[Mapping[str, object]]:
    """The rows of `-o csv`, with each pool's, namespace's or owner's money a month."""
    groups: Sequence[Split | Share] | None = None
    if by in {"pool", "namespace", "owner"}:
        groups = getattr(cost, f"by_{by}", None)
    named = {one.name or NO_GROUP: one for one in groups or ()}
    parts = () if groups is None else ("total", *_PARTS) if isinstance(cost, Cost) else ("total",)
    for record in records:
        name = str(record["name"])
        columns = {f"cost.{part}": getattr(named.get(name), part, None) for part in parts}
        if isinstance(cost, Cost) and by == "pool":  # known even where the pods are not
            columns["cost.total"] = cost.pools.get(name)
        yield {**record, **columns}


def request_cost_blocks(
    cost: RequestCost | None, *, is_partial: bool = False, tables: bool = True
) -> Iterator[Block]:
    if cost is None or cost.price_month is None:
        return
    least = "at least " if is_partial else _least(cost.unpriced)
    total = least + in_full(cost.price_month)
    before = (
        "" if cost.before is None else f", from {least}{in_full(cost.before)} before the change"
    )
    fewer = cost.before is not None and cost.price_month < cost.before
    caveat = " The bill falls only when a node is removed." if fewer else ""
    yield Text(f"The requests at rest are worth {total} a month{before}.{caveat}")
    for group, shares in (("namespace", cost.by_namespace), ("owner", cost.by_owner)):
        if tables and len(shares) > 1:
            yield Table(
                [Column(group), Column("worth a month", right=True)],
                [[share.name or _NO_OWNER, in_full(share.total)] for share in shares],
                total=[Text("total", "strong"), total],
                most=_ROWS_SHOWN,
            )


def _least(unpriced: Sequence[str]) -> str:
    return "at least " if unpriced else ""


def in_full(amount: float | None) -> str:
    """With its cents, so that a column adds up as it is shown."""
    return "unknown" if amount is None else f"{amount:,.2f}"
