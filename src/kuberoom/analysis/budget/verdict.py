"""From a ledger to the verdict on it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.budget import advice
from kuberoom.analysis.budget.explain import explanations
from kuberoom.analysis.budget.findings import notes
from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.budget.report import BudgetReport, Check, Conclusion, Condition
from kuberoom.analysis.budget.summary import summary
from kuberoom.findings.budget import SurgeInWaves
from kuberoom.findings.shortages import RequestsExceedAllocatable
from kuberoom.findings.summaries import in_units
from kuberoom.model.progress import Progress, silent, stage
from kuberoom.model.report import Finding, by_severity
from kuberoom.quantity import Units


class JudgedBudget(NamedTuple):
    """`cured` is `holding` under the ceilings that were searched for, if there are any."""

    report: BudgetReport
    holding: Holding
    cured: Holding


def judge_budget(
    ledger: Ledger,
    findings: Iterable[Finding] = (),
    *,
    namespace: str | None = None,
    explain: bool = False,
    units: Units = Units.KUBERNETES,
    also: Sequence[str] = (),
    progress: Progress = silent,
) -> JudgedBudget:
    """The scenarios in `also` are run on the same pods, and have no say in the verdict."""
    with stage("Adding up the budget", progress):
        sheet, pools = ledger.cluster, tuple(ledger.by_pool.values())
    holding = Holding(ledger, namespace, also=also, progress=progress)
    searched, cured = advice.cure_by_ceilings(holding)
    by_workload = {c.workload: c for c in (*advice.declared_ceilings(ledger), *searched)}
    ceilings = tuple(by_workload.values())
    found = () if cured.verdict == "fail" else advice.conditions(cured, ceilings)
    needed = tuple(replace(condition, capped=bool(searched)) for condition in found)
    conditions = tuple(Condition(c.code, c.words(units).message, c.met) for c in needed)
    remedies = tuple(advice.remedies(holding, needed, searched, units))
    short = (shortage.fact.finding_in(units) for shortage in holding.shortages)
    fix = " ".join(remedy.description for remedy in remedies)
    report = BudgetReport(
        verdict=holding.verdict,
        findings=by_severity(
            [
                *(replace(finding, remedy=finding.remedy or fix) for finding in short),
                *_placement_findings(holding),
                *holding.unknowns,
                *(condition.finding_in(units) for condition in needed),
                *notes(ledger, namespace, units),
                *ledger.snapshot.findings,
                *findings,
            ]
        ),
        explanations=tuple(explanations(ledger, holding.use)) if explain else (),
        conclusion=_conclusion(holding, cured, conditions),
        summary=summary(holding, cured, conditions, units),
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
        use=holding.use,
        placement=dict(_checks(holding, units)),
        ceilings=ceilings,
        pools=pools,
    )
    return JudgedBudget(report, holding, cured)


def _conclusion(holding: Holding, cured: Holding, conditions: Sequence[Condition]) -> Conclusion:
    """Ceilings that leave a failure merely unknown are a remedy, and no promise that it holds."""
    if cured.verdict == "pass":
        return "conditional" if conditions else "holds"
    return "does-not-hold" if holding.verdict == "fail" else "unknown"


def _checks(holding: Holding, units: Units) -> Iterator[tuple[str, Check]]:
    """A scenario passes for want of pods where its line is unknown, which shows nothing."""
    unknown = holding.ledger.unknown_scenarios
    for name, outcome in holding.placing.outcomes.items():
        if outcome.verdict == "pass" and name in unknown:
            yield name, Check("unknown", "its pods are not all in the input")
        else:
            yield name, Check(outcome.verdict, in_units(outcome.summary, outcome.shortfalls, units))


def _placement_findings(holding: Holding) -> Iterator[Finding]:
    """The budget has one release at a time, so that all upgrades at once are slow is no matter."""
    placing, left_out = holding.placing, {"rollout-slow", "no-ceiling"}
    if any(isinstance(s.fact, RequestsExceedAllocatable) for s in holding.failures):
        left_out.add("insufficient-resources")
    for outcome in placing.judged.values():
        yield from (finding for finding in outcome.findings if finding.code not in left_out)
    if placing.in_waves and placing.outcomes["rollout"].verdict == "pass" and not holding.failures:
        yield SurgeInWaves(placing.in_waves.summary).finding()
