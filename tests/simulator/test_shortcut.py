"""Leaving out the pods that are sure to land must change no verdict. Nodes have 4 CPUs."""

import random

import pytest

from kuberoom.simulator.shortcut import SurePods
from tests.scenarios.scenes import away_from, filler, fit, next_to, running, spread
from tests.support.objects import HOSTNAME, ZONE, disruption_budget, node, pod_spec

NO_PODS = disruption_budget("nothing", maxUnavailable=1)
OTHERS = [f"n{n}" for n in range(6)]
BOTH = pytest.mark.parametrize(
    ("scenario", "flag"), [("drain", "--drain=a"), ("node-loss", "--lose=a")]
)


def without_a(cluster, scenario, flag):
    result = fit((), [*cluster, NO_PODS], scenario, flags=[flag])
    return result.json["scenarios"][scenario]["verdict"]


@BOTH
def test_room_on_nodes_of_another_system_is_no_room(scenario, flag):
    windows = node("a", labels={"kubernetes.io/os": "windows"})
    pods = running("iis", pod_spec("1", os={"name": "windows"}), ["a"])

    assert without_a([windows, *map(node, OTHERS), *pods], scenario, flag) == "fail"


@BOTH
def test_a_pod_with_many_choices_may_take_the_only_choice_of_another(scenario, flag):
    """b is the emptiest node, and has room for big or for web, which must stay in its rack."""
    cluster = [
        *(node(name, labels={"rack": "1"}) for name in "ab"),
        *(one for name in OTHERS for one in (node(name), filler(name, "900m"))),
        *running("db", pod_spec("100m"), ["b"]),
        *running("big", pod_spec("3"), ["a"]),
        *running("web", pod_spec("1", affinity=next_to("db", "rack")), ["a"]),
    ]

    assert without_a(cluster, scenario, flag) == "unknown"


@BOTH
def test_a_pod_follows_the_pod_that_it_must_be_next_to(scenario, flag):
    db = running("db", pod_spec("1"), ["a"])
    web = running("web", pod_spec("1", affinity=next_to("db")), ["a"])

    assert without_a([*map(node, ["a", *OTHERS]), *db, *web], scenario, flag) == "pass"


def random_cluster(chance):
    names = [f"n{n}" for n in range(24)]
    for n, name in enumerate(names):
        yield node(name, labels={ZONE: f"z{min(n % 12, 2) if chance.random() < 0.5 else n % 3}"})
    for n in range(14):
        name, key = f"w{n}", chance.choice([HOSTNAME, ZONE])
        rule = chance.choice(
            [
                {},
                {},
                {"affinity": away_from(name, key)},
                {"affinity": next_to(f"w{chance.randrange(14)}", key)},
                {"topologySpreadConstraints": spread(name, key)},
                {"topologySpreadConstraints": spread(name, ZONE) + spread(name, HOSTNAME)},
            ]
        )
        spec = pod_spec(chance.choice(["100m", "500m", "1"]), **rule)
        yield from running(name, spec, chance.sample(names, 2))


@pytest.mark.parametrize("seed", range(3))
def test_each_node_gets_the_verdict_of_placing_every_pod(seed, monkeypatch):
    cluster = [*random_cluster(random.Random(seed)), NO_PODS]

    def verdicts():
        found = fit((), cluster, "drain", "node-loss").json["scenarios"]
        return found["drain"]["nodes"], found["node-loss"]["nodes"]

    quick = verdicts()
    monkeypatch.setattr(SurePods, "among", lambda *_: set())

    assert quick == verdicts()
