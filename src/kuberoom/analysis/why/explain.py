"""Which pods a question is about, and the report on them."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.why.answers import Answers
from kuberoom.analysis.why.report import WaitingPod, WhyReport
from kuberoom.analysis.why.waiting import hides_pending_pods, pods_of
from kuberoom.findings import why as words
from kuberoom.kube.rules.pod_resources import explain_resources
from kuberoom.kube.rules.references import referred_to
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, tracked
from kuberoom.model.report import by_severity, worst_verdict
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.not_checked import not_checked
from kuberoom.simulator.state.setup import Setup

_EXPLAINING = "Explaining the waiting pods"


def why_report(
    snapshot: Snapshot,
    namespace: str | None,
    names: Sequence[str],
    explain: bool,
    progress: Progress,
) -> WhyReport:
    """About the pods and workloads with these `names`, or with none all those of the namespace."""
    keys = [key for key in _keys(snapshot) if namespace in {None, key.namespace}] if names else []
    asked = {key for name in names for key in referred_to(name, keys)}
    progress(_EXPLAINING, 0, None)
    setup = Setup(snapshot, None, None, [m for m in snapshot.machines if m.certain])
    answers = Answers(snapshot, setup)
    found: list[WaitingPod] = []
    shown: list[Workload] = []
    for member in tracked(setup.members, _EXPLAINING, progress):
        key, pods = member.workload.key, pods_of(setup, member)
        whole = not asked or key in asked or member.workload.alias in asked
        named = {p for p in pods if asked and WorkloadKey("Pod", p.namespace, p.name) in asked}
        if namespace in {None, key.namespace} and (whole or named):
            entries = list(answers.entries(member, named, whole=whole))
            found += entries
            shown += [member.workload] if entries else []
    unknowns = [reason.finding for reason in snapshot.unknowns if "steady" in reason.scenarios]
    if hides_pending_pods(snapshot):
        unknowns.append(words.PendingPodsUnseen().finding())
    rank = {"fail": 0, "unknown": 1, "pass": 2}
    return WhyReport(
        verdict=worst_verdict([*(pod.verdict for pod in found), "unknown" if unknowns else "pass"]),
        findings=by_severity(unknowns),
        explanations=tuple(explain_resources(str(w), w.pod) for w in shown if explain),
        pods=tuple(sorted(found, key=lambda pod: rank[pod.verdict])),
        not_checked=not_checked(setup, snapshot.coverage)
        if any(not p.created for p in found)
        else (),
    )


def _keys(snapshot: Snapshot) -> Iterator[WorkloadKey]:
    for workload in snapshot.workloads:
        yield from filter(None, (workload.key, workload.alias))
    yield from (WorkloadKey("Pod", pod.namespace, pod.name) for pod in snapshot.pods)
