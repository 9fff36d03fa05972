"""The releases that run beside a job: one, or one for each Helm profile."""

from collections.abc import Sequence

from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings
from kuberoom.load.inputs import HelmOptions, PathLike, as_paths
from kuberoom.load.manifests import Purpose
from kuberoom.load.profiles import find_profiles
from kuberoom.load.release import load_release, read_profiles, release_of
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent


def load_releases(
    sources: PathLike | Sequence[PathLike],
    profiles: PathLike | Sequence[PathLike],
    helm: HelmOptions | None,
    namespace: str | None,
    snapshot: Snapshot,
    settings: Settings,
    command: str,
    progress: Progress = silent,
) -> dict[str, Release]:
    """Each by the words that name it in a derivation."""
    paths, patterns = as_paths(sources), as_paths(profiles)
    if not paths:
        if patterns:
            raise InputError("--profile needs a Helm chart to render")
        return {}
    if not patterns:
        release = load_release(paths, helm, namespace, snapshot, settings, command, progress)
        return {"the release": release}
    purpose = Purpose(command, lambda: snapshot, settings.footprint, progress)
    catalogs = read_profiles(paths, helm, find_profiles(patterns, paths), namespace, purpose)
    return {
        f"the release with profile {name}": release_of(catalog, snapshot, settings)
        for name, catalog in catalogs.items()
    }
