"""The report's files."""

from collections.abc import Sequence

from kuberoom.model.report import Derivation
from kuberoom.render.data import json_text, report_fields
from kuberoom.render.review.html import review_html
from kuberoom.render.review.markdown import review_markdown
from kuberoom.render.review.patches import review_patches
from kuberoom.review.report import ReviewReport


def report_files(report: ReviewReport, derivations: Sequence[Derivation]) -> dict[str, bytes]:
    """Content by path within the review's folder."""
    texts = {
        "report.html": review_html(report, derivations),
        "report.md": review_markdown(report),
        "report.json": json_text(report_fields(report)),
        **review_patches(report),
    }
    return {name: text.encode() for name, text in texts.items()}
