"""`plan`, as a user runs it. Each expected price is worked out by hand from PRICES."""

from pathlib import Path

import pytest

from tests.analysis.plan.scenes import (
    STEADY,
    TYPE,
    ZONE,
    bought,
    cluster,
    large,
    plan,
    running,
    source,
)
from tests.support.command import kuberoom
from tests.support.objects import (
    api_object,
    autoscaler,
    disruption_budget,
    job,
    pod,
    pod_spec,
    save,
)
from tests.support.planning import node_sizes, service
from tests.support.usage import usage_csv


@pytest.mark.parametrize(
    ("flags", "price"),
    [
        ((), 0.39),
        (("--allow", "arm64"), 0.3),
        (("--allow", "spot"), 0.15),
        (("--max-size", "cpu=4"), 0.4),
        (("--type", "s*"), 0.48),
        (("--exclude-type", "large"), 0.4),
        (("--headroom", "20"), 0.59),
        (("--headroom", "20", "--max-pools", "1"), 0.6),
    ],
)
def test_the_cheapest_pools_within_the_options(flags, price):
    found = plan(source(service("web", 16, "500m", "1Gi")), *STEADY, *flags).json

    assert (found["verdict"], found["priceHour"]) == ("pass", price)
    assert found["lowerBound"] <= price


def test_daemons_pod_limits_selectors_and_gpus_hold_and_fit_agrees():
    team = {"key": "team", "operator": "Equal", "value": "ml", "effect": "NoSchedule"}
    manifests = source(
        service("tiny", 30, "10m", "16Mi"),
        service("agent", 1, "500m", "1Gi", kind="DaemonSet"),
        service(
            "train",
            2,
            "1",
            "1Gi",
            requests={"nvidia.com/gpu": 1},
            nodeSelector={"team": "ml"},
            tolerations=[team],
        ),
    )
    run = plan(manifests, *STEADY)
    nodes = [word for size in node_sizes(run.json["pools"]) for word in ("--node", size)]

    assert bought(run) == {"small": 2, "gpu": 2}
    assert run.json["pools"][-1]["taints"] == ["team=ml:NoSchedule"]
    assert kuberoom("fit", manifests, *nodes, *STEADY).code == 0


def test_each_guarantee_has_its_price():
    zones = ("--zone", "a", "--zone", "b", "--type", "medium")
    found = plan(source(service("web", 8, "1", "1Gi")), *zones).json
    adds = {name: one["addsHour"] for name, one in found["scenarios"].items() if one["addsHour"]}

    assert adds == {"steady": 0.4, "node-loss": 0.2, "zone-loss": 0.2}
    assert [(pool["zone"], pool["count"]) for pool in found["pools"]] == [("a", 2), ("b", 2)]


def test_the_maximum_is_what_the_autoscalers_need():
    manifests = source(service("web", 4, "1", "1Gi"), autoscaler("web", 4, 19))
    (pool,) = plan(manifests, *STEADY, "--type", "medium").json["pools"]

    assert (pool["count"], pool["maxCount"]) == (1, 5)


def test_a_budget_that_blocks_every_drain_is_set_aside():
    run = plan(source(service("web", 2, "1", "1Gi"), disruption_budget("web", maxUnavailable=0)))

    assert (run.code, run.json["scenarios"]["drain"]["setAside"]) == (0, True)
    assert run.finding("scenario-set-aside")["subject"] == "drain"


def test_a_pod_that_no_type_holds_fails_and_the_rest_is_planned():
    run = plan(source(service("huge", 1, "64", "1Gi"), service("web", 2, "1", "1Gi")), *STEADY)

    assert (run.code, bought(run)) == (1, {"small": 1})
    assert run.finding("no-pool-suits")["subject"] == "Deployment/default/huge"


def test_a_cluster_loses_its_spare_nodes_but_not_one_with_a_bare_pod():
    nodes = [large(name) for name in "abc"]
    bare = pod("debug", pod_spec("100m", "64Mi"), node="c")
    found = plan(*cluster(*nodes, *running("db", "aab"), bare), *STEADY).json

    assert [one["name"] for one in found["removable"]] == ["b", "a"]
    assert (found["currentPriceHour"], found["priceHour"]) == (1.17, 0.2)


