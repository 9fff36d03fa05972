"""The pods on each node, with their requests, limits and use."""

from collections import defaultdict

from kuberoom.model.cluster import Snapshot
from kuberoom.model.current_use import CurrentUse
from kuberoom.model.pod import Pod, Role
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts


class ContainerRoom(Record, frozen=True):
    name: str
    role: Role
    requested: Amounts
    limits: Amounts
    used: Amounts | None


class PodRoom(Record, frozen=True):
    """`limits` sums those that are stated."""

    namespace: str
    name: str
    requested: Amounts
    limits: Amounts
    used: Amounts | None
    containers: tuple[ContainerRoom, ...] | None


def pods_by_node(snapshot: Snapshot) -> dict[str, list[Pod]]:
    pods: dict[str, list[Pod]] = defaultdict(list)
    for pod in snapshot.pods:
        if pod.holds_room:
            pods[pod.node].append(pod)
    return pods


def pod_room(pod: Pod, use: CurrentUse | None, *, with_containers: bool) -> PodRoom:
    keys = {c.name: (pod.namespace, pod.name, c.name) for c in pod.shape.containers}
    containers = (
        ContainerRoom(
            c.name,
            c.role,
            c.requests.amounts(),
            c.limits.amounts(),
            use.total([keys[c.name]]) if use else None,
        )
        for c in pod.shape.containers
    )
    running = (keys[c.name] for c in pod.shape.containers if c.role != "init")
    return PodRoom(
        pod.namespace,
        pod.name,
        pod.requests.amounts(),
        pod.shape.resources.limits.amounts(),
        use.total(running) if use else None,
        tuple(containers) if with_containers else None,
    )
