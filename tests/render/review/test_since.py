"""The page's comparison with earlier reviews, driven in Chromium."""

from tests.review.history import PRICES, growing, review_on, tunable
from tests.review.scenes import review, running, steady_use


def listed(page, heading):
    return page.locator("#since details", has_text=heading).locator("li").all_text_contents()


def test_it_shows_the_trend_when_room_runs_out_and_the_money(visit):
    review_on("2026-01-02", growing(4), *PRICES)
    review_on("2026-02-01", growing(7), *PRICES, "--compare", "2026-01-02")
    review_on("2026-03-03", growing(10, nodes=2), *PRICES, "--compare", "2026-02-01")
    page = visit("2026-03-03", viewport={"width": 360, "height": 700})
    text = page.locator("#since").inner_text()
    cpu, memory = page.locator("#trend-charts svg").all()

    # At 0.1 cores a day, the 26 that a peak leaves last 260 days, and 28 last 280.
    assert page.locator("#outlook p").all_inner_texts() == [
        "At this rate, room for a peak runs out around November 2026: the CPU needed at a peak "
        "grows by 3.04 cores a month.",
        "At this rate, room for running pods runs out around December 2026: requested CPU grows "
        "by 3.04 cores a month.",
    ]
    first = page.locator("header .points dd").last.inner_text()
    assert first.startswith("At this rate, room for a peak runs out around November 2026")
    assert "straight line through 3 reviews over 60 days" in text
    assert "The nodes cost 730.00 a month, up 365.00 from 365.00." in text
    assert not any(word in text.lower() for word in ("events", "residual", "serialized"))
    assert page.locator("#trend-points tbody tr").last.locator("td").all_inner_texts() == [
        *("2026-01-02", "20.00", "6.00", "8.00", "64.00", "12.00", "16.00", "365.00")
    ]
    assert cpu.locator("text").all_text_contents()[-3:] == ["Now", "2 Jan 2026", "Dec 2026"]
    assert memory.locator("[stroke-dasharray]").count() == 0
    available, requested, peak = (
        line.bounding_box() for line in cpu.locator("[stroke-dasharray]").all()
    )
    assert abs(requested["y"] - available["y"]) < 3
    assert peak["width"] < requested["width"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_counts_a_ceiling_and_a_change_beside_a_larger_init_container(visit):
    capped = '[budget.ceilings]\n"default/web" = 4\n'
    review(tunable(), *steady_use(db=(100, 256)), settings=capped, into="earlier")
    review(tunable("100m", 4), "--compare", "earlier")
    page = visit("out")

    assert "Proposed changes applied since: 2 of 2." in page.locator("#since").inner_text()
    assert listed(page, "Changes applied") == [
        "Deployment/default/db: new requests",
        "Deployment/default/web: autoscaler ceiling",
    ]


def test_another_scope_gives_no_date_and_only_what_was_deleted_is_gone(visit):
    other = running("etl", None, "1Gi", "a", namespace="data")
    review_on("2026-01-02", [*growing(4), *other, *running("old", "1", "1Gi", "a")])
    review_on("2026-02-01", [*growing(9), *other], "-n", "default", "--compare", "2026-01-02")
    page = visit("2026-02-01")

    assert page.locator("#outlook").inner_text().startswith("There is no date")
    assert page.locator("#since svg").count() == 0
    assert "Trend" not in page.locator("header").inner_text()
    assert "2 Jan 2026 (another choice of namespaces)" in page.locator("#since").inner_text()
    gone = page.locator("#workload-shifts tbody td:first-child", has_text="gone")
    assert gone.all_text_contents() == ["Deployment/default/old gone"]
    assert listed(page, "Findings that are gone") == []
    assert listed(page, "Workloads not compared") == ["Deployment/data/etl"]
    assert "Change" not in page.locator("#figure-shifts thead").inner_text()
