"""SOURCE: manifests from files, folders, standard input, Helm and Kustomize."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kuberoom.clients import helm, kustomize
from kuberoom.errors import InputError
from kuberoom.findings.files import NotRead
from kuberoom.formats.files import STDIN, display_name
from kuberoom.formats.folders import folder_entries, read_folder_file, read_objects
from kuberoom.formats.objects import read_content
from kuberoom.kube.build.catalog import Catalog, ObjectsFrom
from kuberoom.kube.build.coverage import is_partial
from kuberoom.kube.build.listing import Listing


def read_manifests(
    sources: Sequence[str],
    namespace: str | None = None,
    helm_flags: Sequence[str] = (),
    profile: Path | None = None,
) -> Catalog:
    """Every source must give at least one object.

    `helm_flags` are passed to `helm template`; errors name the `profile` that is among them.
    """
    if helm_flags and not any(map(helm.is_chart, sources)):
        raise InputError("--values, --set and --release need a Helm chart among the sources")
    catalog = Catalog(namespace=namespace)
    for source in dict.fromkeys(sources):
        name = (
            f"{source} with {profile}"
            if profile and helm.is_chart(source)
            else display_name(source)
        )
        batches = list(_batches(source, name, catalog.namespace, helm_flags))
        unread = any(isinstance(note, NotRead) for batch in batches for note in batch.notes)
        if not unread and not any(batch.objects for batch in batches):
            raise InputError(f"{name}: it gives no Kubernetes objects")
        for batch in batches:
            if isinstance(batch.objects, Listing) and is_partial(batch.objects):
                raise InputError(f"{name}: this snapshot is partial; name it with --cluster")
            catalog.add(batch)
            catalog.batches.append(batch)
    if catalog.described and not catalog.pods:
        origin, _ = next(iter(catalog.described.values()))
        raise InputError(f"{origin.path}: this is describe text; name it with --cluster")
    return catalog


def _batches(
    source: str, name: str, namespace: str, helm_flags: Sequence[str]
) -> Iterator[ObjectsFrom]:
    path = Path(source)
    if source == STDIN:
        return read_objects(source)
    if not path.exists():
        raise InputError(f"{source}: no such file or folder")
    if helm.is_chart(source):
        return read_content(iter([helm.template(path, namespace, helm_flags, name)]), name)
    if folder := kustomize.folder_of(path):
        return read_content(iter([kustomize.build(folder, name)]), name)
    return _folder(path) if path.is_dir() else read_objects(source)


def _folder(folder: Path) -> Iterator[ObjectsFrom]:
    files = folder_entries(folder)
    for file in files:
        # Read as plain files, their templates and patches would give a wrong sum.
        if file.name in {helm.CHART_FILE, *kustomize.FILES}:
            sort = "Helm chart" if file.name == helm.CHART_FILE else "Kustomize folder"
            raise InputError(f"{folder}: {file.parent} is a {sort}; name it as a SOURCE itself")
    for file in files:
        yield from read_folder_file(file)
