"""Nodes that share one machine, and the most that their pods can have together."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from kuberoom.analysis.nodes.machines import machine_requests
from kuberoom.analysis.vm.evidence import Size, machine_size
from kuberoom.analysis.vm.settings import TopologySettings
from kuberoom.findings.machines import MachineOvercommitted, ReportedSize, SharedMachine, VmUnused
from kuberoom.model.cluster import Machine, Node, Snapshot
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources


def shared_machines(
    snapshot: Snapshot, vm: Resources | None, settings: TopologySettings
) -> Snapshot:
    """The snapshot with a finding for each shared machine, and the bounds that these set.

    A machine bounds only the resources that its nodes promise too much of, and appears twice
    where one bound is certain and another is not.
    """
    groups = _groups(snapshot.nodes, vm is not None)
    machines: list[Machine] = []
    findings = [VmUnused().finding()] if vm is not None and snapshot.nodes and not groups else []
    for nodes in groups:
        size = machine_size(nodes, vm)
        machines += _bounds(nodes, size, settings.vm_reserve)
        if len(nodes) > 1:
            findings.append(_shared(nodes, size))
    snapshot = replace(snapshot, machines=tuple(machines))
    return replace(snapshot, findings=(*snapshot.findings, *findings, *_overcommitted(snapshot)))


def _groups(nodes: Sequence[Node], vm_given: bool) -> list[Sequence[Node]]:
    by_boot: dict[str, list[Node]] = {}
    for node in nodes:
        if node.boot_id:
            by_boot.setdefault(node.boot_id, []).append(node)
    # A node that is down may still carry the ID of an earlier boot.
    if vm_given and nodes and len({n.boot_id for n in nodes if n.boot_id and n.ready}) <= 1:
        return [nodes]
    return [group for group in by_boot.values() if len(group) > 1]


def _bounds(nodes: Sequence[Node], size: Mapping[str, Size], vm_reserve: int) -> Iterator[Machine]:
    bounds: dict[bool, dict[str, int]] = {}
    for name, real in size.items():
        bound = _bound(nodes, name, real, vm_reserve if name == "memory" else 0)
        if bound < _promised(nodes, name):
            bounds.setdefault(real.certain, {})[name] = bound
    names = tuple(node.name for node in nodes)
    yield from (Machine(names, Resources(amounts), certain) for certain, amounts in bounds.items())


def _promised(nodes: Sequence[Node], name: str) -> int:
    return sum(node.allocatable.amount(name) for node in nodes)


def _bound(nodes: Sequence[Node], name: str, real: Size, reserve: int) -> int:
    """The machine, less the VM reserve and each node's daemons."""
    usable = max(0, real.amount - reserve) if real.certain else real.amount
    # Reservations that keep the sum within the machine stand for the other nodes' shares.
    if _promised(nodes, name) <= real.amount:
        return usable
    if not real.certain:
        return max(node.allocatable.amount(name) for node in nodes)
    # Each reservation may hold the VM reserve, which is charged once, or part of another's share.
    kept = (node.size.amount(name) - node.allocatable.amount(name) for node in nodes)
    daemons = sum(max(0, amount - reserve) for amount in kept)
    return max(0, usable - daemons, usable // len(nodes) if len(nodes) > 1 else 0)


def _shared(nodes: Sequence[Node], size: Mapping[str, Size]) -> Finding:
    over = {
        name: real.certain for name, real in size.items() if _promised(nodes, name) > real.amount
    }
    sizes = [_reported(nodes, name, size[name]) for name in ("cpu", "memory")]
    shared = SharedMachine([node.name for node in nodes], sizes, over)
    return shared.finding("warning" if over else "info")


def _reported(nodes: Sequence[Node], name: str, real: Size) -> ReportedSize:
    reported = sum(node.size.amount(name) for node in nodes)
    return ReportedSize(name, reported, real.amount, real.certain, real.source)


def _overcommitted(snapshot: Snapshot) -> Iterator[Finding]:
    requested = machine_requests(snapshot, {})
    for machine in snapshot.machines:
        held = requested[machine.nodes].only(*machine.allocatable)
        if machine.certain and (excess := (held - machine.allocatable).positive()):
            yield MachineOvercommitted(
                machine.nodes, held.only(*excess), machine.allocatable.only(*excess)
            ).finding()
