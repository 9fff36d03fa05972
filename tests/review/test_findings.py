"""Each finding, and the capacity that it puts at stake, by hand arithmetic."""

import pytest

from tests.review.scenes import at_stake, review, running, steady_use
from tests.support.objects import (
    MI,
    api_object,
    autoscaler,
    container,
    deployment,
    node,
    pod,
    pod_spec,
)

RESERVING = {"capacity": {"cpu": "4100m", "memory": "17Gi", "pods": "110"}}
NODE = node("a", status=RESERVING)
WEB = "Deployment/default/web"


def test_requests_are_compared_with_demand_for_all_pods():
    run = review([NODE, *running("web", "500m", "256Mi", "aaa")], *steady_use(web=(200, 300)))

    assert at_stake(run, "over-requested") == {WEB: (3 * 300, 0)}
    assert at_stake(run, "under-requested") == {WEB: (0, 3 * 44)}
    assert run.finding("under-requested")["severity"] == "warning"
    (row,) = run.json["workloads"]
    assert row["requested"] == {"cpu": 1500, "memory": 768 * MI}
    assert row["demand"] == row["proposed"] == {"cpu": 600, "memory": 900 * MI}


def test_findings_come_by_their_largest_share_of_allocatable():
    # Of 4 cores and 16Gi: 400m is 10%, 4Gi is 25% and 800m is 20%.
    objects = [
        NODE,
        *running("small", "500m", "100Mi", "a"),
        *running("fat", "100m", "4196Mi", "a"),
        *running("web", "500m", "100Mi", "aa"),
    ]
    run = review(objects, *steady_use(small=(100, 100), fat=(100, 100), web=(100, 100)))

    ranked = [(f["subject"].split("/")[2], f["share"]) for f in run.json["findings"] if f["share"]]
    assert ranked == [("fat", 0.25), ("web", 0.2), ("small", 0.1)]


def test_a_missing_request_puts_its_use_at_stake_and_an_unmeasured_one_follows():
    objects = [NODE, *running("web", None, "64Mi", "aa"), *running("blind", None, None, "a")]
    run = review(objects, *steady_use(web=(900, 64)))

    assert at_stake(run, "no-requests") == {
        "Deployment/default/blind": (None, None),
        WEB: (1800, 0),
    }
    assert run.finding("no-requests")["subject"] == WEB
    assert "under-requested" not in run.codes


@pytest.mark.parametrize(("asked", "held"), [("100m", 2 * 900), (None, 2 * 1000)])
def test_an_init_container_holds_its_request_for_the_life_of_the_pod(asked, held):
    spec = pod_spec(asked, "64Mi", initContainers=[container("1", name="migrate")])
    run = review([NODE, *running("web", 0, 0, "aa", spec=spec)], *steady_use(web=(20, 64)))

    assert at_stake(run, "init-sets-request") == {WEB: (held, 0)}
    assert "over-requested" not in run.codes


@pytest.mark.parametrize(("ceiling", "beyond"), [(4, {}), (7, {WEB: (3 * 1500, 3 * 64)})])
def test_a_ceiling_is_held_against_what_each_node_has_free(ceiling, beyond):
    # Each node takes two such pods, though the 8 cores together would take five.
    nodes = [NODE, node("b", status=RESERVING)]
    run = review([*nodes, *running("web", "1500m", "64Mi", "a"), autoscaler("web", 1, ceiling)])

    assert at_stake(run, "ceiling-beyond-nodes") == beyond


def test_ceilings_that_fit_only_alone_are_found_together():
    objects = [NODE, *running("web", "1", "64Mi", "a"), *running("api", "1", "64Mi", "a")]
    run = review([*objects, autoscaler("web", 1, 3), autoscaler("api", 1, 3)])

    assert at_stake(run, "ceiling-beyond-nodes") == {"2 autoscalers": (2000, 0)}


