"""The page for `nodes`."""

from collections.abc import Iterator, Mapping, Sequence

from kuberoom.analysis.nodes.report import GroupRoom, NodeRoom, NodesReport, Totals
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Amounts
from kuberoom.quantity import MAIN, describe, in_order
from kuberoom.render.cells import fullness
from kuberoom.render.data import flattened
from kuberoom.render.labels import label_cells, label_columns, label_fields
from kuberoom.render.page import Bar, Block, Cell, Column, Figure, Page, Table, Text
from kuberoom.render.pages.cost import cost_blocks, with_cost_columns
from kuberoom.render.pages.node_pods import pod_records, pods_table

_ROWS_SHOWN = 40
_PLACE = ("pool", "zone", "type")


def nodes_page(report: NodesReport, *, is_sorted: bool = False) -> Page:
    """Unless the nodes are sorted on request, a long list starts with the fullest."""
    nodes = list(report.nodes)
    if len(nodes) > _ROWS_SHOWN and not is_sorted:
        nodes.sort(key=lambda node: fullness(node.requested, node.allocatable), reverse=True)
    tables = [_nodes_table(report, nodes)]
    records = _records(report, {node.name: node for node in report.nodes})
    if report.by:
        tables = [_groups_table(report, report.by, report.groups)]
        records = with_cost_columns(_records(report, report.groups), report.cost, report.by)
    elif any(node.pods is not None for node in nodes):
        tables, records = [pods_table(nodes), *tables], pod_records(report.nodes)
    listing = next((table for table in tables if table.rows), None)
    blocks: list[Block] = [*tables]
    if _has_room_apart(report) and len(nodes) > 1:
        states = sorted(report.states.items(), key=lambda pair: pair[0] != "open")
        blocks.append(_groups_table(report, "state", dict(states), shows_apart=False))
    blocks += [*_shared_note(report), *cost_blocks(report.cost)]
    return Page(_headline(report), blocks, records, listing=listing)


def _has_room_apart(report: NodesReport) -> bool:
    return bool(report.states.keys() - {"open"})


def _records(
    report: NodesReport, rooms: Mapping[str, NodeRoom | GroupRoom]
) -> Iterator[Mapping[str, object]]:
    for name, room in rooms.items():
        record: dict[str, object] = {"name": name}
        record |= (
            flattened("capacity", room.capacity)
            if isinstance(room, NodeRoom)
            else {"nodes": room.nodes}
        )
        for figure in ("allocatable", "requested", "free"):
            record |= flattened(figure, getattr(room, figure))
        if isinstance(room, NodeRoom):
            record |= {"priceHour": report.cost.nodes[name]} if report.cost else {}
            record |= {key: getattr(room, key) or "" for key in ("state", *_PLACE)}
            record |= label_fields(room)
        yield (
            record
            | flattened("limits", room.limits)
            | (flattened("used", room.used) if room.used else {})
        )


class _Figures:
    """The columns that nodes and groups of nodes share."""

    def __init__(self, report: NodesReport) -> None:
        total = report.total.allocatable
        self._others = [name for name in in_order(total)[3:] if total[name]]
        self._is_known = report.total.free["cpu"] is not None
        self._has_use = any(node.used for node in report.nodes)

    def columns(self) -> Iterator[Column]:
        for name in MAIN:
            for figure in ("capacity", "allocatable", "requested", "limits"):
                # Where what is free is unknown, allocatable is all that there is to show.
                wide = self._is_known or figure != "allocatable"
                yield Column(f"{name} {figure}", right=True, wide=wide)
            yield Column(name, wide=not self._is_known)
            yield Column("free", right=True, wide=not self._is_known)
            yield from [Column("used", right=True)] * self._has_use
        yield Column("pods", right=True)
        for name in self._others:
            yield Column(f"{name} free", right=True, wide="gpu" not in name.lower())

    def cells(self, room: NodeRoom | Totals) -> Iterator[Cell]:
        def stated(figure: str, name: str) -> Cell:
            amounts: Amounts | None = getattr(room, figure, None)
            return Figure(name, amounts[name]) if amounts else ""

        for name in MAIN:
            yield from (stated(f, name) for f in ("capacity", "allocatable", "requested", "limits"))
            yield Bar(room.requested[name], room.allocatable[name])
            yield stated("free", name)
            yield from [stated("used", name)] * self._has_use
        used = room.requested["pods"]
        yield f"{'?' if used is None else used}/{room.allocatable['pods']}"
        for name in self._others:
            has_any = room.allocatable.get(name) or room.free.get(name)
            yield Figure(name, room.free.get(name, 0)) if has_any else "-"


