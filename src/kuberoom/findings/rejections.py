"""Why the scheduler turns a pod away from a node. `str` gives each reason as a clause."""

from typing import NamedTuple

from msgspec import Struct

from kuberoom.model.constraints import Selector, Taint
from kuberoom.model.report import plural, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.storage import Unbindable
from kuberoom.quantity import describe_amount, format_amount, format_quantity

_NODE_CONDITIONS = {
    "node.kubernetes.io/unschedulable": "cordoned",
    "node.kubernetes.io/not-ready": "not ready",
    "node.kubernetes.io/unreachable": "unreachable",
}


class Reason(Struct, frozen=True):
    """One filter that a pod fails."""

    @property
    def remedy(self) -> str:
        """What to do, where relaxing a constraint is not the answer."""
        return ""


class NodeMismatch(Reason, frozen=True):
    node_name: str
    selector: Selector
    has_affinity: bool

    def __str__(self) -> str:
        pairs = ",".join(f"{r.key}={r.values[0]}" for r in self.selector)
        parts = [f"nodeSelector {pairs}"] * bool(pairs) + ["node affinity"] * self.has_affinity
        what = f"nodeName {self.node_name}" if self.node_name else " or ".join(parts)
        return f"{what} does not match"


class UntoleratedTaints(Reason, frozen=True):
    taints: tuple[Taint, ...]

    def __str__(self) -> str:
        words = (_NODE_CONDITIONS.get(t.key, f"untolerated taint {t}") for t in self.taints)
        return some(dict.fromkeys(words))


class OtherSystem(Reason, frozen=True):
    wanted: str

    def __str__(self) -> str:
        return f"the kubelet rejects a pod whose spec.os is {self.wanted}"


class RuntimeClassMismatch(Reason, frozen=True):
    def __str__(self) -> str:
        return "the nodeSelector of its namespace or RuntimeClass does not match"


class VolumeNodeConflict(Reason, frozen=True):
    def __str__(self) -> str:
        return "its volume is on other nodes"


class ClaimUnbindable(Reason, frozen=True):
    claim: str
    storage_class: str
    problem: Unbindable

    def __str__(self) -> str:
        wanted = f"of class {self.storage_class}" if self.storage_class else "without a class"
        return {
            "no-claim": f"its claim {self.claim} does not exist",
            "no-class": f"the StorageClass {self.storage_class} of its claim {self.claim} "
            "does not exist",
            "no-default-class": f"its claim {self.claim} names no StorageClass, and none is the "
            "default",
            "no-volume": f"no free volume {wanted} suits its claim {self.claim}",
        }[self.problem]

    @property
    def remedy(self) -> str:
        return {
            "no-claim": "Create the claim, or correct claimName.",
            "no-class": "Create the StorageClass, or correct storageClassName.",
            "no-default-class": "Set storageClassName, or make a StorageClass the default.",
            "no-volume": "Add a PersistentVolume, or use a class that has a provisioner.",
        }[self.problem]


class OutsideAllowedTopologies(Reason, frozen=True):
    storage_class: str

    def __str__(self) -> str:
        return f"outside the allowedTopologies of StorageClass {self.storage_class}"


class NoStorageCapacity(Reason, frozen=True):
    claim: str
    storage_class: str
    size: int

    def __str__(self) -> str:
        size = format_quantity("storage", self.size)
        return f"StorageClass {self.storage_class} has no capacity for the {size} of {self.claim}"

    @property
    def remedy(self) -> str:
        return "Ask for less storage, or free some."


class AttachLimitReached(Reason, frozen=True):
    driver: str

    def __str__(self) -> str:
        return f"{self.driver} can attach no more volumes"


class HostPortInUse(Reason, frozen=True):
    port: int
    protocol: str

    def __str__(self) -> str:
        return f"host port {self.port}/{self.protocol} in use"


class ClaimInUse(Reason, frozen=True):
    claim: str

    def __str__(self) -> str:
        return f"ReadWriteOncePod claim {self.claim} in use"


class AntiAffinityConflict(Reason, frozen=True):
    topology_key: str

    def __str__(self) -> str:
        return f"pod anti-affinity on {self.topology_key}"


class AffinityUnmet(Reason, frozen=True):
    topology_key: str

    def __str__(self) -> str:
        return f"pod affinity on {self.topology_key}"


class MaxSkewExceeded(Reason, frozen=True):
    topology_key: str

    def __str__(self) -> str:
        return f"topology spread on {self.topology_key}"


class MissingTopologyLabel(Reason, frozen=True):
    rule: Reason

    def __str__(self) -> str:
        return f"{self.rule}, a label that is missing"


class SharedMachineFull(Reason, frozen=True):
    resource: str

    def __str__(self) -> str:
        return f"the shared machine's {self.resource}"


class Insufficient(Reason, frozen=True):
    shortfall: Shortfall

    def __str__(self) -> str:
        short, name = self.shortfall, self.shortfall.resource
        if name == "pods":
            return "no pod slot is free"
        return (
            f"it needs {describe_amount(name, short.needed)} and at most "
            f"{format_amount(name, short.free)} is free, {format_amount(name, short.short)} short"
        )


class Where(NamedTuple):
    """So many nodes, and the first of them."""

    nodes: int
    first: str

    def __str__(self) -> str:
        return self.first if self.nodes == 1 else plural(self.nodes, "node")


class Rejection(Struct, frozen=True):
    """Why a pod has no node, with each node under the first filter that it fails."""

    reasons: tuple[tuple[Reason, Where], ...]
    has_nodes: bool = True

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return tuple(r.shortfall for r, _ in self.reasons if isinstance(r, Insufficient))

    @property
    def remedy(self) -> str:
        return next((reason.remedy for reason, _ in self.reasons if reason.remedy), "")

    def __str__(self) -> str:
        if not self.has_nodes:
            return "there is no node left"
        clauses = (f"{reason} ({where})" for reason, where in self.reasons)
        return "; ".join(clauses) or "other pods need the same nodes"
