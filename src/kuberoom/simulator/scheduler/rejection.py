"""Why a pod has no node: the filter that each node fails first, with its figures."""

from collections.abc import Iterator

import numpy as np

from kuberoom.findings import rejections
from kuberoom.findings.rejections import Reason, Rejection, Where
from kuberoom.kube.rules.selectors import repelling_taint, tolerates
from kuberoom.model.shortfall import shortfall
from kuberoom.simulator.scheduler.filters import PodAffinity, TopologySpread, rules_for
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup


def rejection(state: ClusterState, group: PodGroup) -> Rejection:
    """Why the group's next pod has no node."""
    pod_class, table = group.pod_class, state.table
    left = state.alive.copy() if group.each is None else state.alive & group.each
    if not left.any():
        return Rejection((), has_nodes=False)
    reasons: list[tuple[Reason, Where]] = []
    for reason, allowed in _filters(state, pod_class):
        if (left & ~allowed).any():
            reasons.append((reason, where(state, left & ~allowed)))
        left &= allowed
    for row, wanted in enumerate(table.demand(pod_class.requests).tolist()):
        lacking = left & (state.free[row] < wanted)
        if wanted and lacking.any():
            name = table.resources[row]
            most = max(0, int(state.free[row, lacking].max()))
            short = shortfall(name, pod_class.requests[name], most, "node")
            reasons.append((rejections.Insufficient(short), where(state, lacking)))
    return Rejection(tuple(reasons))


def lacks_declared_label(state: ClusterState, pod_class: PodClass) -> bool:
    """Whether the pod needs a label that no node has, and all nodes were only declared."""
    labelled = state.table.selected(pod_class.shape.constraints)
    for rule in rules_for(state, pod_class):
        if isinstance(rule, PodAffinity | TopologySpread):
            labelled = labelled & rule.labelled
    return not labelled.any() and all(node.hypothetical for node in state.table.nodes)


def where(state: ClusterState, nodes: Mask) -> Where:
    return Where(int(np.count_nonzero(nodes)), state.table.nodes[int(nodes.argmax())].name)


def _filters(state: ClusterState, pod_class: PodClass) -> Iterator[tuple[Reason, Mask]]:
    table, constraints = state.table, pod_class.shape.constraints
    selected, tolerated = table.selected(constraints), table.tolerated(constraints)
    has_affinity = constraints.node_affinity is not None
    mismatch = rejections.NodeMismatch(
        constraints.node_name, constraints.node_selector, has_affinity
    )
    yield mismatch, selected
    for taint, nodes in state.added_taints.items():
        if not tolerates(constraints.tolerations, taint):
            yield rejections.UntoleratedTaints((taint,)), ~nodes
    repelled = (table.nodes[node] for node in np.flatnonzero(selected & ~tolerated).tolist())
    taints = dict.fromkeys(repelling_taint(constraints, node) for node in repelled)
    yield rejections.UntoleratedTaints(tuple(filter(None, taints))), tolerated
    yield from later_filters(state, pod_class)


def later_filters(state: ClusterState, pod_class: PodClass) -> Iterator[tuple[Reason, Mask]]:
    """All but node selection, taints and resources, each with the nodes that pass it."""
    table, constraints = state.table, pod_class.shape.constraints
    yield rejections.OtherSystem(constraints.operating_system), table.of_its_system(constraints)
    for binding in pod_class.volumes:
        yield from table.volume_filters(binding)
    yield rejections.VolumeNodeConflict(), state.near_new_volumes(pod_class)
    yield rejections.RuntimeClassMismatch(), table.admitting(pod_class)
    for rule in rules_for(state, pod_class):
        if isinstance(rule, PodAffinity | TopologySpread):
            yield rejections.MissingTopologyLabel(rule.reason), rule.labelled
        yield rule.reason, rule.allowed()
