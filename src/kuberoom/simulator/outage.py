"""Nodes stop answering and stay listed. Only once all that can recover has are they deleted."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from kuberoom.kube.rules.zones import zone_name
from kuberoom.simulator.controllers.replacement import displaced
from kuberoom.simulator.events import FailNodes, RemoveNodes, WaitUntilDone
from kuberoom.simulator.run import Run
from kuberoom.simulator.shortcut import SurePods
from kuberoom.simulator.state.pod_classes import PodClass


class Outage(NamedTuple):
    """Of nodes of the steady state. The run is `stopped` if it fails while they are listed."""

    nodes: Sequence[int]
    sure: SurePods

    def apply(self, run: Run) -> None:
        state, listed = run.state, run.state.table.nodes
        # Which nodes an autoscaler has added for the steady state differs from order to order.
        added = range(len(listed) - len(state.grown), len(listed))
        in_lost_zones = (node for node in added if zone_name(listed[node]) in state.lost_zones)
        nodes = run.nodes = sorted({*(n for n in self.nodes if n < len(listed)), *in_lost_zones})
        moving = [group for node in nodes for group in displaced(state, node)]
        sure = self.sure.among(run.start, moving, len(nodes))
        if sure.issuperset(group.pod_class for group in moving):
            return
        skip = _Skip(sure)
        run.apply([FailNodes(nodes), skip, WaitUntilDone(), RemoveNodes(nodes), skip])


class _Skip(NamedTuple):
    sure: Set[PodClass]

    def apply(self, run: Run) -> None:
        run.state.pending = [g for g in run.state.pending if g.pod_class not in self.sure]
