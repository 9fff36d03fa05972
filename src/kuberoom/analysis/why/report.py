"""The answer of `why`."""

from collections.abc import Collection
from typing import ClassVar

from kuberoom.analysis.why.answers import Answers, WaitingPod
from kuberoom.analysis.why.waiting import hides_pending_pods, pods_of
from kuberoom.findings import why as words
from kuberoom.kube.rules.pod_resources import explain_resources
from kuberoom.model.cluster import Snapshot
from kuberoom.model.report import Report, by_severity, worst_verdict
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.not_checked import not_checked
from kuberoom.simulator.state.setup import Setup


class WhyReport(Report, frozen=True):
    kind: ClassVar[str] = "Why"

    pods: tuple[WaitingPod, ...]
    not_checked: tuple[str, ...] = ()


def why_report(
    snapshot: Snapshot, namespace: str | None, asked: Collection[WorkloadKey], explain: bool
) -> WhyReport:
    """About the pods and workloads `asked` for, or with none all those of the namespace."""
    setup = Setup(snapshot, None, None, [m for m in snapshot.machines if m.certain])
    answers = Answers(snapshot, setup)
    found: list[WaitingPod] = []
    shown: list[Workload] = []
    for member in setup.members:
        key, pods = member.workload.key, pods_of(setup, member)
        whole = not asked or key in asked or member.workload.alias in asked
        named = {p for p in pods if asked and WorkloadKey("Pod", p.namespace, p.name) in asked}
        if namespace in {None, key.namespace} and (whole or named):
            entries = list(answers.entries(member, named, whole=whole))
            found += entries
            shown += [member.workload] if entries else []
    doubts = [reason.finding for reason in snapshot.unknowns if "steady" in reason.scenarios]
    if hides_pending_pods(snapshot):
        doubts.append(words.PendingPodsUnseen().finding())
    rank = {"fail": 0, "unknown": 1, "pass": 2}
    return WhyReport(
        verdict=worst_verdict([*(pod.verdict for pod in found), "unknown" if doubts else "pass"]),
        findings=by_severity(doubts),
        explanations=tuple(explain_resources(str(w), w.pod) for w in shown if explain),
        pods=tuple(sorted(found, key=lambda pod: rank[pod.verdict])),
        not_checked=not_checked(setup, snapshot.coverage)
        if any(not p.created for p in found)
        else (),
    )
