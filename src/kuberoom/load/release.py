"""Loading SOURCE as a release."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kuberoom.clients.threads import concurrently
from kuberoom.errors import InputError
from kuberoom.findings.inputs import DefinedTwice
from kuberoom.findings.repositories import Contested
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import STDIN
from kuberoom.formats.operator_rules import built_in_rules
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.autoscalers import read_autoscalers, with_autoscalers
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.findings import unknown_request_reasons
from kuberoom.kube.build.notes import noted_findings, noted_unknowns
from kuberoom.kube.build.pods import read_pods
from kuberoom.kube.build.policies import read_policies
from kuberoom.kube.build.upgrades import with_upgrade
from kuberoom.kube.build.workloads import read_workloads
from kuberoom.kube.operators.derive import combined, derive_workloads
from kuberoom.kube.operators.extras import extra_workloads
from kuberoom.kube.operators.rules import Interpreter
from kuberoom.kube.operators.sidecars import with_requested_sidecars, with_sidecars
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths, sets_values
from kuberoom.load.manifests import Purpose, read_manifests
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding


def check_standard_input(paths: Sequence[str], cluster: Cluster | None) -> None:
    if cluster and STDIN in paths and STDIN in as_paths(cluster.paths):
        raise InputError("standard input can be SOURCE or the cluster, but not both")


def check_values_have_a_source(paths: Sequence[str], helm: HelmOptions | None) -> None:
    if not paths and helm and sets_values(helm):
        raise InputError("--values, --set and --release need a Helm chart among the sources")


def load_release(
    sources: PathLike | Sequence[PathLike],
    helm: HelmOptions | None,
    namespace: str | None,
    snapshot: Snapshot | None,
    settings: Settings,
    command: str = "footprint",
    progress: Progress = silent,
) -> Release:
    """What the sources would install, admitted under their own policies and the snapshot's."""
    purpose = Purpose(command, lambda: snapshot, settings.footprint, progress)
    return release_of(read_sources(as_paths(sources), helm, namespace, purpose), snapshot, settings)


def read_profiles(
    sources: Sequence[str],
    helm: HelmOptions | None,
    files: Mapping[str, Path],
    namespace: str | None,
    purpose: Purpose,
) -> dict[str, Catalog]:
    """Helm runs in parallel. One profile that fails or gives nothing fails them all."""
    snapshot = purpose.cluster()
    each = dataclasses.replace(purpose, cluster=lambda: snapshot, progress=silent)

    def render(file: Path) -> Catalog | InputError:
        try:
            return read_sources(sources, helm, namespace, each, file)
        except InputError as error:
            # Raised below, so that no Helm is left running and the same profile is always named.
            return error

    with collector_paused():
        results = concurrently(render, list(files.values()), "Rendering profiles", purpose.progress)
    catalogs = {}
    for name, result in zip(files, results, strict=True):
        if isinstance(result, InputError):
            raise result
        catalogs[name] = result
    return catalogs


def read_sources(
    sources: Sequence[str],
    helm: HelmOptions | None,
    namespace: str | None,
    purpose: Purpose,
    profile: Path | None = None,
) -> Catalog:
    with collector_paused():
        return read_manifests(sources, helm or HelmOptions(), namespace, purpose, profile)


def release_of(catalog: Catalog, snapshot: Snapshot | None, settings: Settings) -> Release:
    """The catalog's workloads, with those that rules derive and the sidecars that are declared."""
    cluster, declared = snapshot or Snapshot(), settings.footprint
    with collector_paused():
        policies = read_policies(catalog, cluster.policies)
        stated = read_workloads(catalog, read_pods(catalog), policies, installed=False)
        stated, grown = with_upgrade(stated, catalog, policies)
        interpreter = Interpreter(catalog, policies, convert)
        made, uncounted = derive_workloads(catalog, stated, interpreter, declared, built_in_rules())
        extras, unsized = extra_workloads(
            declared.extra, interpreter, catalog.namespace, cluster.nodes
        )
        workloads = combined(stated, [*made, *extras], cluster.workloads)
        workloads, undecided = with_sidecars(workloads, declared.sidecar, policies)
        workloads, assumed = with_requested_sidecars(
            workloads, declared, policies, cluster.workloads
        )
    autoscalers = read_autoscalers(catalog)
    return Release(
        with_autoscalers(workloads, autoscalers),
        autoscalers,
        policies,
        unknowns=(
            *noted_unknowns(catalog, cluster),
            *uncounted,
            *unsized,
            *undecided,
            *unknown_request_reasons(workloads),
        ),
        findings=(*_conflicts(catalog), *assumed, *grown, *noted_findings(catalog, cluster)),
    )


def _conflicts(catalog: Catalog) -> Iterator[Finding]:
    contested = {note.path for note in catalog.notes if isinstance(note, Contested)}
    for key, (first, last) in catalog.conflicts.items():
        if str(key) not in contested:
            yield DefinedTwice(str(key), str(first), str(last)).finding()
