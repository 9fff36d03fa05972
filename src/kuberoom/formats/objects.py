"""Kubernetes objects from a file or from rendered text, whatever their format."""

import bisect
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.findings.files import SkippedFile, WorkloadWithoutKind
from kuberoom.formats.decoding import (
    check_complete,
    is_kubernetes,
    is_list,
    kind_of,
    objects_in,
)
from kuberoom.formats.describe import is_describe_text, read_describe
from kuberoom.formats.files import join_text
from kuberoom.formats.json import JsonReader, Value
from kuberoom.formats.mistakes import JSON_COMMENT, check_top_keys, damage, describe_excerpt
from kuberoom.formats.snapshot import decode_snapshot, is_snapshot
from kuberoom.formats.yaml_mistakes import disguised_key, has_invisible, with_plain_line_ends
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.build.nodes import kubelet_reading, kubelet_settings
from kuberoom.kube.schema import objects as schema
from kuberoom.model.workload import Origin

_START_BYTES = 2**16
_JSON_START = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*["}]|\])')
_COMMENT_THEN_JSON = re.compile(r"(\s*(?:[\[{]\s*)*)/[/*]")
_YAML_SEPARATOR_REACH = 2**20
_HELM_BANNER = re.compile(r"\A(?:(?:Pulled: |Digest: |WARNING: |walk\.go:|coalesce\.go:).*\n)+")
_HELM_SOURCE = re.compile(r"(?m)^(?:---.*|# Source: (.*))$")
_OBJECT_KEY = re.compile(r'(?m)^[-\s{]*"?(?:apiVersion|kind)"?:')
_SHORT_NAMES = {"pvcs": "persistentvolumeclaims", "pvs": "persistentvolumes"}


class _Reading(NamedTuple):
    lenient: bool
    dump: bool


def read_content(
    chunks: Iterator[bytes], name: str, *, lenient: bool = False, dump: bool = False
) -> Iterator[ObjectsFrom]:
    """With `lenient`, documents that are not Kubernetes objects are noted and passed over.

    A `dump` is what a server has already accepted, so it is spared the checks of a manifest.
    """
    head, how = next(chunks, b""), _Reading(lenient, dump)
    chunks = itertools.chain([head], chunks)
    if is_snapshot(head):
        listing = decode_snapshot(chunks, name)
        # A manifest's objects are gone through many times, and a cluster's once.
        yield ObjectsFrom(Origin(name), listing if dump else replace(listing, objects=[*listing]))
        return
    start = with_plain_line_ends(head[:_START_BYTES].decode(errors="replace"))
    if cause := damage(start):
        raise InputError(f"{name}: {cause}")
    if _JSON_START.match(head) and b"\n---" not in head[:_YAML_SEPARATOR_REACH]:
        for piece in JsonReader(chunks, name, dump=dump):
            if isinstance(piece, Value):
                origin = Origin(name, piece.line)
                check_top_keys(piece.content, origin)
                yield from _document(piece.content, origin, how)
            else:
                yield ObjectsFrom(Origin(name), piece)
        return
    text = with_plain_line_ends(join_text(chunks, name))
    if is_describe_text(start):
        yield from read_describe(text, name)
    elif comment := _COMMENT_THEN_JSON.match(start):
        line = comment[1].count("\n") + 1
        raise InputError(f"{name}:{line}: {JSON_COMMENT}")
    elif not _OBJECT_KEY.search(start) and (cause := describe_excerpt(start)):
        raise InputError(f"{name}: {cause}")
    else:
        yield from _yaml_documents(text, name, how)


def kind_by_path(file: Path) -> str:
    """The kind that a support bundle gives only by a name: nodes.json, or jobs/NAMESPACE.json."""
    names = [file.parent.name]
    if file.parent.parent.name != "cluster-resources":
        names.append(file.name.partition(".")[0])
    for name in names:
        plain = _SHORT_NAMES.get(name, name.lower().replace("-", "").replace("_", ""))
        if kind := schema.RESOURCES.get(plain) or schema.RESOURCES.get(f"{plain}s"):
            return kind.__name__
    return ""


def _yaml_documents(text: str, name: str, how: _Reading) -> Iterator[ObjectsFrom]:
    from kuberoom.formats.yaml import read_manifest_yaml

    text = _HELM_BANNER.sub(lambda banner: "\n" * banner[0].count("\n"), text)
    lines, templates = _templates(text)
    may_hide_keys = has_invisible(text)
    for value, line in read_manifest_yaml(text, name):
        origin = Origin(name, line, templates[bisect.bisect(lines, line)])
        if may_hide_keys and (cause := disguised_key(value)):
            raise InputError(f"{origin}: {cause}")
        check_top_keys(value, origin)
        if is_list(value) and "apiVersion" in value and "kind" not in value:
            raise InputError(
                f"{origin}: the list has no kind, which kubectl prints last; truncated?"
            )
        yield from _document(value, origin, how)


def _templates(text: str) -> tuple[list[int], list[str]]:
    """The lines at which Helm's "# Source:" comments take effect, and the template after each."""
    lines, templates, line, position = [], [""], 0, 0
    for match in _HELM_SOURCE.finditer(text) if "# Source: " in text else ():
        line += text.count("\n", position, match.start())
        position = match.start()
        lines.append(line + 1)
        templates.append(match[1] or "")
    return lines, templates


def _document(value: Any, origin: Origin, how: _Reading) -> Iterator[ObjectsFrom]:
    if isinstance(value, list):
        yield from _list_without_kind(value, origin, how)
    elif is_list(value) and "kind" not in value and isinstance(value["items"], list | None):
        check_complete(value, origin)
        yield from _list_without_kind(value["items"] or [], origin, how)
    elif is_kubernetes(value):
        yield _objects(value, origin, how)
    elif reply := _kubelet_reply(value, origin):
        yield ObjectsFrom(origin, [reply])
    elif how.lenient and not isinstance(value, str):
        yield _passed_over([value], origin)
    else:
        raise _no_object(value, origin)


def _objects(value: Any, origin: Origin, how: _Reading) -> ObjectsFrom:
    facts: list[Fact] = []
    objects = list(objects_in(value, origin, facts=None if how.dump else facts))
    return ObjectsFrom(origin, objects, tuple(facts), document=value)


def _list_without_kind(items: list[Any], origin: Origin, how: _Reading) -> Iterator[ObjectsFrom]:
    """Go's client leaves `kind` out of a list's items, so their shape or their file must tell."""
    by_path = kind_by_path(Path(origin.path))
    objects, others = [], []
    for item in filter(None, items):
        fields = item if isinstance(item, dict) else {}
        check_top_keys(fields, origin)
        kind = kind_of(fields, "") or by_path
        if kind and isinstance(fields.get("metadata"), dict):
            objects.append({**fields, "kind": kind})
        elif ("apiVersion" in fields and is_kubernetes(fields)) or (not how.lenient and kind):
            objects.append(item)
        else:
            others.append(item)
    if others and not how.lenient:
        raise _no_object(others[0], origin)
    if objects or not others:
        yield _objects(objects, origin, how)
    if others:
        yield _passed_over(others, origin)


def _passed_over(values: list[Any], origin: Origin) -> ObjectsFrom:
    for value in values:
        match value:
            case {"metadata": {"name": _}, "spec": dict(spec)}:
                if not spec.keys().isdisjoint({"template", "jobTemplate", "containers"}):
                    return ObjectsFrom(origin, (), (WorkloadWithoutKind(str(origin)),))
    return ObjectsFrom(origin, (), (SkippedFile(str(origin), "other"),))


def _no_object(value: Any, origin: Origin) -> InputError:
    template = "{{" in str(value)[:1000]
    hint = "is it a template that was not rendered?" if template else "it has no kind"
    if isinstance(value, str) and not template:
        hint = "it is plain text; did the command that wrote it fail?"
    elif "values" in Path(origin.path).name and not template:
        hint += "; give Helm values with --values, and put a --profile glob in quotes"
    return InputError(f"{origin}: not a Kubernetes object: {hint}")


def _kubelet_reply(value: Any, origin: Origin) -> schema.ApiObject | None:
    try:
        match value:
            case {"node": {"nodeName": str()}}:
                return kubelet_reading(value)
            case {"kubeletconfig": dict()}:
                named = re.fullmatch(r"configz-(.+)\.json", Path(origin.path).name)
                return kubelet_settings(named[1] if named else "", value)
    except (TypeError, AttributeError):
        raise InputError(f"{origin}: this kubelet reply has a field of the wrong type") from None
    return None
