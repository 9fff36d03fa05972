"""The pods under a disruption budget, summed up once so that an eviction need not recount them."""

from collections.abc import Iterable
from typing import NamedTuple

from kuberoom.model.workload import Workload
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.selection import Selection


class Scale(NamedTuple):
    """The replicas of some owners, and how many of the owners have no scale to read."""

    replicas: int
    lacking: int


def scale_of(owners: Iterable[Workload]) -> Scale:
    replicas = lacking = 0
    for owner in owners:
        replicas += 0 if owner.key.kind == "Pod" else owner.replicas
        lacking += bool(owner.batch) or owner.behaviour == "daemonset"
    return Scale(replicas, lacking)


class Covered:
    """`pods`, `unready`, `owners` and `scale` describe the pods that the input lists."""

    def __init__(self, classes: Selection) -> None:
        self.classes = classes
        # The same again, for a quick test of each group in a long queue.
        self.members = frozenset(classes)
        self.by_owner: dict[Workload, list[PodClass]] = {}
        for pod_class in classes:
            self.by_owner.setdefault(pod_class.workload, []).append(pod_class)
        self.pods = sum(len(pod_class.pods) for pod_class in classes)
        self.unready = [one for one in classes if not all(pod.ready for pod in one.pods)]
        self.owners = {one.workload for one in classes if any(pod.node for pod in one.pods)}
        self.scale = scale_of(self.owners)
