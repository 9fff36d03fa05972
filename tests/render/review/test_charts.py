"""The geometry of the charts, and a workload's own in Chromium."""

import pytest

from kuberoom.analysis.budget.history import Series
from kuberoom.render.review import charts
from kuberoom.review.report import Stage, Timeline
from tests.review.scenes import review, running, steady_use
from tests.support.objects import node

JANUARY_5 = 1_767_571_200


def test_a_waterfall_that_runs_out_crosses_zero():
    amounts = [("level", 300), ("taken", None), ("taken", 400), ("level", -100), ("returned", 200)]
    stages = [Stage("", effect, {"cpu": n}, {"cpu": n}) for effect, n in amounts]

    rows, zero = charts.waterfall_rows(stages, "cpu")

    assert zero == 25
    assert [row.proposed for row in rows] == [(25, 75), None, (0, 100), (0, 25), (0, 50)]


def test_a_gap_in_the_data_is_not_drawn_as_zero():
    line, _ = charts.paths((50, None, 100), 100)

    assert line == "M0 50 0.5 50 1 50M2 0 2.5 0 3 0"


@pytest.mark.parametrize(
    ("hour", "hours", "marks"),
    [
        (0, 8 * 24, [(0, "05 Jan"), (25, "07 Jan"), (50, "09 Jan"), (75, "11 Jan")]),
        (12, 10 * 24, [(5, "06 Jan"), (35, "09 Jan"), (65, "12 Jan"), (95, "15 Jan")]),
        (9, 24, [(12.5, "12:00"), (37.5, "18:00"), (62.5, "06 Jan"), (87.5, "06:00")]),
        (9, 2, [(0, "05 Jan 09:00"), (25, "09:30"), (50, "10:00"), (75, "10:30")]),
    ],
)
def test_dates_stand_where_their_day_or_hour_begins(hour, hours, marks):
    timeline = Timeline(JANUARY_5 + hour * 3600, 3600, Series((1,) * hours, (1,) * hours))

    assert charts.dates(timeline) == marks


def test_a_workloads_chart_opens_with_axes_and_dates(visit):
    objects = [node("a"), *running("web", "1", "1Gi", "a"), *running("new", "1", "1Gi", "a")]
    review(objects, *steady_use(web=(400, 512)))
    page = visit("out")
    opener = page.locator("#workloads").get_by_role("button", name="web")

    opener.press("Enter")

    assert page.locator("dialog h2").inner_text() == "default/web"
    # The window is the week that ends with the day of samples.
    about = "from 2025-12-30 00:00 UTC to 2026-01-06 00:00 UTC. The lines are for 1 pod."
    assert about in page.locator("dialog .intro").inner_text()
    cpu, memory = page.locator("dialog figure").all()
    assert cpu.locator(".legend b").all_inner_texts() == ["1 core", "0.4 cores", "0.4 cores"]
    assert memory.locator(".legend b").all_inner_texts() == ["1 GiB", "512 MiB", "512 MiB"]
    dates = ["30 Dec", "01 Jan", "03 Jan", "05 Jan"]
    assert cpu.locator("text").all_text_contents() == ["0", "0.5 cores", "1 core", *dates]
    # A bar of 400m is 0.4 of the way from the line of 0 to that of 1 core.
    zero, _, core = (line.bounding_box()["y"] for line in cpu.locator(".grid").all())
    bar = cpu.locator(".bar").last
    assert bar.bounding_box()["height"] == pytest.approx(0.4 * (zero - core), abs=1)
    assert bar.bounding_box()["x"] > cpu.locator(".tick").last.bounding_box()["x"]
    assert bar.text_content() == "2026-01-05 21:00 UTC: 400m"
    page.keyboard.press("Escape")
    assert page.locator("#workloads :focus").inner_text() == "web"
    assert page.locator("#workloads").get_by_role("button", name="new").count() == 0
