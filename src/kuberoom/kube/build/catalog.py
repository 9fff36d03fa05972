"""The objects of one input, each once, with where it came from."""

import contextlib
from collections.abc import Iterable, Iterator
from sys import intern
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.findings.files import SkippedFile
from kuberoom.kube.build.pod_status import (
    Resize,
    claims_of,
    is_ready,
    read_status,
    scheduler_refusal,
)
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.redaction import HIDDEN
from kuberoom.model.pod import Trouble
from kuberoom.model.workload import Origin, WorkloadKey

Kind = TypeVar("Kind", bound=schema.ApiObject)
Note = Fact | SkippedFile

_encode = msgspec.msgpack.Encoder().encode
_UNREAD_VOLUME = pod_schema.Volume()


class ObjectsFrom(NamedTuple):
    """Objects that were read from one place, and what the reader noted there."""

    origin: Origin
    objects: Iterable[schema.Object]
    notes: tuple[Note, ...] = ()
    document: object = None  # With the fields that the schema drops, unless it was streamed.


class PodEntry(Struct, frozen=True, gc=False):
    """A pod in little memory: equal specs are one object, without the node and the claims.

    `metadata` has only the labels, annotations and owners, so that replicas can share it too.
    """

    origin: Origin
    metadata: pod_schema.Metadata
    spec: pod_schema.PodSpec
    version: str
    created: str
    deleted: str
    node: str
    phase: str
    claims: tuple[str, ...]
    troubles: tuple[Trouble, ...]
    resize: Resize | None
    started: str
    nominated: str
    ready: bool
    unschedulable: str