def test_no_node_is_called_removable_without_the_budgets():
    run = plan("--cluster", save("c.json", large("a"), large("b"), *running("db", "a")), *STEADY)

    assert (run.json["removable"], "removal-unknown" in run.codes) == ([], True)


def test_with_no_prices_it_is_the_fewest_nodes_of_the_present_types():
    nodes = [large(name) for name in "abcd"]
    daemon = running("agent", "abcd", "2", "DaemonSet")
    run = plan(*cluster(*nodes, *daemon, *running("db", "aabbccd")), *STEADY, prices=None)

    assert (bought(run), run.json["priceHour"], run.json["lowerBound"]) == ({"large": 2}, None, 2)


def test_a_tainted_pool_keeps_room_for_a_large_pod():
    # Spread evenly, 12 small pods leave 7 of 8 cores free on some node only if there are 7 nodes.
    pods = source(service("small", 12, "1", "1Gi"), service("huge", 1, "7", "1Gi"))
    plain = plan(pods, *STEADY, "--type", "large")
    tainted = plan(pods, *STEADY, "--type", "large", "--allow", "taint").json
    nodes = [word for size in node_sizes(tainted["pools"]) for word in ("--node", size)]

    assert bought(plain) == {"large": 7}
    assert [finding["code"] for finding in plain.json["findings"]] == ["room-kept-for-large-pods"]
    assert [(pool["count"], pool["taints"]) for pool in tainted["pools"]] == [
        (2, []),
        (1, ["overflow:PreferNoSchedule"]),
    ]
    assert tainted["findings"] == []
    assert kuberoom("fit", pods, *nodes, *STEADY, "-o", "json").json["verdict"] == "pass"


def test_no_pool_is_tainted_where_that_saves_nothing():
    found = plan(source(service("web", 12, "1", "1Gi")), *STEADY, "--allow", "taint").json

    assert [pool["taints"] for pool in found["pools"]] == [[]] * len(found["pools"])
    assert found["priceHour"] == pytest.approx(0.39 + 0.2)


def test_on_demand_pods_stay_on_demand_beside_a_spot_pool():
    nodes = [large("a"), large("b", {"karpenter.sh/capacity-type": "spot"})]
    found = plan(*cluster(*nodes, *running("db", "aaaa"), *running("batch", "bbbb")), *STEADY).json

    assert {(pool["type"], pool["spot"]) for pool in found["pools"]} == {
        ("medium", False),
        ("medium", True),
    }


@pytest.mark.parametrize(
    ("key", "value", "pool"),
    [(ZONE, "b", ("small", "b", False)), ("kubernetes.io/hostname", "n2", ("large", "b", True))],
)
def test_a_volume_keeps_its_zone_or_its_node(key, value, pool):
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}
    near = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
    storage = [
        api_object("v1", "PersistentVolume", "disk", spec=near),
        api_object("v1", "PersistentVolumeClaim", "data", spec={"volumeName": "disk"}),
    ]
    mount = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    nodes = [large("n1", {ZONE: "a"}), large("n2", {ZONE: "b"})]
    found = plan(*cluster(*nodes, *storage, *running("db", ["n2"], volumes=mount)), *STEADY).json

    assert [(one["type"], one["zone"], one["kept"]) for one in found["pools"]] == [pool]


def test_an_aws_type_has_the_allocatable_that_karpenter_publishes():
    prices = "cloud,type,cpu,memory_mib,max_pods,price_hour\naws,t3.medium,2,4096,17,0.0416\n"
    (pool,) = plan(source(service("web", 1, "1", "1Gi")), *STEADY, prices=prices).json["pools"]

    assert pool["allocatable"] == {"cpu": 1930, "memory": 3246 * 2**20, "pods": 17}


def test_rightsized_shows_both_prices():
    rows = (f"web,{1_700_000_000 + 300 * n},0.1,{2**27}\n" for n in range(2400))
    Path("usage.csv").write_text("series,timestamp,cpu_cores,memory_bytes\n" + "".join(rows))
    flags = ("--rightsized", "--usage", "usage.csv", *STEADY)
    found = plan(source(service("web", 8, "1", "1Gi")), *flags).json

    assert (found["presentRequestsPriceHour"], found["priceHour"]) == (0.39, 0.12)


