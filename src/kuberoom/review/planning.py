"""The plan within a review, where the cluster is small enough for its search."""

from msgspec.structs import replace

from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.analysis.plan.planner import plan
from kuberoom.analysis.plan.report import PlanReport
from kuberoom.analysis.plan.stages import PlanQuestion
from kuberoom.errors import InputError
from kuberoom.model.cluster import Snapshot
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress
from kuberoom.review.inputs import ReviewInputs
from kuberoom.scenarios.question import EACH_IN_TURN

MOST_PODS, MOST_NODES = 500, 50


def why_not_planned(snapshot: Snapshot, namespace: str | None) -> str | None:
    if not (snapshot.nodes and snapshot.coverage.pods_known):
        return "the input lacks the nodes or the pods"
    if namespace:
        return "a plan is for a whole cluster, and one namespace was reviewed"
    wanted = sum(workload.replicas for workload in snapshot.workloads)
    if max(wanted, len(snapshot.pods)) > MOST_PODS or len(snapshot.nodes) > MOST_NODES:
        return f"with over {MOST_PODS} pods or {MOST_NODES} nodes the search is slow"
    return None


def planned(
    inputs: ReviewInputs, prices: Prices | None, progress: Progress
) -> tuple[PlanReport | None, str | None]:
    """The plan for the proposed requests and ceilings, or else why there is none."""
    snapshot, ledger = inputs.snapshot, inputs.ledger
    if reason := why_not_planned(snapshot, inputs.namespace):
        return None, reason
    changed = {new.key: new for _, new in ledger.changed}
    proposed = replace(snapshot, workloads=tuple(changed.get(w.key, w) for w in snapshot.workloads))
    question = PlanQuestion(prices, PlanOptions(), (), ledger.jobs, EACH_IN_TURN, progress)
    try:
        # The review's cost already has the nodes that can be removed.
        return replace(plan(proposed, None, question, removals=False), explanations=()), None
    except InputError as error:
        return None, str(error)
