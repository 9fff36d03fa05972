"""The HTML page, driven in Chromium."""

from pathlib import Path

from tests.render.review.pages import names


def test_the_verdict_comes_first_and_tables_sort_and_filter(example, visit):
    page = visit(example)
    table = page.locator("#workloads")

    assert page.locator("h1").inner_text().startswith("No new nodes are needed if")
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


def test_the_keyboard_carries_on_from_the_first_row_that_show_all_brings(example, visit):
    page = visit(example)

    page.locator("#workloads").get_by_role("button", name="Show all 19").press("Enter")

    assert page.locator("#workloads tr:focus b").inner_text() == names(page, "workloads")[12]
    page.keyboard.press("Tab")
    assert page.locator("#workloads tbody tr:nth-child(n + 13) :focus").count() == 1


def test_it_reads_without_scripts(example, visit):
    assert len(names(visit(example, java_script_enabled=False), "workloads")) == 19


def test_the_policy_blocks_a_script_that_is_not_the_pages_own(example, browser):
    text = Path(example, "report.html").read_text()
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(text.replace("<main>", "<main><script>document.title = 'ran'</script>"))
        assert page.title().startswith("Capacity review")
        assert page.locator("#theme").count() == 1
