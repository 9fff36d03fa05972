"""The file and line that a finding is about."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from kuberoom.clients import helm, kustomize
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Release
from kuberoom.model.report import AnyReport, Finding
from kuberoom.model.workload import Origin


def with_locations(report: AnyReport, sources: Iterable[tuple[Catalog, Release]]) -> AnyReport:
    """A finding whose subject is an object of SOURCE gets the place where that is written."""
    origins = {name: origin for source in sources for name, origin in _origins(*source)}
    place = cache(_place)

    def located(finding: Finding) -> Finding:
        if finding.file or finding.subject not in origins:
            return finding
        file, line = place(origins[finding.subject])
        return replace(finding, file=file, line=line)

    return replace(report, findings=tuple(map(located, report.findings)))


def main_file(source: str) -> str | None:
    """The file that stands for a SOURCE: itself, its Chart.yaml or its kustomization."""
    path = Path(source)
    files = (path, *(path / name for name in (helm.CHART_FILE, *kustomize.FILES)))
    return next((file.as_posix() for file in files if os.path.isfile(file)), None)  # noqa: PTH113


def _origins(catalog: Catalog, release: Release) -> Iterator[tuple[str, Origin]]:
    yield from ((str(key), origin) for origin, key, _ in catalog.of(schema.ApiObject))
    yield from ((str(key), origin) for (_, key), (origin, _) in catalog.others.items())
    yield from ((str(w), w.origin) for w in release.workloads if w.origin)


def _place(origin: Origin) -> tuple[str | None, int | None]:
    """A line of rendered text is no line of any file, so a template gets none."""
    # A chart that is rendered for a profile is named "CHART with FILE".
    path = origin.path if main_file(origin.path) else origin.path.partition(" with ")[0]
    file = main_file(path)
    if helm.is_chart(path):
        inner = origin.template.partition("/")[2]
        return (inner and main_file(f"{path}/{inner}")) or file, None
    is_written = file and not Path(path).is_dir() and Path(path).name not in kustomize.FILES
    return file, (origin.line or None) if is_written else None
