"""The files from which a review can be made again: settings, flags, prices, and so on."""

import gzip
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple, TypeVar

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.files import read_text
from kuberoom.formats.folders import REVIEW_SNAPSHOT
from kuberoom.formats.review.exchange import Exchange
from kuberoom.formats.settings import located_cause
from kuberoom.model.prices import MachineType
from kuberoom.model.report import API_VERSION, Record
from kuberoom.review.earlier import Earlier
from kuberoom.review.report import FORMAT_VERSION, ReviewReport

SETTINGS = "evidence/kuberoom.toml"
RUN = "evidence/run.json"
QUERIES = "evidence/queries.json.gz"
EARLIER = "evidence/earlier.json"
PRICES = "evidence/prices.json"
EVIDENCE = (REVIEW_SNAPSHOT, SETTINGS, RUN, QUERIES, EARLIER, PRICES)

_RUN_KIND = "ReviewRun"
_PRICES_KIND = "ReviewPrices"
_LARGEST_REPORT = 2**30
_STRING_OR_COMMENT = re.compile(
    r'''("""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|\'[^\']*\')|[ \t]*#[^\r\n]*''',
    re.DOTALL,
)

Stored = TypeVar("Stored")


class Run(Record, frozen=True):
    """Where the cluster was first read, and the flags that shaped its review."""

    source: str
    namespace: str | None = None
    policy: str | None = None
    vm: str | None = None
    fixed_nodes: bool = False


class _Prices(Record, frozen=True):
    types: tuple[MachineType, ...]


class _Header(Record, frozen=True):
    api_version: str = ""
    kind: str = ""
    version: int = 0


class Evidence(NamedTuple):
    """The folder with an earlier review's evidence, under whatever name."""

    folder: Path

    def file(self, name: str) -> Path | None:
        path = self.folder / PurePath(name).name
        return path if path.exists() else None


def replayed(paths: Sequence[str]) -> Evidence | None:
    """If `--cluster` names only a review's folder, its `evidence` or the snapshot in that."""
    if len(set(paths)) != 1:
        return None
    path, snapshot = Path(paths[0]), PurePath(REVIEW_SNAPSHOT)
    if (path / snapshot).is_file():
        return Evidence(path / snapshot.parent)
    found = Evidence(path.parent if path.name == snapshot.name else path)
    return found if found.file(REVIEW_SNAPSHOT) and found.file(RUN) else None


def without_comments(toml: str) -> str:
    """No setting is a credential, but a comment might hold one."""
    bare = _STRING_OR_COMMENT.sub(lambda match: match[1] or "", toml).strip()
    return f"{bare}\n" if bare else ""


def encode_run(run: Run) -> bytes:
    return msgspec.json.format(_document(_RUN_KIND, msgspec.to_builtins(run))) + b"\n"


def read_run(file: Path) -> Run:
    return _read(file, _RUN_KIND, Run)


def encode_prices(types: Sequence[MachineType]) -> bytes:
    return msgspec.json.format(_document(_PRICES_KIND, {"types": types})) + b"\n"


def read_prices(file: Path) -> tuple[MachineType, ...]:
    return _read(file, _PRICES_KIND, _Prices).types


def encode_queries(exchanges: Sequence[Exchange]) -> bytes:
    """Each reply is kept byte for byte."""
    queries = [
        {"path": sent.path, "parameters": sent.parameters, "reply": msgspec.Raw(sent.reply)}
        for sent in exchanges
    ]
    document = _document("ReviewQueries", {"queries": queries})
    return gzip.compress(document, compresslevel=4, mtime=0)


def encode_earlier(earlier: Earlier) -> bytes:
    return _document(ReviewReport.kind, msgspec.to_builtins(earlier)) + b"\n"


def read_earlier(paths: Sequence[str]) -> list[Earlier]:
    """Each from a review's folder, or from its `report.json` under any name."""
    files = (Path(path, "report.json") if Path(path).is_dir() else Path(path) for path in paths)
    return [_read(file, ReviewReport.kind, Earlier) for file in files]


def _document(kind: str, fields: dict[str, object]) -> bytes:
    header = msgspec.to_builtins(_Header(API_VERSION, kind, FORMAT_VERSION))
    return msgspec.json.encode(header | fields)


def _read(file: Path, kind: str, shape: type[Stored]) -> Stored:
    text = read_text(file, _LARGEST_REPORT)
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.kind != kind:
            raise InputError(f"{file}: `kuberoom review` did not write it; its kind is not {kind}")
        if header.version > FORMAT_VERSION or header.api_version != API_VERSION:
            raise InputError(
                f"{file}: it has version {header.version} of {header.api_version}, and this "
                f"kuberoom reads {API_VERSION} up to version {FORMAT_VERSION}; upgrade kuberoom"
            )
        return msgspec.json.decode(text, type=shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: it is damaged: {located_cause(error)}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file}: it is truncated, or is not JSON: {error}") from None
