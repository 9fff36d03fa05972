"""What a proposal adds up to, for each namespace and each node."""

from collections import defaultdict
from collections.abc import Sequence

from kuberoom.analysis.rightsize.proposal import Change, Proposal
from kuberoom.analysis.rightsize.report import Effect
from kuberoom.analysis.rightsize.settings import RESOURCES
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import steady_load, total_requests


def _effect(name: str, current: Resources, change: Resources, node: Node | None = None) -> Effect:
    figures = (part.only(*RESOURCES).amounts() for part in (current, current + change, change))
    now, proposed, difference = figures
    allocatable = node.allocatable.only(*RESOURCES).amounts() if node else None
    return Effect(name, now, proposed, difference, allocatable)


def namespace_effects(proposal: Proposal, nodes: Sequence[Node]) -> tuple[Effect, ...]:
    """The steady requests of the workloads that were sized."""
    grouped: dict[str, list[tuple[Workload, Workload]]] = defaultdict(list)
    for now, then in zip(proposal.workloads, proposal.applied_to(proposal.workloads), strict=True):
        grouped[now.key.namespace].append((now, then))
    effects = []
    for name, pairs in sorted(grouped.items()):
        before, after = (
            total_requests(steady_load(side, nodes)) for side in zip(*pairs, strict=True)
        )
        effects.append(_effect(name, before, after - before))
    return tuple(effects)


def node_effects(snapshot: Snapshot, changes: Sequence[Change]) -> tuple[Effect, ...]:
    """As if each pod were replaced on the node that it is on."""
    if not snapshot.pods:
        return ()
    held: dict[str, list[Resources]] = defaultdict(list)
    for pod in snapshot.pods:
        if pod.holds_room:
            held[pod.node].append(pod.requests)
    moved: dict[str, list[Resources]] = defaultdict(list)
    for change in changes:
        for pod in change.current.pods:
            if pod.holds_room and not pod.deleted:
                moved[pod.node].append(change.proposed.pod.requests - pod.requests)
    return tuple(
        _effect(
            node.name,
            Resources.total([node.other_requests, *held[node.name]]),
            Resources.total(moved[node.name]),
            node,
        )
        for node in snapshot.nodes
    )
