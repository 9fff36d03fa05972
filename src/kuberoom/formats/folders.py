"""The files of a SOURCE or dump folder. Each is read, refused, or noted as skipped."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kuberoom.errors import InputError
from kuberoom.findings.files import NeedsRendering, RecordsFailure, SkippedFile
from kuberoom.formats.describe import is_describe_text
from kuberoom.formats.files import STDIN, PathLike, display_name, read_chunks
from kuberoom.formats.mistakes import damage, describe_excerpt
from kuberoom.formats.objects import kind_by_path, read_content
from kuberoom.formats.snapshot import is_snapshot
from kuberoom.kube.build.catalog import Note, ObjectsFrom
from kuberoom.kube.schema.redaction import HIDDEN
from kuberoom.model.workload import Origin

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
REVIEW_SNAPSHOT = "evidence/snapshot.json.gz"

_START_BYTES = 2**16
_LOOKS_LIKE_OBJECTS = re.compile(
    rb'(?mi)(?:^|\r)[^\w\r\n#]*(?:apiVersion|kind):|"(?:apiVersion|kind|items)"'
)
_STARTS_AS_OBJECTS = re.compile(
    rb"""(?:\s|\#.*+|---)*+(?:\[\s*)?(?:-\ )?(?:\{\s*)?
    "?(?:apiVersion|kind|items|metadata|node|kubeletconfig)"?\s*:""",
    re.VERBOSE,
)
_POD_SPEC = re.compile(rb'\bcontainers"?\s*[:=]')
_BEARS_ON_ROOM = re.compile(rb'\b(?:containers|allocatable|hard)"?\s*:')
_COPY = re.compile(r"(?:~|\.(?:bak|backup|old|orig|rej|save|disabled|off|example|sample))$")
_FAILED_REQUEST = re.compile(
    rb"\s*(?:Error from server \((?!NotFound|BadRequest)|The connection to the server"
    rb"|Unable to connect to the server|error: You must be logged in|E\d{4} .*couldn't get)"
)
# Where a support bundle records a list that it could not get.
_BUNDLE_ERRORS = re.compile(
    r"(?:nodes|pods|deployments|statefulsets|daemonsets|limitranges|resource-?quotas?)-errors\.json"
)
_ANYTHING = re.compile(b"")
_TERRAFORM_PODS = re.compile(
    rb'resource\s+"(?:helm_release|kubectl_manifest|kubernetes_(?:manifest|deployment|stateful_set'
    rb'|daemon_?set|job|cron_job|pod)(?:_v1)?)"'
)
# What it is, the end of its path, and what it must hold.
_NEEDS_RENDERING = (
    ("a helmfile", r"/helmfile[^/]*\.(ya?ml|gotmpl)|/helmfile\.d/[^/]+", _ANYTHING),
    ("Jsonnet", r"\.jsonnet", _ANYTHING),
    ("a Helmwave, cdk8s or Pulumi project", r"/(helmwave|cdk8s|pulumi)\.ya?ml(\.tpl)?", _ANYTHING),
    ("a Fleet bundle with a chart", r"/fleet\.ya?ml", re.compile(rb"(?m)^\s+chart:")),
    ("a packaged chart", r"\.tgz", re.compile(rb"\A[^/\0]+/Chart\.yaml\0")),
    ("Terraform", r"\.tf", _TERRAFORM_PODS),
    ("CUE, KCL, Pkl, Dhall or Jsonnet", r"\.(cue|k|pkl|dhall|libsonnet)", _POD_SPEC),
    ("a template", r"\.(j2|jinja2?|tmpl|tpl|gotmpl|tftpl|template|erb|in|envsubst)", _POD_SPEC),
)


def read_objects(path: PathLike, *, dump: bool = False) -> Iterator[ObjectsFrom]:
    """A file, "-" or a folder. `dump` is as for `read_content`."""
    if Path(path, REVIEW_SNAPSHOT).is_file():
        # The patches beside it are partial objects, and no part of the cluster.
        yield from read_objects(Path(path, REVIEW_SNAPSHOT), dump=dump)
    elif os.fspath(path) != STDIN and Path(path).is_dir():
        for file in folder_entries(Path(path)):
            yield from read_folder_file(file, dump=dump)
    else:
        yield from read_content(read_chunks(path), display_name(path), dump=dump)


def folder_entries(folder: Path, *, follow_links: bool = True) -> list[Path]:
    """All that is below the folder, in a stable order. A hidden folder is named but not entered."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{display_name(error.filename)}: cannot be read: {error.strerror}")

    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=follow_links):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        hidden = [name for name in folders if name.startswith(".")]
        folders[:] = sorted(set(folders).difference(hidden))
        found += [Path(parent, name) for name in (*names, *hidden) if name != ".git"]
    return sorted(found)


