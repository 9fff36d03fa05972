"""The two inputs of most questions: a cluster as it is, and a release to put on it."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from kuberoom.model.constraints import Labels, Selector, Taint
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Policies
from kuberoom.model.report import Basis, Finding
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.scenarios import SCENARIOS
from kuberoom.model.workload import Autoscaler, Workload

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
ARCH = "kubernetes.io/arch"
OS = "kubernetes.io/os"
# In the limits of a node group, beside the resources.
NODE_COUNT = "nodes"


class KubeletStats(Struct, frozen=True):
    """One reading of `/stats/summary`. `non_pod` lacks what was missing or impossible."""

    memory_total: int | None
    memory_working_set: int | None
    non_pod: Resources
    max_pids: int | None = None


class Node(Struct, frozen=True, eq=False):
    """`capacity` is None where only allocatable was declared.

    `other_requests` are those of pods known only as part of a total in describe text, and
    `approximate` marks a node whose requests come from that text.
    """

    name: str
    allocatable: Resources
    capacity: Resources | None = None
    labels: Labels = {}
    taints: tuple[Taint, ...] = ()
    cordoned: bool = False
    ready: bool = True
    boot_id: str = ""
    kubelet_version: str = ""
    basis: Basis = "measured"
    hypothetical: bool = False
    approximate: bool = False
    other_requests: Resources = NOTHING
    stats: KubeletStats | None = None
    eviction_hard: Mapping[str, str] | None = None
    kubelet_config: Mapping[str, object] | None = None
    # The most volumes that each CSI driver attaches. A driver that is absent has no limit.
    attach_limits: Mapping[str, int] = {}
    # Its kubelet is silent, so nothing starts or finishes stopping there.
    unreachable: bool = False
    pod_addresses: int | None = None

    @property
    def size(self) -> Resources:
        """Its capacity, or its allocatable where only that is known."""
        return self.capacity or self.allocatable

    @property
    def schedulable(self) -> bool:
        """Ready and not cordoned."""
        return self.ready and not self.cordoned


class UnknownNodes(Struct, frozen=True):
    """Nodes that may be added and are not known in full, for want of what it `lacks`.

    If `labels_known`, they have only well-known labels besides those that `labels` mentions.
    """

    lacks: Literal["size", "ceiling", "unstated", "pool", "backoff", "status"]
    labels: Selector = ()
    taints: tuple[Taint, ...] = ()
    labels_known: bool = False


class NodeGroup(Struct, frozen=True, eq=False):
    """The nodes of a pool, or of one `zone` of it, that an autoscaler adds to under one ceiling.

    `limits` cap their number and their summed capacity, and `out_of_view` is what nodes that are
    not in the snapshot take of those. New nodes are like one of `templates`, or else `unknown`.
    `nodepool` is what Karpenter requires of them.
    """

    pool: str
    limits: Resources
    templates: tuple[Node, ...] = ()
    unknown: UnknownNodes | None = None
    zone: str = ""
    out_of_view: Resources = NOTHING
    by_karpenter: bool = False
    weight: int = 0
    nodepool: UnknownNodes | None = None


class NodePool(Struct, frozen=True):
    """What an autoscaler or the settings say of the nodes that `pool_name` gives this name.

    A pool that neither mentions has no such entry. One without `groups` keeps its size.
    """

    name: str
    groups: tuple[NodeGroup, ...] = ()


class Machine(Struct, frozen=True):
    """Nodes that share one machine, and the most that their pods can have together.

    A resource that `allocatable` lacks is not bounded.
    It is not `certain` when the nodes might be capped so that each does own what it reports.
    """

    nodes: tuple[str, ...]
    allocatable: Resources
    certain: bool


class UnknownReason(Struct, frozen=True):
    """Something that the input lacks, which turns a pass into unknown in these scenarios.

    With `nodes`, it bears only on the drain or the loss of one of those.
    """

    finding: Finding
    scenarios: tuple[str, ...] = SCENARIOS
    nodes: frozenset[str] | None = None


class Identity(Struct, frozen=True):
    """Which cluster this is, and when it was read (RFC 3339). Empty where a dump does not say.

    `apis` are those that it is known to serve, as GROUP/VERSION and GROUP/VERSION/KIND.
    """

    context: str = ""
    server: str = ""
    version: str = ""
    taken_at: str = ""
    apis: tuple[str, ...] = ()


class Snapshot(Struct, frozen=True, eq=False):
    """A cluster at one moment, whether it was read live, from files or from flags.

    `usage` is the JSON of the usage history that a snapshot file may carry.
    """

    nodes: tuple[Node, ...] = ()
    pods: tuple[Pod, ...] = ()
    workloads: tuple[Workload, ...] = ()
    policies: Policies = Policies()
    machines: tuple[Machine, ...] = ()
    identity: Identity = Identity()
    coverage: InputCoverage = InputCoverage()
    unknowns: tuple[UnknownReason, ...] = ()
    findings: tuple[Finding, ...] = ()
    usage: bytes | None = None
    autoscalers: tuple[Autoscaler, ...] = ()
    pools: tuple[NodePool, ...] = ()

    @property
    def growing_pools(self) -> list[str]:
        return sorted(pool.name for pool in self.pools if pool.groups)


class Release(Struct, frozen=True, eq=False):
    """What SOURCE would install. `policies` are the cluster's with SOURCE's own laid over them."""

    workloads: tuple[Workload, ...] = ()
    autoscalers: tuple[Autoscaler, ...] = ()
    policies: Policies = Policies()
    unknowns: tuple[UnknownReason, ...] = ()
    findings: tuple[Finding, ...] = ()
