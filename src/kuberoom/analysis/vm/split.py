"""How one VM is divided among nodes."""

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.findings.machines import gib_to_give
from kuberoom.model.resources import Resources
from kuberoom.quantity import GI, KI, round_down, round_up

# k3d writes MemTotal as bytes // 1000, and the kubelet reads that figure as KiB.
_K3D_BYTES_PER_KB = 1000


class VmSplit(Struct, frozen=True):
    """A VM, the memory that it keeps for itself, the nodes wanted, and the least a node needs."""

    vm: Resources
    vm_reserve: int
    wanted: int
    minimum: Resources

    @property
    def usable(self) -> int:
        return max(0, self.vm.memory - self.vm_reserve)

    @property
    def nodes(self) -> int:
        return max(1, min(self.wanted, self.usable // max(1, self.minimum.memory)))

    @property
    def cap(self) -> int:
        return self.usable // self.nodes

    @property
    def viable(self) -> bool:
        return self.usable >= self.minimum.memory and self.vm.cpu >= self.minimum.cpu

    @property
    def share(self) -> Resources:
        """What each node owns. Memory is in whole KiB, the finest that a capped node reports."""
        return Resources(cpu=self.vm.cpu // self.nodes, memory=round_down(self.cap, KI))

    @property
    def k3d_limit(self) -> int:
        """The limit in bytes that makes a k3d node report its share."""
        return self.share.memory // KI * _K3D_BYTES_PER_KB

    def withheld(self, *, capped: bool) -> Resources:
        """What a node reports but does not own: the others' shares and the VM reserve.

        A capped node reports only its own memory, so the VM reserve is not charged again.
        """
        surplus = self.vm.only("cpu", "memory") - self.share
        return (surplus.only("cpu") if capped else surplus).positive()

    def vm_for(self, nodes: int, node: Resources) -> Resources:
        """The smallest VM that gives so many nodes this share each."""
        memory = round_up(node.memory, KI) * nodes + self.vm_reserve
        return Resources(cpu=node.cpu * nodes, memory=memory)

    def advised_vm(self, nodes: int, node: Resources) -> Resources:
        """The same for at least so many: a larger VM may be split further, and must suit that."""
        while True:
            needed = self.vm_for(nodes, node)
            largest = max(gib_to_give(needed.memory) * GI, self.vm.memory)
            hosted = replace(self, vm=Resources(memory=largest)).nodes
            if hosted <= nodes:
                return needed
            nodes = hosted
