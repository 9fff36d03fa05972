"""The nodes that a budget can spend, by pool, and the pools that a workload's pods go to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import compress

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.constraints import Constraints
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.nodes import NodeTable
from kuberoom.simulator.state.pod_classes import Mask

NO_POOL = ""


class Pools:
    """A cordoned or unready node takes no pods, so neither it nor the pods on it are counted."""

    def __init__(self, snapshot: Snapshot, label: str | None) -> None:
        self._snapshot = snapshot
        self.nodes = [node for node in snapshot.nodes if node.schedulable]
        self._table = NodeTable(self.nodes, (), snapshot.policies)
        self._masks = self._table.pools(label)
        self.members = {
            name: list(compress(self.nodes, mask.tolist())) for name, mask in self._masks.items()
        }
        self.of_node = {node.name: name for name, nodes in self.members.items() for node in nodes}
        self.eligible = cache(self._eligible)
        self._listed = {node.name for node in snapshot.nodes}
        self._is_partial = bool(self._listed) and any(
            pod.node and pod.node not in self._listed for pod in snapshot.pods
        )

    def in_view(self, workload: Workload) -> bool:
        """False for a workload that lives wholly on nodes which a selector left out."""
        if not self._is_partial or any(pod.node in self._listed for pod in workload.pods):
            return True
        elsewhere = sum(bool(pod.node) for pod in workload.pods)
        if workload.behaviour != "daemonset" and elsewhere >= max(workload.replicas, 1):
            return False
        return bool(self.eligible(workload.pod.constraints))

    def allowed(self, constraints: Constraints) -> Mask:
        """Which of `nodes` such a pod may run on at all."""
        return self._table.selected(constraints) & self._table.tolerated(constraints)

    def _eligible(self, constraints: Constraints) -> dict[str, int]:
        allowed = self.allowed(constraints)
        pools = (name for name, mask in self._masks.items() if (mask & allowed).any())
        return {name: len(self.members[name]) for name in pools}

    def share_out(self, workload: Workload, pods: int) -> Mapping[str, int]:
        """New pods go where the workload's pods are now, or else to the pools that take it.

        Those that no pool takes still count for the cluster.
        """
        placed = Counter(self.of_node[p.node] for p in workload.pods if p.node in self.of_node)
        weights = placed or self.eligible(workload.pod.constraints) or {NO_POOL: 1}
        return dict(_in_proportion(pods, weights))

    def supply(self, nodes: Sequence[Node], *, surely: bool = True) -> Resources:
        """Allocatable, with a shared machine counted once. `surely` heeds uncertain bounds too."""
        total = offered(nodes)
        for machine in self._snapshot.machines:
            if machine.certain or surely:
                others = set(machine.nodes) - self.of_node.keys()
                pods = (p for p in self._snapshot.pods if p.node in others and p.holds_room)
                left = machine.allocatable - Resources.total(pod.requests for pod in pods)
                excess = offered(n for n in nodes if n.name in machine.nodes) - left.positive()
                total -= excess.only(*machine.allocatable).only(*RESOURCES).positive()
        return total


def offered(nodes: Iterable[Node]) -> Resources:
    """Allocatable as the scheduler sees it, which knows of no shared machine."""
    offers = (node.allocatable.only(*RESOURCES) for node in nodes)
    return Resources.total([Resources(cpu=0, memory=0), *offers])


def _in_proportion(pods: int, weights: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    remaining = sum(weights.values())
    for name, weight in sorted(weights.items(), key=lambda pair: (pair[1], pair[0])):
        part = pods * weight // remaining
        pods, remaining = pods - part, remaining - weight
        if part:
            yield name, part
