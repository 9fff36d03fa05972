"""The objects that change or refuse pods before the scheduler sees them."""

from collections.abc import Mapping

from msgspec import Struct

from kuberoom.model.constraints import Labels, NodeTerm, Selector, Toleration
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.vertical import VerticalAutoscaler
from kuberoom.model.workload import WorkloadKey


class LimitRule(Struct, frozen=True):
    """One entry of a LimitRange, with its own defaults applied. Values are in thousandths."""

    range_name: str
    type: str
    default_requests: Resources
    default_limits: Resources
    minimum: Resources
    maximum: Resources
    max_ratio: Resources


class Quota(Struct, frozen=True):
    """Keys are like `requests.cpu`, `limits.memory` and `pods`. `used` is None with no status."""

    namespace: str
    name: str
    hard: Resources
    used: Resources | None = None
    scopes: Selector = ()

    def __str__(self) -> str:
        return f"ResourceQuota/{self.namespace}/{self.name}"


class RuntimeClass(Struct, frozen=True):
    exact_overhead: Resources = NOTHING
    node_selector: Selector = ()
    tolerations: tuple[Toleration, ...] = ()


class PriorityClass(Struct, frozen=True):
    value: int
    preempts: bool = True
    is_default: bool = False


class Claim(Struct, frozen=True):
    """A PersistentVolumeClaim. `volume` is empty until it is bound."""

    volume: str = ""
    single_pod: bool = False


class DisruptionBudget(Struct, frozen=True):
    """A PodDisruptionBudget. A `selector` of None matches no pod, and an empty one all of them.

    A bound is a count or a percentage such as "25%". `allowed` is None with no status.
    """

    namespace: str
    name: str
    selector: Selector | None
    min_available: int | str | None = None
    max_unavailable: int | str | None = None
    always_allow_unhealthy: bool = False
    allowed: int | None = None

    def __str__(self) -> str:
        return f"PodDisruptionBudget/{self.namespace}/{self.name}"


class Policies(Struct, frozen=True, eq=False):
    """`volumes` maps each PersistentVolume to its node affinity, or None where it has none."""

    limit_rules: Mapping[str, tuple[LimitRule, ...]] = {}
    quotas: tuple[Quota, ...] = ()
    runtime_classes: Mapping[str, RuntimeClass] = {}
    priority_classes: Mapping[str, PriorityClass] = {}
    claims: Mapping[tuple[str, str], Claim] = {}
    volumes: Mapping[str, tuple[NodeTerm, ...] | None] = {}
    namespace_labels: Mapping[str, Labels] = {}
    namespace_annotations: Mapping[str, Labels] = {}
    disruption_budgets: tuple[DisruptionBudget, ...] = ()
    vertical_autoscalers: Mapping[WorkloadKey, VerticalAutoscaler] = {}
    # The extended resources that a DeviceClass stands behind.
    device_class_resources: frozenset[str] = frozenset()
