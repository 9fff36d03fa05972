"""The pods that `footprint` sums: of SOURCE, of its old version, or of a cluster."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.footprint.baseline import NO_PROFILE
from kuberoom.analysis.footprint.from_cluster import installed_release, with_cluster_unknowns
from kuberoom.analysis.footprint.loads import Loads, loads_of
from kuberoom.clients.helm import is_chart
from kuberoom.errors import InputError
from kuberoom.formats.files import display_name
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.listing import ADMISSION, EVERYTHING, Scope
from kuberoom.kube.build.nodes import read_nodes
from kuberoom.kube.build.storage import read_storage
from kuberoom.load.inputs import Cluster, HelmOptions, as_paths
from kuberoom.load.manifests import Purpose
from kuberoom.load.namespace import require_namespace
from kuberoom.load.old_version import OldVersion, old_version
from kuberoom.load.profiles import find_profiles
from kuberoom.load.release import read_profiles, read_sources, release_of
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress


class FootprintInput(NamedTuple):
    """Each is by profile. There are no `catalogs` where the `loads` are a cluster's own."""

    catalogs: dict[str, Catalog]
    loads: dict[str, Loads]
    snapshot: Snapshot | None
    old_version: OldVersion | None
    old_loads: dict[str, Loads]


def load_footprint(
    paths: list[str],
    old_paths: list[str],
    patterns: Sequence[str],
    helm: HelmOptions | None,
    namespace: str | None,
    cluster: Cluster | None,
    *,
    with_quotas: bool,
    settings: Settings,
    progress: Progress,
) -> FootprintInput:
    """`patterns` name the profiles. With `paths`, the cluster lends only its nodes and policies."""
    files = find_profiles(patterns, paths) if patterns else {}
    deferred = None
    if cluster is not None:
        from kuberoom.load.deferred_cluster import DeferredCluster

        quotas = ("resourcequotas",) * with_quotas
        scope = Scope(ADMISSION.resources + quotas) if paths else EVERYTHING
        deferred = DeferredCluster(cluster, namespace, settings, progress, scope)
    # Totals must not depend on whether the cluster already has the release.
    purpose = Purpose(
        "footprint",
        lambda: replace(deferred.early(), workloads=()) if deferred else None,
        settings.footprint,
        progress,
    )
    new = _catalogs(paths, helm, files, namespace, purpose)
    version, old = None, {}
    if old_paths:
        with old_version(old_paths, paths, helm or HelmOptions(), files) as version:
            old = _old_catalogs(version, files, namespace, purpose)
    namespaces = (n for catalog in (*new.values(), *old.values()) for n in catalog.namespaces())
    snapshot = deferred.with_namespaces(namespaces) if deferred else None
    progress("Counting pods", 0, 1)
    if cluster and snapshot and not paths:
        loads = {NO_PROFILE: _installed(snapshot, cluster, namespace, settings)}
    else:
        loads = _loads(new, snapshot, settings)
    found = FootprintInput(new, loads, snapshot, version, _loads(old, snapshot, settings))
    progress("Counting pods", 1, 1)
    return found


def _installed(
    snapshot: Snapshot, cluster: Cluster, namespace: str | None, settings: Settings
) -> Loads:
    """A cluster's own workloads, and its claims if it lists them."""
    if not (snapshot.nodes or snapshot.workloads or snapshot.identity.server):
        where = ", ".join(map(display_name, as_paths(cluster.paths)))
        raise InputError(f"{where}: there are no nodes, pods or workloads in it")
    require_namespace(snapshot, namespace)
    loads = loads_of(installed_release(snapshot, namespace), snapshot.nodes, settings.jobs)
    if snapshot.coverage.of("persistentvolumeclaims") != "listed":
        return loads
    claims = snapshot.policies.storage.claims.items()
    return replace(loads, claims={k: c for k, c in claims if namespace in {None, "", k[0]}})


def _catalogs(
    paths: list[str],
    helm: HelmOptions | None,
    files: Mapping[str, Path],
    namespace: str | None,
    purpose: Purpose,
) -> dict[str, Catalog]:
    if files:
        return read_profiles(paths, helm, files, namespace, purpose)
    return {NO_PROFILE: read_sources(paths, helm, namespace, purpose)} if paths else {}


def _old_catalogs(
    old: OldVersion, files: Mapping[str, Path], namespace: str | None, purpose: Purpose
) -> dict[str, Catalog]:
    """An old chart is rendered as the new one is. Plain manifests stand against every profile."""
    if files and not old.profiles:
        return {}
    if any(map(is_chart, old.paths)):
        return _catalogs(old.paths, old.helm, old.profiles, namespace, purpose)
    catalog = read_sources(old.paths, old.helm, namespace, purpose) if old.paths else Catalog()
    return dict.fromkeys(files or [NO_PROFILE], catalog)


def _loads(
    catalogs: Mapping[str, Catalog], snapshot: Snapshot | None, settings: Settings
) -> dict[str, Loads]:
    """With no cluster named, a SOURCE that is a dump may bring its own nodes."""
    loads = {}
    for name, catalog in catalogs.items():
        cluster = snapshot or Snapshot(tuple(read_nodes(catalog)))
        release = with_cluster_unknowns(release_of(catalog, cluster, settings), cluster)
        claims = read_storage(catalog, None).claims
        loads[name] = replace(loads_of(release, cluster.nodes, settings.jobs), claims=claims)
    return loads
