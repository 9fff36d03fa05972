"""Which of today's nodes can go, in an order in which each drains."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.analysis.plan.demand import demand_of
from kuberoom.analysis.plan.remaining import Guarantees, Remaining, ScenarioCheck, pod_count
from kuberoom.analysis.plan.trials import stuck_pods
from kuberoom.findings.plan import RemovalUnknown
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding
from kuberoom.model.resources import Amounts
from kuberoom.scenarios.drain import eviction_unknowns
from kuberoom.scenarios.evidence import disagreements
from kuberoom.scenarios.unknowns import placement_unknowns
from kuberoom.simulator.controllers.replacement import is_replaced
from kuberoom.simulator.drain import Drain, to_evict
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.events import RemoveNodes
from kuberoom.simulator.order import Order, TooMuchWorkError
from kuberoom.simulator.run import Run
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.disruption import Budgets
from kuberoom.simulator.state.nodes import Floats
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.setup import Setup

_FINDING = "Finding removable nodes"
_ORDERS = 4
# Above this many pods, the drains are tried in one order.
_MOST_PODS_FOR_ORDERS = 2_000
# The scenarios are checked only after every hundredth part of a cluster's nodes.
_PARTS = 100


class RemovalLimits(NamedTuple):
    """For a search that wants only nodes that keep the scenarios passing.

    They are `among` these and within `room`. It ends once it has tried to move `most_pods`.
    """

    among: Collection[str]
    room: Amounts | None
    most_pods: int


class Removal(NamedTuple):
    """`nodes` drain in this order, and the scenarios still pass without the first `spare` of them.

    Unless it is `complete`, other nodes were in doubt or not tried.
    """

    nodes: Sequence[str]
    spare: int
    complete: bool
    findings: Sequence[Finding]


def removable_nodes(
    snapshot: Snapshot,
    release: Release | None,
    prices: Mapping[str, float | None],
    guarantees: Guarantees,
    progress: Progress,
    limits: RemovalLimits | None = None,
) -> Removal:
    """Once `release` is applied. None is claimed that the input leaves in doubt."""
    progress(_FINDING, 0, None)
    # A pod that makes an autoscaler buy a node has saved nothing.
    snapshot = replace(snapshot, pools=())
    setup, demand = Setup(snapshot, release), demand_of(snapshot, release)
    wanted = {n.name for n in demand.others if limits is None or n.name in limits.among}
    unknowns = list(_unknowns(snapshot, release, setup, wanted))
    sure = wanted.difference(*(nodes for _, nodes in unknowns))
    findings = [RemovalUnknown(cause).finding() for cause, _ in unknowns[:1]]
    simulation = Simulation(setup, prove=False)
    found = Removal((), 0, False, findings)
    with suppress(TooMuchWorkError):
        if not sure or (release and stuck_pods(simulation, 0)):
            found = found._replace(complete=not unknowns)
        else:
            orders = _ORDERS if pod_count(simulation.steady(0)) <= _MOST_PODS_FOR_ORDERS else 1
            today = Remaining((), [simulation.steady(order) for order in range(orders)])
            check = ScenarioCheck(setup, demand, guarantees, today, progress)
            room = check.most_to_spare() if limits else np.full(2, inf)
            drains = _Drains(setup, today, limits, room)
            steps = list(drains.steps(_emptiest_first(today.states[0], sure, prices), progress))
            spare = len(check.last_passing(steps).gone)
            found = Removal(steps[-1].gone, spare, not (unknowns or drains.is_cut_short), findings)
    progress(_FINDING, len(sure), len(sure))
    return found


def _unknowns(
    snapshot: Snapshot, release: Release | None, setup: Setup, nodes: set[str]
) -> Iterator[tuple[Finding, set[str]]]:
    """Each reason that the drain of some of these nodes cannot be decided, with those nodes."""
    for reason in (
        *snapshot.unknowns,
        *(release.unknowns if release else ()),
        *placement_unknowns(setup),
        *disagreements(setup),
        *eviction_unknowns(snapshot, setup),
    ):
        held = nodes if reason.nodes is None else nodes.intersection(reason.nodes)
        if held and "drain" in reason.scenarios:
            yield reason.finding, held


def _emptiest_first(
    state: ClusterState, names: Collection[str], prices: Mapping[str, float | None]
) -> list[int]:
    """Of nodes that are equally full, the dearest comes first."""
    position = state.table.position
    fullness = (1 - state.free[:2] / state.table.divisors).max(axis=0).round(2)
    queue = sorted(names, key=lambda n: (fullness[position[n]], -(prices.get(n) or 0), n))
    return [position[name] for name in queue]


class _Drains:
    """Takes nodes away one by one, each from the cluster that those before it left."""

    def __init__(
        self, setup: Setup, today: Remaining, limits: RemovalLimits | None, room: Floats
    ) -> None:
        self._table, self._budgets, self._today = setup.table, Budgets(setup), today
        self._pods_left = limits.most_pods if limits else inf
        if limits and limits.room is not None:
            room = np.minimum(room, [limits.room[name] or 0 for name in ("cpu", "memory")])
        self._room = room
        self.is_cut_short = False

    def steps(self, queue: Sequence[int], progress: Progress) -> Iterator[Remaining]:
        """Today's cluster first, and last the one without all the nodes that drain."""
        table, (_, states), gone = self._table, self._today, list[str]()
        stride = max(1, len(table.nodes) // _PARTS)
        yield self._today
        for done, node in enumerate(queue):
            progress(_FINDING, done, len(queue))
            size = table.allocatable[:2, node]
            if (size > self._room).any() or len(gone) + 1 == len(table.nodes):
                continue
            if self._pods_left <= 0:
                self.is_cut_short = True
                break
            if after := self._without(states, node):
                states, self._room = after, self._room - size
                gone.append(table.nodes[node].name)
                if len(gone) % stride == 0:
                    states = [state.merged() for state in states]
                    yield Remaining(tuple(gone), states)
        if len(gone) % stride:
            yield Remaining(tuple(gone), states)

    def _without(self, states: Sequence[ClusterState], node: int) -> list[ClusterState]:
        """Empty if in any order a pod is lost or left without a node, or an eviction is refused."""
        after = []
        with suppress(TooMuchWorkError):
            for order, state in enumerate(states):
                evictions = to_evict(state, [node])
                if not _may_all_move(state, node, evictions):
                    return []
                self._pods_left -= sum(eviction.pods for eviction in evictions)
                run = Run(state, Order(order)).apply([Drain([node], self._budgets)]).settle()
                is_worse = _waiting(run.state) - _waiting(state)
                if run.refused or is_worse or any(run.victims(only_new=True)):
                    return []
                RemoveNodes([node]).apply(run)
                # Every later run would go through them, and they were all from a node that is gone.
                run.state.evictions = state.evictions
                after.append(run.state)
            return after
        return []


def _may_all_move(state: ClusterState, node: int, evictions: Sequence[Eviction]) -> bool:
    """A quick test that most nodes of a full cluster fail: each pod alone has room elsewhere."""
    others = ~state.table.mask([node])
    return all(
        is_replaced(one) and (state.fits(one) & state.eligible(one) & others).any()
        for one in (eviction.pod_class for eviction in evictions)
    )


def _waiting(state: ClusterState) -> Counter[PodClass]:
    pods = Counter[PodClass]()
    for group in state.pending:
        pods[group.pod_class] += group.pods
    return pods
