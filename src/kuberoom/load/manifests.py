"""SOURCE: manifests from files, folders, standard input, Helm and Kustomize."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN, display_name
from kuberoom.formats.objects import (
    folder_files,
    is_manifest,
    read_content,
    read_folder_file,
    read_objects,
)
from kuberoom.kube.build.catalog import Catalog, ObjectsFrom
from kuberoom.kube.build.listing import Listing

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def is_chart(source: str) -> bool:
    return source.endswith((".tgz", ".tar.gz")) or Path(source, "Chart.yaml").is_file()


def read_manifests(
    sources: Sequence[str],
    namespace: str | None = None,
    helm_flags: Sequence[str] = (),
    profile: Path | None = None,
) -> Catalog:
    """Every source must give at least one object.

    `helm_flags` are passed to `helm template`; errors name the `profile` that is among them.
    """
    if helm_flags and not any(map(is_chart, sources)):
        raise InputError("--values, --set and --release need a Helm chart among the sources")
    catalog = Catalog(namespace=namespace)
    for source in dict.fromkeys(sources):
        name = f"{source} with {profile}" if profile and is_chart(source) else display_name(source)
        batches = [b for b in _batches(source, name, catalog.namespace, helm_flags) if b.objects]
        if not batches:
            raise InputError(f"{name}: it gives no Kubernetes objects")
        for batch in batches:
            if isinstance(batch.objects, Listing) and _lacks_something(batch.objects):
                raise InputError(f"{name}: this snapshot is partial; name it with --cluster")
            catalog.add(batch)
    if catalog.described and not catalog.pods:
        origin, _ = next(iter(catalog.described.values()))
        raise InputError(f"{origin.path}: this is describe text; name it with --cluster")
    return catalog


def _lacks_something(listing: Listing) -> bool:
    """A kind that the server does not have, such as KEDA's, is no loss."""
    return any(unread.cause != "not-served" for unread in listing.unread)


def _batches(
    source: str, name: str, namespace: str, helm_flags: Sequence[str]
) -> Iterator[ObjectsFrom]:
    path = Path(source)
    if source != STDIN and not path.exists():
        raise InputError(f"{source}: no such file or folder")
    if source != STDIN and is_chart(source):
        return _rendered(_helm(path, namespace, helm_flags), name)
    if path.name in _KUSTOMIZATIONS:
        return _rendered(_kustomize(path.parent), source)
    if source == STDIN or not path.is_dir():
        return read_objects(source)
    if any((path / file).is_file() for file in _KUSTOMIZATIONS):
        return _rendered(_kustomize(path), source)
    return _folder(path)


def _folder(folder: Path) -> Iterator[ObjectsFrom]:
    files = folder_files(folder, follow_links=True)
    for file in files:
        # Read as plain files, their templates and patches would give a wrong sum.
        if file.name in {"Chart.yaml", *_KUSTOMIZATIONS}:
            sort = "Helm chart" if file.name == "Chart.yaml" else "Kustomize folder"
            raise InputError(f"{folder}: {file.parent} is a {sort}; name it as a SOURCE itself")
    for file in files:
        if is_manifest(file) and file.is_file() and not file.stat().st_size:
            raise InputError(f"{file}: it is empty; did the command that wrote it fail?")
        yield from read_folder_file(file)


def _rendered(command: Sequence[str], source: str) -> Iterator[ObjectsFrom]:
    return read_content(iter([run_program(command, source)]), source)


def _helm(chart: Path, namespace: str, flags: Sequence[str]) -> list[str]:
    if find_program("helm") is None:
        raise InputError(f"{chart}: rendering a chart needs helm on PATH")
    # An absolute path is never taken for a flag or for a chart in a repository.
    return ["helm", "template", str(chart.absolute()), f"--namespace={namespace}", *flags]


def _kustomize(folder: Path) -> list[str]:
    program = find_program("kustomize", "kubectl")
    if program is None:
        raise InputError(f"{folder}: building it needs kustomize or kubectl on PATH")
    return [program, "build" if program == "kustomize" else "kustomize", str(folder.absolute())]
