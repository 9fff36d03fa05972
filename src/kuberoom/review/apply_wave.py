"""The cluster as a wave of changes leaves it, for the next wave to be judged on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.model.cluster import Snapshot
from kuberoom.model.pod import Pod
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.setup import Member, Setup


def after_release(snapshot: Snapshot, setup: Setup, state: ClusterState) -> Snapshot:
    """The judged workloads as they now are, with their new pods where `state` has them."""
    installed = {workload.key: workload for workload in snapshot.workloads}
    changed = []
    for member in setup.judged:
        workload = member.workload
        placed = list(_placed(member, setup, state))
        staying = _staying(member, installed[workload.key], setup, len(placed))
        changed.append(replace(workload, pods=(*staying, *placed)))
    return _with_workloads(snapshot, changed)


def _placed(member: Member, setup: Setup, state: ClusterState) -> Iterator[Pod]:
    workload = member.workload
    for pod_class in dict.fromkeys(group.pod_class for group in member.missing):
        for index, count in sorted(state.spots(pod_class).items()):
            node = setup.table.nodes[index].name
            for number in range(count):
                yield Pod(
                    pod_class.namespace,
                    f"{workload.key.name}-{node}-new{number}",
                    pod_class.labels,
                    workload.pod,
                    pod_class.requests,
                    node,
                    "Running",
                    claims=pod_class.claims,
                )


def _staying(member: Member, old: Workload, setup: Setup, placed: int) -> list[Pod]:
    if not member.workload.resident:
        return list(old.pods)
    bound = [pod for pod in old.pods if pod.node]
    if not member.changed:
        return bound
    here = [pod for pod in bound if pod.node in setup.table.position and not pod.deleted]
    untouched = [pod for pod in bound if pod.node not in setup.table.position or pod.deleted]
    # Under a partition, the lowest ordinals are the pods that were not replaced.
    kept = max(0, len(here) - placed) if old.strategy.partition else 0
    return [*untouched, *sorted(here, key=lambda pod: (len(pod.name), pod.name))[:kept]]


def after_reserving(
    snapshot: Snapshot, taken: Mapping[str, Resources]
) -> tuple[Snapshot, list[str], list[str]]:
    """With less allocatable on these nodes, and without the pods that then have to move.

    Also returns the nodes that lose pods, and those that are too full even so.
    """
    nodes = tuple(
        replace(node, allocatable=node.allocatable - taken[node.name])
        if node.name in taken
        else node
        for node in snapshot.nodes
    )
    movable: dict[str, list[Pod]] = defaultdict(list)
    for workload in snapshot.workloads:
        if workload.behaviour in {"deployment", "statefulset"} and not workload.from_pods:
            for pod in workload.pods:
                movable[pod.node].append(pod)
    requested, leaving = requested_by_node(snapshot), set[Pod]()
    drained, overfull = [], []
    for node in (node for node in nodes if node.name in taken):
        excess = (requested[node.name] - node.allocatable).only(*RESOURCES).positive()
        if excess:
            drained.append(node.name)
        for pod in sorted(movable[node.name], key=lambda p: (p.requests.cpu, p.requests.memory)):
            if pod.requests.only(*excess).positive():
                leaving.add(pod)
                excess = (excess - pod.requests).positive()
        if excess or any(node.allocatable.amount(name) <= 0 for name in RESOURCES):
            overfull.append(node.name)
    changed = (
        replace(workload, pods=tuple(pod for pod in workload.pods if pod not in leaving))
        for workload in snapshot.workloads
        if not leaving.isdisjoint(workload.pods)
    )
    return _with_workloads(replace(snapshot, nodes=nodes), changed), drained, overfull


def _with_workloads(snapshot: Snapshot, workloads: Iterable[Workload]) -> Snapshot:
    changed: dict[WorkloadKey, Workload] = {workload.key: workload for workload in workloads}
    if not changed:
        return snapshot
    old = {pod for w in snapshot.workloads if w.key in changed for pod in w.pods}
    new = (pod for workload in changed.values() for pod in workload.pods)
    # A quota with no status has its usage counted from the pods.
    quotas = tuple(replace(quota, used=None) for quota in snapshot.policies.quotas)
    return replace(
        snapshot,
        pods=(*(pod for pod in snapshot.pods if pod not in old), *new),
        workloads=tuple(changed.get(workload.key, workload) for workload in snapshot.workloads),
        policies=replace(snapshot.policies, quotas=quotas),
    )
