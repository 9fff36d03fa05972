"""Money by pool, namespace and owner. A node of 4 cores and 32 GiB has half its price in each."""

import csv
from pathlib import Path

import pytest

from tests.analysis.cost.scenes import (
    PARTS,
    assert_adds_up,
    machine,
    price_list,  # noqa: F401
    priced,
    random_cluster,
    shop,
    totals,
)
from tests.support.command import kuberoom_json
from tests.support.objects import container, deployment, pod, pod_spec, save


@pytest.mark.parametrize("command", ["nodes", "footprint"])
def test_pods_pay_for_their_share_of_their_node(command):
    cost = priced(command, shop()).json["cost"]

    assert totals(cost["byPool"]) == {"main": 146, "spare": 146}
    assert totals(cost["byNamespace"]) == {"shop": 73, "data": 36.5}
    assert totals(cost["byOwner"]) == {"red": 73, None: 36.5}
    assert [cost["split"][part] for part in PARTS] == [None, None, 109.5, 182.5]


@pytest.mark.parametrize(
    ("command", "by", "expected"),
    [
        ("nodes", "pool", {"main": (146, 73, 73), "spare": (146, 36.5, 109.5)}),
        ("footprint", "namespace", {"shop": (73, 73, 0), "data": (36.5, 36.5, 0)}),
        ("footprint", "owner", {"red": (73, 73, 0), "<none>": (36.5, 36.5, 0)}),
    ],
)
def test_csv_has_the_split_of_each_group(command, by, expected):
    text = priced(command, shop(), "--by", by, style="csv").out
    rows = {row["name"]: row for row in csv.DictReader(text.splitlines())}
    parts = ("cost.total", "cost.unmeasured", "cost.unrequested")

    assert {name: tuple(float(rows[name][p]) for p in parts) for name in expected} == expected
    assert {row["cost.used"] for row in rows.values()} == {""}


def test_other_namespaces_share_a_row():
    cost = priced("footprint", shop(), "-n", "data").json["cost"]

    assert totals(cost["byNamespace"]) == {None: 73, "data": 36.5}


def test_a_gpu_takes_most_of_its_node_and_too_many_requests_share_the_price():
    training = {"containers": [container(limits={"nvidia.com/gpu": 1})]}
    objects = [
        machine("a", "gpu", resources={"nvidia.com/gpu": "1"}),
        machine("b"),
        pod("train", training, node="a", namespace="ml"),
        pod("big", pod_spec("8", "64Gi"), node="b", namespace="over"),
    ]

    assert totals(priced("nodes", objects).json["cost"]["byNamespace"]) == {"ml": 2190, "over": 146}


def test_a_node_with_no_price_makes_a_lower_bound():
    objects = [*shop(), machine("c", "unlisted", "other")]

    assert "cost at least 292.00 a month" in priced("footprint", objects, style="table").out
    assert "no-price" in priced("footprint", objects).codes


def test_nodes_whose_pods_are_unknown_are_not_called_unrequested():
    real = machine("a", status={"nodeInfo": {"kubeletVersion": "v1.33.0"}})
    cost = priced("nodes", [real]).json["cost"]

    assert (cost["priceMonth"], cost["split"]) == (146, None)


def test_a_source_is_priced_on_the_nodes_that_can_take_it():
    def spec(pool):
        return pod_spec("1", "8Gi", nodeSelector={"pool": pool})

    new = save("new.json", deployment("a", spec("main"), replicas=3), deployment("b", spec("no")))
    old = save("old.json", deployment("a", spec("main"), replicas=1))
    run = priced("footprint", [machine("a"), machine("b", "gpu", "dear")], new, "--against", old)
    cost = run.json["requestCost"]

    assert (cost["priceMonth"], cost["before"]) == (109.5, 36.5)
    assert cost["unpriced"] == ["Deployment/default/b"]


def test_with_no_cluster_only_rates_price_a_source():
    source = save("app.json", deployment("a", pod_spec("2", "4Gi"), replicas=2))
    listed = kuberoom_json("footprint", source, "--prices", "prices.csv")
    Path("kuberoom.toml").write_text("[prices]\ncore_hour = 0.02\ngib_hour = 0.005\n")

    assert listed.json["requestCost"]["priceMonth"] is None
    assert "no-price" in listed.codes
    assert kuberoom_json("footprint", source).json["requestCost"]["priceMonth"] == 87.6


@pytest.mark.parametrize("seed", range(20))
def test_the_parts_add_up_to_the_whole(seed):
    objects, _, price_hour = random_cluster(seed)

    assert_adds_up(priced("nodes", objects).json["cost"], price_hour)
