"""The answer of `footprint`."""

from typing import ClassVar, Literal

from kuberoom.analysis.cost.report import Cost, RequestCost
from kuberoom.analysis.footprint.changes import Comparison
from kuberoom.analysis.footprint.gate import Reserve
from kuberoom.analysis.footprint.groups import GroupFootprint
from kuberoom.analysis.footprint.needs import NeededQuota, SmallestNode
from kuberoom.model.report import Record, Report
from kuberoom.model.resources import Amounts

Role = Literal["resident", "job", "hook"]


class WorkloadFootprint(Record, frozen=True):
    """`replicas` is per run for a job or hook. `derived` pods come from a rule, not a template."""

    kind: str
    namespace: str
    name: str
    replicas: int
    pod: Amounts
    pod_limits: Amounts
    total: Amounts
    role: Role
    derived: bool
    autoscaled: bool
    max_replicas: int | None
    chart: str | None
    labels: dict[str, str | None] = {}


class ProfileFootprint(Record, frozen=True):
    scenarios: dict[str, Amounts]
    limits: dict[str, Amounts]
    charts: dict[str, Amounts]
    workloads: tuple[WorkloadFootprint, ...]
    storage: dict[str, int | None] = {}


class FootprintReport(Report, frozen=True):
    """With profiles, totals are their maximum and `workloads` are the `largest_profile`'s.

    `limits` sums those that are stated; `unlimited` names the resources that some pod has none for.
    `charts` holds the steady requests of a Helm chart's own workloads and of each subchart.
    `storage` is the bytes that all PersistentVolumeClaims ask for, in each scenario.
    With prices, a cluster has a `cost` and sources have a `request_cost`.
    """

    kind: ClassVar[str] = "Footprint"

    scenarios: dict[str, Amounts]
    limits: dict[str, Amounts]
    unlimited: tuple[str, ...]
    lower_bound: bool
    workloads: tuple[WorkloadFootprint, ...]
    charts: dict[str, Amounts]
    profiles: dict[str, ProfileFootprint]
    largest_profile: str | None
    quotas: tuple[NeededQuota, ...]
    smallest_node: SmallestNode | None
    reserve: Reserve | None
    against: Comparison | None
    baseline: Comparison | None
    baseline_updated: bool
    storage: dict[str, int | None] = {}
    cost: Cost | None = None
    request_cost: RequestCost | None = None
    by: str | None = None
    groups: dict[str, GroupFootprint] = {}
