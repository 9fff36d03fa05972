"""What deserves a warning in a workload, wherever it is looked at."""

from collections.abc import Iterable, Iterator

from kuberoom.findings.placement import PodRefused
from kuberoom.findings.volumes import MayMultiAttach
from kuberoom.findings.workloads import (
    NoRequests,
    ReplicasOutsideAutoscaler,
    SuspiciousQuantity,
    UnknownOverhead,
)
from kuberoom.kube.rules.volumes import Binder, holds_claims_while_rolling, is_local
from kuberoom.model.cluster import HOSTNAME, UnknownReason
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.report import Finding
from kuberoom.model.storage import Binding, Storage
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
            yield PodRefused(str(workload), workload.pod.refusals).finding("warning")


def unknown_request_reasons(workloads: Iterable[Workload]) -> Iterator[UnknownReason]:
    for workload in workloads:
        if name := workload.pod.unknown_runtime_class:
            yield UnknownReason(UnknownOverhead(str(workload), name).finding())


def volume_findings(workloads: Iterable[Workload], storage: Storage) -> Iterator[Finding]:
    """ReadWriteOnce claims that two pods need at once, unless the input shows that they can."""
    binder = Binder(storage, InputCoverage())
    for workload in workloads:
        if not (workload.claims and workload.resident and workload.replicas):
            continue
        most = workload.autoscaler.maximum if workload.autoscaler else workload.replicas
        is_shared = most != 1 or workload.behaviour == "daemonset"
        if (is_shared or holds_claims_while_rolling(workload)) and not _keeps_to_one_node(workload):
            bindings = (binder.named(workload.key.namespace, name) for name in workload.claims)
            if names := tuple(b.name for b in bindings if b.one_node_only and _may_part(b)):
                yield MayMultiAttach(workload.key, names, is_shared).finding()


def _may_part(binding: Binding) -> bool:
    return binding.attaches is not False and not (binding.volume and is_local(binding.volume))


def _keeps_to_one_node(workload: Workload) -> bool:
    rules = workload.pod.constraints
    return (
        bool(rules.node_name)
        or any(rule.key == HOSTNAME for rule in rules.node_selector)
        or any(term.topology_key == HOSTNAME for term in rules.affinity)
    )
