"""A saving is the price of nodes that can go. Each has 4 cores, and costs 146 a month."""

from pathlib import Path

from tests.analysis.cost.scenes import machine, price_list, priced  # noqa: F401
from tests.review.scenes import EXACT, review, running, steady_use
from tests.support.objects import disruption_budget, pod, pod_spec

NO_BUDGETS = "[drain]\nno_disruption_budgets = true\n"


def cluster(cpu="3"):
    """Three nodes with a pod each."""
    return [*map(machine, "abc"), *running("web", cpu, "1Gi", "abc")]


def reviewed(objects, *flags, settings=NO_BUDGETS):
    return review(objects, "--prices", "prices.csv", *flags, settings=settings)


def test_lower_requests_save_a_node_and_keep_one_to_lose():
    cost = reviewed(cluster(), *steady_use(web=(500, 1024))).json["cost"]

    assert cost["saving"] == {"nodes": [], "priceMonth": 0, "complete": True}
    assert cost["proposedSaving"] == {"nodes": ["a"], "priceMonth": 146, "complete": True}


def test_rightsize_tells_what_requests_are_worth_from_what_is_saved():
    Path("kuberoom.toml").write_text(NO_BUDGETS + EXACT)
    report = priced("rightsize", cluster(), *steady_use(web=(500, 1024))).json
    requests, cost = report["requestCost"], report["cost"]

    # A core is worth 18.25 and a GiB 2.28125.
    assert (requests["before"], requests["priceMonth"]) == (171.09, 34.22)
    assert (cost["split"]["used"], cost["proposedSaving"]["priceMonth"]) == (34.22, 146)


def test_lower_requests_that_free_no_node_save_nothing():
    cost = reviewed(cluster(), *steady_use(web=(2100, 1024))).json["cost"]

    assert cost["proposedSaving"]["priceMonth"] == 0


def test_a_node_that_cannot_be_drained_is_no_saving():
    bare = [pod(f"bare-{name}", pod_spec("1m"), node=name) for name in "ab"]
    blocked = [*cluster("500m"), disruption_budget("web", maxUnavailable=0)]

    assert reviewed([*cluster("500m"), *bare]).json["cost"]["saving"]["nodes"] == ["c"]
    assert reviewed(blocked, settings="").json["cost"]["saving"]["nodes"] == []


def test_none_is_claimed_where_disruption_budgets_are_unknown():
    run = reviewed(cluster("500m"), settings="")

    assert run.json["cost"]["saving"] == {"nodes": [], "priceMonth": 0, "complete": False}
    assert "removal-unknown" in run.codes


def test_room_that_the_budget_needs_is_no_saving():
    growth = '[[budget.item]]\nname = "growth"\ncpu = "8"\n'

    assert reviewed(cluster("500m"), settings=NO_BUDGETS + growth).json["cost"]["saving"] == {
        "nodes": [],
        "priceMonth": 0,
        "complete": True,
    }
