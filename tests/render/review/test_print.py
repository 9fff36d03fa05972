"""The page as Chromium prints it."""

import subprocess

import pytest

from tests.review.scenes import review, running, steady_use
from tests.support.objects import node
from tests.support.programs import require


def printed(page):
    """The text of each sheet of A4, with single spaces."""
    command = [require("pdftotext"), "-layout", "-", "-"]
    done = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True)
    return [" ".join(sheet.split()) for sheet in done.stdout.decode().split("\f")]


def test_headings_repeat_on_every_sheet(visit):
    apps = [f"app-{n:02}" for n in range(60)]
    objects = [
        o for app in apps for o in (node(f"n-{app}"), *running(app, "1", "1Gi", [f"n-{app}"]))
    ]
    review(objects, *steady_use(**dict.fromkeys(apps, (400, 512))))

    sheets = printed(visit("out"))

    for of_a_row, headings in [
        ("requests.cpu 1", "Workload Wave Change and reason"),
        ("25% 1.00 16.00", "Node Pool Requested Of Full"),
        ("1.00 0.40 0.40", "Workload Pods Requested Used Proposed"),
    ]:
        holding = [sheet for sheet in sheets if of_a_row in sheet]
        assert len(holding) > 1
        assert all(headings in sheet for sheet in holding)


def test_a_findings_tile_is_not_split_between_sheets(visit):
    review([node("a"), *running("web", "1", "1Gi", "a")], *steady_use(web=(400, 512)))
    page = visit("out")
    # A sheet holds 1,024 pixels, so the tile would cross its edge.
    page.evaluate("""() => {
        const above = document.createElement("div");
        above.style.height = "995px";
        document.querySelector("main").replaceChildren(above, document.querySelector(".kinds"));
    }""")

    (sheet,) = (sheet for sheet in printed(page) if "Over-requested" in sheet)
    assert "0.6 cores and 512 MiB" in sheet


def test_a_filter_is_stated(example, visit):
    page = visit(example)
    page.locator("#actions").get_by_label("Owner").select_option("platform")
    page.get_by_label("Filter changes").fill("monitoring")
    page.get_by_label("Filter nodes").fill("no such node")

    text = " ".join(printed(page))

    assert "Filtered by owner “platform” and the text “monitoring”: 2 of 16 match." in text
    assert "Filtered by the text “no such node”: 0 of 9 match." in text
    assert text.count("Filtered by") == 2


def test_the_maps_filter_and_colours_are_stated(visit):
    review([node(f"n{n:02}") for n in range(30)])
    page = visit("out")
    page.get_by_label("Find a node").fill("n2")
    page.locator("#map select").select_option(label="Colour by Memory")

    assert (
        "Filtered by the text “n2”: 10 of 30 match, and the others are faded. "
        "Coloured by Memory alone."
    ) in " ".join(printed(page))


EMPTY = """() => {
    dispatchEvent(new Event("beforeprint"));
    const shown = (element) => element.checkVisibility() && element.innerText.trim();
    const all = (selector) => [...document.querySelectorAll(selector)].filter(shown);
    const bare = all("section > :is(h2, h3), summary").filter((heading) => {
        let next = heading.nextElementSibling;
        while (next && !shown(next)) next = next.nextElementSibling;
        return !next || next.tagName === heading.tagName;
    });
    const rowless = all("table").filter((table) => !table.querySelector("tbody tr"));
    return [...bare, ...rowless].map((element) => element.innerText);
}"""


@pytest.mark.parametrize("cluster", ["example", "no usage", "no requests", "no pods"])
def test_no_section_is_empty_or_wider_than_the_paper(example, visit, cluster):
    if cluster != "example":
        pods = {"no usage": running("web", "1", "1Gi", "a"), "no requests": running("b", 0, 0, "a")}
        review([node("a"), *pods.get(cluster, [])])
    page = visit(example if cluster == "example" else "out", viewport={"width": 695, "height": 999})
    page.emulate_media(media="print")

    assert page.evaluate(EMPTY) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 695
