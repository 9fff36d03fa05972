"""Do the pods of any one zone find room in the others?"""

from kuberoom.findings import summaries
from kuberoom.findings.disruptions import Target
from kuberoom.findings.outages import NoZones
from kuberoom.kube.rules.zones import nodes_by_zone
from kuberoom.scenarios import node_loss
from kuberoom.scenarios.outage import survives
from kuberoom.scenarios.outcome import Outcome, unknown
from kuberoom.scenarios.question import Question


def outcome(question: Question) -> Outcome:
    if question.disruptions.lose:
        return node_loss.outcome(question)
    nodes = question.simulation.setup.table.nodes
    losses = {
        Target("zone", zone, tuple(nodes[node].name for node in members)): members
        for zone, members in nodes_by_zone(nodes).items()
    }
    if not losses:
        return unknown(NoZones())
    return survives(question.simulation, losses, summaries.survives_zone_loss(len(losses)))
