"""Findings about a VM or machine that nodes share, and where to make a VM larger."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.quantity import GI, describe_amount, divide_up, format_amount

# A guest's kernel keeps some of what it is given: 8 GiB in Docker Desktop reports 7.75.
_REPORTED_PERCENT = 95


def gib_to_give(reported: int) -> int:
    return divide_up(reported * 100, _REPORTED_PERCENT * GI)


def resize_advice(needed: Resources, present: Resources) -> str:
    """The settings to type, in whole units, for what the `present` VM has too little of."""
    settings = []
    if needed.cpu > present.cpu:
        cpus = divide_up(needed.cpu, 1000)
        settings.append((f"{cpus} CPU", f"processors={cpus}", f"--cpu {cpus}", f"--cpus {cpus}"))
    if needed.memory > present.memory:
        size = gib_to_give(needed.memory)
        amount = f"{size} GiB (its kernel keeps a little)"
        settings.append((amount, f"memory={size}GB", f"--memory {size}", f"--memory {size * 1024}"))
    if not settings:
        return ""
    amounts, wsl, colima, podman = zip(*settings, strict=True)
    return (
        f"Give the VM at least {' and '.join(amounts)}. Docker Desktop: Settings > Resources. "
        f"WSL2: {' and '.join(wsl)} under [wsl2] in %UserProfile%\\.wslconfig, then wsl --shutdown."
        f" Colima: colima stop, then colima start {' '.join(colima)}."
        f" Podman: podman machine set {' '.join(podman)}."
    )


class ReportedSize(NamedTuple):
    """What the nodes report between them, and what the machine has: at least, unless `certain`."""

    resource: str
    reported: int
    real: int
    certain: bool
    source: str


def _multiple(size: ReportedSize) -> str:
    name, reported, real, certain, source = size
    times, machine = f"{round(reported / max(1, real), 2):g}x", format_amount(name, real)
    against = f"{times} its {machine}" if certain else f"{times} the {machine} it surely has"
    return f"{describe_amount(name, reported)}, {against}" + f" ({source})" * bool(source)


class VmTooSmall(Fact, frozen=True):
    code = "vm-too-small"
    severity = "error"

    vm: Resources
    needed: Resources
    node: Resources
    vm_reserve: int
    advised: Resources

    def words(self) -> Words:
        return Words(
            "VM",
            f"It has {self.vm} and needs {self.needed}: a node of {self.node} with its "
            f"reservations, and {Resources(memory=self.vm_reserve)} for the VM itself.",
            resize_advice(self.advised, self.vm),
        )


class FewerNodes(Fact, frozen=True):
    """`flag` is the one that makes the node minimum smaller."""

    code = "fewer-nodes"

    nodes: int
    wanted: int
    vm: Resources
    needed: Resources
    flag: str

    def words(self) -> Words:
        return Words(
            "VM",
            f"It hosts {self.nodes} of the {self.wanted} nodes wanted, and these figures hold "
            f"only for {self.nodes}. All of them need a VM with "
            f"{self.needed}.",
            f"{resize_advice(self.needed, self.vm)} Or accept smaller nodes with {self.flag}.",
        )


class NodeBelowMinimum(Fact, frozen=True):
    code = "node-below-minimum"

    nodes: int
    allocatable: Resources
    minimum: Resources

    def words(self) -> Words:
        return Words(
            "VM",
            f"Under its reservations a node offers {self.allocatable}, and the minimum is "
            f"{self.minimum}.",
            "Use fewer nodes, or a larger VM." if self.nodes > 1 else "Use a larger VM.",
        )


class CpuShared(Fact, frozen=True):
    code = "cpu-shared"
    severity = "info"

    nodes: int
    vm_cpu: int

    def words(self) -> Words:
        return Words(
            "VM",
            f"CPU cannot be capped: {plural(self.nodes, 'node')} report "
            f"{Resources(cpu=self.vm_cpu * self.nodes)} between them.",
            "Apply the reservations, which keep allocatable within the VM.",
        )


class SharedMachine(Fact, frozen=True):
    """`overstated` has each resource with more allocatable than exists, and if that is certain."""

    code = "shared-machine"

    nodes: Sequence[str]
    sizes: Sequence[ReportedSize]
    overstated: Mapping[str, bool]

    def words(self) -> Words:
        sizes = ", and ".join(map(_multiple, self.sizes))
        note, remedy = (
            "",
            "`kuberoom topology` gives the reservations that make allocatable match it.",
        )
        if not self.overstated:
            note, remedy = " Their allocatable adds up to no more than it has.", "Nothing to do."
        elif not all(self.overstated.values()):
            note = " Node objects do not show whether they are capped."
            remedy = f"Give the machine's size with --vm. {remedy}"
        return Words(
            some(self.nodes),
            f"These {plural(len(self.nodes), 'node')} share one machine. They report "
            f"{sizes}.{note}",
            remedy,
        )


class MachineOvercommitted(Fact, frozen=True):
    code = "machine-overcommitted"

    nodes: Sequence[str]
    requested: Resources
    allocatable: Resources

    def words(self) -> Words:
        return Words(
            some(self.nodes),
            f"Their pods request {self.requested}, and the machine has {self.allocatable} for "
            "them.",
            "Remove pods, or enlarge the machine.",
        )


class VmUnused(Fact, frozen=True):
    code = "vm-unused"

    def words(self) -> Words:
        return Words(
            "--vm",
            "Each node has a boot ID of its own, so none shares a machine and --vm has no effect.",
            "Leave it out.",
        )
