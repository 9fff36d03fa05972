"""The largest job on the nodes of a cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.analysis.envelope.overhead import Overhead
from kuberoom.analysis.envelope.waterfall import (
    Deductions,
    EnvelopeReport,
    JobSize,
    Line,
    Notes,
    below_floor,
    envelope_report,
    rounded_down,
    total,
    viability,
)
from kuberoom.analysis.nodes.machines import machine_requests, machines_by_node
from kuberoom.analysis.vm.settings import Anchor
from kuberoom.findings.envelope import (
    EnvelopeUncertain,
    NodesSkipped,
    NodeTainted,
    NoPodSlot,
    OverheadExceeded,
    SmallNodes,
)
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.model.cluster import Machine, Node, Release, Snapshot
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources


class _Room(Struct, frozen=True):
    """What a node leaves for the job: for `sure`, and at `best` if it proves to be capped.

    `competing` is requested by the pods on it, or on its machine where that is the bound.
    """

    node: Node
    requested: Resources
    competing: Resources
    sure: Deductions
    best: Deductions


def cluster_envelope(
    snapshot: Snapshot, overhead: Overhead, job: JobSize, anchor: Anchor, notes: Notes
) -> EnvelopeReport:
    """One node's allocatable minus the overhead, within the machine that it is on."""
    notes, found = notes.plus(_skipped(snapshot.nodes)), []
    rooms = list(_rooms(snapshot, overhead))
    if not rooms:
        return _without_nodes(snapshot, overhead, job, anchor, notes)
    roomy = [room.node.name for room in rooms if not job.lacking(room.sure.left)]
    if anchor == "largest":
        rooms = [max(rooms, key=_size)]
    sure = _tightest([room.sure for room in rooms], job)
    best = _tightest([room.best for room in rooms], job)
    tightest = (min(rooms, key=lambda r: r.best.left.amount(name)).node for name in job.names)
    deciding = list(dict.fromkeys(tightest))
    viable = viability(job, sure, best, notes)
    figure_is_sure = rounded_down(sure, job).left == rounded_down(best, job).left
    names = [node.name for node in deciding]
    withheld = Resources.peak(n.size - n.allocatable for n in deciding)
    smallest = job.need + total(sure.charges[:-1]) + withheld
    if viable is False:
        bound = bool(best.charges[-1].amounts.only(*job.lacking(best.left)).positive())
        found += below_floor(best, job, SmallNodes(names, smallest.only(*job.names), bound, roomy))
    elif not figure_is_sure:
        left = rounded_down(sure, job).left
        left = Resources({name: max(0, left.amount(name)) for name in ("cpu", "memory")})
        found.append(EnvelopeUncertain(names, left).finding())
    if full := [room.node.name for room in rooms if _has_no_slot(room)]:
        viable = False
        found.append(NoPodSlot(full).finding())
    return envelope_report(
        _without_idle_bound(best),
        job,
        viable,
        notes.plus([*found, *(f for room in rooms for f in _node_findings(room, overhead))]),
        figure_is_sure=figure_is_sure,
        figure_is_known=viable is False
        or not (overhead.requests and "pods" in snapshot.coverage.refused),
        smallest=smallest,
        anchor=anchor,
        nodes=names,
    )


def without_replaced_pods(snapshot: Snapshot, releases: Iterable[Release]) -> Snapshot:
    """A workload that the cluster already has is replaced, so its pods are not charged twice.

    Of several releases only one will be installed, so that holds for those that all of them have.
    """
    keys = set.intersection(*({w.key for w in r.workloads if w.resident} for r in releases))
    gone = {pod for w in snapshot.workloads if {w.key, w.alias} & keys for pod in w.pods}
    return replace(snapshot, pods=tuple(pod for pod in snapshot.pods if pod not in gone))


