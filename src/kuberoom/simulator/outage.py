"""Nodes stop answering and stay listed. Only once all that can recover has are they deleted."""

from collections.abc import Sequence, Set
from typing import NamedTuple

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
        moving = [group for node in self.nodes for group in displaced(run.state, node)]
        sure = self.sure.among(run.order.number, moving, len(self.nodes))
        if sure.issuperset(group.pod_class for group in moving):
            return
        skip = _Skip(sure)
        run.apply([FailNodes(self.nodes), skip, WaitUntilDone(), RemoveNodes(self.nodes), skip])


class _Skip(NamedTuple):
    sure: Set[PodClass]

    def apply(self, run: Run) -> None:
        run.state.pending = [g for g in run.state.pending if g.pod_class not in self.sure]
