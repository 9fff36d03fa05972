"""What the loss of a node and the loss of a zone have in common."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.disruptions import Target
from kuberoom.findings.outages import NodeLoss, PodsOutOfView, WaitsForDeletion, ZoneLoss
from kuberoom.kube.rules.zones import nodes_by_zone
from kuberoom.model.cluster import Snapshot
from kuberoom.model.report import Finding, Severity
from kuberoom.model.workload import Workload
from kuberoom.scenarios.outcome import Outcome, outcome_of
from kuberoom.scenarios.targets import Trial, combined, problem_after, try_each
from kuberoom.simulator.controllers.replacement import displaced, waits_for_deletion
from kuberoom.simulator.driver import Result, Simulation
from kuberoom.simulator.events import FailNodes, LoseZones, RemoveNodes, never_tainted
from kuberoom.simulator.order import Order
from kuberoom.simulator.outage import Outage
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.run import Run
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass


def survives(
    simulation: Simulation,
    losses: Mapping[Target, Sequence[int]],
    passed: str,
    waiting: Severity = "warning",
) -> Outcome:
    """Each loss on its own. `waiting` is how grave it is that a pod waits for the deletion."""
    sure, trials = simulation.sure, []
    for target, nodes in losses.items():
        describe = partial(_described, target)
        zones = _whole_zones(simulation, target, nodes)
        trials.append(
            Trial(target, [zones, Outage(nodes, sure)], partial(_problems, zones), describe)
        )
    found = combined(try_each(simulation, trials), passed, summaries.WITHOUT)
    late, others = _recovering(simulation.steady(0), list(losses.values()))
    if not late:
        return found
    return replace(
        found, findings=[*found.findings, WaitsForDeletion(late, others).finding(waiting)]
    )


def _whole_zones(simulation: Simulation, target: Target, nodes: Sequence[int]) -> LoseZones:
    """One node that fails alone can be replaced in its zone, even if it was the only one."""
    zones = {} if target.kind == "node" else nodes_by_zone(simulation.setup.table.nodes)
    return LoseZones(frozenset(zone for zone, own in zones.items() if set(own) <= set(nodes)))


def _problems(zones: LoseZones, run: Run) -> Iterator[Problem]:
    listed = cache(lambda: problem_after(run.start, [zones, FailNodes(run.nodes)]))
    if not run.stopped or run.held:
        deleted = problem_after(run.start, [zones, RemoveNodes(run.nodes)])
        # Those that moved first met their affinity while the dead nodes' pods still counted.
        early = _with_affinity(deleted) and _with_affinity(listed())
        yield deleted._replace(vague=early)
    if run.stopped:
        yield listed()


def _with_affinity(problem: Problem) -> set[PodClass]:
    return {g.pod_class for g in problem.groups if g.pod_class.shape.constraints.affinity}


def _described(target: Target, result: Result) -> Outcome:
    found, run = outcome_of(result, ""), result.run
    if not (run and found.cause):
        return found
    deleted = Run(run.state, Order(0))
    deleted.held = dict(run.held)
    deleted.apply([RemoveNodes(run.nodes)]).settle()
    never = dict.fromkeys(group.pod_class.workload for group in deleted.unplaced())
    at_first = dict.fromkeys(group.pod_class.workload for group in run.unplaced())
    stranded = max(run.stranded_pods(), deleted.stranded_pods())
    is_everything = len(run.nodes) == len(run.state.table.nodes) and not run.state.growth.groups
    later = tuple(workload for workload in at_first if workload not in never)
    # Where deleting the nodes changes nothing, the cause has said it all.
    lasting = tuple(never) if later or never.keys() != at_first.keys() or _pinned(deleted) else ()
    fact = ZoneLoss if target.kind == "zone" else NodeLoss
    cause = fact(target, stranded, found.cause, is_everything, later, lasting)
    return replace(found.because(cause), blocked=list(dict.fromkeys([*found.blocked, *at_first])))


def _pinned(run: Run) -> bool:
    return any(group.pod_class.claims for group in run.unplaced())


def _recovering(
    steady: ClusterState, losses: Sequence[Sequence[int]]
) -> tuple[tuple[Workload, ...], bool]:
    """The workloads that wait for their node's deletion, and whether there are others."""
    late, others, stays = dict[PodClass, None](), False, cache(waits_for_deletion)
    for nodes in losses:
        halted = never_tainted(steady, nodes)
        for node in nodes:
            for group in displaced(steady, node):
                if node in halted or stays(group.pod_class):
                    late[group.pod_class] = None
                else:
                    others = True
    return tuple(dict.fromkeys(pod_class.workload for pod_class in late)), others


def out_of_view_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Leaving a node out with a selector is easily mistaken for losing it."""
    listed = {node.name for node in snapshot.nodes}
    others = Counter(pod.node for pod in snapshot.pods if pod.holds_room and pod.node not in listed)
    if listed and others:
        yield PodsOutOfView(others.total(), tuple(sorted(others))).finding()
