"""Writing a proposal as Helm values: into a values file, a HelmRelease or an Application."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.rightsize.proposal import Change
from kuberoom.clients import helm, kustomize
from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.findings.values import AppNotEdited, ValueNotSet
from kuberoom.formats.text import decode, encode_like
from kuberoom.formats.yaml import read_yaml
from kuberoom.formats.yaml_edit import Location, spliced, with_values
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.kube.schema import objects as schema
from kuberoom.load.inputs import HelmOptions, as_paths
from kuberoom.load.manifest_edit import edited_file, objects_in, read_file
from kuberoom.load.manifests import Purpose, rendered_parts, unrendered
from kuberoom.load.repository import charts
from kuberoom.load.repository.checkouts import git_root, real, shown
from kuberoom.load.repository.documents import mapping_in, read_mapping
from kuberoom.load.repository.parts import Part
from kuberoom.load.repository.value_keys import (
    Field,
    Fields,
    Values,
    differing,
    set_by,
    sizes_in,
    solve,
)
from kuberoom.load.repository.work import Work
from kuberoom.model.workload import WorkloadKey
from kuberoom.render.patches import MARK

_Solution = tuple[Values, Fields]


@dataclasses.dataclass
class ValueEdits:
    """Nothing is written yet. `covered` are the workloads that are dealt with here."""

    files: dict[Path, bytes] = dataclasses.field(default_factory=dict)
    originals: dict[Path, bytes] = dataclasses.field(default_factory=dict)
    covered: set[WorkloadKey] = dataclasses.field(default_factory=set)
    facts: list[Fact] = dataclasses.field(default_factory=list)
    has_apps: bool = False


class Source(NamedTuple):
    paths: Sequence[str]
    options: HelmOptions
    namespace: str | None
    purpose: Purpose


def with_values_file(options: HelmOptions, sources: Sequence[str], file: Path) -> HelmOptions:
    """The file of an earlier run is part of what the chart requests now."""
    if sum(map(helm.is_chart, sources)) != 1:
        raise InputError(
            "--write-values needs one Helm chart as SOURCE; for a HelmRelease or an Application, "
            "use --write"
        )
    if not file.exists() or _is_given(options, file):
        return options
    if not file.is_file() or decode(file.read_bytes())[: len(MARK) - 1] not in {"", MARK.strip()}:
        raise InputError(f"{file}: to have your own values file edited, give it with --values too")
    return dataclasses.replace(options, values=[*as_paths(options.values), file])


def _is_given(options: HelmOptions, file: Path) -> bool:
    return real(file) in (real(Path(one)) for one in as_paths(options.values))


def chart_edits(source: Source, changes: Sequence[Change], file: Path) -> ValueEdits:
    edits = ValueEdits(originals={file: file.read_bytes()} if file.exists() else {})
    own = read_mapping(file) if file.exists() else {}
    with rendered_parts(*source) as parts:
        (part,) = (one for one in parts if one.sort == "chart" and not one.is_nested)
        chart, install = part.work.charts[0]
        seen = _seen_values(part.work, chart, install)
        given = install.values if file.exists() else [*install.values, file]

        def render(content: bytes) -> Fields:
            work = Work(part.work.context, part.work.name)
            files = [work.file(content) if real(Path(f)) == real(file) else f for f in given]
            charts.release(work, chart, install._replace(values=files))
            return _sizes(work)

        def content(values: Values) -> bytes:
            return _values_text(file, own, _whole_lists(values, seen, own))

        values, _ = _solved(edits, part, changes, seen, lambda values: render(content(values)))
        if values:
            edits.files[file] = content(values)
    return edits


def _values_text(file: Path, own: Any, values: Values) -> bytes:
    if own:
        old = read_file(file)
        return edited_file(file, old, {min(old.documents): values})
    content = file.read_bytes() if file.exists() else b""
    comments = [line for line in decode(content).splitlines() if line.startswith("#")]
    text = "\n".join([*(comments or [MARK.strip()]), dump_yaml(with_values({}, values))])
    return encode_like(content, text)


def app_edits(source: Source, changes: Sequence[Change]) -> ValueEdits:
    edits = ValueEdits()
    with rendered_parts(*source) as parts:
        apps = [part for part in parts if part.work.charts and part.key]
        edits.has_apps = any(part.key for part in parts)
        edits.facts += unrendered(parts)
        sizes = {field: value for part in parts for field, value in _sizes(part.work).items()}
        for part in (app for app in apps if _own(app, changes) and not app.work.failures):
            _edit_app(edits, source, part, changes, sizes)
    return edits


def _edit_app(
    edits: ValueEdits, source: Source, part: Part, changes: Sequence[Change], sizes: Fields
) -> None:
    """`sizes` are what all of SOURCE gives with the edits so far."""
    assert part.item
    assert part.render
    item, render, name = part.item, part.render, str(part.key)
    body, proved = item.body, Fields()
    found: list[tuple[int, Values, Any]] = []
    for index, (chart, install) in part.work.charts.items():
        work, one = Work(part.work.context, name), part
        if body["spec"].get("sources"):
            work.batches += work.objects(charts.template(work, chart, install), install.namespace)
            one = dataclasses.replace(part, work=work)
        if _own(one, changes):
            seen = _seen_values(work, chart, install)

            def trial(values: Values, index: int = index, seen: Any = seen) -> Fields:
                changed = with_values(body, _in_app(item, body, index, values, seen))
                rendered = render(replace(item, body=changed))
                if rendered.failures:
                    raise rendered.failures[0]
                return _sizes(rendered)

            values, fields = _solved(edits, one, changes, seen, trial)
            found += [(index, values, seen)] if values else []
            proved |= fields
    if not found:
        return
    keys = [f"{_dotted(at)}={value}" for _, values, _ in found for at, value in values.items()]
    in_lists = any(isinstance(step, int) for _, values, _ in found for at in values for step in at)
    sources = body["spec"].get("valuesFrom") or ()
    if in_lists and any(one.get("kind") == "Secret" for one in sources):
        edits.facts.append(AppNotEdited(name, "secret", keys))
        return
    refusal = AppNotEdited(name, "no-file", keys)
    for path in _definitions(part):
        if other := _other_user(part, path):
            refusal = AppNotEdited(name, "shared-base", keys, shown(path), shown(other))
            continue
        with contextlib.suppress(InputError, LookupError, TypeError):
            refusal = AppNotEdited(name, "unproved", keys, shown(path))
            file = read_file(path, edits.files.get(path))
            line, at, written = _sites(file.documents, item)[-1]
            places = {
                (*at, *place): value
                for index, values, seen in found
                for place, value in _in_app(item, written, index, values, seen).items()
            }
            files = edits.files | {path: edited_file(path, file, {line: places})}
            with rendered_parts(*source, {real(p): text for p, text in files.items()}) as parts:
                after = {f: value for one in parts for f, value in _sizes(one.work).items()}
            if not differing(sizes | proved, after):
                edits.originals.setdefault(path, file.content)
                edits.files = files
                sizes.update(proved)
                return
    edits.facts.append(refusal)


def _own(part: Part, changes: Sequence[Change]) -> list[Change]:
    keys = set(map(part.key_of, part.objects()))
    return [change for change in changes if change.patches and change.current.key in keys]


def _solved(
    edits: ValueEdits,
    part: Part,
    changes: Sequence[Change],
    seen: Any,
    render: Callable[[Values], Fields],
) -> _Solution:
    own = _own(part, changes)
    edits.covered.update(change.current.key for change in own)
    groups = [group for change in own for group in _groups(change)]
    if not groups:
        return {}, {}
    values, proved, refused = solve(render, seen, groups)
    edits.facts += (
        ValueNotSet(str(f.owner), _named(f), str(value), why.cause, _dotted(why.key), other)
        for group in groups
        for f, value in group.items()
        if (why := refused.get(f))
        for other in [f"{_named(why.other)} in {why.other.owner}" if why.other else ""]
    )
    return values, proved


def _groups(change: Change) -> Iterator[Fields]:
    """The requests that an autoscaler measures against go together with its targets."""
    autoscaler = change.current.autoscaler
    measured = {target.resource for target in autoscaler.utilization} if autoscaler else set()
    fields = set_by(change.patches[0])
    targets = {f: value for patch in change.patches[1:] for f, value in set_by(patch).items()}
    if together := {f: value for f, value in fields.items() if f.location[-1] in measured}:
        yield together | targets
    yield from ({f: value} for f, value in fields.items() if f not in together)


def _named(field: Field) -> str:
    at = field.location
    is_container = at[-5:-4] in {("containers",), ("initContainers",)}
    return f"{_dotted(at[-2:])} of {at[-4]}" if is_container else _dotted(at)


def _dotted(at: Location) -> str:
    """As Helm's --set spells it."""
    steps = (f"[{s}]" if isinstance(s, int) else "." + s.replace(".", r"\.") for s in at)
    return "".join(steps).removeprefix(".")


