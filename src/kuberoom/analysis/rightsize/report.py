"""What `rightsize` returns."""

from typing import Any, ClassVar, Literal

from kuberoom.analysis.cost.report import Cost, RequestCost
from kuberoom.model.report import Basis, Record, Report, Verdict
from kuberoom.model.resources import Amounts
from kuberoom.model.workload import WorkloadKey


class Observed(Record, frozen=True):
    """What a container used. `coverage` is the share of the window that has data."""

    p95: Amounts
    peak: Amounts
    coverage: float
    pods: int
    throttled: float | None
    restarts: int | None
    oom_killed: bool


class ContainerAdvice(Record, frozen=True):
    """`current` is None where no manifest is in view, and `proposed` has None for no advice.

    `memory_limit` is a limit proposed for a container that has none.
    """

    namespace: str
    workload: str
    container: str
    kind: str
    current: Amounts | None
    proposed: Amounts
    usage: Observed | None
    memory_limit: int | None = None
    notes: tuple[str, ...] = ()
    labels: dict[str, str | None] = {}

    @property
    def subject(self) -> str:
        key = WorkloadKey(self.kind, self.namespace, self.workload)
        return "/".join(filter(None, (*key, self.container)))


class TargetAdvice(Record, frozen=True):
    """An autoscaler's utilization target, in percent. `container` is empty for the whole pod."""

    kind: str
    namespace: str
    name: str
    workload: str
    resource: str
    container: str
    current: int
    proposed: int


class Patch(Record, frozen=True):
    """A change to one object and its reversal, as `kubectl patch --type` and Kustomize take it."""

    kind: str
    namespace: str
    name: str
    type: Literal["strategic", "json"]
    patch: Any
    rollback: Any

    @property
    def key(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)


class Effect(Record, frozen=True):
    """The requests on a node or in a namespace, before and after the changes."""

    name: str
    current: Amounts
    proposed: Amounts
    change: Amounts
    allocatable: Amounts | None = None


class FitCheck(Record, frozen=True):
    current: Verdict
    proposed: Verdict


class Score(Record, frozen=True):
    """How a policy's requests fared on history that it had not seen. Shares are from 0 to 1.

    `nodes` is the mean over several orders of packing, and the two last are shares of node time.
    """

    policy: str
    cpu_reserved_over_used: float | None
    cpu_time_over: float
    memory_reserved_over_used: float | None
    memory_days_over: float
    nodes: float | None = None
    node_cpu_time_over: float | None = None
    node_memory_time_over: float | None = None


class Backtest(Record, frozen=True):
    """`node` is the size that pods were packed on. An assumed one has no limit on CPU."""

    sized_seconds: int
    scored_seconds: int
    series: int
    skipped: int
    days: int
    policies: tuple[Score, ...]
    node: Amounts | None = None
    node_basis: Basis | None = None


class RightsizeReport(Report, frozen=True):
    """`written` lists the files that were changed or created."""

    kind: ClassVar[str] = "Rightsize"

    policy: str
    source: str
    window_seconds: int
    containers: tuple[ContainerAdvice, ...]
    autoscalers: tuple[TargetAdvice, ...] = ()
    namespaces: tuple[Effect, ...] = ()
    nodes: tuple[Effect, ...] = ()
    fit: dict[str, FitCheck] = {}
    patches: tuple[Patch, ...] = ()
    backtest: Backtest | None = None
    written: tuple[str, ...] = ()
    cost: Cost | None = None
    request_cost: RequestCost | None = None
