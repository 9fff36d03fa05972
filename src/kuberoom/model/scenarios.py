"""The list of scenarios. It imports little, so that the command line starts quickly."""

from typing import NamedTuple


class ScenarioKind(NamedTuple):
    """`failing` opens the answer when it fails, and `decides` is its say in `fit` by default.

    One with `totals` only adds pods, so that `footprint` can sum it without nodes. One that
    `moves_pods` takes running pods off their nodes.
    """

    failing: str
    decides: bool = False
    totals: bool = False
    moves_pods: bool = False


# Each is the function `outcome` in the module of its name under kuberoom.scenarios.
KINDS = {
    "steady": ScenarioKind("It does not fit", decides=True, totals=True),
    "rollout": ScenarioKind("It cannot be upgraded", decides=True, totals=True),
    "autoscale": ScenarioKind("It cannot scale out fully", totals=True),
    "jobs": ScenarioKind("Its jobs do not fit", totals=True),
    "node-loss": ScenarioKind("It does not survive a node loss", moves_pods=True),
}
SCENARIOS = tuple(KINDS)
DECIDING = tuple(name for name, kind in KINDS.items() if kind.decides)
MOVING_PODS = tuple(name for name, kind in KINDS.items() if kind.moves_pods)
WITH_TOTALS = tuple(name for name, kind in KINDS.items() if kind.totals)
