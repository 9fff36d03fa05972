"""The integer programs of a plan: the lower bound, and fleets worth simulating.

Their variables are only the numbers of nodes. Each row says that the nodes which some pods may use
hold all of those pods, so every fleet that fits meets all rows.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.simulator.state.nodes import Floats
from kuberoom.simulator.state.pod_classes import Mask

# Limits on work, not on time, so that the answer is the same on any machine.
_MOST_BRANCHES, _MOST_SHAPES, _MOST_SIZES = 60, 30, 6
_TOLERANCE = 1e-9
# On programs this small these take most of the time, and gain little.
_SLOW_STEPS = (
    "mip_allow_restart",
    "mip_heuristic_run_feasibility_jump",
    "mip_heuristic_run_rens",
    "mip_heuristic_run_rins",
    "mip_heuristic_run_root_reduced_cost",
)


class Solution(NamedTuple):
    fleet: Fleet
    bound: float


def necessary_rows(market: Market, scenarios: Collection[str]) -> Floats:
    """A fleet that passes has `rows @ fleet >= 1`."""
    return _with_zones_lost(market, _rows(market, market.needs.pods, evenly=False), scenarios)


def meets(rows: Floats, fleet: Fleet) -> bool:
    return bool((rows @ fleet >= 1 - _TOLERANCE).all())


def _confined_groups(market: Market, pods: Floats) -> Iterator[tuple[Mask, Mask]]:
    """Each set of columns that pods are confined to, and the kinds of pod that are."""
    masks = market.needs.masks
    present = (pods > 0) & masks.any(axis=1)
    distinct = {mask.tobytes(): mask for mask in (*masks[present], masks[present].any(axis=0))}
    for mask in map(np.asarray, distinct.values()) if present.any() else ():
        yield mask, present & market.needs.confined_to(mask)


def _rows(market: Market, pods: Floats, *, evenly: bool) -> Floats:
    """With `evenly`, each node gets the same mix of pods, and loses half a large pod's room."""
    sizes, masks, _, apart = market.needs
    rows, room = [], market.room
    for mask, inside in _confined_groups(market, pods):
        total = pods[inside] @ sizes[inside]
        wanted = total > 0
        rows += list(room[wanted] / total[wanted, None] * mask)
        if most := apart[inside].max():
            rows.append(mask / most)
        if evenly:
            large = (pods[inside] @ sizes[inside] ** 2)[:3] / np.maximum(total[:3], 1)
            usable = np.maximum(room[:3] - large[:, None] / 2, room[:3] / 2)
            share = (usable / np.maximum(total[:3, None], 1e-9)).min(axis=0)
            # A small node fills up first, and then is no place for pods that need a node each.
            rows.append(np.minimum(share, 1 / max(most, 1)) * mask)
    for kind in np.argsort(-market.bulk * (pods > 0), kind="stable")[:_MOST_SHAPES].tolist():
        size, mask = sizes[kind], masks[kind]
        if pods[kind] and mask.any():
            larger = (sizes >= size).all(axis=1) & market.needs.confined_to(mask)
            rows.append(np.floor(market.share(size) + _TOLERANCE) * mask / pods[larger].sum())
    return np.array(rows, np.float64).reshape(len(rows), len(market.prices)).clip(0, 1)


def _with_zones_lost(market: Market, rows: Floats, scenarios: Collection[str]) -> Floats:
    zones = sorted(set(market.zones.tolist()) - {""}) if "zone-loss" in scenarios else []
    every = np.vstack([rows, *(rows * (market.zones != zone) for zone in zones)])
    return np.unique(every[every.any(axis=1)], axis=0)


def lower_bound(market: Market, scenarios: Collection[str]) -> float:
    rows = necessary_rows(market, scenarios)
    found = _solve(market, rows, market.for_sale, gap=1e-3)
    return found.bound if found else 0


