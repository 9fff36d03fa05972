"""What Flux's objects refer to: checkouts, artifacts, ConfigMaps and Secrets."""

import base64
import contextlib
import glob
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from kuberoom.errors import InputError
from kuberoom.formats import gitops
from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository.checkouts import git_root, inside, real
from kuberoom.load.repository.documents import spec_of
from kuberoom.load.repository.work import MissingInputError, Work
from kuberoom.model.workload import WorkloadKey

OWN_SOURCE = "flux-system"

Index = Mapping[WorkloadKey, schema.Other]
"""The objects rendered so far. An ExternalArtifact stands for the generator that makes it."""


def key_of(reference: gitops.Reference | gitops.DataReference, namespace: str) -> WorkloadKey:
    return WorkloadKey(
        reference.kind, getattr(reference, "namespace", "") or namespace, reference.name
    )


def own_checkout(source: Path, objects: Iterable[schema.Other]) -> Path | None:
    """The root from which the flux-system Kustomization's path leads to SOURCE."""
    above = [source := real(source), *source.parents]
    for item in objects:
        match item.kind, item.metadata.name, item.body.get("spec"):
            case "Kustomization", "flux-system", {"path": str(path)}:
                parts = Path(path.lstrip("/")).parts
                for folder in above:
                    if parts and folder.parts[-len(parts) :] == parts:
                        return folder.parents[len(parts) - 1]
                    if not parts and (folder / OWN_SOURCE).is_dir():
                        return folder
    conventional = (folder.parent for folder in above if folder.name == "clusters")
    return git_root(source) or next(conventional, None)


def source_root(work: Work, index: Index, key: WorkloadKey, own: Path | None) -> Path:
    """The checkout of a source. --repo may give it by its address or by its name."""
    context, item = work.context, index.get(key)
    if key.name in context.options.repos:
        return context.repos[key.name]
    if key.kind == "ExternalArtifact" and item and item.kind == "ArtifactGenerator":
        return _artifact(work, index, key, own)
    url = spec_of(item, gitops.FluxSource).url if item else ""
    with contextlib.suppress(MissingInputError):
        return context.checkout(url or key.name)
    if own and key.name == OWN_SOURCE:
        return own
    if own and (home := index.get(WorkloadKey(key.kind, OWN_SOURCE, OWN_SOURCE))):
        context.repos.setdefault(spec_of(home, gitops.FluxSource).url, own)
    return context.checkout(url or key.name)


def _artifact(work: Work, index: Index, key: WorkloadKey, own: Path | None) -> Path:
    generator, folder = spec_of(index[key], gitops.ArtifactGenerator), real(work.folder())
    sources = {f"@{one.alias}": key_of(one, key.namespace) for one in generator.sources}
    for copy in (c for one in generator.artifacts if one.name == key.name for c in one.copy):
        alias, _, pattern = copy.source.partition("/")
        if alias not in sources or sources[alias].kind == key.kind or copy.strategy != "Overwrite":
            raise InputError(f"{key}: only plain copies from a repository are followed")
        root = source_root(work, index, sources[alias], own)
        for file, target in _copies(root, pattern, copy):
            work.used.add(inside(root, file))
            (path := inside(folder, folder / target)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, path)
    return folder


def _copies(root: Path, pattern: str, copy: gitops.Copy) -> Iterable[tuple[Path, Path]]:
    """As `cp` would: a folder goes into the target, and a glob's matches keep their own paths."""
    to, parts = copy.to.partition("/")[2], Path(pattern.lstrip("/")).parts
    fixed = next((n for n, part in enumerate(parts) if glob.has_magic(part)), len(parts))
    start = inside(root, root.joinpath(*parts[:fixed]))
    rest, target = "/".join(parts[fixed:]), Path(to)
    if start.is_file():
        return [(start, target / start.name if to.endswith("/") or not to else target)]
    target = target if rest else target / start.name
    names = glob.glob(rest or "**", root_dir=start, recursive=True)  # noqa: PTH207
    files = [start / name for name in names if (start / name).is_file()]
    if not files:
        raise InputError(f"{copy.source} matches no file")
    patterns = [one.removeprefix("**/").replace("/**", "/*") for one in copy.exclude]
    kept = (file for file in files if not any(map(file.match, patterns)))
    return [(file, target / file.relative_to(start)) for file in kept]


def data_of(item: schema.Other) -> dict[str, str | None]:
    """The keys of a ConfigMap or Secret. A value that SOPS has encrypted is None."""
    data: dict[str, str | None] = {}
    for field in ("data", "stringData"):
        held = item.body.get(field)
        for name, value in held.items() if isinstance(held, dict) else ():
            text = gitops.as_text("" if value is None else value)
            if (item.kind, field) == ("Secret", "data") and not text.startswith("ENC["):
                with contextlib.suppress(ValueError):
                    text = base64.b64decode(text).decode(errors="replace")
            data[name] = None if "ENC[AES256_GCM," in text else text
    return data
