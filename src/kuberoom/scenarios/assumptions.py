"""What may go either way: devices behind a class, pod addresses, and a feature gate.

Scenarios run on the more generous reading, so that a fail is certain. A pass stands only if it
also holds on the stricter one.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings import node_limits as facts
from kuberoom.findings.fact import Fact
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.remedies import Inputs
from kuberoom.simulator.state.cluster import ClusterState

# Every DeviceClass can be asked for under this prefix, besides any name that it gives itself.
_DEVICE_CLASS = "deviceclass.resource.kubernetes.io/"
_PLENTY = 2**20


class Assumptions:
    """`inputs` are the generous reading of those given."""

    def __init__(self, given: Inputs) -> None:
        self._given = given
        self._devices = sorted(_behind_device_classes(given))
        self._hurried = [w for w in _released(given) if _exceeds_one_at_a_time(w)]
        self._gate = _honours_max_unavailable(given.snapshot) if self._hurried else True
        self._narrow = _short_of_addresses(given.snapshot)
        inputs = self._one_at_a_time(given) if self._gate is False else given
        self.inputs = (
            _with_nodes(inputs, map(self._with_devices, given.snapshot.nodes))
            if self._devices
            else inputs
        )

    def doubts(
        self,
        scenario: str,
        passed: Outcome,
        state: ClusterState,
        rerun: Callable[[Inputs], Outcome],
    ) -> Iterator[Fact]:
        """Why a pass may not hold. `state` stands in where the outcome has none."""
        inputs = self.inputs
        if (
            self._devices
            and rerun(_with_nodes(inputs, self._given.snapshot.nodes)).verdict != "pass"
        ):
            yield facts.DevicesNotCounted(tuple(self._devices))
        gated = self._gate is None and scenario == "rollout"
        if gated and rerun(self._one_at_a_time(inputs)).verdict != "pass":
            yield facts.NeedsMaxUnavailable(tuple(w.key.name for w in self._hurried))
        if self._narrow:
            slots, crowded = _addressable(passed.state or state, self._narrow)
            capped = (_with_slots(node, slots.get(node.name)) for node in inputs.snapshot.nodes)
            if crowded or rerun(_with_nodes(inputs, capped)).verdict != "pass":
                names = tuple(crowded or self._narrow)
                yield facts.TooFewAddresses(names, *self._narrow[names[0]])

    def _with_devices(self, node: Node) -> Node:
        """A node whose device plugin offers the resource does not take it from the class."""
        added = {name: _PLENTY for name in self._devices if not node.allocatable.amount(name)}
        return replace(node, allocatable=Resources({**node.allocatable, **added}))

    def _one_at_a_time(self, inputs: Inputs) -> Inputs:
        def change(workload: Workload) -> Workload:
            return replace(workload, strategy=replace(workload.strategy, max_unavailable=1))

        return inputs.changed({workload.key: change for workload in self._hurried})


class _Range(NamedTuple):
    addresses: int
    slots: int


def _released(inputs: Inputs) -> tuple[Workload, ...]:
    return inputs.release.workloads if inputs.release else ()


def _with_nodes(inputs: Inputs, nodes: Iterable[Node]) -> Inputs:
    return inputs._replace(snapshot=replace(inputs.snapshot, nodes=tuple(nodes)))


def _behind_device_classes(inputs: Inputs) -> set[str]:
    named = (inputs.release or inputs.snapshot).policies.device_class_resources
    workloads = (*inputs.snapshot.workloads, *_released(inputs))
    requested = {name for workload in workloads for name in workload.pod.requests}
    return {name for name in requested if name in named or name.startswith(_DEVICE_CLASS)}


def _exceeds_one_at_a_time(workload: Workload) -> bool:
    return workload.behaviour == "statefulset" and workload.strategy.max_unavailable != 1


def _honours_max_unavailable(snapshot: Snapshot) -> bool | None:
    """On by default in 1.35.0 to 1.35.3 and from 1.37. Where it is off, no object has the field."""
    if any(map(_exceeds_one_at_a_time, snapshot.workloads)):
        return True
    for text in (snapshot.identity.version, *(node.kubelet_version for node in snapshot.nodes)):
        if found := re.match(r"v?1\.([0-9]{1,4})\.([0-9]{1,4})", text):
            version = int(found[1]), int(found[2])
            return version >= (37, 0) or (35, 0) <= version < (35, 4)
    return None


def _short_of_addresses(snapshot: Snapshot) -> dict[str, _Range]:
    """None is, if a node's ready pods outnumber its range: the plugin has addresses of its own."""
    narrow = {
        node.name: _Range(node.pod_addresses, node.allocatable.amount("pods"))
        for node in snapshot.nodes
        if node.pod_addresses is not None and node.pod_addresses < node.allocatable.amount("pods")
    }
    left = {name: one.addresses for name, one in narrow.items()}
    for pod in snapshot.pods if narrow else ():
        if pod.node in left and pod.ready and pod.holds_room:
            left[pod.node] -= not pod.shape.constraints.host_network
    return narrow if min(left.values(), default=0) >= 0 else {}


def _addressable(
    state: ClusterState, narrow: dict[str, _Range]
) -> tuple[dict[str, int], list[str]]:
    """How many pods each narrow node can start, and the nodes that have more than that."""
    classes = state.index.pod_classes
    on_host = state.per_node(c for c in classes if c.shape.constraints.host_network)
    held, position = state.table.allocatable[2] - state.free[2], state.table.position
    slots = {name: one.addresses + int(on_host[position[name]]) for name, one in narrow.items()}
    return slots, [name for name, most in slots.items() if held[position[name]] > most]


def _with_slots(node: Node, slots: int | None) -> Node:
    if slots is None or slots >= node.allocatable.amount("pods"):
        return node
    return replace(node, allocatable=Resources({**node.allocatable, "pods": slots}))
