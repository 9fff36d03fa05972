"""Reading a repository with the user's own `git`. Nothing in it is changed."""

import functools
import os
from pathlib import Path

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError


def top_folder(path: Path) -> Path:
    """The root of the work tree that holds the path."""
    if find_program("git") is None:
        raise InputError("--against git:REF needs git on PATH")
    folder = path if path.is_dir() else path.parent
    try:
        return Path(_git(folder, "rev-parse", "--show-toplevel"))
    except InputError as error:
        raise InputError(f"{path}: --against git:REF needs a Git repository: {error}") from None


def export(root: Path, ref: str, folder: Path) -> None:
    """Write the commit's files into a new folder. `git archive` would leave out export-ignore."""
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except InputError:
        raise InputError(
            f"--against git:{ref}: {root} has no such commit. In a shallow clone, fetch it first; "
            "with actions/checkout, set fetch-depth: 0"
        ) from None
    folder.mkdir()
    own = {"GIT_INDEX_FILE": str(folder.with_suffix(".index")), "GIT_LFS_SKIP_SMUDGE": "1"}
    _git(root, "read-tree", commit, **own)
    _git(root, "checkout-index", "--all", f"--prefix={folder}/", **own)
    # This makes the folder a checkout with the same remotes, as Flux and Argo CD paths need.
    store = _git(root, "rev-parse", "--absolute-git-dir")
    (folder / ".git").write_bytes(os.fsencode(f"gitdir: {store}\n"))


def remotes(root: Path) -> tuple[str, ...]:
    """Their addresses. There are none where git is missing, or refuses the folder."""
    return _remotes(root, (root / ".git").stat().st_mtime_ns) if find_program("git") else ()


@functools.lru_cache(16)
def _remotes(root: Path, _changed: int) -> tuple[str, ...]:
    try:
        found = _git(root, "config", "--local", "--get-regexp", r"^remote\..*\.url")
    except InputError:
        return ()
    return tuple(line.partition(" ")[2] for line in found.splitlines())


def is_ignored(root: Path, file: Path) -> bool:
    flags = "--others", "--ignored", "--exclude-standard"
    return bool(_git(root, "--literal-pathspecs", "ls-files", *flags, "--", str(file)))


def _git(folder: Path, *arguments: str, **environment: str) -> str:
    # A split index would be written into the repository.
    command = ["git", "-C", str(folder), "-c", "core.splitIndex=false", *arguments]
    return os.fsdecode(run_program(command, "git", environment=environment)).removesuffix("\n")
