"""Capacity, allocatable, requested and free, for each node."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from msgspec.structs import replace

from kuberoom.analysis.cost.report import Cost
from kuberoom.analysis.nodes.machines import machine_requests, shares
from kuberoom.analysis.nodes.pods import PodRoom, pod_room, pods_by_node
from kuberoom.analysis.nodes.view import (
    NO_GROUP,
    PLAIN,
    State,
    View,
    group_of,
    in_sorted_order,
    state_of,
)
from kuberoom.findings.files import NotRead
from kuberoom.kube.build.nodes import limits_by_node, requested_by_node
from kuberoom.model.cluster import Machine, Node, Snapshot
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
    state: State = "open"
    pool: str = ""
    zone: str | None = None
    type: str | None = None
    limits: Amounts = {}
    used: Amounts | None = None
    labels: dict[str, str | None] = {}
    pods: tuple[PodRoom, ...] | None = None


class Totals(Record, frozen=True):
    allocatable: Amounts
    requested: Amounts
    free: Amounts


class GroupRoom(Totals, frozen=True):
    """`set_apart` is the part of `free` that is on nodes which are not open to every pod."""

    nodes: int
    limits: Amounts
    used: Amounts | None
    set_apart: Amounts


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
    states: dict[str, GroupRoom] = {}
    by: str | None = None
    groups: dict[str, GroupRoom] = {}
    use_source: str | None = None


def nodes_report(
    snapshot: Snapshot,
    findings: Iterable[Finding],
    explain: bool,
    *,
    vm_given: bool = False,
    view: View = PLAIN,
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
    pods, limits = pods_by_node(snapshot) if view.pods else {}, limits_by_node(snapshot)

    def limits_of(nodes: Sequence[Node]) -> Amounts:
        is_known = known and not any(node.approximate for node in nodes)
        summed = Resources.total(limits[node.name] for node in nodes)
        return summed.amounts() if is_known else unknown_amounts()

    def room(node: Node) -> NodeRoom:
        zone, kind = (group_of(node, by) for by in ("zone", "type"))
        listed = (pod for pod in pods.get(node.name, ()) if view.namespace in {None, pod.namespace})
        rooms = (pod_room(pod, view.use, with_containers=view.containers) for pod in listed)
        return replace(
            _room(node, requested[node.name], shown[node.name], known),
            state=state_of(node),
            pool=group_of(node, "pool"),
            zone=None if zone == NO_GROUP else zone,
            type=None if kind == NO_GROUP else kind,
            limits=limits_of([node]),
            used=view.use.total([(node.name,)]) if view.use else None,
            labels={key: node.labels.get(key) for key in view.labels},
            pods=tuple(sorted(rooms, key=_largest_first)) if view.pods else None,
        )

    def group(nodes: Sequence[Node]) -> GroupRoom:
        sums = _totals(*(Resources.total(c[n.name] for n in nodes) for c in columns), known=known)
        apart = Resources.total(real_free[n.name] for n in nodes if state_of(n) != "open")
        return GroupRoom(
            sums.allocatable,
            sums.requested,
            sums.free,
            len(nodes),
            limits_of(nodes),
            view.use.total((node.name,) for node in nodes) if view.use else None,
            apart.amounts() if known else unknown_amounts(),
        )

    def groups(name_of: Callable[[Node], str]) -> dict[str, GroupRoom]:
        members = defaultdict(list)
        for node in snapshot.nodes:
            members[name_of(node)].append(node)
        return {name: group(members[name]) for name in sorted(members)}

    by = view.by
    return NodesReport(
        verdict="unknown" if unread or snapshot.coverage.refused & {"nodes", "pods"} else "pass",
        findings=by_severity([*unknowns, *snapshot.findings, *findings]),
        explanations=tuple(_explanations(snapshot, free, shown)) if explain and known else (),
        nodes=tuple(
            in_sorted_order({n.name: room(n) for n in snapshot.nodes}, view.sort_by).values()
        ),
        states=groups(state_of),
        by=by,
        groups=in_sorted_order(groups(lambda n: group_of(n, by)), view.sort_by) if by else {},
        use_source=view.use.source if view.use else None,
        total=total,
        machines=tuple(MachineRoom(m.nodes, dict(m.allocatable), m.certain) for m in machines),
    )


def _largest_first(pod: PodRoom) -> tuple[int, str, str]:
    return -(pod.requested["cpu"] or 0), pod.namespace, pod.name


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
    pods = pods_by_node(snapshot)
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
            steps.append(
                Step(
                    "minus the rest of the total in the describe text",
                    node.other_requests.amounts(),
                )
            )
        if beyond := (schedulable[node.name] - free[node.name]).positive():
            steps.append(Step("minus its part of what the shared machine lacks", beyond.amounts()))
        left = free[node.name].only(*shown)
        yield Derivation(f"Node/{node.name}, free", left.amounts(), tuple(steps))
