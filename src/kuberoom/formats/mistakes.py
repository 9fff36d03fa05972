"""What a file holds in place of objects: a command's error, a pointer, or pasted output."""

import re
from typing import Any

from kuberoom.errors import InputError
from kuberoom.model.workload import Origin

JSON_COMMENT = "JSON has no comments; remove this one"
APPENDED = "were two dumps appended with >>? Put a line of --- between them, or use two files"

_ERROR_LINE = re.compile(
    r"""(?:Error[ ]from[ ]server | (?:error|Error|ERROR|fatal|FATAL|panic):[ ]\S+[ ]\S
    | The[ ]connection[ ]to[ ]the[ ]server | Unable[ ]to[ ]connect | [EF]\d{4}[ ]\d\d:\d\d
    | [45]\d\d:[ ][A-Z] | \S+:[ ].*(?:command[ ]not[ ]found|:[ ]not[ ]found$)
    | \S+[ ]?:[ ].*is[ ]not[ ]recognized[ ]as).*""",
    re.VERBOSE,
)
_ERROR_KEY = re.compile(r"[Ee]rror(?: from server.*)?|Unable to connect to the server")
_DAMAGE = {
    re.compile(r"\Aversion https://\S*git-lfs"): "this is a Git LFS pointer; run `git lfs pull`",
    re.compile(
        r"\A\s*<(?:!doctype|html)", re.IGNORECASE
    ): "this is a web page; did a download fail?",
    re.compile(r"\A\s*(?:NAMESPACE|NAME|POD) .* CPU\(cores\) "): (
        "this is `kubectl top` output, which shows use and not requests; give the output of "
        "`kubectl get nodes,pods -A -o json`"
    ),
    re.compile(r"\A\s*(?:NAMESPACE +)?NAME  +[A-Z]{3}"): (
        "this is a table from `kubectl get`; run it again with -o json"
    ),
}
_PROMPT = re.compile(r"\A\s*(?:\S*[$#%>] )?(?:kubectl|oc|k) .*\n")
_DESCRIBE_HEADING = re.compile(
    r"(?m)^[ \t]*(?:(?:Capacity|Allocatable|Allocated resources):\s*$|Non-terminated Pods:"
    r"|Name:   +\S)"
)
_KEYS = {key.lower(): key for key in ("apiVersion", "kind", "metadata", "spec", "items")}


def damage(start: str) -> str | None:
    """Why a file that starts so cannot be what its name says."""
    if "\0" in start:
        return "it holds NUL bytes; was it cut off by a crash, or written in two encodings?"
    start = _PROMPT.sub("", start)
    if cause := failed_command(start.lstrip().partition("\n")[0]):
        return cause
    return next((cause for sign, cause in _DAMAGE.items() if sign.match(start)), None)


def failed_command(line: str) -> str | None:
    if error := _ERROR_LINE.match(line[:300].rstrip()):
        return f"the command that wrote this failed: {error[0].removeprefix('Error: ')}"
    return None


def describe_excerpt(start: str) -> str | None:
    """For text that is neither objects nor the whole description of a node."""
    if _DESCRIBE_HEADING.search(start):
        return (
            "this is an excerpt of describe text, or describes something other than a node; give "
            "all that `kubectl describe nodes` prints, from Name: to Events:"
        )
    return None


def check_top_keys(value: Any, origin: Origin) -> None:
    """Refuse an error line that YAML took for a key, and `Kind` in place of `kind`."""
    if not isinstance(value, dict):
        return
    spelt = {key.lower() for key in value}
    is_object = len(spelt & _KEYS.keys()) > 1 and not spelt.isdisjoint({"kind", "apiversion"})
    for key, item in value.items():
        if is_object and (right := _KEYS.get(key.lower(), key)) not in value:
            raise InputError(f"{origin}: {key}: field names are case-sensitive; write {right}")
        is_error = isinstance(item, str) and _ERROR_KEY.fullmatch(key)
        if is_error and (is_object or key != "error"):
            raise InputError(f"{origin}: the command that wrote this failed: {item}")