@contextlib.contextmanager
def located(origin: Origin, key: WorkloadKey, field: str = "") -> Iterator[None]:
    """Put the file, the object and the start of the field in front of an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {key}: {field}{error}") from None


class Catalog:
    """Of an object met twice, the higher resource version counts, else the later one."""

    def __init__(self, batches: Iterable[ObjectsFrom] = (), namespace: str | None = None) -> None:
        self.namespace = namespace or "default"
        self.pods: dict[tuple[str, str], PodEntry] = {}
        self.others: dict[tuple[str, WorkloadKey], tuple[Origin, schema.Other]] = {}
        self.described: dict[str, tuple[Origin, schema.DescribedNode]] = {}
        self.conflicts: dict[WorkloadKey, tuple[Origin, Origin]] = {}
        self.notes: list[Note] = []
        self.batches: list[ObjectsFrom] = []  # Kept of SOURCE only, since a cluster is large.
        # What charts give when they are rendered as an upgrade, where that differs.
        self.upgraded: list[ObjectsFrom] = []
        self._objects: dict[WorkloadKey, tuple[Origin, schema.ApiObject]] = {}
        self._specs: dict[bytes, pod_schema.PodSpec] = {}
        self._resizes: dict[bytes, Resize] = {}
        self._last_metadata = pod_schema.Metadata()
        self._last_spec = pod_schema.PodSpec()
        self._unnamed = 0
        for batch in batches:
            self.add(batch)

    def add(self, batch: ObjectsFrom) -> None:
        origin = batch.origin
        self.notes += batch.notes
        for item in batch.objects:
            if isinstance(item, schema.Pod):
                self._add_pod(origin, item)
            elif isinstance(item, schema.ApiObject):
                self._add_object(origin, item)
            elif isinstance(item, schema.Other):
                key = self._key(origin, item.kind, item.metadata, required=False)
                self.others[schema.api_group(item.api_version), key] = origin, item
            else:
                self.described[item.node.metadata.name] = origin, item

    def of(self, kind: type[Kind]) -> Iterator[tuple[Origin, WorkloadKey, Kind]]:
        for key, (origin, item) in self._objects.items():
            if isinstance(item, kind):
                yield origin, key, item

    def get(self, key: WorkloadKey) -> tuple[Origin, schema.ApiObject] | None:
        return self._objects.get(key)

    def kinds(self) -> set[str]:
        """The schema's kinds of which it has an object. Describe text has nodes and their pods."""
        kinds = {key.kind for key in self._objects}
        if self.described:
            kinds |= {"Node", "Pod"}
        return kinds | {"Pod"} if self.pods else kinds

    def namespaces(self) -> list[str]:
        keys = (*self._objects, *(key for _, key in self.others))
        return sorted({*(key.namespace for key in keys), *(name for name, _ in self.pods)} - {""})

    def __contains__(self, key: WorkloadKey) -> bool:
        return key in self._objects

    def __len__(self) -> int:
        return len(self.pods) + len(self.others) + len(self.described) + len(self._objects)

    def _key(
        self, origin: Origin, kind: str, metadata: pod_schema.Metadata, required: bool = True
    ) -> WorkloadKey:
        name = metadata.name
        if not name:
            if required and not metadata.generate_name:
                raise InputError(f"{origin}: a {kind} has no metadata.name")
            self._unnamed += 1
            name = f"{metadata.generate_name}{self._unnamed}"
        return WorkloadKey(kind, metadata.namespace or self.namespace, name)

    def _add_object(self, origin: Origin, item: schema.ApiObject) -> None:
        required = not isinstance(item, schema.KubeletSettings)
        key = self._key(origin, item.kind, item.metadata, required)
        key = key if item.namespaced else key._replace(namespace="")
        if known := self._objects.get(key):
            if key.kind == "Node" and HIDDEN in key.name and item != known[1]:
                raise InputError(f"{origin}: redaction has given several nodes the name {key.name}")
            if _is_older(item.metadata.resource_version, known[1].metadata.resource_version):
                return
            if item != known[1] and not item.metadata.resource_version:
                self.conflicts[key] = known[0], origin
        self._objects[key] = origin, item

    def _add_pod(self, origin: Origin, pod: schema.Pod) -> None:
        metadata, spec, status = pod.metadata, pod.spec, pod.status
        name = metadata.name or self._key(origin, "Pod", metadata).name
        key = intern(metadata.namespace or self.namespace), name
        if (known := self.pods.get(key)) and _is_older(metadata.resource_version, known.version):
            return
        troubles, resize = read_status(status)
        created, started = metadata.creation_timestamp or "", status.start_time or ""
        self.pods[key] = PodEntry(
            origin,
            self._shared_metadata(metadata),
            self._shared_spec(spec, metadata),
            metadata.resource_version,
            created,
            metadata.deletion_timestamp or "",
            intern(spec.node_name),
            intern(status.phase),
            claims_of(spec),
            troubles,
            resize and self._resizes.setdefault(_encode(resize), resize),
            # Most pods start in the second of their creation, and can share that text.
            created if started == created else started,
            status.nominated_node_name,
            is_ready(status, bool(spec.node_name)),
            "" if spec.node_name else scheduler_refusal(status),
        )

    def _shared_metadata(self, metadata: pod_schema.Metadata) -> pod_schema.Metadata:
        """Lists are sorted by name, so a replica follows its siblings."""
        last = self._last_metadata
        if (
            metadata.labels != last.labels
            or metadata.annotations != last.annotations
            or metadata.owner_references != last.owner_references
        ):
            self._last_metadata = pod_schema.Metadata(
                labels=metadata.labels,
                annotations=metadata.annotations,
                owner_references=metadata.owner_references,
            )
        return self._last_metadata

    def _shared_spec(
        self, spec: pod_schema.PodSpec, metadata: pod_schema.Metadata
    ) -> pod_schema.PodSpec:
        # Of any other volume only its type is read, which replicas have in common.
        volumes = [
            volume
            for volume in spec.volumes
            if volume != _UNREAD_VOLUME and not (volume.persistent_volume_claim or volume.ephemeral)
        ]
        shared = replace(spec, node_name="", volumes=tuple(volumes))
        if not (metadata.owner_references or metadata.resource_version):
            shared = replace(shared, volumes=spec.volumes)  # A manifest, for admission to look at.
        if spec.affinity and spec.node_name and _owned_by_daemon_set(metadata):
            # The controller pins each pod to its node, which would make every spec differ.
            unpinned = replace(spec.affinity, node_affinity=pod_schema.NodeAffinity())
            shared = replace(shared, affinity=unpinned)
        if shared != self._last_spec:
            self._last_spec = self._specs.setdefault(_encode(shared), shared)
        return self._last_spec


def _owned_by_daemon_set(metadata: pod_schema.Metadata) -> bool:
    return any(owner.kind == "DaemonSet" for owner in metadata.owner_references)


def _is_older(version: str, other: str) -> bool:
    return (len(version), version) < (len(other), other)
