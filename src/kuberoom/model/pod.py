"""Pods: the shape that replicas share, and the single pod on a cluster."""

from typing import Literal, NamedTuple

from msgspec import Struct

from kuberoom.model.constraints import Constraints, Labels
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.quantity import divide_up, thousandths_per_amount

Role = Literal["app", "init", "sidecar"]
Qos = Literal["Guaranteed", "Burstable", "BestEffort"]

_FINISHED = frozenset({"Succeeded", "Failed"})


def whole_amounts(thousandths: Resources) -> Resources:
    """Round exact values up to the scheduler's units."""
    return Resources({n: divide_up(v, thousandths_per_amount(n)) for n, v in thousandths.items()})


def exact_amounts(amounts: Resources) -> Resources:
    return Resources({n: v * thousandths_per_amount(n) for n, v in amounts.items()})


class Defaulted(NamedTuple):
    """A request that the manifest does not state. With no `source`, its limit stands in."""

    resource: str
    source: str = ""

    def __str__(self) -> str:
        if self.source:
            return f"{self.resource} from {self.source}"
        return f"its {self.resource} limit stands in"


class Container(Struct, frozen=True, cache_hash=True):
    """A container after defaulting.

    Exact values are in thousandths of a unit, since only a pod's total is rounded to whole bytes.
    `defaults` says where each value came from that the manifest does not state.
    """

    name: str
    role: Role
    exact_requests: Resources
    exact_limits: Resources
    defaults: tuple[Defaulted, ...] = ()
    injected: bool = False
    assumed: bool = False  # An injected container, at its injector's default size.

    @property
    def requests(self) -> Resources:
        return whole_amounts(self.exact_requests)

    @property
    def limits(self) -> Resources:
        return whole_amounts(self.exact_limits)


class Sizing(Struct, frozen=True, cache_hash=True):
    """All that a pod's requests depend on. Init containers and sidecars come first, in order."""

    containers: tuple[Container, ...]
    exact_pod_requests: Resources = NOTHING
    exact_pod_limits: Resources = NOTHING
    exact_overhead: Resources = NOTHING
    has_pod_level: bool = False


class PodResources(Struct, frozen=True):
    """What the scheduler and quotas charge for one pod. `requests` includes its pod slot."""

    requests: Resources
    limits: Resources
    qos: Qos


class Violation(Struct, frozen=True):
    """What a Pod Security level forbids, from one minor version of the standard until another."""

    level: Literal["baseline", "restricted"]
    what: str
    since: int = 0
    until: int | None = None


class PodShape(Struct, frozen=True, eq=False):
    """A pod as admitted, less its name, labels and node. Replicas share one instance."""

    sizing: Sizing
    resources: PodResources
    constraints: Constraints = Constraints()
    priority: int = 0
    priority_class: str = ""
    preempts: bool = True
    has_deadline: bool = False
    # Why the API server would refuse the pod, a RuntimeClass that is not in the input and may add
    # overhead, and what keeps the pod from the default scheduler's filters.
    refusals: tuple[str, ...] = ()
    unknown_runtime_class: str = ""
    not_modelled: tuple[str, ...] = ()
    service_account: str = ""
    violations: tuple[Violation, ...] = ()
    has_empty_dir: bool = False

    @property
    def requests(self) -> Resources:
        return self.resources.requests

    @property
    def containers(self) -> tuple[Container, ...]:
        return self.sizing.containers


class Trouble(Struct, frozen=True):
    """A container that is waiting, has restarted or was killed. Times are RFC 3339 text."""

    container: str
    restarts: int = 0
    waiting: str = ""
    oom_killed: bool = False
    killed_at: str = ""


class Pod(Struct, frozen=True, eq=False, gc=False):
    """A pod on a cluster. `requests` differs from its shape's during an in-place resize.

    `nominated` is the node that the scheduler holds for a Pending pod while its victims leave.
    `unschedulable` is what the scheduler said, if it found no node.
    """

    namespace: str
    name: str
    labels: Labels
    shape: PodShape
    requests: Resources
    node: str = ""
    phase: str = ""
    created: str = ""
    deleted: str = ""
    claims: tuple[str, ...] = ()
    troubles: tuple[Trouble, ...] = ()
    started: str = ""
    nominated: str = ""
    ready: bool = True
    unschedulable: str = ""

    @property
    def finished(self) -> bool:
        return self.phase in _FINISHED

    @property
    def holds_room(self) -> bool:
        """Bound and not finished. Terminating and crash-looping pods still count."""
        return self.node != "" and self.phase not in _FINISHED
