"""Whether the nodes can take a proposal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.rightsize.proposal import Proposal
from kuberoom.analysis.rightsize.report import ContainerAdvice, FitCheck
from kuberoom.analysis.rightsize.settings import RESOURCES
from kuberoom.model.cluster import Node, Release, Snapshot
from kuberoom.model.report import Finding, Verdict, worst_verdict
from kuberoom.quantity import describe_amount, format_amount
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.settings import JobSettings

_SCENARIOS = ("steady", "rollout")
_UNCHECKED = Finding(
    "fit-unchecked",
    "info",
    "the proposal",
    "No nodes are in view, so whether it fits was not checked.",
    "Name a cluster that has nodes, or give their size with --node.",
)


class Checked(NamedTuple):
    verdict: Verdict
    scenarios: dict[str, FitCheck]
    findings: list[Finding]


def check_proposal(
    snapshot: Snapshot, release: Release | None, proposal: Proposal, jobs: JobSettings
) -> Checked:
    """A rollout that is stuck with the current requests too is not held against the proposal."""
    findings = list(_oversized(proposal.containers, snapshot.nodes))
    verdicts: list[Verdict] = ["fail" if findings else "pass"]
    if not proposal.changes:
        return Checked(verdicts[0], {}, findings)
    if not snapshot.nodes and "nodes" not in snapshot.coverage.refused:
        return Checked("pass", {}, [_UNCHECKED])
    changed = {change.current.key: change.proposed for change in proposal.changes}
    workloads = tuple(w for w in proposal.workloads if release or w.key in changed)
    current = replace(release or Release(policies=snapshot.policies), workloads=workloads)
    proposed = replace(current, workloads=tuple(changed.get(w.key, w) for w in workloads))
    before, after = (judge(snapshot, r, _SCENARIOS, jobs).outcomes for r in (current, proposed))
    old = {(f.code, f.subject) for f in before["rollout"].findings if f.severity == "error"}
    findings += after["steady"].findings
    findings += (
        replace(f, severity="warning", message=f"As with the current requests: {f.message}")
        if (f.code, f.subject) in old and f not in after["steady"].findings
        else f
        for f in after["rollout"].findings
    )
    excused = after["rollout"].verdict == "fail" and all(f.severity != "error" for f in findings)
    verdicts += after["steady"].verdict, "pass" if excused else after["rollout"].verdict
    checks = {name: FitCheck(before[name].verdict, after[name].verdict) for name in _SCENARIOS}
    return Checked(worst_verdict(verdicts), checks, findings)


def _oversized(containers: Sequence[ContainerAdvice], nodes: Sequence[Node]) -> Iterator[Finding]:
    """This also covers advice that changes no workload in view, such as a file's."""
    for resource in RESOURCES if nodes else ():
        most = max(node.allocatable.amount(resource) for node in nodes)
        for advice in containers:
            if (proposed := advice.proposed[resource] or 0) > most:
                yield Finding(
                    "unschedulable",
                    "error",
                    advice.subject,
                    f"The proposed {describe_amount(resource, proposed)} fits on no node: the "
                    f"largest has {format_amount(resource, most)} allocatable.",
                    "Add a larger node, spread the load over more replicas, or set an override.",
                )
