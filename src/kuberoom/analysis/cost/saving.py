"""The money that removing nodes saves. Lower requests alone save none."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate, takewhile
from operator import add

from msgspec.structs import replace

from kuberoom.analysis.cost.report import Saving
from kuberoom.analysis.plan.demand import Demand, demand_of
from kuberoom.analysis.plan.removal import removable_nodes
from kuberoom.analysis.plan.trials import Trials, stuck_pods
from kuberoom.findings.plan import RemovalUnknown
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.model.cluster import Node, Release, Snapshot
from kuberoom.model.prices import monthly
from kuberoom.model.progress import silent
from kuberoom.model.report import Finding
from kuberoom.model.resources import Amounts
from kuberoom.scenarios.drain import eviction_unknowns
from kuberoom.scenarios.evidence import disagreements
from kuberoom.scenarios.question import EACH_IN_TURN
from kuberoom.scenarios.settings import JobSettings
from kuberoom.scenarios.unknowns import placement_unknowns
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.order import TooMuchWorkError
from kuberoom.simulator.state.setup import Setup

_KEPT_PASSING = ("rollout", "jobs", "node-loss")
# A report should not wait for a drain of every node of a large cluster, as `plan` does.
_MOST_TRIED = 30


def saving_of(
    snapshot: Snapshot,
    release: Release | None,
    prices: Mapping[str, float | None],
    jobs: JobSettings,
    room: Amounts | None = None,
) -> tuple[Saving, list[Finding]]:
    """Once `release` is applied. `prices` are an hour's, and the nodes must be within `room`."""
    # A pod that makes an autoscaler buy a node has saved nothing.
    snapshot = replace(snapshot, pools=())
    setup, demand = Setup(snapshot, release), demand_of(snapshot, release)
    reasons = [
        *snapshot.unknowns,
        *(release.unknowns if release else ()),
        *placement_unknowns(setup),
        *disagreements(setup),
        *eviction_unknowns(snapshot, setup),
    ]
    shared = {name for machine in snapshot.machines for name in machine.nodes}
    nodes = {n.name: n for n in demand.others if prices[n.name] and n.name not in shared}
    doubts = [
        (reason.finding, held)
        for reason in reasons
        if "drain" in reason.scenarios
        and (held := nodes.keys() & (nodes if reason.nodes is None else reason.nodes))
    ]
    sure = set(nodes).difference(*(held for _, held in doubts))
    simulation = Simulation(setup, prove=False)
    requested = requested_by_node(snapshot)

    def fullness(name: str) -> tuple[float, str]:
        size = nodes[name].allocatable
        return max(
            requested[name].amount(n) / (size.amount(n) or 1) for n in ("cpu", "memory")
        ), name

    tried = sorted(sure, key=fullness)[:_MOST_TRIED]
    try:
        can_drain = sure and not (release and stuck_pods(simulation, 0))
        names = removable_nodes(simulation, tried, prices, silent) if can_drain else []
    except TooMuchWorkError:
        return Saving((), 0, complete=False), []
    if room is not None:
        names = names[: _within([nodes[name] for name in names], room)]
    names = names[: _spared(names, demand, jobs)] if names else names
    amount = monthly(sum(prices[name] or 0 for name in names))
    findings = [RemovalUnknown(cause).finding() for cause, _ in doubts[:1]]
    return Saving(tuple(names), amount, complete=len(tried) == len(nodes)), findings


def _within(nodes: Sequence[Node], room: Amounts) -> int:
    """How many of the first nodes it can spare. Room that is unknown spares none."""
    sums = accumulate((node.allocatable for node in nodes), add)
    fits = (
        gone.cpu <= (room["cpu"] or 0) and gone.memory <= (room["memory"] or 0) for gone in sums
    )
    return sum(takewhile(bool, fits))


def _spared(names: Sequence[str], demand: Demand, jobs: JobSettings) -> int:
    """How many of the first nodes can go before a scenario that passes with all no longer does."""
    trials = Trials(demand, jobs, EACH_IN_TURN)

    def passes(count: int, scenarios: Sequence[str]) -> bool:
        gone = set(names[:count])
        return trials.failure([n for n in demand.others if n.name not in gone], scenarios) is None

    if passes(len(names), _KEPT_PASSING):
        return len(names)
    passing = [name for name in _KEPT_PASSING if passes(0, [name])]
    return bisect_left(range(1, len(names) + 1), True, key=lambda n: not passes(n, passing))