def candidates(market: Market, scenarios: Collection[str]) -> Iterator[tuple[Fleet, Floats]]:
    """For each limit on a node's size, a fleet that is filled evenly and a tight one.

    With each come the pods that are too large for that limit, and were left out.
    """
    _, masks, pods, _ = market.needs
    loses_a_node = not {"node-loss", "drain", "pool-upgrade"}.isdisjoint(scenarios)
    for evenly in (True, False):
        found = []
        for limit in _size_limits(market):
            allowed = market.for_sale & ~market.overflow & (market.room[0] <= limit)
            served = pods * (masks & (allowed | ~market.for_sale)).any(axis=1)
            rows = _rows(market, served, evenly=evenly) * (allowed | ~market.for_sale)
            least = 1 + loses_a_node * (rows * allowed).max(axis=1, initial=0)
            rows = np.vstack([rows / least[:, None], _with_zones_lost(market, rows, scenarios)])
            if solution := _solve(market, rows[rows @ allowed > 0], allowed, gap=0.01):
                found.append((solution.fleet, pods - served))
            if evenly and not (pods - served).any():
                found += [(fleet, 0 * pods) for fleet in _of_one_type(market, rows, allowed)]
        yield from sorted(found, key=lambda pair: (pair[1].any(), market.price(pair[0])))


def _of_one_type(market: Market, rows: Floats, allowed: Mask) -> list[Fleet]:
    """The cheapest such fleet, if any type suits all pods. The scheduler fills these best."""
    short, fleets = 1 - rows @ market.empty(), []
    for pool in np.unique(market.pools[allowed]):
        members = allowed & (market.pools == pool)
        each = (rows @ members)[short > 0]
        if each.all():
            count = np.ceil((short[short > 0] / each).max(initial=0) - _TOLERANCE)
            fleets.append(market.empty() + members * int(count))
    return sorted(fleets, key=market.price)[:1]


def _size_limits(market: Market) -> list[float]:
    """The largest first, each well below the last, and none above twice all the pods."""
    total = market.needs.pods @ market.needs.sizes
    enough = market.room[0, market.for_sale & (market.share(total) >= 2)].min(initial=np.inf)
    limits = [np.inf]
    sizes = sorted(set(market.room[0, market.for_sale].tolist()), reverse=True)
    for size in sizes[1:]:
        if size <= min(0.7 * min(limits[-1], sizes[0]), enough):
            limits.append(size)
    return limits[:_MOST_SIZES]


def _solve(market: Market, rows: Floats, allowed: Mask, gap: float) -> Solution | None:
    import highspy

    solver, count = highspy.Highs(), len(market.prices)
    options = {"output_flag": False, "threads": 1, "mip_max_nodes": _MOST_BRANCHES}
    options |= dict.fromkeys(_SLOW_STEPS, False)
    for name, value in (options | {"mip_rel_gap": gap, "mip_abs_gap": 0.0}).items():
        solver.setOptionValue(name, value)
    lower = market.empty().astype(np.float64)
    most = 2 * market.needs.pods.sum() + 2
    pools = int(market.pools.max(initial=-1)) + 1 if market.max_pools else 0
    solver.addVars(count, lower, np.where(allowed, most, lower))
    solver.addVars(pools, np.zeros(pools), np.ones(pools))
    every = np.arange(count + pools, dtype=np.int32)
    solver.changeColsCost(count, every[:count], market.prices)
    solver.changeColsIntegrality(len(every), every, np.ones(len(every), np.uint8))
    for row in _strongest(rows):
        columns = row.nonzero()[0].astype(np.int32)
        solver.addRow(1, highspy.kHighsInf, len(columns), columns, row[columns])
    for pool in range(pools):
        columns = np.append((market.pools == pool).nonzero()[0], count + pool).astype(np.int32)
        weights = np.append(np.ones(len(columns) - 1), -most)
        solver.addRow(-highspy.kHighsInf, 0, len(columns), columns, weights)
    if pools:
        solver.addRow(0, market.max_pools, pools, every[count:], np.ones(pools))
    solver.run()
    if not solver.getSolution().value_valid:
        return None
    fleet = np.array(solver.getSolution().col_value[:count]).round().astype(np.int64)
    return Solution(fleet, float(solver.getInfo().mip_dual_bound))


def _strongest(rows: Floats) -> Floats:
    """Without those that another row implies."""
    kept: list[int] = []
    for row in np.argsort(rows.sum(axis=1), kind="stable").tolist():
        if not (rows[kept] <= rows[row]).all(axis=1).any():
            kept.append(row)
    return rows[kept]
