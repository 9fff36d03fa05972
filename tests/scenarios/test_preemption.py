"""Victims by the scheduler's rules, and what becomes of them. Nodes have 4 CPUs."""

import pytest

from tests.scenarios.scenes import away_from, filler, fit, running, spread, verdict
from tests.support.objects import (
    HOSTNAME,
    ZONE,
    api_object,
    controller,
    deployment,
    node,
    pod,
    pod_spec,
)

CLASSES = [
    api_object("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)
    for name, value, fields in [
        ("high", 100, {}),
        ("middle", 50, {}),
        ("patient", 100, {"preemptionPolicy": "Never"}),
        ("spare", -1, {}),
    ]
]
A, B = node("a"), node("b")


def urgent(cpu, priority="high", *, replicas=1, **fields):
    spec = pod_spec(cpu, priorityClassName=priority, **fields)
    return [*CLASSES, deployment("new", spec, replicas=replicas)]


def spare(name, at, cpu, priority=-1, started=None):
    status = {"startTime": f"2026-01-0{started}T00:00:00Z"} if started else None
    spec = pod_spec(cpu, priority=priority)
    return pod(name, spec, node=at, status=status, labels={"app": name})


def budget(app, allowed):
    selector = {"matchLabels": {"app": app}} if app else {}
    spec, status = {"selector": selector, "minAvailable": 1}, {"disruptionsAllowed": allowed}
    return api_object("policy/v1", "PodDisruptionBudget", "budget", spec=spec, status=status)


def evicted(source, cluster):
    """Which of the cluster's workloads the passing answer names."""
    result = fit(source, cluster, "steady")
    assert result.code == 0
    message = result.finding("preempts-pods")["message"]
    names = {item["metadata"]["name"] for item in cluster}
    return {name for name in names if f"/default/{name} (" in message}


def test_a_placeholder_gives_way_and_its_replacement_may_wait():
    cluster = [
        A,
        *CLASSES,
        *running("room", pod_spec("3", priorityClassName="spare", priority=-1), ["a"]),
    ]
    result = fit([deployment("web", pod_spec("2"))], cluster)
    assert (result.code, result.finding("preempts-pods")["severity"]) == (0, "info")


def test_a_pending_placeholder_fails_nothing():
    result = fit(urgent("3", "spare", replicas=2), [A])
    assert result.code == 0
    assert "1 pod of negative priority" in result.finding("negative-priority-pending")["message"]


def test_a_pod_that_never_preempts_has_no_node():
    result = fit(urgent("2", "patient"), [A, spare("x", "a", "3")], "steady")
    assert (result.code, "unschedulable" in result.codes) == (1, True)


def test_equal_priority_is_not_preempted():
    assert verdict(urgent("2"), [A, spare("x", "a", "3", priority=100)]) == "fail"


def test_a_victim_that_finds_room_again_is_a_warning():
    source = urgent("2", nodeSelector={HOSTNAME: "a"})
    result = fit(source, [A, B, *running("old", pod_spec("3"), ["a"])], "steady")
    assert (result.code, result.finding("preempts-pods")["severity"]) == (0, "warning")
    requested = {at["name"]: at["requested"]["cpu"] for at in result.json["placement"]}
    assert requested == {"a": 2000, "b": 3000}


@pytest.mark.parametrize(
    "victim",
    [running("old", pod_spec("3"), ["a"]), running("old", pod_spec("3"), ["a"], "DaemonSet")],
)
def test_a_victim_left_without_a_node_fails(victim):
    result = fit(urgent("2"), [A, *victim], "steady")
    assert result.code == 1
    assert "old has no node" in result.finding("preempted-without-room")["message"]


def test_nothing_replaces_a_bare_pod_though_another_node_has_room():
    result = fit(urgent("2", nodeSelector={HOSTNAME: "a"}), [A, B, filler("a", "3")], "steady")
    assert result.code == 1
    assert "nothing replaces on-a-x" in result.finding("preempted-without-room")["message"]


def test_a_replacement_preempts_in_turn():
    middle = running("mid", pod_spec("3", priorityClassName="middle", priority=50), ["a"])
    cluster = [A, B, *CLASSES, *middle, spare("x", "b", "3")]
    assert evicted(urgent("2", nodeSelector={HOSTNAME: "a"}), cluster) == {"mid", "x"}


def test_the_more_important_pods_are_put_back_first():
    pods = [
        spare("low", "a", "1", -9),
        spare("old", "a", "1", -5, 1),
        spare("young", "a", "1", -5, 2),
    ]
    assert evicted(urgent("2"), [A, *pods]) == {"low"}
    assert evicted(urgent("3"), [A, *pods]) == {"low", "young"}


@pytest.mark.parametrize(
    ("on_a", "on_b", "expected"),
    [
        pytest.param([("4", -1, 1)], [("2", -5, 1), ("2", -5, 1)], "b", id="lowest top priority"),
        pytest.param([("4", -5, 1)], [("2", -5, 1), ("2", -9, 1)], "a", id="fewest victims"),
        pytest.param([("2", -5, 1), ("2", -6, 1)], [("2", -5, 1), ("2", -9, 1)], "b", id="sum"),
        pytest.param([("4", -5, 2)], [("4", -5, 1)], "a", id="latest start"),
    ],
)
def test_the_node_is_chosen_by_the_least_harm(on_a, on_b, expected):
    sides = {"a": on_a, "b": on_b}
    pods = [spare(f"{at}{n}", at, *one) for at in sides for n, one in enumerate(sides[at])]
    assert {name[0] for name in evicted(urgent("4"), [A, B, *pods])} == {expected}


@pytest.mark.parametrize(
    ("app", "allowed", "expected"), [("low", 0, "high"), ("low", 1, "low"), (None, 0, "low")]
)
def test_a_budget_steers_the_choice_unless_its_selector_is_empty(app, allowed, expected):
    for at in ("a", "b"):  # among the pods of one node, and between nodes
        size = "2" if at == "a" else "4"
        pods = [spare("low", "a", size, -9), spare("high", at, size, -1)]
        nodes = [A] if at == "a" else [A, B]
        assert evicted(urgent("2"), [*nodes, *pods, budget(app, allowed)]) == {expected}


def test_a_budget_never_prevents_preemption():
    assert evicted(urgent("2"), [A, spare("x", "a", "3"), budget("x", 0)]) == {"x"}


def test_preemption_cures_anti_affinity_on_one_node_only():
    assert evicted(urgent("1", affinity=away_from("x")), [A, spare("x", "a", "1")]) == {"x"}
    zoned = [node(name, labels={ZONE: "z"}) for name in "ab"]
    source = urgent("1", affinity=away_from("x", ZONE), nodeSelector={HOSTNAME: "a"})
    assert verdict(source, [*zoned, spare("x", "b", "1")]) != "pass"


def test_preemption_cures_skew():
    rule = spread("x", HOSTNAME)
    source = urgent("1", topologySpreadConstraints=rule, nodeSelector={HOSTNAME: "a"})
    rule[0]["nodeAffinityPolicy"] = "Ignore"
    twins = [spare("x", "a", "1"), spare("y", "a", "1", -2)]
    twins[1]["metadata"]["labels"] = {"app": "x"}
    assert evicted(source, [A, B, *twins]) == {"y"}


def test_preemption_does_not_cure_a_taint():
    tainted = node("a", taints=[{"key": "k", "effect": "NoSchedule"}])
    assert verdict(urgent("2"), [tainted, spare("x", "a", "3")]) == "fail"


NOMINATED = pod(
    "next", pod_spec("3", priority=50), phase="Pending", status={"nominatedNodeName": "a"}
)


@pytest.mark.parametrize(("priority", "expected"), [("middle", "fail"), ("high", "pass")])
def test_a_nominated_pod_holds_its_room_against_equal_and_lower_priorities(priority, expected):
    assert verdict(urgent("2", priority), [A, NOMINATED]) == expected


def test_a_nominated_pod_takes_the_place_of_its_victim():
    leaving = pod("old", pod_spec("3"), node="a", deletionTimestamp="2026-01-01T00:00:00Z")
    cluster = [A, NOMINATED, leaving]
    assert [verdict([deployment("web", pod_spec(cpu))], cluster) for cpu in "12"] == [
        "pass",
        "fail",
    ]


def test_a_lost_nodes_pods_preempt_placeholders():
    cluster = [A, B, *running("web", pod_spec("3"), ["a"]), spare("x", "b", "3")]
    assert verdict([], cluster, "node-loss") == "pass"


def test_an_old_pod_evicted_in_the_middle_of_an_upgrade_is_replaced():
    """The daemon's surge evicts a pod of web, whichever revision; 1 + 1 + 2 fit in the end."""
    agent = pod_spec("2", priorityClassName="high", priority=100)
    surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    cluster = [A, *CLASSES, *running("agent", agent, ["a"], "DaemonSet", updateStrategy=surge)]
    cluster += running(
        "web", pod_spec("1"), ["a", "a"], strategy={"rollingUpdate": {"maxUnavailable": 1}}
    )
    result = fit([], cluster, "rollout")
    assert (result.code, "preempts-pods" in result.codes) == (0, True)


def test_a_daemon_evicts_on_each_node():
    source = [*CLASSES, controller("DaemonSet", "new", pod_spec("2", priorityClassName="high"))]
    assert evicted(source, [A, B, spare("x", "a", "3"), spare("y", "b", "3")]) == {"x", "y"}
