"""Priced clusters, and the check that their parts add up."""

import random
from pathlib import Path

import pytest

from tests.review.scenes import running
from tests.support.command import kuberoom
from tests.support.objects import node, pod, pod_spec, save

TYPE = "node.kubernetes.io/instance-type"
PARTS = ("used", "unused", "unmeasured", "unrequested")
TEAM = {"metadata": {"labels": {"team": "red"}}}


@pytest.fixture(autouse=True)
def price_list():
    rows = "m,4,32768,0.2\nodd,4,32768,0.03337\ngpu,4,32768,3.8\n"
    Path("prices.csv").write_text(f"type,cpu,memory_mib,price_hour\n{rows}")


def machine(name, kind="m", pool="main", **fields):
    return node(name, "4", "32Gi", labels={TYPE: kind, "pool": pool}, **fields)


def priced(command, objects, *flags, style="json"):
    cluster = save("cluster.json", *objects)
    return kuberoom(command, "--cluster", cluster, "--prices", "prices.csv", "-o", style, *flags)


def totals(rows):
    return {row["name"]: row["total"] for row in rows}


def shop():
    return [
        machine("a"),
        machine("b", pool="spare"),
        *running("web", "1", "8Gi", ["a", "a"], namespace="shop", **TEAM),
        *running("db", "2", "0", ["b"], namespace="data"),
        pod("done", pod_spec("1"), node="a", phase="Succeeded"),
        pod("waits", pod_spec("9"), phase="Pending"),
    ]


def random_cluster(seed):
    """Its objects, its workloads' names, and its price an hour."""
    chance, hourly = random.Random(seed), {"m": 0.2, "odd": 0.03337, "unlisted": 0}
    kinds = ["odd", *chance.choices(list(hourly), k=chance.randint(0, 6))]
    objects = [machine(f"n{n}", kind, chance.choice("xyz")) for n, kind in enumerate(kinds)]
    names = [f"app{n}" for n in range(chance.randint(1, 8))]
    for name in names:
        objects += running(
            name,
            f"{chance.randint(0, 2500)}m",
            f"{chance.randint(0, 9000)}Mi",
            [f"n{chance.randrange(len(kinds))}" for _ in range(chance.randint(1, 4))],
            namespace=chance.choice("pqr"),
            metadata={"labels": {"team": chance.choice(["red", "blue", ""])}},
        )
    return objects, names, sum(hourly[kind] for kind in kinds)


def assert_adds_up(cost, price_hour):
    def cents(rows, field):
        return sum(round((row[field] or 0) * 100) for row in rows)

    whole = cost["split"]
    assert whole["total"] == cost["priceMonth"] == pytest.approx(price_hour * 730, abs=0.0051)
    for row in (whole, *cost["byPool"], *cost["byNamespace"], *cost["byOwner"]):
        assert sum(cents([row], part) for part in PARTS) == cents([row], "total")
        assert min(row[part] or 0 for part in PARTS) >= 0
    for part in PARTS:
        assert cents(cost["byPool"], part) == cents([whole], part)
        expected = 0 if part == "unrequested" else cents([whole], part)
        assert cents(cost["byNamespace"], part) == cents(cost["byOwner"], part) == expected
    assert totals(cost["byPool"]) == {name: n for name, n in cost["pools"].items() if n}
