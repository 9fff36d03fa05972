"""Whatever a cluster's names and annotations hold, no output treats it as more than text."""

import csv
import html
import io
import json
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from kuberoom.render.review.patches import folder_name
from tests.review.scenes import contents, review, running, steady_use
from tests.support.objects import MI, node, pod_spec
from tests.support.prometheus import History, running_prometheus

MARKUP = "</pre></script><img src=x onerror=alert(1)>\"' [a](//b) ``` | {{7*7}} $(id) @all"
OWNER = f"=1+1 ../../{MARKUP}\x1b[2J\u202e\n# heading"


def odd_review(style, into="out"):
    spec = pod_spec("1", "1Gi")
    spec["containers"][0]["name"] = MARKUP
    nodes = [node(f"{MARKUP}{n}", labels={"pool": MARKUP}) for n in range(30)]
    metadata = {"annotations": {"owner": OWNER}}
    app = running(MARKUP, 0, 0, [f"{MARKUP}0"], spec=spec, metadata=metadata, namespace=MARKUP)
    settings = f"[review]\ntitle = {json.dumps(MARKUP)}\nnote = {json.dumps(MARKUP)}\n"
    settings += '[reserve]\nkube_reserved = { cpu = "100m", memory = "1Gi" }'
    review(nodes, into="earlier")
    flags = [*steady_use(**{MARKUP: (100, 512)}), "--compare", "earlier"]
    return review([*nodes, *app], *flags, settings=settings, style=style, into=into)


def test_in_html(visit):
    odd_review("json")
    page = visit("out")

    assert page.locator("img, a[href^='//']").count() == 0
    assert page.locator("script").count() == 1
    assert page.locator("#workloads tbody b").inner_text() == MARKUP
    assert "\\x1b[2J\\u202e\\n# heading" in page.locator("#owners tbody b").inner_text()
    page.locator("#map i").first.hover()
    assert page.locator(".readout b").inner_text() == f"{MARKUP}0"
    page.locator("#map i").first.click()
    assert page.locator("dialog h2").inner_text() == f"{MARKUP}0"
    assert page.locator("dialog tbody b").inner_text() == MARKUP
    assert "\\x1b[2J\\u202e\\n# heading" in page.locator("dialog tbody small").inner_text()
    page.keyboard.press("Escape")
    page.locator("#workloads tbody b button").click()
    assert page.get_by_role("dialog").locator("h2").inner_text() == f"{MARKUP}/{MARKUP}"
    assert page.locator("img, a[href^='//']").count() == 0
    command = shlex.split(page.locator("#actions pre").first.text_content())
    assert command[2:4] == [f"deployment/{MARKUP}", f"--namespace={MARKUP}"]
    assert json.loads(command[-1])["spec"]["template"]["spec"]["containers"][0]["name"] == MARKUP


def test_in_markdown():
    printed = odd_review("markdown").out

    for text in (printed, Path("out/report.md").read_text()):
        rendered = MarkdownIt("commonmark").enable("table").render(text)
        assert not any(tag in rendered for tag in ("<img", "<a ", "</script", "<h1>heading"))
        assert f"<td>Deployment/{MARKUP}/{MARKUP}</td>" in html.unescape(rendered)


def test_in_csv():
    rows = list(csv.DictReader(io.StringIO(odd_review("csv").out)))

    assert {row["owner"][:5] for row in rows} == {"", "'=1+1"}


def test_in_the_terminal():
    printed = odd_review("wide").out

    assert "\\x1b[2J" in printed
    assert not {"\x1b", "\u202e"} & set(printed)


def test_in_file_names():
    odd_review("json", into="deep/er/out")

    assert all(name.startswith("er/out/") for name in contents("deep"))
    assert len([name for name in contents("deep") if "1-decreases" in name]) == 4


@pytest.mark.parametrize("names", [("Web", "web"), ("a/b", "a b"), ("_unowned", None), ("..", ".")])
def test_no_two_owners_share_a_folder(names):
    assert len({folder_name(name).casefold() for name in names} - {"", ".", ".."}) == 2


def test_in_promql():
    namespace, history = 'a.*"} or vector(1) #\\', History(days=1)
    history.container(namespace, "web-0", 0.2, 300 * MI)
    history.container("another", "web-0", 3, 900 * MI)
    objects = [node("a"), *running("web", "1", "1Gi", "a", namespace=namespace)]

    with running_prometheus(history.backfill("prometheus")) as url:
        run = review(objects, "--prometheus-url", url, "--window", "1d", "-n", namespace)

    assert run.json["workloads"][0]["demand"] == {"cpu": 200, "memory": 300 * MI}
