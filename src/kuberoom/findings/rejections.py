"""Why the scheduler turns a pod away from a node. `str` gives each reason as a clause."""

from typing import NamedTuple

from msgspec import Struct

from kuberoom.model.constraints import Selector, Taint
from kuberoom.model.report import plural, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.quantity import describe_amount, format_amount

_NODE_CONDITIONS = {
    "node.kubernetes.io/unschedulable": "cordoned",
    "node.kubernetes.io/not-ready": "not ready",
    "node.kubernetes.io/unreachable": "unreachable",
}


class Reason(Struct, frozen=True):
    """One filter that a pod fails."""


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
        return "the nodeSelector of its RuntimeClass does not match"


class VolumeNodeConflict(Reason, frozen=True):
    def __str__(self) -> str:
        return "its volume is on other nodes"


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

    def __str__(self) -> str:
        if not self.has_nodes:
            return "there is no node left"
        clauses = (f"{reason} ({where})" for reason, where in self.reasons)
        return "; ".join(clauses) or "other pods need the same nodes"
