"""Scale-out, jobs and node loss."""

from pathlib import Path

import pytest

from tests.scenarios.scenes import away_from, fit, remedies, running, verdict
from tests.support.command import kuberoom_json
from tests.support.objects import (
    api_object,
    autoscaler,
    controller,
    cron_job,
    deployment,
    job,
    node,
    owned_by,
    pod,
    pod_spec,
    save,
)

ONE = "cpu=4,memory=4Gi"
CORE = pod_spec("1", "1Mi")


def test_a_scenario_decides_only_when_picked():
    source = [deployment("a", CORE), autoscaler("a", 2, 9)]
    shown = fit(source, ONE, flags=["--strict"])
    assert (shown.code, shown.json["scenarios"]["autoscale"]["verdict"]) == (0, "fail")
    picked = fit(source, ONE, "autoscale")
    assert (picked.code, list(picked.json["scenarios"])) == (1, ["autoscale"])
    assert remedies(picked, "autoscale") == {
        "lower-ceilings": {"Deployment/default/a": 4},
        "add-nodes": {"node-1": 2},
    }


@pytest.mark.parametrize(("cores", "expected"), [(100, "pass"), (99, "fail")])
def test_keda_counts_once_at_its_default_ceiling(cores, expected):
    scaled = api_object(
        "keda.sh/v1alpha1", "ScaledObject", "a", spec={"scaleTargetRef": {"name": "a"}}
    )
    source = [deployment("a", CORE), scaled, autoscaler("a", 1, 100)]
    assert verdict(source, f"cpu={cores},memory=4Gi", "autoscale") == expected


@pytest.mark.parametrize(("stated", "real"), [(1, 2), (9, 5), (2, None), (5, None), (0, None)])
def test_replicas_outside_the_autoscalers_range_are_warned_of(stated, real):
    source = [deployment("a", pod_spec("1m"), replicas=stated), autoscaler("a", 2, 5)]
    found = fit(source, "cpu=4,memory=4Gi", "steady").json["findings"]
    told = [f["message"].split()[-1] for f in found if f["code"] == "replicas-outside-autoscaler"]
    assert told == ([f"{real}."] if real else [])


def test_a_knative_revision_scales_unseen_unless_its_service_is_given():
    revision = deployment("a-00001-deployment", pod_spec("1"))
    revision["spec"]["template"]["metadata"]["labels"] |= {
        "serving.knative.dev/revision": "a-00001",
        "serving.knative.dev/service": "a",
    }
    bounded = {"annotations": {"autoscaling.knative.dev/max-scale": "2"}}
    template = {"metadata": bounded, "spec": pod_spec("1")}
    service = api_object("serving.knative.dev/v1", "Service", "a", spec={"template": template})
    assert verdict([], [node("n"), revision], "autoscale") == "unknown"
    assert verdict([service], [node("n"), revision], "autoscale") == "pass"


def test_the_clusters_autoscalers_compete_with_the_release():
    cluster = [node("n"), *running("old", CORE, ["n"]), autoscaler("old", 1, 4)]
    assert verdict([deployment("a", CORE)], cluster, "autoscale") == "fail"


def test_an_upgrade_keeps_the_replicas_that_the_autoscaler_chose():
    cluster = [node("n"), *running("a", CORE, ["n"] * 3), autoscaler("a", 1, 3)]
    assert verdict([deployment("a", pod_spec("2"))], cluster) == "fail"


BIG = pod_spec("3")
SCHEDULES = {
    "apart": ("0 1 * * *", "0 2 * * *", "1h", "pass"),
    "a minute too long": ("0 1 * * *", "0 2 * * *", "61m", "fail"),
    "past midnight": ("50 23 * * sun", "0 0 * * mon", "20m", "fail"),
    "other weekdays": ("0 1 * * sat", "0 1 * * sun", "1h", "pass"),
    "a date falls on that weekday some day": ("0 1 13 * *", "0 1 * * fri", "1h", "fail"),
    "a run overlaps the next": ("*/5 1 * * *", "0 9 * * *", "6m", "fail"),
    "an interval has no fixed start": ("@every 24h", "0 9 * * *", "1m", "fail"),
    "other time zones": ("TZ=Asia/Tokyo 0 3 * * *", "TZ=UTC 0 3 * * *", "1h", "pass"),
    "the same hour in summer": ("TZ=Europe/Berlin 0 3 * * *", "TZ=UTC 0 1 * * *", "1h", "fail"),
}


