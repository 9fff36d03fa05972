"""Which of the scheduler's filters decides that a pod has no node.

The scheduler reports the first filter that each node fails, in the order of its plugins. Here the
filters run from what a node is to what it holds just now, and the one that rules out the last
nodes decides. So taints and shortages on nodes that could never take the pod come after it.
"""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.findings import rejections
from kuberoom.findings.rejections import Reason, Where
from kuberoom.findings.why import Cordoned, Field, LabelMismatch, NotReady, TooSmall
from kuberoom.kube.rules.mutation import NODE_CONDITION
from kuberoom.kube.rules.selectors import CORDON, tolerates
from kuberoom.model.cluster import Node
from kuberoom.model.constraints import Constraints, NodeTerm, Requirement, Taint
from kuberoom.model.shortfall import shortfall
from kuberoom.simulator.scheduler.rejection import later_filters, where
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import NodeTable
from kuberoom.simulator.state.pod_classes import Mask, PodClass

Filter = tuple[Reason, Mask]


class Diagnosis(NamedTuple):
    """`reasons` start with the deciding one, which rules out the `last` nodes.

    Of those, `closest` fails the fewest filters, by the least; `there` are the ones it fails.
    """

    reasons: list[tuple[Reason, Where]]
    last: Mask
    closest: int
    there: list[Reason]


def diagnose(state: ClusterState, pod_class: PodClass) -> Diagnosis | None:
    """None if it has a node, or there are no nodes."""
    filters, left = list(_filters(state, pod_class)), state.alive
    reasons, last = list[tuple[Reason, Where]](), left
    for reason, allowed in filters:
        if (failing := left & ~allowed).any():
            reasons.insert(
                0, (_with_figures(state, pod_class, reason, failing), where(state, failing))
            )
            last, left = failing, left & allowed
    if left.any() or not reasons:
        return None
    demand = state.table.demand(pod_class.requests)[:, None]
    lacking = ((demand - state.free).clip(0) * (demand > 0) / demand.clip(1)).sum(axis=0)
    failures = np.sum([~allowed for _, allowed in filters], axis=0)
    closest = int(np.lexsort((-state.free[0], lacking, failures, ~last))[0])
    here = state.table.mask([closest])
    there = [
        _with_figures(state, pod_class, r, here) for r, allowed in filters if not allowed[closest]
    ]
    never = {r.shortfall.resource for r in there if isinstance(r, TooSmall)}
    there = [
        reason
        for reason in there
        if not (isinstance(reason, rejections.Insufficient) and reason.shortfall.resource in never)
    ]
    return Diagnosis(reasons, last, closest, there)


def _filters(state: ClusterState, pod_class: PodClass) -> Iterator[Filter]:
    """A reason's figures and taints depend on the nodes, so `_with_figures` fills them in."""
    table, rules = state.table, pod_class.shape.constraints
    wanted = [(row, n) for row, n in enumerate(table.demand(pod_class.requests).tolist()) if n]
    shorts = {row: shortfall(table.resources[row], n, 0, "node") for row, n in wanted}
    later = list(later_filters(state, pod_class))
    yield from sorted(_label_filters(table, rules), key=lambda one: bool(one[1].any()))
    # Devices come before CPU and memory, since few nodes have them.
    for row, amount in reversed(wanted):
        yield TooSmall(shorts[row]), table.allocatable[row] >= amount
    yield from (one for one in later if not isinstance(one[0], _AMONG_PODS))
    repelled = {n: _repelling(rules, table.nodes[n]) for n in _positions(~table.tolerated(rules))}
    for kind in (rejections.UntoleratedTaints, NotReady, Cordoned):
        nodes = (n for n, taints in repelled.items() if kind in map(_kind_of, taints))
        yield kind(()), ~table.mask(nodes)
    yield from (one for one in later if isinstance(one[0], _AMONG_PODS))
    for row, amount in reversed(wanted):
        yield rejections.Insufficient(shorts[row]), state.free[row] >= amount


