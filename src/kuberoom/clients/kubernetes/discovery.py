"""Which APIs a server has."""

import contextlib
from collections.abc import Iterator

import msgspec

from kuberoom.clients.kubernetes.connection import Connection
from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.kube.schema.pod import Metadata, Part

# Aggregated discovery has every kind in one reply. A server before 1.27 gives only the groups.
_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v={};as=APIGroupDiscoveryList"
_ACCEPT = ",".join((*map(_AGGREGATED.format, ("v2", "v2beta1")), "application/json"))


class _Kind(Part, frozen=True):
    kind: str = ""


class _Resource(Part, frozen=True):
    response_kind: _Kind | None = None


class _Version(Part, frozen=True):
    version: str
    resources: tuple[_Resource, ...] = ()


class _Group(Part, frozen=True):
    name: str = ""
    metadata: Metadata = Metadata()
    versions: tuple[_Version, ...] = ()


class _Discovery(Part, frozen=True):
    items: tuple[_Group, ...] = ()
    groups: tuple[_Group, ...] = ()


def served_apis(connection: Connection) -> tuple[str, ...]:
    """As GROUP/VERSION and GROUP/VERSION/KIND. None where the server does not say."""
    found: set[str] = set()
    for path in ("/api", "/apis"):
        with contextlib.suppress(ClusterError, msgspec.DecodeError, UnicodeDecodeError):
            reply = connection.request("GET", path, headers={"Accept": _ACCEPT}, attempts=2)
            found.update(_names(msgspec.json.decode(reply, type=_Discovery)))
    return tuple(sorted(found))


def _names(discovery: _Discovery) -> Iterator[str]:
    for group in (*discovery.items, *discovery.groups):
        for version in group.versions:
            api = f"{group.name or group.metadata.name}/{version.version}".removeprefix("/")
            yield api
            kinds = (resource.response_kind for resource in version.resources)
            yield from (f"{api}/{one.kind}" for one in kinds if one and one.kind)
