"""The snapshot file: gzip of one JSON document, with an object on each line."""

import contextlib
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from sys import intern
from typing import Any

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.settings import located_cause
from kuberoom.formats.snapshot_v1 import fields_of_version_1
from kuberoom.formats.sorted_lines import SortedLines
from kuberoom.kube.build.listing import Listing, MissingList
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.fields import field_paths
from kuberoom.model.cluster import Identity
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import API_VERSION, Record

KIND = "ClusterSnapshot"
VERSION = 2
MAX_BYTES = 2**30

_GZIP = 31  # As zlib's `wbits`.
_LINES_IN_STEP = 256
_END = b"\n]}\n"

_MARK = re.compile(
    rb'\s*\{(?=.*?"apiVersion"\s*:\s*"kuberoom/).*?"kind"\s*:\s*"ClusterSnapshot"', re.S
)
_NULL = msgspec.Raw(b"null")
_encode = msgspec.json.Encoder(order="deterministic").encode

_Place = tuple[str, str, str]
"""The kind, namespace and name, by which objects are sorted."""


class _Version(Record, frozen=True):
    api_version: str
    kind: str
    version: int


class _Source(Record, frozen=True):
    context: str = ""
    server: str = ""
    version: str = ""
    taken_at: str = ""
    apis: tuple[str, ...] = ()


class _Owner(Record, frozen=True):
    """An object of another kind that stands between a pod and its top owner."""

    api_version: str
    kind: str
    metadata: pod_schema.Metadata


class _Header(_Version, frozen=True):
    source: _Source
    unread: tuple[MissingList, ...]
    selector: str = ""
    owners: tuple[_Owner, ...] = ()
    described: tuple[schema.DescribedNode, ...] = ()
    usage: msgspec.Raw = _NULL


class _Coverage(Record, frozen=True):
    """The resources that a server was asked for, and the paths that are kept of each kind.

    Both names sort after "kind", which must stay near the start of a file whose keys get sorted.
    """

    resources: frozenset[str]
    schema: dict[str, frozenset[str]]


class _CoverageV1(Record, frozen=True):
    from_server: bool


class _Document(_Header, frozen=True, kw_only=True):
    """The version decides what the last three must be."""

    objects: list[msgspec.Raw]
    from_server: Any = None
    resources: Any = None
    schema: Any = None


class _Kind(Record, frozen=True):
    kind: str


_kind_of = msgspec.json.Decoder(_Kind).decode


def is_snapshot(head: bytes) -> bool:
    return bool(_MARK.match(head[:4096]))


def encode_snapshot(listing: Listing) -> bytes:
    """The same listing always gives the same bytes. It must have been redacted."""
    writer = SnapshotWriter()
    for item in listing:
        writer.add(item)
    return writer.content(listing)


class SnapshotWriter:
    """Takes redacted objects one by one, in any order."""

    def __init__(self) -> None:
        self._lines = SortedLines()
        self._owners: set[_Place] = set()
        self._others: list[_Owner] = []
        self._described: list[schema.DescribedNode] = []

    def add(self, item: schema.Object) -> None:
        if isinstance(item, schema.DescribedNode):
            self._described.append(item)
            return
        metadata = item.metadata
        namespace = intern(metadata.namespace)
        for owner in metadata.owner_references:
            self._owners.add((owner.kind, namespace, owner.name))
        if type(item) is not schema.Other:
            self._lines.add((intern(item.kind), namespace, metadata.name), _encode(item))
        elif item.kind not in {"Secret", "ConfigMap"}:
            # Of other kinds, only names and owners are kept, and only of those that own something.
            kept = pod_schema.Metadata(
                name=metadata.name, namespace=namespace, owner_references=metadata.owner_references
            )
            self._others.append(_Owner(item.api_version, item.kind, kept))

    def counts(self) -> dict[str, int]:
        """How many distinct objects of each kind there are."""
        places = self._lines.distinct_keys()
        places.update(_place(item) for one in self._described for item in (one.node, *one.pods))
        return dict(sorted(Counter(kind for kind, _, _ in places).items()))

    def content(self, listing: Listing, progress: Progress = silent) -> bytes:
        """The file, with the objects that were added and the rest of this listing."""
        compressor = zlib.compressobj(wbits=_GZIP)
        parts, lines, done = [compressor.compress(self._start(listing))], iter(self._lines), 0
        while some := list(islice(lines, _LINES_IN_STEP)):
            parts.append(compressor.compress(b",\n".join([b"", *some] if done else some)))
            done += len(some)
            progress("Saving the snapshot (objects)", done, len(self._lines))
        return b"".join((*parts, compressor.compress(_END), compressor.flush()))

    def read_back(self, listing: Listing) -> Listing:
        """What `decode_snapshot` would make of `content`, without making the file."""
        document = msgspec.json.decode(self._start(listing) + _END, type=_Document)
        return _listing(document, self._lines, "the snapshot")

    def _start(self, listing: Listing) -> bytes:
        header = _Header(
            API_VERSION,
            KIND,
            VERSION,
            _Source(**msgspec.structs.asdict(listing.identity)),
            listing.missing,
            listing.selector,
            tuple(sorted((one for one in self._others if _place(one) in self._owners), key=_place)),
            tuple(sorted(self._described, key=lambda described: _place(described.node))),
            msgspec.Raw(listing.usage) if listing.usage else _NULL,
        )
        kept = {
            name: field_paths(kind).difference(listing.dropped_fields.get(name, ()))
            for name, kind in schema.KINDS.items()
        }
        coverage = _encode(_Coverage(listing.asked, kept))
        return b'%b,\n%b,\n"objects":[\n' % (_encode(header)[:-1], coverage[1:-1])