def _sizes(work: Work) -> Fields:
    fields: Fields = {}
    for batch in work.batches:
        for _, item in objects_in(batch.document, ()):
            namespace = item["metadata"].get("namespace") or work.context.namespace
            key = WorkloadKey(str(item.get("kind")), namespace, str(item["metadata"].get("name")))
            fields |= sizes_in(key, item)
    return fields


def _seen_values(work: Work, chart: Path, install: charts.Install) -> Any:
    """Helm itself lays the files and flags over the defaults of the chart and its subcharts."""
    copy, name = charts.copy_of(work, chart), "templates/kuberoom-values.yaml"
    (copy / "templates").mkdir(exist_ok=True)
    (copy / name).write_text("values:\n{{ toYaml .Values | indent 2 }}\n")
    text = charts.template(work, copy, install, f"--show-only={name}")
    return mapping_in(text.decode(), work.name)["values"]


def _whole_lists(values: Values, seen: Any, own: Any) -> Values:
    """Helm replaces a list whole, so one that `own` does not have is copied into it."""
    result: Values = {}
    for at, value in values.items():
        depth = next((n for n, step in enumerate(at) if isinstance(step, int)), len(at))
        top = at[:depth]
        if depth == len(at) or _at(own, top):
            result[at] = value
        else:
            result[top] = with_values(result.get(top, _at(seen, top)), {at[depth:]: value})
    return result


