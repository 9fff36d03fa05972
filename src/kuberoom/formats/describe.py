"""The text of `kubectl describe nodes`."""

import re
from collections.abc import Iterator

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.schema import node as node_schema
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.workload import Origin

_HEADING = re.compile(r"([A-Z][\w -]*):(.*)")
_ROLES = re.compile(r"(?m)^([ \t]*)Roles:")
_TAINT = re.compile(r"([^=:\s]+)(?:=([^:\s]*))?:(\w+)")
_PERCENT = re.compile(r"\(-?[0-9]+ ?%\)")
_POD_COUNT = re.compile(r"\(([0-9]{1,9}) in total\)")
_POD_COLUMNS = 6

Sections = dict[str, list[str]]


def is_describe_text(text: str) -> bool:
    """It may be indented, as when pasted, but not as a value within a manifest."""
    roles = _ROLES.search(text)
    if roles is None or (roles[1] and re.search("(?m)^(?:apiVersion|kind):", text)):
        return False
    return bool(re.search(r"(?m)^[ \t]*Name:", text))


def read_describe(text: str, name: str) -> Iterator[ObjectsFrom]:
    for line, sections in _nodes(text):
        origin = Origin(name, line)
        try:
            yield ObjectsFrom(origin, [_described(sections)])
        except InputError as error:
            raise InputError(f"{origin}: Node/{sections['Name'][0]}: {error}") from None


def _nodes(text: str) -> list[tuple[int, Sections]]:
    """Each node's first line, and the lines of each section, starting with the heading's own."""
    nodes: list[tuple[int, Sections]] = []
    section: list[str] = []
    indent = roles[1] if (roles := _ROLES.search(text)) else ""
    for number, indented in enumerate(text.splitlines(), 1):
        line = indented.removeprefix(indent)
        if heading := _HEADING.fullmatch(line):
            if heading[1] == "Name":
                nodes.append((number, {}))
            section = [heading[2].strip()]
            if nodes:
                nodes[-1][1][heading[1]] = section
        elif line.strip() and line[0].isspace():
            section.append(line.strip())
        elif line.strip():
            section = []
    return nodes


def _described(sections: Sections) -> schema.DescribedNode:
    for title in ("Capacity", "Allocatable", "Non-terminated Pods", "Allocated resources"):
        if title not in sections:
            raise InputError(f"there is no {title} section; is the text truncated?")
    name, info = sections["Name"][0], _pairs(sections.get("System Info", []))
    labels = (line.partition("=") for line in _listed(sections, "Labels"))
    conditions = (row.split() for row in sections.get("Conditions", []))
    node = schema.Node(
        metadata=pod_schema.Metadata(name, labels={key: value for key, _, value in labels}),
        spec=node_schema.NodeSpec(
            tuple(map(_taint, _listed(sections, "Taints"))),
            unschedulable=sections.get("Unschedulable") == ["true"],
        ),
        status=node_schema.NodeStatus(
            {**_pairs(sections["Capacity"])},
            {**_pairs(sections["Allocatable"])},
            tuple(pod_schema.Condition(*row[:2]) for row in conditions),
            node_schema.NodeInfo(info.get("Boot ID", ""), info.get("Kubelet Version", "")),
        ),
    )
    count, *rows = sections["Non-terminated Pods"]
    requested = _totals(sections["Allocated resources"])
    pods = tuple(_pod(row, name) for row in _body(rows))
    if total := _POD_COUNT.fullmatch(count):
        requested["pods"] = total[1]
    # Events come last, unless --show-events=false. Then only the rows show that the table is whole.
    lacking = sorted(node.status.allocatable.keys() - requested.keys() - {"pods"})
    if lacking and "Events" not in sections:
        raise InputError(f"Allocated resources lacks {lacking[0]}; is the text truncated?")
    return schema.DescribedNode(node, pods, requested)


def _listed(sections: Sections, title: str) -> list[str]:
    return [line for line in sections.get(title, []) if line not in {"", "<none>"}]


def _pairs(lines: list[str]) -> dict[str, str]:
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines[1:])}


def _body(lines: list[str]) -> list[list[str]]:
    """The cells of the rows under a table's dashes, without their percentages."""
    rule = next((number for number, line in enumerate(lines) if line.startswith("--")), len(lines))
    return [_PERCENT.sub("", line).split() for line in lines[rule + 1 :]]


def _taint(text: str) -> node_schema.Taint:
    match = _TAINT.fullmatch(text)
    if match is None:
        raise InputError(f"Taints: {text!r} is not KEY=VALUE:EFFECT")
    return node_schema.Taint(match[1], match[3], match[2] or "")


def _totals(lines: list[str]) -> pod_schema.Quantities:
    totals: pod_schema.Quantities = {row[0]: row[1] for row in _body(lines) if len(row) == 3}
    if not {"cpu", "memory"} <= totals.keys():
        raise InputError("Allocated resources lacks cpu or memory; is the text truncated?")
    return totals


def _pod(cells: list[str], node: str) -> schema.Pod:
    if len(cells) < _POD_COLUMNS:
        raise InputError(f"the pod row {' '.join(cells)!r} has too few columns")
    namespace, name, cpu, cpu_limit, memory, memory_limit = cells[:_POD_COLUMNS]
    limits = {"cpu": cpu_limit, "memory": memory_limit}
    resources = pod_schema.Requirements(
        {"cpu": cpu, "memory": memory},
        {resource: limit for resource, limit in limits.items() if limit != "0"},
    )
    return schema.Pod(
        metadata=pod_schema.Metadata(name, namespace=namespace),
        spec=pod_schema.PodSpec((pod_schema.Container("all", resources),), node_name=node),
    )
