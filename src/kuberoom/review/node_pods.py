"""What is on each node, with pods that are alike counted together."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from kuberoom.model.cluster import Snapshot
from kuberoom.model.workload import WorkloadKey
from kuberoom.review.report import PodGroup


class NodePods(NamedTuple):
    """`counts` has, for each node, the number of pods by index into `groups`."""

    groups: tuple[PodGroup, ...]
    counts: Mapping[str, dict[int, int]]


def node_pods(snapshot: Snapshot) -> NodePods:
    """The pods that the scheduler counts, whichever namespace is reviewed."""
    owners = {pod: workload.key for workload in snapshot.workloads for pod in workload.pods}
    names = {node.name for node in snapshot.nodes}
    indexes: dict[tuple[WorkloadKey, int, int], int] = {}
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for pod in snapshot.pods:
        if pod.holds_room and pod.node in names:
            key = owners.get(pod) or WorkloadKey("Pod", pod.namespace, pod.name)
            group = key, pod.requests.cpu, pod.requests.memory
            counts[pod.node][indexes.setdefault(group, len(indexes))] += 1
    return NodePods(
        tuple(PodGroup(*key, {"cpu": cpu, "memory": memory}) for key, cpu, memory in indexes),
        {name: dict(counts[name]) for name in names},
    )
