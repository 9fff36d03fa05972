"""StatefulSets and DaemonSets that wait for a pod or a node, however much room there is."""

from collections.abc import Iterator, Sequence

import numpy as np

from kuberoom.findings import controllers as facts
from kuberoom.findings.fact import Fact
from kuberoom.findings.placement import Cause, Obstacle
from kuberoom.kube.rules.rollout import pace
from kuberoom.model.pod import Pod
from kuberoom.scenarios.outcome import Outcome, failure, unknown
from kuberoom.simulator.events import CreatePods
from kuberoom.simulator.order import Order
from kuberoom.simulator.proof.refute import without
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.controller_labels import ordinal_of, ordinals
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.setup import Member, Setup

# A container that waits for one of these reasons is on its way.
_STARTING = {"", "ContainerCreating", "PodInitializing"}


def despite(found: Outcome, waits: Sequence[Fact]) -> Outcome:
    """The outcome of placing, once these are taken into account."""
    if not waits or found.verdict == "fail":
        return found
    if obstacles := [fact for fact in waits if isinstance(fact, Obstacle)]:
        return failure(obstacles)
    if found.verdict == "pass" and (causes := [fact for fact in waits if isinstance(fact, Cause)]):
        return unknown(*causes)
    return found.with_findings(fact.finding() for fact in waits)


def steady_waits(setup: Setup) -> Iterator[Fact]:
    """What keeps a StatefulSet from ever having all its replicas."""
    for member in setup.judged:
        for pod in _stateful_pods(setup, member):
            node = setup.table.position.get(pod.node)
            if node is not None and setup.table.nodes[node].unreachable:
                yield facts.PodOnDeadNode(member.workload, pod.name, pod.node)
            elif pod in setup.outdated and _is_ordered(member):
                yield from _pending_pod(setup, member, pod)


def _pending_pod(setup: Setup, member: Member, pod: Pod) -> Iterator[Fact]:
    """Its siblings stay as they are, but the release's other pods may move out of its way."""
    pod_class = setup.outdated[pod]
    if _finds_node(setup.state, pod_class):
        return
    others = (m for m in setup.judged if m is not member and m.changed)
    roomiest = without(setup.state, [one for other in others for one in other.running])
    if _finds_node(roomiest, pod_class) or not setup.knows_pod_management:
        yield facts.MayWaitForPod(member.workload, pod.name, "Pending")
    else:
        why = rejection(setup.state, PodGroup(pod_class, 1))
        yield facts.WaitsForPendingPod(member.workload, pod.name, why)


def _finds_node(state: ClusterState, pod_class: PodClass) -> bool:
    run = Run(state, Order(0)).apply([CreatePods([PodGroup(pod_class, 1)])]).settle()
    return bool(run.state.count(pod_class))


def upgrade_waits(setup: Setup, rolling: Sequence[Member]) -> Iterator[Fact]:
    sick = setup.table.mask(i for i, node in enumerate(setup.table.nodes) if not node.ready)
    for member in rolling:
        if _is_ordered(member):
            yield from _crashing_pod(setup, member)
        elif member.workload.behaviour == "daemonset" and sick.any():
            yield from _daemon_waits(setup, member, np.flatnonzero(sick).tolist())


def _crashing_pod(setup: Setup, member: Member) -> Iterator[Fact]:
    for pod in _stateful_pods(setup, member):
        reasons = (trouble.waiting for trouble in pod.troubles if trouble.waiting not in _STARTING)
        if not (pod.ready or pod.deleted) and (reason := next(reasons, None)):
            yield facts.MayWaitForPod(member.workload, pod.name, reason)
            return


def _daemon_waits(setup: Setup, member: Member, sick: list[int]) -> Iterator[Fact]:
    """A node counts as unavailable if it should have a pod or still has one, and none is ready."""
    workload, nodes = member.workload, setup.table.nodes
    if workload.strategy.type != "RollingUpdate":
        return
    wanted, pods = setup.daemon_nodes(member.current), _installed_pods(setup, member)
    holding, unready = {p.node for p in pods}, {p.node for p in pods if not p.ready}
    lost = [n for n in sick if nodes[n].unreachable and (wanted[n] or nodes[n].name in holding)]
    dead = tuple(nodes[n].name for n in lost)
    down = tuple(nodes[n].name for n in sick if n in lost or nodes[n].name in unready)
    surge, allowance = pace(workload, int(wanted.sum()))
    waits = not surge and wanted.sum() > wanted[lost].sum()
    if waits and len(dead) >= allowance and not workload.from_pods:
        yield facts.DaemonSetHeldUp(workload, dead, allowance)
    elif waits and len(down) >= allowance:
        yield facts.DaemonSetMayBeHeldUp(workload, down)
    elif wanted[lost].any():
        yield facts.DaemonSetSkipsNodes(workload, dead)


def _is_ordered(member: Member) -> bool:
    workload = member.workload
    rolls = workload.behaviour == "statefulset" and workload.strategy.type == "RollingUpdate"
    return rolls and not (workload.parallel or workload.from_pods or workload.derived)


def _installed_pods(setup: Setup, member: Member) -> Sequence[Pod]:
    installed = setup.installed[member.workload]
    return installed.pods if installed else ()


def _stateful_pods(setup: Setup, member: Member) -> list[Pod]:
    """Those of a StatefulSet that it is not scaling away."""
    workload = member.workload
    if workload.behaviour != "statefulset":
        return []
    pods = _installed_pods(setup, member)
    return [pod for pod in pods if ordinal_of(pod.name) in ordinals(workload)]
