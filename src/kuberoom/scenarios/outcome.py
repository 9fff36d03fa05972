"""The result of one scenario, from the run that decided it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.disruption_budgets import BudgetBlocks
from kuberoom.findings.disruptions import Target
from kuberoom.findings.placement import Cause, NoNodeInOneOrder, QuotaExceeded, Undecided
from kuberoom.findings.pools import AtCeiling, GrowthUnknown, after_growing
from kuberoom.findings.preemption import PlaceholdersPending, Preempts, Victims, VictimsStranded
from kuberoom.findings.rollout import NoRoom, StuckInOneOrder
from kuberoom.model.cluster import NodeGroup
from kuberoom.model.report import Basis, Finding, Record, Verdict
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import Replicas
from kuberoom.simulator.controllers.rolling import Roll
from kuberoom.simulator.driver import Result
from kuberoom.simulator.node_autoscaler import at_ceiling, nodes_added, unknown_helpers
from kuberoom.simulator.proof.refute import Proof
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.pod_classes import PodGroup


class TargetVerdict(NamedTuple):
    target: Target
    verdict: Verdict
    summary: str


class PoolUpgrade(Record, frozen=True):
    """`extra_nodes` is its surge. An upgrade that fails `stops_at` a node, perhaps for a budget."""

    verdict: Verdict
    platform: str | None
    basis: Basis
    extra_nodes: int
    unavailable: int
    stops_at: str | None
    budget: str | None


class Outcome(Struct, frozen=True):
    """`blocked` are the workloads that did not get through, and `state` is where pods ended up.

    `added` is what the scenario puts on top of the steady state at its peak. `cause` is the first
    reason for a fail or an unknown, and `would_settle` says how to get a verdict on an unknown.
    A pass takes `nodes_added` to each pool, and any other might with a higher limit `at_ceiling`.
    `targets` are the nodes, zones or pools that were tried, and `blocks` the budgets in the way.
    """

    verdict: Verdict
    summary: str
    findings: Sequence[Finding] = ()
    shortfalls: Sequence[Shortfall] = ()
    blocked: Sequence[Workload] = ()
    state: ClusterState | None = None
    worst_node: str | None = None
    added: Sequence[Replicas] = ()
    cause: Cause | None = None
    would_settle: str = ""
    nodes_added: Mapping[str, int] = {}
    at_ceiling: Sequence[NodeGroup] = ()
    targets: Sequence[TargetVerdict] = ()
    blocks: Sequence[BudgetBlocks] = ()
    pools: Mapping[str, PoolUpgrade] = {}

    def with_findings(self, more: Iterable[Finding]) -> "Outcome":
        return replace(self, findings=[*self.findings, *more])

    def because(self, cause: Cause) -> "Outcome":
        """The same verdict, with a cause that wraps its first one and stands for all."""
        return replace(self, summary=cause.brief(), findings=[cause.finding()], cause=cause)


def failure(causes: Sequence[Cause]) -> Outcome:
    return _outcome("fail", causes)


def unknown(*causes: Cause) -> Outcome:
    return replace(_outcome("unknown", causes), would_settle=causes[0].words().remedy)


def _outcome(verdict: Verdict, causes: Sequence[Cause]) -> Outcome:
    return Outcome(
        verdict,
        summaries.causes(causes),
        [cause.finding() for cause in causes],
        [short for cause in causes for short in cause.shortfalls],
        [cause.blocked for cause in causes if cause.blocked],
        cause=causes[0],
    )


def outcome_of(result: Result, summary: str, *, with_steady: bool = False) -> Outcome:
    """`summary` is for a pass. It names the steady state's own victims only `with_steady`."""
    verdict, run, proof = result
    if run is None:
        return failure(proof.obstacles) if proof.obstacles else unknown(Undecided(proof.unknown))
    nodes = run.state.table.nodes
    described = [eviction for eviction in run.victims() if nodes[eviction.node].approximate]
    if verdict == "fail":
        return _with_ceilings(_failed(run, proof), run)
    if described and (preemptor := described[0].preemptor):
        return unknown(Undecided("needs-preemption", preemptor.workload))
    if verdict == "unknown":
        return _with_ceilings(_unknown_growth(run) or _undecided(run, proof), run)
    victims = list(run.victims(only_new=not with_steady))
    findings = list(_preemption_findings(run, victims, with_steady))
    evicted = sum(eviction.pods for eviction in victims)
    added = nodes_added(run.state)
    summary = after_growing(summaries.after_evicting(summary, evicted), added)
    return Outcome("pass", summary, findings, state=run.state, nodes_added=added)