def _place(item: schema.ApiObject | _Owner) -> _Place:
    return item.kind, item.metadata.namespace, item.metadata.name


def decode_snapshot(chunks: Iterator[bytes], name: str) -> Listing:
    """Damage within an object is found when the listing is gone through."""
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise InputError(f"{name}: over the limit of {MAX_BYTES // 2**20} MiB for a snapshot")
    with _damage_of(name):
        document = _document(content, name)
        return _listing(document, document.objects, name)


def _listing(document: _Document, lines: Iterable[bytes | msgspec.Raw], name: str) -> Listing:
    coverage = _coverage(document)
    owners = [schema.Other(o.api_version, o.kind, o.metadata, {}) for o in document.owners]
    later_kinds = coverage.schema.keys() - schema.KINDS.keys()
    return Listing(
        _Objects(name, lines, later_kinds, [*owners, *document.described]),
        coverage.resources.intersection(schema.RESOURCES),
        Identity(**msgspec.structs.asdict(document.source)),
        tuple(entry for entry in document.unread if entry.resource in schema.RESOURCES),
        document.selector,
        None if document.usage == _NULL else bytes(document.usage),
        {
            name: dropped
            for name, kept in coverage.schema.items()
            if name in schema.KINDS and (dropped := field_paths(schema.KINDS[name]) - kept)
        },
    )


class _Objects(msgspec.Struct, frozen=True, eq=False):
    """Decoded one at a time whenever they are gone through: as text they take a sixth the memory.

    Kinds that a later kuberoom declares are passed over. Any other strange kind is damage.
    """

    name: str
    lines: Iterable[bytes | msgspec.Raw]
    later_kinds: set[str]
    from_header: list[schema.Object]

    def __iter__(self) -> Iterator[schema.Object]:
        decode = msgspec.json.Decoder(schema.Known).decode
        with _damage_of(self.name):
            for index, text in enumerate(self.lines):
                try:
                    if not (self.later_kinds and _kind_of(text).kind in self.later_kinds):
                        yield decode(text)
                except msgspec.ValidationError as error:
                    cause, _, path = str(error).partition(" - at `$")
                    raise msgspec.ValidationError(
                        f"{cause} - at `$.objects[{index}]{path or '`'}"
                    ) from None
        yield from self.from_header

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Objects) and all(a == b for a, b in zip_longest(self, other))


@contextlib.contextmanager
def _damage_of(name: str) -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: the snapshot is damaged: {located_cause(error)}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name}: the snapshot is truncated or damaged: {error}") from None


def _document(content: bytearray, name: str) -> _Document:
    try:
        document = msgspec.json.decode(content, type=_Document)
    except msgspec.ValidationError:
        _check_version(msgspec.json.decode(content, type=_Version), name)
        raise
    _check_version(document, name)
    return document


def _coverage(found: _Document) -> _Coverage:
    if found.version >= 2:
        stated = {"resources": found.resources, "schema": found.schema}
        return msgspec.convert(stated, _Coverage)
    kept = fields_of_version_1()
    from_server = msgspec.convert({"fromServer": found.from_server}, _CoverageV1).from_server
    return _Coverage(frozenset(map(schema.resource_name, kept) if from_server else ()), kept)


def _check_version(found: _Version, name: str) -> None:
    if found.version > VERSION or found.api_version != API_VERSION:
        raise InputError(
            f"{name}: this snapshot ({found.api_version}, version {found.version}) is from a newer "
            f"kuberoom, and this one reads {API_VERSION} up to version {VERSION}; upgrade kuberoom"
        )
