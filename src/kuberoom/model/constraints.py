"""What limits where a pod may run, apart from its size."""

from collections.abc import Mapping

from msgspec import Struct

Labels = Mapping[str, str]

NAMESPACE_NAME = "kubernetes.io/metadata.name"


class Requirement(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()


Selector = tuple[Requirement, ...]
"""All requirements must hold, so an empty selector matches everything."""


class NodeTerm(Struct, frozen=True):
    labels: Selector
    fields: Selector = ()
    weight: int = 0


class Taint(Struct, frozen=True):
    key: str
    effect: str
    value: str = ""

    @property
    def is_hard(self) -> bool:
        """Whether it keeps out the pods that do not tolerate it."""
        return self.effect != "PreferNoSchedule"

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"


class Toleration(Struct, frozen=True):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""


class HostPort(Struct, frozen=True):
    port: int
    protocol: str
    ip: str


class PodTerm(Struct, frozen=True):
    """An affinity term. With no selector it matches no pod."""

    topology_key: str
    selector: Selector | None
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector | None = None
    match_keys: tuple[str, ...] = ()
    mismatch_keys: tuple[str, ...] = ()
    weight: int = 0


class Spread(Struct, frozen=True):
    topology_key: str
    selector: Selector | None
    max_skew: int
    required: bool
    min_domains: int = 1
    honor_affinity: bool = True
    honor_taints: bool = False
    match_keys: tuple[str, ...] = ()


class Constraints(Struct, frozen=True, cache_hash=True):
    """Preferred pod terms have a positive weight for affinity and a negative one against."""

    node_name: str = ""
    node_selector: Selector = ()
    node_affinity: tuple[NodeTerm, ...] | None = None
    tolerations: tuple[Toleration, ...] = ()
    host_network: bool = False
    host_ports: tuple[HostPort, ...] = ()
    affinity: tuple[PodTerm, ...] = ()
    anti_affinity: tuple[PodTerm, ...] = ()
    spread: tuple[Spread, ...] = ()
    preferred_nodes: tuple[NodeTerm, ...] = ()
    preferred_pods: tuple[PodTerm, ...] = ()
    # What admission adds to a daemon's selector, which the scheduler sees and its controller not.
    runtime_selector: Selector = ()
    # From spec.os, which the kubelet enforces and the scheduler ignores.
    operating_system: str = ""
