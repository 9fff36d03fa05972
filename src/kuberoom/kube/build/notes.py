"""What an input holds that no total counts, as findings and as reasons for `unknown`."""

from collections.abc import Iterator
from typing import Literal

from kuberoom.findings.fact import Fact
from kuberoom.findings.files import FilesSkipped, NotRead, SkippedFile
from kuberoom.findings.footprint import AutoscalerWithoutTarget
from kuberoom.kube.build.catalog import Catalog
from kuberoom.model.cluster import Release, Snapshot, UnknownReason
from kuberoom.model.report import Finding


def noted_unknowns(catalog: Catalog) -> tuple[UnknownReason, ...]:
    return tuple(UnknownReason(n.finding()) for n in catalog.notes if isinstance(n, NotRead))


def noted_findings(catalog: Catalog, side: Literal["SOURCE", "cluster"]) -> tuple[Finding, ...]:
    facts = [n for n in catalog.notes if isinstance(n, Fact) and not isinstance(n, NotRead)]
    if skipped := [note for note in catalog.notes if isinstance(note, SkippedFile)]:
        facts.append(FilesSkipped(side, skipped))
    return tuple(fact.finding() for fact in facts)


def stray_autoscaler_findings(
    snapshot: Snapshot, release: Release | None, namespace: str | None = None
) -> Iterator[Finding]:
    """The release's autoscalers, or with none the cluster's own, whose target is not in view."""
    workloads = (*snapshot.workloads, *(release.workloads if release else ()))
    in_view = {key for workload in workloads for key in (workload.key, workload.alias)}
    for scaler in (release or snapshot).autoscalers:
        is_asked = release or namespace in {None, scaler.key.namespace}
        if is_asked and scaler.target not in in_view:
            yield AutoscalerWithoutTarget(str(scaler.key), str(scaler.target)).finding()
