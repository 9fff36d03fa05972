"""The `[[accept]]` settings: warnings that are known, and why each may stay."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from kuberoom.model.report import AcceptedFinding, AnyReport, Finding
from kuberoom.model.settings import Section

_Stated = Annotated[str, Meta(pattern=r"\S")]


class AcceptSettings(Section, frozen=True):
    """`subject` is a pattern for the finding's whole subject, or for its end after a slash."""

    code: _Stated
    reason: _Stated
    subject: _Stated = "*"

    def covers(self, finding: Finding) -> bool:
        patterns = self.subject, f"*/{self.subject}"
        return finding.code == self.code and any(fnmatchcase(finding.subject, p) for p in patterns)


def with_accepted(report: AnyReport, entries: Sequence[AcceptSettings]) -> AnyReport:
    """Errors stay, and so does all of an unknown, since a warning may be what explains it."""
    if not entries or report.verdict == "unknown":
        return report
    kept, accepted = [], []
    for finding in report.findings:
        entry = next((entry for entry in entries if entry.covers(finding)), None)
        if entry is None or finding.severity == "error":
            kept.append(finding)
        else:
            accepted.append(
                AcceptedFinding(finding.code, finding.subject, finding.message, entry.reason)
            )
    return replace(report, findings=tuple(kept), accepted=(*report.accepted, *accepted))
