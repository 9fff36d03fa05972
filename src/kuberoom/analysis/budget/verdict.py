"""From a ledger to the verdict on it."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from kuberoom.analysis.budget import advice
from kuberoom.analysis.budget.explain import explanations
from kuberoom.analysis.budget.findings import notes
from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.budget.report import BudgetReport, Check, Conclusion, Condition
from kuberoom.analysis.budget.summary import summary
from kuberoom.model.report import Finding, by_severity

_HOW_TO_MEET = {
    "accepted-decreases": "Have their owners apply them before any increase.",
    "serialized-events": "Keep these events apart, or add capacity.",
    "capped-autoscalers": "Set those ceilings on the autoscalers.",
}


def budget_report(
    ledger: Ledger,
    findings: Iterable[Finding] = (),
    *,
    namespace: str | None = None,
    explain: bool = False,
) -> BudgetReport:
    sheet, standing = ledger.cluster, Holding(ledger, namespace)
    searched, cured = advice.cure_by_ceilings(standing)
    by_workload = {c.workload: c for c in (*advice.declared_ceilings(ledger), *searched)}
    ceilings = tuple(by_workload.values())
    conditions = () if cured.verdict == "fail" else tuple(advice.conditions(cured, ceilings))
    remedies = tuple(advice.remedies(standing, conditions, searched))
    fix = " ".join(remedy.description for remedy in remedies)
    return BudgetReport(
        verdict=standing.verdict,
        findings=by_severity(
            [
                *(replace(s.finding, remedy=s.finding.remedy or fix) for s in standing.shortages),
                *_placement_findings(standing),
                *standing.doubts,
                *map(_as_finding, conditions),
                *notes(ledger, namespace),
                *ledger.snapshot.findings,
                *findings,
            ]
        ),
        explanations=tuple(explanations(ledger, standing.use)) if explain else (),
        conclusion=_conclusion(standing, cured, conditions),
        summary=summary(standing, cured, conditions),
        conditions=conditions,
        remedies=remedies,
        allocatable=sheet.allocatable,
        lines=sheet.lines,
        complete=sheet.complete,
        total=sheet.total,
        residual=sheet.residual,
        scheduler_residual=sheet.scheduler_residual,
        current_total=sheet.current_total,
        current_residual=sheet.current_residual,
        use=standing.use,
        placement=dict(_checks(standing)),
        ceilings=ceilings,
        pools=tuple(ledger.by_pool.values()),
    )


def _conclusion(standing: Holding, cured: Holding, conditions: Sequence[Condition]) -> Conclusion:
    """Ceilings that leave a failure merely unknown are a remedy, and no promise that it holds."""
    if cured.verdict == "pass":
        return "conditional" if conditions else "holds"
    return "does-not-hold" if standing.verdict == "fail" else "unknown"


def _as_finding(condition: Condition) -> Finding:
    remedy = _HOW_TO_MEET[condition.kind]
    if not condition.met:
        remedy = "Set them on the autoscalers, or propose them under [budget.ceilings]."
    return Finding(condition.kind, "warning", "condition", condition.description, remedy)


def _checks(standing: Holding) -> Iterator[tuple[str, Check]]:
    """A scenario passes for want of pods where its line is unknown, which shows nothing."""
    unknown = standing.ledger.unknown_scenarios
    for name, outcome in standing.placing.outcomes.items():
        if outcome.verdict == "pass" and name in unknown:
            yield name, Check("unknown", "its pods are not all in the input")
        else:
            yield name, Check(outcome.verdict, outcome.summary)


def _placement_findings(standing: Holding) -> Iterator[Finding]:
    """The budget has one release at a time, so that all upgrades at once are slow is no matter."""
    placing, left_out = standing.placing, {"rollout-slow", "no-ceiling"}
    if any(s.finding.code == "requests-exceed-allocatable" for s in standing.failures):
        left_out.add("insufficient-resources")
    for outcome in placing.judged.values():
        yield from (finding for finding in outcome.findings if finding.code not in left_out)
    if placing.in_waves and placing.outcomes["rollout"].verdict == "pass" and not standing.failures:
        message = (
            f"The largest surge is not shown to fit ({placing.in_waves.summary}), so that "
            "release may finish only in waves, with fewer pods available."
        )
        yield Finding("rollout-slow", "warning", "surge", message, "Add room for the surge.")
