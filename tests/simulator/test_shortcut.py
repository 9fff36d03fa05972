"""Leaving out the pods that are sure to land must change no verdict. Nodes have 4 CPUs."""

import pytest

from tests.scenarios.scenes import filler, fit, next_to, running
from tests.support.objects import disruption_budget, node, pod_spec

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
