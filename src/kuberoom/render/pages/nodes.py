"""The page for `nodes`."""

from kuberoom.analysis.nodes.report import NodeRoom, NodesReport, Totals
from kuberoom.model.report import plural
from kuberoom.quantity import describe, format_amount, in_order
from kuberoom.render.data import flattened
from kuberoom.render.page import Bar, Cell, Column, Page, Table, Text
from kuberoom.render.pages.cost import cost_blocks

_MAIN = ("cpu", "memory")
_ROWS_SHOWN = 40


def nodes_page(report: NodesReport) -> Page:
    total = report.total
    others = [n for n in in_order(total.allocatable)[3:] if total.allocatable[n]]
    columns = [Column("node")]
    for name in _MAIN:
        figures = ("capacity", "allocatable", "requested")
        columns += [Column(f"{name} {figure}", right=True, wide=True) for figure in figures]
        columns += [Column(name), Column("free", right=True)]
    columns.append(Column("pods", right=True))
    columns += [Column(f"{name} free", right=True, wide=True) for name in others]
    columns.append(Column("taints", wide=True))
    nodes = list(report.nodes)
    if len(nodes) > _ROWS_SHOWN:
        nodes.sort(key=_fullness, reverse=True)
    rows = [[_title(node), *_figures(node, others), " ".join(node.taints)] for node in nodes]
    sums = [Text("total", "strong"), *_figures(total, others), ""] if len(nodes) > 1 else None
    records = (
        {"name": node.name}
        | flattened("capacity", node.capacity)
        | flattened("allocatable", node.allocatable)
        | flattened("requested", node.requested)
        | flattened("free", node.free)
        | ({"price_hour": report.cost.nodes[node.name]} if report.cost else {})
        for node in report.nodes
    )
    table = Table(columns, rows, total=sums, most=_ROWS_SHOWN)
    return Page(
        _headline(report), [table, *_shared_note(report), *cost_blocks(report.cost)], records
    )


def _shared_note(report: NodesReport) -> list[Text]:
    if not report.machines:
        return []
    rows = "Each node's row is what the scheduler believes."
    if any(_is_cut(node, name) for node in report.nodes for name in _MAIN):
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
    allocatable = least + describe({name: total.allocatable[name] for name in _MAIN})
    if total.free["cpu"] is None:
        return f"{count} with {allocatable} allocatable; how much is free is unknown."
    return f"{count} with {least}{describe({name: total.free[name] for name in _MAIN})} free."


def _fullness(node: NodeRoom) -> float:
    return max(Bar(node.requested[name], node.allocatable[name]).share or 0 for name in _MAIN)


def _title(node: NodeRoom) -> Cell:
    states = {"not ready": not node.ready, "cordoned": node.cordoned, "tainted": bool(node.taints)}
    state = next((name for name, applies in states.items() if applies), None)
    return Text(f"{node.name} ({state})", "warn") if state else node.name


def _figures(room: NodeRoom | Totals, others: list[str]) -> list[Cell]:
    cells: list[Cell] = []
    for name in _MAIN:
        capacity = format_amount(name, room.capacity[name]) if isinstance(room, NodeRoom) else ""
        cells += [
            capacity,
            format_amount(name, room.allocatable[name]),
            format_amount(name, room.requested[name]),
            Bar(room.requested[name], room.allocatable[name]),
            format_amount(name, room.free[name]),
        ]
    used = room.requested["pods"]
    cells.append(f"{'?' if used is None else used}/{room.allocatable['pods']}")
    return cells + [format_amount(name, room.free.get(name, 0)) for name in others]
