"""From the solver's fleets to one that the default scheduler fills.

The scheduler spreads pods, and so needs more room than the best packing. Each candidate gets nodes
for the pods that the simulator leaves stuck, and the cheapest then loses what it can do without.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import chain, takewhile
from math import ceil, inf

import numpy as np

from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.neighbours import Neighbours
from kuberoom.analysis.plan.solver import candidates, lower_bound, meets, necessary_rows
from kuberoom.analysis.plan.trials import Failure, Trials
from kuberoom.simulator.state.nodes import Floats
from kuberoom.simulator.state.pod_classes import Mask

# The work of one search, in pods placed.
_LEAST_WORK, _WORK_PER_POD = 30_000, 40
_SHARE_FOR_CANDIDATES = 0.35
_MOST_REPAIRS = 12
# Shares of the price to try to save at once, and how many such tries in a row may fail.
_SAVINGS, _MOST_FRUITLESS = (0.025, 0.01, 0.004), 24
# Another pool must be this much cheaper than a node in a pool that the fleet has.
_NEW_POOL = 1.1
# Room is worth a little more in one piece than in many.
_EACH_NODE = 0.04
# A fleet is wasteful at this many times the bound, and a pod large at this share of a node.
_WASTEFUL, _LARGE = 1.25, 0.25


class Search:
    """For fleets that hold the steady pods and pass `scenarios`."""

    def __init__(
        self,
        market: Market,
        trials: Trials,
        scenarios: Sequence[str],
        report_percent: Callable[[int], None],
    ) -> None:
        self._market, self._trials, self._scenarios = market, trials, scenarios
        self._rows = necessary_rows(market, scenarios)
        self._start, self._budget = trials.work, max(_LEAST_WORK, _WORK_PER_POD * trials.pods)
        self._report_percent = report_percent
        self._known: dict[bytes, Failure | None] = {}

    def _spent(self) -> float:
        return (self._trials.work - self._start) / self._budget

    def failure(self, fleet: Fleet) -> Failure | None:
        key = fleet.tobytes()
        if key not in self._known:
            self._report_percent(min(99, int(100 * self._spent())))
            self._known[key] = self._trials.failure(self._market.nodes(fleet), self._scenarios)
        return self._known[key]

    def cheapest(self, starts: Sequence[Fleet]) -> Fleet | None:
        """`starts` are tried beside the solver's fleets, however much work that takes."""
        market = self._market
        choices = [~market.overflow, market.overflow] if market.overflow.any() else [None]
        found = (self._cheapest_adding(among, starts) for among in choices)
        # The first of two equal fleets has no taint.
        return min((one for one in found if one is not None), key=market.price, default=None)

    def _cheapest_adding(self, among: Mask | None, starts: Sequence[Fleet]) -> Fleet | None:
        market, best, self._start = self._market, None, self._trials.work
        pairs = candidates(market, self._scenarios)
        found = (self._with_room_for(*pair, among=among) for pair in pairs)
        seeds = (fleet for fleet in found if fleet is not None)
        in_time = takewhile(lambda _: best is None or self._spent() < _SHARE_FOR_CANDIDATES, seeds)
        for seed in chain(in_time, starts):
            repaired = self._repaired(seed, inf if best is None else market.price(best), among)
            best = best if repaired is None else repaired
        return None if best is None else self._trimmed(best)

    def grown(self, start: Fleet) -> Fleet | None:
        """With about the fewest nodes added that make it pass, in its own pools if they can."""
        fleet = self._repaired(start, among=self._market.in_pools_of(start))
        if fleet is None:
            return None
        for column in (fleet > start).nonzero()[0].tolist():
            step = np.arange(len(fleet)) == column
            fewer = [fleet - step * n for n in range(1, fleet[column] - start[column] + 1)]
            fleet = fleet - step * bisect_left(fewer, True, key=lambda one: bool(self.failure(one)))
        return fleet

    def _repaired(
        self, start: Fleet, ceiling: float = inf, among: Mask | None = None
    ) -> Fleet | None:
        """With nodes added until it passes, unless it then costs as much as `ceiling`."""
        market, fleet = self._market, start
        if market.pool_count(fleet) > (market.max_pools or inf):
            return None
        for attempt in range(_MOST_REPAIRS):
            if market.price(fleet) >= ceiling:
                break
            failure = self.failure(fleet)
            if failure is None:
                return fleet if meets(self._rows, fleet) else None
            # Other pods take much of the new room, so each attempt adds more.
            boost = 1.5**attempt if failure.is_counted else 2**attempt
            grown = self._with_room_for(fleet, self._stuck_kinds(failure), boost, among)
            if grown is None:
                break
            fleet = grown
        return None

    def _stuck_kinds(self, failure: Failure) -> Floats:
        market = self._market
        pods = np.zeros(len(market.needs.pods))
        for workload, claims, count in failure.stuck:
            kinds = market.kinds.get(workload, {})
            for kind in [kinds[claims]] if claims in kinds else kinds.values():
                pods[kind] += count
        # Daemons have no kind, and are helped only by emptier nodes.
        return pods if pods.any() else market.needs.pods / 20

    def _with_room_for(
        self, fleet: Fleet, pods: Floats, boost: float = 1, among: Mask | None = None
    ) -> Fleet | None:
        """The cheapest nodes for these pods, largest pod first; of `among`, if they suit it."""
        market, (sizes, masks, _, apart) = self._market, self._market.needs
        fleet, left = fleet.copy(), pods.copy()
        while left.any():
            kind = int(np.where(left > 0, market.bulk, -1).argmax())
            allowed = masks[kind] & market.open_to(fleet)
            in_fleet = market.in_pools_of(fleet)
            allowed &= among if among is not None and (allowed & among).any() else True
            if not allowed.any():
                return None
            # A node that a pod all but fills is of no use to it once a smaller pod is there.
            times = market.share(sizes[kind]) * allowed
            allowed &= times >= min(3, 0.9 * times.max())
            if apart[kind] > 1:
                usual = np.median(market.room[0].repeat(fleet)) if fleet.any() else 0
                allowed &= market.room[0] >= min(usual / 2, market.room[0, allowed].max())
            together = (left > 0) & masks[:, allowed].all(axis=1)
            share = np.maximum(market.share(left[together] @ sizes[together]), 1e-12)
            counts = np.maximum(np.ceil(boost / share), np.minimum(left, apart)[together].max())
            costs = np.where(
                allowed, counts * market.prices * np.where(in_fleet, 1, _NEW_POOL), inf
            )
            costs *= 1 + _EACH_NODE * np.minimum(counts, 10)
            pool = allowed & (market.pools == market.pools[costs.argmin()])
            for _ in range(ceil(counts[costs.argmin()])):
                fleet[self._in_smallest_zone(fleet, pool.nonzero()[0].tolist(), kind)] += 1
            left[together] = 0
        return fleet

    def _in_smallest_zone(self, fleet: Fleet, columns: list[int], kind: int) -> int:
        market = self._market
        held = market.room[0] * fleet * market.needs.masks[kind]
        return min(columns, key=lambda column: held[market.zones == market.zones[column]].sum())

    def _trimmed(self, fleet: Fleet) -> Fleet:
        """Take any cheaper neighbour that passes. Smaller savings are tried as larger ones fail."""
        neighbours, share, fruitless = Neighbours(self._market, self._rows), _SAVINGS[0], 0
        while self._spent() < 1 and fruitless < _MOST_FRUITLESS:
            cheaper = neighbours.of(fleet, share * self._market.price(fleet), swaps=fruitless > 0)
            tried = (one for one in cheaper if self._spent() < 1)
            better = next((one for one in tried if not self.failure(one)), None)
            if better is None:
                fruitless += 1
                share = _SAVINGS[(_SAVINGS.index(share) + 1) % len(_SAVINGS)]
            else:
                fleet, fruitless = better, min(fruitless, 1)
        return fleet


def keeps_room_for_large_pods(market: Market, steady: Fleet) -> bool:
    """Is this fleet for the steady pods far above the bound, with pods large enough to be why?"""
    sizes, _, pods, _ = market.needs
    if steady.sum() < 2 or market.overflow.any():
        return False
    is_large = sizes[pods > 0, :2] > _LARGE * market.room[:2, steady > 0].max(axis=1)
    return bool(is_large.any()) and market.price(steady) > _WASTEFUL * lower_bound(market, ())


def generous(market: Market) -> Fleet:
    """Far more than any scenario needs: what fails here is not for want of nodes."""
    sizes, masks, pods, apart = market.needs
    fleet = market.empty()
    for mask in np.unique(masks, axis=0):
        inside = market.needs.confined_to(mask)
        share = market.share(np.maximum(pods[inside], 1) @ sizes[inside])
        for zone in sorted(set(market.zones[mask & market.for_sale].tolist())):
            column = int(
                np.where(mask & market.for_sale & (market.zones == zone), share, -1).argmax()
            )
            count = max(ceil(3 / max(share[column], 1e-4)), 2 * apart[inside].max()) + 2
            fleet[column] = max(fleet[column], count)
    return fleet
