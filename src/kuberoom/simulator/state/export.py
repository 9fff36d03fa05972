"""A simulated cluster as a snapshot, for a later question to start from."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.model.cluster import Snapshot
from kuberoom.model.pod import Pod
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.setup import Setup
from kuberoom.simulator.state.volumes import without_volumes


def as_snapshot(snapshot: Snapshot, setup: Setup, state: ClusterState) -> Snapshot:
    """The snapshot that `setup` was made from, with its pods where `state` has them."""
    waiting: Counter[PodClass] = Counter()
    for group in state.pending:
        waiting[group.pod_class] += group.pods
    touched = state.changed_classes() | waiting.keys()
    for node in (~state.alive).nonzero()[0].tolist():
        touched.update(state.pods_on(node))
    classes: dict[object, list[PodClass]] = {m.workload.key: [] for m in setup.judged}
    for pod_class in filter(touched.__contains__, state.index.pod_classes):
        classes.setdefault(pod_class.workload.key, []).append(pod_class)
    members = {member.workload.key: member for member in setup.members}
    workloads, gone, new = [], set[Pod](), list[Pod]()
    for old in snapshot.workloads:
        if old.key not in classes:
            workloads.append(old)
            continue
        member, changed = members[old.key], classes[old.key]
        names = {pod.name for pod_class in changed for pod in pod_class.pods}
        # The judged workloads' Pending pods were queued, and so are among the changed ones.
        queued = member.judged and old.resident
        kept = [p for p in old.pods if p.name not in names and (p.node or not queued)]
        made = [p for n, one in enumerate(changed) for p in _pods(state, one, waiting[one], n)]
        gone |= set(old.pods).difference(kept)
        new += made
        workloads.append(replace(member.workload, pods=(*kept, *made)))
    # A quota with no status has its usage counted from the pods.
    quotas = tuple(replace(quota, used=None) for quota in snapshot.policies.quotas)
    return replace(
        snapshot,
        nodes=tuple(n for n, alive in zip(state.table.nodes, state.alive, strict=True) if alive),
        pods=(*(pod for pod in snapshot.pods if pod not in gone), *new),
        workloads=tuple(workloads),
        policies=replace(snapshot.policies, quotas=quotas),
    )


def _pods(state: ClusterState, pod_class: PodClass, waiting: int, serial: int) -> Iterator[Pod]:
    """The listed pods that are still in place, then new ones for the rest."""
    left = Counter[str]()
    for node, pods in sorted(state.spots(pod_class).items()):
        left[state.table.nodes[node].name] = pods * bool(state.alive[node])
    left[""] = waiting
    for pod in pod_class.pods:
        if left[pod.node] > 0:
            left[pod.node] -= 1
            yield pod
    for number, name in enumerate(left.elements()):
        yield Pod(
            pod_class.namespace,
            f"{pod_class.workload.key.name}-{name}-new{serial}x{number}",
            pod_class.labels,
            pod_class.shape,
            without_volumes(pod_class.requests),
            name,
            "Running" if name else "Pending",
            claims=pod_class.claims,
            ready=bool(name),
        )
