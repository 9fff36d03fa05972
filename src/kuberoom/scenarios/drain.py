"""Can each node be drained, one at a time, or the nodes that were named together?"""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, dropwhile

from msgspec.structs import replace

from kuberoom.findings import drains as facts
from kuberoom.findings import summaries
from kuberoom.findings.disruption_budgets import BudgetBlocks
from kuberoom.findings.disruptions import Target
from kuberoom.findings.placement import Cause, Undecided
from kuberoom.kube.rules.upgrades import platform_of
from kuberoom.model.cluster import Snapshot, UnknownReason
from kuberoom.model.pod import Pod
from kuberoom.model.policies import DisruptionBudget
from kuberoom.model.report import Finding
from kuberoom.model.scenarios import EVICTING
from kuberoom.model.workload import Workload
from kuberoom.scenarios.outcome import Outcome, failure, outcome_of, unknown
from kuberoom.scenarios.question import Question
from kuberoom.scenarios.targets import (
    Trial,
    chosen_or_each,
    combined,
    problem_after,
    target_of,
    try_each,
)
from kuberoom.simulator.controllers.replacement import is_replaced
from kuberoom.simulator.drain import Drain, forced
from kuberoom.simulator.driver import Result, Simulation
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.run import Run
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.controller_labels import ordinal_of
from kuberoom.simulator.state.disruption import Budgets, Refusal
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.setup import Member, Setup

_BUDGETS = "poddisruptionbudgets"
_DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
_MOST_BUDGETS_DESCRIBED = 50


def outcome(question: Question) -> Outcome:
    simulation, named = question.simulation, question.disruptions.drain
    budgets, sure = Budgets(simulation.setup), simulation.sure
    drains, trials = chosen_or_each(simulation, named), []
    for nodes in drains:
        target = target_of(simulation, nodes)
        events = [Drain(nodes, budgets, sure)]
        trials.append(Trial(target, events, _problems, partial(described, target), blocks_of))
    results = try_each(simulation, trials)
    found = combined(results, summaries.drained(named), summaries.DRAINING)
    if not simulation.prove:
        return found
    others = (finding for finding in found.findings if finding.code != BudgetBlocks.code)
    proven = [block for _, one in results if one.verdict == "fail" for block in one.blocks]
    blocks = _by_budget(proven)[:_MOST_BUDGETS_DESCRIBED]
    costs = side_effects(simulation.steady(0), budgets, drains)
    return replace(found, findings=[*(block.finding() for block in blocks), *others, *costs])


def _problems(run: Run) -> list[Problem]:
    return [problem_after(run.start, forced(run.start, run.nodes))]


def _stalled(run: Run, refusal: Refusal) -> bool:
    """Whether the budget is waiting for a replacement that has no node."""
    budget, *others = refusal.budgets
    covered = run.state.index.in_namespace(budget.namespace, budget.selector)
    return (
        not others
        and bool(run.state.evictions)
        and any(g.pod_class in covered for g in run.state.pending)
    )


def blocks_of(run: Run) -> list[BudgetBlocks]:
    """The refusals that more room would not cure."""
    nodes = run.state.table.nodes
    return _by_budget(
        [
            BudgetBlocks(tuple(r.budgets), r.status, r.pod_class.workload, (nodes[r.node].name,))
            for r in run.refused
            if not _stalled(run, r)
        ]
    )


def _by_budget(blocks: Sequence[BudgetBlocks]) -> list[BudgetBlocks]:
    found: dict[tuple[DisruptionBudget, ...], tuple[BudgetBlocks, dict[str, None]]] = {}
    for block in blocks:
        found.setdefault(block.budgets, (block, {}))[1].update(dict.fromkeys(block.nodes))
    return [replace(block, nodes=tuple(nodes)) for block, nodes in found.values()]


def described(target: Target, result: Result) -> Outcome:
    """Tells a budget that blocks from one that stalls, and both from pods left Pending."""
    run = result.run
    assert run
    if blocks := blocks_of(run):
        doubt = Undecided("order-dependent", blocks[0].workload, facts.BlockedInOneOrder(blocks[0]))
        if result.verdict == "fail":
            return replace(failure(blocks), blocks=blocks)
        return replace(unknown(doubt), summary=summaries.only_if_it_lands(blocks[0]), blocks=blocks)
    if run.refused and not run.unplaced():  # its replacement may stay Pending, but not here
        return unknown(Undecided("order-dependent", run.refused[0].pod_class.workload))
    found = outcome_of(result, "")
    assert found.cause
    cause: Cause = facts.DrainLeavesPending(target, run.stranded_pods(), found.cause)
    if run.refused:
        cause = facts.DrainStalls(
            target, run.stranded_pods(), found.cause, run.refused[0].budgets[0]
        )
    waiting = (group.pod_class.workload for group in run.unplaced())
    summary = cause.brief() if found.verdict == "fail" else found.summary
    blocked = list(dict.fromkeys([*found.blocked, *waiting]))
    return replace(found.because(cause), summary=summary, blocked=blocked)


