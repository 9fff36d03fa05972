"""The objects of one input, each once, with where it came from."""

from collections.abc import Iterable, Iterator
from sys import intern
from typing import NamedTuple, TypeVar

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
from kuberoom.kube.build.shared import Shared
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.redaction import HIDDEN
from kuberoom.model.pod import Trouble
from kuberoom.model.workload import Origin, WorkloadKey

Kind = TypeVar("Kind", bound=schema.ApiObject)
Note = Fact | SkippedFile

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


class located(Struct, gc=False):  # noqa: N801
    """Put the file, the object and the start of the field in front of an error."""

    origin: Origin
    key: WorkloadKey
    field: str = ""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self.origin}: {self.key}: {self.field}{error}") from None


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
        self._kinds: set[type[schema.ApiObject]] = set()
        self._specs: Shared[pod_schema.PodSpec] = Shared()
        self._resizes: Shared[Resize] = Shared()
        self._last_metadata = pod_schema.Metadata()
        self._last_volumes = _volumes(pod_schema.PodSpec())
        self._unnamed = 0
        for batch in batches:
            self.add(batch)

    def add(self, batch: ObjectsFrom) -> None:
        origin = batch.origin
        self.notes += batch.notes
        for item in batch.objects:
            if type(item) is schema.Pod:
                self._add_pod(origin, item)
            elif isinstance(item, schema.ApiObject):
                self._add_object(origin, item)
            elif isinstance(item, schema.Other):
                key = self._key(origin, item.kind, item.metadata, required=False)
                self.others[schema.api_group(item.api_version), key] = origin, item
            else:
                self.described[item.node.metadata.name] = origin, item

    def of(self, kind: type[Kind]) -> Iterator[tuple[Origin, WorkloadKey, Kind]]:
        wanted = {present for present in self._kinds if issubclass(present, kind)}
        for key, (origin, item) in self._objects.items() if wanted else ():
            if type(item) in wanted:
                yield origin, key, item  # type: ignore[misc]

    def get(self, key: WorkloadKey) -> tuple[Origin, schema.ApiObject] | None:
        return self._objects.get(key)

    def kinds(self) -> set[str]:
        """The schema's kinds of which it has an object. Describe text has nodes and their pods."""
        kinds = {kind.__name__ for kind in self._kinds}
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
        if isinstance(item, schema.Controller | schema.Job):
            # A Deployment's generations mostly differ in what we do not read, such as the image.
            template = replace(item.spec.template, spec=self._specs.one(item.spec.template.spec))
            item = replace(item, spec=replace(item.spec, template=template))
        self._kinds.add(type(item))
        self._objects[key] = origin, item

    def _add_pod(self, origin: Origin, pod: schema.Pod) -> None:
        metadata, spec, status = pod.metadata, pod.spec, pod.status
        name = metadata.name or self._key(origin, "Pod", metadata).name
        key = intern(metadata.namespace or self.namespace), name
        if (known := self.pods.get(key)) and _is_older(metadata.resource_version, known.version):
            return
        troubles, resize = read_status(status)
        created, started = metadata.creation_timestamp or "", status.start_time or ""
        if spec.volumes != self._last_volumes.stated:
            self._last_volumes = _volumes(spec)
        self.pods[key] = PodEntry(
            origin,
            self._shared_metadata(metadata),
            self._specs.one(_common_spec(pod, self._last_volumes)),
            metadata.resource_version,
            created,
            metadata.deletion_timestamp or "",
            intern(spec.node_name),
            intern(status.phase),
            self._last_volumes.claims,
            troubles,
            resize and self._resizes.one(resize),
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


class _Volumes(NamedTuple):
    stated: tuple[pod_schema.Volume, ...]
    common: tuple[pod_schema.Volume, ...]
    claims: tuple[str, ...]


def _volumes(spec: pod_schema.PodSpec) -> _Volumes:
    # Of any volume but a claim only its type is read, which replicas have in common.
    common = [
        volume
        for volume in spec.volumes
        if volume != _UNREAD_VOLUME and not (volume.persistent_volume_claim or volume.ephemeral)
    ]
    return _Volumes(spec.volumes, tuple(common), claims_of(spec))


def _common_spec(pod: schema.Pod, volumes: _Volumes) -> pod_schema.PodSpec:
    """The spec without what differs between replicas."""
    spec, metadata = pod.spec, pod.metadata
    # A manifest keeps its volumes, for admission to look at.
    is_stored = metadata.owner_references or metadata.resource_version
    common = replace(spec, node_name="", volumes=volumes.common if is_stored else spec.volumes)
    if spec.affinity and spec.node_name and _owned_by_daemon_set(metadata):
        # The controller pins each pod to its node, which would make every spec differ.
        unpinned = replace(spec.affinity, node_affinity=pod_schema.NodeAffinity())
        return replace(common, affinity=unpinned)
    return common


def _owned_by_daemon_set(metadata: pod_schema.Metadata) -> bool:
    return any(owner.kind == "DaemonSet" for owner in metadata.owner_references)


def _is_older(version: str, other: str) -> bool:
    return (len(version), version) < (len(other), other)
