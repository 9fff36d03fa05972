"""The first screen says whether to buy. Nodes have 4 cores and 16 GiB, and cost 146 a month."""

import re
from pathlib import Path

import pytest

from tests.recorded import DUMPS
from tests.review.scenes import NOWHERE, RECREATE, review, running, steady_use
from tests.support.command import kuberoom
from tests.support.objects import autoscaler, node, pod, pod_spec, quota, save
from tests.support.pools import api, members, node_pool

TYPE = {"node.kubernetes.io/instance-type": "m"}
HUGE = pod("huge", pod_spec("1", "20Gi"), phase="Pending")
WEB = running("web", "1", "1Gi", "a")


def priced():
    Path("prices.csv").write_text("type,cpu,memory_mib,price_hour\nm,4,16384,0.2\n")
    return "--prices", "prices.csv"


def first_screen(visit, folder="out"):
    """The headline, the labelled lines and the tiles. None of it is for engineers only."""
    page = visit(folder, viewport={"width": 1280, "height": 800})
    text = page.locator("header").inner_text()
    assert not re.search(r"\d(m|Mi|Gi)\b|event|residual|serialized|honest", text, re.IGNORECASE)
    tiles = page.locator("header .tiles")
    assert tiles.bounding_box()["y"] + tiles.bounding_box()["height"] < 800
    labels, lines = (page.locator(f".points {tag}").all_inner_texts() for tag in ("dt", "dd"))
    cpu, memory, _, changes = (
        " ".join(t.split()) for t in tiles.locator(".tile").all_inner_texts()
    )
    found = {"h1": page.locator("h1").inner_text(), "cpu": cpu, "memory": memory, "all": text}
    return found | {"changes": changes} | dict(zip(labels, lines, strict=True))


CASES = {
    "room": (
        WEB,
        "No new nodes are needed.",
        "It can take all peaks at once, with 2 cores and 14 GiB to spare.",
        "+2 cores today",
    ),
    "memory to spare, and no CPU": (
        running("web", "2", "1Gi", "a"),
        "No new nodes are needed.",
        "with 14 GiB and no CPU to spare.",
        "0 today",
    ),
    "a surge with no room": (
        running("web", "2500m", "1Gi", "a"),
        "To take every peak, add 1 node.",
        "It could not take every peak: the cluster would be 1 core short.",
        "-1 core today",
    ),
    # The totals have no fault to find, and the tile says that they are not the verdict.
    "a quota that stops an upgrade": (
        [*WEB, quota({"requests.cpu": "1"})],
        "To take every peak, change how upgrades replace pods.",
        "the totals leave room, but an upgrade of default/web could not finish.",
        "+2 cores today not all of it usable",
    ),
    "a quota that stops a pod": (
        [*running("web", "1", "1Gi", "aa", **RECREATE)[:2], quota({"pods": "1"})],
        "Some pods cannot start, and buying nodes is not shown to help.",
        "cannot start.",
        "+2 cores today not all of it usable",
    ),
    "a pod that no node accepts": (
        [*WEB, NOWHERE],
        "1 pod suits no node. Apart from that, no new nodes are needed.",
        "with 2 cores and 14 GiB to spare.",
        "+2 cores today without the pods that suit no node",
    ),
}


@pytest.mark.parametrize(("objects", "headline", "peaks", "tile"), CASES.values(), ids=list(CASES))
def test_the_headline_the_peaks_and_the_tile_agree(visit, objects, headline, peaks, tile):
    run = review([node("a"), *objects], style="table")
    screen = first_screen(visit)

    assert screen["h1"] == headline
    assert screen["Peaks today"].endswith(peaks)
    assert screen["cpu"].replace("\N{MINUS SIGN}", "-") == f"CPU free at peak {tile}"
    assert headline in " ".join(run.out.split())
    assert f"**{headline}**" in Path("out/report.md").read_text()


