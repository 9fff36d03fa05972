"""Node pools, cordoned nodes and shared machines."""

import pytest

from tests.analysis.budget.scenes import (
    NO_SURGE,
    TAINT,
    app,
    budget,
    item,
    line,
    outcome,
    override,
    pair,
    pools,
    remedies,
    residuals,
)
from tests.analysis.vm.support import sharing
from tests.support.command import kuberoom
from tests.support.objects import autoscaler, cron_job, node, pod, pod_spec

GKE = "cloud.google.com/gke-nodepool"
NODES = [node("a", "2", "4Gi", labels={GKE: "web"}), node("b", "4", "8Gi", labels={GKE: "db"})]


def bound_to(pool):
    return {"nodeSelector": {GKE: pool}}


def test_each_pool_has_its_own_lines_now_and_as_proposed():
    apps = (*app("web", 500, 100, "a"), *app("db", 700, 1000, "bb"))
    settings = override("web", "300m") + item("backup", "100m", pool="db") + item("growth", "50m")

    run = budget(*NODES, *apps, settings=settings)

    web, db = pools(run)["web"], pools(run)["db"]
    assert (residuals(web, "currentResidual")[0], residuals(web)[0]) == ((1000, 3896), (1400, 3896))
    assert residuals(db)[0] == (4000 - 3 * 700 - 100, 8192 - 3000)
    # One release at a time, so the cluster has only the larger surge.
    assert residuals(run.json)[0][0] == 6000 - 1700 - 700 - 150
    text = budget(*NODES, *apps, settings=settings, run=kuberoom).out
    assert "web all peaks at once +1000m +3896Mi +1400m +3896Mi" in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("spec", "code", "finding"),
    [(bound_to("web"), 1, "requests-exceed-allocatable"), ({}, 0, "pool-short")],
)
def test_a_short_pool_fails_unless_its_pods_can_go_elsewhere(spec, code, finding):
    run = budget(*NODES, *app("web", 800, 1, "aa", spec=spec))

    assert (run.code, run.finding(finding)["subject"]) == (code, "pool web")
    assert outcome(run)[2] == []


def test_capacity_goes_to_the_pool_that_lacks_it_in_the_amount_that_it_lacks():
    run = budget(*NODES, settings=item("shop", "5", pool="web") + item("data", "3", pool="db"))

    assert residuals(run.json)[1][0] == -2000
    assert remedies(run) == [("add-capacity", (3000, 0))]
    assert "to pool web: at least 2 nodes like a" in run.json["remedies"][0]["description"]


@pytest.mark.parametrize(
    ("cpu", "pool", "code"), [("2", None, 0), ("2100m", None, 1), ("3", "db", 0)]
)
def test_room_behind_a_taint_is_only_for_lines_that_name_its_pool(cpu, pool, code):
    nodes = (NODES[0], node("b", "4", labels={GKE: "db"}, taints=[TAINT]))

    run = budget(*nodes, settings=item("growth", cpu, pool=pool))

    assert (run.code, "room-out-of-reach" in run.codes) == (code, bool(code))
    assert remedies(run) == [("add-capacity", (100, 0))] * code


def test_a_selector_leaves_out_the_workloads_of_other_nodes():
    elsewhere = (
        *app("db", 1000, 1, "b", spec=bound_to("db")),
        autoscaler("db", 1, 3),
        *app("roams", 900, 1, "b"),
        cron_job("backup", pod_spec("1", **bound_to("db")), "@daily"),
    )

    run = budget(*NODES, *app("web", 500, 1, "a"), *elsewhere, flags=("-l", f"{GKE}=web"))

    assert (run.code, residuals(run.json)[0][0]) == (0, 2000 - 500 - 500)


def test_a_host_line_for_the_whole_cluster_leaves_each_pools_residual_a_bound():
    run = budget(*NODES, host=item("host", "1", replaces="host"))

    assert (run.json["complete"], pools(run)["web"]["complete"]) == (True, False)


def test_pools_follow_a_label_of_ones_own():
    nodes = (node("a", labels={"tier": "front", GKE: "x"}), node("b", labels={GKE: "x"}))

    run = budget(*nodes, settings='[budget]\npool_label = "tier"\n')

    assert list(pools(run)) == ["default", "front"]


@pytest.mark.parametrize(
    "state",
    [{"unschedulable": True}, {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}],
)
def test_a_node_that_takes_no_pods_offers_no_room(state):
    cluster = (node("a", "2"), node("b", "64", **state), *app("web", 500, 1, "ab"))

    run = budget(*cluster)

    assert (run.json["allocatable"]["cpu"], line(run.json, "steady")[0]) == (2000, 500)
    assert "request 500m CPU" in run.finding("nodes-left-out")["message"]


def test_with_every_node_cordoned_a_release_has_no_room():
    run = budget(node("a", unschedulable=True), *app("web", 500, 1, "a"))

    assert (run.code, residuals(run.json)[1][0]) == (1, -500)


KIND = [sharing("a", "4"), sharing("b", "4")]
VM = ("--vm", "cpu=4,memory=32Gi")


@pytest.mark.parametrize(
    ("growth", "flags", "code", "finding", "short"),
    [
        ("3", (), 0, "shared-machine", None),
        ("4", (), 3, "depends-on-shared-machine", None),
        ("4", VM, 1, "machine-short", 1000),
        ("9", (), 1, "requests-exceed-allocatable", 2000),
        ("9", VM, 1, "requests-exceed-allocatable", 6000),
    ],
)
def test_a_shared_machine_counts_once(growth, flags, code, finding, short):
    cluster = (*KIND, *app("web", 500, 1, "ab", strategy=NO_SURGE))

    run = budget(*cluster, settings=item("growth", growth), flags=flags)

    assert (run.code, run.json["allocatable"]["cpu"]) == (code, 4000)
    assert {finding, "shared-machine"} <= set(run.codes)
    assert residuals(run.json, "schedulerResidual")[1][0] == 7000 - 1000 * int(growth)
    assert remedies(run) == ([("add-capacity", (short, 0))] if short else [])


def test_the_pods_of_a_cordoned_node_still_take_from_its_machine():
    cluster = (KIND[0], sharing("b", "4", unschedulable=True), pod("p", pod_spec("3"), node="b"))

    assert pair(budget(*cluster, flags=VM).json["allocatable"])[0] == 1000
