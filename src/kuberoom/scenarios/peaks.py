"""How many pods each workload has at rest and at its peaks, before any are placed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kuberoom.kube.rules.rollout import pace
from kuberoom.kube.rules.selectors import is_eligible
from kuberoom.model.cluster import Node
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload


class Replicas(NamedTuple):
    """So many pods of one workload."""

    workload: Workload
    pods: int


Load = list[Replicas]


def total_requests(load: Iterable[Replicas]) -> Resources:
    return Resources.weighted((workload.pod.resources.requests, pods) for workload, pods in load)


def total_limits(load: Iterable[Replicas]) -> Resources:
    return Resources.weighted((workload.pod.resources.limits, pods) for workload, pods in load)


def pods_at_rest(workload: Workload, nodes: Sequence[Node]) -> int:
    """A DaemonSet counts once for each eligible node, or once when there are no nodes."""
    if workload.behaviour != "daemonset":
        return workload.replicas
    if workload.from_pods:
        return len(workload.pods)
    if not nodes:
        return workload.replicas
    return workload.replicas * sum(is_eligible(workload.pod.constraints, node) for node in nodes)


def steady_load(workloads: Iterable[Workload], nodes: Sequence[Node] = ()) -> Load:
    return [Replicas(w, pods_at_rest(w, nodes)) for w in workloads if w.resident]


def surge_load(workloads: Iterable[Workload], nodes: Sequence[Node] = ()) -> Load:
    """The pods that upgrades add to the steady ones. Terminating pods come on top of these."""
    surges = (Replicas(w, pace(w, pods).surge) for w, pods in steady_load(workloads, nodes))
    return [group for group in surges if group.pods]


def hook_stages(
    workloads: Iterable[Workload], phase: str, nodes: Sequence[Node] = ()
) -> tuple[list[Load], Load]:
    """What runs at each step of a Helm phase such as "pre-upgrade", and what the phase leaves.

    Helm runs hooks one at a time, and Argo CD a wave at a time. Both wait for Jobs and Pods; any
    other hook keeps running. Those that stay for good are steady, except before the install.
    """
    first = phase == "pre-install"
    found = ((w.hook or (w.created_by if first else None), w) for w in workloads)
    hooks = [(hook, w) for hook, w in found if hook and phase in hook.phases]
    waves: dict[int, Load] = {}
    stages: list[Load] = []
    running: Load = []
    left: Load = []
    for hook, workload in sorted(hooks, key=lambda pair: (pair[0].weight, pair[1].key.name)):
        group = Replicas(workload, pods_at_rest(workload, nodes))
        if workload.ends:
            wave = waves.setdefault(hook.weight, []) if hook.tool == "Argo CD" else []
            wave.append(group)
            stages.append([*running, *wave])
        elif workload.batch is None:
            running.append(group)
            stages.append(list(running))
            if "hook-succeeded" not in hook.delete_policies:
                left.append(group)
    return stages, left


def rollout_stages(workloads: Sequence[Workload], nodes: Sequence[Node] = ()) -> Iterator[Load]:
    """What an upgrade adds to steady at each step: pre-hooks, then the surge with post-hooks."""
    before, left = hook_stages(workloads, "pre-upgrade", nodes)
    after, _ = hook_stages(workloads, "post-upgrade", nodes)
    surge = surge_load(workloads, nodes)
    yield from before
    for hooks in after or [[]]:
        yield [*surge, *(group for group in left if group not in hooks), *hooks]


def autoscale_load(workloads: Iterable[Workload]) -> Load:
    """The pods between each workload's replicas and its autoscaler's ceiling, where it has one."""
    return [
        Replicas(w, w.autoscaler.maximum - w.replicas)
        for w in workloads
        if w.autoscaler and w.autoscaler.maximum is not None and w.autoscaler.maximum > w.replicas
    ]


def without_ceiling(workloads: Iterable[Workload]) -> list[Workload]:
    return [w for w in workloads if w.autoscaler and w.autoscaler.maximum is None]