def test_the_example_needs_its_changes_and_labels_both_sides(example, visit):
    screen = first_screen(visit, example)

    assert screen["h1"].startswith("No new nodes are needed if these 16 changes are made")
    assert screen["changes"].startswith("Proposed changes 16 ")
    assert screen["Running today"].startswith("Every pod has a node")
    assert "could not take every peak: the cluster would be 18 cores short" in screen["Peaks today"]
    assert "15.4 cores and 89 GiB to spare" in screen["Peaks as proposed"]
    assert re.search(r"18 cores today \+15.4 cores as proposed", screen["cpu"])
    assert "Without the changes, add" in screen["all"]


def test_a_healthy_cluster_runs_today_and_its_tile_has_the_limit_on_autoscaling(visit):
    nodes = [node(name, labels=TYPE) for name in "ab"]
    web = running("web", "1140m", "1Gi", "aabb", **RECREATE)
    review([*nodes, *web, autoscaler("web", 4, 12)], *priced())
    screen = first_screen(visit)

    # A node holds 3 pods. 12 request 13.68 of 8 cores, and need 4 nodes; 6 leave 1.16 cores.
    assert screen["h1"] == "No new nodes are needed if this 1 change is made."
    assert screen["Running today"].startswith("Every pod has a node. The pods request 57%")
    assert screen["Peaks today"].endswith("the cluster would be 5.68 cores short.")
    assert screen["cpu"].endswith("5.68 cores today +1.16 cores as proposed")
    assert "Without the changes, add 2 nodes, for 292.00 a month." in screen["all"]
    assert "default/web to 6 pods (today 12)" in screen["all"]


def test_what_to_add_is_checked_by_placing_the_pods_and_priced(visit):
    line = '[[budget.item]]\nname = "builds"\ncpu = "9"\npods = 3\n'
    web = running("web", "3", "1Gi", "a", **RECREATE)
    review([node("a", labels=TYPE), *web], *priced(), settings=line)
    screen = first_screen(visit)

    # Two more nodes have the 8 cores that lack, but each holds only one pod of 3 cores.
    assert screen["h1"] == "To take every peak, add 3 nodes, for 438.00 a month."
    assert "Add 3 m nodes of 4 cores and 16 GiB" in screen["all"]
    assert screen["Cost today"] == "The nodes cost 146.00 a month."


def test_a_pod_larger_than_any_node_is_the_cause_and_nothing_is_added(visit):
    run = review([node("a"), *WEB, HUGE])
    screen = first_screen(visit)

    assert (
        screen["h1"] == "1 pod is larger than any node. Apart from that, no new nodes are needed."
    )
    assert "default/huge: a pod requests 20 GiB of memory" in screen["Running today"]
    assert "the largest node for it has 16 GiB" in screen["Running today"]
    assert screen["memory"].endswith("+14 GiB today without the pods that suit no node")
    assert (run.code, run.json["budget"]["remedies"]) == (1, [])
    for name in ("html", "md", "json"):
        assert not re.search(r"Add [\d.]+ GiB", Path(f"out/report.{name}").read_text())


def test_an_autoscalers_nodes_need_no_order(visit):
    scaled = [api(1, **RECREATE), autoscaler("api", 1, 5), node_pool()]
    review([*members("a", "b"), *scaled])
    screen = first_screen(visit)

    assert screen["h1"] == "No nodes need ordering: at peak, the autoscaler adds 3 nodes."
    assert screen["cpu"].endswith("7 cores today before the autoscaler adds nodes")


def test_room_in_another_pool_does_not_hide_a_pool_that_is_short(visit):
    nodes = [node(name, labels={"pool": name}) for name in "ab"]
    spec = pod_spec("1500m", "1Gi", nodeSelector={"pool": "a"})
    web, *pods = running("web", 0, 0, "aaa", spec=spec, **RECREATE)
    review([*nodes, web, *pods[:2]], *steady_use(web=(500, 1024)))
    screen = first_screen(visit)

    assert "pool a would be 0.5 cores short, though other pools have room" in screen["Peaks today"]
    assert screen["cpu"].endswith(
        "+3.5 cores today +6.5 cores as proposed but pool a is short today"
    )
    assert "the nodes that could take it are full" in screen["Running today"]


