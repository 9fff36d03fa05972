"""The page's changes, in Chromium, as their owner reads them."""

from pathlib import Path

import pytest

from kuberoom.render.review import html
from tests.render.review.pages import PHONE, cells, names
from tests.review.scenes import review, running, steady_use
from tests.support.objects import node, pod_spec


def test_a_change_shows_its_reason(visit):
    capped = pod_spec("100m", "1Gi")
    capped["containers"][0]["resources"]["limits"] = {"cpu": "300m"}
    objects = [node("a"), *running("web", "1", "1Gi", "a"), *running("api", 0, 0, "a", spec=capped)]
    settings = (
        '[[rightsize.override]]\nworkload = "web"\nmemory = "640Mi"\nreason = "a cache is due"'
    )
    review(objects, *steady_use(web=(400, 512), api=(400, 1024)), settings=settings)

    reasons = {
        row[0].split()[0]: row[2] for row in cells(visit("out").locator("#actions tbody tr"))
    }

    assert reasons == {
        "web": "app requests.cpu 1 → 400m It uses 400m or less, 95% of the time. "
        "The new request matches that. "
        "app requests.memory 1Gi → 640Mi It uses 512Mi at its peak. "
        "The new request is 25% above that. "
        "app: override: a cache is due. Patch and rollback",
        "api": "app requests.cpu 100m → 300m It uses 400m or less, 95% of the time. "
        "The new request is 25% below that. Its limit allows no more. Patch and rollback",
    }
    markdown = Path("out/report.md").read_text()
    assert "from 1Gi to 640Mi. It uses 512Mi at its peak." in markdown
    assert "override: a cache is due" in markdown


def test_an_autoscalers_changes_show_theirs(example, visit):
    page = visit(example)
    page.get_by_label("Filter changes").fill("shop/web")

    resized, capped = page.locator("#actions tbody tr:visible").all_inner_texts()

    assert "The target is a percentage of the request" in resized
    assert "The settings give this ceiling" in capped


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("payments/checkout", ["checkout"]),
        ("Deployment/payments/checkout", ["checkout"]),
        ("statefulset/queue", ["queue"]),
        ("monitoring", ["log-agent", "metrics"]),
        ("analytics", ["queue", "warehouse"]),
        ("OPS-1307", ["dns", "log-agent", "metrics"]),
        ("requests", []),
    ],
)
def test_a_change_is_found_by_name_namespace_owner_or_ticket(example, visit, typed, found):
    page = visit(example)

    page.get_by_label("Filter changes").fill(typed)

    assert sorted(names(page, "actions")) == found


def test_a_namespace_and_an_owner_can_be_chosen(example, visit):
    page = visit(example)

    page.locator("#actions").get_by_label("Owner").select_option("platform")
    page.locator("#actions").get_by_label("Namespace").select_option("kube-system")

    assert names(page, "actions") == ["dns"]


def test_a_change_beyond_the_listed_ones_is_found_too(visit, monkeypatch):
    monkeypatch.setattr(html, "MOST_ROWS", 2)
    sizes = {"large": "1", "medium": "900m", "s1": "800m", "s2": "700m"}
    objects = [o for name, cpu in sizes.items() for o in running(name, cpu, "512Mi", "a")]
    team = {"labels": {"team": "<b>"}}
    objects += running("tiny", "500m", "512Mi", "a", namespace="lab", metadata=team)
    review(
        [node("a", cpu="8"), *objects], *steady_use(**dict.fromkeys([*sizes, "tiny"], (400, 512)))
    )
    page = visit("out", **PHONE)
    table = page.locator("#actions")
    assert table.locator("tbody tr").count() == 2

    page.get_by_label("Filter changes").fill("lab/tiny")

    reason = "It uses 400m or less, 95% of the time. The new request matches that."
    change = f"app requests.cpu 500m → 400m {reason} Its patch and rollback are in patches/."
    assert cells(table.locator("tbody tr:visible")) == [
        ["tiny lab · Deployment", "<b>", "1", change, "\N{MINUS SIGN}0.10", "0"]
    ]
    assert table.locator("tbody tr:visible .owner").get_attribute("data-label") == "Owner"
    page.get_by_label("Filter changes").fill("deployment")
    assert table.locator("output").inner_text() == "5 of 5 match, and 4 of those are listed"
    page.get_by_label("Filter changes").fill("")
    assert sorted(names(page, "actions")) == ["large", "medium"]
    table.get_by_label("Namespace").select_option("lab")
    assert names(page, "actions") == ["tiny"]
