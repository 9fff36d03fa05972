"""Turning "the scheduler did not manage" into a proof that nothing would, or into a doubt."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kuberoom.model.report import plural
from kuberoom.simulator.proof.bounds import bound_obstacles
from kuberoom.simulator.proof.preemption import eviction_threshold
from kuberoom.simulator.proof.relaxation import Problem, relax
from kuberoom.simulator.proof.solver import solve
from kuberoom.simulator.scheduler.rejection import Obstacle, rejection
from kuberoom.simulator.scheduler.scheduler import Scheduler, TooMuchWorkError
from kuberoom.simulator.state.cluster import ClusterState, PodGroup
from kuberoom.simulator.state.pod_classes import PodClass

Doubt = Literal[
    "order-dependent", "needs-preemption", "proof-timed-out", "too-many-pods", "unknown-strategy"
]


class Proof(NamedTuple):
    """Obstacles if no placement exists; otherwise why that could not be shown."""

    obstacles: Sequence[Obstacle] = ()
    doubt: Doubt = "order-dependent"


def refute(problem: Problem, *, thorough: bool = True, threshold: int | None = None) -> Proof:
    """Without `thorough`, only bounds are tried. Pods of a priority below `threshold` may go."""
    proof = _refute(problem, thorough)
    if not proof.obstacles:
        return proof
    state = problem.state
    if threshold is None:
        threshold = eviction_threshold(state, [*problem.groups, *problem.outgoing])
    victims = [
        c for c in state.index.pod_classes if c.shape.priority < threshold and state.spots(c)
    ]
    if not victims:
        return proof
    emptied = without(state, victims)
    evicting = problem._replace(state=emptied, vague={*problem.vague, *victims})
    return proof if _refute(evicting, thorough).obstacles else Proof(doubt="needs-preemption")


def still_running(state: ClusterState, pod_classes: Sequence[PodClass]) -> list[PodGroup]:
    """The cohorts' pods, each on any of the nodes that they have in this state."""
    nodes = state.per_node(pod_classes) > 0
    return [PodGroup(pod_class, state.count(pod_class), allowed=nodes) for pod_class in pod_classes]


def without(state: ClusterState, pod_classes: Sequence[PodClass]) -> ClusterState:
    fork = state.fork()
    for pod_class in pod_classes:
        fork.remove(pod_class)
    return fork


def _refute(problem: Problem, thorough: bool) -> Proof:
    demands = relax(problem)
    if obstacles := bound_obstacles(problem.state, demands):
        return Proof(obstacles)
    answer = solve(problem.state, demands) if thorough and demands else "undecided"
    if answer == "none":
        return Proof([_no_packing(problem)])
    return Proof(doubt="order-dependent" if answer == "exists" else "proof-timed-out")


def _no_packing(problem: Problem) -> Obstacle:
    """The solver gives no reason, so show where a largest-first packing stops."""
    pods = sum(group.pods for group in problem.groups)
    message = f"The totals fit, but no arrangement of the {plural(pods, 'pod')} does."
    remedy = "Add a node, or make the largest pods smaller."
    filled = problem.state.fork()
    try:
        left = Scheduler(0).schedule(filled, problem.groups)
    except TooMuchWorkError:
        left = []
    if not left:
        return Obstacle("no-packing", "pods", message, remedy)
    why, shortfalls = rejection(filled, left[0])
    message += f" Placing the largest first leaves this one without a node: {why}."
    return Obstacle(
        "no-packing", str(left[0].pod_class), message, remedy, shortfalls, left[0].pod_class
    )