@pytest.mark.parametrize(("days", "share"), [(14, pytest.approx(1 / 2016, abs=1e-6)), (1, None)])
def test_rightsized_shows_how_often_a_planned_node_ran_short(days, share):
    """Both take 5000Mi in one step of the second week, on a node of 8Gi."""
    series = dict.fromkeys("ab", (100, lambda row: 5000 if row == 3000 else 1000))
    flags = ("--rightsized", "--usage", usage_csv(series, days=days), *STEADY)
    Path("kuberoom.toml").write_text('[rightsize]\npolicy = "packed"\n')

    found = plan(source(*(service(name, 1, "1", "6Gi") for name in "ab")), *flags).json

    assert [(pool["type"], pool["count"]) for pool in found["pools"]] == [("small", 1)]
    assert (found["nodeRisk"] and found["nodeRisk"]["memoryTimeOver"]) == share


def test_a_source_of_jobs_alone_gets_nodes_for_them():
    found = plan(source(job("load", pod_spec("3", "1Gi"))), "--scenario", "jobs").json

    assert (found["priceHour"], found["scenarios"]["jobs"]["addsHour"]) == (0.2, 0.2)


def test_a_source_that_selects_a_new_label_gets_a_pool_beside_the_clusters():
    manifests = source(service("web", 1, "1", "1Gi", nodeSelector={"team": "shop"}))
    found = plan(manifests, *cluster(large("a"), *running("db", "a")), *STEADY).json

    assert found["verdict"] == "pass"
    assert {"team": "shop"} in [pool["labels"] for pool in found["pools"]]


def test_a_source_with_no_pods_needs_no_nodes():
    found = plan(source(service("web", 0, "1", "1Gi"))).json

    assert (found["pools"], found["priceHour"]) == ([], 0)


def test_bad_questions_are_refused():
    manifests = source(service("web", 1, "1", "1Gi"))

    plan(manifests, prices=None).assert_refused("--prices")
    plan(manifests, "--type", "none").assert_refused("no type to plan with")
    plan(manifests, "--headroom", "0.2").assert_refused("percentage")


@pytest.mark.parametrize(
    ("pool", "kind", "name"),
    [
        ("main", "general-8", "main-general-8-a"),
        ("general", "general-8", "general-8-a"),
        ("general-spare", "general-8", "spare-general-8-a"),
        ("generality", "general-8", "generality-general-8-a"),
        ("team-a", "m7i.2xlarge", "team-a-m7i-2xlarge-a"),
        ("main-m7i-2xlarge-a", "m7i.2xlarge", "main-m7i-2xlarge-a"),
    ],
)
def test_the_name_of_a_pool_says_nothing_twice(pool, kind, name):
    host = large("n", {TYPE: kind, ZONE: "a", "pool": pool})
    run = plan(*cluster(host, *running("db", "n")), *STEADY, prices=None)

    assert [one["name"] for one in run.json["pools"]] == [name]


def test_a_new_pool_does_not_take_the_name_of_a_kept_one():
    hosts = [large(name, {TYPE: "general-8"}) for name in "ab"]
    pinned = running("db", "a", "5", nodeSelector={"kubernetes.io/hostname": "a"})
    run = plan(*cluster(*hosts, *pinned, *running("web", "b", "5")), *STEADY, prices=None)

    assert {one["name"]: one["kept"] for one in run.json["pools"]} == {
        "general-8": True,
        "general-8-2": False,
    }


def test_pods_that_are_too_much_work_to_place_are_one_clear_error(monkeypatch):
    monkeypatch.setattr("kuberoom.simulator.order.MOST_STEPS", 0)
    run = plan(source(service("web", 3, "1", "1Gi", apart=True)), *STEADY)

    assert run.code == 2
    assert "too many constrained pods would have to be placed one by one" in run.err


@pytest.mark.parametrize(
    "label", [{"kubernetes.io/hostname": "a"}, {"node-role.kubernetes.io/control-plane": ""}]
)
def test_a_pod_that_only_a_kept_node_suits_does_not_lose_its_room(label):
    """Node a has 3 cores beside db, so the 4 cores of web need one medium node."""
    pods = [*running("db", "a", "5", nodeSelector=label), *running("web", "b", "4")]
    run = plan(*cluster(large("a", label), large("b"), *pods), *STEADY)

    assert (run.code, bought(run)) == (0, {"large": 1, "medium": 1})
