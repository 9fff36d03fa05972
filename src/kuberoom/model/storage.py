"""Claims, the volumes that they bind to, and the classes and drivers that make volumes."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from kuberoom.model.constraints import Labels, NodeTerm, Selector

ClaimKey = tuple[str, str]
"""A claim's namespace and name."""

Unbindable = Literal["no-claim", "no-class", "no-default-class", "no-volume"]


class Claim(Struct, frozen=True):
    """A PersistentVolumeClaim, or a template of one. `volume` is empty until it is bound.

    A `storage_class` of None asks for the default class, and an empty one for none. `exists` marks
    a claim that the cluster has.
    """

    volume: str = ""
    modes: frozenset[str] = frozenset()
    size: int = 0
    storage_class: str | None = None
    selector: Selector | None = None
    is_block: bool = False
    exists: bool = False

    @property
    def single_pod(self) -> bool:
        return "ReadWriteOncePod" in self.modes


class Volume(Struct, frozen=True, eq=False):
    """A PersistentVolume. `driver` is its CSI driver: empty if it has none, None if not known.

    `zones` are the zone and region labels that a node must match, if the node has any.
    """

    name: str
    affinity: tuple[NodeTerm, ...] | None = None
    zones: Selector = ()
    modes: frozenset[str] = frozenset()
    size: int = 0
    storage_class: str = ""
    labels: Labels = {}
    is_block: bool = False
    claim: ClaimKey | None = None
    is_available: bool = True
    driver: str | None = None


class StorageClass(Struct, frozen=True):
    """With `waits`, a claim is bound only once its pod has a node. `driver` is a CSI driver.

    One that `is_local` makes a folder on the pod's node.
    """

    name: str
    provisions: bool
    driver: str
    waits: bool
    topologies: tuple[NodeTerm, ...] | None = None
    is_local: bool = False


class Driver(Struct, frozen=True):
    """A CSIDriver. The defaults are those of a driver that has no such object."""

    attaches: bool = True
    reports_capacity: bool = False


class Capacity(Struct, frozen=True):
    """A CSIStorageCapacity: what is `free` for the nodes selected, and their `largest` volume."""

    storage_class: str
    nodes: Selector | None
    largest: int
    free: int | None


class Attachment(Struct, frozen=True):
    node: str
    driver: str
    volume: str


class Storage(Struct, frozen=True, eq=False):
    """`topology_keys` has, for each driver, the node labels that tie its volumes to some nodes."""

    claims: Mapping[ClaimKey, Claim] = {}
    volumes: Mapping[str, Volume] = {}
    classes: Mapping[str, StorageClass] = {}
    default_class: str = ""
    drivers: Mapping[str, Driver] = {}
    topology_keys: Mapping[str, tuple[str, ...]] = {}
    capacities: tuple[Capacity, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    # Seeds the order in which equal free volumes are handed out. At 0 they go by name.
    draw: int = 0

    def class_name(self, claim: Claim) -> str:
        return self.default_class if claim.storage_class is None else claim.storage_class


class Binding(Struct, frozen=True, eq=False):
    """How one claim gets its volume, as far as the input shows.

    It has a `volume` already, or takes one of the free `candidates`, or `made_by` provisions one
    where `capacities` allow, or it has a `problem`. With none of these it binds anywhere.

    `driver` is the CSI driver that serves it, and `attaches` is None where that is not known.
    A new volume is tied to its first node's values of `topology_keys`. `full_nodes` have no
    attachment to spare for it, and `unchecked` are the kinds that the answer lacked.
    """

    name: str
    claim: Claim = Claim()
    storage_class: str = ""
    volume: Volume | None = None
    candidates: tuple[Volume, ...] = ()
    made_by: StorageClass | None = None
    capacities: tuple[Selector, ...] | None = None
    problem: Unbindable | None = None
    driver: str = ""
    attaches: bool | None = None
    topology_keys: tuple[str, ...] = ()
    full_nodes: frozenset[str] = frozenset()
    unchecked: tuple[str, ...] = ()

    @property
    def one_node_only(self) -> bool:
        """ReadWriteOnce. It is the volume's modes that the attach controller goes by."""
        return ((self.volume and self.volume.modes) or self.claim.modes) == {"ReadWriteOnce"}


class VolumeSupply(Struct, frozen=True):
    """What nodes have of volumes, beyond their attach limits.

    `free` has the volumes behind each resource that counts free ones. `held` are the attachments,
    by node and driver, that no single pod is charged for.
    """

    free: Mapping[str, tuple[Volume, ...]] = {}
    held: Mapping[tuple[str, str], int] = {}
