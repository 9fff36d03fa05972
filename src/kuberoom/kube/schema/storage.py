"""The parts of volumes, their classes and their drivers that we compute from."""

from kuberoom.kube.schema.pod import Count, NodeSelector, Part, Quantities


class VolumeAffinity(Part, frozen=True):
    required: NodeSelector | None = None


class ClaimName(Part, frozen=True):
    namespace: str = ""
    name: str = ""


class CsiSource(Part, frozen=True):
    driver: str = ""


class VolumeSpec(Part, frozen=True):
    node_affinity: VolumeAffinity = VolumeAffinity()
    capacity: Quantities = {}
    access_modes: tuple[str, ...] = ()
    storage_class_name: str = ""
    volume_mode: str = "Filesystem"
    claim_ref: ClaimName | None = None
    csi: CsiSource | None = None
    aws_elastic_block_store: Part | None = None
    azure_disk: Part | None = None
    cinder: Part | None = None
    gce_persistent_disk: Part | None = None
    vsphere_volume: Part | None = None
    host_path: Part | None = None
    local: Part | None = None
    nfs: Part | None = None


class VolumeStatus(Part, frozen=True):
    phase: str = ""


class TopologyLabel(Part, frozen=True):
    key: str
    values: tuple[str, ...] = ()


class TopologyTerm(Part, frozen=True):
    match_label_expressions: tuple[TopologyLabel, ...] = ()


class DriverSpec(Part, frozen=True):
    attach_required: bool = True
    storage_capacity: bool = False


class AttachLimit(Part, frozen=True):
    count: Count | None = None


class NodeDriver(Part, frozen=True):
    name: str
    topology_keys: tuple[str, ...] | None = None
    allocatable: AttachLimit = AttachLimit()


class NodeDrivers(Part, frozen=True):
    drivers: tuple[NodeDriver, ...] | None = None


class AttachedVolume(Part, frozen=True):
    persistent_volume_name: str = ""


class AttachmentSpec(Part, frozen=True):
    attacher: str = ""
    node_name: str = ""
    source: AttachedVolume = AttachedVolume()
