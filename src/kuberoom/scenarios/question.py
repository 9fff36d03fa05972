"""What every scenario is given."""

from typing import NamedTuple

from kuberoom.scenarios.settings import JobSettings
from kuberoom.simulator.driver import Simulation


class Question(NamedTuple):
    """The cluster and the release to simulate, and the settings that scenarios read."""

    simulation: Simulation
    jobs: JobSettings
