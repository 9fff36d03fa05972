"""The answer of `plan`."""

from typing import ClassVar

from kuberoom.model.report import Basis, Record, Report, Verdict
from kuberoom.model.resources import Amounts


class PlannedPool(Record, frozen=True):
    """`count` is its minimum, and `max_count` what `autoscale` needs, if that is known.

    `size`, `allocatable` and `price_hour` are one node's. A `kept` pool is today's, and stays.
    Its `cloud` is known from the price list, or from the labels of today's nodes.
    """

    name: str
    type: str
    zone: str | None
    count: int
    max_count: int | None
    size: Amounts
    allocatable: Amounts
    price_hour: float | None
    spot: bool
    arch: str
    labels: dict[str, str]
    taints: tuple[str, ...]
    basis: Basis
    cloud: str | None
    kept: bool = False


class PlannedScenario(Record, frozen=True):
    """What passing it adds to the plan for the scenarios before it, unless it is `set_aside`."""

    verdict: Verdict
    summary: str
    set_aside: bool = False
    adds_hour: float | None = None
    adds_nodes: int | None = None


class RemovableNode(Record, frozen=True):
    """It `keeps_scenarios` if they still pass without it and the nodes before it."""

    name: str
    price_hour: float | None
    keeps_scenarios: bool


class NodeRisk(Record, frozen=True):
    """The shares of time that full nodes of this `allocatable` were short, in a backtest."""

    policy: str
    allocatable: Amounts
    cpu_time_over: float | None
    memory_time_over: float | None


class PlanReport(Report, frozen=True):
    """With no prices, the prices are None and `lower_bound` is a number of nodes.

    `gap` is how far the plan is above that bound, as a share of it. `current_price_hour` leaves
    out the `unpriced` nodes. A plan for proposed requests also has the price for the present ones.
    """

    kind: ClassVar[str] = "Plan"

    pools: tuple[PlannedPool, ...]
    price_hour: float | None
    lower_bound: float
    gap: float | None
    scenarios: dict[str, PlannedScenario]
    current_price_hour: float | None = None
    current_nodes: int = 0
    unpriced: tuple[str, ...] = ()
    removable: tuple[RemovableNode, ...] = ()
    present_requests_price_hour: float | None = None
    present_requests_nodes: int | None = None
    region: str | None = None
    node_risk: NodeRisk | None = None

    @property
    def node_count(self) -> int:
        return sum(pool.count for pool in self.pools)
