"""The nodes that autoscalers may add to one cluster, and the pods that come with each."""

from collections.abc import Sequence

from kuberoom.kube.rules.new_nodes import counted, is_member, new_node, runs_on
from kuberoom.model.cluster import Node, NodeGroup
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.caching import cached_method
from kuberoom.simulator.state.nodes import NodeTable
from kuberoom.simulator.state.pod_classes import PodClass


class Growth:
    """`classes` has one class for each workload, which makes more of its pods.

    The same template and number give the same `node`, so that runs can share their tables.
    """

    def __init__(
        self,
        groups: Sequence[NodeGroup] = (),
        classes: Sequence[PodClass] = (),
        nodes: Sequence[Node] = (),
    ) -> None:
        self.groups = groups
        # The cluster may be the result of an earlier simulation.
        self._numbered = sum("+" in node.name for node in nodes)
        self._daemons = [one for one in classes if one.workload.behaviour == "daemonset"]
        self._bare: list[Workload] = [c.workload for c in classes if c.workload.key.kind == "Pod"]
        self.node = cached_method(self._node)
        self.daemons_on = cached_method(self._daemons_on)
        self.free_on = cached_method(self._free_on)
        self.members = cached_method(self._members, 256)

    def _node(self, pool: str, template: Node, number: int) -> Node:
        return new_node(template, f"{pool}+{self._numbered + number}", self._bare)

    def _daemons_on(self, template: Node) -> list[PodClass]:
        return [daemon for daemon in self._daemons if runs_on(daemon.workload, template)]

    def _free_on(self, template: Node) -> Resources:
        """What a new node has left for other pods."""
        daemons = Resources.total(daemon.requests for daemon in self.daemons_on(template))
        return template.allocatable - daemons - self.node("", template, 0).other_requests

    def _members(self, table: NodeTable, group: NodeGroup) -> tuple[set[int], Resources]:
        """The group's nodes in the table, and what they count for against its ceiling."""
        pool = table.pools().get(group.pool, ~table.everywhere).nonzero()[0].tolist()
        own = {node for node in pool if is_member(table.nodes[node], group)}
        return own, Resources.total(counted(table.nodes[node]) for node in own)
