"""Flux's Kustomizations and HelmReleases."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kuberoom.errors import InputError
from kuberoom.findings.repositories import Missing
from kuberoom.formats import gitops
from kuberoom.formats.gitops import as_text
from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository import charts, overlays
from kuberoom.load.repository.checkouts import below, inside
from kuberoom.load.repository.documents import as_json, mapping_in, read_mapping, spec_of
from kuberoom.load.repository.flux_sources import OWN_SOURCE, Index, data_of, key_of, source_root
from kuberoom.load.repository.variables import (
    STAND_IN,
    Variables,
    is_mere_text,
    with_given,
    with_variables,
)
from kuberoom.load.repository.work import MissingInputError, Work
from kuberoom.model.workload import WorkloadKey

_LONGEST_RELEASE = 53


def references(item: schema.Other, namespace: str) -> list[WorkloadKey]:
    """The objects that a Kustomization reads, which another may have to render first."""
    found: list[gitops.Reference | gitops.DataReference] = []
    if item.kind == "Kustomization":
        with contextlib.suppress(InputError):
            spec = spec_of(item, gitops.Kustomization)
            found = [spec.source_ref, *(spec.post_build or gitops.PostBuild()).substitute_from]
    return [key_of(one, namespace) for one in found if one.name != OWN_SOURCE]


def kustomization(
    work: Work, item: schema.Other, namespace: str, index: Index, own: Path | None
) -> None:
    spec = spec_of(item, gitops.Kustomization)
    root = source_root(work, index, key_of(spec.source_ref, namespace), own)
    folder = below(root, spec.path)
    optional = spec.ignore_missing_components
    edits = _patches(spec) | {
        "namespace": spec.target_namespace,
        "namePrefix": spec.name_prefix,
        "nameSuffix": spec.name_suffix,
        "components": [c for c in spec.components if not optional or (folder / c).exists()],
    }
    text = overlays.build(work, folder, root, edits)
    if spec.post_build:
        text = with_variables(work, text, _variables(work, spec.post_build, namespace, index))
    else:
        text = with_given(text, work.context.options.variables)
    work.batches += work.objects(text)


def _patches(spec: gitops.Patches) -> dict[str, Any]:
    # Flux takes only patches that are written out, and never a path.
    patches = [{k: v for k, v in one.items() if k in {"patch", "target"}} for one in spec.patches]
    patches += [{"patch": as_json(one).decode()} for one in spec.patches_strategic_merge]
    for one in spec.patches_json6902:
        patches.append({"patch": as_json(one.get("patch")).decode(), "target": one.get("target")})
    return {"patches": patches, "images": spec.images}


def _variables(work: Work, post: gitops.PostBuild, namespace: str, index: Index) -> Variables:
    """Later sources win over earlier ones, `substitute` over them all, and --var over that."""
    values, hidden, absent = dict[str, str](), dict[str, str](), ""
    for reference in post.substitute_from:
        key = key_of(reference, namespace)
        if key not in index and not reference.optional:
            absent = str(key)
        for name, value in data_of(index[key]).items() if key in index else ():
            if value is None:
                values.pop(name, None)
                hidden[name] = str(key)
            else:
                values[name] = value
    values |= {name: as_text(value) for name, value in post.substitute.items()}
    values |= work.context.options.variables
    return Variables({name: v.replace("\n", "") for name, v in values.items()}, hidden, absent)


def helm_release(
    work: Work, item: schema.Other, namespace: str, index: Index, own: Path | None
) -> None:
    spec = spec_of(item, gitops.HelmRelease)
    # The values come first, so that all that is missing is known at once.
    files, flags = _values(work, spec, namespace, index)
    flags += ["--no-hooks"] * (spec.install.disable_hooks and spec.upgrade.disable_hooks)
    chart = _chart(work, spec, namespace, index, own)
    name = spec.release_name or "-".join(filter(None, (spec.target_namespace, item.metadata.name)))
    if len(name) > _LONGEST_RELEASE:
        name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"

    def post_render(text: bytes) -> bytes:
        for renderer in spec.post_renderers:
            text = overlays.patched(work, text, _patches(renderer.kustomize))
        return text

    install = charts.Install(name, spec.target_namespace or namespace, files, flags)
    work.charts[0] = chart, install
    charts.release(work, chart, install, post_render)


def _values(
    work: Work, spec: gitops.HelmRelease, namespace: str, index: Index
) -> tuple[list[Path], list[str]]:
    """`values` win over `valuesFrom`, except over an entry with a target path."""
    files, flags = [], []
    for reference in spec.values_from:
        key, target = key_of(reference, namespace), reference.target_path
        data = data_of(index[key]) if key in index else {}
        if reference.optional and reference.values_key not in data:
            continue
        text = data.get(reference.values_key)
        if text is None and is_mere_text(target):
            flags.append(f"--set-string={target}={STAND_IN}")
        elif text is None:
            work.missing.append(Missing("values", str(key)))
        elif not target:
            files.append(work.file(mapping_in(text, str(key))))
        elif quoted := re.fullmatch(r"""(?s)(['"])(.*)\1""", text):
            flags.append(f"--set-string={target}={quoted[2]}")
        else:
            flags.append(f"--set={target}={text}")
    return [*files, work.file(spec.values)], flags


def _chart(
    work: Work, spec: gitops.HelmRelease, namespace: str, index: Index, own: Path | None
) -> Path:
    if spec.chart:
        return _from_template(work, spec.chart.spec, namespace, index, own)
    if not spec.chart_ref:
        raise InputError("it has neither chart nor chartRef")
    key = key_of(spec.chart_ref, namespace)
    if key not in index:
        return charts.complete(work, charts.find_chart(work, key.name, "", ""))
    if key.kind == "HelmChart":
        wanted = spec_of(index[key], gitops.HelmChart)
        return _from_template(work, wanted, key.namespace, index, own)
    if key.kind == "ExternalArtifact":
        root = source_root(work, index, key, own)
        tops = sorted(root.glob("Chart.yaml")) or sorted(root.glob("*/Chart.yaml"))
        return charts.complete(work, charts.Chart(tops[0].parent if tops else root, root))
    source = spec_of(index[key], gitops.FluxSource)
    repository, _, name = source.url.rstrip("/").rpartition("/")
    name += f"@{source.ref.digest}" if source.ref.digest else ""
    version = "" if source.ref.digest else as_text(source.ref.semver or source.ref.tag)
    return charts.complete(work, charts.find_chart(work, name, repository, version))


def _from_template(
    work: Work, wanted: gitops.HelmChart, namespace: str, index: Index, own: Path | None
) -> Path:
    key, root = key_of(wanted.source_ref, namespace), None
    if key.kind in {"GitRepository", "Bucket"}:
        try:
            root = source_root(work, index, key, own)
            chart = charts.Chart(below(root, wanted.chart), root)
        except MissingInputError:
            if Path(wanted.chart).name not in work.context.options.charts:
                raise
            chart = charts.find_chart(work, Path(wanted.chart).name, "", "")
    else:
        url = spec_of(index[key], gitops.FluxSource).url if key in index else ""
        chart = charts.find_chart(work, wanted.chart, url, as_text(wanted.version))
    path = charts.complete(work, chart)
    if not wanted.values_files:
        return path
    # These files take the place of the chart's own values.yaml.
    copy, values = charts.copy_of(work, path), dict[str, Any]()
    for file in _existing(root or copy, wanted):
        work.used.add(file)
        values = gitops.merged(values, read_mapping(file))
    (copy / "values.yaml").write_bytes(as_json(values))
    return copy


def _existing(root: Path, wanted: gitops.HelmChart) -> Iterator[Path]:
    for name in wanted.values_files:
        if inside(root, root / name.lstrip("/")).exists() or not wanted.ignore_missing_values_files:
            yield below(root, name)
