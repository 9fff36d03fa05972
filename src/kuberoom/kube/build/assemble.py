"""From a catalog of a cluster's objects to a snapshot."""

from collections.abc import Iterator, Mapping
from operator import itemgetter

from msgspec.structs import replace

from kuberoom.findings.inputs import (
    ApproximateRequests,
    NoAllocatable,
    NodesWithoutPods,
    PodsNotListed,
)
from kuberoom.kube.build.autoscalers import read_autoscalers, with_autoscalers
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.nodes import adopt_described_pods, read_nodes, requested_by_node
from kuberoom.kube.build.notes import noted_findings, noted_unknowns
from kuberoom.kube.build.pods import read_pods
from kuberoom.kube.build.policies import read_policies
from kuberoom.kube.build.workloads import read_workloads
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources

_NOTHING_SAID = InputCoverage()


def assemble_snapshot(
    catalog: Catalog, coverage: InputCoverage = _NOTHING_SAID, *, from_dumps: bool = True
) -> Snapshot:
    """A server vouches that a node with no pods has none. Dumps may have left them out."""
    described = adopt_described_pods(catalog)
    policies, members, nodes = read_policies(catalog), list(read_pods(catalog)), read_nodes(catalog)
    workloads = read_workloads(catalog, members, policies, installed=True)
    # A node that no kubelet has reported on was written by hand, and is as empty as it looks.
    occupied = {pod.node for pod, _ in members} | described.keys()
    empty = [node.name for node in nodes if node.kubelet_version and node.name not in occupied]
    suspect = empty if from_dumps else []
    if suspect and not any(node.name in occupied for node in nodes):
        coverage = replace(coverage, listed=coverage.listed - {"pods"}, pods_left_out=True)
    autoscalers = read_autoscalers(catalog)
    snapshot = Snapshot(
        tuple(nodes),
        tuple(map(itemgetter(0), members)),
        with_autoscalers(workloads, autoscalers),
        policies,
        coverage=coverage,
        autoscalers=autoscalers,
        unknowns=noted_unknowns(catalog),
    )
    if described:
        snapshot = replace(snapshot, nodes=tuple(_with_printed_totals(snapshot, described)))
    findings = (*_findings(snapshot, suspect), *noted_findings(catalog))
    return replace(snapshot, findings=findings)


def _with_printed_totals(
    snapshot: Snapshot, described: Mapping[str, Resources | None]
) -> Iterator[Node]:
    """Pod rows show only CPU and memory; the printed total also has GPUs and storage."""
    from_rows = requested_by_node(snapshot)
    for node in snapshot.nodes:
        if node.name in described:
            rest = (described[node.name] or Resources()) - from_rows[node.name]
            yield replace(node, approximate=True, other_requests=rest.positive())
        else:
            yield node


def _findings(snapshot: Snapshot, without_pods: list[str]) -> Iterator[Finding]:
    if snapshot.coverage.pods_left_out:
        yield PodsNotListed().finding()
    elif without_pods:
        yield NodesWithoutPods(without_pods).finding()
    if approximate := [node.name for node in snapshot.nodes if node.approximate]:
        yield ApproximateRequests(approximate).finding()
    for node in snapshot.nodes:
        if missing := [name for name in ("cpu", "memory", "pods") if name not in node.allocatable]:
            yield NoAllocatable(node.name, missing).finding()