_AMONG_PODS = (
    rejections.HostPortInUse,
    rejections.AntiAffinityConflict,
    rejections.AffinityUnmet,
    rejections.MaxSkewExceeded,
    rejections.SharedMachineFull,
)


def _with_figures(state: ClusterState, pod_class: PodClass, reason: Reason, nodes: Mask) -> Reason:
    table = state.table
    if isinstance(reason, TooSmall | rejections.Insufficient):
        name, amounts = reason.shortfall.resource, state.free
        amounts = table.allocatable if isinstance(reason, TooSmall) else amounts
        most = max(0, int(amounts[table.resources.index(name), nodes].max()))
        return replace(reason, shortfall=shortfall(name, pod_class.requests[name], most, "node"))
    if isinstance(reason, rejections.UntoleratedTaints):
        rules = pod_class.shape.constraints
        taints = (taint for n in _positions(nodes) for taint in _repelling(rules, table.nodes[n]))
        own = (taint for taint in taints if _kind_of(taint) is type(reason))
        return replace(reason, taints=tuple(dict.fromkeys(own)))
    return reason


def _positions(nodes: Mask) -> list[int]:
    return list(np.flatnonzero(nodes).tolist())


def _repelling(rules: Constraints, node: Node) -> list[Taint]:
    return [t for t in node.taints if t.is_hard and not tolerates(rules.tolerations, t)]


def _kind_of(taint: Taint) -> type[rejections.UntoleratedTaints]:
    if taint.key == CORDON.key:
        return Cordoned
    return NotReady if taint.key.startswith(NODE_CONDITION) else rejections.UntoleratedTaints


def _label_filters(table: NodeTable, rules: Constraints) -> Iterator[Filter]:
    for rule in rules.node_selector:
        yield _label_filter(table, "nodeSelector", rule)
    terms = rules.node_affinity or ()
    # Any one term is enough, so a label decides only if there is no other term that matches.
    if len(terms) == 1 or not table.in_any(terms).any():
        each = ([_label_filter(table, "node affinity", r) for r in term.labels] for term in terms)
        yield from min(each, key=_distance, default=[])
    if len(terms) == 1 and (names := terms[0].fields) and names[0].operator == "In":
        pinned = rejections.NodeMismatch(names[0].values[0], (), has_affinity=True)
        yield pinned, table.in_any((NodeTerm((), names),))
    yield (
        rejections.NodeMismatch("", (), has_affinity=True),
        table.selected(replace(rules, node_selector=())),
    )


def _distance(filters: list[Filter]) -> tuple[int, int]:
    """A term is nearer to matching if its unmet labels are few, and look misspelt."""
    unmet = [reason for reason, allowed in filters if not allowed.any()]
    return sum(isinstance(r, LabelMismatch) and not r.nearest for r in unmet), len(unmet)


def _label_filter(table: NodeTable, field: Field, rule: Requirement) -> Filter:
    allowed = table.in_any((NodeTerm((rule,)),))
    if allowed.any() or rule.operator not in {"In", "Exists"}:
        return LabelMismatch(field, rule), allowed
    values = tuple(sorted(table.domains(rule.key).values))
    return LabelMismatch(field, rule, _nearest(table, rule), values), allowed


def _nearest(table: NodeTable, rule: Requirement) -> Requirement | None:
    """The same key with the value most like its own, or else the key most like its own."""
    if values := {value.lower(): value for value in table.domains(rule.key).values}:
        close = (difflib.get_close_matches(value.lower(), values, n=1) for value in rule.values)
        found = tuple(dict.fromkeys(values[match] for matches in close for match in matches))
        return replace(rule, values=found) if found else None
    keys = sorted({key for node in table.nodes for key in node.labels})
    alike = difflib.get_close_matches(rule.key, keys, n=5)
    alike += [key for key in keys if key.rpartition("/")[2] == rule.key.rpartition("/")[2]]
    others = (replace(rule, key=key) for key in alike)
    return next((one for one in others if table.in_any((NodeTerm((one,)),)).any()), None)
