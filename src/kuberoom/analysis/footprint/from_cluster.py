"""What a cluster contributes to a footprint: its own workloads, and what it would not show."""

from msgspec.structs import replace

from kuberoom.findings.files import FilesSkipped, NotRead
from kuberoom.findings.inputs import ApproximateRequests, NoWorkloadsListed
from kuberoom.findings.machines import SharedMachine
from kuberoom.model.cluster import Release, Snapshot, UnknownReason

# These decide where pods go and whether they are admitted, but not what they request.
_NO_BEARING = {
    "resourcequotas",
    "persistentvolumeclaims",
    "persistentvolumes",
    "priorityclasses",
    "namespaces",
}
_NO_PODS = UnknownReason(NoWorkloadsListed().finding())


def installed_release(snapshot: Snapshot, namespace: str | None) -> Release:
    """The cluster's workloads, or those of one namespace."""
    workloads = tuple(w for w in snapshot.workloads if namespace in {None, "", w.key.namespace})
    findings = tuple(
        finding for finding in snapshot.findings if finding.code == ApproximateRequests.code
    )
    unknowns = () if not snapshot.coverage.pods_left_out or snapshot.workloads else (_NO_PODS,)
    release = Release(workloads, policies=snapshot.policies, unknowns=unknowns, findings=findings)
    return with_cluster_unknowns(release, snapshot)


def with_cluster_unknowns(release: Release, snapshot: Snapshot) -> Release:
    """Add the lists that could not be read, where they could change a total.

    Nodes that share a machine change no request, but the reader may hold the totals against them.
    """
    per_node = any(w.behaviour == "daemonset" and not w.from_pods for w in release.workloads)
    bearing = snapshot.coverage.refused - _NO_BEARING - (set() if per_node else {"nodes"})
    unknowns = (
        unknown
        for unknown in snapshot.unknowns
        if unknown.finding.subject in bearing or unknown.finding.code == NotRead.code
    )
    shared = (f for f in snapshot.findings if f.code in {SharedMachine.code, FilesSkipped.code})
    return replace(
        release, unknowns=(*release.unknowns, *unknowns), findings=(*release.findings, *shared)
    )
