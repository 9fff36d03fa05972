"""What happens to YAML on its way through a web page, a chat or a merge."""

import re
from collections.abc import Iterable
from itertools import filterfalse
from typing import Any

from kuberoom.formats.mistakes import APPENDED, failed_command

UNRENDERED = "this looks like a template that was not rendered; give the chart's folder instead"

_INVISIBLES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u200c\u200d\u202f\u2060\u3000\ufeff"
_INVISIBLE = re.compile(f"[{_INVISIBLES}]")
_CAUSES = {
    re.compile(r"\{\{"): UNRENDERED,
    re.compile(r"^(?:<{7} |={7}$|>{7} )"): "this is a merge conflict; resolve it",
    re.compile(r"^\s*```"): "this is a Markdown fence; remove it",
    re.compile(r"^ *\t"): "this line is indented with a tab; YAML needs spaces",
    re.compile(r'^\{(?:$|"apiVersion")'): f"JSON follows other text here; {APPENDED}",
}


def with_plain_line_ends(text: str) -> str:
    """CR alone ends a line too, and files joined with `cat` each keep their byte-order mark."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.replace("\n\ufeff", "\n")


def likely_cause(lines: list[str], suspects: Iterable[int]) -> tuple[int, str] | None:
    """Which of these lines, counted from 0, shows why a parser gave up, and that cause."""
    for index in suspects:
        line = lines[index] if 0 <= index < len(lines) else ""
        if failure := failed_command(line):
            return index, failure
        for pattern, cause in _CAUSES.items():
            if pattern.search(line):
                return index, cause
        if invisible := _INVISIBLE.search(line):
            return index, _invisible_cause(invisible[0])
    return None


def has_invisible(text: str) -> bool:
    return not text.isascii() and any(character in text for character in _INVISIBLES)


def disguised_key(document: Any) -> str | None:
    """Why a key is not what it looks like. It would be passed over, and its default used."""
    keys, waiting = [document] if isinstance(document, str) else [], [document]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            keys += value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
    for key in filterfalse(str.isascii, keys):
        # Between two words it is meant, as in the free text of a custom resource.
        if (invisible := _INVISIBLE.search(key)) and not re.fullmatch(r"\w+(?:\s\w+)+", key):
            # What follows it may be a value.
            return f"{key[: invisible.end()][-40:]!r}: {_invisible_cause(invisible[0])}"
    return None


def _invisible_cause(character: str) -> str:
    name = "a non-breaking space" if character == "\u00a0" else "an invisible character"
    return f"there is {name} (U+{ord(character):04X}) here; type it again with plain spaces"
