"""Each stage that is long on a large cluster reports its start and its end."""

from pathlib import Path

import pytest

import kuberoom
from tests.review.scenes import running, steady_use
from tests.support.objects import node, save

USAGE = ["Reading usage.csv", "Reading samples", "Measuring use", "Sizing workloads"]
BUDGET = ["Adding up the budget", "Trying scenarios", "Placing peaks together"]
REPORT = ["Checking wave 1", "Gathering findings", "Laying out the report", "Making patches"]


@pytest.mark.parametrize(
    ("ask", "stages"),
    [
        (kuberoom.rightsize, [*USAGE, "Trying scenarios"]),
        (kuberoom.check_budget, [*USAGE, *BUDGET]),
        (
            lambda **given: kuberoom.write_review(Path("out"), **given),
            [*USAGE, *BUDGET, *REPORT, "Writing files"],
        ),
    ],
)
def test_the_stages_are_reported_in_order_and_each_ends(ask, stages):
    dump = save("cluster.json", node("a"), *running("web", "1", "1Gi", "a"))
    left = {}

    ask(
        cluster=kuberoom.Cluster(paths=[dump]),
        usage=steady_use(web=(400, 512))[1],
        progress=lambda label, done, total: left.update({label: total and total - done}),
    )

    assert [label for label in left if label in stages] == stages
    assert [left[label] for label in stages] == [0] * len(stages)
