"""What to know about a container before following its advice, or why it has none."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.rightsize.advice import Adviser, Case, class_of
from kuberoom.analysis.rightsize.report import ContainerAdvice
from kuberoom.analysis.rightsize.settings import RESOURCES, RightsizeSettings
from kuberoom.model.report import Finding, Severity
from kuberoom.model.resources import describe_amount
from kuberoom.model.settings import format_duration
from kuberoom.quantity import format_amount

_NAMES = {"cpu": "CPU", "memory": "memory"}


def container_findings(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    yield from _missing_history(adviser, case, advice)
    yield from _short_history(adviser, case, advice)
    yield from _zero(case, advice)
    yield from _above_limit(case, advice)
    yield from _starved(adviser, case, advice)
    yield from _database(adviser, case, advice)


def unused_decisions(settings: RightsizeSettings, cases: Sequence[Case]) -> Iterator[Finding]:
    for table, decisions in (("override", settings.override), ("exception", settings.exception)):
        for decision in decisions:
            if not any(decision.covers(*case.names) for case in cases):
                yield Finding(
                    "unused-decision",
                    "info",
                    f"rightsize.{table} {decision.workload}",
                    "It names no container that was sized.",
                    "Check its workload and container, if it was meant for one of these.",
                )


def _missing_history(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    lacking = [resource for resource in RESOURCES if advice.proposed[resource] is None]
    if not lacking:
        return
    names = " or ".join(_NAMES[resource] for resource in lacking)
    idle = case.workload is not None and not (case.workload.replicas and case.workload.resident)
    severity: Severity = "info" if idle else "warning"
    seconds = max(case.usage.of(resource).seconds for resource in lacking)
    if not 0 < seconds < adviser.least_history(case):
        yield Finding(
            "no-usage",
            severity,
            advice.subject,
            f"No advice: the window has no {names} samples of it.",
            "Check that it ran in the window, and that its node's cAdvisor is scraped.",
        )
        return
    setting = "least_job_history" if case.is_job else "least_history"
    yield Finding(
        "thin-data",
        severity,
        advice.subject,
        f"No {names} advice: its samples cover {format_duration(seconds)}, and "
        f"{format_duration(adviser.least_history(case))} are needed.",
        f"Wait for more history, widen --window, or lower rightsize.{setting}.",
    )


def _short_history(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    seconds = min(case.usage.of(resource).seconds for resource in RESOURCES)
    if case.is_job or seconds < adviser.least_history(case):
        return
    provisional = seconds < adviser.settings.least_history_to_lower
    if provisional or seconds < adviser.window / 2:
        cause = "which miss most of a day's load" if provisional else "under half of the window"
        yield Finding(
            "short-history",
            "warning" if provisional else "info",
            advice.subject,
            f"Its advice rests on {format_duration(seconds)} of samples, {cause}.",
            "Size it again on more history.",
        )


def _zero(case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    if case.reads_zero:
        yield Finding(
            "zero-usage",
            "warning",
            advice.subject,
            f"Its memory peak is {case.usage.memory.peak:,.0f} bytes, too little for a running "
            "process, so its requests are not lowered.",
            "Check that its runtime reports usage, or that the file's memory is in bytes.",
        )


def _above_limit(case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    for resource in RESOURCES:
        proposed, limit = advice.proposed[resource], case.limits.amount(resource)
        if proposed is not None and 0 < limit < proposed:
            yield Finding(
                "request-above-limit",
                "warning",
                advice.subject,
                f"The proposed {describe_amount(resource, proposed)} is above its limit of "
                f"{format_amount(resource, limit)}, which Kubernetes refuses. "
                "The change stops at the limit.",
                "Raise or remove the limit, then size it again.",
            )


def _starved(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    usage = case.usage
    if usage.oom_killed:
        limit = case.limits.memory
        yield Finding(
            "oom-killed",
            "warning",
            advice.subject,
            "It was OOM-killed, so it needed more than was measured, and its memory is not lowered."
            + (f" Its limit is {format_amount('memory', limit)}." if limit else ""),
            "Raise its memory limit or mend the leak, then size it again on new history.",
        )
    if usage.throttled is not None and usage.throttled >= adviser.settings.heavy_throttling:
        yield Finding(
            "cpu-throttled",
            "warning",
            advice.subject,
            f"It was throttled in {usage.throttled:.0%} of its CPU periods, so it wants more "
            "than was measured.",
            "Raise or remove its CPU limit, then size it again on new history.",
        )


def _database(adviser: Adviser, case: Case, advice: ContainerAdvice) -> Iterator[Finding]:
    current, proposed = case.current("memory"), advice.proposed["memory"]
    if current is None or proposed is None or (proposed == current and not advice.memory_limit):
        return
    if class_of(case.workload, adviser.settings.classes) == "database":
        yield Finding(
            "database-buffers",
            "warning" if proposed < current or advice.memory_limit else "info",
            advice.subject,
            f"It is a database, whose buffers may not have filled; "
            f"{describe_amount('memory', proposed)} must hold them when they do.",
            "Compare it with shared_buffers, innodb_buffer_pool_size, maxmemory or the like.",
        )
