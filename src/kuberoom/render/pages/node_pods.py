"""The table of `nodes --pods` and `--containers`."""

from collections.abc import Iterator, Mapping, Sequence

from kuberoom.analysis.nodes.pods import ContainerRoom, PodRoom
from kuberoom.analysis.nodes.report import NodeRoom
from kuberoom.quantity import MAIN
from kuberoom.render.data import flattened
from kuberoom.render.page import Cell, Column, Figure, Table

_FIGURES = {"requested": "{}", "limits": "limit", "used": "used"}


def _entries(nodes: Sequence[NodeRoom]) -> Iterator[tuple[dict[str, str], PodRoom | ContainerRoom]]:
    for node in nodes:
        for pod in node.pods or ():
            names = {"node": node.name, "namespace": pod.namespace, "pod": pod.name}
            if pod.containers is None:
                yield names, pod
            for container in pod.containers or ():
                yield names | {"container": container.name, "role": container.role}, container


def pods_table(nodes: Sequence[NodeRoom]) -> Table:
    entries = list(_entries(nodes))
    if not entries:
        return Table([], [])
    titles, first = entries[0]
    shown = [(n, f) for n in MAIN for f in _FIGURES if getattr(first, f) is not None]
    columns = [Column(title) for title in titles]
    columns += [Column(_FIGURES[f].format(n), right=True) for n, f in shown]

    def cell(room: PodRoom | ContainerRoom, name: str, figure: str) -> Cell:
        amount = getattr(room, figure)[name]
        return "-" if amount == 0 and figure != "used" else Figure(name, amount)

    rows = [[*names.values(), *(cell(room, *pair) for pair in shown)] for names, room in entries]
    return Table(columns, rows, most=len(rows))


def pod_records(nodes: Sequence[NodeRoom]) -> Iterator[Mapping[str, object]]:
    for names, room in _entries(nodes):
        record: dict[str, object] = {**names}
        for figure in _FIGURES:
            record |= flattened(figure, amounts) if (amounts := getattr(room, figure)) else {}
        yield record
