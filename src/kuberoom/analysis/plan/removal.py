"""Which of today's nodes can go, in an order in which each drains."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from kuberoom.model.progress import Progress
from kuberoom.simulator.controllers.replacement import is_replaced
from kuberoom.simulator.drain import Drain, to_evict
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.order import MANY_PODS, Order, TooMuchWorkError
from kuberoom.simulator.run import Run
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.disruption import Budgets

_ORDERS = 4


def removable_nodes(
    simulation: Simulation,
    candidates: Collection[str],
    prices: Mapping[str, float | None],
    progress: Progress,
) -> list[str]:
    """The emptiest go first, and of those the dearest. Each must drain in every order tried."""
    setup, budgets = simulation.setup, Budgets(simulation.setup)
    table, first = setup.table, simulation.steady(0)
    pods = (table.allocatable[2] - first.free[2]).sum()
    states = [simulation.steady(order) for order in range(_ORDERS if pods < MANY_PODS else 1)]
    fullness = (1 - first.free[:2] / table.divisors).max(axis=0).round(2)
    position, removed = table.position, list[str]()
    queue = sorted(candidates, key=lambda n: (fullness[position[n]], -(prices.get(n) or 0), n))
    for done, name in enumerate(queue):
        progress("removing nodes", done, len(queue))
        after = []
        for order, state in enumerate(states):
            if (drained := _without(state, position[name], budgets, order)) is None:
                break
            after.append(drained)
        if len(after) == len(states) and len(removed) + 1 < len(table.nodes):
            states = after
            removed.append(name)
    return removed


def _without(state: ClusterState, node: int, budgets: Budgets, order: int) -> ClusterState | None:
    """None if a pod would be lost, or left without a node, or an eviction refused."""
    if not all(is_replaced(eviction.pod_class) for eviction in to_evict(state, [node])):
        return None
    waiting = sum(group.pods for group in state.pending)
    with suppress(TooMuchWorkError):
        run = Run(state, Order(order)).apply([Drain([node], budgets)]).settle()
        is_worse = sum(group.pods for group in run.state.pending) > waiting
        if not (run.refused or is_worse or any(run.victims(only_new=True))):
            run.state.remove_nodes(run.state.table.mask([node]))
            return run.state
    return None
