"""Label selectors, node selection and taints."""

import re
from collections.abc import Iterable, Mapping

from kuberoom.errors import InputError
from kuberoom.model.cluster import Node
from kuberoom.model.constraints import (
    Constraints,
    Labels,
    NodeTerm,
    Requirement,
    Selector,
    Taint,
    Toleration,
)

OPERATORS = frozenset({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"})
CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
UNREACHABLE = Taint("node.kubernetes.io/unreachable", "NoSchedule")
NOT_READY = Taint("node.kubernetes.io/not-ready", "NoSchedule")

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_CLAUSE = re.compile(
    r"(?P<absent>!)?\s*(?P<key>[\w./-]+)"
    r"(?:\s*(?P<sign>==|!=|=|<|>)\s*(?P<value>[\w.-]*)"
    r"|\s+(?P<word>in|notin)\s*\((?P<values>[\w., -]*)\))?"
)
_SIGNS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


def equal_to(labels: Mapping[str, str]) -> Selector:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


def parse_selector(text: str) -> Selector:
    """Read kubectl's syntax, as in "tier=web,env in (a,b),!canary"."""
    requirements = []
    for clause in re.split(r",(?![^()]*\))", text) if text.strip() else ():
        match = _CLAUSE.fullmatch(clause.strip())
        if match is None or (match["absent"] and (match["sign"] or match["word"])):
            raise InputError(f"{clause!r} is not a label selector; try tier=web or env in (a,b)")
        if sign := match["sign"] or match["word"]:
            values = (match["value"] or match["values"] or "").split(",")
            requirement = Requirement(match["key"], _SIGNS[sign], tuple(map(str.strip, values)))
        else:
            requirement = Requirement(match["key"], "DoesNotExist" if match["absent"] else "Exists")
        requirements.append(requirement)
    return tuple(requirements)


def holds(requirement: Requirement, labels: Labels) -> bool:
    value, operator = labels.get(requirement.key), requirement.operator
    if operator == "In":
        return value in requirement.values
    if operator == "NotIn":
        return value not in requirement.values
    if operator in {"Exists", "DoesNotExist"}:
        return (value is not None) == (operator == "Exists")
    numbers = [value or "", *requirement.values]
    if len(numbers) != 2 or not all(map(_INTEGER.fullmatch, numbers)):
        return False
    actual, bound = map(int, numbers)
    return actual > bound if operator == "Gt" else actual < bound


def matches(selector: Selector | None, labels: Labels) -> bool:
    return selector is not None and all(holds(requirement, labels) for requirement in selector)


def term_matches(term: NodeTerm, node: Node) -> bool:
    """An empty term matches no node."""
    return (
        bool(term.labels or term.fields)
        and matches(term.labels, node.labels)
        and matches(term.fields, {"metadata.name": node.name})
    )


def any_term_matches(terms: Iterable[NodeTerm] | None, node: Node) -> bool:
    return terms is None or any(term_matches(term, node) for term in terms)


def selects(constraints: Constraints, node: Node) -> bool:
    """Whether the node satisfies the pod's node name, node selector and required node affinity."""
    return (
        constraints.node_name in {"", node.name}
        and matches(constraints.node_selector, node.labels)
        and any_term_matches(constraints.node_affinity, node)
    )


def tolerates(tolerations: Iterable[Toleration], taint: Taint) -> bool:
    return any(
        toleration.effect in {"", taint.effect}
        and toleration.key in {"", taint.key}
        and _takes_value(toleration, taint.value)
        for toleration in tolerations
    )


def _takes_value(toleration: Toleration, value: str) -> bool:
    """With Gt, a pod tolerates the taints whose values are greater than its own."""
    if toleration.operator in {"Gt", "Lt"}:
        return holds(Requirement("", toleration.operator, (toleration.value,)), {"": value})
    return toleration.operator == "Exists" or toleration.value == value


def repelling_taint(constraints: Constraints, node: Node) -> Taint | None:
    """The first taint that keeps the pod off. A pod that names its node skips the scheduler."""
    effects = {"NoExecute"} if constraints.node_name else {"NoSchedule", "NoExecute"}
    for taint in node.taints:
        if taint.effect in effects and not tolerates(constraints.tolerations, taint):
            return taint
    return None


def is_eligible(constraints: Constraints, node: Node) -> bool:
    """Whether the pod may run on the node at all: the test that a DaemonSet applies."""
    return selects(constraints, node) and repelling_taint(constraints, node) is None
