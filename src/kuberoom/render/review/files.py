"""The report's files."""

from collections.abc import Callable, Sequence

from kuberoom.model.progress import Progress, tracked
from kuberoom.model.report import Derivation
from kuberoom.render.data import json_text, report_fields
from kuberoom.render.review.html import review_html
from kuberoom.render.review.markdown import review_markdown
from kuberoom.render.review.patches import review_patches
from kuberoom.review.report import ReviewReport


def report_files(
    report: ReviewReport, derivations: Sequence[Derivation], progress: Progress
) -> dict[str, bytes]:
    """Content by path within the review's folder."""
    forms: dict[str, Callable[[], str]] = {
        "report.html": lambda: review_html(report, derivations),
        "report.md": lambda: review_markdown(report),
        "report.json": lambda: json_text(report_fields(report)),
    }
    files = {
        name: forms[name]().encode() for name in tracked(forms, "Laying out the report", progress)
    }
    return files | {name: text.encode() for name, text in review_patches(report, progress).items()}
