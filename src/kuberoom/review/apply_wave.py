"""The cluster as larger reservations leave it, for the last wave to be judged on."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.resources import Resources
from kuberoom.simulator.controllers.replacement import displaced, is_replaced
from kuberoom.simulator.events import EvictPods
from kuberoom.simulator.order import Order
from kuberoom.simulator.run import Run
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.export import as_snapshot
from kuberoom.simulator.state.setup import Setup


class Reserved(NamedTuple):
    """`drained` are the nodes that lose pods, and `overfull` those that are too full even so."""

    after: Snapshot
    drained: list[str]
    overfull: list[str]


def after_reserving(snapshot: Snapshot, taken: Mapping[str, Resources]) -> Reserved:
    """With less allocatable on these nodes. The pods that then have to move are Pending."""
    nodes = tuple(
        replace(node, allocatable=node.allocatable - taken[node.name])
        if node.name in taken
        else node
        for node in snapshot.nodes
    )
    smaller = replace(snapshot, nodes=nodes)
    setup = Setup(smaller, Release(policies=snapshot.policies))
    chosen = {index: node for index, node in enumerate(nodes) if node.name in taken}
    drained = [node.name for index, node in chosen.items() if _excess(setup.state, index)]
    evictions = [eviction for index in chosen for eviction in _to_evict(setup.state, index)]
    run = Run(setup.state, Order(0)).apply([EvictPods(evictions)])
    run.controllers.replace_and_retire_pods()
    overfull = [
        node.name
        for index, node in chosen.items()
        if _excess(run.state, index) or any(node.allocatable.amount(n) <= 0 for n in RESOURCES)
    ]
    return Reserved(as_snapshot(smaller, setup, run.state), drained, overfull)


def _excess(state: ClusterState, node: int) -> Resources:
    free = zip(state.table.resources, state.free[:, node].tolist(), strict=True)
    return Resources({name: -amount for name, amount in free}).only(*RESOURCES).positive()


def _to_evict(state: ClusterState, node: int) -> Iterator[Eviction]:
    """The smallest pods that can move, until the rest fit."""
    excess = _excess(state, node)
    pods = {group.pod_class: group.pods for group in displaced(state, node)} if excess else {}
    movable = filter(is_replaced, pods)
    for pod_class in sorted(movable, key=lambda one: (one.requests.cpu, one.requests.memory)):
        for _ in range(pods[pod_class]):
            if pod_class.requests.only(*excess).positive():
                excess = (excess - pod_class.requests).positive()
                yield Eviction(pod_class, node, 1)
