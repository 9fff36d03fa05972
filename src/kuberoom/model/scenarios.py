"""The list of scenarios. It imports little, so that the command line starts quickly."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from kuberoom.errors import InputError


class ScenarioKind(NamedTuple):
    """`decides` is its say in the verdict of `fit`, where no scenario is named.

    One with `totals` only adds pods, so that `footprint` can sum it without nodes. One that
    `moves_pods` takes running pods off their nodes, and if it `evicts` them it asks their
    disruption budgets. Unless it is named, it is `shown` always, with several zones, or never.
    """

    decides: bool = False
    totals: bool = False
    moves_pods: bool = False
    evicts: bool = False
    shown: Literal["always", "zones", "never"] = "always"


# Each is the function `outcome` in the module of its name under kuberoom.scenarios.
KINDS = {
    "steady": ScenarioKind(decides=True, totals=True),
    "rollout": ScenarioKind(decides=True, totals=True),
    "autoscale": ScenarioKind(totals=True),
    "jobs": ScenarioKind(totals=True),
    "node-loss": ScenarioKind(moves_pods=True),
    "zone-loss": ScenarioKind(moves_pods=True, shown="zones"),
    "drain": ScenarioKind(moves_pods=True, evicts=True),
    "pool-upgrade": ScenarioKind(moves_pods=True, evicts=True, shown="never"),
}
SCENARIOS = tuple(KINDS)
DECIDING = tuple(name for name, kind in KINDS.items() if kind.decides)
MOVING_PODS = tuple(name for name, kind in KINDS.items() if kind.moves_pods)
EVICTING = tuple(name for name, kind in KINDS.items() if kind.evicts)
WITH_TOTALS = tuple(name for name, kind in KINDS.items() if kind.totals)


def check_scenarios(names: Iterable[str]) -> None:
    for name in sorted(set(names) - set(SCENARIOS)):
        raise InputError(f"{name!r} is not a scenario; choose from {', '.join(SCENARIOS)}")
