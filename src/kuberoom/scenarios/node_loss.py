"""Do the pods of any one node, or of the nodes that were named, find room on the others?"""

import numpy as np
from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.scenarios.outage import survives
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.question import Question
from kuberoom.scenarios.targets import chosen_or_each, target_of
from kuberoom.simulator.state.cluster import ClusterState


def outcome(question: Question) -> Outcome:
    simulation, named = question.simulation, question.disruptions.lose
    losses = {target_of(simulation, nodes): nodes for nodes in chosen_or_each(simulation, named)}
    if named:
        return survives(simulation, losses, summaries.survives_loss_of(named))
    steady = simulation.steady(0)
    tightest = steady.table.nodes[_tightest(steady)].name
    found = survives(simulation, losses, summaries.survives_node_loss(tightest), "info")
    return replace(found, worst_node=tightest) if found.verdict == "pass" else found


def _tightest(state: ClusterState) -> int:
    """The node whose loss takes the largest share of the cluster's CPU or memory."""
    size = state.table.allocatable[:2].astype(np.float64)
    share = (size / np.maximum(size.sum(axis=1, keepdims=True), 1)).max(axis=0)
    fullness = ((size - state.free[:2]) / np.maximum(size, 1)).max(axis=0)
    return int(np.lexsort((-fullness, -share, fullness == 0))[0])
