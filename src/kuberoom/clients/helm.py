"""Rendering a chart with the user's own `helm`."""

from collections.abc import Sequence
from pathlib import Path

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError

CHART_FILE = "Chart.yaml"


def is_chart(source: str) -> bool:
    return source.endswith((".tgz", ".tar.gz")) or Path(source, CHART_FILE).is_file()


def template_flags(release: str | None, values: Sequence[str], sets: Sequence[str]) -> list[str]:
    """Later values files are laid over earlier ones, and `sets` over them all."""
    return [
        *([f"--name-template={release}"] if release else []),
        # Helm reads this flag as a line of CSV.
        *('--values="{}"'.format(file.replace('"', '""')) for file in values),
        *(f"--set={expression}" for expression in sets),
    ]


def template(chart: Path, namespace: str, flags: Sequence[str], subject: str) -> bytes:
    """The chart's manifests. A failure of Helm is reported under `subject`."""
    if find_program("helm") is None:
        raise InputError(f"{chart}: rendering a chart needs helm on PATH")
    # An absolute path is never taken for a flag or for a chart in a repository.
    command = ["helm", "template", str(chart.absolute()), f"--namespace={namespace}", *flags]
    return run_program(command, subject)
