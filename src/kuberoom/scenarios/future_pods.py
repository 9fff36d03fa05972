"""Pods that an autoscaler makes or enlarges later, held against nodes with nothing on them."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from kuberoom.findings import controllers as facts
from kuberoom.findings.fact import Fact
from kuberoom.kube.rules.vertical import largest_allowed, vertical_autoscaler
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.setup import Setup


def future_pod_facts(setup: Setup) -> Iterator[Fact]:
    state = setup.state
    empty = cache(lambda: ClusterState(state.table, state.index, {}, state.quotas))

    def has_node(pod_class: PodClass) -> bool:
        allowed = state.eligible(pod_class) & state.table.admitting(pod_class)
        return bool((allowed & empty().fits(pod_class)).any())

    for member in setup.judged:
        workload, pod_class = member.workload, member.current
        at_zero = workload.resident and not workload.replicas and not workload.from_pods
        if at_zero and workload.behaviour != "daemonset" and not has_node(pod_class):
            yield facts.FirstPodFitsNoNode(workload, rejection(empty(), PodGroup(pod_class, 1)))
        if scaler := vertical_autoscaler(workload, setup.policies):
            yield facts.ResizedByAutoscaler(workload, scaler.key)
            largest = largest_allowed(workload.pod, scaler).requests
            if has_node(pod_class) and not has_node(replace(pod_class, requests=largest)):
                yield facts.LargestPodFitsNoNode(workload, scaler.key, largest)
