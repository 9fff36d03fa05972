"""Fleets that are like a given one, and cheaper."""

import random
from collections.abc import Iterator
from math import ceil, inf

import numpy as np

from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.solver import meets
from kuberoom.simulator.state.nodes import Floats

_SWAPS, _DRAWS, _REPLACEMENTS = 2, 40, 10


class Neighbours:
    """Only those that meet `rows` are worth simulating. Chance is seeded."""

    def __init__(self, market: Market, rows: Floats) -> None:
        self._market, self._rows, self._random = market, rows, random.Random(0)
        self._seen: set[bytes] = set()
        total = market.needs.pods @ market.needs.sizes
        self._share = market.share(total * (np.arange(len(total)) < 3)).clip(0, 1)

    def of(self, fleet: Fleet, saving: float, *, swaps: bool) -> Iterator[Fleet]:
        """Each saves at least so much: by fewer or smaller nodes, or with `swaps` other types."""
        market = self._market
        spent = market.prices * fleet
        bought = [c for c in np.argsort(-spent, kind="stable").tolist() if spent[c] >= saving > 0]
        for column in bought:
            options = self._smaller(fleet, column, saving)
            yield from [one for one in options if meets(self._rows, one)][:1]
        if swaps and bought:
            columns = self._random.choices(bought, np.sqrt(spent[bought]).tolist(), k=_DRAWS)
            drawn = (self._swapped(fleet, column, saving) for column in columns)
            new = {one.tobytes(): one for one in drawn if one.tobytes() not in self._seen}
            fit = [one for one in new.values() if meets(self._rows, one)]
            # Half are those that hold most, and half are left to chance.
            roomiest = sorted(fit[_SWAPS:], key=lambda one: -self._share @ one)[:_SWAPS]
            for one in (*roomiest, *fit[:_SWAPS]):
                self._seen.add(one.tobytes())
                yield one

    def _within(self, fleet: Fleet, like: int, price: float) -> list[int]:
        """The offers of the same role and zone, up to this price, that the fleet can take."""
        market, open_to = self._market, self._market.open_to(fleet)
        role, zone = market.offers[like].role.name, market.zones[like]
        return [
            column
            for column, offer in market.offers.items()
            if open_to[column] and 0 < offer.price <= price
            if offer.role.name == role and market.zones[column] == zone
        ]

    def _smaller(self, fleet: Fleet, column: int, saving: float) -> Iterator[Fleet]:
        price = self._market.prices[column]
        count = min(ceil(saving / price), fleet[column])
        fewer = _with(fleet, column, -count)
        # Among many nodes, part of one is not worth another pool.
        fillers = self._within(fewer, column, count * price - saving) if count < 3 else []
        for filler in sorted(fillers, key=lambda at: -self._share[at])[:3]:
            yield _with(fewer, filler, 1)
        yield fewer

    def _swapped(self, fleet: Fleet, column: int, saving: float) -> Fleet:
        """Some of a pool's nodes go, and the money buys types that are good value or in use."""
        prices, chance = self._market.prices, self._random
        least = min(ceil(saving / prices[column]), fleet[column])
        count = chance.choice([fleet[column], chance.randint(least, min(fleet[column], 8 * least))])
        fleet, money = _with(fleet, column, -count), count * prices[column] - saving
        if used := [at for at in self._within(fleet, column, inf) if fleet[at]]:
            other, count = chance.choice(used), chance.randint(0, 1)
            fleet, money = _with(fleet, other, -count), money + count * prices[other]
        for _ in range(3):
            offers = self._within(fleet, column, money)
            offers = [at for at in offers if prices[at] >= min(money, prices[column]) / 4]
            offers.sort(key=lambda at: (not fleet[at], prices[at] / max(self._share[at], 1e-12)))
            if offers and money > saving / 2:
                other = chance.choice(offers[:_REPLACEMENTS])
                count = int(money // prices[other])
                fleet, money = _with(fleet, other, count), money - count * prices[other]
        return fleet


def _with(fleet: Fleet, column: int, nodes: int) -> Fleet:
    changed = fleet.copy()
    changed[column] += nodes
    return changed