def _at(value: Any, at: Location) -> Any:
    with contextlib.suppress(LookupError, TypeError):
        for step in at:
            value = value[step]
        return value
    return None


def _in_app(item: schema.Other, body: Any, index: int, values: Values, seen: Any) -> Values:
    """The changes to an app, or to a patch of it, that give its chart these values."""
    top: Location = ("spec", "values")
    changes: Values = {}
    if item.kind == "Application":
        several = item.body["spec"].get("sources")
        place: Location = (
            ("spec", "sources", index, "helm") if several else ("spec", "source", "helm")
        )
        settings, top = _at(body, place) or {}, (*place, "valuesObject")
        # A parameter wins over all values, and `valuesObject` hides `values`.
        names = {one["name"]: n for n, one in enumerate(settings.get("parameters") or ())}
        for at in (at for at in values if _dotted(at) in names):
            changes[*place, "parameters", names[_dotted(at)], "value"] = str(values[at])
        values = {at: value for at, value in values.items() if _dotted(at) not in names}
        text = settings.get("values") or ""
        if values and not settings.get("valuesObject") and (old := mapping_in(text, "values")):
            new = with_values(old, _whole_lists(values, seen, old))
            _, line = next(iter(read_yaml(text, "values")))
            return changes | {(*place, "values"): spliced(text, {line: (old, new)})}
    whole = _whole_lists(values, seen, _at(body, top))
    return changes | {(*top, *at): value for at, value in whole.items()}


def _sites(documents: dict[int, Any], item: schema.Other) -> list[tuple[int, Location, Any]]:
    return [
        (line, at, value)
        for line, document in documents.items()
        for at, value in objects_in(document, ())
        if (value.get("kind"), value["metadata"].get("name")) == (item.kind, item.metadata.name)
    ]


def _definitions(part: Part) -> list[Path]:
    """The files that define or patch the app. Patches come first."""
    assert part.parent
    assert part.item
    parent, found = part.parent, []
    for path in sorted({*parent.work.used, real(parent.path)}):
        with contextlib.suppress(InputError, UnicodeError):
            if path.is_file() and not path.is_relative_to(parent.work.context.scratch):
                sites = _sites(read_file(path).documents, part.item)
                spec = (sites[-1][2].get("spec") or {}) if sites else {}
                is_whole = bool(spec.keys() & {"chart", "chartRef", "destination"})
                found += [(is_whole, Path(shown(path)))] if sites else []
    return [path for _, path in sorted(found)]


def _other_user(part: Part, path: Path) -> Path | None:
    """A kustomization that is not rendered here and is built from this file too."""
    assert part.parent
    used, file = {one for p in part.lineage() for one in p.work.used}, real(path)
    holders = {one for one in (file, *file.parents) if one in part.parent.work.used}
    root = git_root(file) or real(Path.cwd())
    for index in (one for name in kustomize.FILES for one in sorted(root.rglob(name))):
        with contextlib.suppress(InputError, TypeError):
            fields = {} if index.parent in used else read_mapping(index)
            for name in ("resources", "bases", "components"):
                if any(real(index.parent / one) in holders for one in fields.get(name) or ()):
                    return index
    return None
