"""One list, page by page."""

import contextlib
from collections.abc import Callable
from functools import cache, partial
from http import HTTPStatus
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import msgspec

from kuberoom.clients.kubernetes.connection import Connection
from kuberoom.clients.kubernetes.errors import ApiError, ClusterError
from kuberoom.formats.decoding import objects_in
from kuberoom.kube.schema import objects as schema
from kuberoom.model.workload import Origin

PAGE_SIZE = 500
MOST_PAGES = 10_000
# Larger pages finish sooner, before the next token can expire as well.
_PAGE_SIZES = (PAGE_SIZE, 2 * PAGE_SIZE, 4 * PAGE_SIZE, 8 * PAGE_SIZE)

Item = TypeVar("Item")
Counted = Callable[[int, int | None], None]


class _Place(msgspec.Struct):
    token: str | None = msgspec.field(default=None, name="continue")
    remaining: int | None = msgspec.field(default=None, name="remainingItemCount")


class Page(msgspec.Struct, Generic[Item]):
    items: list[Item] | None
    metadata: _Place | None = None
    kind: str | None = None


class _ExpiredError(Exception):
    pass


def list_path(resource: str, namespace: str = "", version: str = "") -> str:
    """Where the server keeps a resource, by default in its preferred version."""
    kind = schema.RESOURCES[resource]
    root = f"/apis/{kind.groups[0]}" if kind.groups[0] else "/api"
    place = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"{root}/{version or kind.versions[0]}{place}/{resource}"


def list_objects(
    connection: Connection, path: str, kind: type[schema.ApiObject], counted: Counted
) -> list[schema.Object]:
    return list_items(
        connection, path, partial(_decode, kind, f"{connection}: GET {path}"), counted
    )


def list_items(
    connection: Connection,
    path: str,
    decode: Callable[[bytes], Page[Item]],
    counted: Counted = lambda done, total: None,
) -> list[Item]:
    """Every item of one moment. `counted` hears how many have come, and of how many."""
    for size in _PAGE_SIZES:
        # The token that comes with a 410 would go on from another moment, so start again.
        with contextlib.suppress(_ExpiredError):
            return _list_once(connection, path, decode, size, counted)
    raise ClusterError(
        f"{connection}: GET {path}: the list expired (410) before its last page, "
        f"{len(_PAGE_SIZES)} times in a row"
    )


def _list_once(
    connection: Connection,
    path: str,
    decode: Callable[[bytes], Page[Item]],
    size: int,
    counted: Counted,
) -> list[Item]:
    items: list[Item] = []
    params: dict[str, str | int] = {"limit": size}
    tokens: set[str] = set()
    while True:
        try:
            page = connection.get_json(path, params, decode)
        except ApiError as error:
            if error.status == HTTPStatus.GONE:
                raise _ExpiredError from None
            if tokens:
                # A 404 half-way must not pass for a kind that the server lacks.
                raise ClusterError(str(error)) from None
            raise
        items += page.items or ()
        place = page.metadata or _Place()
        remaining = place.remaining if place.token else 0
        counted(len(items), None if remaining is None else len(items) + remaining)
        if not place.token:
            return items
        if place.token in tokens or len(tokens) >= MOST_PAGES:
            raise ClusterError(f"{connection}: GET {path}: the pages never end")
        tokens.add(place.token)
        params["continue"] = place.token


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Page[Any]]:
    return msgspec.json.Decoder(Page[kind])


def _decode(kind: type[schema.ApiObject], source: str, content: bytes) -> Page[Any]:
    wanted = kind.__name__
    try:
        page = _decoder(kind).decode(content)
    except msgspec.ValidationError:
        # The slow way accepts null fields, and names the object that is at fault.
        page = _decoder(Any).decode(content)
        page.items = list(objects_in(page.items or [], Origin(source), wanted))
    # Most fields are optional, so any object would decode, as a pod that requests nothing.
    stated = (page.kind or "").removesuffix("List")
    for item in page.items or ():
        if (found := stated if stated not in {"", wanted} else item.kind) != wanted:
            raise ClusterError(f"{source}: the reply lists {found}, not {wanted}")
    return page
