"""The folder that `rightsize --patches` writes."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kuberoom.analysis.rightsize.earlier_patches import updated
from kuberoom.analysis.rightsize.proposal import Proposal
from kuberoom.analysis.rightsize.report import Patch
from kuberoom.clients import kustomize
from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike, read_text
from kuberoom.formats.writing import own_folder
from kuberoom.formats.yaml import read_yaml
from kuberoom.render.patches import KUSTOMIZATION, MARK, as_pattern, exact_target, patch_files

_SEAL = "# kuberoom replaces this file only while it is unedited. Checksum: "


@contextlib.contextmanager
def patch_folder(path: PathLike | None) -> Iterator[None]:
    """Hold the folder, if there is one, for the length of a run."""
    if path is None:
        yield
        return
    _check_folder(Path(path))
    with own_folder(path):
        yield


def is_own_patch(file: Path) -> bool:
    """Whether `--patches` wrote this file, and it is still as it was written."""
    with contextlib.suppress(InputError, LookupError, TypeError):
        text = read_text(file).replace("\r\n", "\n")
        if _SEAL in text:
            return _sealed(text.rpartition(_SEAL)[0]) == text
        # A folder from before the checksums has only its marked index to go by.
        index = file.with_name(KUSTOMIZATION)
        listing = read_text(index)
        if listing.startswith(MARK.strip()) and _SEAL not in listing:
            listed = [entry["path"] for entry in _documents(index)[0]["patches"]]
            return file.name in (KUSTOMIZATION, *listed)
    return False


def _sealed(text: str) -> str:
    return f"{text}{_SEAL}{hashlib.sha256(text.encode()).hexdigest()[:12]}\n"


def _check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: --patches needs a folder, and this is a file")
    index = folder / KUSTOMIZATION
    ours = index.is_file() and read_text(index).startswith(MARK.strip())
    if not ours and any(folder.glob("[Kk]ustomization*")):
        raise InputError(f"{folder}: it has a kustomization of its own; name a new folder")


def folder_contents(folder: Path, proposal: Proposal, sources: Sequence[str]) -> dict[Path, bytes]:
    """The proposal's patches, on top of the earlier ones that may be in use."""
    try:
        patches = updated(list(_earlier(folder)), proposal)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise InputError(f"{folder}: its patches were edited; name a new folder") from None
    workloads = proposal.workloads
    autoscalers = (one.autoscaler.key for one in workloads if one.autoscaler)
    keys = {*(one.key for one in workloads), *(one.key for one in patches), *autoscalers}
    names = Counter((key.kind, key.name) for key in keys)
    prefix, suffix = _affixes(sources)

    def target(patch: Patch) -> dict[str, str]:
        """A component sees objects before its overlay gives them their namespace and name."""
        if names[patch.kind, patch.name] > 1:
            return exact_target(patch)
        bare = patch.name.removeprefix(prefix).removesuffix(suffix)
        is_renamed = prefix + bare + suffix == patch.name and (patch.kind, bare) not in names
        choices = [patch.name, bare] if is_renamed else [patch.name]
        return {"kind": patch.kind, "name": "|".join(map(as_pattern, choices))}

    files = patch_files(patches, target)
    return {folder / name: _sealed(text).encode() for name, text in files.items()}


def _affixes(sources: Sequence[str]) -> tuple[str, str]:
    """What the overlay that is SOURCE puts before and after each name."""
    overlay = kustomize.folder_of(Path(sources[0])) if len(sources) == 1 else None
    for name in kustomize.FILES if overlay else ():
        for fields in _documents(Path(overlay or "", name)):
            return str(fields.get("namePrefix") or ""), str(fields.get("nameSuffix") or "")
    return "", ""


def _earlier(folder: Path) -> Iterator[Patch]:
    for index in _documents(folder / KUSTOMIZATION):
        for entry in index["patches"]:
            path = entry["path"]
            (patch,) = _documents(folder / path)
            (rollback,) = _documents(folder / "rollback" / path) or [None]
            if isinstance(patch, dict):
                names = patch["kind"], patch["metadata"]["namespace"], patch["metadata"]["name"]
                yield Patch(*names, "strategic", patch, rollback or {})
            elif patch:
                kind, name = entry["target"]["kind"], entry["target"]["name"].partition("|")[0]
                names = kind, path.partition("_")[0], name.replace("\\", "")
                yield Patch(*names, "json", patch, rollback or [])
            else:
                raise ValueError(path)


def _documents(path: Path) -> list[Any]:
    return [value for value, _ in read_yaml(read_text(path), str(path))] if path.is_file() else []
