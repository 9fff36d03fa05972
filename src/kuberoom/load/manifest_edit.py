"""Making patches' changes in plain manifest files."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kuberoom.analysis.rightsize.report import Patch
from kuberoom.clients import kustomize
from kuberoom.clients.helm import is_chart
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN
from kuberoom.formats.folders import folder_files, is_manifest
from kuberoom.formats.text import decode, encode_like
from kuberoom.formats.yaml import read_yaml
from kuberoom.formats.yaml_edit import Location, spliced, with_values
from kuberoom.model.workload import WorkloadKey


class _Site(NamedTuple):
    """An object in a file: its document's first line, and its place in that document."""

    file: Path
    line: int
    location: Location
    value: Any


class _File(NamedTuple):
    content: bytes
    text: str
    documents: dict[int, Any]


def check_editable(sources: Sequence[str]) -> None:
    if not sources:
        raise InputError("--write needs the manifests to edit, as in: rightsize ./deploy --write")
    for source in filter(is_chart, sources):
        raise InputError(f"{source}: --write does not edit a chart; try --write-values FILE")
    refuse_sources([source for source in sources if source == STDIN or source.endswith(".gz")])


def refuse_sources(sources: Sequence[str]) -> None:
    for source in sources:
        raise InputError(
            f"{source}: --write edits only plain manifest files, HelmReleases and Applications; "
            "try --patches"
        )


def is_built(source: str) -> bool:
    """Editing a base would change other overlays too, or be undone by a patch."""
    inner = folder_files(Path(source)) if Path(source).is_dir() else []
    folders = {source, *(str(file.parent) for file in inner)}
    return any(is_chart(one) or kustomize.folder_of(Path(one)) for one in folders)


class Manifests:
    """Gathers edits to the files in memory. Nothing is written here."""

    def __init__(
        self, sources: Sequence[str], namespace: str, drafts: Mapping[Path, bytes]
    ) -> None:
        self._files: dict[Path, _File] = {}
        self._sites: dict[WorkloadKey, list[_Site]] = defaultdict(list)
        self._edits: dict[Path, dict[int, dict[Location, object]]] = defaultdict(dict)
        for path in _paths(sources):
            # What cannot be read here holds no site, and `add` then reports its objects.
            with contextlib.suppress(InputError, UnicodeError):
                self._files[path] = file = read_file(path, drafts.get(path))
                for line, document in file.documents.items():
                    for location, value in objects_in(document, ()):
                        metadata = value["metadata"]
                        names = metadata.get("namespace") or namespace, str(metadata.get("name"))
                        key = WorkloadKey(str(value.get("kind")), *names)
                        self._sites[key].append(_Site(path, line, location, value))

    def add(self, patches: Sequence[Patch]) -> WorkloadKey | None:
        """Take all of these patches, or none and return the object that is not in the files."""
        planned = []
        for patch in patches:
            if not self._sites[patch.key]:
                return patch.key
            # Of an object that is defined twice, the later counts.
            site = self._sites[patch.key][-1]
            try:
                planned += [(site, *change) for change in _changes(patch, site.value)]
            except (LookupError, TypeError, ValueError):
                return patch.key
        for site, location, value in planned:
            self._edits[site.file].setdefault(site.line, {})[site.location + location] = value
        return None

    def originals(self) -> dict[Path, bytes]:
        return {path: self._files[path].content for path in self._edits}

    def edited(self) -> dict[Path, bytes]:
        return {path: edited_file(path, self._files[path], e) for path, e in self._edits.items()}


def _paths(sources: Sequence[str]) -> Iterator[Path]:
    for source in map(Path, dict.fromkeys(sources)):
        yield from filter(is_manifest, folder_files(source)) if source.is_dir() else [source]


def read_file(path: Path, draft: bytes | None = None) -> _File:
    content = draft or path.read_bytes()
    text = decode(content)
    documents = {line: value for value, line in read_yaml(text, str(path))}
    return _File(content, text, documents)


def objects_in(value: Any, location: Location) -> Iterator[tuple[Location, Any]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from objects_in(item, (*location, index))
    elif isinstance(value, dict) and isinstance(value.get("items"), list):
        yield from objects_in(value["items"], (*location, "items"))
    elif isinstance(value, dict) and isinstance(value.get("metadata"), dict):
        yield location, value


def _changes(patch: Patch, target: Any) -> Iterator[tuple[Location, object]]:
    if patch.type == "strategic":
        yield from _merged(patch.patch["spec"], target["spec"], ("spec",))
        return
    for operation in patch.patch:
        steps = operation["path"].split("/")[1:]
        location = tuple(int(step) if step.isdecimal() else step for step in steps)
        value = target
        for step in location:
            value = value[step]
        if operation["op"] == "replace":
            yield location, operation["value"]
        elif str(value) != str(operation["value"]):
            raise ValueError(value)


def _merged(patch: Any, target: Any, location: Location) -> Iterator[tuple[Location, object]]:
    """The values that a strategic merge patch sets. Its lists merge by name."""
    if isinstance(patch, list):
        names = [str(item["name"]) for item in target]
        for item in patch:
            index = names.index(item["name"])
            fields = {key: value for key, value in item.items() if key != "name"}
            yield from _merged(fields, target[index], (*location, index))
    elif isinstance(patch, dict):
        for key, value in patch.items():
            yield from _merged(value, (target or {}).get(key), (*location, key))
    else:
        yield location, patch


def edited_file(path: Path, file: _File, edits: dict[int, dict[Location, object]]) -> bytes:
    """The new text is read back, and must differ in nothing but the values asked for."""
    wanted = {
        line: with_values(value, edits[line]) if line in edits else value
        for line, value in file.documents.items()
    }
    text = spliced(file.text, {line: (file.documents[line], wanted[line]) for line in edits})
    with contextlib.suppress(InputError):
        found = [value for value, _ in read_yaml(text, str(path))]
        if _as_text(found) == _as_text(list(wanted.values())):
            return encode_like(file.content, text)
    raise InputError(
        f"{path}:{min(edits)}: the requests cannot be edited without changing other values, as "
        "when a YAML anchor shares them; write them out for each container, or use --patches"
    )


def _as_text(value: Any) -> Any:
    """A quantity means the same as a number and as text."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list) else str(value)
