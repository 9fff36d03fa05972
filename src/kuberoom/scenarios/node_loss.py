"""The node-loss scenario: the steady state, after any one node is gone."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.model.report import Finding, plural
from kuberoom.simulator.state.pod_classes import Cohort
from kuberoom.simulator.scheduler.filters import Apart, rules_for
from kuberoom.scenarios.steady import Trials
from kuberoom.scenarios.outcome import Outcome, doubt, unplaced
from kuberoom.simulator.state.setup import Plan
from kuberoom.simulator.proof.refute import Proof
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.scheduler.scheduler import MANY_PODS, Scheduler, TooMuchWorkError, order_count
from kuberoom.simulator.state.cluster import Group, State

_MOST_PROOFS = 5
_MOST_FAILURES = 200

Residents = dict[int, list[Group]]


class _Loss(NamedTuple):
    node: int
    state: State
    left: list[Group]

    @property
    def stranded(self) -> int:
        return sum(group.pods for group in self.left)


def node_loss(trials: Trials) -> Outcome:
    nodes = trials.plan.grid.nodes
    try:
        settled, _ = trials.settled(0)
        pods = int((settled.grid.allocatable[2] - settled.free[2]).sum())
        for run in range(order_count(4 * pods) if pods < MANY_PODS else 1):
            if losses := _failing_losses(trials, run):
                return _judge(trials, losses)
    except TooMuchWorkError:
        return doubt("too-many-pods")
    worst = nodes[_most_missed(settled)].name
    return Outcome("pass", f"any node can go; {worst} would be missed most", worst_node=worst)


def _most_missed(state: State) -> int:
    """The node whose loss takes the largest share of the cluster's CPU or memory."""
    size = state.grid.allocatable[:2].astype(np.float64)
    share = (size / np.maximum(size.sum(axis=1, keepdims=True), 1)).max(axis=0)
    fullness = ((size - state.free[:2]) / np.maximum(size, 1)).max(axis=0)
    return int(np.lexsort((-fullness, -share, fullness == 0))[0])


def _residents(state: State) -> Residents:
    residents: Residents = defaultdict(list)
    for cohort in state.census.cohorts:
        for node, pods in state.spots(cohort).items():
            residents[node].append(Group(cohort, pods))
    return residents


def _moves(cohort: Cohort, node_name: str) -> bool:
    """Daemons, static pods and pods that name the node go down with it, and jobs are not steady."""
    workload = cohort.workload
    if workload is None or cohort.terminating or cohort.shape.constraints.node_name:
        return False
    static = workload.key.kind == "Pod" and workload.key.name.endswith(f"-{node_name}")
    return workload.resident and workload.behaviour != "daemonset" and not static


def _failing_losses(trials: Trials, run: int) -> list[_Loss]:
    settled, waiting = trials.settled(run)
    residents, scheduler, losses = _residents(settled), Scheduler(run), []
    choices = _choices(settled)
    for node in sorted(residents):
        name = settled.grid.nodes[node].name
        moving = [group for group in residents[node] if _moves(group.cohort, name)]
        # Each pod takes up one node at most, so one with more choices than that always lands.
        crowd = sum(group.pods for group in moving)
        if all(choices(group.cohort)[0] > crowd for group in moving):
            moving = [group for group in moving if not choices(group.cohort)[1]]
        if moving or waiting:
            after = settled.without_node(node)
            if left := scheduler.schedule(after, [*moving, *waiting]):
                losses.append(_Loss(node, after, left))
        if len(losses) >= (_MOST_FAILURES if trials.prove else 1):
            break
    return losses


def _choices(state: State) -> Callable[[Cohort], tuple[int, bool]]:
    """For a cohort: the nodes with room for it, and whether its rules look at one node only."""

    @cache
    def choices(cohort: Cohort) -> tuple[int, bool]:
        allowed, simple = state.fits(cohort) & state.grid.eligible(cohort), True
        for rule in rules_for(state, cohort):
            if isinstance(rule, Apart) and rule.domains.are_single_nodes:
                allowed &= rule.allowed()
            else:
                simple = False
        return int(np.count_nonzero(allowed)), simple

    return choices


def _judge(trials: Trials, losses: list[_Loss]) -> Outcome:
    def severity(loss: _Loss) -> tuple[int, int]:
        return sum(g.cohort.requests.cpu * g.pods for g in loss.left), loss.stranded

    losses.sort(key=severity, reverse=True)
    residents = _residents(trials.plan.cleared[0])
    worst, proof = losses[0], Proof()
    for number, loss in enumerate(losses[:_MOST_PROOFS]):
        found = trials.refute(_problem(trials.plan, loss.node, residents[loss.node]))
        if found.obstacles or not number:
            worst, proof = loss, found
        if found.obstacles:
            break
    name = trials.plan.grid.nodes[worst.node].name
    outcome = unplaced(proof, worst.state, worst.left[0])
    others = f" The same goes for {plural(len(losses) - 1, 'other node')}." if losses[1:] else ""
    stranded = f"Losing it leaves {plural(worst.stranded, 'pod')} without a node.{others}"
    first = outcome.findings[0]
    finding = Finding(
        "node-loss" if proof.obstacles else first.code,
        first.severity,
        f"Node/{name}",
        f"{stranded} {'' if first.code == 'insufficient-resources' else f'{first.subject}: '}"
        + first.message,
        first.remedy,
    )
    summary = f"without {name}: {outcome.summary}"
    if len(trials.plan.grid.nodes) == 1:
        summary = f"{name} is the only node"
        finding = replace(finding, message=f"It is the only node. {stranded}", remedy="Add a node.")
    return replace(outcome, summary=summary, findings=[finding], worst_node=name)


def _problem(plan: Plan, node: int, residents: list[Group]) -> Problem:
    """The release's own pods may be anywhere, so the proof holds for every steady placement."""
    after = plan.cleared[0].without_node(node)
    name = plan.grid.nodes[node].name
    groups = [group for group in residents if _moves(group.cohort, name)]
    for group in plan.missing:
        if group.each is not None:
            each = group.each & after.alive
            groups.append(Group(group.cohort, int(np.count_nonzero(each)), each))
        elif group.cohort.shape.constraints.node_name != name:
            groups.append(group)
    # Affinity and spread held when those pods were placed, with the node still there.
    return Problem(after, groups, {group.cohort for group in plan.missing})
