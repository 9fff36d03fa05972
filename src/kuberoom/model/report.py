"""What every command returns: a verdict, findings, and on request the arithmetic."""

from collections.abc import Iterable
from typing import ClassVar, Literal, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.model.resources import Amounts

API_VERSION = "kuberoom/v1"

Verdict = Literal["pass", "fail", "unknown"]
Severity = Literal["error", "warning", "info"]
Basis = Literal["measured", "declared", "assumed"]


class Record(Struct, frozen=True, rename="camel"):
    """A part of a report. Its fields appear in JSON in camelCase."""


class _Located(Record, frozen=True, kw_only=True, omit_defaults=True):
    """Where a finding's subject is written, as far as that is known."""

    file: str | None = None
    line: int | None = None


class Finding(_Located, frozen=True):
    code: str
    severity: Severity
    subject: str
    message: str
    remedy: str


class FindingWithFiles(Finding, frozen=True):
    """Its message only counts the files. Each entry is a path and what became of it."""

    files: tuple[str, ...]


class AcceptedFinding(Record, frozen=True):
    """A finding that the settings accept, for this `reason`."""

    code: str
    subject: str
    message: str
    reason: str


class Step(Record, frozen=True):
    """One input of a figure, or one rule applied on the way to it."""

    label: str
    amounts: Amounts | None = None
    basis: Basis | None = None


class Derivation(Record, frozen=True):
    """How a figure came about."""

    subject: str
    result: Amounts | None
    steps: tuple[Step, ...]


class Report(Record, frozen=True, kw_only=True):
    kind: ClassVar[str]

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    explanations: tuple[Derivation, ...] = ()
    accepted: tuple[AcceptedFinding, ...] = ()

    def strictly(self) -> Self:
        """The same report, where a pass with warnings is a fail."""
        if self.verdict == "pass" and any(f.severity != "info" for f in self.findings):
            return replace(self, verdict="fail")
        return self


AnyReport = TypeVar("AnyReport", bound=Report)


def with_files_listed(report: AnyReport) -> AnyReport:
    """The same report, with the files that its findings count among its explanations."""
    lists = (
        Derivation(f"Files skipped in {f.subject}", None, tuple(map(Step, f.files)))
        for f in report.findings
        if isinstance(f, FindingWithFiles)
    )
    return replace(report, explanations=(*report.explanations, *lists))


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """A shown failure outranks unknown, and unknown outranks a pass."""
    seen = set(verdicts)
    return "fail" if "fail" in seen else "unknown" if "unknown" in seen else "pass"


def by_severity(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Errors first, without repeats, and otherwise in the order given."""
    rank = {"error": 0, "warning": 1, "info": 2}
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: rank[finding.severity]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def sentence(clause: object) -> str:
    text = str(clause)
    return f"{text[:1].upper()}{text[1:]}."


def some(names: Iterable[str], most: int = 3) -> str:
    """As in "a, b, c and 4 more"."""
    listed = list(names)
    if len(listed) > most:
        return f"{', '.join(listed[:most])} and {len(listed) - most:,} more"
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
