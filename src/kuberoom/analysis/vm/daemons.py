"""What a node keeps from pods for its own daemons."""

from msgspec import Struct

from kuberoom.kube.kubelet.allocatable import Waterfall
from kuberoom.model.report import Basis
from kuberoom.model.resources import NOTHING, Resources


class Daemons(Struct, frozen=True):
    """One platform's reservation, with the VM reserve held apart so that it is charged once.

    `vm_part` is what `systemReserved` would add for the VM if nothing else took it off.
    `whole_machine` marks a platform whose node is the machine itself, with no VM around it.
    """

    platform: str = ""
    kube_reserved: Resources = NOTHING
    system_reserved: Resources = NOTHING
    eviction_hard: Resources = NOTHING
    vm_part: int = 0
    whole_machine: bool = False
    basis: Basis = "measured"
    threshold_basis: Basis = "assumed"

    @property
    def total(self) -> Resources:
        return self.on(NOTHING).withheld

    def on(self, capacity: Resources, withheld: Resources = NOTHING) -> Waterfall:
        """A node of this capacity, whose `systemReserved` also holds back `withheld`."""
        system = (self.system_reserved + withheld).positive()
        return Waterfall(capacity, self.kube_reserved, system, self.eviction_hard)
