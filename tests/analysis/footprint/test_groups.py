"""`footprint --by`."""

from pathlib import Path

import pytest

from kuberoom import compute_footprint
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import autoscaler, deployment, node, pod, pod_spec, quota, save

SHOP = [
    deployment(
        "api", pod_spec("500m"), replicas=2, namespace="shop", metadata={"labels": {"team": "web"}}
    ),
    autoscaler("api", 2, 8, namespace="shop"),
    deployment("mail", pod_spec("100m"), namespace="tools"),
    quota({"requests.cpu": "4", "count/secrets": "9"}, namespace="shop"),
]


def groups(by, *args):
    result = kuberoom_json("footprint", *(args or [save("s.json", *SHOP)]), "--by", by)
    return result.json["groups"]


@pytest.mark.parametrize(
    ("by", "wanted"),
    [
        ("namespace", {"shop": 1000, "tools": 100}),
        ("owner", {"web": 1000, "<none>": 100}),
        ("app", {"api": 1000, "mail": 100}),
    ],
)
def test_requests_are_summed_for_each_group(by, wanted):
    assert {name: group["requested"]["cpu"] for name, group in groups(by).items()} == wanted


def test_the_quota_that_is_needed_covers_an_upgrade_at_the_ceiling():
    found = groups("namespace")

    # 8 replicas and a surge of 25% are 10 pods of 500m; 1 replica and its surge, 2 of 100m.
    assert found["shop"]["quota"] == [
        {"quota": "quota", "term": "requests.cpu", "hard": 4000, "used": None, "needed": 5000}
    ]
    assert (found["tools"]["quota"][0]["quota"], found["tools"]["quota"][0]["needed"]) == (
        None,
        200,
    )


def test_a_clusters_pods_give_the_quotas_use():
    running = pod("db", pod_spec("700m"), node="a", namespace="shop")

    found = groups("namespace", "--cluster", save("c.json", node("a"), running, SHOP[-1]), "-A")

    assert found["shop"]["quota"][0]["used"] == 700


def test_a_label_that_no_workload_has_is_refused():
    result = kuberoom_json("footprint", save("s.json", *SHOP), "--by", "namespaces")

    result.assert_refused("did you mean namespace?")


@pytest.mark.parametrize("flags", [("--by", "teem"), ("--by", "team", "-L", "app")])
def test_a_refused_grouping_writes_no_baseline(flags):
    run = kuberoom("footprint", save("s.json", *SHOP), "--baseline", "b.toml", "--update", *flags)

    assert (run.code, Path("b.toml").exists()) == (2, False)


def test_the_work_after_loading_shows_progress():
    told = []
    compute_footprint(save("s.json", *SHOP), by="namespace", progress=lambda *a: told.append(a))

    assert told[-4:] == [
        (label, done, 1) for label in ("Counting pods", "Summing requests") for done in (0, 1)
    ]
