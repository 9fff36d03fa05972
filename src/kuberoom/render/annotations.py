"""Findings for a code host: SARIF 2.1.0, and the workflow commands of GitHub Actions."""

import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kuberoom.model.report import Finding, Report
from kuberoom.render.page import printable

_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_VERDICT_LEVELS = {"pass": "notice", "fail": "error", "unknown": "warning"}


def sarif_data(report: Report, headline: str, source: str | None) -> dict[str, Any]:
    """GitHub takes no result without a place, so one that has none is put on the `source` file."""
    codes = list(dict.fromkeys(finding.code for finding in report.findings))
    results = [_result(finding, codes, source) for finding in report.findings]
    return _log(
        [{"id": code, "shortDescription": {"text": code.replace("-", " ")}} for code in codes],
        invocations=[{"executionSuccessful": True}],
        results=results,
        properties={"verdict": report.verdict, "headline": headline},
    )


def sarif_error(message: str) -> dict[str, Any]:
    """It has no `results`, since an empty list would say that nothing is wrong."""
    note = {"level": "error", "message": _message(message)}
    return _log(
        [], invocations=[{"executionSuccessful": False, "toolExecutionNotifications": [note]}]
    )


def _log(rules: list[dict[str, Any]], **run: object) -> dict[str, Any]:
    from importlib.metadata import version  # slow to import, and only SARIF needs it

    driver = {"name": "kuberoom", "version": version("kuberoom"), "rules": rules}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, **run}]}


def _result(finding: Finding, codes: list[str], source: str | None) -> dict[str, Any]:
    location: dict[str, Any] = {"logicalLocations": [{"fullyQualifiedName": finding.subject}]}
    if file := finding.file or source:
        path = _from_here(file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
        region = {"startLine": finding.line or 1}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    identity = f"{finding.code} {finding.subject}".encode(errors="replace")
    return {
        "ruleId": finding.code,
        "ruleIndex": codes.index(finding.code),
        "level": _SARIF_LEVELS[finding.severity],
        "message": _message(_sentence(finding)),
        "locations": [location],
        "partialFingerprints": {"subject/v1": hashlib.sha256(identity).hexdigest()},
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF, square brackets make a link and braces a placeholder."""
    marks = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": printable(text).translate(str.maketrans(marks))}


def github_text(report: Report, headline: str) -> str:
    verdict = f"{report.verdict.upper()}: {headline}"
    lines = [github_command(_VERDICT_LEVELS[report.verdict], verdict)]
    for f in report.findings:
        file = f.file and _from_here(f.file).as_posix()
        level = _GITHUB_LEVELS[f.severity]
        lines.append(github_command(level, _sentence(f), f.code, file=file, line=f.line))
    return "".join(lines)


def github_command(level: str, message: str, title: str = "kuberoom", **place: object) -> str:
    """One line, which no text from a manifest can end or add a property to."""

    def data(text: str) -> str:
        return "%0A".join(printable(line).replace("%", "%25") for line in text.split("\n"))

    properties = (
        f"{name}={data(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in {**place, "title": title}.items()
        if value
    )
    return f"::{level} {','.join(properties)}::{data(message)}\n"


def _sentence(finding: Finding) -> str:
    remedy = f" Fix: {finding.remedy}" if finding.remedy else ""
    return f"{finding.subject}: {finding.message}{remedy}"


def _from_here(file: str) -> Path:
    path, here = Path(file), Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path
