"""Whether the nodes can take a proposal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.rightsize.proposal import Proposal
from kuberoom.analysis.rightsize.report import ContainerAdvice, FitCheck
from kuberoom.analysis.rightsize.settings import RESOURCES
from kuberoom.findings.proposal_fit import FitUnchecked, ProposalTooLarge, as_before
from kuberoom.model.cluster import Node, Release, Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding, Verdict, worst_verdict
from kuberoom.model.scenarios import DECIDING
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.settings import JobSettings


class Checked(NamedTuple):
    verdict: Verdict
    scenarios: dict[str, FitCheck]
    findings: list[Finding]


def check_proposal(
    snapshot: Snapshot,
    release: Release | None,
    proposal: Proposal,
    jobs: JobSettings,
    progress: Progress,
) -> Checked:
    """A rollout that is stuck with the current requests too is not held against the proposal."""
    findings = list(_oversized(proposal.containers, snapshot.nodes))
    verdicts: list[Verdict] = ["fail" if findings else "pass"]
    if not proposal.changes:
        return Checked(verdicts[0], {}, findings)
    if not snapshot.nodes and "nodes" not in snapshot.coverage.refused:
        return Checked("pass", {}, [FitUnchecked().finding()])
    changed = {change.current.key for change in proposal.changes}
    workloads = tuple(w for w in proposal.workloads if release or w.key in changed)
    current = replace(release or Release(policies=snapshot.policies), workloads=workloads)
    proposed = replace(current, workloads=proposal.applied_to(workloads))
    before, after = (
        judge(snapshot, r, DECIDING, jobs, progress=progress).outcomes for r in (current, proposed)
    )
    old = {(f.code, f.subject) for f in before["rollout"].findings if f.severity == "error"}
    findings += after["steady"].findings
    findings += (
        as_before(f) if (f.code, f.subject) in old and f not in after["steady"].findings else f
        for f in after["rollout"].findings
    )
    excused = after["rollout"].verdict == "fail" and all(f.severity != "error" for f in findings)
    verdicts += after["steady"].verdict, "pass" if excused else after["rollout"].verdict
    checks = {name: FitCheck(before[name].verdict, after[name].verdict) for name in DECIDING}
    return Checked(worst_verdict(verdicts), checks, findings)


def _oversized(containers: Sequence[ContainerAdvice], nodes: Sequence[Node]) -> Iterator[Finding]:
    """This also covers advice that changes no workload in view, such as a file's."""
    for resource in RESOURCES if nodes else ():
        most = max(node.allocatable.amount(resource) for node in nodes)
        for advice in containers:
            if (proposed := advice.proposed[resource] or 0) > most:
                yield ProposalTooLarge(advice.subject, resource, proposed, most).finding()
