"""Polling kubelets' `/stats/summary`, and keeping what they said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct

from kuberoom.analysis.reserve.kubelet import Kubelet, MachineMemory, detect_node_type, neighbours
from kuberoom.analysis.reserve.record import NodeRecord
from kuberoom.analysis.reserve.samples import Phase, Sample, clean, summarize
from kuberoom.analysis.reserve.settings import NodeType
from kuberoom.clients.kubernetes import Connection
from kuberoom.clients.kubernetes.kubelets import STATISTICS, proxy_path


class _Reading(Struct, frozen=True, rename="camel"):
    time: str = ""
    usage_nano_cores: int | None = None
    working_set_bytes: int | None = None


class _Row(Struct, frozen=True, rename="camel"):
    name: str = ""
    cpu: _Reading | None = None
    memory: _Reading | None = None
    system_containers: tuple["_Row", ...] = ()


class _Summary(Struct, frozen=True):
    node: _Row


def read_sample(connection: Connection, node: str, phase: Phase) -> Sample:
    """The node's row and its `pods` system container, which holds every pod, sandboxes too."""
    path, params = proxy_path(node, STATISTICS), {"only_cpu_and_memory": "true"}
    whole = connection.get_json(path, params, msgspec.json.Decoder(_Summary).decode).node
    pods = next((row for row in whole.system_containers if row.name == "pods"), _Row())
    memory, pods_memory, cpu, pods_cpu = (
        reading or _Reading() for reading in (whole.memory, pods.memory, whole.cpu, pods.cpu)
    )
    return Sample(
        memory.time or cpu.time,
        phase,
        memory.working_set_bytes,
        pods_memory.working_set_bytes,
        cpu.usage_nano_cores,
        pods_cpu.usage_nano_cores,
    )


@dataclass
class NodeLog:
    """All that has been seen of one node. `everyone` is the cluster's nodes, chosen or not."""

    kubelet: Kubelet
    everyone: Sequence[Kubelet]
    samples: list[Sample] = field(default_factory=list)
    machine: MachineMemory | None = None
    outside: int | None = None

    @property
    def name(self) -> str:
        return self.kubelet.node.name

    def note_machine(self, machine: MachineMemory, sample_of: Callable[[str], Sample]) -> None:
        """Memory outside the nodes is the machine's less that of every node on its kernel."""
        self.machine = machine
        others = [sample_of(k.node.name) for k in neighbours(self.kubelet, self.everyone)]
        inside = [sample.node_working_set_bytes for sample in (self.samples[-1], *others)]
        if None not in inside:
            outside = machine.total - machine.available - sum(filter(None, inside))
            self.outside = max(self.outside or 0, outside)

    def record(self, declared_type: NodeType | None) -> NodeRecord:
        node = self.kubelet.node
        capacity = node.size
        uses, dropped = clean(self.samples, capacity.memory, by_time=True)
        node_type, basis = detect_node_type(self.kubelet, self.everyone, self.machine, self.outside)
        return NodeRecord(
            name=node.name,
            node_type=declared_type or node_type,
            node_type_basis="declared" if declared_type else basis,
            kubelet_version=node.kubelet_version,
            capacity=dict(sorted(capacity.items())),
            allocatable=dict(sorted(node.allocatable.items())),
            outside_bytes=self.outside,
            phases=summarize(uses),
            dropped=dropped,
            configz=self.kubelet.configz,
            samples=tuple(self.samples),
        )
