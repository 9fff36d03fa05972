"""Whether the blocks in installer scripts say what the settings and records say."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Literal

from kuberoom.analysis.envelope.scripts import Language, Script
from kuberoom.model.report import Derivation, Finding, Record, Report, by_severity, plural, some

State = Literal["current", "written", "drifted", "missing"]

_CONSTANT = re.compile(r"\$?(KUBEROOM_\w+) ?= ?(.*)")
_REMEDY = "Change kuberoom.toml or the records, never the block, and run embed without --check."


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
            found += [_signature_broken(script)] if script.is_signed else []
        files.append(EmbeddedFile(script.name, script.language, state))
    behind = [file.path for file in files if file.state in {"drifted", "missing"}]
    current = [file.path for file in files if file.state == "current"]
    if behind and current:
        message = f"Out of step with {some(current)}: the installers would size nodes differently."
        found.append(Finding("block-lagging", "error", some(behind), message, _REMEDY))
    return EmbedReport(
        verdict="fail" if behind else "pass",
        findings=by_severity(found),
        explanations=tuple(explanations),
        files=tuple(files),
        platforms=tuple(platforms),
    )


def _drift(script: Script, block: str) -> Iterator[Finding]:
    if not script.block:
        remedy = "Run embed without --check."
        yield Finding("block-missing", "error", script.name, "It has no kuberoom block.", remedy)
        return
    # Line endings are left out, since Git may change them at checkout.
    present = script.block.replace("\r\n", "\n").removesuffix("\n").split("\n")
    matcher = difflib.SequenceMatcher(None, present, block.splitlines(), autojunk=False)
    for change, start, end, wanted_start, wanted_end in matcher.get_opcodes():
        if change != "equal":
            place = f"{script.name}:{script.first_line + start}"
            wanted = block.splitlines()[wanted_start:wanted_end]
            for message in _differences(present[start:end], wanted):
                yield Finding("block-drifted", "error", place, message, _REMEDY)


def _differences(present: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Name each constant that differs, or else the first line that does."""
    have, want = _constants(present), _constants(wanted)
    named = [
        f"{name} is {have.get(name, 'missing') or 'blank'}, but should be {value}."
        for name, value in want.items()
        if have.get(name) != value
    ]
    if named:
        return named
    if not present:
        return [f"It lacks {plural(len(wanted), 'line')}, from `{wanted[0].strip()}`."]
    if not wanted:
        return [f"It has {plural(len(present), 'line')} too many, from `{present[0].strip()}`."]
    if present[0].strip() == wanted[0].strip():
        return [f"The spacing of `{wanted[0].strip()}` was changed."]
    return [f"`{present[0].strip()}` should be `{wanted[0].strip()}`."]


def _constants(lines: Sequence[str]) -> dict[str, str]:
    matches = filter(None, (_CONSTANT.fullmatch(line.strip()) for line in lines))
    return {match[1]: match[2].strip("'\"") for match in matches}


def _signature_broken(script: Script) -> Finding:
    message = "Its signature no longer matches the script."
    return Finding("signature-broken", "warning", script.name, message, "Sign it again.")
