"""What an input holds that no total counts, as findings and as reasons for `unknown`."""

from collections.abc import Iterator

from kuberoom.findings.fact import Fact
from kuberoom.findings.files import FilesSkipped, SkippedFile
from kuberoom.findings.footprint import AutoscalerWithoutTarget
from kuberoom.findings.manifests import NewerField, RemovedApi, StrayField
from kuberoom.findings.repositories import OtherChartVersion, UpgradeNotRendered
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.rules.api_versions import release_number
from kuberoom.kube.schema.field_table import RELEASE
from kuberoom.model.cluster import Release, Snapshot, UnknownReason
from kuberoom.model.report import Finding

# These leave the verdict as it is.
_REMARKS = (NewerField, OtherChartVersion, UpgradeNotRendered)


def noted_unknowns(catalog: Catalog, cluster: Snapshot | None = None) -> tuple[UnknownReason, ...]:
    """`cluster` is the one that the catalog would be applied to."""
    facts = _facts(catalog, cluster or Snapshot())
    return tuple(UnknownReason(f.finding()) for f in facts if not isinstance(f, _REMARKS))


def noted_findings(catalog: Catalog, cluster: Snapshot | None = None) -> tuple[Finding, ...]:
    """With no `cluster`, the catalog is the cluster's own."""
    facts: list[Fact] = [
        fact for fact in _facts(catalog, cluster or Snapshot()) if isinstance(fact, _REMARKS)
    ]
    if skipped := [note for note in catalog.notes if isinstance(note, SkippedFile)]:
        facts.append(FilesSkipped("cluster" if cluster is None else "SOURCE", skipped))
    return tuple(fact.finding() for fact in facts)


def _facts(catalog: Catalog, cluster: Snapshot) -> Iterator[Fact]:
    server = release_number(cluster.identity.version)
    # A dump does not give the server's version, which is that of its newest kubelet or close.
    kubelets = map(release_number, {node.kubelet_version for node in cluster.nodes})
    likely = server or max(filter(None, kubelets), default=None)
    for note in catalog.notes:
        if isinstance(note, NewerField) and server and server <= RELEASE:
            yield StrayField(note.place, note.path, note.name, note.hint)
        elif isinstance(note, RemovedApi) and likely and likely < note.release:
            continue
        elif isinstance(note, Fact):
            yield note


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
