"""What deserves a warning in a workload, wherever it is looked at."""

from collections.abc import Iterable, Iterator

from kuberoom.findings.workloads import (
    NoRequests,
    PodRefused,
    ReplicasOutsideAutoscaler,
    SuspiciousQuantity,
    UnknownOverhead,
)
from kuberoom.model.cluster import UnknownReason
from kuberoom.model.report import Finding
from kuberoom.model.workload import Workload
from kuberoom.quantity import MI


def request_findings(workloads: Iterable[Workload]) -> Iterator[Finding]:
    """Missing requests, and sizes or counts that are legal but surely not meant."""
    for workload in workloads:
        requests = workload.pod.requests
        missing = [name for name in ("cpu", "memory") if not requests.amount(name)]
        if missing and workload.replicas and not workload.hook:
            yield NoRequests(str(workload), missing).finding()
        if tiny := list(_tiny_memory(workload)):
            yield SuspiciousQuantity(str(workload), tiny).finding()
        yield from _outside_autoscaler(workload)


def _outside_autoscaler(workload: Workload) -> Iterator[Finding]:
    scaler, stated = workload.autoscaler, workload.overruled_replicas
    if scaler and stated is not None:
        fact = ReplicasOutsideAutoscaler(str(workload), stated, str(scaler.key), workload.replicas)
        yield fact.finding()


def _tiny_memory(workload: Workload) -> Iterator[tuple[str, int]]:
    for container in workload.pod.containers:
        for exact in {container.exact_requests.memory, container.exact_limits.memory}:
            if 0 < exact < MI * 1000 // 2:
                yield container.name, exact


def refusal_findings(workloads: Iterable[Workload]) -> Iterator[Finding]:
    for workload in workloads:
        if workload.pod.refusals:
            yield PodRefused(str(workload), workload.pod.refusals).finding()


def unknown_request_reasons(workloads: Iterable[Workload]) -> Iterator[UnknownReason]:
    for workload in workloads:
        if name := workload.pod.unknown_runtime_class:
            yield UnknownReason(UnknownOverhead(str(workload), name).finding())
