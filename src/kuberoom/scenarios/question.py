"""What every scenario is given."""

from collections.abc import Sequence
from typing import NamedTuple

from kuberoom.scenarios.settings import JobSettings, PoolSettings
from kuberoom.simulator.driver import Simulation


class Disruptions(NamedTuple):
    """The names of the nodes to `drain` or to `lose` together. With none, each goes in turn."""

    drain: Sequence[str] = ()
    lose: Sequence[str] = ()
    pools: Sequence[PoolSettings] = ()


EACH_IN_TURN = Disruptions()


class Question(NamedTuple):
    """The cluster and the release to simulate, and the settings that scenarios read."""

    simulation: Simulation
    jobs: JobSettings
    disruptions: Disruptions = EACH_IN_TURN
