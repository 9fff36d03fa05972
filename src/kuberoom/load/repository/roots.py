"""What each SOURCE is, and for a folder, the files, charts and overlays in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from kuberoom.clients import helm, kustomize
from kuberoom.errors import InputError
from kuberoom.formats.charts import read_chart
from kuberoom.formats.files import STDIN, display_name, read_chunks
from kuberoom.formats.folders import folder_entries, is_manifest, read_folder_file, read_objects
from kuberoom.formats.objects import read_content
from kuberoom.load.inputs import HelmOptions, as_paths
from kuberoom.load.repository import charts, environments, helmfiles, overlays
from kuberoom.load.repository.checkouts import git_root, inside, real
from kuberoom.load.repository.flux_sources import own_checkout
from kuberoom.load.repository.parts import Part, Sort
from kuberoom.load.repository.variables import with_given
from kuberoom.load.repository.work import Context, Work

_COMPONENT = re.compile(rb"""(?m)^kind: *["']?Component\b""")


def find_roots(source: str, context: Context, command: str) -> list[Part]:
    """None of them has been read yet."""
    path = Path(source)
    if source != STDIN and not path.exists():
        raise InputError(f"{source}: no such file or folder")
    found: list[tuple[Sort, Path]] = [(_sort(path), path)]
    if found[0][0] == "file" and source != STDIN and path.is_dir():
        found = list(_in_folder(path, command))
    return [Part(sort, source, one, Work(context, display_name(one))) for sort, one in found]


def _sort(path: Path) -> Sort:
    if helm.is_chart(str(path)):
        return "chart"
    if kustomize.folder_of(path):
        return "overlay"
    return "helmfile" if helmfiles.is_helmfile(path) else "file"


def _in_folder(folder: Path, command: str) -> Iterator[tuple[Sort, Path]]:
    entries = folder_entries(folder)
    clusters = [one for one in environments.flux_clusters(entries) if folder in one.parents]
    if len(clusters) > 1:
        cause = f"{folder}: it holds {len(clusters)} clusters"
        raise environments.one_at_a_time(command, cause, ([one] for one in clusters))
    if clusters:
        # Flux applies only what its folder leads to.
        entries = [entry for entry in entries if clusters[0] in entry.parents]
    in_charts = {file.parent for file in entries if file.name == helm.CHART_FILE}
    in_overlays = {file.parent for file in entries if file.name in kustomize.FILES}
    for file in entries:
        if in_charts.intersection(file.parent.parents):
            continue
        if file.name == helm.CHART_FILE:
            if read_chart(file.parent).metadata.type != "library":
                yield "chart", file.parent
        elif file.name in kustomize.FILES and file.parent not in in_charts:
            if not (file.is_file() and _COMPONENT.search(file.read_bytes())):
                yield "overlay", file.parent
        elif in_charts.isdisjoint(file.parents) and in_overlays.isdisjoint(file.parents):
            yield "helmfile" if helmfiles.is_helmfile(file) else "file", file


def release_names(roots: Sequence[Part], options: HelmOptions) -> dict[Part, str]:
    """A chart alone keeps Helm's default. Among several, each is named after its folder."""
    found = [root for root in roots if root.sort == "chart"]
    named = [root for root in found if not root.is_nested]
    names, taken = {}, Counter[str]()
    for root in found:
        if not root.is_nested and (options.release or len(named) == 1):
            names[root] = options.release or ""
            continue
        name = real(root.path).name
        if not root.path.is_dir() or name in {"chart", "helm"}:
            name = read_chart(root.path).metadata.name
        name = re.sub(r"[^a-z0-9]+", "-", name.lower())[:50].strip("-") or "chart"
        taken[name] += not root.is_nested
        names[root] = f"{name}-{taken[name]}" if taken[name] > 1 else name
    return names


def read_root(root: Part, release: str, profile: Path | None) -> None:
    """What goes wrong is kept in its work: an app may yet render the same files in its own way."""
    work, path = root.work, root.path
    with work:
        if root.sort == "file":
            _read_file(root)
            return
        checkout = git_root(Path(root.source)) or own_checkout(Path(root.source), ())
        folder = inside(checkout, kustomize.folder_of(path) or path)
        if root.sort == "overlay":
            text = overlays.build(work, folder, checkout)
            work.batches += work.objects(with_given(text, work.context.options.variables))
        elif root.sort == "helmfile":
            helmfiles.render(work, path, checkout)
        else:
            _read_chart(root, charts.Chart(real(path), checkout), release, profile)


def _read_file(root: Part) -> None:
    work, path = root.work, root.work.drafted(root.path)
    variables = work.context.options.variables
    if variables and (root.source == STDIN or (is_manifest(path) and path.is_file())):
        text = b"".join(read_chunks(path))
        if root.source == STDIN or (b"${" in text and not path.name.startswith(".")):
            chunks = iter([with_given(text, variables)])
            work.batches += read_content(chunks, work.name, lenient=root.is_nested)
            return
    source = root.source if path == root.path else str(path)
    work.batches += read_folder_file(path) if root.is_nested else read_objects(source)


def _read_chart(root: Part, chart: charts.Chart, release: str, profile: Path | None) -> None:
    """A profile's values are laid over the `--values` files, and `--set` over both."""
    work, options, flags = root.work, root.work.context.options, list[str]()
    files = [*as_paths(options.values), *([str(profile)] if profile else [])]
    if not root.is_nested:
        work.name += f" with {profile}" if profile else ""
        given = {
            "set": options.set_values,
            "set-string": options.set_strings,
            "set-json": options.set_json,
            "set-file": options.set_files,
        }
        flags = [f"--{flag}={one}" for flag, several in given.items() for one in as_paths(several)]
        flags += [f"--name-template={release}"] if release else []
    values = () if root.is_nested else files
    install = charts.Install(release if root.is_nested else "", "", values, flags)
    work.charts[0] = charts.complete(work, chart), install
    charts.release(work, *work.charts[0])
