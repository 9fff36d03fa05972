"""How far a controller may go above and below its replicas during an upgrade."""

from typing import NamedTuple

from kuberoom.errors import InputError
from kuberoom.kube.schema import controllers as controller_schema
from kuberoom.model.workload import Behaviour, Strategy, Workload
from kuberoom.quantity import divide_up

_DEFAULTS: dict[Behaviour, Strategy] = {
    "deployment": Strategy("RollingUpdate", "25%", "25%"),
    "statefulset": Strategy("RollingUpdate", 0, 1),
    "daemonset": Strategy("RollingUpdate", 0, 1),
}


class Pace(NamedTuple):
    surge: int
    unavailable: int


def default_strategy(behaviour: Behaviour) -> Strategy:
    return _DEFAULTS.get(behaviour, Strategy())


def read_strategy(behaviour: Behaviour, stated: controller_schema.Strategy) -> Strategy:
    default, rolling = default_strategy(behaviour), stated.rolling_update
    if behaviour == "deployment" and stated.type == "Recreate":
        return Strategy("Recreate")
    if behaviour not in _DEFAULTS or (behaviour != "deployment" and stated.type == "OnDelete"):
        return Strategy("OnDelete")
    if stated.type not in {"", "RollingUpdate"}:
        raise InputError(f"type: {stated.type!r} is not an update strategy of this kind")
    if behaviour == "statefulset":
        stops = None if rolling.max_unavailable == "0%" else rolling.max_unavailable
        return Strategy("RollingUpdate", 0, stops or 1, rolling.partition)
    return Strategy(
        "RollingUpdate",
        default.max_surge if rolling.max_surge is None else rolling.max_surge,
        default.max_unavailable if rolling.max_unavailable is None else rolling.max_unavailable,
    )


def strategy_refusal(behaviour: Behaviour, strategy: Strategy) -> str | None:
    """Why the API server would refuse a controller with this strategy."""
    if strategy.type != "RollingUpdate":
        return None
    surges = _resolved(strategy.max_surge, 100, up=True)
    stops = _resolved(strategy.max_unavailable, 100, up=True)
    if not (surges or stops):
        return "maxSurge and maxUnavailable are both 0"
    if behaviour == "daemonset" and surges and stops:
        return "a DaemonSet with a maxSurge must set maxUnavailable: 0"
    return None


def pace(workload: Workload, replicas: int) -> Pace:
    """The extra pods that an upgrade of so many replicas may add, and the pods it may take down."""
    strategy = workload.strategy
    if not replicas or strategy.type == "OnDelete":
        return Pace(0, 0)
    if strategy.type == "Recreate":
        return Pace(0, replicas)
    surge = min(replicas, _resolved(strategy.max_surge, replicas, up=True))
    daemon = workload.behaviour == "daemonset"
    unavailable = min(replicas, _resolved(strategy.max_unavailable, replicas, up=daemon))
    if daemon and surge:
        return Pace(surge, 0)
    return Pace(surge, unavailable if surge or unavailable else 1)


def least_surge(workload: Workload, replicas: int) -> int:
    """The extra pods without which an upgrade cannot start: none if a pod may stop first."""
    surge, unavailable = pace(workload, replicas)
    if unavailable:
        return 0
    return surge if workload.strategy.all_at_once else min(surge, 1)


def _resolved(value: int | str, replicas: int, *, up: bool) -> int:
    if isinstance(value, int):
        return value
    hundredths = int(value.removesuffix("%")) * replicas
    return divide_up(hundredths, 100) if up else hundredths // 100
