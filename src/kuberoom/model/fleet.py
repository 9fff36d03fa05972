"""One question's answers from several clusters."""

from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from kuberoom.model.report import Record, Report, Verdict, by_severity, worst_verdict


class ClusterAnswer(Record, frozen=True):
    """`report` is what the command prints as JSON for this context alone, if it could answer."""

    context: str
    verdict: Verdict
    summary: str
    report: dict[str, Any] | None


class FleetReport(Report, frozen=True):
    """The worst verdict, and each cluster's errors and warnings under the name of its context."""

    kind: ClassVar[str] = "Fleet"

    clusters: tuple[ClusterAnswer, ...]


def fleet_report(answers: Sequence[tuple[ClusterAnswer, Report]]) -> FleetReport:
    return FleetReport(
        verdict=worst_verdict(answer.verdict for answer, _ in answers),
        findings=by_severity(
            replace(finding, subject=": ".join(filter(None, (answer.context, finding.subject))))
            for answer, report in answers
            for finding in report.findings
            if finding.severity != "info"
        ),
        explanations=tuple(
            replace(derivation, subject=f"{answer.context}: {derivation.subject}")
            for answer, report in answers
            for derivation in report.explanations
        ),
        clusters=tuple(answer for answer, _ in answers),
    )
