"""Following the objects of Flux and Argo CD to what they install, and that to what it installs."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kuberoom.clients.git import remotes
from kuberoom.clients.threads import concurrently
from kuberoom.errors import InputError
from kuberoom.formats import gitops
from kuberoom.kube.build.capabilities import apis_defined
from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository import application_sets, argo, flux
from kuberoom.load.repository.checkouts import git_root, real
from kuberoom.load.repository.documents import spec_of
from kuberoom.load.repository.flux_sources import Index, data_of, own_checkout
from kuberoom.load.repository.parts import IN_CLUSTER, Part, is_app
from kuberoom.load.repository.work import Context, Work
from kuberoom.model.progress import Progress
from kuberoom.model.workload import WorkloadKey

MOST_APPS, MOST_NESTING = 5000, 12

Wanted = Callable[[WorkloadKey, schema.Other], bool]


class _App(NamedTuple):
    parent: Part
    key: WorkloadKey
    item: schema.Other
    definition: object


def follow(roots: list[Part], context: Context, wanted: Wanted, progress: Progress) -> list[Part]:
    """The roots and all their apps, less the roots that an app renders in its own way."""
    parts, done = list(roots), dict[object, Work]()
    own = {
        source: _checkout_of(source, roots, context) for source in {root.source for root in roots}
    }
    while pending := list(_pending(parts, wanted)):
        index = _index(parts)
        ready = _ready(pending, index)
        if any(app.key.kind == "HelmRelease" for app in ready):
            # Flux has applied the repository's own definitions by the time that a chart installs.
            apis = {api for item in index.values() for api in apis_defined(item)}
            apis.update(context.capabilities.apis)
            context.capabilities = context.capabilities._replace(apis=tuple(sorted(apis)))
        _render_all([a for a in ready if a.definition not in done], index, own, done, progress)
        for app in ready:
            if app.parent in parts:
                parts = _with_app(parts, app, done[app.definition])
                parts[-1].item, parts[-1].render = app.item, partial(_render, app, index, own)
    return parts


def _checkout_of(source: str, roots: Sequence[Part], context: Context) -> Path | None:
    """The checkout that SOURCE is in. Its remotes lead to it too."""
    apps = (item for root in roots if root.source == source for item in root.objects())
    others = [item for item in apps if isinstance(item, schema.Other) and is_app(item)]
    if not others:
        return None
    if root := git_root(Path(source)):
        context.repos.update({url: root for url in remotes(root) if url not in context.repos})
    return own_checkout(next(root.path for root in roots if root.source == source), others)


def _pending(parts: list[Part], wanted: Wanted) -> Iterator[_App]:
    known = {part.definition for part in parts}
    for part in parts:
        for item in part.objects():
            if not (isinstance(item, schema.Other) and is_app(item)):
                continue
            key = part.key_of(item)
            if key == part.key or not wanted(key, item):
                continue
            definition = key, part.destination, json.dumps(item.body.get("spec"), sort_keys=True)
            if cause := _refusal(part, key, len(known)):
                if cause not in map(str, part.work.failures):
                    part.work.failures.append(InputError(cause))
            elif definition not in known:
                known.add(definition)
                yield _App(part, key, item, definition)


def _refusal(part: Part, key: WorkloadKey, apps: int) -> str:
    lineage = [one.key for one in part.lineage() if one.destination == part.destination]
    if key in lineage:
        return f"it installs {key}, which installs it in turn; that is a loop"
    if len(part.lineage()) > MOST_NESTING:
        return f"apps are nested over {MOST_NESTING} deep, which is probably a loop"
    return f"there are over {MOST_APPS:,} apps" if apps > MOST_APPS else ""


def _index(parts: list[Part]) -> Index:
    index: dict[WorkloadKey, schema.Other] = {}
    for part in parts:
        for item in (one for one in part.objects() if isinstance(one, schema.Other)):
            key = part.key_of(item)
            # A readable copy that the user adds wins over the encrypted one.
            if key not in index or None not in data_of(item).values():
                index[key] = item
            if item.kind == "ArtifactGenerator":
                with contextlib.suppress(InputError):
                    for artifact in spec_of(item, gitops.ArtifactGenerator).artifacts:
                        index[WorkloadKey("ExternalArtifact", key.namespace, artifact.name)] = item
    return index


def _ready(pending: list[_App], index: Index) -> list[_App]:
    """Charts wait for all that may hold their values, and the rest for what they refer to.

    When all of the rest wait, those go first that lack the least.
    """
    others = [app for app in pending if app.key.kind != "HelmRelease"]
    lacking = [
        sum(k not in index for k in flux.references(a.item, a.key.namespace)) for a in others
    ]
    least = min(lacking, default=0)
    return [app for app, count in zip(others, lacking, strict=True) if count == least] or pending


def _render(app: _App, index: Index, own: dict[str, Path | None], item: schema.Other) -> Work:
    work, namespace = Work(app.parent.work.context, str(app.key)), app.key.namespace
    with work:
        match app.key.kind:
            case "Kustomization":
                flux.kustomization(work, item, namespace, index, own[app.parent.source])
            case "HelmRelease":
                flux.helm_release(work, item, namespace, index, own[app.parent.source])
            case "Application":
                argo.application(work, item)
            case _:
                application_sets.application_set(work, item, namespace)
    return work


def _render_all(
    apps: list[_App],
    index: Index,
    own: dict[str, Path | None],
    done: dict[object, Work],
    progress: Progress,
) -> None:
    def counted(label: str, finished: int, _: int | None) -> None:
        progress(label, len(done) + finished, len(done) + len(apps))

    works = concurrently(
        lambda app: _render(app, index, own, app.item), apps, "Rendering apps", counted
    )
    done.update((app.definition, work) for app, work in zip(apps, works, strict=True))


def _with_app(parts: list[Part], app: _App, work: Work) -> list[Part]:
    """Add the app, and drop the roots that it renders, with the other apps that came from them."""
    parent = app.parent
    destination = _destination(app.item) or parent.destination
    new = Part(
        "app", parent.source, parent.path, work, parent, app.key, app.definition, destination
    )
    *line, root = new.lineage()
    # An app that cannot render its own folder must not hide what else is there.
    if real(root.path) in work.used and not work.batches:
        return [*parts, new]
    gone = {p for p in parts if p.parent is None and work.used and real(p.path) in work.used}
    return [p for p in parts if p in line or p.lineage()[-1] not in gone] + [new]


def _destination(item: schema.Other) -> str:
    """Empty for the cluster that the app itself is in."""
    match item.kind, item.body.get("spec"):
        case "Application", {"destination": dict(place)}:
            name = str(place.get("name") or place.get("server") or IN_CLUSTER)
            is_own = name == IN_CLUSTER or name.startswith("https://kubernetes.default.svc")
            return "" if is_own else name
        case _, {"kubeConfig": {"secretRef": {"name": n}} | {"configMapRef": {"name": n}}}:
            return str(n)
    return ""
