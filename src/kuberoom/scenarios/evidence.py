"""Holding the model against the cluster: no verdict stands that the input itself contradicts."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.admission import ControllerRefused, SchedulerRefuses
from kuberoom.model.cluster import UnknownReason
from kuberoom.model.report import Finding
from kuberoom.scenarios.outcome import Outcome, TargetVerdict
from kuberoom.simulator.scheduler.filters import rules_for
from kuberoom.simulator.state.admission import Case
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.setup import Setup


def disagreements(setup: Setup) -> Iterator[UnknownReason]:
    """Pods that the cluster refuses, and for which we find no cause."""
    for member in setup.judged:
        key = member.workload.key
        classes = setup.unschedulable.get(member.workload, ())
        if pods := [pod for one in classes if _has_a_node(setup.state, one) for pod in one.pods]:
            said = pods[0].unschedulable.removesuffix(".")
            yield UnknownReason(SchedulerRefuses(key, len(pods), said).finding())
        if member.workload.cannot_create and not member.workload.admitted_by_server:
            one = PodGroup(member.current, 1)
            if not setup.state.quotas.obstacles([one]):
                yield UnknownReason(ControllerRefused(key).finding())


def _has_a_node(state: ClusterState, pod_class: PodClass) -> bool:
    """One of the cluster's own, as it is: a node that is to be added may well be the cure."""
    allowed = state.eligible(pod_class) & state.fits(pod_class)
    for rule in rules_for(state, pod_class):
        allowed = allowed & rule.allowed()
    return any(not state.table.nodes[node].hypothetical for node in allowed.nonzero()[0].tolist())


def in_every_case(setup: Setup, outcome: Outcome, rerun: Callable[[Case], Outcome]) -> Outcome:
    """Unknown, if a pass would not survive the worst case, or a fail would pass in the best."""
    case: Case = "worst" if outcome.verdict == "pass" else "best"
    if outcome.verdict == "unknown" or not setup.admission.doubts[case]:
        return outcome
    other = rerun(case)
    if (other.verdict == "pass") == (outcome.verdict == "pass"):
        return outcome
    blocked = {str(workload) for workload in (*outcome.blocked, *other.blocked)}
    found = [doubt.finding() for doubt in setup.admission.doubts[case]]
    return in_doubt(outcome, other, [f for f in found if f.subject in blocked] or found)


def in_doubt(outcome: Outcome, other: Outcome, doubts: list[Finding]) -> Outcome:
    """The outcome as unknown, since for these reasons it might as well be the other."""
    softened = (
        f if f.severity != "error" else replace(f, severity="info") for f in outcome.findings
    )
    summary = summaries.in_doubt(doubts[0])
    agreed = {(one.target, one.verdict) for one in other.targets}
    targets = [
        one
        if (one.target, one.verdict) in agreed
        else TargetVerdict(one.target, "unknown", summary)
        for one in outcome.targets
    ]
    return replace(
        outcome,
        verdict="unknown",
        summary=summary,
        targets=targets,
        findings=[*doubts, *softened],
        would_settle=doubts[0].remedy,
    )
