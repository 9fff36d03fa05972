"""Flux's variable substitution: the part of Bash's `${...}` that it supports."""

import fnmatch
import re
from collections.abc import Callable

Lookup = Callable[[str, bool], str | None]
"""From a name, and whether it has a default, to its value. None leaves the text as it is."""

_REFERENCE = re.compile(
    r"\$\$|\$\{(#?)([A-Za-z_]\w*)((?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]*\})*\})*)\}"
)
_DEFAULT = re.compile(r"(?::[-=]|=)(.*)")
_CASES: dict[str, Callable[[str], str]] = {
    "": str,
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    ",": lambda value: value[:1].lower() + value[1:],
}


def substitute(text: str, lookup: Lookup) -> str:
    """`$NAME` with no braces is left alone, and `$$` is one dollar sign."""

    def expand(match: re.Match[str]) -> str:
        if match[0] == "$$":
            return "$"
        length, name, operation = match.groups()
        default = _DEFAULT.fullmatch(operation)
        if (value := lookup(name, bool(default))) is None:
            return match[0]
        if default:
            return value or substitute(default[1], lookup)
        return str(len(value)) if length else _applied(value, substitute(operation, lookup))

    return _REFERENCE.sub(expand, text)


def _applied(value: str, operation: str) -> str:
    if operation in _CASES:
        return _CASES[operation](value)
    if part := re.fullmatch(r":\s*(-?\d{1,9})(?::(\d{1,9}))?", operation):
        return value[int(part[1]) :][: int(part[2]) if part[2] else None]
    if part := re.fullmatch(r"(##?|%%?)(.*)", operation):
        return _trimmed(value, part[2], at_start="#" in part[1], longest=len(part[1]) == 2)
    if part := re.fullmatch(r"/([/#%]?)([^/]+)/?(.*)", operation):
        where, old, new = part.groups()
        pattern = {"#": "^{}", "%": "{}$"}.get(where, "{}").format(re.escape(old))
        return re.sub(pattern, lambda _: new, value, count=0 if where == "/" else 1)
    return value


def _trimmed(value: str, pattern: str, *, at_start: bool, longest: bool) -> str:
    sizes = range(len(value) + 1)
    for size in reversed(sizes) if longest else sizes:
        cut = size if at_start else len(value) - size
        gone, kept = (value[:cut], value[cut:]) if at_start else (value[cut:], value[:cut])
        if fnmatch.fnmatchcase(gone, pattern):
            return kept
    return value
