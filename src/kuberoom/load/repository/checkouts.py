"""Where repositories are on this machine, and keeping paths inside them."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from kuberoom.errors import InputError


def shown(path: Path) -> str:
    """The path from the working folder, if it is below it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def real(path: Path) -> Path:
    """Without links. Unlike `resolve`, a loop of links is no error here."""
    return Path(os.path.realpath(path))


def inside(root: Path | None, path: Path) -> Path:
    """The real path, which must not leave the checkout, by `..` or by a link."""
    found = real(path)
    if root and not found.is_relative_to(root):
        raise InputError(f"{shown(path)} leads out of the checkout {shown(root)}")
    return found


def below(root: Path, path: str) -> Path:
    """A path from the root of a checkout, which must exist."""
    found = inside(root, root / path.lstrip("/"))
    if not found.exists():
        raise InputError(f"there is no {path} in {shown(root)}")
    return found


def git_root(path: Path) -> Path | None:
    path = real(path)
    return next((one for one in (path, *path.parents) if (one / ".git").exists()), None)


def is_remote(reference: str) -> bool:
    return bool(re.match(r"(?i)\w+::|[\w+.-]+:/|[\w.-]+@[\w.-]+[:/]|github\.com[:/]", reference))


def _normalized(url: str) -> str:
    """One spelling of a repository, whether it is reached by HTTPS or by SSH."""
    bare = re.sub(r"^(?:\w+::)?(?:[\w+.-]+://)?(?:[^/@]*@)?", "", url.partition("?")[0])
    bare = re.sub(r"^([^/:]+)(?::(?:22|443)(?=/)|:(?!\d+/))/?", r"\1/", bare)
    return re.sub(r"/+", "/", re.sub(r"\.git(?=/|$)", "", bare)).rstrip("/")


def checkouts_of(url: str, known: Mapping[str, Path]) -> Iterator[tuple[Path, str]]:
    """Each known checkout that the address is in, with the rest of the address."""
    wanted = f"{_normalized(url)}/"
    for name in sorted(known, key=len, reverse=True):
        if wanted.lower().startswith(start := f"{_normalized(name)}/".lower()):
            yield known[name], wanted[len(start) :].rstrip("/")