def side_effects(
    state: ClusterState, budgets: Budgets, drains: Sequence[Sequence[int]]
) -> Iterator[Finding]:
    """What these drains cost even when they succeed."""
    ownerless, scratch, down = (dict[Workload, None]() for _ in range(3))
    for nodes in drains:
        unguarded: dict[Workload, int] = {}
        for group in chain.from_iterable(map(state.movable, nodes)):
            pod_class, workload = group.pod_class, group.pod_class.workload
            if pod_class.shape.has_empty_dir:
                scratch[workload] = None
            if not is_replaced(pod_class):
                ownerless[workload] = None
            elif workload.resident and (workload.replicas == 1 or not budgets.of(pod_class)):
                unguarded[workload] = unguarded.get(workload, 0) + group.pods
        down.update(
            (w, None) for w, pods in unguarded.items() if pods >= w.replicas and w.pod.priority >= 0
        )
    if ownerless:
        yield facts.OwnerlessPodsLost(tuple(ownerless)).finding()
    if scratch:
        yield facts.EmptyDirLost(tuple(scratch)).finding()
    if down:
        yield facts.DrainDowntime(tuple(down)).finding()


def with_all_budgets_listed(snapshot: Snapshot) -> Snapshot:
    listed = snapshot.coverage.listed | {_BUDGETS}
    return replace(snapshot, coverage=replace(snapshot.coverage, listed=listed))


def eviction_unknowns(snapshot: Snapshot, setup: Setup) -> Iterator[UnknownReason]:
    """What keeps the reply to an eviction from being known."""
    state, nodes = setup.state, setup.table.nodes
    if described_nodes := frozenset(node.name for node in nodes if node.approximate):
        yield UnknownReason(facts.PodsOnlyDescribed().finding(), EVICTING, described_nodes)
    is_declared = all(node.hypothetical for node in nodes)
    if snapshot.coverage.of(_BUDGETS) != "listed" and not is_declared:
        yield UnknownReason(facts.BudgetsUnknown().finding(), EVICTING)
    for budget, status in Budgets(setup).stricter_than_their_spec():
        covered = state.index.in_namespace(budget.namespace, budget.selector)
        held = frozenset(nodes[node].name for one in covered for node in state.spots(one))
        yield UnknownReason(facts.BudgetDisagrees(budget, status).finding(), EVICTING, held)
    for workload, installed in setup.installed.items():
        if installed and workload.behaviour == "statefulset" and not workload.parallel:
            yield from _held_up(workload, installed.pods)
    for member in setup.members:
        if member.workload.pod_annotations.get(_DO_NOT_DISRUPT, "false") != "false":
            yield from _kept_by_karpenter(setup, member)


def _kept_by_karpenter(setup: Setup, member: Member) -> Iterator[UnknownReason]:
    """On the nodes that have its pods, or may get one."""
    table = setup.table
    held = setup.state.per_node(member.running) > 0
    for group in member.missing:
        held |= table.eligible(group.pod_class) & bool(group.pods)
    nodes = (table.nodes[node] for node in held.nonzero()[0].tolist())
    if names := frozenset(node.name for node in nodes if platform_of(node) == "Karpenter"):
        yield UnknownReason(facts.DoNotDisrupt(member.workload).finding(), ("pool-upgrade",), names)


def _held_up(workload: Workload, pods: Sequence[Pod]) -> Iterator[UnknownReason]:
    started = sorted((p for p in pods if p.node), key=lambda pod: ordinal_of(pod.name) or 0)
    if rest := list(dropwhile(lambda pod: pod.ready, started)):
        first, *later = rest
        nodes = frozenset(pod.node for pod in later) - {first.node}
        if nodes and not first.deleted:
            fact = facts.EarlierPodUnready(workload, first.name)
            yield UnknownReason(fact.finding(), EVICTING, nodes)


def without_stuck_pods(question: Question) -> tuple[Question, list[Finding]] | None:
    """A drain does not wait for the cluster's pods that have no node as it is.

    None where the steady state fails for another reason, or is that of a release.
    """
    simulation, setup = question.simulation, copy.copy(question.simulation.setup)
    if setup.is_release or setup.cleared.quotas.obstacles(setup.missing):
        return None
    stuck = Counter[PodClass]()
    for group in simulation.steady(0).pending:
        stuck[group.pod_class] += group.pods
    if not stuck.keys() & {group.pod_class for group in setup.missing}:
        return None
    note = facts.AlreadyPending(tuple(dict.fromkeys(pod_class.workload for pod_class in stuck)))
    rest = []
    for group in setup.missing:
        left_out = min(group.pods, stuck[group.pod_class])
        stuck[group.pod_class] -= left_out
        if not left_out or (left_out < group.pods and group.each is None):
            rest.append(group._replace(pods=group.pods - left_out))
    setup.missing, setup.steady_states = rest, {}
    again = Simulation(setup, prove=simulation.prove)
    return question._replace(simulation=again), [note.finding()]
