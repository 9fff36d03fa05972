"""Loading SOURCE as a release."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kuberoom.clients.helm import template_flags
from kuberoom.clients.threads import concurrently
from kuberoom.errors import InputError
from kuberoom.findings.inputs import DefinedTwice
from kuberoom.formats.decoding import convert
from kuberoom.formats.operator_rules import built_in_rules
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.autoscalers import read_autoscalers, with_autoscalers
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.findings import unknown_request_reasons
from kuberoom.kube.build.notes import noted_findings, noted_unknowns
from kuberoom.kube.build.pods import read_pods
from kuberoom.kube.build.policies import read_policies
from kuberoom.kube.build.workloads import read_workloads
from kuberoom.kube.operators.additions import extra_workloads, with_sidecars
from kuberoom.kube.operators.derive import combined, derive_workloads
from kuberoom.kube.operators.rules import Interpreter
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import HelmOptions, PathLike, as_paths
from kuberoom.load.manifests import read_manifests
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding


def load_release(
    sources: PathLike | Sequence[PathLike],
    helm: HelmOptions | None,
    namespace: str | None,
    snapshot: Snapshot | None,
    settings: Settings,
) -> Release:
    """What the sources would install, admitted under their own policies and the snapshot's."""
    return release_of(read_sources(as_paths(sources), helm, namespace), snapshot, settings)


def read_profiles(
    sources: Sequence[str],
    helm: HelmOptions | None,
    files: Mapping[str, Path],
    namespace: str | None,
) -> dict[str, Catalog]:
    """Helm runs in parallel. One profile that fails or gives nothing fails them all."""

    def render(file: Path, _: Progress) -> Catalog | InputError:
        try:
            return read_sources(sources, helm, namespace, file)
        except InputError as error:
            # Raised below, so that no Helm is left running and the same profile is always named.
            return error

    with collector_paused():
        results = concurrently("profiles", render, list(files.values()), silent)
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
    profile: Path | None = None,
) -> Catalog:
    """A profile's values are laid over the `--values` files, and `--set` over both."""
    helm = helm or HelmOptions()
    files = [*as_paths(helm.values), *([os.fspath(profile)] if profile else [])]
    flags = template_flags(helm.release, files, as_paths(helm.set_values))
    with collector_paused():
        return read_manifests(sources, namespace, flags, profile)


def release_of(catalog: Catalog, snapshot: Snapshot | None, settings: Settings) -> Release:
    """The catalog's workloads, with those that rules derive and the sidecars that are declared."""
    cluster, declared = snapshot or Snapshot(), settings.footprint
    with collector_paused():
        policies = read_policies(catalog, cluster.policies)
        stated = read_workloads(catalog, read_pods(catalog), policies, installed=False)
        interpreter = Interpreter(catalog, policies, convert)
        made, uncounted = derive_workloads(catalog, stated, interpreter, declared, built_in_rules())
        extras, unsized = extra_workloads(
            declared.extra, interpreter, catalog.namespace, cluster.nodes
        )
        workloads = combined(stated, [*made, *extras], cluster.workloads)
        workloads, undecided = with_sidecars(workloads, declared.sidecar, policies)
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
        findings=(*_conflicts(catalog), *noted_findings(catalog, cluster)),
    )


def _conflicts(catalog: Catalog) -> Iterator[Finding]:
    for key, (first, last) in catalog.conflicts.items():
        yield DefinedTwice(str(key), str(first), str(last)).finding()