@pytest.mark.parametrize(
    ("one", "other", "duration", "expected"), SCHEDULES.values(), ids=list(SCHEDULES)
)
def test_cron_jobs_overlap_by_the_calendar(one, other, duration, expected):
    Path("kuberoom.toml").write_text(f'[jobs.durations]\n"*" = "{duration}"')
    assert verdict([cron_job("a", BIG, one), cron_job("b", BIG, other)], ONE, "jobs") == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "fail"),
        ({"concurrencyPolicy": "Forbid"}, "pass"),
        ({"concurrencyPolicy": "Replace"}, "pass"),
        ({"suspend": True}, "pass"),
        ({"job_fields": {"activeDeadlineSeconds": 300}}, "pass"),
    ],
)
def test_durations_come_from_history(fields, expected):
    times = {"startTime": "2026-01-01T00:00:00Z", "completionTime": "2026-01-01T00:07:00Z"}
    past = job("a-1", BIG, metadata=owned_by("CronJob", "a"), status=times)
    cluster = [node("n"), cron_job("a", BIG, "*/5 * * * *", **fields), past]
    assert verdict([], cluster, "jobs") == expected


def test_with_no_duration_overlap_is_assumed_and_said():
    result = fit([cron_job("a", BIG, "0 1 * * *"), cron_job("b", BIG, "0 9 * * *")], ONE, "jobs")
    assert (result.code, "assumed-overlap" in result.codes) == (1, True)


def test_a_running_job_is_not_counted_again():
    cluster = [node("n"), job("j", BIG), pod("j-x", BIG, node="n", **owned_by("Job", "j"))]
    assert verdict([], cluster, "jobs") == "pass"


def test_parallelism():
    assert verdict([job("j", CORE, parallelism=5)], ONE, "jobs") == "fail"


def test_an_idle_tainted_node_is_no_spare():
    tainted = node("spare", "8", taints=[{"key": "gpu", "effect": "NoSchedule"}])
    cluster = [node("n1"), node("n2"), tainted, *running("a", CORE, ["n1"] * 4 + ["n2"] * 2)]
    result = fit([], cluster, "node-loss")
    assert result.code == 1
    assert "2000m short" in result.finding("node-loss")["message"]


def test_the_worst_node_is_named():
    cluster = [node("large", "8"), node("small-1", "2"), node("small-2", "2")]
    result = fit([deployment("a", CORE, replicas=6)], cluster, "node-loss")
    assert (result.code, result.json["scenarios"]["node-loss"]["worstNode"]) == (1, "large")


LOSSES = {
    "one node to spare": ([deployment("a", CORE, replicas=8)], f"{ONE},count=3", "pass"),
    "one pod too many": ([deployment("a", CORE, replicas=9)], f"{ONE},count=3", "fail"),
    "daemons go with their node": (
        [controller("DaemonSet", "d", pod_spec("4"))],
        f"{ONE},count=2",
        "pass",
    ),
    "static pods too": ([], [node("n1"), node("n2", "1"), pod("etcd-n1", BIG, node="n1")], "pass"),
    "one for each host": (
        [deployment("a", pod_spec(affinity=away_from("a")), replicas=3)],
        f"{ONE},count=3",
        "fail",
    ),
    "a volume that is not in view": (
        [],
        [
            node("n1"),
            node("n2"),
            *running(
                "a", CORE | {"volumes": [{"persistentVolumeClaim": {"claimName": "x"}}]}, ["n1"]
            ),
        ],
        "unknown",
    ),
}


@pytest.mark.parametrize(("source", "cluster", "expected"), LOSSES.values(), ids=list(LOSSES))
def test_node_loss(source, cluster, expected):
    assert verdict(source, cluster, "node-loss") == expected


def test_a_dump_of_real_nodes_alone_says_nothing_of_the_cluster():
    real = node("a", status={"nodeInfo": {"kubeletVersion": "v1.34.3"}})

    run = kuberoom_json("fit", "--cluster", save("nodes.json", real))

    assert (run.code, run.codes.count("pods-not-listed")) == (3, 1)


@pytest.mark.parametrize("scenario", ["autoscale", "jobs"])
def test_a_dump_of_pods_alone_does_not_show_that_there_are_no_events(scenario):
    member = pod("db-0", CORE, node="a", **owned_by("StatefulSet", "db"))
    pods = save("pods.json", node("a"), member)
    whole = save("whole.json", node("a"), member, controller("StatefulSet", "db", CORE))

    run = kuberoom_json("fit", "--cluster", pods, "--scenario", scenario)

    assert (run.code, "events-not-listed" in run.codes) == (3, True)
    assert kuberoom_json("fit", "--cluster", pods).code == 0
    assert kuberoom_json("fit", "--cluster", whole, "--scenario", scenario).code == 0
