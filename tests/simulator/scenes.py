"""A simulation of a few objects."""

from kuberoom.formats.settings import Settings
from kuberoom.load.cluster import load_cluster
from kuberoom.load.inputs import Cluster
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.state.setup import Setup
from tests.support.objects import save


def simulate(*objects):
    snapshot = load_cluster(Cluster(paths=[save("c.json", *objects)]), None, settings=Settings())
    return snapshot, Simulation(Setup(snapshot, None))
