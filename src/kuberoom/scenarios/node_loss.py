"""Do the pods of any one node find room on the others?"""

import numpy as np
from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.placement import NodeLoss, Undecided
from kuberoom.scenarios.outcome import Outcome, outcome_of, unknown
from kuberoom.scenarios.question import Question
from kuberoom.simulator.driver import Scenario
from kuberoom.simulator.events import RemoveNodes
from kuberoom.simulator.order import MANY_PODS, TooMuchWorkError, order_count
from kuberoom.simulator.shortcut import SkipSurePods
from kuberoom.simulator.state.cluster import ClusterState


def outcome(question: Question) -> Outcome:
    simulation = question.simulation
    nodes, shortcut = simulation.setup.table.nodes, SkipSurePods(simulation)
    try:
        steady = simulation.steady(0)
        pods = int((steady.table.allocatable[2] - steady.free[2]).sum())
        orders = order_count(4 * pods) if pods < MANY_PODS else 1
        unsure = [node for node in range(len(nodes)) if not shortcut.is_sure(node, orders)] or [0]
    except TooMuchWorkError:
        return unknown(Undecided("too-many-pods"))
    losses = [Scenario([RemoveNodes([node]), shortcut], orders) for node in unsure]
    (worst, result), *others = simulation.decide_each(losses)
    tightest = nodes[_tightest(steady)].name
    found = replace(outcome_of(result, summaries.survives_node_loss(tightest)), state=None)
    if not (found.cause and result.run):
        return replace(found, worst_node=tightest if found.verdict == "pass" else None)
    name = nodes[unsure[worst]].name
    stranded = result.run.stranded_pods()
    cause = NodeLoss(name, stranded, len(others), len(nodes) == 1, found.cause)
    return replace(found.because(cause), worst_node=name)


def _tightest(state: ClusterState) -> int:
    """The node whose loss takes the largest share of the cluster's CPU or memory."""
    size = state.table.allocatable[:2].astype(np.float64)
    share = (size / np.maximum(size.sum(axis=1, keepdims=True), 1)).max(axis=0)
    fullness = ((size - state.free[:2]) / np.maximum(size, 1)).max(axis=0)
    return int(np.lexsort((-fullness, -share, fullness == 0))[0])
