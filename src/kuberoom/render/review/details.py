"""The data from which the page builds what is opened or searched for, and nothing before.

Lists stand for objects where there may be 150,000 of them. The page's scripts read them.
"""

from collections.abc import Iterable

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.analysis.rightsize.usage import Points
from kuberoom.model.report import plural
from kuberoom.quantity import MI, divide_up, in_column, rounded
from kuberoom.render.page import printable
from kuberoom.render.review import charts, words
from kuberoom.review.report import Action, Edit, NodeRow, Owner, ReviewReport, Timeline, WorkloadRow

_FIGURES = ("pods", *RESOURCES)


def node_data(report: ReviewReport) -> dict[str, object]:
    owners = {row.key: row.owner for row in report.workloads}
    groups = [
        [
            *map(printable, (*group.key, owners.get(group.key) or "")),
            *(group.requests[name] for name in RESOURCES),
        ]
        for group in report.pod_groups
    ]
    return {"groups": groups, "nodes": [_node(node) for node in report.nodes]}


def _node(node: NodeRow) -> list[object]:
    return [
        printable(node.name),
        printable(node.pool or ""),
        [node.requested[name] for name in _FIGURES],
        [node.allocatable[name] for name in _FIGURES],
        list(node.pods.items()),
    ]


def change_data(actions: Iterable[tuple[Owner, Action]]) -> list[object]:
    return [
        [
            *map(printable, (*action.key, owner.name or words.UNOWNED, owner.ticket or "")),
            action.wave,
            [_edit(edit) for edit in action.edits],
            [printable(note) for note in action.notes],
            bool(action.patches),
            [(action.change[n], in_column(n, action.change[n], sign=True)) for n in RESOURCES],
        ]
        for owner, action in actions
    ]


def _edit(edit: Edit) -> tuple[str, ...]:
    what = printable(f"{edit.container} {edit.field}")
    return what, edit.current or "none", edit.proposed, edit.reason


def chart_data(timeline: Timeline, rows: Iterable[WorkloadRow]) -> dict[str, object]:
    workloads = {
        printable(str(row.key)): [
            plural(row.pods, "pod"),
            *(_chart(row, name, getattr(row.used, name)) for name in RESOURCES),
        ]
        for row in rows
        if row.used
    }
    return {
        "start": timeline.start,
        "step": timeline.step,
        "steps": len(timeline.used.cpu),
        "dates": charts.dates(timeline),
        "workloads": workloads,
    }


def _chart(row: WorkloadRow, name: str, points: Points) -> list[object]:
    """Points and their top are in millicores or Mi. Other heights are percentages of the top."""
    requested, proposed = row.requested[name], row.proposed[name]
    top, unit = charts.chart_top(points, requested, proposed), 1 if name == "cpu" else MI

    def level(amount: int | None) -> tuple[float, str]:
        return charts.part(amount or 0, top), rounded(name, amount)

    return [
        [point and divide_up(point, unit) for point in points],
        round(top / unit, 2),
        [level(tick) for tick in (0, *charts.ticks(name, top))],
        level(requested),
        None if proposed == requested else level(proposed),
        rounded(name, max((point for point in points if point is not None), default=None)),
    ]
