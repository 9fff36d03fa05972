"""A cluster's version and APIs, which charts may ask about."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Identity, Snapshot

_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})\.([0-9]{1,4})(?:[-+][\w.+-]+)?")


def kube_version(snapshot: Snapshot) -> str:
    """The server's. A dump has only its kubelets', which are never newer than the server."""
    if _VERSION.fullmatch(snapshot.identity.version):
        return snapshot.identity.version
    found = filter(None, (_VERSION.fullmatch(node.kubelet_version) for node in snapshot.nodes))
    newest = max(found, key=lambda match: tuple(map(int, match.groups())), default=None)
    return newest[0] if newest else ""


def with_dumped_apis(identity: Identity, catalog: Catalog) -> Identity:
    """Add the APIs that a dump shows: those it defines, and those of its custom resources."""
    shown = _apis_shown(item for _, item in catalog.others.values())
    return replace(identity, apis=tuple(sorted({*identity.apis, *shown})))


def _apis_shown(objects: Iterable[schema.Other]) -> Iterator[str]:
    for item in objects:
        if schema.api_group(item.api_version):
            yield from (item.api_version, f"{item.api_version}/{item.kind}")
        yield from apis_defined(item)


def apis_defined(item: schema.Other) -> Iterator[str]:
    """Each as Helm spells it: GROUP/VERSION, and GROUP/VERSION/KIND."""
    match item.kind, item.body.get("spec"):
        case "APIService", {"group": str(group), "version": str(version)}:
            yield f"{group}/{version}"
        case "CustomResourceDefinition", {
            "group": str(group),
            "names": {"kind": str(kind)},
            "versions": list(versions),
        }:
            for one in versions:
                if isinstance(one, dict) and one.get("served") and (name := one.get("name")):
                    yield from (f"{group}/{name}", f"{group}/{name}/{kind}")
