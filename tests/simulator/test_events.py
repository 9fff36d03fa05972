"""Each event on a small cluster, through the one loop. Nodes have 4 CPUs."""

import pytest

from kuberoom.simulator.driver import Scenario
from kuberoom.simulator.events import Cordon, EvictPods, FailNodes, RemoveNodes
from kuberoom.simulator.state.cluster import Eviction
from kuberoom.simulator.state.export import as_snapshot
from tests.scenarios.scenes import running, spread
from tests.simulator.scenes import simulate
from tests.support.objects import ZONE, node, pod_spec

ZONED = [node(name, labels={ZONE: name}) for name in "abc"]


def cpu_used(state):
    return (state.table.allocatable[0] - state.free[0]).tolist()


@pytest.mark.parametrize(("cordoned", "verdict"), [([0], "pass"), ([0, 1], "fail")])
def test_an_evicted_pod_is_replaced_on_a_node_that_is_not_cordoned(cordoned, verdict):
    _, simulation = simulate(node("a"), node("b"), *running("web", pod_spec("3"), ["a"]))
    (web,) = simulation.setup.members[0].running

    result = simulation.decide(Scenario([Cordon(cordoned), EvictPods([Eviction(web, 0, 1)])], 3))

    assert result.verdict == verdict
    assert cpu_used(result.run.state) == [0, 3000 if verdict == "pass" else 0]
    assert cpu_used(simulation.setup.state) == [3000, 0]


@pytest.mark.parametrize(
    ("event", "policy", "verdict"),
    [(FailNodes, "Ignore", "fail"), (FailNodes, "Honor", "pass"), (RemoveNodes, "Ignore", "pass")],
)
def test_a_failed_node_stays_a_spread_domain_until_it_is_removed(event, policy, verdict):
    spec = pod_spec("1", topologySpreadConstraints=spread("web", ZONE, nodeTaintsPolicy=policy))
    _, simulation = simulate(*ZONED, *running("web", spec, list("aabbcc")))

    assert simulation.decide(Scenario([event([0])], 3)).verdict == verdict


def test_a_removed_node_takes_its_daemon_along_and_its_other_pods_move():
    web = running("web", pod_spec("3"), ["a"])
    agent = running("agent", pod_spec("1"), ["a", "b"], "DaemonSet")
    snapshot, simulation = simulate(node("a"), node("b"), *web, *agent)

    result = simulation.decide(Scenario([RemoveNodes([0])], 3))

    after = as_snapshot(snapshot, simulation.setup, result.run.state)
    assert (result.verdict, [one.name for one in after.nodes]) == ("pass", ["b"])
    assert sorted((pod.node, pod.requests.cpu) for pod in after.pods) == [("b", 1000), ("b", 3000)]