def _rooms(snapshot: Snapshot, overhead: Overhead) -> Iterator[_Room]:
    requested, machines = requested_by_node(snapshot), machines_by_node(snapshot)
    on_machines = machine_requests(snapshot, requested)
    for node in snapshot.nodes:
        if not node.schedulable:
            continue
        taken = Line("already requested", requested[node.name], "measured")
        if "pods" in snapshot.coverage.refused:
            taken = Line("already requested, at least", taken.amounts)
        pods = [taken] * overhead.requests
        own = Deductions(
            Line("allocatable", node.allocatable, node.basis), (*pods, *overhead.lines)
        )
        under = machines.get(node.name, [])
        certain = [machine for machine in under if machine.certain]
        sure, best = (_within(own, ms, on_machines, overhead) for ms in (under, certain))
        shared = (on_machines[machine.nodes].only(*machine.allocatable) for machine in under)
        competing = Resources.peak([requested[node.name], *shared])
        yield _Room(node, requested[node.name], competing, sure, best)


def _within(
    own: Deductions,
    machines: Sequence[Machine],
    requested: Mapping[tuple[str, ...], Resources],
    overhead: Overhead,
) -> Deductions:
    """With a last charge: what the node has left but its machine does not."""
    beyond = []
    for machine in machines:
        pods = requested[machine.nodes] if overhead.requests else Resources()
        left = machine.allocatable - pods - total(overhead.lines)
        beyond.append((own.left - left).only(*machine.allocatable))
    return own.minus(Line("beyond the shared machine", Resources.peak(beyond).positive()))


def _without_idle_bound(deductions: Deductions) -> Deductions:
    *charges, bound = deductions.charges
    return deductions if bound.amounts.positive() else Deductions(deductions.supply, tuple(charges))


def _size(room: _Room) -> tuple[int, ...]:
    """Most CPU, then memory. Of equal nodes, the emptiest."""
    node, left = room.node, room.best.left
    return (
        node.allocatable.cpu,
        node.allocatable.memory,
        not _has_no_slot(room),
        left.cpu,
        left.memory,
    )


def _tightest(each: Sequence[Deductions], job: JobSize) -> Deductions:
    """Each resource's figures from the node that has the least of it left."""
    worst = {name: min(each, key=lambda d: d.left.amount(name)) for name in job.names}
    columns = {name: (deductions.supply, *deductions.charges) for name, deductions in worst.items()}
    supply, *charges = (
        Line(
            line.label,
            Resources({name: lines[row].amounts.amount(name) for name, lines in columns.items()}),
            line.basis,
        )
        for row, line in enumerate(columns["cpu"])
    )
    return Deductions(supply, tuple(charges))


def _has_no_slot(room: _Room) -> bool:
    return room.requested.amount("pods") >= room.node.allocatable.get("pods", 2**63)


def _node_findings(room: _Room, overhead: Overhead) -> Iterator[Finding]:
    subject, charged = f"Node/{room.node.name}", total(overhead.lines)
    if not overhead.requests and (room.competing.only("cpu", "memory") - charged).positive():
        yield OverheadExceeded(subject, room.competing, charged).finding()
    if keys := [taint.key for taint in room.node.taints if taint.is_hard]:
        yield NodeTainted(room.node.name, keys).finding()


def _skipped(nodes: Sequence[Node]) -> Iterator[Finding]:
    if names := [node.name for node in nodes if not node.schedulable]:
        yield NodesSkipped(names).finding("error" if len(names) == len(nodes) else "info")


def _without_nodes(
    snapshot: Snapshot, overhead: Overhead, job: JobSize, anchor: Anchor, notes: Notes
) -> EnvelopeReport:
    """Nodes that take no pods have no room, while nodes that were not read have an unknown one."""
    return envelope_report(
        Deductions(Line("allocatable", Resources()), overhead.lines) if snapshot.nodes else None,
        job,
        False if snapshot.nodes else None,
        notes,
        smallest=job.need + total(overhead.lines),
        anchor=anchor,
    )
