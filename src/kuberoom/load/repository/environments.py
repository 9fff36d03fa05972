"""Telling when SOURCE holds several environments, so that none stands in for another."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kuberoom.errors import InputError, KuberoomError
from kuberoom.findings.repositories import Contested
from kuberoom.formats.files import read_chunks
from kuberoom.kube.operators.uncounted import sign_of_pods
from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository.parts import Part, is_app
from kuberoom.model.workload import WorkloadKey

_MAKE_PODS = schema.Controller | schema.Job | schema.CronJob | schema.Pod
_BOUND_PODS = schema.HorizontalPodAutoscaler | schema.ScaledObject | schema.ResourceQuota


class ChoiceNeededError(KuberoomError):
    """Not an InputError, which would be put down to one app while the rest went on."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names


class _Clash(NamedTuple):
    key: WorkloadKey
    first: Part
    last: Part


def one_at_a_time(command: str, cause: str, choices: Iterable[Sequence[object]]) -> InputError:
    lines = (f"  kuberoom {command} {shlex.join(map(str, arguments))}" for arguments in choices)
    return InputError("\n".join([f"{cause}. Ask about one at a time:", *lines]))


def choose_environment(command: str, sources: Sequence[str], names: Iterable[str]) -> InputError:
    choices = ([*sources, "--environment", name] for name in names)
    return one_at_a_time(
        command, f"{', '.join(sources)}: it installs into several environments", choices
    )


def flux_clusters(entries: Iterable[Path]) -> list[Path]:
    """The folders that Flux was bootstrapped in, or that lie where its guides put clusters."""
    found = set()
    for file in entries:
        if file.parent.name == "flux-system" and file.name.startswith("gotk-"):
            found.add(file.parent.parent)
        elif file.parent.parent.name == "clusters" and _has_flux_kustomization(file):
            found.add(file.parent)
    return sorted(folder for folder in found if found.isdisjoint(folder.parents))


def _has_flux_kustomization(file: Path) -> bool:
    is_yaml = file.suffix in {".yaml", ".yml"} and file.is_file()
    return is_yaml and b"kustomize.toolkit.fluxcd.io/v" in b"".join(read_chunks(file))


def for_one_cluster(
    parts: list[Part], chosen: Sequence[str], command: str, sources: Sequence[str]
) -> list[Part]:
    """Argo CD and Flux can install into other clusters than their own."""
    if len({part.destination for part in parts}) == 1:
        is_used = any(part.sort == "helmfile" for part in parts)
        if is_used or set(chosen) <= {parts[0].destination}:
            return parts
    names = sorted({part.destination for part in parts if _may_make_pods(part)})
    for name in (name for name in chosen if name not in names):
        raise InputError(f"--environment {name}: SOURCE has only {', '.join(names) or 'one'}")
    if not chosen and len(names) > 1:
        raise choose_environment(command, sources, names)
    return [part for part in parts if part.destination in (chosen or names or [part.destination])]


def _may_make_pods(part: Part) -> bool:
    others = (item for item in part.objects() if not is_app(item))
    return bool(part.work.missing or part.work.failures) or any(map(_makes_pods, others))


def _makes_pods(item: schema.ApiObject | schema.Other) -> bool:
    if not isinstance(item, schema.Other):
        return isinstance(item, _MAKE_PODS)
    group = schema.api_group(item.api_version)
    return bool(group) and not group.endswith(".k8s.io") and bool(sign_of_pods(item.body))


def contested(parts: Sequence[Part], command: str) -> list[Contested]:
    """Where subfolders of one SOURCE define the same workload, they are its environments."""
    clashes = list(_clashes(parts))
    folders: dict[str, dict[Path, None]] = defaultdict(dict)
    for clash in clashes:
        for path in _diverging_folders(clash.first, clash.last):
            folders[path.name][path] = None
    # An app whose repository is missing may be what installs these folders, each in its own way.
    if folders and not any(m.sort == "repository" for part in parts for m in part.work.missing):
        raise _in_folders(command, clashes, folders)
    return [Contested(str(key), first.work.name, last.work.name) for key, first, last in clashes]


def _in_folders(
    command: str, clashes: list[_Clash], folders: Mapping[str, Iterable[Path]]
) -> InputError:
    key, first, _ = next(one for one in clashes if _diverging_folders(one.first, one.last))
    cause = f"{first.source}: it holds several environments, which define {key} differently"
    return one_at_a_time(command, cause, (list(folders[name]) for name in sorted(folders)))


def _clashes(parts: Sequence[Part]) -> Iterator[_Clash]:
    seen: dict[object, tuple[Part, object]] = {}
    for part in parts if len(parts) > 1 else ():
        for item in part.objects():
            # Of live objects the newest counts. An app may well hold its own definition.
            if item.metadata.resource_version or (key := part.key_of(item)) == part.key:
                continue
            first, known = seen.setdefault(
                (isinstance(item, schema.Other), key), (part, _spec(item))
            )
            # Helm lets no two releases own one object, even if they agree on it.
            agree = known == _spec(item) and not first.sort == part.sort == "chart"
            if first is part or agree or not key.name or _overrides(first, part):
                continue
            if is_app(item) or _makes_pods(item) or isinstance(item, _BOUND_PODS):
                yield _Clash(key, first, part)


def _spec(item: schema.ApiObject | schema.Other) -> object:
    return item.body.get("spec") if isinstance(item, schema.Other) else getattr(item, "spec", None)


def _overrides(first: Part, last: Part) -> bool:
    """As with kubectl, plain manifests replace those of an earlier SOURCE."""
    return last.sort == "file" and last.source != first.source


def _diverging_folders(first: Part, last: Part) -> Sequence[Path]:
    if first.source != last.source:
        return ()
    for depth, (one, other) in enumerate(zip(first.path.parts, last.path.parts, strict=False)):
        if one != other:
            paths = [Path(*part.path.parts[: depth + 1]) for part in (first, last)]
            return paths if all(path.is_dir() for path in paths) else ()
    return ()
