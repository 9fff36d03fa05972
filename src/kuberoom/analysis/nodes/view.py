"""Which nodes `nodes` shows, how it groups them, and in which order."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from kuberoom.errors import InputError
from kuberoom.kube.rules.pools import INSTANCE_TYPE, pool_name
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Node
from kuberoom.model.current_use import CurrentUse

State = Literal["open", "not ready", "cordoned", "tainted"]
Row = TypeVar("Row")

NO_GROUP = "<none>"
_GROUPS: Mapping[str, Callable[[Node], str]] = {
    "pool": lambda node: pool_name(node, None),
    "zone": zone_name,
    "type": lambda node: node.labels.get(INSTANCE_TYPE, ""),
}
_FIGURES = ("allocatable", "requested", "free", "limits", "used")


class View(NamedTuple):
    """`labels` are the keys to show, and `namespace` narrows the pods that are listed."""

    by: str | None = None
    labels: Sequence[str] = ()
    sort_by: str | None = None
    pods: bool = False
    containers: bool = False
    namespace: str | None = None
    use: CurrentUse | None = None


PLAIN = View()


def state_of(node: Node) -> State:
    """Only an open node takes a pod that tolerates nothing."""
    if not node.schedulable:
        return "cordoned" if node.ready else "not ready"
    return "tainted" if any(t.is_hard for t in node.taints) else "open"


def group_of(node: Node, by: str) -> str:
    return (_GROUPS[by](node) if by in _GROUPS else node.labels.get(by)) or NO_GROUP


def require_label(by: str, known: set[str], named: Sequence[str], what: str) -> None:
    """A label that nothing has is more likely a slip than a wish for one group."""
    if by not in {*named, *known}:
        nearest = difflib.get_close_matches(by, [*named, *sorted(known)], n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"try {', '.join(named)}"
        raise InputError(f"--by: no {what} has the label {by!r}; {hint}")


def check_view(view: View, nodes: Sequence[Node]) -> None:
    if view.by is not None and nodes:
        require_label(view.by, {key for n in nodes for key in n.labels}, list(_GROUPS), "node")
    if view.by is not None and (view.pods or view.containers or view.labels):
        raise InputError("--by shows groups, so it cannot go with --pods, --containers or -L")


def in_sorted_order(rows: Mapping[str, Row], sort_by: str | None) -> dict[str, Row]:
    """By name or place from A, or by a figure from the largest. Unknown figures come last."""
    if sort_by is None:
        return dict(rows)
    field, _, resource = sort_by.removeprefix(".").removeprefix("metadata.").partition(".")
    if field in {"cpu", "memory", "pods"} and not resource:
        field, resource = "share", field
    elif not (field in {"name", *_GROUPS} and not resource) and not (
        field in _FIGURES and resource
    ):
        raise InputError(
            f"--sort-by: {sort_by!r} is not name, pool, zone, type, cpu, memory or pods, nor a "
            f"figure such as free.cpu ({', '.join(_FIGURES)})"
        )

    def amount(row: Row, figure: str) -> int | None:
        amounts: Mapping[str, int | None] | None = getattr(row, figure)
        if amounts is None:
            raise InputError(f"--sort-by: {sort_by} needs --use")
        return amounts.get(resource, 0)

    def key(name: str) -> tuple[bool, float, str, str]:
        row = rows[name]
        if not resource:
            return False, 0, getattr(row, field, None) or "", name
        value = amount(row, "requested" if field == "share" else field)
        whole = amount(row, "allocatable") if field == "share" else 1
        return value is None, -(value or 0) / (whole or 1), "", name

    return {name: rows[name] for name in sorted(rows, key=key)}
