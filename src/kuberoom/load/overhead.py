"""What runs beside a job: a release, or one for each Helm profile, and what flags add."""

from collections.abc import Sequence

from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings
from kuberoom.load.inputs import HelmOptions, PathLike, as_paths
from kuberoom.load.machines import parse_size
from kuberoom.load.manifests import Purpose
from kuberoom.load.profiles import find_profiles
from kuberoom.load.release import load_release, read_profiles, release_of
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.resources import Resources, parse_pairs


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


def parse_extras(control_plane: str | None, add_ons: Sequence[str]) -> dict[str, Resources]:
    """The parts of the overhead that flags give, by label."""
    extras = {}
    if control_plane is not None:
        extras["control plane"] = parse_size(control_plane, "--control-plane")
    for number, text in enumerate(add_ons, 1):
        pairs = parse_pairs(text, "--add-on")
        label = f"add-on {pairs.pop('name', number)}"
        if label in extras:
            raise InputError(f"--add-on: {label} is given twice")
        extras[label] = parse_size(pairs, "--add-on")
    return extras
