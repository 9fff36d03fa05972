"""The opening words of a report say no more than its figures show."""

from pathlib import Path

import pytest

from tests.review.scenes import EXAMPLE, NOWHERE, RECREATE, review, running, steady_use
from tests.support.command import kuberoom
from tests.support.objects import autoscaler, node, pod_spec, quota

CASES = {
    "room": (
        running("web", "1", "1Gi", "a"),
        (0, "There is room.", "has 2 cores and 14 GiB to spare today."),
    ),
    "a surge with no room": (
        running("web", "2500m", "1Gi", "a"),
        (1, "There is not enough room.", "is 1 core short today."),
    ),
    "a ceiling too high": (
        [*running("web", "1", "1Gi", "a"), autoscaler("web", 1, 9)],
        (1, "There is not enough room, unless autoscaling is limited.", "is 5 cores short today."),
    ),
    "memory to spare, and no CPU": (
        running("web", "2", "1Gi", "a"),
        (0, "There is room.", "has 14 GiB, and no CPU, to spare today."),
    ),
    "a quota that stops an upgrade": (
        [*running("web", "1", "1Gi", "a"), quota({"requests.cpu": "1"})],
        (1, "An upgrade cannot finish.", "stuck on web"),
    ),
    "a pod that no node accepts": (
        [*running("web", "1", "1Gi", "a"), NOWHERE],
        (1, "Some pods cannot be placed.", "Pod/default/odd"),
    ),
}


@pytest.mark.parametrize(("objects", "expected"), CASES.values(), ids=list(CASES))
def test_the_headline_and_the_sentence_below_it(objects, expected):
    code, headline, sentence = expected

    assert review([node("a"), *objects]).code == code

    page = Path("out/report.html").read_text()
    assert f"<h1>{headline}</h1>" in page
    assert sentence in page.partition('class="lead">')[2].partition("</p>")[0]


def test_room_in_another_pool_does_not_hide_a_pool_that_is_short():
    nodes = [node(name, labels={"pool": name}) for name in "ab"]
    spec = pod_spec("1500m", "1Gi", nodeSelector={"pool": "a"})
    web, *pods = running("web", 0, 0, "aaa", spec=spec, **RECREATE)
    review([*nodes, web, *pods[:2]], *steady_use(web=(500, 1024)))

    assert (
        "has 3.5 cores and 29 GiB to spare today, but pool a is 0.5 cores short. "
        "With the proposed changes the cluster has 6.5 cores and 29 GiB to spare."
    ) in Path("out/report.md").read_text()


def test_pods_that_use_more_than_the_nodes_have_are_not_said_to_leave_room():
    review([node("a"), *running("web", "1", "1Gi", "a", **RECREATE)], *steady_use(web=(5000, 1024)))

    assert "to spare" not in Path("out/report.md").read_text()


def test_there_is_no_figure_for_room_where_the_pods_were_not_read(shared):
    kuberoom("review", "--cluster", shared / "clusters" / "aks-nodes", "--output-dir", "out")

    assert Path("out/report.html").read_text().count('class="toned unknown">unknown<') == 2


def test_the_example_says_each_thing_once():
    kuberoom("review", "--cluster", EXAMPLE, "--output-dir", "out")

    card, _, rest = Path("out/report.html").read_text().partition("</header>")
    assert card.count("must not happen at the same time") == 1
    assert rest.count("<summary>Use was not measured") == 1


def test_the_first_screen_gives_cores_and_gib_and_leaves_names_alone():
    name = "500m CPU"
    nodes = [node("a", labels={"pool": name}), node("b", labels={"pool": "b"})]
    spec = pod_spec("2500m", "9Gi", nodeSelector={"pool": name})
    review([*nodes, *running("web", 0, 0, "a", spec=spec)])

    # Two pods of 2.5 cores and 9 GiB, on a node of 4 cores and 16 GiB.
    card = Path("out/report.html").read_text().partition("</header>")[0]
    assert "exceed allocatable by 1 core and 2 GiB of memory," in card
    assert f"Add 1 core and 2 GiB of memory to pool {name}:" in card
