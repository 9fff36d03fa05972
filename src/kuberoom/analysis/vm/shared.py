"""Nodes that share one machine, and the most that their pods can have together."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from kuberoom.analysis.nodes.machines import machine_requests
from kuberoom.analysis.vm.evidence import Size, capacity, machine_size
from kuberoom.analysis.vm.settings import TopologySettings
from kuberoom.model.cluster import Machine, Node, Snapshot
from kuberoom.model.report import Finding, plural, some
from kuberoom.model.resources import Resources, describe_amount
from kuberoom.quantity import format_amount


def shared_machines(
    snapshot: Snapshot, vm: Resources | None, settings: TopologySettings
) -> Snapshot:
    """The snapshot with a finding for each shared machine, and the bounds that these set.

    A machine bounds only the resources that its nodes promise too much of, and appears twice
    where one bound is certain and another is not.
    """
    groups = _groups(snapshot.nodes, vm is not None)
    machines: list[Machine] = []
    findings = [_vm_unused()] if vm is not None and snapshot.nodes and not groups else []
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
    kept = (capacity(node).amount(name) - node.allocatable.amount(name) for node in nodes)
    daemons = sum(max(0, amount - reserve) for amount in kept)
    return max(0, usable - daemons, usable // len(nodes) if len(nodes) > 1 else 0)


def _shared(nodes: Sequence[Node], size: Mapping[str, Size]) -> Finding:
    over = [name for name, real in size.items() if _promised(nodes, name) > real.amount]
    multiples = ", and ".join(_multiple(nodes, name, size[name]) for name in ("cpu", "memory"))
    message = f"These {plural(len(nodes), 'node')} share one machine. They report {multiples}."
    subject = some(node.name for node in nodes)
    if not over:
        message += " Their allocatable adds up to no more than it has."
        return Finding("shared-machine", "info", subject, message, "Nothing to do.")
    remedy = "`kuberoom topology` gives the reservations that make allocatable honest."
    if not all(size[name].certain for name in over):
        message += " Node objects do not show whether they are capped."
        remedy = f"Give the machine's size with --vm. {remedy}"
    return Finding("shared-machine", "warning", subject, message, remedy)


def _multiple(nodes: Sequence[Node], name: str, real: Size) -> str:
    reported = sum(capacity(node).amount(name) for node in nodes)
    times = f"{round(reported / max(1, real.amount), 2):g}x"
    machine = format_amount(name, real.amount)
    against = f"{times} its {machine}" if real.certain else f"{times} the {machine} it surely has"
    return f"{describe_amount(name, reported)}, {against}" + f" ({real.source})" * bool(real.source)


def _overcommitted(snapshot: Snapshot) -> Iterator[Finding]:
    requested = machine_requests(snapshot, {})
    for machine in snapshot.machines:
        held = requested[machine.nodes].only(*machine.allocatable)
        if machine.certain and (excess := (held - machine.allocatable).positive()):
            yield Finding(
                "machine-overcommitted",
                "warning",
                some(machine.nodes),
                f"Their pods request {held.only(*excess)}, and the machine has "
                f"{machine.allocatable.only(*excess)} for them.",
                "Remove pods, or enlarge the machine.",
            )


def _vm_unused() -> Finding:
    message = (
        "Each node has a boot ID of its own, so none shares a machine and --vm bounds nothing."
    )
    return Finding("vm-unused", "warning", "--vm", message, "Leave it out.")
