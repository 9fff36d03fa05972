"""Putting a review together."""

from collections.abc import Iterable, Sequence

from kuberoom.analysis.budget.history import summed
from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.analysis.rightsize.policies import Policy
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress, stage
from kuberoom.model.report import Finding
from kuberoom.review.answer import Answer
from kuberoom.review.findings import review_findings
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.method import method_of
from kuberoom.review.planning import planned
from kuberoom.review.proposals import by_owner
from kuberoom.review.quotas_and_gpus import gpus_of, quotas_of
from kuberoom.review.report import (
    PoolReservation,
    ReviewedCluster,
    ReviewReport,
    Sources,
    Timeline,
    Window,
)
from kuberoom.review.waterfall import waterfall
from kuberoom.review.waves import safe_order


def review_report(
    inputs: ReviewInputs,
    budget: BudgetReport,
    answer: Answer,
    policy: Policy,
    reservations: Sequence[PoolReservation],
    unknowns: Iterable[Finding],
    *,
    source: str,
    selector: str,
    prices: Prices | None,
    progress: Progress,
) -> ReviewReport:
    """`source` is where the cluster was read, and `selector` what its nodes were picked by."""
    snapshot, usage, history = inputs.snapshot, inputs.usage, inputs.ledger.measured.history
    reviewed = set(map(str, inputs.workloads))
    ceilings = [ceiling for ceiling in budget.ceilings if ceiling.workload in reviewed]
    waves = safe_order(inputs, budget, answer.at_rest, ceilings, reservations, progress)
    with stage("Gathering findings", progress):
        findings = review_findings(inputs, budget, waves, unknowns)
        owners, nodes = by_owner(inputs, ceilings, waves), inputs.node_rows()
    used = [row.used for row in inputs.rows.values() if row.used]
    identity = snapshot.identity
    plan, not_planned = planned(inputs, prices, progress)
    return ReviewReport(
        verdict=budget.verdict,
        findings=findings,
        title=inputs.settings.title,
        note=inputs.settings.note,
        target=ReviewedCluster(
            identity.context,
            identity.server,
            identity.version,
            identity.taken_at,
            None if "nodes" in snapshot.coverage.refused else len(snapshot.nodes),
            sum(not pod.finished for pod in snapshot.pods) if inputs.knows_pods else None,
            inputs.namespace,
            selector,
        ),
        sources=Sources(source, usage.source if usage else None),
        window=Window(usage.start, usage.end) if usage else None,
        method=method_of(inputs, policy, reserves=bool(reservations)),
        waterfall=waterfall(inputs.ledger),
        budget=budget,
        timeline=Timeline(history.start, history.step, summed(used)) if history and used else None,
        workloads=tuple(inputs.rows.values()),
        nodes=nodes,
        pod_groups=inputs.node_pods.groups,
        owners=owners,
        owners_without_ticket=tuple(o.name for o in owners if o.name and not o.ticket),
        waves=waves,
        answer=answer,
        plan=plan,
        not_planned=not_planned,
        quotas=quotas_of(inputs),
        gpus=gpus_of(inputs),
    )
