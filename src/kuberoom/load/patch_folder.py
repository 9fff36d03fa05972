"""The folder that `rightsize --patches` writes."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kuberoom.analysis.rightsize.patches import is_in_force
from kuberoom.analysis.rightsize.report import Patch
from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike, read_text
from kuberoom.formats.writing import own_folder
from kuberoom.formats.yaml import read_yaml
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.render.patches import KUSTOMIZATION, MARK, patch_files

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


def folder_contents(
    folder: Path, patches: Sequence[Patch], workloads: Sequence[Workload]
) -> dict[Path, bytes]:
    """Earlier patches are replaced only if unused: without them, their workloads would revert."""
    try:
        needed = next(_in_use(folder, {workload.key: workload for workload in workloads}), None)
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{folder}: its patches were edited; name a new folder") from None
    if needed:
        raise InputError(
            f"{folder}: its patch for {needed} may be in use, and replacing it would undo that "
            "change; name a new folder, and list it after this one"
        )
    return {folder / name: _sealed(text).encode() for name, text in patch_files(patches).items()}


def _in_use(folder: Path, workloads: dict[WorkloadKey, Workload]) -> Iterator[WorkloadKey]:
    """A patch may be in use if its workload has its values, or is not in view."""
    for index in _documents(folder / KUSTOMIZATION):
        # Only autoscalers' patches have a target, and each goes with its workload's.
        paths = [entry["path"] for entry in index["patches"] if "target" not in entry]
        for patch in (patch for path in paths for patch in _documents(folder / path)):
            names = patch["metadata"]
            key = WorkloadKey(patch["kind"], names["namespace"], names["name"])
            if key not in workloads or is_in_force(patch, workloads[key]):
                yield key


def _documents(path: Path) -> list[Any]:
    return [value for value, _ in read_yaml(read_text(path), str(path))] if path.is_file() else []
