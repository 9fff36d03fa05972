"""Why pods cannot be placed, in figures and in words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from kuberoom.kube.rules.selectors import CORDON, NOT_READY, repelling_taint
from kuberoom.model.constraints import Constraints
from kuberoom.model.report import Record, plural, some
from kuberoom.model.resources import describe_amount
from kuberoom.quantity import format_amount
from kuberoom.simulator.scheduler.filters import PodAffinity, TopologySpread, rules_for
from kuberoom.simulator.state.cluster import ClusterState, PodGroup
from kuberoom.simulator.state.nodes import Mask
from kuberoom.simulator.state.pod_classes import PodClass


class Shortfall(Record, frozen=True):
    """`within` says where: over all eligible nodes, on the best single node, or in a quota."""

    resource: str
    needed: int
    free: int
    short: int
    within: str


def shortfall(resource: str, needed: int, free: int, within: str) -> Shortfall:
    return Shortfall(resource, needed, free, needed - free, within)


class Obstacle(Struct, frozen=True):
    """A proven reason. `pod_class` is the pod that it stops, where it stops one in particular."""

    code: str
    subject: str
    message: str
    remedy: str
    shortfalls: tuple[Shortfall, ...] = ()
    pod_class: PodClass | None = None


def rejection(state: ClusterState, group: PodGroup) -> tuple[str, tuple[Shortfall, ...]]:
    """Why the group's next pod has no node, with each node under the first filter that it fails."""
    pod_class, table = group.pod_class, state.table
    left = state.alive.copy() if group.each is None else state.alive & group.each
    if not left.any():
        return "there is no node left", ()
    reasons, shortfalls = [], []
    for reason, allowed in _filters(state, pod_class):
        if (left & ~allowed).any():
            reasons.append(f"{reason} ({_where(state, left & ~allowed)})")
        left &= allowed
    for row, wanted in enumerate(table.demand(pod_class.requests).tolist()):
        lacking = left & (state.free[row] < wanted)
        if wanted and lacking.any():
            name = table.resources[row]
            needed, most = pod_class.requests[name], max(0, int(state.free[row, lacking].max()))
            shortfalls.append(shortfall(name, needed, most, "node"))
            reasons.append(_lack(shortfalls[-1], _where(state, lacking)))
    return "; ".join(reasons) or "other pods need the same nodes", tuple(shortfalls)


def constraint_remedy(state: ClusterState, pod_class: PodClass) -> str:
    """For a pod that a rule keeps out, and no lack of room."""
    labelled = state.table.selected(pod_class.shape.constraints)
    for rule in rules_for(state, pod_class):
        labelled = (
            labelled & rule.labelled if isinstance(rule, PodAffinity | TopologySpread) else labelled
        )
    if not labelled.any() and all(node.hypothetical for node in state.table.nodes):
        return "A --node has no such label: give Node objects that have it with --cluster."
    return "Relax that constraint, or add nodes that meet it."


def _lack(short: Shortfall, where: str) -> str:
    name = short.resource
    if name == "pods":
        return f"no pod slot is free ({where})"
    return (
        f"it needs {describe_amount(name, short.needed)} and at most "
        f"{format_amount(name, short.free)} is free, {format_amount(name, short.short)} short "
        f"({where})"
    )


def _where(state: ClusterState, nodes: Mask) -> str:
    count = int(np.count_nonzero(nodes))
    return state.table.nodes[int(nodes.argmax())].name if count == 1 else plural(count, "node")


def _filters(state: ClusterState, pod_class: PodClass) -> Iterator[tuple[str, Mask]]:
    table, constraints = state.table, pod_class.shape.constraints
    selected, tolerated = table.selected(constraints), table.tolerated(constraints)
    yield f"{_selection(constraints)} does not match", selected
    repelled = (table.nodes[node] for node in np.flatnonzero(selected & ~tolerated).tolist())
    taints = Counter(repelling_taint(constraints, node) for node in repelled)
    words = {CORDON: "cordoned", NOT_READY: "not ready"}
    causes = (words.get(taint, f"untolerated taint {taint}") for taint in taints if taint)
    yield some(causes), tolerated
    yield "the nodeSelector of its RuntimeClass does not match", table.with_runtime(pod_class)
    yield "its volume is on other nodes", table.near_volumes(pod_class)
    for rule in rules_for(state, pod_class):
        if isinstance(rule, PodAffinity | TopologySpread):
            yield f"{rule.reason}, a label that is missing", rule.labelled
        yield rule.reason, rule.allowed()


def _selection(constraints: Constraints) -> str:
    if constraints.node_name:
        return f"nodeName {constraints.node_name}"
    pairs = ",".join(f"{r.key}={r.values[0]}" for r in constraints.node_selector)
    parts = [f"nodeSelector {pairs}"] if pairs else []
    return " or ".join(parts + ["node affinity"] * (constraints.node_affinity is not None))
