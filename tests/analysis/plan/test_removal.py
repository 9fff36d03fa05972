"""Removable nodes. Each node has 8 cores, and the counts are worked out by hand."""

import pytest

from kuberoom import Cluster, plan_pools
from kuberoom.analysis.cost import saving
from kuberoom.analysis.plan import remaining
from kuberoom.formats.settings import Settings
from kuberoom.load.cluster import load_cluster
from kuberoom.model.progress import silent
from tests.analysis.plan.scenes import STEADY, cluster, large, plan, running
from tests.support.objects import pod, pod_spec


def hosts(count):
    return [f"n{number:03}" for number in range(count)]


def saved(names, *objects):
    _, path = cluster(*map(large, names), *objects)
    return saving_for(path, names)


def saving_for(path, names):
    settings = Settings()
    snapshot = load_cluster(Cluster(paths=[path]), settings=settings)
    prices = dict.fromkeys(names, 1.0)
    return saving.saving_of(snapshot, None, prices, settings.jobs, None, silent)[0]


def test_every_node_is_tried_and_one_is_kept_to_lose():
    found = saved(hosts(40), *running("db", hosts(40)))

    # 40 cores fill 5 nodes.
    assert (len(found.nodes), found.complete) == (34, True)


def test_in_a_large_cluster_the_whole_surge_must_have_room(monkeypatch):
    names = hosts(20)
    web = running("web", names * 4, kind="Deployment")
    in_waves = saved(names, *web)
    monkeypatch.setattr(remaining, "MOST_PODS_UPGRADED", 10)

    # 80 cores fill 10 nodes, and one more may be lost. With a surge of 25% they need 13.
    assert (len(in_waves.nodes), len(saved(names, *web).nodes)) == (9, 7)


def test_a_workload_that_cannot_be_upgraded_leaves_the_others_their_surge():
    names = hosts(20)
    stuck = running("edge", ["n019"], "8", "Deployment", nodeSelector={"role": "edge"})
    _, path = cluster(
        *map(large, names[:-1]),
        large("n019", {"role": "edge"}),
        *stuck,
        *running("web", names[:16] * 5, kind="Deployment"),
    )

    # As above, web needs 13 nodes, and edge fills another.
    assert len(saving_for(path, names).nodes) == 6


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(saving, "_MOST_PODS_MOVED", 1)
    found = saved(hosts(6), *running("db", hosts(6)))

    assert (found.nodes, found.complete) == (("n000",), False)


@pytest.mark.parametrize(("cpu", "nodes"), [("8", 0), ("9", 2)])
def test_a_pod_that_waits_for_room_keeps_all_nodes_and_one_that_never_fits_keeps_none(cpu, nodes):
    waiting = pod("big", pod_spec(cpu, "1Gi"), node=None, phase="Pending")

    assert len(saved(hosts(4), *running("db", hosts(4)), waiting).nodes) == nodes


def test_plan_marks_where_a_scenario_stops_passing():
    flags = cluster(*map(large, "abcd"), *running("db", "abcd"))
    found = plan(*flags, "--scenario", "node-loss").json["removable"]
    page = plan(*flags, "--scenario", "node-loss", style=()).out

    assert [one["keepsScenarios"] for one in found] == [True, True, False]
    assert "2 nodes can be removed today" in page
    assert "saves 569.40 a month" in " ".join(page.split())


def test_the_search_reports_its_progress():
    _, path = cluster(*map(large, "abc"), *running("db", "abc"))
    told = []
    plan_pools(
        cluster=Cluster(paths=[path]), scenarios=STEADY[1:], progress=lambda *a: told.append(a)
    )

    assert [one[1:] for one in told if one[0] == "Finding removable nodes"] == [
        (0, None),
        *((n, 3) for n in range(4)),
    ]
    assert list(dict.fromkeys(label for label, *_ in told))[-5:] == [
        "Preparing the plan",
        "Planning for steady",
        "Checking the plan",
        "Finding removable nodes",
        "Checking the remaining nodes",
    ]
    assert all(done == total for done, total in {one[0]: one[1:] for one in told}.values())
