"""What must be known of a chart, as a folder or a package, before Helm is given it."""

import contextlib
import io
import json
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from kuberoom.errors import InputError
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import MAX_TEXT_BYTES
from kuberoom.formats.folders import folder_files
from kuberoom.formats.gitops import Scalar
from kuberoom.formats.text import decode
from kuberoom.formats.yaml import read_yaml
from kuberoom.kube.schema.pod import Part

ASKS_FOR_UPGRADE = re.compile(rb"\bIs(?:Upgrade|Install)\b")

_MOST_NESTING = 8


class Dependency(Part, frozen=True):
    name: str
    version: Scalar = ""
    repository: str = ""


class ChartMetadata(Part, frozen=True):
    name: str = ""
    version: Scalar = ""
    type: str = ""
    dependencies: tuple[Dependency, ...] = ()


class ChartContents(NamedTuple):
    """`lacking` are the dependencies that its charts folder does not have."""

    metadata: ChartMetadata
    lacking: tuple[Dependency, ...]
    asks_for_upgrade: bool
    has_remote_schema: bool


def read_chart(chart: Path) -> ChartContents:
    """What is malformed is left for Helm to explain."""
    files = dict(_files(chart))
    own = b"\n---\n".join(files.get(name, b"") for name in ("Chart.yaml", "requirements.yaml"))
    metadata = _metadata(own)
    subcharts = (name for name in files if re.fullmatch(r"charts/[^/]+/Chart\.yaml", name))
    present = {_metadata(files[name]).name for name in subcharts}
    schemas = (text for name, text in files.items() if name.endswith("values.schema.json"))
    return ChartContents(
        metadata,
        tuple({d.name: d for d in metadata.dependencies if d.name not in present}.values()),
        any(map(ASKS_FOR_UPGRADE.search, files.values())),
        any(map(_refers_elsewhere, schemas)),
    )


def unpack(package: Path, folder: Path) -> None:
    """Only regular files are written, and only below the folder."""
    for name, content in _members(package.open("rb"), str(package)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _metadata(content: bytes) -> ChartMetadata:
    with contextlib.suppress(InputError, TypeError, AttributeError, UnicodeError):
        parts = [value for value, _ in read_yaml(decode(content), "")]
        return convert({k: v for part in parts for k, v in part.items()}, ChartMetadata)
    return ChartMetadata()


def _files(chart: Path) -> Iterator[tuple[str, bytes]]:
    if not chart.is_dir():
        yield from _opened(_members(chart.open("rb"), str(chart)), 0)
        return
    found = (file for file in folder_files(chart, follow_links=True) if file.is_file())
    named = ((file.relative_to(chart).as_posix(), file) for file in found)
    rendered = ("Chart.yaml", "requirements.yaml", "values", "templates/", "charts/", "files/")
    yield from _opened(((n, file.read_bytes()) for n, file in named if n.startswith(rendered)), 0)


def _opened(files: Iterator[tuple[str, bytes]], depth: int) -> Iterator[tuple[str, bytes]]:
    """A packaged subchart becomes a folder of the same name."""
    for name, content in files:
        if not re.search(r"(?:^|/)charts/[^/]+\.tgz$", name):
            yield name, content
        elif depth == _MOST_NESTING:
            raise InputError(f"{name}: packaged charts are nested over {_MOST_NESTING} deep")
        else:
            inner = _opened(_members(io.BytesIO(content), name), depth + 1)
            yield from ((f"{name}/{part}", text) for part, text in inner)


def _members(stream: IO[bytes], name: str) -> Iterator[tuple[str, bytes]]:
    size = 0
    try:
        with stream, tarfile.open(fileobj=stream) as archive:
            for member in archive:
                if (size := size + member.size) > MAX_TEXT_BYTES:
                    raise InputError(f"{name}: over {MAX_TEXT_BYTES // 2**20} MiB when unpacked")
                parts = PurePosixPath(member.name.replace("\\", "/")).parts[1:]
                is_plain = member.isfile() and parts and ".." not in parts and ":" not in parts[0]
                if is_plain and (file := archive.extractfile(member)):
                    yield "/".join(parts), file.read()
    except (tarfile.TarError, EOFError, zlib.error, OSError):
        raise InputError(f"{name}: not a packaged chart, or a damaged one") from None


def _refers_elsewhere(schema: bytes) -> bool:
    """Helm downloads whatever a values schema refers to."""
    found = []

    def look(pairs: list[tuple[str, Any]]) -> None:
        for key, value in pairs:
            if key in {"$ref", "$dynamicRef", "$recursiveRef"} and isinstance(value, str):
                found.append(not value.startswith("#"))
            elif key == "$schema" and isinstance(value, str):
                found.append(not re.match(r"https?://json-schema\.org/(draft|schema)", value))

    try:
        json.loads(schema, object_pairs_hook=look)
    except (ValueError, RecursionError):
        return bool(schema.strip())
    return any(found)
