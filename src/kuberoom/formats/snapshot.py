"""The snapshot file: gzip of one JSON document, with an object on each line."""

import gzip
import re
from collections.abc import Iterator

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.settings import located_cause
from kuberoom.kube.build.listing import Listing, MissingList, in_stable_order
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.cluster import Identity
from kuberoom.model.report import API_VERSION, Record

KIND = "ClusterSnapshot"
VERSION = 1
MAX_BYTES = 2**30

_MARK = re.compile(
    rb'\s*\{(?=.*?"apiVersion"\s*:\s*"kuberoom/).*?"kind"\s*:\s*"ClusterSnapshot"', re.S
)
_NULL = msgspec.Raw(b"null")
_encode = msgspec.json.Encoder(order="deterministic").encode


class _Version(Record, frozen=True):
    api_version: str
    kind: str
    version: int


class _Source(Record, frozen=True):
    context: str = ""
    server: str = ""
    version: str = ""
    taken_at: str = ""


class _Owner(Record, frozen=True):
    """An object of another kind that stands between a pod and its top owner."""

    api_version: str
    kind: str
    metadata: pod_schema.Metadata


class _Header(_Version, frozen=True):
    source: _Source
    from_server: bool
    unread: tuple[MissingList, ...]
    selector: str = ""
    owners: tuple[_Owner, ...] = ()
    described: tuple[schema.DescribedNode, ...] = ()
    usage: msgspec.Raw = _NULL


class _Document(_Header, frozen=True, kw_only=True):
    objects: list[schema.Known]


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
        listing.from_server,
        listing.unread,
        listing.selector,
        tuple(_owners(ordered)),
        tuple(item for item in ordered if isinstance(item, schema.DescribedNode)),
        msgspec.Raw(listing.usage) if listing.usage else _NULL,
    )
    lines = b",\n".join(_encode(item) for item in ordered if isinstance(item, schema.ApiObject))
    document = b"".join((_encode(header)[:-1], b',"objects":[\n', lines, b"\n]}\n"))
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
        _check_version(msgspec.json.decode(content, type=_Version), name)
        document = msgspec.json.decode(content, type=_Document)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: the snapshot is damaged: {located_cause(error)}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name}: the snapshot is truncated or damaged: {error}") from None
    owners = [schema.Other(o.api_version, o.kind, o.metadata, {}) for o in document.owners]
    return Listing(
        [*document.objects, *owners, *document.described],
        document.from_server,
        Identity(**msgspec.structs.asdict(document.source)),
        document.unread,
        document.selector,
        None if document.usage == _NULL else bytes(document.usage),
    )


def _check_version(found: _Version, name: str) -> None:
    if found.version > VERSION or found.api_version != API_VERSION:
        raise InputError(
            f"{name}: this snapshot ({found.api_version}, version {found.version}) is from a newer "
            f"kuberoom, and this one reads {API_VERSION} up to version {VERSION}; upgrade kuberoom"
        )