def _with_ceilings(outcome: Outcome, run: Run) -> Outcome:
    groups = at_ceiling(run.state)
    if not (groups and outcome.verdict == "fail" and outcome.cause):
        return replace(outcome, at_ceiling=groups)
    cause = AtCeiling(outcome.cause, groups)
    return replace(
        outcome,
        summary=cause.after(outcome.summary),
        findings=[cause.finding(), *outcome.findings[1:]],
        cause=cause,
        at_ceiling=groups,
    )


def _unknown_growth(run: Run) -> Outcome | None:
    causes: dict[str, GrowthUnknown] = {}
    for pods in run.unplaced():
        for group in unknown_helpers(run.state, [pods.pod_class]) if pods.each is None else ():
            causes.setdefault(group.pool, GrowthUnknown(group, pods.pod_class.workload))
    return unknown(*causes.values()) if causes else None


def _failed(run: Run, proof: Proof) -> Outcome:
    stranded = _stranded(run)
    evicted = {eviction.pod_class for eviction in run.victims()}
    stuck = [roll.workload for roll in run.stuck_rolls()]
    waits = stuck or any(group.pod_class not in evicted for group in run.unplaced())
    if stranded and not (waits and proof.obstacles):
        totals = [short for obstacle in proof.obstacles for short in obstacle.shortfalls]
        return replace(failure([stranded]), shortfalls=totals or stranded.shortfalls)
    outcome = failure([*proof.obstacles, *([stranded] if stranded else [])])
    return replace(outcome, blocked=stuck or outcome.blocked)


def _undecided(run: Run, proof: Proof) -> Outcome:
    if stuck := run.stuck_rolls():
        roll = next((roll for roll in stuck if roll.workload is proof.workload), stuck[0])
        cause = Undecided(proof.unknown, roll.workload, StuckInOneOrder(no_room(run, roll)))
        return replace(unknown(cause), blocked=[roll.workload for roll in stuck])
    if stranded := _stranded(run):
        return unknown(Undecided(proof.unknown, stranded.blocked, stranded))
    left = run.unplaced()[0]
    example = NoNodeInOneOrder(rejection(run.state, left))
    return unknown(Undecided(proof.unknown, left.pod_class.workload, example))


def no_room(run: Run, roll: Roll) -> NoRoom:
    """Why the roll's next pod is not created, or has no node."""
    group = roll.next_pods(run.state)
    if roll.uncreated and not roll.pending(run.state):
        for obstacle in run.state.quotas.obstacles([PodGroup(group.pod_class, 1)]):
            if isinstance(obstacle, QuotaExceeded):
                return obstacle
    return rejection(run.state, group)


def _stranded(run: Run) -> VictimsStranded | None:
    evictions = run.stranded_victims()
    if not evictions:
        return None
    waiting = (group for group in run.unplaced() if group.pod_class is evictions[0].pod_class)
    why = next((rejection(run.state, group) for group in waiting), None)
    return VictimsStranded(_preemptors(evictions), _victims(run.state, evictions), why)


def _preemption_findings(run: Run, victims: list[Eviction], with_steady: bool) -> Iterator[Finding]:
    if victims:
        disrupts = any(eviction.pod_class.required for eviction in victims)
        fact = Preempts(_preemptors(victims), _victims(run.state, victims))
        yield fact.finding("warning" if disrupts else "info")
    evicted = {eviction.pod_class for eviction in victims}
    left = [g for g in run.state.pending if g.pod_class.shape.priority < 0] if with_steady else []
    if left := [group for group in left if group.pod_class not in evicted]:
        workloads = tuple(dict.fromkeys(group.pod_class.workload for group in left))
        yield PlaceholdersPending(workloads, sum(group.pods for group in left)).finding()


def _preemptors(evictions: Iterable[Eviction]) -> tuple[Workload, ...]:
    return tuple(dict.fromkeys(e.preemptor.workload for e in evictions if e.preemptor))


def _victims(state: ClusterState, evictions: Iterable[Eviction]) -> tuple[Victims, ...]:
    found: dict[tuple[Workload, int], Counter[str]] = defaultdict(Counter)
    for pod_class, node, pods, _ in evictions:
        found[pod_class.workload, pod_class.shape.priority][state.table.nodes[node].name] += pods
    return tuple(Victims(*key, nodes.total(), tuple(nodes)) for key, nodes in found.items())
