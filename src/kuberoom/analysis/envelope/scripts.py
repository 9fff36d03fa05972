"""Finding the place of the generated block in a script, and changing nothing else."""

import re
from typing import Literal

from msgspec import Struct

from kuberoom.errors import InputError

Language = Literal["bash", "powershell"]

BLOCK_VERSION = 1
BEGIN = f"# >>> kuberoom block v{BLOCK_VERSION} >>>"
END = "# <<< kuberoom block <<<"

_BEGIN = re.compile(r"^[ \t]*# >>> kuberoom block(?: v([0-9]{1,9}))? >>>[ \t]*(?:\r?\n|\Z)", re.M)
_END = re.compile(rf"^[ \t]*{END}[ \t]*(?:\r?\n|\Z)", re.M)
_SUFFIXES: dict[str, Language] = {
    "sh": "bash",
    "bash": "bash",
    "ps1": "powershell",
    "psm1": "powershell",
}
_SHEBANG = re.compile(r"#![^\n]*?\b(?:(pwsh|powershell)|(?:ba|da|a)?sh)\b")
_BASH_HEADER = re.compile(r"(?:#[^\n]*(?:\n|\Z))*")

_COMMENT = r"<#.*?#>|#[^\n]*"
_POWERSHELL_HEADER = re.compile(rf"(?:(?:{_COMMENT})[ \t\r]*(?:\n|\Z))*", re.S)
_TRIVIA = re.compile(rf"(?:[\s;]|`\r?\n|{_COMMENT})*+", re.S)
_USING = re.compile(r"using[ \t]+(?:namespace|module|assembly)\b(?:@\{[^}]*\}|[^\n;])*", re.I)
_PARAM = re.compile(r"param\b", re.I)
_NAMED_BLOCK = re.compile(r"(?:dynamicparam|begin|process|end|clean)\s*\{", re.I)
_BRACKET_TOKEN = re.compile(
    rf"""@'\r?\n.*?\n'@|@"\r?\n.*?\n"@|'[^']*'|"(?:`.|[^"`])*"|`.|{_COMMENT}|[][()]""", re.S
)
_REST_OF_LINE = re.compile(r"[ \t;]*(?:#[^\n]*)?\r?(?:\n|\Z)")


class Script(Struct, frozen=True):
    """A script cut in three. `block` is empty where it has none yet, and `head` ends there."""

    name: str
    language: Language
    head: str
    block: str
    tail: str

    @property
    def first_line(self) -> int:
        return self.head.count("\n") + 1

    @property
    def is_signed(self) -> bool:
        return "# SIG # Begin signature block" in self.tail

    def with_block(self, block: str) -> str:
        """The whole file, with the block in the file's own line endings."""
        first_line = (self.head + self.block + self.tail).partition("\n")[0]
        if self.head and not self.head.endswith("\n"):
            block = "\n" + block
        if self.block and not self.block.endswith("\n"):
            block = block.removesuffix("\n")
        if first_line.endswith("\r"):
            block = block.replace("\n", "\r\n")
        return self.head + block + self.tail


def parse_script(name: str, text: str) -> Script:
    language = _language(name, text)
    if "\0" in text.partition("\n")[0]:
        raise InputError(f"{name}: not text")
    start, end = _marked_span(name, text) or 2 * (_insertion_point(name, text, language),)
    return Script(name, language, text[:start], text[start:end], text[end:])


def _language(name: str, text: str) -> Language:
    _, dot, suffix = name.lower().rpartition(".")
    if dot and suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if shebang := _SHEBANG.match(text):
        return "powershell" if shebang[1] else "bash"
    raise InputError(
        f"{name}: neither a Bash nor a PowerShell script; "
        "name it .sh, .bash, .ps1 or .psm1, or start it with a #! line"
    )


def _marked_span(name: str, text: str) -> tuple[int, int] | None:
    begins, ends = list(_BEGIN.finditer(text)), list(_END.finditer(text))

    def refuse(marker: re.Match[str], cause: str) -> InputError:
        line = text.count("\n", 0, marker.start()) + 1
        return InputError(f"{name}:{line}: {cause}")

    if not begins and not ends:
        return None
    if repeated := begins[1:] + ends[1:]:
        raise refuse(repeated[0], "a second kuberoom marker; a script holds one block")
    if not ends:
        raise refuse(begins[0], f"the block never ends; restore the line `{END}`")
    if not begins or ends[0].start() < begins[0].start():
        raise refuse(ends[0], f"the block never begins; restore the line `{BEGIN}` above it")
    if int(begins[0][1] or 0) > BLOCK_VERSION:
        raise refuse(begins[0], f"version {begins[0][1]} of the block is newer; upgrade kuberoom")
    return begins[0].start(), ends[0].end()


def _insertion_point(name: str, text: str, language: Language) -> int:
    """Below the opening comments, and below what PowerShell requires to come first."""
    if language == "bash":
        return _end_of(_BASH_HEADER, text, 0)
    preamble = _powershell_preamble(text)
    if _NAMED_BLOCK.match(text, _end_of(_TRIVIA, text, preamble)):
        cause = "a script with begin, process or end blocks has no top level"
    elif not preamble:
        return _end_of(_POWERSHELL_HEADER, text, 0)
    elif rest := _REST_OF_LINE.match(text, preamble):
        return rest.end()
    else:
        cause = "cannot tell where its using and param statements end"
    raise InputError(f"{name}: {cause}; put the lines `{BEGIN}` and `{END}` where the block goes")


def _powershell_preamble(text: str) -> int:
    """The end of the `using` statements and of `param(...)` with its attributes."""
    end = 0
    while using := _USING.match(text, _end_of(_TRIVIA, text, end)):
        end = using.end()
    position = _end_of(_TRIVIA, text, end)
    while text.startswith("[", position):
        position = _end_of(_TRIVIA, text, _after_brackets(text, position))
    if param := _PARAM.match(text, position):
        return _after_brackets(text, param.end())
    return end


def _after_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET_TOKEN.finditer(text, start):
        depth += (token[0] in {"(", "["}) - (token[0] in {")", "]"})
        if not depth and token[0] in {")", "]"}:
            return token.end()
    return len(text) if text.startswith("[", start) else start


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