STUCK = {
    "an old pod that cannot pull": ("ImagePullBackOff", 0, "10:00", True),
    "an old crash loop": ("CrashLoopBackOff", 9, "10:00", True),
    "a first crash": ("CrashLoopBackOff", 1, "10:00", False),
    "a pod of a few minutes": ("ImagePullBackOff", 0, "11:55", False),
    "a pod that is starting": ("ContainerCreating", 0, "10:00", False),
}


@pytest.mark.parametrize(("reason", "restarts", "at", "found"), STUCK.values(), ids=list(STUCK))
def test_pods_that_hold_requests_but_cannot_run(reason, restarts, at, found):
    state = {"name": "app", "restartCount": restarts, "state": {"waiting": {"reason": reason}}}
    fields = {"status": {"containerStatuses": [state]}, "creationTimestamp": f"2026-01-05T{at}:00Z"}
    newest = pod("new", pod_spec("1m", "1Mi"), node="a", creationTimestamp="2026-01-05T12:00:00Z")
    run = review([NODE, newest, *running("web", "300m", "1Gi", "aa", pods=fields)])

    assert at_stake(run, "pods-cannot-run") == ({WEB: (600, 2048)} if found else {})


def test_a_workload_at_zero_replicas_has_latent_requests():
    asleep = deployment("web", pod_spec("700m", "1Gi"), replicas=0)
    run = review([NODE, asleep, autoscaler("web", 2, 2), *running("api", "1", "1Gi", "a")])

    assert at_stake(run, "latent-requests") == {WEB: (1400, 2048)}


def test_finished_pods_and_empty_namespaces_are_only_hygiene():
    namespaces = [api_object("v1", "Namespace", name) for name in ("old", "ci", "kube-public")]
    done = pod("done", pod_spec("3"), node="a", phase="Succeeded", namespace="ci")
    run = review([NODE, *namespaces, done, *running("web", "1", "1Gi", "a")], "--strict")

    hygiene = [f for f in run.json["findings"] if f["topic"] == "hygiene"]
    assert [(f["code"], f["subject"], f["severity"], f["atStake"]) for f in hygiene] == [
        ("finished-pods", "Namespace/ci", "info", None),
        ("empty-namespace", "Namespace/old", "info", None),
    ]
    assert run.json["nodes"][0]["requested"]["cpu"] == 1000


def test_a_default_eviction_threshold_is_no_reservation():
    only_eviction = {"capacity": {"cpu": "4", "memory": "16484Mi", "pods": "110"}}
    bare = node("b", status=only_eviction, labels={"pool": "bare"})
    run = review([NODE, bare, *running("web", "1", "1Gi", "ab")])

    assert at_stake(run, "nothing-reserved") == {"pool bare": (None, None)}
    assert run.finding("reservation-unknown")["topic"] == "gap"


def test_without_usage_nothing_is_proposed_and_the_gap_is_said():
    run = review([NODE, *running("web", "1", "1Gi", "a")])

    assert (run.code, run.json["waves"], run.json["window"]) == (0, [], None)
    assert run.finding("usage-not-read")["topic"] == "gap"
    assert run.json["workloads"][0]["demand"] == {"cpu": None, "memory": None}


def test_the_waterfall_counts_a_shared_machine_once_and_says_so():
    shared = {"nodeInfo": {"bootID": "one"}, **RESERVING}
    nodes = [node(name, status=shared) for name in "ab"]
    cordoned = node("c", status=shared, unschedulable=True)
    objects = [*nodes, cordoned, *running("web", "500m", "1Gi", "ab"), autoscaler("web", 2, 4)]
    run = review(objects, "--vm", "cpu=4100m,memory=64Gi")

    assert run.finding("shared-machine")["topic"] == "gap"
    assert [(stage["name"], stage["current"]["cpu"]) for stage in run.json["waterfall"]] == [
        ("capacity", 12300),
        ("kept by kubelets", 300),
        ("nodes out of service", 4000),
        ("counted twice on a shared machine", 4200),
        ("allocatable", 3800),
        ("steady", 1000),
        ("host", 0),
        ("surge", 500),
        ("autoscaler", 1000),
        ("cronjobs", 0),
        ("room, concurrent", 1300),
        ("events take turns", 500),
        ("room, serialized", 1800),
    ]
