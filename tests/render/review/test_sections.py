"""The plan, failures, quotas and GPUs in a review, driven in Chromium."""

from itertools import chain
from pathlib import Path

import pytest

from tests.review.scenes import RECREATE, contents, review, running, steady_use
from tests.support.command import kuberoom
from tests.support.objects import autoscaler, disruption_budget, node, pod_spec, quota

ZONE, GPU = "topology.kubernetes.io/zone", "nvidia.com/gpu"


def rows(page, section):
    found = page.locator(f"#{section} tbody tr").all()
    return [row.locator("td").all_inner_texts() for row in found]


def line(page, label):
    return page.locator(f".points dt:has-text('{label}') + dd").inner_text()


def test_with_no_prices_the_plan_counts_nodes_and_empty_sections_are_left_out(visit):
    review([*map(node, "abcd"), *running("web", "3", "1Gi", "ab", **RECREATE)])
    page = visit("out")

    # A node for each pod, and one to lose.
    assert "the plan has 3 nodes. Today the cluster has 4." in page.locator("#plan").inner_text()
    assert ["Losing a node", "passes", "1"] in rows(page, "plan")
    assert page.locator("#quotas, #gpus, #cost").count() == 0
    for link in page.locator("nav a, header a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_the_plan_chooses_among_the_lists_types_and_replays_without_the_list(visit):
    listed = "type,cpu,memory_mib,price_hour\nm,4,16384,0.2\ns,2,8192,0.05\n"
    Path("prices.csv").write_text(listed)
    nodes = [node(name, labels={"node.kubernetes.io/instance-type": "m"}) for name in "ab"]
    review([*nodes, *running("web", "1500m", "1Gi", "a", **RECREATE)], "--prices", "prices.csv")
    Path("prices.csv").unlink()
    kuberoom("review", "--cluster", "out", "--output-dir", "again")
    page = visit("again")

    # A node of type s for the pod and one to lose, each for 730 hours.
    assert "2 nodes, for 73.00 a month. Today the cluster has 2, for 292.00." in (
        page.locator("#plan").inner_text()
    )
    assert rows(page, "plan")[0][1] == "s"
    assert line(page, "Cost today") == "The nodes cost 292.00 a month."
    assert contents("again") == contents("out")


def test_a_priced_plan_says_why_it_cannot_be_set_against_unpriced_nodes():
    Path("prices.csv").write_text("type,cpu,memory_mib,price_hour\ns,2,8192,0.05\n")
    web = running("web", "1500m", "1Gi", "aa", **RECREATE)
    run = review([node("a"), *web], "--prices", "prices.csv", style="table")

    # A node of type s for each pod, and one to lose.
    assert (
        "the plan has 3 nodes, for 109.50 a month. Today the cluster has 1. The plan is made of "
        "types from the price list, and today's nodes are not in it, so neither the counts nor the "
        "costs can be compared. Unlike the headline, the plan allows for losing a node"
    ) in " ".join(run.out.split())


@pytest.mark.parametrize(
    ("cpu", "memory", "short"), [("1", "2Gi", "2.00 cores"), ("100m", "4Gi", "8.00 GiB")]
)
def test_what_a_failure_lacks_is_in_cores_or_gib(visit, cpu, memory, short):
    apps = (running(name, cpu, memory, "ab", **RECREATE) for name in ("web", "api", "db"))
    review([node("a"), node("b"), *chain(*apps)])

    # Six pods on one node of 4 cores and 16 GiB.
    (why,) = (row[4] for row in rows(visit("out"), "failures") if row[0] == "Losing a node")
    assert why.startswith(f"without a: {short} short")


def test_the_budgets_tables_are_in_cores_and_gib(visit):
    review([node("a"), *running("web", "1500m", "512Mi", "a", **RECREATE)])
    page = visit("out")

    assert page.locator("#budget th.num").all_text_contents() == ["CPU, cores", "Memory, GiB"] * 2
    assert [row[:2] for row in rows(page, "budget")[:2]] == [["4.00", "16.00"], ["1.50", "0.50"]]
    assert rows(page, "budget")[-3][1:] == ["+2.50", "+15.50"]


@pytest.mark.parametrize(("labels", "columns"), [({}, 0), ({"team": "shop"}, 3)])
def test_there_is_an_owner_column_only_if_there_are_owners(visit, labels, columns):
    web = running("web", "1", "1Gi", "a")
    web[0]["metadata"]["labels"] = labels
    review([node("a"), *web], *steady_use(web=(400, 512)))
    tables = visit("out").locator("#workloads, #capacity-findings, #actions")

    assert tables.locator("th", has_text="Owner").count() == columns
    assert tables.locator("th").count() == tables.locator("tbody tr:first-child td").count()
    assert ("| owner |" in Path("out/report.md").read_text()) == bool(columns)


def test_a_large_cluster_names_the_command_instead_of_searching(visit):
    run = review([*(node(f"n{n}") for n in range(51)), *running("web", "1", "1Gi", ["n0"])])

    assert run.json["plan"] is None
    assert visit("out").locator("#plan code").all_inner_texts() == ["kuberoom plan"]


def test_it_says_how_the_cluster_stands_a_drain_and_the_loss_of_a_node_or_zone(visit):
    nodes = [node(name, labels={ZONE: zone}) for name, zone in zip("abc", "xxy", strict=True)]
    web, db = (
        running("web", "3", "1Gi", "ab", **RECREATE),
        running("db", "1", "1Gi", "c", **RECREATE),
    )
    review([*nodes, *web, *db, disruption_budget("db", minAvailable=1)])
    page = visit("out")

    # Node c has room for one of zone x's two pods, and the budget of db allows no eviction.
    assert [row[:4] for row in rows(page, "failures")] == [
        ["Draining a node", "today", "fails", "c"],
        ["Losing a node", "today", "passes", ""],
        ["Losing a zone", "today", "fails", "x"],
    ]
    assert line(page, "Failures").startswith(
        "The cluster survives the loss of any node. Node c cannot be drained. Losing zone x would"
    )


def test_a_quota_shows_its_use_and_what_an_upgrade_at_full_scale_needs(visit):
    web = [*running("web", "500m", "1Gi", "aa"), autoscaler("web", 2, 4)]
    review([node("a"), *web, quota({"requests.cpu": "2", "pods": "10"})])
    page = visit("out")

    # Four pods, and a surge of 25%.
    assert rows(page, "quotas") == [
        ["default", "quota", "requests.cpu", "2 cores", "1 core", "2.5 cores"],
        ["default", "quota", "pods", "10", "2", "5"],
    ]
    assert "default would not allow" in line(page, "Quotas")


def test_gpus_on_a_cordoned_node_are_not_free(visit):
    cards = {"resources": {GPU: "4"}, "labels": {"pool": "ml"}}
    spec = pod_spec("1", "1Gi")
    spec["containers"][0]["resources"]["limits"] = {GPU: "3"}
    train = running("train", 0, 0, "a", spec=spec, **RECREATE)
    review([node("a", **cards), node("b", unschedulable=True, **cards), *train])

    assert rows(visit("out"), "gpus") == [
        [GPU, "ml", "1", "4", "3", "1"],
        [GPU, "out of service", "1", "4", "0", "0"],
    ]
    assert "## GPUs" in Path("out/report.md").read_text()
