"""Whether the blocks in installer scripts say what the settings and records say."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Literal

from kuberoom.analysis.envelope.scripts import Language, Script
from kuberoom.findings.installers import (
    BlockLagging,
    BlockMissing,
    ConstantDrifted,
    LinesDrifted,
    SignatureBroken,
)
from kuberoom.model.report import Derivation, Finding, Record, Report, by_severity

State = Literal["current", "written", "drifted", "missing"]

_CONSTANT = re.compile(r"\$?(KUBEROOM_\w+) ?= ?(.*)")


class EmbeddedFile(Record, frozen=True):
    path: str
    language: Language
    state: State


class EmbedReport(Report, frozen=True):
    kind: ClassVar[str] = "Embed"

    files: tuple[EmbeddedFile, ...]
    platforms: tuple[str, ...]


def embed_report(
    scripts: Sequence[Script],
    blocks: Mapping[Language, str],
    platforms: Sequence[str],
    *,
    check: bool,
    findings: Sequence[Finding] = (),
    explanations: Sequence[Derivation] = (),
) -> EmbedReport:
    """Compare each script with its block. Without `check`, those that differ are to be written."""
    files, found = [], list(findings)
    for script in scripts:
        drift = list(_drift(script, blocks[script.language]))
        state: State = "drifted" if script.block else "missing"
        if not drift:
            state = "current"
        elif check:
            found += drift
        else:
            state = "written"
            found += [SignatureBroken(script.name).finding()] if script.is_signed else []
        files.append(EmbeddedFile(script.name, script.language, state))
    behind = [file.path for file in files if file.state in {"drifted", "missing"}]
    current = [file.path for file in files if file.state == "current"]
    if behind and current:
        found.append(BlockLagging(behind, current).finding())
    return EmbedReport(
        verdict="fail" if behind else "pass",
        findings=by_severity(found),
        explanations=tuple(explanations),
        files=tuple(files),
        platforms=tuple(platforms),
    )


def _drift(script: Script, block: str) -> Iterator[Finding]:
    if not script.block:
        yield BlockMissing(script.name).finding()
        return
    # Line endings are left out, since Git may change them at checkout.
    shown = script.block.encode(errors="replace").decode()  # It may hold bytes that are not UTF-8.
    present = shown.replace("\r\n", "\n").removesuffix("\n").split("\n")
    matcher = difflib.SequenceMatcher(None, present, block.splitlines(), autojunk=False)
    for change, start, end, wanted_start, wanted_end in matcher.get_opcodes():
        if change != "equal":
            wanted = block.splitlines()[wanted_start:wanted_end]
            yield from _differences(
                script.name, script.first_line + start, present[start:end], wanted
            )


def _differences(
    script: str, line: int, present: Sequence[str], wanted: Sequence[str]
) -> list[Finding]:
    """Name each constant that differs, or else the first line that does."""
    have, want = _constants(present), _constants(wanted)
    named = [
        ConstantDrifted(script, line, name, have.get(name), value).finding()
        for name, value in want.items()
        if have.get(name) != value
    ]
    return named or [LinesDrifted(script, line, present, wanted).finding()]


def _constants(lines: Sequence[str]) -> dict[str, str]:
    matches = filter(None, (_CONSTANT.fullmatch(line.strip()) for line in lines))
    return {match[1]: match[2].strip("'\"") for match in matches}
