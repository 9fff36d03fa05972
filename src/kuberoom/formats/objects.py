"""Kubernetes objects from a file, a folder or rendered text, whatever their format."""

import bisect
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kuberoom.errors import InputError
from kuberoom.formats.decoding import is_kubernetes, is_list, objects_in
from kuberoom.formats.describe import is_describe_text, read_describe
from kuberoom.formats.files import STDIN, PathLike, display_name, join_text, read_chunks
from kuberoom.formats.json import JsonReader, Value
from kuberoom.formats.snapshot import decode_snapshot, is_snapshot
from kuberoom.formats.yaml_mistakes import disguised_key, has_invisible, with_plain_line_ends
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.build.nodes import kubelet_reading, kubelet_settings
from kuberoom.kube.schema import objects as schema
from kuberoom.model.workload import Origin

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
REVIEW_SNAPSHOT = "evidence/snapshot.json.gz"

_JSON_START = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*["}]|\])')
_YAML_SEPARATOR_REACH = 2**20
_HELM_BANNER = re.compile(r"\A(?:(?:Pulled: |Digest: |WARNING: |walk\.go:|coalesce\.go:).*\n)+")
_HELM_SOURCE = re.compile(r"(?m)^(?:---.*|# Source: (.*))$")
_LOOKS_LIKE_OBJECTS = re.compile(
    rb'(?m)(?:^|\r)[^\w\r\n#]*(?:apiVersion|kind):|"(?:apiVersion|kind|items)"|\AError: '
)


def read_objects(path: PathLike) -> Iterator[ObjectsFrom]:
    """A file, "-" or a folder. In a folder, files that hold something else are passed over."""
    if Path(path, REVIEW_SNAPSHOT).is_file():
        # The patches beside it are partial objects, and no part of the cluster.
        yield from read_objects(Path(path, REVIEW_SNAPSHOT))
    elif os.fspath(path) != STDIN and Path(path).is_dir():
        for file in folder_files(Path(path)):
            yield from read_folder_file(file)
    else:
        yield from read_content(read_chunks(path), display_name(path))


def folder_files(folder: Path, *, follow_links: bool = False) -> list[Path]:
    """Every regular file below the folder, in a stable order, except hidden ones."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}")

    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=follow_links):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.is_file() or not file.exists())


def is_manifest(file: Path) -> bool:
    return file.name.lower().removesuffix(".gz").endswith(MANIFEST_SUFFIXES)


def read_folder_file(file: Path) -> Iterator[ObjectsFrom]:
    """A file that looks like objects must parse; any other is none of our business."""
    chunks = read_chunks(file)
    try:
        head = next(chunks, b"")
    except InputError:
        if is_manifest(file) or "snap" in file.name.lower():
            raise
        return
    bare = file.name.lower().removesuffix(".gz")
    if bare.endswith(".json") and not head.strip():
        raise InputError(f"{file}: it is empty; did the command that wrote it fail?")
    plain_text = bare.endswith((".txt", ".out")) or "." not in bare
    described = is_describe_text(head[:65536].decode(errors="replace"))
    starts_as_objects = _JSON_START.match(head) or head.startswith(b"apiVersion:")
    if is_manifest(file) or is_snapshot(head) or (plain_text and (described or starts_as_objects)):
        try:
            yield from read_content(itertools.chain([head], chunks), str(file), lenient=True)
        except InputError:
            if described or _LOOKS_LIKE_OBJECTS.search(head):
                raise


def read_content(
    chunks: Iterator[bytes], name: str, *, lenient: bool = False
) -> Iterator[ObjectsFrom]:
    """With `lenient`, documents that are not Kubernetes objects are passed over."""
    head = next(chunks, b"")
    chunks = itertools.chain([head], chunks)
    if is_snapshot(head):
        yield ObjectsFrom(Origin(name), decode_snapshot(chunks, name))
        return
    if _JSON_START.match(head) and b"\n---" not in head[:_YAML_SEPARATOR_REACH]:
        for piece in JsonReader(chunks, name):
            if isinstance(piece, Value):
                yield from _document(piece.content, Origin(name, piece.line), lenient)
            else:
                yield ObjectsFrom(Origin(name), piece)
        return
    text = with_plain_line_ends(join_text(chunks, name))
    if is_describe_text(text[:65536]):
        yield from read_describe(text, name)
    else:
        yield from _yaml_documents(text, name, lenient)


def _yaml_documents(text: str, name: str, lenient: bool) -> Iterator[ObjectsFrom]:
    from kuberoom.formats.yaml import read_yaml

    text = _HELM_BANNER.sub(lambda banner: "\n" * banner[0].count("\n"), text)
    lines, templates = _templates(text)
    may_hide_keys = has_invisible(text)
    for value, line in read_yaml(text, name):
        origin = Origin(name, line, templates[bisect.bisect(lines, line)])
        if may_hide_keys and (cause := disguised_key(value)):
            raise InputError(f"{origin}: {cause}")
        if isinstance(value, dict) and isinstance(value.get("Error"), str):
            raise InputError(f"{origin}: the command that wrote this failed: {value['Error']}")
        if is_list(value) and "apiVersion" in value and "kind" not in value:
            raise InputError(
                f"{origin}: the list has no kind, which kubectl prints last; truncated?"
            )
        yield from _document(value, origin, lenient)


def _templates(text: str) -> tuple[list[int], list[str]]:
    """The lines at which Helm's "# Source:" comments take effect, and the template after each."""
    lines, templates, line, position = [], [""], 0, 0
    for match in _HELM_SOURCE.finditer(text) if "# Source: " in text else ():
        line += text.count("\n", position, match.start())
        position = match.start()
        lines.append(line + 1)
        templates.append(match[1] or "")
    return lines, templates


def _document(value: Any, origin: Origin, lenient: bool) -> Iterator[ObjectsFrom]:
    if is_kubernetes(value) or value == []:
        yield ObjectsFrom(origin, list(objects_in(value, origin)))
    elif reply := _kubelet_reply(value, origin):
        yield ObjectsFrom(origin, [reply])
    elif not lenient:
        template = "{{" in str(value)[:1000]
        hint = "is it a template that was not rendered?" if template else "it has no kind"
        if "values" in Path(origin.path).name and not template:
            hint += "; give Helm values with --values, and put a --profile glob in quotes"
        raise InputError(f"{origin}: not a Kubernetes object: {hint}")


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
