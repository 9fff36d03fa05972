"""Capacity, allocatable, requested and free, for each node."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

from kuberoom.analysis.cost.report import Cost
from kuberoom.analysis.nodes.machines import machine_requests, shares
from kuberoom.findings.files import NotRead
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.model.cluster import Machine, Node, Snapshot
from kuberoom.model.pod import Pod
from kuberoom.model.report import Basis, Derivation, Finding, Record, Report, Step, by_severity
from kuberoom.model.resources import NOTHING, Amounts, Resources, unknown_amounts

ByNode = Mapping[str, Resources]


class NodeRoom(Record, frozen=True):
    """`free` is negative where pods request more than is allocatable.

    On a shared machine whose size was given, `free` is the node's part of the machine's.
    """

    name: str
    capacity: Amounts
    allocatable: Amounts
    requested: Amounts
    free: Amounts
    ready: bool
    cordoned: bool
    taints: tuple[str, ...]
    basis: Basis
    approximate: bool


class Totals(Record, frozen=True):
    allocatable: Amounts
    requested: Amounts
    free: Amounts


class MachineRoom(Record, frozen=True):
    """The most that these nodes' pods can have together. Unless `certain`, it may be more."""

    nodes: tuple[str, ...]
    allocatable: dict[str, int]
    certain: bool


class NodesReport(Report, frozen=True):
    """`total` counts a shared machine once, and only as much of it as is sure."""

    kind: ClassVar[str] = "Nodes"

    nodes: tuple[NodeRoom, ...]
    total: Totals
    machines: tuple[MachineRoom, ...] = ()
    cost: Cost | None = None


def nodes_report(
    snapshot: Snapshot, findings: Iterable[Finding], explain: bool, *, vm_given: bool = False
) -> NodesReport:
    requested = requested_by_node(snapshot)
    known = snapshot.coverage.pods_known
    allocatable = {node.name: node.allocatable for node in snapshot.nodes}
    free = {name: amounts - requested[name] for name, amounts in allocatable.items()}
    machines = [m for m in snapshot.machines if not allocatable.keys().isdisjoint(m.nodes)]
    real_free = _within(machines, free, machine_requests(snapshot, requested))
    shown = real_free if vm_given else free
    columns = (_within(machines, allocatable, {}), requested, real_free)
    total = _totals(*(Resources.total(column.values()) for column in columns), known=known)
    if "nodes" in snapshot.coverage.refused:
        total = Totals(*[unknown_amounts("pods")] * 3)
    unknowns = [unknown.finding for unknown in snapshot.unknowns]
    unread = any(finding.code == NotRead.code for finding in unknowns)
    return NodesReport(
        verdict="unknown" if unread or snapshot.coverage.refused & {"nodes", "pods"} else "pass",
        findings=by_severity([*unknowns, *snapshot.findings, *findings]),
        explanations=tuple(_explanations(snapshot, free, shown)) if explain and known else (),
        nodes=tuple(_room(n, requested[n.name], shown[n.name], known) for n in snapshot.nodes),
        total=total,
        machines=tuple(MachineRoom(m.nodes, dict(m.allocatable), m.certain) for m in machines),
    )


def _within(
    machines: Iterable[Machine], offered: ByNode, taken: Mapping[tuple[str, ...], Resources]
) -> dict[str, Resources]:
    """What each node offers, cut to its part of what its machine has left."""
    bounded = dict(offered)
    for machine in machines:
        present = [name for name in machine.nodes if name in offered]
        for resource, bound in machine.allocatable.items():
            room = bound - taken.get(machine.nodes, NOTHING).amount(resource)
            parts = shares(room, {name: offered[name].amount(resource) for name in present})
            for name, part in parts.items():
                bounded[name] = Resources({**bounded[name], resource: part})
    return bounded


def _totals(
    allocatable: Resources, requested: Resources, free: Resources, *, known: bool
) -> Totals:
    names = ("pods", *allocatable)
    return Totals(
        allocatable.amounts("pods"),
        requested.amounts(*names) if known else unknown_amounts(*names),
        free.amounts("pods") if known else unknown_amounts(*names),
    )


def _room(node: Node, requested: Resources, free: Resources, known: bool) -> NodeRoom:
    totals = _totals(node.allocatable, requested, free, known=known)
    return NodeRoom(
        node.name,
        node.capacity.amounts("pods") if node.capacity else unknown_amounts("pods"),
        totals.allocatable,
        totals.requested,
        totals.free,
        node.ready,
        node.cordoned,
        tuple(map(str, node.taints)),
        node.basis,
        node.approximate,
    )


def _explanations(snapshot: Snapshot, schedulable: ByNode, free: ByNode) -> Iterator[Derivation]:
    pods: dict[str, list[Pod]] = defaultdict(list)
    for pod in snapshot.pods:
        if pod.holds_room:
            pods[pod.node].append(pod)
    for node in snapshot.nodes:
        shown = ("cpu", "memory", "pods")
        steps = []
        if node.capacity:
            kept = (node.capacity - node.allocatable).only("cpu", "memory")
            steps.append(Step("capacity", node.capacity.only(*shown).amounts(), node.basis))
            steps.append(Step("minus what the kubelet keeps back", kept.amounts(), node.basis))
        steps.append(Step("allocatable", node.allocatable.only(*shown).amounts(), node.basis))
        steps += [
            Step(f"minus pod {pod.namespace}/{pod.name}", pod.requests.amounts(), "declared")
            for pod in sorted(pods[node.name], key=lambda pod: (pod.namespace, pod.name))
        ]
        if node.other_requests:
            steps.append(Step("minus the rest of the printed total", node.other_requests.amounts()))
        if beyond := (schedulable[node.name] - free[node.name]).positive():
            steps.append(Step("minus its part of what the shared machine lacks", beyond.amounts()))
        left = free[node.name].only(*shown)
        yield Derivation(f"Node/{node.name}, free", left.amounts(), tuple(steps))
