"""Whether a reservation can go onto running nodes without overcommitting them."""

from collections.abc import Iterator, Mapping

from kuberoom.findings.inputs import ApproximateRequests
from kuberoom.findings.machines import SharedMachine
from kuberoom.findings.reservations import (
    AlreadyWithheld,
    ReservationExceedsNode,
    ReservationUnsafe,
    SafetyNotChecked,
)
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.kube.kubelet.allocatable import RESERVED, waterfall
from kuberoom.kube.kubelet.config import KubeletConfig, Values, merge_patch
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.report import Finding, Record, Verdict
from kuberoom.model.resources import NOTHING, Amounts, Resources, unknown_amounts

_PASSED_ON = {ApproximateRequests.code, SharedMachine.code}


class NodeSafety(Record, frozen=True):
    """`allocatable` is what the node would have. `to_free` must leave it first."""

    name: str
    verdict: Verdict
    allocatable: Amounts
    requested: Amounts
    to_free: Amounts


def check_nodes(
    snapshot: Snapshot, values: Values, configz: Mapping[str, Values]
) -> tuple[tuple[NodeSafety, ...], list[Finding]]:
    """Each node with `values` laid over its present settings, which `configz` holds if known."""
    requests = requested_by_node(snapshot)
    seen = snapshot.coverage.pods_known
    rows, findings = [], list(_input_findings(snapshot, seen))
    for node in snapshot.nodes:
        present = configz.get(node.name, {"evictionHard": node.eviction_hard})
        config = KubeletConfig.of(merge_patch(present, values))
        hidden = NOTHING if node.name in configz else _might_stay(node, config)
        row, finding = _check(node, requests[node.name], config, hidden, seen)
        rows.append(row)
        findings += filter(None, [finding])
    return tuple(rows), findings


def _might_stay(node: Node, config: KubeletConfig) -> Resources:
    """What the node withholds now, of each resource that `config` does not set in both maps."""
    both = config.kube_reserved.keys() & config.system_reserved.keys()
    withheld = node.size - node.allocatable
    return withheld.only(*(name for name in RESERVED if name not in both))


def _check(
    node: Node, requested: Resources, config: KubeletConfig, hidden: Resources, seen: bool
) -> tuple[NodeSafety, Finding | None]:
    steps = waterfall(node.size, config)
    names = [name for name in RESERVED if name in steps.capacity]
    after, requested = steps.allocatable.only(*names), requested.only(*names)
    excess = (requested - after).positive()
    finding = None
    if beyond := (steps.withheld - steps.capacity).positive():
        finding = ReservationExceedsNode(node.name, beyond).finding()
    elif excess:
        finding = ReservationUnsafe(
            node.name, steps.withheld.only(*excess), after.only(*excess), requested.only(*excess)
        ).finding()
    elif possible_excess := (requested + hidden - after).positive().only(*requested.positive()):
        finding = AlreadyWithheld(
            node.name, hidden.only(*possible_excess), possible_excess
        ).finding()
    failed = finding is not None and finding.severity == "error"
    known = seen or bool(excess)
    row = NodeSafety(
        node.name,
        "fail" if failed else "pass" if seen and not finding else "unknown",
        after.amounts(),
        requested.amounts() if known else unknown_amounts(),
        excess.amounts() if known else unknown_amounts(),
    )
    return row, finding


def _input_findings(snapshot: Snapshot, seen: bool) -> Iterator[Finding]:
    if (lacks_nodes := "nodes" in snapshot.coverage.refused) or not seen:
        yield SafetyNotChecked("nodes" if lacks_nodes else "pods").finding()
    yield from (finding for finding in snapshot.findings if finding.code in _PASSED_ON)
