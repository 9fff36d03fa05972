"""One of the many orders in which a real cluster might do things."""

import random

MANY_PODS = 20_000
MOST_STEPS = 250_000


class TooMuchWorkError(Exception):
    """The simulation was cut short, so that no input takes unbounded time."""


def order_count(pods: int) -> int:
    """Small cases, where order matters most, are tried in the most orders."""
    return 2 if pods > MANY_PODS else max(3, min(48, 1500 // max(pods, 1)))


class Order:
    """Chance is seeded with the order's number, so the same input gives the same result."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.random = random.Random(number)
        self._steps = 0

    def step(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise TooMuchWorkError