def folder_files(folder: Path, *, follow_links: bool = False) -> list[Path]:
    """The entries that are regular files or broken links, and not hidden."""
    entries = folder_entries(folder, follow_links=follow_links)
    return [e for e in entries if not e.name.startswith(".") and (e.is_file() or not e.exists())]


def is_manifest(file: Path) -> bool:
    return _bare_name(file).endswith(MANIFEST_SUFFIXES)


def read_folder_file(file: Path, *, dump: bool = False) -> Iterator[ObjectsFrom]:
    """An entry's objects, or a note of why it gives none. What looks like objects must parse."""
    name = display_name(file)
    if skipped := _skipped_by_name(file, name, dump):
        yield _noted(skipped)
        return
    chunks = read_chunks(file)
    try:
        head = next(chunks, b"")
    except InputError:
        if is_manifest(file) or "snap" in file.name.lower() or not os.access(file, os.R_OK):
            raise
        yield _noted(SkippedFile(name, "invalid"))
        return
    if note := _note_by_start(file, name, head):
        yield _noted(note)
    else:
        yield from _read(file, name, head, chunks, dump)


def _bare_name(file: Path) -> str:
    return file.name.lower().removesuffix(".gz")


def _noted(note: Note) -> ObjectsFrom:
    return ObjectsFrom(Origin(""), (), (note,))


def _skipped_by_name(file: Path, name: str, dump: bool) -> SkippedFile | None:
    if file.name.startswith("."):
        return SkippedFile(name, "hidden")
    if not file.is_file() and (file.exists() or not is_manifest(file)):
        return SkippedFile(name, "special")
    original = _COPY.sub("", file.name)
    # In a dump, a backup with no original may be the only record of some pods.
    if original != file.name and (not dump or (file.parent / original).is_file()):
        return SkippedFile(name, "copy")
    return None


def _note_by_start(file: Path, name: str, head: bytes) -> Note | None:
    """Why the file is not to be parsed, if so. A damaged manifest is refused."""
    bare, start = _bare_name(file), head[:_START_BYTES].decode(errors="replace")
    if is_manifest(file):
        if not head or (bare.endswith(".json") and head.isspace()):
            raise InputError(f"{name}: it is empty; did the command that wrote it fail?")
        if cause := damage(start):
            raise InputError(f"{name}: {cause}")
    starts_as_objects = _STARTS_AS_OBJECTS.match(head)
    for sort, ending, content in _NEEDS_RENDERING:
        named_so = re.search(f"(?:{ending})$", f"/{file.parent.name}/{bare}")
        if named_so and content.search(head) and not (is_manifest(file) and starts_as_objects):
            return NeedsRendering(name, sort)
    if _BUNDLE_ERRORS.fullmatch(bare) and '"' in start:
        return RecordsFailure(name)
    if is_manifest(file) or is_snapshot(head) or is_describe_text(start):
        return None
    if bare.endswith(".log"):
        # A program's log may start as JSON objects do, or quote any error.
        is_dump = starts_as_objects and re.search(r'(?m)^items:|^\s*"items":|"\w*List"', start)
        return None if is_dump else SkippedFile(name, "other")
    if _FAILED_REQUEST.match(head):
        return RecordsFailure(name)
    return None if starts_as_objects else SkippedFile(name, "other")


def _read(
    file: Path, name: str, head: bytes, rest: Iterator[bytes], dump: bool
) -> Iterator[ObjectsFrom]:
    skipped: list[ObjectsFrom] = []
    gave_any = False
    try:
        for batch in read_content(itertools.chain([head], rest), name, lenient=True, dump=dump):
            if any(isinstance(note, SkippedFile) for note in batch.notes):
                skipped.append(batch)
            else:
                gave_any = True
                yield batch
    except InputError:
        if _is_unrelated_and_redacted(file):
            yield _noted(SkippedFile(name, "redacted"))
        elif gave_any or _must_parse(file, head):
            raise
        else:
            yield _noted(SkippedFile(name, "invalid"))
    else:
        yield from skipped if gave_any else [_noted(SkippedFile(name, "other"))]


def _must_parse(file: Path, head: bytes) -> bool:
    start = head[:_START_BYTES].decode(errors="replace")
    # A few lines of text under a manifest's name are what a failed command leaves.
    is_message = is_manifest(file) and len(head) < 1000 and not re.search(r"[{\[]|\n\s+\S", start)
    return bool(
        is_message
        or is_describe_text(start)
        or describe_excerpt(start)
        or _LOOKS_LIKE_OBJECTS.search(head)
        or _BEARS_ON_ROOM.search(head)
    )


def _is_unrelated_and_redacted(file: Path) -> bool:
    """A support bundle's redaction works on lines, and can take a closing quote with it."""
    redacted = False
    for chunk in read_chunks(file):
        if _BEARS_ON_ROOM.search(chunk):
            return False
        redacted = redacted or HIDDEN.encode() in chunk
    return redacted and not kind_by_path(file)
