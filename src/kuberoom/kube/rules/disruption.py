"""The disruption controller's arithmetic, and the Eviction API's reply."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Literal

from kuberoom.model.policies import BudgetStatus, DisruptionBudget
from kuberoom.quantity import divide_up

Readiness = Literal["ready", "unready", "pending"]
"""An unready pod is Running, and a pending one has not started, though it may have a node."""


def needs_scale(budget: DisruptionBudget) -> bool:
    return budget.max_unavailable is not None or isinstance(budget.min_available, str)


def budget_status(
    budget: DisruptionBudget, pods: int, healthy: int, scale: int | None
) -> BudgetStatus:
    """`scale` sums the replicas of the pods' owners. It is None if one of them has none."""
    if not needs_scale(budget):
        least = budget.min_available
        expected, desired = (pods, least) if isinstance(least, int) else (0, 0)
    elif scale is None:
        return BudgetStatus(pods, 0, 0, 0, sync_failed=True)
    elif budget.max_unavailable is not None:
        expected, desired = scale, max(0, scale - count_of(budget.max_unavailable, scale))
    else:
        expected, desired = scale, count_of(budget.min_available or 0, scale)
    return BudgetStatus(pods, expected, desired, healthy)


def eviction_reply(
    readiness: Readiness, budgets: Sequence[tuple[DisruptionBudget, BudgetStatus]]
) -> HTTPStatus:
    """For a pod that these budgets select."""
    if readiness == "pending" or not budgets:
        return HTTPStatus.CREATED
    (budget, status), *others = budgets
    if others:
        return HTTPStatus.INTERNAL_SERVER_ERROR
    may_go_unready = budget.always_allow_unhealthy or status.healthy >= status.desired > 0
    if status.allowed or (readiness == "unready" and may_go_unready):
        return HTTPStatus.CREATED
    return HTTPStatus.TOO_MANY_REQUESTS


def count_of(bound: int | str, whole: int) -> int:
    """A count, or a percentage of the whole rounded up."""
    return bound if isinstance(bound, int) else divide_up(int(bound.removesuffix("%")) * whole, 100)
