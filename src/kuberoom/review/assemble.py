"""Putting a review together."""

from collections.abc import Iterable, Sequence

from kuberoom.analysis.budget.history import summed
from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.model.report import Finding
from kuberoom.review.findings import review_findings
from kuberoom.review.method import method_of
from kuberoom.review.proposals import by_owner
from kuberoom.review.report import PoolReservation, ReviewReport, Sources, Target, Timeline, Window
from kuberoom.review.inputs import Study
from kuberoom.review.waterfall import waterfall
from kuberoom.review.waves import safe_order
from kuberoom.analysis.rightsize.policies import Policy


def review_report(
    study: Study,
    budget: BudgetReport,
    policy: Policy,
    reservations: Sequence[PoolReservation],
    gaps: Iterable[Finding],
    *,
    source: str,
    selector: str,
) -> ReviewReport:
    """`source` is where the cluster was read, and `selector` what its nodes were picked by."""
    snapshot, usage, history = study.snapshot, study.usage, study.ledger.measured.history
    reviewed = set(map(str, study.workloads))
    ceilings = [ceiling for ceiling in budget.ceilings if ceiling.workload in reviewed]
    waves = safe_order(study, budget, ceilings, reservations)
    owners = by_owner(study, ceilings, waves)
    used = [row.used for row in study.rows.values() if row.used]
    identity = snapshot.identity
    return ReviewReport(
        verdict=budget.verdict,
        findings=review_findings(study, budget, waves, gaps),
        title=study.settings.title,
        note=study.settings.note,
        target=Target(
            identity.context,
            identity.server,
            identity.version,
            identity.taken_at,
            None if "nodes" in snapshot.unread else len(snapshot.nodes),
            sum(not pod.finished for pod in snapshot.pods) if study.knows_pods else None,
            study.namespace,
            selector,
        ),
        sources=Sources(source, usage.source if usage else None),
        window=Window(usage.start, usage.end) if usage else None,
        method=method_of(study, policy, reserves=bool(reservations)),
        waterfall=waterfall(study.ledger),
        budget=budget,
        timeline=Timeline(history.start, history.step, summed(used)) if history and used else None,
        workloads=tuple(study.rows.values()),
        nodes=study.node_rows(),
        owners=owners,
        owners_without_ticket=tuple(o.name for o in owners if o.name and not o.ticket),
        waves=waves,
    )
