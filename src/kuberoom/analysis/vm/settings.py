"""The `[topology]` and `[envelope]` settings."""

from typing import Literal

from msgspec.structs import force_setattr

from kuberoom.errors import InputError
from kuberoom.model.resources import Resources
from kuberoom.model.settings import Bytes, Section
from kuberoom.quantity import GI, MI

Anchor = Literal["largest", "every"]

DEFAULT_OVERHEAD = Resources(cpu=1000, memory=3 * GI)
DEFAULT_FLOOR = Resources(cpu=1000, memory=2 * GI)
MAX_NODES = 1000


def check_unit(name: str, memory: int) -> None:
    if 0 < memory < MI:
        raise InputError(f"{name}: {memory}B of memory is under 1Mi; add a unit, Mi or Gi")


class TopologySettings(Section, frozen=True):
    """`vm_reserve` is the memory that the VM itself needs, and `nodes` the count wanted."""

    vm_reserve: Bytes = Bytes(GI)
    nodes: int = 1

    def __post_init__(self) -> None:
        check_unit("vm_reserve", self.vm_reserve)
        if not 1 <= self.nodes <= MAX_NODES:
            raise InputError(f"nodes must be from 1 to {MAX_NODES}, not {self.nodes}")


class EnvelopeSettings(Section, frozen=True):
    """`overhead` is all that runs beside the job; None means that the user declared none.

    `control_plane` and `add_ons` are parts of an overhead that is computed instead.
    """

    overhead: Resources | None = None
    floor: Resources = DEFAULT_FLOOR
    anchor: Anchor = "largest"
    whole_cpus: bool = False
    control_plane: Resources | None = None
    add_ons: dict[str, Resources] = {}
    whole_gib: bool = False

    def __post_init__(self) -> None:
        if self.overhead is not None and not {"cpu", "memory"} <= self.overhead.keys():
            raise InputError("overhead must give both cpu and memory; write 0 for none")
        force_setattr(self, "floor", Resources({**DEFAULT_FLOOR, **self.floor}))
        for name, size in {"overhead": self.overhead, "floor": self.floor, **self.parts}.items():
            check_unit(name, size.memory if size else 0)
        if self.overhead is not None and self.parts:
            raise InputError(
                "overhead is the whole of it, so control_plane and add_ons would be charged "
                "twice; keep one or the other"
            )

    @property
    def parts(self) -> dict[str, Resources]:
        """The declared parts of a computed overhead, by label."""
        plane = {} if self.control_plane is None else {"control plane": self.control_plane}
        return plane | {f"add-on {name}": requests for name, requests in self.add_ons.items()}


def standing_overhead(settings: EnvelopeSettings) -> Resources:
    """The overhead as far as settings alone give it: declared, summed from parts, or assumed."""
    if settings.overhead is not None:
        return settings.overhead
    return Resources.total(settings.parts.values()) if settings.parts else DEFAULT_OVERHEAD


def node_minimum(settings: EnvelopeSettings) -> Resources:
    """The smallest node that runs the smallest job: overhead plus floor."""
    return standing_overhead(settings) + settings.floor
