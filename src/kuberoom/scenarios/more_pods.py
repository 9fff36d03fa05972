"""Whether more pods fit, which is the core of several scenarios and of the budget."""

from collections.abc import Sequence

from kuberoom.findings import summaries
from kuberoom.scenarios.outcome import Outcome, failure, outcome_of
from kuberoom.scenarios.peaks import Load
from kuberoom.scenarios.volumes import attached_elsewhere
from kuberoom.simulator.driver import Scenario, Simulation
from kuberoom.simulator.events import CreatePods
from kuberoom.simulator.order import order_count
from kuberoom.simulator.state.pod_classes import PodGroup
from kuberoom.simulator.state.setup import Setup


def add_pods(
    simulation: Simulation,
    extra: Sequence[PodGroup],
    summary: str = "",
    *,
    from_steady: bool = True,
    is_steady: bool = False,
) -> Outcome:
    """These pods after the steady ones, or else on the cluster as it is.

    Only the outcome that `is_steady` names the victims of the steady pods.
    """
    setup = simulation.setup
    groups = [*setup.missing, *extra] if from_steady else extra
    if obstacles := (setup.cleared if from_steady else setup.state).quotas.obstacles(groups):
        return failure(obstacles)
    pods = sum(group.pods for group in groups)
    orders = order_count(pods) if _order_matters(setup, groups) else 1
    result = simulation.decide(Scenario([CreatePods(extra)], orders, from_steady=from_steady))
    if (
        result.verdict == "pass"
        and result.run
        and (torn := attached_elsewhere(result.run.state, groups))
    ):
        return failure(torn)
    return outcome_of(result, summary or summaries.placed(pods), with_steady=is_steady)


def _order_matters(setup: Setup, groups: Sequence[PodGroup]) -> bool:
    """Pods of one kind, or on one node, fit in any order unless they select or evict others."""
    classes = {group.pod_class for group in groups}
    rules = (pod_class.shape.constraints for pod_class in classes)
    related = any(rule.affinity or rule.anti_affinity or rule.spread for rule in rules)
    outranks = any(one.shape.priority > setup.state.index.lowest_priority for one in classes)
    return related or outranks or (len(classes) > 1 and len(setup.table.nodes) > 1)


def groups_of(setup: Setup, load: Load) -> list[PodGroup]:
    """The load as pods to place. A job's pods that run now are part of it."""
    members = {member.workload: member for member in setup.members}
    groups = []
    for workload, pods in load:
        member = members[workload]
        running = sum(map(setup.state.count, member.running)) if workload.batch else 0
        if pods > running:
            groups.append(PodGroup(member.current, pods - running))
    return groups
