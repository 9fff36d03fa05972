"""The pods that wait for a node, and those that their controllers have not created."""

from collections.abc import Iterator
from typing import NamedTuple

from kuberoom.model.cluster import Snapshot
from kuberoom.model.pod import Pod
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.setup import Member, Setup


class Waiting(NamedTuple):
    """Pods that the scheduler cannot tell apart. Those not created are not among `pods`."""

    group: PodGroup
    pods: list[Pod]


def hides_pending_pods(snapshot: Snapshot) -> bool:
    """Describe text, for one, lists only the pods that have a node."""
    is_described = any(node.approximate for node in snapshot.nodes)
    is_partial = is_described or snapshot.coverage.of("pods") != "listed"
    return is_partial and all(pod.node for pod in snapshot.pods)


def pods_of(setup: Setup, member: Member) -> list[Pod]:
    installed = setup.installed[member.workload]
    return [pod for pod in (installed.pods if installed else ()) if not pod.deleted]


def pending(setup: Setup, member: Member) -> Iterator[Waiting]:
    """As they were created, which may be from an earlier template."""
    alike: dict[object, list[Pod]] = {}
    for pod in pods_of(setup, member):
        if not (pod.node or is_nominated(setup, pod)):
            key = id(pod.shape), pod.claims, bool(pod.unschedulable), *pod.labels.items()
            alike.setdefault(key, []).append(pod)
    for pods in alike.values():
        pod_class = setup.listed_class(member.workload, pods[0], judged=True)
        yield Waiting(PodGroup(pod_class, len(pods)), pods)


def is_nominated(setup: Setup, pod: Pod) -> bool:
    return not pod.node and pod.nominated in setup.table.position


def uncreated(setup: Setup, member: Member) -> PodGroup:
    """The pods that its controller lacks. One that reports a failure lacks at least one."""
    workload, pods = member.workload, pods_of(setup, member)
    wanted = workload.replicas
    if workload.from_pods or workload.derived or workload.behaviour == "cronjob":
        wanted = 0
    elif workload.behaviour == "daemonset":
        wanted = int(setup.daemon_nodes(member.current).sum())
    elif workload.behaviour == "job" and (pods or (workload.batch and workload.batch.suspended)):
        wanted = 0
    return PodGroup(_next_class(member), max(wanted - len(pods), int(workload.cannot_create)))


def _next_class(member: Member) -> PodClass:
    """A StatefulSet's next pod has the claims of its ordinal."""
    return next((g.pod_class for g in reversed(member.missing) if g.pods), member.current)


def awaited(setup: Setup, member: Member) -> Pod | None:
    """The pod that an ordered StatefulSet waits for before it creates the next."""
    workload = member.workload
    if workload.behaviour != "statefulset" or workload.parallel:
        return None
    return next((pod for pod in pods_of(setup, member) if not (pod.node and pod.ready)), None)
