"""The `topology` report: how many nodes a VM hosts, and what keeps them honest."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from kuberoom.analysis.vm.daemons import Daemons
from kuberoom.analysis.vm.split import VmSplit
from kuberoom.findings.machines import CpuShared, FewerNodes, NodeBelowMinimum, VmTooSmall
from kuberoom.kube.kubelet.allocatable import Waterfall
from kuberoom.model.report import (
    Basis,
    Derivation,
    Finding,
    Record,
    Report,
    Step,
    by_severity,
    plural,
)
from kuberoom.model.resources import Amounts, Resources


class NodeReservation(Record, frozen=True):
    """What each node's kubelet must reserve, and what it then offers to pods."""

    capacity: Amounts
    kube_reserved: Amounts
    system_reserved: Amounts
    eviction_hard: Amounts
    allocatable: Amounts


class TopologyReport(Report, frozen=True):
    """`configurations` holds the text of each form, and is empty unless the VM is viable."""

    kind: ClassVar[str] = "Topology"

    nodes: int
    node_memory_cap: int
    cpu_honest: bool
    viable: bool
    wanted: int
    vm: Amounts
    vm_reserve: int
    node_minimum: Amounts
    smallest_vm: Amounts
    k3d_memory_limit: int
    platform: str | None
    capped: NodeReservation
    uncapped: NodeReservation
    configurations: dict[str, str] = {}


def node_of(split: VmSplit, daemons: Daemons, *, capped: bool) -> Waterfall:
    """One node under its reservations. Capped or not, its allocatable is the same."""
    memory = split.share.memory if capped else split.vm.memory
    return daemons.on(Resources(cpu=split.vm.cpu, memory=memory), split.withheld(capped=capped))


def topology_report(
    split: VmSplit,
    daemons: Daemons,
    *,
    least_share: Resources,
    vm_basis: Basis,
    reserve_basis: Basis,
    minimum_steps: Sequence[Step],
    findings: Sequence[Finding] = (),
    explain: bool = False,
) -> TopologyReport:
    """`least_share` is the least of the VM that a node needs, with its reservations."""
    node = node_of(split, daemons, capped=True)
    found = by_severity([*_findings(split, node, least_share), *findings])
    explanations = (
        _explain(split, daemons, vm_basis, reserve_basis, minimum_steps) if explain else ()
    )
    return TopologyReport(
        verdict="fail" if any(f.severity == "error" for f in found) else "pass",
        findings=found,
        explanations=tuple(explanations),
        nodes=split.nodes,
        node_memory_cap=split.cap,
        cpu_honest=split.nodes == 1,
        viable=split.viable,
        wanted=split.wanted,
        vm=split.vm.amounts(),
        vm_reserve=split.vm_reserve,
        node_minimum=split.minimum.amounts(),
        smallest_vm=split.vm_for(1, least_share).amounts(),
        k3d_memory_limit=split.k3d_limit,
        platform=daemons.platform or None,
        capped=_reservation(node),
        uncapped=_reservation(node_of(split, daemons, capped=False)),
    )


def _reservation(node: Waterfall) -> NodeReservation:
    parts = (node.kube_reserved, node.system_reserved, node.eviction_hard)
    return NodeReservation(*(p.amounts() for p in (node.capacity, *parts, node.allocatable)))


def fewer_nodes(split: VmSplit, least_share: Resources, flag: str) -> Iterator[Finding]:
    """`flag` is the one that makes the node minimum smaller."""
    if split.nodes < split.wanted:
        needed = split.vm_for(split.wanted, least_share)
        yield FewerNodes(split.nodes, split.wanted, split.vm, needed, flag).finding()


def _findings(split: VmSplit, node: Waterfall, least_share: Resources) -> Iterator[Finding]:
    minimum = split.minimum.only("cpu", "memory")
    if not split.viable:
        needed, advised = split.vm_for(1, least_share), split.advised_vm(1, least_share)
        yield VmTooSmall(split.vm, needed, least_share, split.vm_reserve, advised).finding()
        return
    yield from fewer_nodes(split, least_share, "--node-minimum")
    left = node.allocatable
    if left.cpu < minimum.cpu or left.memory < minimum.memory:
        yield NodeBelowMinimum(split.nodes, left, minimum).finding(
            "warning" if left.cpu and left.memory else "error"
        )
    if split.nodes > 1:
        yield CpuShared(split.nodes, split.vm.cpu).finding()


def _explain(
    split: VmSplit,
    daemons: Daemons,
    vm_basis: Basis,
    reserve_basis: Basis,
    minimum_steps: Sequence[Step],
) -> Iterator[Derivation]:
    usable = Step("usable", {"memory": split.usable})
    yield Derivation(
        "usable",
        usable.amounts,
        (
            Step("the VM", split.vm.amounts(), vm_basis),
            Step("minus the VM reserve", {"memory": split.vm_reserve}, reserve_basis),
        ),
    )
    yield Derivation("node minimum", split.minimum.amounts(), tuple(minimum_steps))
    rule = f"max(1, min({split.wanted} wanted, {split.usable} // {split.minimum.memory}))"
    yield Derivation(plural(split.nodes, "node"), None, (Step(rule),))
    yield Derivation("cap", {"memory": split.cap}, (usable, Step(f"// {split.nodes}")))
    correction = "cap // 1024 x 1000, since k3d divides by 1000 and the kubelet multiplies by 1024"
    yield Derivation("k3d limit", {"memory": split.k3d_limit}, (Step(correction),))
    for label, capped in (("capped", True), ("uncapped", False)):
        node = node_of(split, daemons, capped=capped)
        others = "other nodes' shares" + ("" if capped else " and the VM reserve")
        steps = [
            Step("capacity", node.capacity.amounts(), vm_basis),
            Step(f"minus the {others}", split.withheld(capped=capped).amounts()),
        ]
        if daemons.platform:
            own = f"minus the reservation of {daemons.platform}"
            steps.append(Step(own, daemons.total.amounts(), daemons.basis))
        yield Derivation(f"allocatable, {label}", node.allocatable.amounts(), tuple(steps))
