"""Pods that the scheduler cannot tell apart, and groups of them that wait for a node."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kuberoom.model.constraints import Labels
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.storage import Binding
from kuberoom.model.workload import Workload

REVISION_LABELS = ("pod-template-hash", "controller-revision-hash")
ROLLOUT_HASH = "rollouts-pod-template-hash"

Mask = NDArray[np.bool_]
"""One flag for each node."""

Spots = Mapping[int, int]
"""How many pods are on each node, by the node's position."""


class PodClass(Struct, frozen=True, eq=False):
    """Any number of identical pods of one workload. `pods` are those that the input lists.

    `nominated` pods are Pending, and hold room on their node until a higher priority takes it.
    Pods that are not `required` may be left without a node, and fail nothing.
    """

    workload: Workload
    namespace: str
    labels: Labels
    shape: PodShape
    requests: Resources
    claims: tuple[str, ...] = ()
    terminating: bool = False
    nominated: bool = False
    required: bool = True
    pods: list[Pod] = []
    volumes: tuple[Binding, ...] = ()
    # What quotas charge for the claims that are made for each pod.
    new_claims: Resources = NOTHING

    @property
    def revision(self) -> tuple[int, str]:
        """What default spreading groups by: the controller, and a Deployment's revision."""
        return id(self.workload), self.labels.get(REVISION_LABELS[0], "")

    @property
    def gets_tied(self) -> bool:
        """Whether a volume that is yet to be bound will keep its pod near its first node."""
        return any(binding.topology_keys for binding in self.volumes)

    def __str__(self) -> str:
        return str(self.workload)


class PodGroup(NamedTuple):
    """Pods to be placed. With `each`, one goes to each of those nodes, as for a DaemonSet.

    `home` is where they can stay, having only shrunk. A proof takes pods with `allowed` to be
    running already, on any of those nodes, so that only their size matters.
    """

    pod_class: PodClass
    pods: int
    each: Mask | None = None
    home: Spots | None = None
    allowed: Mask | None = None


def one_on_each(pod_class: PodClass, nodes: Mask) -> PodGroup:
    return PodGroup(pod_class, int(np.count_nonzero(nodes)), nodes)


def stays_on_its_node(pod_class: PodClass, node_name: str) -> bool:
    """Daemons, static pods and pods that name the node. They go down with it."""
    workload = pod_class.workload
    if workload.key.kind == "Pod" and workload.key.name.endswith(f"-{node_name}"):
        return True
    named = pod_class.shape.constraints.node_name or workload.pod.constraints.node_name
    return workload.behaviour == "daemonset" or bool(named)
