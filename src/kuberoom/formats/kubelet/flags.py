"""The kubelet's flags in a file: a bare list, an environment file or a systemd unit."""

import re
from typing import NamedTuple

from kuberoom.errors import InputError
from kuberoom.kube.kubelet.config import Values
from kuberoom.kube.kubelet.flags import as_flags, flag_values, split_flag

_FLAG_FILE = re.compile(r"(?:\s*#.*\n)*\s*(?:--[a-z]|(?:export )?\w+=|\[(?:Service|Unit)\])")
_FLAG = re.compile(r"""--[a-z][a-z_-]*(?:=(?:"[^"]*"|'[^']*'|[^\s"']*)| (?!-)[^\s"'\\#]+)?""")
_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*$")
_VARIABLE = r"(?:KUBELET\w*|DAEMON_)?(?:ARGS|OPTS|FLAGS)"
_REST_OF_LINE = r"(?:\\\n|[^\n])*"
_HOLDER = re.compile(
    rf"""^[ \t]*(?:
        (?:export[ ])?{_VARIABLE}=(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[^\n]*))
      | Environment="{_VARIABLE}=(?P<unit>[^"]*)"
      | ExecStart=\S*kubelet(?=\s|$)(?P<command>{_REST_OF_LINE})
    )""",
    re.MULTILINE | re.VERBOSE,
)


class _Holder(NamedTuple):
    """A stretch of the text that the kubelet gets as its arguments."""

    start: int
    end: int
    kind: str
    flags: list[re.Match[str]]
    is_extra: bool = False


def is_flag_file(text: str) -> bool:
    return _FLAG_FILE.match(text) is not None


def without_comments(text: str) -> str:
    """Every other character stays in its place."""
    return _COMMENT.sub(lambda comment: " " * len(comment[0]), text)


def read_flags(text: str) -> Values:
    """The settings in such a file. Flags that it gives to other programs are none of them."""
    found = (flag for holder in _holders(text) for flag in holder.flags)
    return flag_values(re.sub("[\"']", "", flag[0]) for flag in found)


def with_flags(text: str, values: Values) -> str:
    """The file with these values set, and all else left where it is."""
    ours = {name: f"--{name}={value}" for name, value in as_flags(values).items()}
    present = {split_flag(flag[0])[0] for holder in _holders(text) for flag in holder.flags}
    if missing := [flag for name, flag in ours.items() if name not in present]:
        text = _with_added(text, missing)
    for flag in reversed([flag for holder in _holders(text) for flag in holder.flags]):
        if (name := split_flag(flag[0])[0]) in ours:
            quoted = flag[0][-1] if flag[0][-1] in "\"'" else ""
            new = ours[name].replace("=", "=" + quoted, 1) + quoted
            text = text[: flag.start()] + new + text[flag.end() :]
    return text


def _holders(text: str) -> list[_Holder]:
    code = without_comments(text)
    if code.lstrip()[:2] in {"--", ""}:
        return [_Holder(0, len(code.rstrip()), "list", list(_FLAG.finditer(code)))]
    holders = []
    for match in _HOLDER.finditer(code):
        kind = str(match.lastgroup)
        start, end = match.start(kind), match.start(kind) + len(match[kind].rstrip())
        flags = list(_FLAG.finditer(code, start, end))
        holders.append(_Holder(start, end, kind, flags, "EXTRA" in code[match.start() : start]))
    if not holders:
        raise InputError(
            "it gives the kubelet no arguments; add a line such as KUBELET_EXTRA_ARGS= for them"
        )
    return holders


def _with_added(text: str, flags: list[str]) -> str:
    """They go in the variable that is meant for the user's flags, or else in the last one."""
    holder = max(reversed(_holders(text)), key=lambda holder: holder.is_extra)
    old = text[holder.start : holder.end]
    if holder.kind == "list" and (not old or old.rpartition("\n")[2].count("--") == 1):
        return "\n".join([*text.splitlines(), *flags, ""])
    new = " ".join([old, *flags] if old or holder.kind == "command" else flags)
    # A shell that reads the file would take a bare space or `<` for its own.
    if holder.kind == "bare" and '"' not in new:
        new = f'"{new}"'
    return text[: holder.start] + new + text[holder.end :]
