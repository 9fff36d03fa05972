"""The result of one scenario, before it is worded as part of a report."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.model.report import Finding, Verdict
from kuberoom.model.resources import describe_amount
from kuberoom.model.workload import Workload
from kuberoom.scenarios import peaks
from kuberoom.simulator.proof.refute import Doubt, Proof
from kuberoom.simulator.scheduler.rejection import Obstacle, Shortfall, rejection
from kuberoom.simulator.state.cluster import ClusterState, PodGroup

_DOUBTS: dict[Doubt, tuple[str, str]] = {
    "order-dependent": (
        "It depends on the order in which pods are scheduled.",
        "Leave more room, so that every order works.",
    ),
    "needs-preemption": (
        "It can fit only by preempting pods of lower priority.",
        "Add room, or accept that those pods are evicted.",
    ),
    "proof-timed-out": (
        "The scheduler's way of placing failed, and the search for a proof ran out of time.",
        "Leave more room, or judge fewer workloads at a time.",
    ),
    "unknown-strategy": (
        "It is stuck under the default update strategy, and the real one is not in the input.",
        "Add deployments, statefulsets and daemonsets to the dump.",
    ),
    "too-many-pods": (
        "There are too many constrained pods to place one by one.",
        "Judge fewer replicas or workloads at a time.",
    ),
}


class Outcome(Struct, frozen=True):
    """`blocked` are the workloads that did not get through, and `state` is where pods ended up.

    `added` is what the scenario puts on top of the steady state at its peak.
    """

    verdict: Verdict
    summary: str
    findings: Sequence[Finding] = ()
    shortfalls: Sequence[Shortfall] = ()
    blocked: Sequence[Workload] = ()
    state: ClusterState | None = None
    worst_node: str | None = None
    added: Sequence[peaks.Replicas] = ()


def failure(obstacles: Sequence[Obstacle], summary: str = "") -> Outcome:
    pod_classes = (obstacle.pod_class for obstacle in obstacles)
    return Outcome(
        "fail",
        summary or brief(obstacles[0]),
        [Finding(o.code, "error", o.subject, o.message, o.remedy) for o in obstacles],
        [short for obstacle in obstacles for short in obstacle.shortfalls],
        [pod_class.workload for pod_class in pod_classes if pod_class and pod_class.workload],
    )


def brief(obstacle: Obstacle) -> str:
    """The obstacle in a few words."""
    from_sums = obstacle.code in {"insufficient-resources", "quota-exceeded"}
    if from_sums:
        short = obstacle.shortfalls[0]
        quota = f" in {obstacle.subject}" if obstacle.code == "quota-exceeded" else ""
        return f"{describe_amount(short.resource, short.short)} short{quota}"
    if obstacle.code == "pod-refused":
        return f"the API server refuses {obstacle.subject}"
    return f"no node for {obstacle.subject}"


def doubt(reason: Doubt, subject: str = "pods", detail: str = "") -> Outcome:
    message, remedy = _DOUBTS[reason]
    finding = Finding(reason, "warning", subject, f"{message} {detail}".strip(), remedy)
    return Outcome("unknown", message[0].lower() + message[1:-1], [finding])


def unplaced(proof: Proof, state: ClusterState, left: PodGroup) -> Outcome:
    """The outcome when some order of scheduling ended in this state, with these pods left."""
    if proof.obstacles:
        return failure(proof.obstacles)
    detail = f"In one order it has no node: {rejection(state, left)[0]}."
    blocked = [left.pod_class.workload] if left.pod_class.workload else []
    return replace(doubt(proof.doubt, str(left.pod_class), detail), blocked=blocked)
