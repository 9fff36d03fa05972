"""Whether to buy nodes: the figures behind a review's first screen."""

from kuberoom.analysis.budget.report import Ceiling, Check
from kuberoom.findings.conditions import ConditionCode
from kuberoom.model.report import Record, Verdict
from kuberoom.model.resources import Amounts
from kuberoom.model.shortfall import Shortfall

DISRUPTIONS = DRAIN, NODE_LOSS, ZONE_LOSS = "drain", "node-loss", "zone-loss"


class StuckPods(Record, frozen=True):
    """Pods with no node today, and the `rule` that `why` finds to decide it.

    They are `unsuited` if a new node like today's would not take them either. Of one that is too
    large, `shortfall` compares its request with the largest node.
    """

    workload: str
    pods: int
    rule: str
    unsuited: bool
    shortfall: Shortfall | None


class NewNodes(Record, frozen=True):
    """`allocatable` is one node's, and `price_month` that of all `count`."""

    pool: str
    type: str
    count: int
    allocatable: Amounts
    price_month: float | None


class Purchase(Record, frozen=True):
    """Unless it is `enough`, which was found by placing the pods, more nodes may be needed.

    There are no `nodes` where it is a shared machine that `lacks` the room.
    """

    nodes: tuple[NewNodes, ...]
    price_month: float | None
    enough: bool
    lacks: Amounts


class Disruption(Check, frozen=True):
    """`failing` are the nodes or zones that it fails for, `of` so many."""

    failing: tuple[str, ...]
    of: int


class Position(Record, frozen=True):
    """The cluster as it is today, or as proposed. `free` is what its present nodes have at peak.

    `peaks` is the verdict on taking them, and `placed` that on finding nodes for their pods, if it
    was tried. `blocked` has the workloads of each scenario that fails. `growth` is what the node
    autoscaler adds for a pass.
    """

    peaks: Verdict
    placed: Verdict | None
    free: Amounts
    short_pools: dict[str, Amounts]
    blocked: dict[str, tuple[str, ...]]
    purchase: Purchase | None
    growth: Purchase | None
    disruptions: dict[str, Disruption]


class Answer(Record, frozen=True):
    """All but `at_rest` and `stuck` leave out the `set_aside` pods, which no purchase would help.

    Peaks are taken all `at_once`, or else one at a time. `proposed` has every proposal applied,
    with the `ceilings`, and is None if there is none. `remedies` are those that buy nothing.
    """

    at_rest: Verdict
    stuck: tuple[StuckPods, ...]
    set_aside: int
    at_once: bool
    overused: bool
    conditions: tuple[ConditionCode, ...]
    ceilings: tuple[Ceiling, ...]
    remedies: dict[str, str]
    today: Position
    proposed: Position | None

    @property
    def final(self) -> Position:
        return self.proposed or self.today
