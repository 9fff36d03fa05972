"""The page's nodes, in Chromium."""

from pathlib import Path

from tests.render.review.pages import PHONE, cells
from tests.review.scenes import review, running
from tests.support.command import kuberoom
from tests.support.objects import node, owned_by, pod, pod_spec

DESCRIBED = """\
Name:               a
Roles:              <none>
Unschedulable:      false
Conditions:
  Type    Status  Reason
  ----    ------  ------
  Ready   True    KubeletReady
Capacity:
  cpu:     4
  memory:  8Gi
  pods:    110
Allocatable:
  cpu:     4
  memory:  8Gi
  pods:    110
Non-terminated Pods:  (1 in total)
  Namespace    Name   CPU Requests  CPU Limits  Memory Requests  Memory Limits  Age
  ---------    ----   ------------  ----------  ---------------  -------------  ---
  kube-system  proxy  100m (2%)     0 (0%)      0 (0%)           0 (0%)         9d
Allocated resources:
  (Total limits may be over 100 percent, i.e., overcommitted.)
  Resource  Requests     Limits
  --------  --------     ------
  cpu       1100m (27%)  0 (0%)
  memory    1Gi (12%)    0 (0%)
"""


def test_a_node_opens_to_show_what_is_on_it(visit):
    old = pod("web-old", pod_spec("250m", "1Gi"), node="a", **owned_by("Deployment", "web"))
    objects = [
        *(node(name, cpu="4", memory="16Gi") for name in ("a", "b", "idle")),
        *running("web", "500m", "1Gi", "aab", metadata={"labels": {"team": "shop"}}),
        *running("db", "5m", "8Gi", "a", kind="StatefulSet", namespace="data"),
        old,
        pod("done", pod_spec("2", "1Gi"), node="a", phase="Succeeded"),
    ]
    review(objects, "-n", "default")
    page = visit("out")
    assert page.locator("dialog").count() == 0

    page.locator("#map .node").first.click()

    assert page.locator("dialog h2").inner_text() == "a"
    assert cells(page.locator("dialog :is(tbody, tfoot) tr")) == [
        ["db data · StatefulSet", "1", "0.005", "8.00"],
        ["web default · Deployment · owned by shop", "2", "1.00", "2.00"],
        ["web default · Deployment · owned by shop", "1", "0.25", "1.00"],
        ["Requested", "4", "1.26", "11.00"],
        ["Available to pods", "110", "4.00", "16.00"],
        ["Not requested", "106", "2.75", "5.00"],
    ]
    page.get_by_role("button", name="Close").click()
    page.locator("#node-list").get_by_role("button", name="idle").press("Enter")
    assert "No pods are on it." in page.get_by_role("dialog").inner_text()


def test_a_node_is_not_shown_as_empty_when_its_pods_were_not_read(visit):
    review([node("a", status={"nodeInfo": {"kubeletVersion": "v1.33.4"}})])
    page = visit("out")

    page.locator("#map .node").click()

    assert "The pods were not read" in page.get_by_role("dialog").inner_text()
    assert page.locator("dialog table").count() == 0


def test_what_only_a_printed_total_tells_of_has_a_row(visit):
    Path("nodes.txt").write_text(DESCRIBED)
    kuberoom("review", "--cluster", "nodes.txt", "--output-dir", "out")
    page = visit("out")

    page.locator("#map .node").first.click()

    unlisted = cells(page.locator("dialog tbody tr"))[-1]
    assert [unlisted[0], *unlisted[2:]] == [
        "Requests that no listed pod accounts for",
        "1.00",
        "1.00",
    ]


def test_long_names_that_differ_only_at_the_end_stay_distinct(visit):
    long = [f"gke-production-europe-west4-general-purpose-8f3a91c2-{end}" for end in ("x7", "q9")]
    review([*map(node, long), *(o for name in long for o in running(name, "1", "1Gi", [name]))])
    shown_whole = """(name) => {
        const text = document.createRange();
        text.selectNodeContents(name);
        const box = name.closest(".node, td, th").getBoundingClientRect();
        const lines = [...text.getClientRects()];
        return lines.every((line) => line.right <= box.right && line.bottom <= box.bottom);
    }"""

    for options, media in (({}, "screen"), (PHONE, "screen"), ({}, "print")):
        page = visit("out", **options)
        page.emulate_media(media=media)
        found = page.locator("#nodes b, .bullets tbody th").all()
        assert len(found) == 8
        assert all(name.evaluate(shown_whole) for name in found)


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
    page.keyboard.press("Enter")
    assert cells(page.locator("dialog tbody tr")) == [["full default · Pod", "1", "3.90", "1.00"]]
    page.keyboard.press("Escape")
    assert page.locator("#map i:not(.faded)").count() == 1
    page.locator("#map .cells").nth(1).press("ArrowRight")
    assert page.locator(".readout b").inner_text() == "n0001"
    page.keyboard.press("Enter")
    assert page.get_by_role("dialog").locator("tbody b").inner_text() == "web"
    page.keyboard.press("Escape")
    page.locator("#map select").select_option(label="Colour by Memory")
    assert page.locator("#map i.s4").count() == 0
    assert "1,000 fullest nodes, of 5,000" in page.locator("#nodes").inner_text()


def test_a_pod_adds_a_few_bytes_to_the_page_and_no_element(visit):
    def weight(pods, into):
        places = [f"n{n % 10}" for n in range(pods)]
        review([*map(node, sorted(set(places))), *running("web", "1m", "1Mi", places)], into=into)
        return visit(into).locator("#nodes *").count(), Path(into, "report.html").stat().st_size

    (elements, size), (more_elements, larger) = weight(100, "few"), weight(1000, "many")

    assert more_elements == elements
    assert larger - size < 900
