"""The `[topology]` and `[envelope]` settings."""

from typing import Literal

from msgspec.structs import force_setattr

from kuberoom.errors import InputError
from kuberoom.model.resources import Resources, check_unit
from kuberoom.model.settings import Bytes, Section
from kuberoom.quantity import GI

Anchor = Literal["largest", "every"]

DEFAULT_OVERHEAD = Resources(cpu=1000, memory=3 * GI)
DEFAULT_FLOOR = Resources(cpu=1000, memory=2 * GI)
_MOST_NODES = 1000


class TopologySettings(Section, frozen=True):
    """`vm_reserve` is the memory that the VM itself needs, and `nodes` the count wanted."""

    vm_reserve: Bytes = Bytes(GI)
    nodes: int = 1

    def __post_init__(self) -> None:
        check_unit("vm_reserve", self.vm_reserve)
        if not 1 <= self.nodes <= _MOST_NODES:
            raise InputError(f"nodes must be from 1 to {_MOST_NODES}, not {self.nodes}")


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
        if self.floor is not DEFAULT_FLOOR:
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

    @property
    def node_minimum(self) -> Resources:
        """The smallest node that runs the smallest job, as far as the settings alone say."""
        if self.overhead is not None:
            return self.overhead + self.floor
        return Resources.total([*(self.parts.values() or [DEFAULT_OVERHEAD]), self.floor])
