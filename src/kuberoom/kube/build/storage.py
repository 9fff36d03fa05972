"""Reading claims, volumes, storage classes and what CSI drivers report."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog, located
from kuberoom.kube.rules.constraints import read_node_terms, read_selector
from kuberoom.kube.rules.volumes import ZONE_LABELS
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.storage import VolumeSpec
from kuberoom.model.constraints import NodeTerm, Requirement
from kuberoom.model.storage import (
    Attachment,
    Capacity,
    Claim,
    ClaimKey,
    Driver,
    Storage,
    StorageClass,
    Volume,
)
from kuberoom.quantity import Scalar, parse_amount

_OLD_CLASS = "volume.beta.kubernetes.io/storage-class"
_IS_DEFAULT = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)
_FOLDER_PROVISIONERS = {"rancher.io/local-path", "openebs.io/local", "microk8s.io/hostpath"}
# The built-in disks, by their field in a volume and their provisioner, are served by CSI drivers.
_MIGRATED = (
    ("aws_elastic_block_store", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
    ("azure_disk", "kubernetes.io/azure-disk", "disk.csi.azure.com"),
    ("cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"),
    ("gce_persistent_disk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
    ("vsphere_volume", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"),
)


def read_storage(catalog: Catalog, cluster: Storage | None) -> Storage:
    """The catalog's own, laid over that of the cluster that it would be applied to, if any."""
    base = cluster or Storage()
    claims = {key: replace(claim, exists=cluster is None) for key, claim in _claims(catalog)}
    drivers = {
        key.name: Driver(item.spec.attach_required, item.spec.storage_capacity)
        for _, key, item in catalog.of(schema.CSIDriver)
    }
    keys = {
        driver.name: driver.topology_keys
        for _, _, item in catalog.of(schema.CSINode)
        for driver in item.spec.drivers or ()
        if driver.topology_keys
    }
    attachments = (
        Attachment(item.spec.node_name, item.spec.attacher, item.spec.source.persistent_volume_name)
        for _, _, item in catalog.of(schema.VolumeAttachment)
    )
    return Storage(
        # Applying a claim or a volume again does not unbind it.
        claims={**claims, **base.claims},
        volumes={**dict(_volumes(catalog)), **base.volumes},
        classes={**base.classes, **dict(_classes(catalog))},
        default_class=_default_class(catalog) or base.default_class,
        drivers={**base.drivers, **drivers},
        topology_keys={**keys, **base.topology_keys},
        # Drivers write these about their own nodes, so they cannot be applied to others.
        capacities=cluster.capacities if cluster else tuple(_capacities(catalog)),
        attachments=cluster.attachments if cluster else tuple(attachments),
    )


def read_claim(metadata: pod_schema.Metadata, spec: pod_schema.ClaimSpec) -> Claim:
    return Claim(
        spec.volume_name,
        frozenset(spec.access_modes),
        _size(spec.resources.requests.get("storage"), "resources.requests.storage"),
        metadata.annotations.get(_OLD_CLASS, spec.storage_class_name),
        read_selector(spec.selector) or None,
        spec.volume_mode == "Block",
    )


def attach_limits(catalog: Catalog) -> dict[str, Mapping[str, int]]:
    """For each node, the most volumes that each driver attaches to it."""
    return {
        key.name: {
            driver.name: driver.allocatable.count
            for driver in item.spec.drivers or ()
            if driver.allocatable.count is not None
        }
        for _, key, item in catalog.of(schema.CSINode)
    }


def _size(value: Scalar, field: str) -> int:
    try:
        return parse_amount("storage", value)
    except InputError as error:
        raise InputError(f"{field}: {error}") from None


def _claims(catalog: Catalog) -> Iterator[tuple[ClaimKey, Claim]]:
    for origin, key, item in catalog.of(schema.PersistentVolumeClaim):
        with located(origin, key, "spec."):
            claim = read_claim(item.metadata, item.spec)
        yield (key.namespace, key.name), claim


def _volumes(catalog: Catalog) -> Iterator[tuple[str, Volume]]:
    for origin, key, item in catalog.of(schema.PersistentVolume):
        spec, labels, owner = item.spec, item.metadata.labels, item.spec.claim_ref
        # A volume in several zones lists them in one label.
        zones = (
            Requirement(k, "In", tuple(labels[k].split("__"))) for k in ZONE_LABELS if k in labels
        )
        with located(origin, key, "spec."):
            volume = Volume(
                key.name,
                read_node_terms(spec.node_affinity.required),
                tuple(zones),
                frozenset(spec.access_modes),
                _size(spec.capacity.get("storage"), "capacity.storage"),
                item.metadata.annotations.get(_OLD_CLASS, spec.storage_class_name),
                labels,
                spec.volume_mode == "Block",
                (owner.namespace, owner.name) if owner else None,
                item.status.phase in {"", "Available"} and not item.metadata.deletion_timestamp,
                _driver(spec),
            )
        yield key.name, volume


def _driver(spec: VolumeSpec) -> str | None:
    if spec.csi:
        return spec.csi.driver
    if spec.host_path or spec.local or spec.nfs:
        return ""
    return next((driver for field, _, driver in _MIGRATED if getattr(spec, field)), None)


def _classes(catalog: Catalog) -> Iterator[tuple[str, StorageClass]]:
    migrated = {provisioner: driver for _, provisioner, driver in _MIGRATED}
    for origin, key, item in catalog.of(schema.StorageClass):
        if item.volume_binding_mode not in {"", "Immediate", "WaitForFirstConsumer"}:
            raise InputError(
                f"{origin}: {key}: volumeBindingMode: must be Immediate or WaitForFirstConsumer"
            )
        terms = tuple(
            NodeTerm(tuple(Requirement(e.key, "In", e.values) for e in t.match_label_expressions))
            for t in item.allowed_topologies
        )
        # A CSI driver's name cannot have a slash, and other provisioners' names do.
        driver = migrated.get(item.provisioner, item.provisioner)
        provisions = item.provisioner not in {"", "kubernetes.io/no-provisioner"}
        waits = item.volume_binding_mode == "WaitForFirstConsumer"
        driver = "" if "/" in driver else driver
        local = waits and item.provisioner in _FOLDER_PROVISIONERS
        yield key.name, StorageClass(key.name, provisions, driver, waits, terms or None, local)


def _default_class(catalog: Catalog) -> str:
    """Of several, the newest, and then the first by name."""
    marked = sorted(
        (key.name, item.metadata.creation_timestamp or "")
        for _, key, item in catalog.of(schema.StorageClass)
        if any(item.metadata.annotations.get(mark) == "true" for mark in _IS_DEFAULT)
    )
    return max(marked, key=lambda pair: pair[1])[0] if marked else ""


def _capacities(catalog: Catalog) -> Iterator[Capacity]:
    for origin, key, item in catalog.of(schema.CSIStorageCapacity):
        with located(origin, key):
            free = None if item.capacity is None else _size(item.capacity, "capacity")
            most = item.maximum_volume_size
            largest = (free or 0) if most is None else _size(most, "maximumVolumeSize")
            nodes = read_selector(item.node_topology)
        yield Capacity(item.storage_class_name, nodes, largest, free)
