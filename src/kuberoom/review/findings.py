"""All of a review's findings under their topics: its own, the budget's and the proposal's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.analysis.rightsize.usage import DAY
from kuberoom.findings import review as found
from kuberoom.kube.build.findings import request_findings
from kuberoom.model.report import Finding, by_severity
from kuberoom.review.capacity_findings import capacity_findings
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import ReviewFinding, Topic, Wave

_WEEK = 7 * DAY
_BUILT_IN_NAMESPACES = {"default", "kube-node-lease", "kube-public", "kube-system"}
# The review says these itself, with the amount at stake.
_RESTATED = {"no-requests", "init-sets-request", "cpu-throttled"}
_ABOUT_THE_VERDICT = {
    "accepted-decreases",
    "capped-autoscalers",
    "serialized-events",
    "pool-growth",
    "pool-short",
    "no-node-suits",
    "rollout-slow",
    "wave-unsafe",
}
_ABOUT_DATA = {
    "no-usage",
    "thin-data",
    "short-history",
    "no-series",
    "usage-unmatched",
    "zero-usage",
    "older-samples",
}


def review_findings(
    inputs: ReviewInputs, budget: BudgetReport, waves: Sequence[Wave], unknowns: Iterable[Finding]
) -> tuple[ReviewFinding, ...]:
    """`unknowns` are those that the caller met."""
    lacking = inputs.usage.findings if inputs.usage else ()
    advised = (
        [f for f in inputs.proposal.findings if f.code not in _RESTATED] if inputs.proposal else []
    )
    odd = (f for f in request_findings(inputs.workloads) if f.code not in _RESTATED)
    judged = [*budget.findings, *_unsafe_waves(waves)]
    topics: dict[Topic, list[Finding]] = {
        "verdict": [f for f in judged if f.severity == "error" or f.code in _ABOUT_THE_VERDICT],
        "caution": [*(f for f in advised if f.code not in _ABOUT_DATA and f not in lacking), *odd],
        "hygiene": list(_hygiene(inputs)),
    }
    taken = {finding for listed in topics.values() for finding in listed}
    rest = (
        *_own_gaps(inputs),
        *(unknown.finding for unknown in inputs.snapshot.unknowns),
        *judged,
        *unknowns,
        *lacking,
        *advised,
    )
    topics["gap"] = [finding for finding in rest if finding not in taken]
    owners = {str(key): row.owner for key, row in inputs.rows.items()}

    def owner(subject: str) -> str | None:
        return owners.get(subject) or owners.get(subject.rpartition("/")[0])

    findings = [
        ReviewFinding(f.code, f.severity, f.subject, f.message, f.remedy, topic, owner(f.subject))
        for topic, listed in topics.items()
        for f in by_severity(listed)
    ]
    order = get_args(Topic)
    return tuple(
        sorted([*findings, *capacity_findings(inputs)], key=lambda f: order.index(f.topic))
    )


def _unsafe_waves(waves: Sequence[Wave]) -> Iterator[Finding]:
    for wave in waves:
        if wave.verdict != "pass":
            name, check = next(p for p in wave.checks.items() if p[1].verdict == wave.verdict)
            fact = found.WaveUnsafe(wave.number, wave.name, wave.verdict, name, check.summary)
            yield fact.finding()


def _hygiene(inputs: ReviewInputs) -> Iterator[Finding]:
    """These hold no capacity."""
    snapshot = inputs.snapshot
    finished = Counter(pod.namespace for pod in snapshot.pods if pod.finished)
    for namespace, count in sorted(finished.items()):
        if inputs.covers(namespace):
            yield found.FinishedPods(namespace, count).finding()
    if not inputs.knows_pods or snapshot.unknowns:
        return
    used = {pod.namespace for pod in snapshot.pods} | {w.key.namespace for w in snapshot.workloads}
    used |= {namespace for namespace, _ in snapshot.policies.storage.claims}
    for namespace in sorted(snapshot.policies.namespace_labels.keys() - used):
        if namespace not in _BUILT_IN_NAMESPACES and inputs.covers(namespace):
            yield found.EmptyNamespace(namespace).finding()


def _own_gaps(inputs: ReviewInputs) -> Iterator[Finding]:
    if inputs.usage is None:
        yield found.UsageNotRead().finding()
    elif inputs.usage.window < _WEEK:
        fact = found.ShortWindow(inputs.usage.window, inputs.usage.window < DAY)
        yield fact.finding("warning" if fact.under_a_day else "info")
    if inputs.namespace and inputs.knows_pods and not inputs.workloads:
        yield found.NothingToReview(inputs.namespace).finding()
    if not inputs.snapshot.identity.taken_at:
        yield found.UndatedInput().finding()
    owners = {row.owner for row in inputs.rows.values()}
    if unused := sorted(inputs.settings.tickets.keys() - owners):
        yield found.TicketUnused(unused).finding()
