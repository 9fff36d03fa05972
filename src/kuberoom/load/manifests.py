"""SOURCE: manifests from files, folders and standard input, and all that has to be rendered."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from kuberoom.clients import helm
from kuberoom.clients.threads import concurrently
from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.findings.files import NotRead
from kuberoom.findings.repositories import NotRendered, SourcesMissing
from kuberoom.formats.files import display_name
from kuberoom.kube.build.capabilities import kube_version
from kuberoom.kube.build.catalog import Catalog, ObjectsFrom
from kuberoom.kube.build.coverage import is_partial
from kuberoom.kube.build.listing import Listing
from kuberoom.kube.operators.derive import is_declared
from kuberoom.kube.operators.settings import FootprintSettings
from kuberoom.kube.schema import objects as schema
from kuberoom.load.inputs import HelmOptions, as_paths, sets_values
from kuberoom.load.repository import environments
from kuberoom.load.repository.apps import Wanted, follow
from kuberoom.load.repository.checkouts import real
from kuberoom.load.repository.parts import Part, is_app
from kuberoom.load.repository.roots import find_roots, read_root, release_names
from kuberoom.load.repository.work import Capabilities, Context, MissingInputError
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.workload import Origin, WorkloadKey


@dataclasses.dataclass(frozen=True)
class Purpose:
    """What SOURCE is read for. `cluster` is called only if something has to be rendered.

    `command` is for messages that suggest a command line. An app that the `declared` settings
    ignore, or have a rule for, is not followed.
    """

    command: str = "footprint"
    cluster: Callable[[], Snapshot | None] = lambda: None
    declared: FootprintSettings = dataclasses.field(default_factory=FootprintSettings)
    progress: Progress = silent


def read_manifests(
    sources: Sequence[str],
    options: HelmOptions,
    namespace: str | None,
    purpose: Purpose,
    profile: Path | None = None,
) -> Catalog:
    """Every source must give at least one object. `profile` is a further values file."""
    catalog, wanted = Catalog(namespace=namespace), _wanted(purpose)
    with rendered_parts(sources, options, namespace, purpose, profile=profile) as parts:
        notes = [*_notes(parts), *environments.contested(parts, purpose.command)]
    catalog.batches.append(ObjectsFrom(Origin(""), (), tuple(notes)))
    catalog.add(catalog.batches[-1])
    for part in parts:
        _add(catalog, part, wanted)
    if catalog.described and not catalog.pods:
        origin, _ = next(iter(catalog.described.values()))
        raise InputError(f"{origin.path}: this is describe text; name it with --cluster")
    return catalog


@contextlib.contextmanager
def rendered_parts(
    sources: Sequence[str],
    options: HelmOptions,
    namespace: str | None,
    purpose: Purpose,
    drafts: Mapping[Path, bytes] | None = None,
    profile: Path | None = None,
) -> Iterator[list[Part]]:
    """Inside the block, their charts can be rendered again."""
    sources = list(dict.fromkeys(sources))
    _check_options(sources, options)
    with tempfile.TemporaryDirectory(prefix="kuberoom-") as scratch:
        repos = {name: real(Path(path)) for name, path in options.repos.items()}
        context = Context(options, namespace or "default", real(Path(scratch)), repos)
        context.drafts = drafts or {}
        try:
            parts = _parts(sources, context, purpose, profile, _wanted(purpose))
        except environments.ChoiceNeededError as choice:
            raise environments.choose_environment(purpose.command, sources, choice.names) from None
        yield environments.for_one_cluster(
            parts, as_paths(options.environments), purpose.command, sources
        )


def _wanted(purpose: Purpose) -> Wanted:
    def wanted(key: WorkloadKey, item: schema.Other) -> bool:
        return not is_declared(purpose.declared, schema.api_group(item.api_version), key)

    return wanted


def _check_options(sources: Sequence[str], options: HelmOptions) -> None:
    if sets_values(options) and not any(map(helm.is_chart, sources)):
        raise InputError("--values, --set and --release need a Helm chart among the sources")
    for name, path in options.charts.items():
        if not (helm.is_chart(str(path)) and Path(path).exists()):
            raise InputError(f"--chart {name}: {path} is neither a chart's folder nor a package")
    for path in (path for path in options.repos.values() if not Path(path).is_dir()):
        raise InputError(f"--repo: {path} is not a folder")


def _parts(
    sources: list[str], context: Context, purpose: Purpose, profile: Path | None, wanted: Wanted
) -> list[Part]:
    roots = [root for source in sources for root in find_roots(source, context, purpose.command)]
    for root in (root for root in roots if root.sort == "file"):
        read_root(root, "", None)
    rendered = [root for root in roots if root.sort != "file"]
    has_apps = any(is_app(item) for root in roots for item in root.objects())
    if (rendered or has_apps) and (snapshot := purpose.cluster()):
        keys = frozenset(key for w in snapshot.workloads for key in (w.key, w.alias) if key)
        context.capabilities = Capabilities(kube_version(snapshot), snapshot.identity.apis, keys)
    names = release_names(rendered, context.options)
    concurrently(
        lambda root: read_root(root, names.get(root, ""), profile),
        rendered,
        "charts and overlays",
        purpose.progress if len(rendered) > 1 else silent,
    )
    for source in sources:
        _require_objects(source, [root for root in roots if root.source == source])
    parts = follow(_outermost(roots), context, wanted, purpose.progress)
    for part in (part for part in parts if part.sort == "file" or _is_named(part)):
        if part.work.failures:
            raise part.work.failures[0]
        if part.sort == "chart" and part.work.missing:
            raise InputError.at(part.work.name, str(MissingInputError(*part.work.missing)))
    return parts


def _is_named(part: Part) -> bool:
    return part.sort in {"chart", "overlay"} and not part.is_nested


def _require_objects(source: str, roots: list[Part]) -> None:
    works = [root.work for root in roots]
    batches = [batch for work in works for batch in work.batches]
    unread = any(isinstance(note, NotRead) for batch in batches for note in batch.notes)
    if not (
        unread or any(b.objects for b in batches) or any(w.missing or w.failures for w in works)
    ):
        name = works[0].name if roots and not roots[0].is_nested else display_name(source)
        raise InputError(f"{name}: it gives no Kubernetes objects")


def _outermost(roots: list[Part]) -> list[Part]:
    """Without the bases, charts and values files that others in the folder are made from."""
    users = [(root, real(root.path)) for root in roots if root.work.used]

    def is_inner(root: Part) -> bool:
        # Two that include each other both stay, or neither would be reported.
        path, own = real(root.path), root.work.used
        return any(path in other.work.used and place not in own for other, place in users)

    return [root for root in roots if not (users and root.is_nested and is_inner(root))]


def unrendered(parts: list[Part]) -> Iterator[Fact]:
    works = [part.work for part in parts]
    if lacking := [part for part in parts if part.work.missing]:
        names = [part.work.name for part in lacking]
        missing = dict.fromkeys(one for work in works for one in work.missing)
        yield SourcesMissing(names[0], names, list(missing), lacking[0].sort == "app")
    for part in (part for part in parts if part.work.failures):
        causes = dict.fromkeys(error.without_place() for error in part.work.failures)
        yield NotRendered(part.work.name, "; ".join(causes), part.sort == "app")


def _notes(parts: list[Part]) -> Iterator[Fact]:
    yield from unrendered(parts)
    yield from dict.fromkeys(note for part in parts for note in part.work.notes)


def _add(catalog: Catalog, part: Part, wanted: Wanted) -> None:
    """An app that was followed is replaced by what it installs."""

    def stays(item: schema.Object) -> bool:
        return not (
            isinstance(item, schema.Other) and is_app(item) and wanted(part.key_of(item), item)
        )

    for batch in part.work.batches:
        if isinstance(batch.objects, Listing) and is_partial(batch.objects):
            raise InputError(f"{part.work.name}: this snapshot is partial; name it with --cluster")
        catalog.batches.append(batch._replace(objects=list(filter(stays, batch.objects))))
        catalog.add(catalog.batches[-1])
    catalog.upgraded += part.work.upgraded