def _nodes_table(report: NodesReport, nodes: Sequence[NodeRoom]) -> Table:
    """Where some room is set apart, the table of states takes the place of the total."""
    has_total = len(nodes) > 1 and not _has_room_apart(report)
    total = report.states.get("open", report.total)
    figures = _Figures(report)
    after = [*label_columns(nodes), *(Column(title, wide=True) for title in (*_PLACE, "taints"))]
    rows = [
        [
            _title(node),
            *figures.cells(node),
            *label_cells(node),
            *(value or "-" for value in (node.pool, node.zone, node.type)),
            " ".join(node.taints),
        ]
        for node in nodes
    ]
    sums: list[Cell] = [Text("total", "strong"), *figures.cells(total), *[""] * len(after)]
    columns = [Column("node"), *figures.columns(), *after]
    return Table(columns, rows, total=sums if has_total else None, most=_ROWS_SHOWN)


def _groups_table(
    report: NodesReport, title: str, groups: Mapping[str, GroupRoom], *, shows_apart: bool = True
) -> Table:
    figures = _Figures(report)
    apart = MAIN if shows_apart and _has_room_apart(report) else ()
    columns = [Column(title), Column("nodes", right=True), *figures.columns()]
    columns += [Column(f"{name} not open", right=True) for name in apart]
    rows = [
        [
            name,
            f"{group.nodes:,}",
            *figures.cells(group),
            *(Figure(resource, group.set_apart[resource]) for resource in apart),
        ]
        for name, group in groups.items()
    ]
    return Table(columns, rows, most=_ROWS_SHOWN)


def _shared_note(report: NodesReport) -> list[Text]:
    if not report.machines:
        return []
    rows = "Each node's row is what the scheduler believes."
    if any(_is_cut(node, name) for node in report.nodes for name in MAIN):
        rows = "Its free room is divided among its nodes; one pod can use more than a node's part."
    return [Text(f"The total counts a shared machine once. {rows}", "dim")]


def _is_cut(node: NodeRoom, name: str) -> bool:
    free = node.free[name]
    return free is not None and free + (node.requested[name] or 0) != node.allocatable[name]


def _headline(report: NodesReport) -> str:
    if not report.nodes:
        return "The nodes could not be listed."
    count, total = plural(len(report.nodes), "node"), report.total
    least = "" if all(machine.certain for machine in report.machines) else "at least "
    allocatable = least + describe({name: total.allocatable[name] for name in MAIN})
    if total.free["cpu"] is None:
        return f"{count} with {allocatable} allocatable; how much is free is unknown."
    if not _has_room_apart(report):
        return f"{count} with {least}{describe({name: total.free[name] for name in MAIN})} free."
    others = some(f"{g.nodes:,} {state}" for state, g in report.states.items() if state != "open")
    if (room := report.states.get("open")) is None:
        return f"{count}, and none is open to every pod: {others}."
    free = least + describe({name: room.free[name] for name in MAIN})
    return (
        f"{count}, with {free} free on the {room.nodes:,} open to every pod. Not counted: {others}."
    )


def _title(node: NodeRoom) -> Cell:
    return node.name if node.state == "open" else Text(f"{node.name} ({node.state})", "warn")
