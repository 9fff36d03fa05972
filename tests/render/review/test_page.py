"""The HTML page, driven in Chromium."""

from pathlib import Path

import pytest

from kuberoom.render.review import charts
from kuberoom.review.report import Stage
from tests.review.scenes import EXAMPLE, review, running
from tests.support.command import kuberoom
from tests.support.objects import node, pod, pod_spec


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    assert kuberoom("review", "--cluster", EXAMPLE, "--output-dir", folder).code == 0
    return folder


def names(page, table):
    return page.locator(f"#{table} tbody tr:visible td:first-child > b").all_inner_texts()


def test_the_verdict_comes_first_and_tables_sort_and_filter(example, visit):
    page = visit(example)
    table = page.locator("#workloads")

    assert page.locator("h1").inner_text() == "There is room, but only on conditions."
    assert page.locator("h1").bounding_box()["y"] < 250
    assert page.locator("#capacity-findings code").all_text_contents() == [
        "kuberoom reserve derive"
    ]
    # 6 x 1500m, then 4 x 2000m; and 72Gi, 48Gi and 16Gi, which as text would follow 9Gi.
    table.get_by_role("button", name="CPU, cores Requested").click()
    assert names(page, "workloads")[:2] == ["web", "catalog"]
    table.get_by_role("button", name="Memory, GiB Requested").click()
    assert names(page, "workloads")[:3] == ["index", "warehouse", "catalog"]
    assert len(names(page, "workloads")) == 12
    table.get_by_role("button", name="Show all 19").click()
    for _ in ("descending", "ascending"):
        table.get_by_role("button", name="Used").first.click()
        assert set(names(page, "workloads")[-3:]) == {"indexer", "reindex", "nightly-export"}
    table.get_by_label("Owner").select_option("search")
    table.get_by_label("Filter workloads").fill("INDEX deployment")
    assert sorted(names(page, "workloads")) == ["indexer", "reindex"]
    assert table.locator("output").inner_text() == "2 of 19 match"


def test_it_follows_the_colour_scheme_and_prints_every_row_on_white(example, visit):
    page = visit(example, color_scheme="dark")

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.querySelector('.tile')).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert is_dark()
    page.get_by_role("button", name="Light / dark").click()
    assert not is_dark()
    page.get_by_role("button", name="Light / dark").click()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 695, "height": 1000})
    assert not is_dark()
    assert len(names(page, "workloads")) == 19
    assert page.evaluate("document.documentElement.scrollWidth") == 695


def test_it_fits_a_phone_and_reads_without_scripts(example, visit):
    narrow = visit(example, viewport={"width": 360, "height": 700})
    assert narrow.evaluate("document.documentElement.scrollWidth") == 360
    assert len(names(visit(example, java_script_enabled=False), "workloads")) == 19


def test_the_policy_blocks_a_script_that_is_not_the_pages_own(example, browser):
    text = Path(example, "report.html").read_text()
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(text.replace("<main>", "<main><script>document.title = 'ran'</script>"))
        assert page.title().startswith("Capacity review")
        assert page.locator("#theme").count() == 1


def test_the_map_shows_and_finds_each_of_5000_nodes(visit):
    nodes = [node(f"n{n:04}", labels={"pool": f"p{n % 3}"}) for n in range(5000)]
    full = pod("full", pod_spec("3900m", "1Gi"), node="n4321")
    review([*nodes, full, *running("web", "1", "1Gi", ["n0001"])])
    page = visit("out")

    assert page.locator("#map i").count() == 5000
    assert page.locator("#map").bounding_box()["height"] < 1100
    assert page.locator("#map i.s4").get_attribute("data-name") == "n4321"
    page.get_by_label("Find a node").fill("4321")
    assert page.locator(".readout").inner_text() == "n4321 CPU 97%, Memory 6%, Pods 0%"
    assert page.locator("#map i:not(.faded)").count() == 1
    page.locator("#map .cells").nth(1).press("ArrowRight")
    assert page.locator(".readout b").inner_text() == "n0001"
    page.locator("#map select").select_option(label="Colour by Memory")
    assert page.locator("#map i.s4").count() == 0
    assert "1,000 fullest nodes, of 5,000" in page.locator("#nodes").inner_text()


def test_a_waterfall_that_runs_out_crosses_zero():
    amounts = [("level", 300), ("taken", None), ("taken", 400), ("level", -100), ("returned", 200)]
    stages = [Stage("", effect, {"cpu": n}, {"cpu": n}) for effect, n in amounts]

    rows, zero = charts.waterfall_rows(stages, "cpu")

    assert zero == 25
    assert [row.proposed for row in rows] == [(25, 75), None, (0, 100), (0, 25), (0, 50)]


def test_a_gap_in_the_data_is_not_drawn_as_zero():
    line, _ = charts.paths((50, None, 100), 100)

    assert line == "M0 50 0.5 50 1 50M2 0 2.5 0 3 0"
