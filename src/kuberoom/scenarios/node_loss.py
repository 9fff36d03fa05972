"""The node-loss scenario: the steady state, after any one node is gone."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.model.report import Finding, plural
from kuberoom.scenarios.outcome import Outcome, doubt, unplaced
from kuberoom.scenarios.steady import Trials
from kuberoom.simulator.proof.refute import Proof
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.scheduler.filters import PodAntiAffinity, rules_for
from kuberoom.simulator.scheduler.scheduler import (
    MANY_PODS,
    Scheduler,
    TooMuchWorkError,
    order_count,
)
from kuberoom.simulator.state.cluster import ClusterState, PodGroup
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.setup import Setup

_MOST_PROOFS = 5
_MOST_FAILURES = 200

Residents = dict[int, list[PodGroup]]


class _Loss(NamedTuple):
    node: int
    state: ClusterState
    left: list[PodGroup]

    @property
    def stranded(self) -> int:
        return sum(group.pods for group in self.left)


def node_loss(trials: Trials) -> Outcome:
    nodes = trials.setup.table.nodes
    try:
        settled, _ = trials.settled(0)
        pods = int((settled.table.allocatable[2] - settled.free[2]).sum())
        for run in range(order_count(4 * pods) if pods < MANY_PODS else 1):
            if losses := _failing_losses(trials, run):
                return _judge(trials, losses)
    except TooMuchWorkError:
        return doubt("too-many-pods")
    worst = nodes[_most_missed(settled)].name
    return Outcome("pass", f"any node can go; {worst} would be missed most", worst_node=worst)


def _most_missed(state: ClusterState) -> int:
    """The node whose loss takes the largest share of the cluster's CPU or memory."""
    size = state.table.allocatable[:2].astype(np.float64)
    share = (size / np.maximum(size.sum(axis=1, keepdims=True), 1)).max(axis=0)
    fullness = ((size - state.free[:2]) / np.maximum(size, 1)).max(axis=0)
    return int(np.lexsort((-fullness, -share, fullness == 0))[0])


def _residents(state: ClusterState) -> Residents:
    residents: Residents = defaultdict(list)
    for pod_class in state.index.pod_classes:
        for node, pods in state.spots(pod_class).items():
            residents[node].append(PodGroup(pod_class, pods))
    return residents


def _moves(pod_class: PodClass, node_name: str) -> bool:
    """Daemons, static pods and pods that name the node go down with it, and jobs are not steady."""
    workload = pod_class.workload
    if workload is None or pod_class.terminating or pod_class.shape.constraints.node_name:
        return False
    static = workload.key.kind == "Pod" and workload.key.name.endswith(f"-{node_name}")
    return workload.resident and workload.behaviour != "daemonset" and not static


def _failing_losses(trials: Trials, run: int) -> list[_Loss]:
    settled, waiting = trials.settled(run)
    residents, scheduler, losses = _residents(settled), Scheduler(run), []
    choices = _choices(settled)
    for node in sorted(residents):
        name = settled.table.nodes[node].name
        moving = [group for group in residents[node] if _moves(group.pod_class, name)]
        # Each pod takes up one node at most, so one with more choices than that always lands.
        crowd = sum(group.pods for group in moving)
        if all(choices(group.pod_class)[0] > crowd for group in moving):
            moving = [group for group in moving if not choices(group.pod_class)[1]]
        if moving or waiting:
            after = settled.without_node(node)
            if left := scheduler.schedule(after, [*moving, *waiting]):
                losses.append(_Loss(node, after, left))
        if len(losses) >= (_MOST_FAILURES if trials.prove else 1):
            break
    return losses


def _choices(state: ClusterState) -> Callable[[PodClass], tuple[int, bool]]:
    """For a cohort: the nodes with room for it, and whether its rules look at one node only."""

    @cache
    def choices(pod_class: PodClass) -> tuple[int, bool]:
        allowed, simple = state.fits(pod_class) & state.table.eligible(pod_class), True
        for rule in rules_for(state, pod_class):
            if isinstance(rule, PodAntiAffinity) and rule.domains.are_single_nodes:
                allowed &= rule.allowed()
            else:
                simple = False
        return int(np.count_nonzero(allowed)), simple

    return choices


def _judge(trials: Trials, losses: list[_Loss]) -> Outcome:
    def severity(loss: _Loss) -> tuple[int, int]:
        return sum(g.pod_class.requests.cpu * g.pods for g in loss.left), loss.stranded

    losses.sort(key=severity, reverse=True)
    residents = _residents(trials.setup.cleared[0])
    worst, proof = losses[0], Proof()
    for number, loss in enumerate(losses[:_MOST_PROOFS]):
        found = trials.refute(_problem(trials.setup, loss.node, residents[loss.node]))
        if found.obstacles or not number:
            worst, proof = loss, found
        if found.obstacles:
            break
    name = trials.setup.table.nodes[worst.node].name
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
    if len(trials.setup.table.nodes) == 1:
        summary = f"{name} is the only node"
        finding = replace(finding, message=f"It is the only node. {stranded}", remedy="Add a node.")
    return replace(outcome, summary=summary, findings=[finding], worst_node=name)


def _problem(setup: Setup, node: int, residents: list[PodGroup]) -> Problem:
    """The release's own pods may be anywhere, so the proof holds for every steady placement."""
    after = setup.cleared[0].without_node(node)
    name = setup.table.nodes[node].name
    groups = [group for group in residents if _moves(group.pod_class, name)]
    for group in setup.missing:
        if group.each is not None:
            each = group.each & after.alive
            groups.append(PodGroup(group.pod_class, int(np.count_nonzero(each)), each))
        elif group.pod_class.shape.constraints.node_name != name:
            groups.append(group)
    # Affinity and spread held when those pods were placed, with the node still there.
    return Problem(after, groups, {group.pod_class for group in setup.missing})
