"""Rendering and fetching charts with the user's own `helm`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError

CHART_FILE = "Chart.yaml"


def is_chart(source: str) -> bool:
    return source.endswith((".tgz", ".tar.gz")) or Path(source, CHART_FILE).is_file()


def values_flags(files: Iterable[object]) -> list[str]:
    """Later files are laid over earlier ones."""
    # Helm reads this flag as a line of CSV.
    return ['--values="{}"'.format(str(file).replace('"', '""')) for file in files]


def capability_flags(kube_version: str, apis: Sequence[str]) -> list[str]:
    version = [f"--kube-version={kube_version}"] if kube_version else []
    # Linux allows one argument 128 KiB, and a cluster may have thousands of kinds.
    groups = (",".join(apis[start : start + 200]) for start in range(0, len(apis), 200))
    return [*version, *(f"--api-versions={group}" for group in groups)]


def template(chart: Path, namespace: str, flags: Sequence[str], subject: str) -> bytes:
    """The chart's manifests. A failure of Helm is reported under `subject`."""
    _require(subject)
    # An absolute path is never taken for a flag or for a chart in a repository.
    command = ["helm", "template", str(chart.absolute()), f"--namespace={namespace}", *flags]
    return run_program(command, subject)


def pull(name: str, repository: str, version: str, folder: Path) -> Path:
    """The package, fetched into an empty folder."""
    subject = f"chart {name}"
    _require(subject)
    if not repository.startswith(("https://", "http://", "oci://")):
        raise InputError.at(subject, f"{repository} needs a Helm plugin, and none is run")
    is_oci = repository.startswith("oci://")
    flags = [f"--destination={folder}", *([f"--version={version}"] if version else [])]
    flags += [] if is_oci else [f"--repo={repository}"]
    chart = f"{repository.rstrip('/')}/{name}" if is_oci else name
    # A repository's index may send Helm on to an address that a plugin would handle.
    no_plugins = {"HELM_PLUGINS": str(folder / "none")}
    run_program(["helm", "pull", *flags, "--", chart], subject, environment=no_plugins)
    for package in folder.glob("*.tgz"):
        return package
    raise InputError.at(subject, "`helm pull` left no package")


def _require(subject: str) -> None:
    if find_program("helm") is None:
        raise InputError.at(subject, "rendering a chart needs helm on PATH")
