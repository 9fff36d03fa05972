"""The parts of limit ranges, quotas and what they count, classes and disruption budgets."""

from kuberoom.kube.schema.pod import (
    CountOrPercent,
    LabelSelector,
    Part,
    Quantities,
    Toleration,
)


class LimitRangeItem(Part, frozen=True):
    type: str = ""
    default: Quantities = {}
    default_request: Quantities = {}
    min: Quantities = {}
    max: Quantities = {}
    max_limit_request_ratio: Quantities = {}


class LimitRangeSpec(Part, frozen=True):
    limits: tuple[LimitRangeItem, ...] = ()


class ScopeExpression(Part, frozen=True):
    scope_name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Part, frozen=True):
    match_expressions: tuple[ScopeExpression, ...] = ()


class QuotaSpec(Part, frozen=True):
    hard: Quantities = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = ScopeSelector()


class QuotaStatus(Part, frozen=True):
    used: Quantities = {}


class ServicePort(Part, frozen=True):
    node_port: int | str = 0


class ServiceSpec(Part, frozen=True):
    type: str = ""
    ports: tuple[ServicePort, ...] = ()
    allocate_load_balancer_node_ports: bool = True


class Overhead(Part, frozen=True):
    pod_fixed: Quantities = {}


class Scheduling(Part, frozen=True):
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()


class DeviceClassSpec(Part, frozen=True):
    extended_resource_name: str = ""


class DisruptionBudgetSpec(Part, frozen=True):
    selector: LabelSelector | None = None
    min_available: CountOrPercent | None = None
    max_unavailable: CountOrPercent | None = None
    unhealthy_pod_eviction_policy: str = ""


class DisruptionBudgetStatus(Part, frozen=True):
    disruptions_allowed: int | None = None
