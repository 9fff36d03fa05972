"""Findings about the room that is left for one job."""

from collections.abc import Sequence
from typing import NamedTuple

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.machines import resize_advice
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.quantity import describe_amount, format_amount


class SmallNodes(NamedTuple):
    """Nodes that are too small for the job, the size that would do, and others with room."""

    nodes: Sequence[str]
    needed: Resources
    bound_by_machine: bool
    with_room: Sequence[str]

    def subject(self) -> str:
        return some(f"Node/{node}" for node in self.nodes)

    def remedy(self) -> str:
        remedy = f"A node with {self.needed} would do."
        if self.bound_by_machine:
            remedy = "Enlarge the machine that the nodes share, or remove pods from any of them."
        if self.with_room:
            return f"There is room on {some(self.with_room)}: choose nodes with -l. {remedy}"
        return remedy


class SmallVm(NamedTuple):
    """A VM or machine that is too small for the job, and the size that would do for one node."""

    vm: Resources
    nodes: int
    needed: Resources
    whole_machine: bool
    advised: Resources

    def subject(self) -> str:
        return "VM"

    def remedy(self) -> str:
        if self.nodes > 1 and not (self.needed - self.vm).positive():
            return "The job fits this VM with one node: pass --nodes 1."
        size = f"The smallest machine that would do for one node has {self.needed}."
        resize = "" if self.whole_machine else resize_advice(self.advised, self.vm)
        return f"{size} {resize}".rstrip()


class BelowFloor(Fact, frozen=True):
    """`terms` are the supply and then each charge on it, with their labels."""

    code = "below-floor"
    severity = "error"

    resource: str
    terms: Sequence[tuple[str, int]]
    left: int
    floor: int
    place: SmallNodes | SmallVm

    def words(self) -> Words:
        name = self.resource
        terms = " - ".join(f"{format_amount(name, n)} ({label})" for label, n in self.terms)
        return Words(
            self.place.subject(),
            f"{terms} = {describe_amount(name, self.left)}, which is "
            f"{format_amount(name, self.floor - self.left)} below the floor of "
            f"{format_amount(name, self.floor)}.",
            f"{self.place.remedy()} Or override a figure: --overhead and --floor, or the same "
            "keys under [envelope].",
        )


class NoPodSlot(Fact, frozen=True):
    code = "no-pod-slot"
    severity = "error"

    nodes: Sequence[str]

    def words(self) -> Words:
        return Words(some(self.nodes), "Every pod slot is taken.", "Raise maxPods.")


class EnvelopeUncertain(Fact, frozen=True):
    code = "envelope-uncertain"

    nodes: Sequence[str]
    left_if_uncapped: Resources

    def words(self) -> Words:
        return Words(
            some(f"Node/{node}" for node in self.nodes),
            "That assumes that the nodes' memory is capped. If not, their machine has "
            f"{self.left_if_uncapped} for the job.",
            "Give the machine's size with --vm.",
        )


class NodeTainted(Fact, frozen=True):
    code = "node-tainted"

    node: str
    keys: Sequence[str]

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"It is tainted with {some(self.keys)}.",
            "Give the job a toleration, or choose other nodes with -l.",
        )


class NodesSkipped(Fact, frozen=True):
    code = "nodes-skipped"
    severity = "info"

    nodes: Sequence[str]

    def words(self) -> Words:
        return Words(
            "cluster",
            f"Left out as cordoned or not ready: {plural(len(self.nodes), 'node')} "
            f"({some(self.nodes)}).",
            "Uncordon or repair them to have them counted.",
        )


class OverheadAssumed(Fact, frozen=True):
    code = "overhead-assumed"
    severity = "info"

    overhead: Resources

    def words(self) -> Words:
        return Words(
            "overhead",
            f"Nothing says what runs beside the job, so {self.overhead} is assumed.",
            "Declare it with --overhead, or name the manifests as SOURCE.",
        )


class AddOnsUncounted(Fact, frozen=True):
    code = "add-ons-uncounted"
    severity = "info"

    def words(self) -> Words:
        return Words(
            "overhead",
            "Only SOURCE is counted, and not the cluster's own pods, such as DNS.",
            "Declare them as control_plane and add_ons under [envelope] in kuberoom.toml.",
        )


class OverheadExceeded(Fact, frozen=True):
    code = "overhead-exceeded"

    subject: str
    requested: Resources
    declared: Resources

    def words(self) -> Words:
        return Words(
            self.subject,
            f"Pods request {self.requested.only('cpu', 'memory')}, and the declared overhead is "
            f"{self.declared}.",
            "Raise the overhead, or leave it out to have it computed.",
        )


class VmUnmeasured(Fact, frozen=True):
    code = "platform-unmeasured"

    def words(self) -> Words:
        return Words(
            "VM",
            "There is no record, so nothing is reserved for the node's own daemons.",
            "Run `kuberoom reserve measure` on such a machine, and pass its record with --record.",
        )
