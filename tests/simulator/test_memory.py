"""The public functions pause the collector, so a simulation must be freed without it."""

import gc

from kuberoom.load.collector import collector_paused
from kuberoom.model.scenarios import SCENARIOS
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.settings import JobSettings
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import NodeTable
from kuberoom.simulator.state.pod_classes import PodClass
from tests.scenarios.scenes import away_from, running
from tests.simulator.scenes import simulate
from tests.support.objects import deployment, disruption_budget, pod_spec
from tests.support.pools import members, node_pool


def in_memory():
    return sum(type(one) in {ClusterState, NodeTable, PodClass} for one in gc.get_objects())


def test_judging_leaves_nothing_for_the_collector():
    """With a budget, a preemption and a node that the autoscaler adds."""
    web = running("web", pod_spec("3", affinity=away_from("web")), ["general-0", "general-1"])
    urgent = deployment("urgent", pod_spec("3", priority=100), replicas=1)
    budget, pool = disruption_budget("web", maxUnavailable=1), node_pool(limits={"cpu": "16"})
    snapshot = simulate(*members("a", "b"), pool, *web, urgent, budget)[0]
    gc.collect()

    with collector_paused():
        before = in_memory()
        judgement = judge(snapshot, None, list(SCENARIOS), JobSettings())
        assert judgement.outcomes["steady"].nodes_added == {"general": 1}
        assert in_memory() > before
        del judgement

        assert in_memory() == before
