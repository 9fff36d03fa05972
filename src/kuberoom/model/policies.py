"""The objects that change or refuse pods before the scheduler sees them."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from kuberoom.model.constraints import Labels, Selector, Toleration
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.storage import Storage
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
    """Keys are like `requests.cpu`, `pods` and `count/secrets`. `used` is None with no status."""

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


class Counted(Struct, frozen=True, gc=False):
    """An object that is no pod, with what quotas charge for it and for what its creation brings."""

    kind: str
    name: str
    charge: Resources
    on_creation: Resources = NOTHING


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


class BudgetStatus(Struct, frozen=True):
    """A budget's status, and all the `pods` that it selects. A sync fails for want of a scale."""

    pods: int
    expected: int
    desired: int
    healthy: int
    sync_failed: bool = False

    @property
    def allowed(self) -> int:
        return max(0, self.healthy - self.desired) if self.expected else 0


class Policies(Struct, frozen=True, eq=False):
    """By namespace, `objects` are those that the cluster has, and `applied` those of SOURCE."""

    limit_rules: Mapping[str, tuple[LimitRule, ...]] = {}
    quotas: tuple[Quota, ...] = ()
    runtime_classes: Mapping[str, RuntimeClass] = {}
    priority_classes: Mapping[str, PriorityClass] = {}
    storage: Storage = Storage()
    objects: Mapping[str, Collection[Counted]] = {}
    applied: Mapping[str, Collection[Counted]] = {}
    service_accounts: frozenset[tuple[str, str]] = frozenset()
    namespace_labels: Mapping[str, Labels] = {}
    namespace_annotations: Mapping[str, Labels] = {}
    disruption_budgets: tuple[DisruptionBudget, ...] = ()
    vertical_autoscalers: Mapping[WorkloadKey, VerticalAutoscaler] = {}
    # The extended resources that a DeviceClass stands behind.
    device_class_resources: frozenset[str] = frozenset()
