"""The opening words of a report say no more than its figures show."""

from pathlib import Path

from tests.review.scenes import EXAMPLE, RECREATE, review, running, steady_use
from tests.support.command import kuberoom
from tests.support.objects import autoscaler, node, pod_spec


def test_pods_that_use_more_than_the_nodes_have_are_not_said_to_leave_room():
    review([node("a"), *running("web", "1", "1Gi", "a", **RECREATE)], *steady_use(web=(5000, 1024)))

    assert "to spare" not in Path("out/report.md").read_text()


def test_fail_beside_no_new_nodes_says_what_fails():
    web = running("web", "1", "1Gi", "aa", **RECREATE)
    run = review([node("a"), *web, autoscaler("web", 2, 9)], style="table")

    assert " ".join(run.out.split()).startswith(
        "FAIL The autoscalers can ask for more pods than there is room for. "
        "No new nodes are needed if this 1 change is made."
    )


def test_the_example_says_each_thing_once():
    table = kuberoom("review", "--cluster", EXAMPLE, "--output-dir", "out").out

    assert max(map(len, table.splitlines())) <= 80
    card, _, rest = Path("out/report.html").read_text().partition("</header>")
    assert card.count("Keep these peaks apart") == 1
    assert rest.count("<summary>Use was not measured") == 1


def test_the_first_screen_gives_cores_and_gib_and_leaves_names_alone():
    name = "500m CPU"
    nodes = [node("a", labels={"pool": name}), node("b", labels={"pool": "b"})]
    spec = pod_spec("2500m", "9Gi", nodeSelector={"pool": name})
    review([*nodes, *running("web", 0, 0, "a", spec=spec)])

    # Two pods of 2.5 cores and 9 GiB, on a node of 4 cores and 16 GiB.
    card = Path("out/report.html").read_text().partition("</header>")[0]
    assert f"pool {name} would be 1 core and 2 GiB short" in card
    assert f"Add 1 node of 4 cores and 16 GiB to pool {name}." in card
