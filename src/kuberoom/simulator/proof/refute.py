"""Turning "the scheduler did not manage" into a proof that nothing would."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings.placement import InsufficientResources, NoPacking, Obstacle, UnknownCause
from kuberoom.model.workload import Workload
from kuberoom.simulator.controllers.replacement import is_replaced
from kuberoom.simulator.order import TooMuchWorkError
from kuberoom.simulator.proof.bounds import bound_obstacles
from kuberoom.simulator.proof.growth import grown_problems
from kuberoom.simulator.proof.preemption import eviction_threshold
from kuberoom.simulator.proof.relaxation import Problem, relax
from kuberoom.simulator.proof.solver import solve
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.scheduler.scheduler import pack
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup

# Beyond this many classes, victims are taken to need no room, which only loosens a proof.
_MOST_MOVING_VICTIMS = 300


class Proof(NamedTuple):
    """Obstacles if no placement exists; otherwise why that could not be shown, and for whom."""

    obstacles: Sequence[Obstacle] = ()
    unknown: UnknownCause = "order-dependent"
    workload: Workload | None = None


def refute(problem: Problem, *, thorough: bool = True, threshold: int | None = None) -> Proof:
    """Without `thorough`, only bounds are tried. Pods of a priority below `threshold` may go."""
    proof = _on_these_nodes(problem, thorough, threshold)
    shown = None
    for grown, is_summed in grown_problems(problem) if proof.obstacles else ():
        proof = _on_these_nodes(grown, thorough, threshold)
        if not proof.obstacles:
            return proof
        shown = shown or (Proof([*map(_without_count, proof.obstacles)]) if is_summed else proof)
    return shown or proof


def _without_count(obstacle: Obstacle) -> Obstacle:
    is_sum = isinstance(obstacle, InsufficientResources)
    return replace(obstacle, nodes=None) if is_sum else obstacle


def _on_these_nodes(problem: Problem, thorough: bool, threshold: int | None) -> Proof:
    state, arrivals = problem.state, [*problem.groups, *problem.outgoing]
    optional = {group.pod_class for group in problem.groups if not group.pod_class.required}
    required = [group for group in problem.groups if group.pod_class.required]
    problem = problem._replace(groups=required, vague={*problem.vague, *optional})
    proof = _refute(problem, thorough)
    if not proof.obstacles:
        return proof
    threshold = eviction_threshold(state, arrivals) if threshold is None else threshold
    classes = state.index.pod_classes if threshold > state.index.lowest_priority else ()
    lower = [c for c in classes if c.shape.priority < threshold and state.spots(c)]
    if not lower:
        return proof
    # With the victims out of the way, the obstacles say what is short even then.
    return _refute(_after_preemption(problem, lower), thorough)


def _after_preemption(problem: Problem, lower: Sequence[PodClass]) -> Problem:
    """Where the victims may be in a run that succeeds.

    One that nothing replaces must stay, and in the end a daemon's must be back on its node. Any
    other may move, or be without a node for a while. Describe text does not tell which is which.
    """
    state = problem.state
    described = state.table.mask(i for i, node in enumerate(state.table.nodes) if node.approximate)
    leaving, moving = [], []
    for pod_class in lower:
        may_wait = not pod_class.required or (is_replaced(pod_class) and not problem.is_final)
        if may_wait or described[list(state.spots(pod_class))].any():
            leaving.append(pod_class)
        elif is_replaced(pod_class) and pod_class.workload.behaviour != "daemonset":
            moving.append(pod_class)
    groups = list(problem.groups)
    for pod_class in moving if len(moving) <= _MOST_MOVING_VICTIMS else ():
        held = state.per_node([pod_class]) * state.reachable
        nodes = state.eligible(pod_class) | (held > 0)
        groups.append(PodGroup(pod_class, int(held.sum()), allowed=nodes))
    emptied = without(state, [*leaving, *moving])
    return problem._replace(state=emptied, groups=groups, vague={*problem.vague, *lower})


def still_running(state: ClusterState, classes: Sequence[PodClass]) -> list[PodGroup]:
    """The classes' pods, each on any of the nodes that they have in this state."""
    nodes = state.per_node(classes) > 0
    return [PodGroup(pod_class, state.count(pod_class), allowed=nodes) for pod_class in classes]


def without(state: ClusterState, classes: Sequence[PodClass]) -> ClusterState:
    fork = state.fork()
    for pod_class in classes:
        fork.delete(pod_class)
    return fork


def _refute(problem: Problem, thorough: bool) -> Proof:
    demands = relax(problem)
    if obstacles := bound_obstacles(problem.state, demands):
        return Proof(obstacles)
    answer = solve(problem.state, demands) if thorough and demands else "undecided"
    if answer == "none":
        return Proof([_no_packing(problem)])
    return Proof(unknown="order-dependent" if answer == "exists" else "proof-timed-out")


def _no_packing(problem: Problem) -> NoPacking:
    """The solver gives no reason, so show where a largest-first packing stops."""
    pods, filled = sum(group.pods for group in problem.groups), problem.state.fork()
    try:
        left = pack(filled, problem.groups)
    except TooMuchWorkError:
        left = []
    if not left:
        return NoPacking(pods)
    return NoPacking(pods, left[0].pod_class.workload, rejection(filled, left[0]))