def test_with_no_usage_the_answer_says_how_far_it_goes(visit):
    kuberoom("review", "--cluster", save("cluster.json", node("a"), *WEB), "--output-dir", "out")
    kuberoom("review", "--cluster", DUMPS / "nodes.yaml", "--output-dir", "bare")
    screen, bare = first_screen(visit), first_screen(visit, "bare")

    assert screen["h1"] == "As far as is known, no new nodes are needed."
    assert screen["cpu"] == "CPU free at peak, at most +2 cores today"
    assert bare["h1"] == "Too little is known to say whether new nodes are needed."
    assert bare["Running today"] == "It is not known whether every pod has a node."
    assert bare["cpu"] == "CPU free at peak unknown today"


def test_no_saving_is_claimed_for_a_node_that_its_pool_needs_at_peak(visit):
    nodes = [node(name, labels={"pool": "web", **TYPE}) for name in "abc"]
    other = node("d", cpu="16", memory="64Gi", labels={"pool": "other"})
    spec = pod_spec("1", "1Gi", nodeSelector={"pool": "web"})
    web = [*running("web", 0, 0, "a", spec=spec, **RECREATE), autoscaler("web", 1, 10)]
    review([*nodes, other, *web], *priced(), settings="[drain]\nno_disruption_budgets = true\n")
    screen = first_screen(visit)

    # The cluster has 18 cores to spare, but 10 of pool web's 12 are needed.
    assert screen["h1"] == "No new nodes are needed."
    assert screen["Cost today"] == "The nodes cost at least 438.00 a month."


def test_a_limit_on_autoscaling_is_counted_beside_a_pod_that_is_too_large(visit):
    review([node("a"), *running("web", "1", "1Gi", "a", **RECREATE), autoscaler("web", 1, 9), HUGE])
    screen = first_screen(visit)

    assert screen["h1"].endswith("no new nodes are needed if this 1 change is made.")
    assert screen["changes"].startswith("Proposed changes 1 ")


def test_another_way_to_upgrade_comes_before_buying(visit):
    small = pod("small", pod_spec("2", "1Gi"), node="b")
    review([node("a"), node("b"), *running("web", "2500m", "1Gi", "a"), small])
    screen = first_screen(visit)

    # 3.5 cores are free, but neither node has the 2.5 for a new pod beside the old one.
    assert screen["h1"] == "To take every peak, change how upgrades replace pods, or add 1 node."
    assert screen["cpu"].endswith("+1 core today not all of it usable")
    assert "maxSurge: 0" in screen["all"]


def test_a_large_cluster_gets_a_lower_bound(visit, monkeypatch):
    monkeypatch.setattr("kuberoom.analysis.budget.placing.SMALL_CLUSTER", 0)
    nodes = [node(name, labels={"topology.kubernetes.io/zone": name, **TYPE}) for name in "ab"]
    line = '[[budget.item]]\nname = "growth"\ncpu = "12"\n'
    web = running("web", "2", "1Gi", "a", **RECREATE)
    review([*nodes, *web], *priced(), *steady_use(web=(1000, 1024)), settings=line)
    screen = first_screen(visit)

    # Of 8 cores, 14 are wanted today, and 13 as proposed.
    assert screen["h1"] == (
        "To take every peak, make this 1 change and add at least 2 nodes, for 292.00 a month."
    )
    assert screen["Peaks today"].endswith("6 cores short.")
    assert screen["Peaks as proposed"].endswith("5 cores short.")
    assert screen["Failures today"].startswith("The cluster survives the loss of any node.")
    assert "The cluster survives the loss of any zone." in screen["Failures today"]
