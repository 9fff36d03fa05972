"""What to know about a container before following its advice, or why it has none."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.rightsize.advice import Adviser, Case, class_of
from kuberoom.analysis.rightsize.report import ContainerAdvice
from kuberoom.analysis.rightsize.settings import RESOURCES, RightsizeSettings
from kuberoom.findings import rightsize as found
from kuberoom.model.report import Finding, Severity


def container_findings(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    yield from _missing_history(adviser, case, advice)
    yield from _short_history(adviser, case, advice)
    yield from _zero(case, advice)
    yield from _above_limit(case, advice)
    yield from _starved(adviser, case, advice)
    yield from _database(adviser, case, advice)


def eviction_risk(
    adviser: Adviser, sized: Sequence[tuple[Case, ContainerAdvice]]
) -> Iterator[Finding]:
    if adviser.policy.fallback is None:
        return
    below = [
        advice.subject
        for case, advice in sized
        if (request := advice.proposed["memory"]) and request < (case.usage.memory.peak or 0)
        if not (adviser.why_protected(case) or adviser.is_decided(case, "memory"))
    ]
    if below:
        yield found.EvictionRisk(adviser.policy.name, below).finding()


def unused_decisions(settings: RightsizeSettings, cases: Sequence[Case]) -> Iterator[Finding]:
    for table, decisions in (("override", settings.override), ("exception", settings.exception)):
        for decision in decisions:
            if not any(decision.covers(*case.names) for case in cases):
                yield found.UnusedDecision(table, decision.workload).finding()


def _missing_history(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    lacking = [resource for resource in RESOURCES if advice.proposed[resource] is None]
    if not lacking:
        return
    idle = case.workload is not None and not (case.workload.replicas and case.workload.resident)
    severity: Severity = "info" if idle else "warning"
    seconds = max(case.usage.of(resource).seconds for resource in lacking)
    needed = adviser.least_history(case)
    if not 0 < seconds < needed:
        yield found.NoUsage(advice.subject, lacking).finding(severity)
        return
    yield found.ThinData(advice.subject, lacking, seconds, needed, case.is_job).finding(severity)


def _short_history(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    seconds = min(case.usage.of(resource).seconds for resource in RESOURCES)
    if case.is_job or seconds < adviser.least_history(case):
        return
    provisional = seconds < adviser.settings.least_history_to_lower
    if provisional or seconds < adviser.window / 2:
        severity: Severity = "warning" if provisional else "info"
        yield found.ShortHistory(advice.subject, seconds, provisional).finding(severity)


def _zero(case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    if case.reads_zero:
        yield found.ZeroUsage(advice.subject, case.usage.memory.peak or 0).finding()


def _above_limit(case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    for resource in RESOURCES:
        proposed, limit = advice.proposed[resource], case.limits.amount(resource)
        if proposed is not None and 0 < limit < proposed:
            yield found.RequestAboveLimit(advice.subject, resource, proposed, limit).finding()


def _starved(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    usage = case.usage
    if usage.oom_killed:
        yield found.OomKilled(advice.subject, case.limits.memory).finding()
    if usage.throttled is not None and usage.throttled >= adviser.settings.heavy_throttling:
        yield found.CpuThrottled(advice.subject, usage.throttled).finding()


def _database(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    current, proposed = case.current("memory"), advice.proposed["memory"]
    if current is None or proposed is None or (proposed == current and not advice.memory_limit):
        return
    if class_of(case.workload, adviser.settings.classes) == "database":
        severity: Severity = "warning" if proposed < current or advice.memory_limit else "info"
        yield found.DatabaseBuffers(advice.subject, proposed).finding(severity)
