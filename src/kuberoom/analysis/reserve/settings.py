"""The `[reserve]` settings."""

from typing import Literal, get_args

from kuberoom.errors import InputError
from kuberoom.model.resources import NOTHING, Resources, check_unit
from kuberoom.model.settings import Bytes, Millicores, Section
from kuberoom.quantity import MI

NodeType = Literal["container", "capped", "machine"]
"""A container that sees its whole host, a container with a memory cap, or the machine itself."""

_DECLARABLE = ("cpu", "memory", "ephemeral-storage")


def check_node_type(node_type: str | None) -> None:
    if node_type not in (None, *get_args(NodeType)):
        raise InputError(f"node_type {node_type!r} is not one of {', '.join(get_args(NodeType))}")


class Declared(Section, frozen=True):
    """Values that stand in for derived ones, or add to them."""

    kube_reserved: Resources = NOTHING
    system_reserved: Resources = NOTHING
    eviction_memory: Bytes | None = None
    node_type: NodeType | None = None

    def __post_init__(self) -> None:
        for name in (*self.kube_reserved, *self.system_reserved):
            if name not in _DECLARABLE:
                raise InputError(f"{name} cannot be reserved; use {', '.join(_DECLARABLE)}")
        check_unit("kube_reserved", self.kube_reserved.memory)
        check_unit("system_reserved", self.system_reserved.memory)
        check_unit("eviction_memory", self.eviction_memory or 0)
        check_node_type(self.node_type)
        if self.eviction_memory == 0:
            raise InputError("eviction_memory must be above 0, or the kubelet does not start")


class PlatformSettings(Declared, frozen=True):
    """`records` may be sample CSV here, since the table's name labels it."""

    records: tuple[str, ...] = ()


class ReserveSettings(Declared, frozen=True):
    """`records` are paths or glob patterns, relative to the settings file."""

    records: tuple[str, ...] = ()
    platform: dict[str, PlatformSettings] = {}
    memory_factor: float = 1.25
    memory_step: Bytes = Bytes(32 * MI)
    cpu_factor: float = 1.5
    cpu_step: Millicores = Millicores(50)
    cpu_percentile: float = 95
    eviction_percent: float = 5
    eviction_floor: Bytes = Bytes(100 * MI)
    min_samples: int = 5
    kube_cgroup: str = ""
    system_cgroup: str = ""
    enforce_cpu_only: bool = False

    @property
    def has_records(self) -> bool:
        return bool(self.records) or any(table.records for table in self.platform.values())

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("memory_factor", "cpu_factor"):
            if not 1 <= getattr(self, name) <= 100:
                raise InputError(f"{name} must be between 1 and 100")
        for name in ("cpu_percentile", "eviction_percent"):
            if not 0 < getattr(self, name) <= 100:
                raise InputError(f"{name} must be above 0 and at most 100")
        for name in ("memory_step", "cpu_step", "eviction_floor", "min_samples"):
            if getattr(self, name) <= 0:
                raise InputError(f"{name} must be above 0")
