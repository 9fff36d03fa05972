"""An order is called safe only if it leaves the rest of the cluster working too."""

from pathlib import Path

import pytest

from tests.review.scenes import NOWHERE, RECREATE, review, running, steady_use, waves
from tests.support.objects import api_object, autoscaler, cron_job, node, pod_spec

RESERVE = '[reserve]\nkube_reserved = { cpu = "600m", memory = "1Gi" }'
THIN = running("thin", "500m", "1Gi", "a", **RECREATE)
# At the height of its event, each takes 3 of the node's 4 cores.
BYSTANDERS = {
    "rollout": running("web", "1500m", "1Gi", "a"),
    "jobs": [cron_job("report", pod_spec("3", "1Gi"), "0 * * * *")],
    "autoscale": [*running("web", "1", "1Gi", "a", **RECREATE), autoscaler("web", 1, 3)],
}


@pytest.mark.parametrize("stranded", [[], [NOWHERE]], ids=["alone", "beside a pending pod"])
@pytest.mark.parametrize("event", ["rollout", "jobs"])
def test_an_increase_may_not_take_the_room_of_another_workloads_event(event, stranded):
    objects = [node("a"), *BYSTANDERS[event], *THIN, *stranded]

    assert waves(review(objects, *steady_use(thin=(1000, 1024)))) == [
        ("increases", "pass", ["thin"])
    ]
    assert "A safe order" in Path("out/report.md").read_text()

    (wave,) = review(objects, *steady_use(thin=(1100, 1024))).json["waves"]
    assert wave["verdict"] != "pass"
    assert wave["checks"]["afterwards"]["summary"].startswith(event)
    for name in ("md", "html"):
        text = Path(f"out/report.{name}").read_text()
        assert "A safe order" not in text
        assert "Hold back wave 1, which is not shown to fit." in text


def test_an_increase_that_rolls_out_once_must_leave_room_for_its_next_release():
    # 2500m fits beside the old pod's 500m, and not beside another 2500m.
    run = review([node("a"), *running("web", "500m", "1Gi", "a")], *steady_use(web=(2500, 1024)))

    (wave,) = run.json["waves"]
    assert {name: check["verdict"] for name, check in wave["checks"].items()} == {
        "steady": "pass",
        "rollout": "pass",
        "afterwards": "fail",
    }


@pytest.mark.parametrize("event", BYSTANDERS)
def test_nor_may_a_reservation(event):
    # 3000m and 500m fit in 4000m, and not in 3400m.
    run = review([node("a"), *BYSTANDERS[event], *THIN], settings=RESERVE)

    (wave,) = run.json["waves"]
    assert wave["verdict"] != "pass"
    assert wave["checks"]["afterwards"]["summary"].startswith(event)


def test_a_reservation_is_checked_for_the_pods_of_every_namespace():
    theirs = running("web", "1800m", "1Gi", "aa", namespace="theirs")
    run = review(
        [node("a"), api_object("v1", "Namespace", "ours"), *theirs], "-n", "ours", settings=RESERVE
    )

    assert waves(run) == [("reservations", "fail", [])]
    assert run.finding("nothing-to-review")["subject"] == "Namespace/ours"


def test_a_pod_that_has_no_node_today_is_not_held_against_a_reservation():
    assert waves(review([node("a"), *THIN, NOWHERE], settings=RESERVE)) == [
        ("reservations", "pass", [])
    ]


def test_a_ceiling_is_lowered_before_the_increase_that_needs_it():
    # 6 pods of 500m fit on 4 cores, but only 4 of 1 core.
    objects = [node("a"), *running("web", "500m", "1Gi", "a"), autoscaler("web", 1, 6)]
    run = review(objects, *steady_use(web=(1000, 1024)))

    assert waves(run) == [("ceilings", "pass", ["web"]), ("increases", "pass", ["web"])]


def test_a_decrease_that_had_to_wait_goes_before_an_increase_takes_its_room():
    # web's new pod needs 1500m. After mixed 1800m are free, and after thin only 1300m.
    objects = [node("a"), *running("web", "2", "1Gi", "a")]
    objects += running("mixed", "1500m", "1Gi", "a", **RECREATE)
    objects += running("thin", "100m", "1Gi", "a", **RECREATE)
    run = review(objects, *steady_use(web=(1500, 1024), mixed=(100, 2048), thin=(600, 1024)))

    assert waves(run) == [
        ("mixed", "pass", ["mixed"]),
        ("held-back", "pass", ["web"]),
        ("increases", "pass", ["thin"]),
    ]


def test_growth_on_nodes_that_a_selector_left_out_is_not_called_safe():
    nodes = [node(name, labels={"pool": name}) for name in "ab"]
    objects = [*nodes, *running("both", "500m", "1Gi", "ab"), *running("there", "3", "1Gi", "b")]
    use = steady_use(both=(1500, 1024), there=(3500, 1024))
    run = review(objects, "-l", "pool=a", *use)

    assert waves(run) == [("increases", "unknown", ["both"])]
    assert [row["name"] for row in run.json["workloads"]] == ["both"]


@pytest.mark.parametrize(
    ("strategy", "codes"),
    [
        ({"type": "OnDelete"}, ["restart-by-hand"]),
        ({"rollingUpdate": {"partition": 1}}, ["restart-by-hand"]),
        ({"type": "RollingUpdate"}, []),
    ],
)
def test_a_wave_says_where_a_patch_leaves_the_pods_as_they_are(strategy, codes):
    db = running("db", "1", "1Gi", "aa", kind="StatefulSet", updateStrategy=strategy)
    (wave,) = review([node("a"), *db], *steady_use(db=(100, 1024))).json["waves"]

    assert [finding["code"] for finding in wave["findings"]] == codes
