"""A footprint as `--by` and `-L` show it."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from kuberoom.analysis.footprint.groups import footprint_groups, with_quotas
from kuberoom.analysis.footprint.loads import Loads
from kuberoom.analysis.footprint.report import FootprintReport
from kuberoom.analysis.nodes.view import NO_GROUP, require_label
from kuberoom.kube.rules.labels_shown import shown_labels, workload_labels
from kuberoom.model.cluster import Release
from kuberoom.model.pod import Pod
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.settings import JobSettings


def with_labels(report: FootprintReport, keys: Sequence[str], release: Release) -> FootprintReport:
    labels = {w.key: shown_labels(w, release.policies, keys) for w in release.workloads}
    rows = (
        replace(w, labels=labels[WorkloadKey(w.kind, w.namespace, w.name)])
        for w in report.workloads
    )
    return replace(report, workloads=tuple(rows))


def with_groups(
    report: FootprintReport,
    by: str,
    loads: Loads,
    owner_of: Callable[[Workload], str | None],
    pods: Sequence[Pod] | None,
    jobs: JobSettings,
) -> FootprintReport:
    """`by` is "namespace", "owner" or a label. The cluster's `pods` give each quota's use."""
    workloads, policies = loads.release.workloads, loads.release.policies

    def name_of(workload: Workload) -> str:
        if by == "namespace":
            return workload.key.namespace
        name = owner_of(workload) if by == "owner" else workload_labels(workload, policies).get(by)
        return name or NO_GROUP

    if workloads:
        known = {key for workload in workloads for key in workload_labels(workload, policies)}
        require_label(by, known, ["namespace", "owner"], "workload")
    groups = footprint_groups(loads, name_of)
    if by == "namespace":
        groups = with_quotas(groups, loads, pods, jobs)
    return replace(report, by=by, groups=groups)
