"""The snapshot file: gzip of one JSON document, with an object on each line."""

import gzip
import re
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.settings import located_cause
from kuberoom.formats.snapshot_v1 import fields_of_version_1
from kuberoom.kube.build.listing import Listing, MissingList, in_stable_order
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.fields import field_paths
from kuberoom.model.cluster import Identity
from kuberoom.model.report import API_VERSION, Record

KIND = "ClusterSnapshot"
VERSION = 2
MAX_BYTES = 2**30

Item = TypeVar("Item")

_MARK = re.compile(
    rb'\s*\{(?=.*?"apiVersion"\s*:\s*"kuberoom/).*?"kind"\s*:\s*"ClusterSnapshot"', re.S
)
_NULL = msgspec.Raw(b"null")
_encode = msgspec.json.Encoder(order="deterministic").encode


class _Version(Record, frozen=True):
    api_version: str
    kind: str
    version: int


class _Start(_Version, frozen=True):
    """Read in the pass that finds the version, which decides what these must be."""

    from_server: Any = None
    resources: Any = None
    schema: Any = None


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


class _Document(_Header, Generic[Item], frozen=True, kw_only=True):
    objects: list[Item]


class _Kind(Record, frozen=True):
    kind: str


def is_snapshot(head: bytes) -> bool:
    return bool(_MARK.match(head[:4096]))


def encode_snapshot(listing: Listing) -> bytes:
    """The same listing always gives the same bytes. It must have been redacted."""
    ordered = in_stable_order(listing)
    header = _Header(
        API_VERSION,
        KIND,
        VERSION,
        _Source(**msgspec.structs.asdict(listing.identity)),
        listing.missing,
        listing.selector,
        tuple(_owners(ordered)),
        tuple(item for item in ordered if isinstance(item, schema.DescribedNode)),
        msgspec.Raw(listing.usage) if listing.usage else _NULL,
    )
    lines = b",\n".join(_encode(item) for item in ordered if isinstance(item, schema.ApiObject))
    kept = {
        name: field_paths(kind).difference(listing.dropped_fields.get(name, ()))
        for name, kind in schema.KINDS.items()
    }
    start = _encode(header)[:-1], b",\n", _encode(_Coverage(listing.asked, kept))[1:-1]
    document = b"".join((*start, b',\n"objects":[\n', lines, b"\n]}\n"))
    return gzip.compress(document, compresslevel=6, mtime=0)


def _owners(objects: list[schema.Object]) -> Iterator[_Owner]:
    """Of other kinds, only names and owners are kept, and only of those that own something."""
    owning = {
        (owner.kind, item.metadata.namespace, owner.name)
        for item in objects
        if not isinstance(item, schema.DescribedNode)
        for owner in item.metadata.owner_references
    }
    for item in objects:
        if isinstance(item, schema.Other) and item.kind not in {"Secret", "ConfigMap"}:
            name, namespace = item.metadata.name, item.metadata.namespace
            if (item.kind, namespace, name) in owning:
                metadata = pod_schema.Metadata(
                    name=name, namespace=namespace, owner_references=item.metadata.owner_references
                )
                yield _Owner(item.api_version, item.kind, metadata)


def decode_snapshot(chunks: Iterator[bytes], name: str) -> Listing:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise InputError(f"{name}: over the limit of {MAX_BYTES // 2**20} MiB for a snapshot")
    try:
        found = msgspec.json.decode(content, type=_Start)
        _check_version(found, name)
        coverage = _coverage(found)
        document = _document(content, later_kinds=coverage.schema.keys() - schema.KINDS.keys())
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: the snapshot is damaged: {located_cause(error)}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name}: the snapshot is truncated or damaged: {error}") from None
    owners = [schema.Other(o.api_version, o.kind, o.metadata, {}) for o in document.owners]
    return Listing(
        [*document.objects, *owners, *document.described],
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


def _coverage(found: _Start) -> _Coverage:
    if found.version >= 2:
        stated = {"resources": found.resources, "schema": found.schema}
        return msgspec.convert(stated, _Coverage)
    kept = fields_of_version_1()
    from_server = msgspec.convert({"fromServer": found.from_server}, _CoverageV1).from_server
    return _Coverage(frozenset(map(schema.resource_name, kept) if from_server else ()), kept)


def _document(content: bytearray, later_kinds: set[str]) -> _Document[schema.Known]:
    """Kinds that a later kuberoom declares are passed over. Any other strange kind is damage."""
    if later_kinds:
        parts = msgspec.json.decode(content, type=_Document[msgspec.Raw])
        kind_of = msgspec.json.Decoder(_Kind).decode
        known = [item for item in parts.objects if kind_of(item).kind not in later_kinds]
        content = bytearray(_encode(msgspec.structs.replace(parts, objects=known)))
    return msgspec.json.decode(content, type=_Document[schema.Known])


def _check_version(found: _Version, name: str) -> None:
    if found.version > VERSION or found.api_version != API_VERSION:
        raise InputError(
            f"{name}: this snapshot ({found.api_version}, version {found.version}) is from a newer "
            f"kuberoom, and this one reads {API_VERSION} up to version {VERSION}; upgrade kuberoom"
        )
