"""A review's folder: written whole or not at all, and never over someone else's files."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN, PathLike
from kuberoom.formats.writing import remove_empty, write_files
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import API_VERSION, Record, some

REPORTS = ("report.html", "report.md", "report.json")
INDEX = "evidence/files.json"

_SUBFOLDERS = {"evidence", "patches"}


class _Index(Record, frozen=True, kw_only=True):
    """The SHA-256 of each file that a review wrote."""

    api_version: str = API_VERSION
    kind: str = "ReviewFiles"
    version: int = 1
    files: dict[str, str]


def check_folder(path: PathLike, names: Iterable[str]) -> None:
    """Refuse a place where these files cannot go, or would destroy something."""
    if os.fspath(path) in {"", STDIN}:
        raise InputError("--output-dir must name a folder")
    folder = Path(path)
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise InputError(f"{nearest}: it is not a folder; name another --output-dir")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: cannot be written: Permission denied")
    _check_free(folder, names, _own_files(folder))


def write_folder(path: PathLike, files: Mapping[str, bytes], progress: Progress = silent) -> None:
    """An earlier review's files are replaced or removed, unless they were edited. Others stay."""
    folder, own = Path(path), _own_files(Path(path))
    _check_free(folder, files, own)
    digests = {name: _digest(content) for name, content in sorted(files.items())}
    index = msgspec.json.format(msgspec.json.encode(_Index(files=digests))) + b"\n"
    contents = {folder / name: content for name, content in {**files, INDEX: index}.items()}
    stale = own - {*files, INDEX}
    write_files(
        contents, {folder / name for name in own}.__contains__, make_folders=True, progress=progress
    )
    try:
        _remove(folder, stale)
    except KeyboardInterrupt:
        _remove(folder, stale)
        raise


def _check_free(folder: Path, names: Iterable[str], own: set[str]) -> None:
    wanted = {*names, INDEX}
    parents = _folders_of(wanted)
    taken = [name for name in wanted - own if os.path.lexists(folder / name)]
    taken += (name for name in parents if (folder / name).is_symlink() or (folder / name).is_file())
    if taken:
        raise InputError(
            f"{folder}: {some(sorted(taken))} would be overwritten, and no earlier review left "
            f"{'it' if len(taken) == 1 else 'them'} that way; name another --output-dir"
        )


def _folders_of(names: Iterable[str]) -> set[str]:
    """Every folder above any of these files, within the review's."""
    folders = {PurePosixPath(folder) for folder in {name.rpartition("/")[0] for name in names}}
    return {str(one) for folder in folders for one in (folder, *folder.parents) if one.name}


def _own_files(folder: Path) -> set[str]:
    """What an earlier review wrote here, and is still as it was written."""
    try:
        index = msgspec.json.decode(_content(folder / INDEX) or b"", type=_Index)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return set()
    root = folder.resolve()

    def is_intact(name: str, digest: str) -> bool:
        if not (name in REPORTS or name.partition("/")[0] in _SUBFOLDERS) or "\0" in name:
            return False
        content = _content(root / name) if (root / name).resolve() == root / name else None
        return content is not None and _digest(content) == digest

    return {INDEX, *(name for name, digest in index.files.items() if is_intact(name, digest))}


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() and not file.is_symlink() else None
    except OSError:
        return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _remove(folder: Path, names: set[str]) -> None:
    for name in names:
        # The new review is whole by now, so a file that will not go is no error.
        with contextlib.suppress(OSError):
            (folder / name).unlink()
    remove_empty({folder / parent for parent in _folders_of(names)})
