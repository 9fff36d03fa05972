"""Listing what a question needs from a live cluster."""

import contextlib
import re
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from kuberoom.clients.kubernetes.connection import Connection
from kuberoom.clients.kubernetes.discovery import served_apis
from kuberoom.clients.kubernetes.errors import ClusterError, ForbiddenError, NotFoundError
from kuberoom.clients.kubernetes.kubelets import from_kubelets
from kuberoom.clients.kubernetes.pages import list_objects, list_path
from kuberoom.clients.threads import concurrently_with_progress
from kuberoom.errors import InputError
from kuberoom.formats import autoscaler_status as status
from kuberoom.kube.build.listing import Listing, MissingList, Scope, in_stable_order
from kuberoom.kube.schema import objects as schema
from kuberoom.model.progress import Progress

_ALWAYS_SERVED = ("nodes", "pods")
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class _Listed(NamedTuple):
    objects: list[schema.Object]
    missing: MissingList | None = None


def survey(
    connection: Connection, scope: Scope, namespace: str | None, progress: Progress
) -> Listing:
    """A list that is refused becomes `missing`. Any other failure is an error."""
    own = tuple(sorted({namespace or connection.namespace or "default", *scope.namespaces}))
    if odd := [name for name in own if not _NAMESPACE.fullmatch(name)]:
        raise InputError(f"{odd[0]!r} is not the name of a namespace")

    def read(name: str, progress: Progress) -> _Listed:
        listed = _read(connection, name, scope.namespaces_of(name, namespace), own, progress)
        # Here the kubelets are asked while the pods are still being listed.
        if nodes := [item for item in listed.objects if isinstance(item, schema.Node)]:
            listed.objects.extend(from_kubelets(connection, nodes, scope, progress))
        if name == "nodepools":
            listed.objects.extend(_autoscaler_status(connection))
        return listed

    lists = concurrently_with_progress(read, scope.resources, "Listing kinds", progress)
    missing = tuple(sorted((entry for _, entry in lists if entry), key=lambda e: e.resource))
    if sum(entry.cause == "not-served" for entry in missing) == len(_ALWAYS_SERVED):
        raise ClusterError(f"{connection}: 404 for nodes and for pods; is it an API server?")
    objects = [item for listed in lists for item in listed.objects]
    identity = replace(connection.identity, apis=served_apis(connection))
    return Listing(in_stable_order(objects), frozenset(scope.resources), identity, missing)


def _autoscaler_status(connection: Connection) -> list[schema.Object]:
    """The only ConfigMap that is ever read, and by its name."""
    path = f"/api/v1/namespaces/{status.NAMESPACE}/configmaps/{status.NAME}"
    try:
        return [status.read_status(connection.get_json(path, {}, _decode_object))]
    except NotFoundError:
        return []
    except ForbiddenError:
        return [schema.AutoscalerStatus(metadata=status.METADATA, problem="forbidden")]


def _read(
    connection: Connection,
    name: str,
    namespaces: tuple[str, ...] | None,
    own: tuple[str, ...],
    progress: Progress,
) -> _Listed:
    """Where the whole cluster is refused, the user's `own` namespaces may still be allowed."""
    if namespaces is None:
        try:
            return _Listed(_list(connection, name, "", progress))
        except NotFoundError:
            return _Listed([], MissingList(name, "not-served") if name in _ALWAYS_SERVED else None)
        except ForbiddenError:
            if not schema.RESOURCES[name].namespaced:
                return _Listed([], MissingList(name, "forbidden"))
    objects, read_in = [], []
    for namespace in namespaces or own:
        with contextlib.suppress(ForbiddenError):
            with contextlib.suppress(NotFoundError):
                objects += _list(connection, name, namespace, progress)
            read_in.append(namespace)
    refused = tuple(read_in) != namespaces
    return _Listed(
        objects, MissingList(name, "forbidden" if refused else "not-asked", tuple(read_in))
    )


def _list(
    connection: Connection, name: str, namespace: str, progress: Progress
) -> list[schema.Object]:
    kind = schema.RESOURCES[name]

    def counted(done: int, total: int | None) -> None:
        if name in _ALWAYS_SERVED or done != total:
            progress(name, done, total)

    def listed(version: str) -> list[schema.Object]:
        return list_objects(connection, list_path(name, namespace, version), kind, counted)

    for version in kind.versions[:-1]:
        with contextlib.suppress(NotFoundError):
            return listed(version)
    return listed(kind.versions[-1])
