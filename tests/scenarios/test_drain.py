"""Drains and pool upgrades. Nodes have 4 CPUs."""

from pathlib import Path

import pytest

from tests.scenarios.scenes import away_from, filler, fit, notes, remedies, running, spread
from tests.support.objects import (
    ZONE,
    controller,
    deployment,
    disruption_budget,
    job,
    node,
    owned_by,
    pod,
    pod_spec,
)

A, B, C = (node(name, labels={"rack": rack}) for name, rack in ("a1", "b1", "c2"))
CORE, BIG = pod_spec("1"), pod_spec("3")
NO_PODS = disruption_budget("nothing", maxUnavailable=1)
ONE_AT_A_TIME = disruption_budget("web", maxUnavailable=1)
WEB = "PodDisruptionBudget/default/web"


def drain(cluster, *flags, source=()):
    result = fit(source, cluster, "drain", flags=flags)
    return result, result.json["scenarios"]["drain"]["nodes"]


def unready(pods):
    for one in pods:
        one["status"]["conditions"] = [{"type": "Ready", "status": "False"}]
    return pods


def test_a_budget_lets_its_pods_go_one_by_one():
    result, nodes = drain([A, B, *running("web", CORE, list("aaa")), ONE_AT_A_TIME])
    assert (result.code, nodes, notes(result)) == (0, {"a": "pass", "b": "pass"}, {})


@pytest.mark.parametrize(
    ("budget", "code"),
    [
        (disruption_budget("web", minAvailable="80%"), "budget-blocks-drain"),
        (ONE_AT_A_TIME, "drain-stalls"),
        (NO_PODS, "drain-leaves-pending"),
    ],
)
def test_the_three_ways_to_fail_are_told_apart(budget, code):
    """Of the three pods on a, b has room for one."""
    cluster = [A, B, *running("web", CORE, list("aaa")), filler("b", "3"), budget]

    result, nodes = drain(cluster)

    errors = [f["code"] for f in result.json["findings"] if f["severity"] == "error"]
    assert (errors, nodes) == ([code], {"a": "fail", "b": "pass"})


def test_a_lone_gpu_node_does_not_hide_the_rest():
    gpu = node("gpu", resources={"nvidia.com/gpu": "1"})
    train = {"containers": [{"name": "c", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}
    db = [*running("db", CORE, ["b"]), disruption_budget("db", minAvailable=1)]
    cluster = [A, B, gpu, *running("train", train, ["gpu"]), *running("web", CORE, ["a"]), *db]

    result, nodes = drain(cluster)

    assert nodes == {"a": "pass", "b": "fail", "gpu": "fail"}
    assert set(result.json["scenarios"]["drain"]["reasons"]) == {"b", "gpu"}


@pytest.mark.parametrize("named", [["a", "b"], ["a,b"], ["rack=1"], ["node/a", "rack in (1)"]])
def test_nodes_that_can_each_be_drained_may_not_be_together(named):
    cluster = [A, B, C, *running("web", BIG, list("ab")), NO_PODS]

    together = fit([], cluster, flags=[f"--drain={nodes}" for nodes in named])

    assert drain(cluster)[0].code == 0
    assert (together.code, list(together.json["scenarios"])) == (1, ["drain"])
    assert together.json["scenarios"]["drain"]["nodes"] == {"a": "fail", "b": "fail"}


@pytest.mark.parametrize(
    ("nodes", "says"), [("aa", "did you mean a?"), ("rack=9", "no node has"), ("", "empty")]
)
def test_nodes_that_are_not_there_are_refused(nodes, says):
    fit([], [A, B], flags=["--drain", nodes]).assert_refused("--drain", says)


def test_a_chart_whose_budget_blocks_every_drain_fails_wherever_its_pod_lands():
    source = [deployment("web", CORE, replicas=1), disruption_budget("web", minAvailable=1)]

    result, _ = drain("cpu=4,memory=8Gi,count=3", source=source)

    assert (result.code, remedies(result, "drain")) == (1, {"loosen-budgets": {WEB: 1}})
    assert fit(source, "cpu=4,memory=8Gi,count=3").code == 0


def test_a_source_that_adds_a_replica_unblocks_the_clusters_budget():
    budget = disruption_budget("web", minAvailable=1, status={"disruptionsAllowed": 0})
    cluster = [A, B, *running("web", CORE, ["a"]), budget]
    assert drain(cluster)[0].code == 1
    assert drain(cluster, source=[deployment("web", CORE, replicas=2)])[0].code == 0


def _web(ready, broken):
    first, *pods = running("web", CORE, ["a"] * (ready + broken))
    return [first, *pods[:ready], *unready(pods[ready:])]


JOB = [job("j", CORE), pod("j-1", CORE, node="a", labels={"app": "web"}, **owned_by("Job", "j"))]
BLOCKED = {
    "never": ([*_web(2, 0), disruption_budget("web", maxUnavailable=0)], "Set maxUnavailable: 1"),
    "no bound": ([*_web(2, 0), disruption_budget("web")], "Set maxUnavailable: 1"),
    "unready": ([*_web(1, 2), ONE_AT_A_TIME], "unhealthyPodEvictionPolicy: AlwaysAllow"),
    "a job": ([*_web(2, 0), *JOB, ONE_AT_A_TIME], "minAvailable: 2 in place of maxUnavailable"),
    "overlap": (
        [*_web(2, 0), ONE_AT_A_TIME, disruption_budget("web", name="x", minAvailable=0)],
        "Delete PodDisruptionBudget/default/x",
    ),
    "no owners": (
        [
            *(pod(name, CORE, node="a", labels={"app": "web"}) for name in "xyz"),
            disruption_budget("web", minAvailable=2),
        ],
        "minAvailable: 0",
    ),
}


@pytest.mark.parametrize(("objects", "change"), BLOCKED.values(), ids=list(BLOCKED))
def test_a_budget_that_blocks_gets_one_that_does_not(objects, change):
    result, nodes = drain([A, B, *objects])

    (remedy,) = result.json["scenarios"]["drain"]["remedies"]
    assert (nodes["a"], result.codes[0]) == ("fail", "budget-blocks-drain")
    assert change in remedy["description"]


def test_the_replacement_of_an_unready_pod_frees_the_budget_for_the_others():
    assert drain([A, B, *_web(2, 1), ONE_AT_A_TIME])[0].code == 0


def test_what_a_drain_destroys_or_interrupts_is_a_warning():
    scratch = pod_spec("1", volumes=[{"name": "tmp", "emptyDir": {}}])
    cluster = [A, B, NO_PODS, filler("a", name="debug"), pod("etcd-a", CORE, node="a")]
    cluster += [*running("cache", scratch, list("ab")), *running("solo", CORE, ["a"])]

    result, _ = drain(cluster)

    assert result.code == 0
    assert {
        code: f["subject"] for code, f in notes(result).items() if f["severity"] == "warning"
    } == {
        "ownerless-pods-lost": "Pod/default/debug",
        "emptydir-lost": "Deployment/default/cache",
        "drain-downtime": "Deployment/default/solo",
    }


def test_a_jobs_pod_is_replaced_and_a_daemons_is_left():
    agent = running("agent", BIG, list("ab"), "DaemonSet")
    assert drain([A, B, *agent, *JOB, NO_PODS])[1]["a"] == "pass"
    assert drain([A, B, *agent, *JOB, NO_PODS, filler("b", "1")])[1]["a"] == "fail"


def test_a_cordoned_node_is_still_a_spread_domain():
    spec = pod_spec("1", topologySpreadConstraints=spread("web", ZONE))
    zoned = [node(name, labels={ZONE: name}) for name in "ab"]

    result, nodes = drain([*zoned, *running("web", spec, list("ab")), NO_PODS])

    assert nodes == {"a": "fail", "b": "fail"}
    assert remedies(result, "drain")["honor-taints"] == {"Deployment/default/web": 1}


def test_without_budgets_in_the_dump_a_drain_is_unknown_until_a_setting_says_there_are_none():
    cluster = [A, B, *running("web", CORE, list("ab"))]
    result, nodes = drain(cluster)
    assert (result.code, list(notes(result)), nodes["a"]) == (3, ["budgets-unknown"], "unknown")
    assert fit([], cluster, "pool-upgrade").code == 3

    Path("kuberoom.toml").write_text("[drain]\nno_disruption_budgets = true\n")

    assert drain(cluster)[0].code == 0


def test_a_status_that_the_pods_do_not_explain_puts_only_their_nodes_in_doubt():
    stale = disruption_budget("web", maxUnavailable=1, status={"disruptionsAllowed": 0})
    result, nodes = drain([A, B, C, *running("web", CORE, list("ab")), stale])
    assert (list(notes(result)), nodes) == (
        ["budget-disagrees"],
        {"a": "unknown", "b": "unknown", "c": "pass"},
    )


@pytest.mark.parametrize(("allowed", "code"), [(0, 1), (1, 0)])
def test_the_status_stands_in_for_the_scale_of_a_custom_owner(allowed, code):
    owned = {"labels": {"app": "web"}, **owned_by("Kafka", "k")}
    pods = [pod(f"k-{name}", CORE, node=name, **owned) for name in "ab"]
    budget = disruption_budget("web", maxUnavailable=1, status={"disruptionsAllowed": allowed})
    assert drain([A, B, *pods, budget])[0].code == code


def test_a_pod_that_is_pending_already_fails_only_the_drains_that_its_budget_blocks():
    web = running("web", pod_spec("1", affinity=away_from("web")), list("ab"))
    web[0]["spec"]["replicas"] = 3
    c = node("c", taints=[{"key": "gpu", "effect": "NoSchedule"}])

    result, nodes = drain([A, B, c, *web, ONE_AT_A_TIME])

    assert nodes == {"a": "fail", "b": "fail", "c": "pass"}
    assert "until more pods are ready" in result.finding("budget-blocks-drain")["message"]
    assert "already-pending" in result.codes


def test_pods_on_nodes_that_a_selector_leaves_out_count_for_their_budget_and_are_mentioned():
    cluster = [
        A,
        B,
        C,
        *running("web", CORE, list("acc")),
        disruption_budget("web", minAvailable=2),
    ]

    result, nodes = drain(cluster, "-l", "rack=1")

    assert nodes == {"a": "pass", "b": "pass"}
    assert "2 pods" in result.finding("pods-out-of-view")["message"]
    assert "--lose" in result.finding("pods-out-of-view")["remedy"]


def full_pool(labels, zones="xxx"):
    """Three nodes with no room for each other's pods."""
    nodes = [node(n, labels={**labels, ZONE: z}) for n, z in zip("abc", zones, strict=True)]
    agent = running("agent", CORE, list("abc"), "DaemonSet")
    return [*nodes, *agent, *running("web", BIG, list("abc")), ONE_AT_A_TIME]


def upgrade(cluster):
    result = fit([], cluster, "pool-upgrade")
    return result, result.json["scenarios"]["pool-upgrade"]["pools"]


GKE, AKS = {"cloud.google.com/gke-nodepool": "p"}, {"kubernetes.azure.com/agentpool": "p"}


@pytest.mark.parametrize(
    ("labels", "pace", "verdict"),
    [
        (GKE, (1, 0), "pass"),
        (AKS, (1, 0), "pass"),
        ({"eks.amazonaws.com/nodegroup": "p"}, (2, 1), "pass"),
        ({"karpenter.sh/nodepool": "p"}, (1, 0), "pass"),
        (AKS | {"kubernetes.azure.com/priority": "spot"}, (0, 1), "fail"),
        ({"pool": "p"}, (0, 1), "fail"),
    ],
)
def test_a_full_pool_can_be_upgraded_only_with_a_surge(labels, pace, verdict):
    pool = upgrade(full_pool(labels))[1]["p"]
    assert (pool["verdict"], pool["extraNodes"], pool["unavailable"]) == (verdict, *pace)


@pytest.mark.parametrize(
    ("settings", "pace", "code"),
    [
        ('max_surge = "50%"', (2, 0), 0),
        ("max_surge = 0", (0, 1), 1),
        ("max_surge = 1\nmax_unavailable = 1", (1, 1), 1),
    ],
)
def test_the_pace_can_be_set(settings, pace, code):
    Path("kuberoom.toml").write_text(f'[[pool]]\nname = "p"\n{settings}\n')
    result, pools = upgrade(full_pool(GKE))
    assert (result.code, pools["p"]["extraNodes"], pools["p"]["unavailable"]) == (code, *pace)


@pytest.mark.parametrize("settings", ["max_surge = 0\nmax_unavailable = 0", 'max_surge = "x"'])
def test_a_pace_that_means_nothing_is_refused(settings):
    Path("kuberoom.toml").write_text(f'[[pool]]\nname = "p"\n{settings}\n')
    fit([], full_pool(GKE), "pool-upgrade").assert_refused("max_")


def test_an_upgrade_names_the_node_and_the_budget_at_which_it_stops():
    other = node("d", labels={"cloud.google.com/gke-nodepool": "other"})
    db = [*running("db", pod_spec(), ["b"]), disruption_budget("db", minAvailable=1)]

    result, pools = upgrade([*full_pool(GKE), other, *db])

    assert (result.code, pools["other"]["verdict"]) == (1, "pass")
    assert (pools["p"]["stopsAt"], pools["p"]["budget"]) == ("b", "PodDisruptionBudget/default/db")


def test_a_pod_that_is_tied_to_its_node_stalls_an_upgrade_whatever_the_surge():
    tied = pod_spec(nodeSelector={"kubernetes.io/hostname": "c"})
    db = [*running("db", tied, list("cc")), disruption_budget("db", maxUnavailable=1)]

    result, pools = upgrade([*full_pool(GKE), *db])

    assert (pools["p"]["stopsAt"], pools["p"]["budget"]) == ("c", "PodDisruptionBudget/default/db")
    assert "never ends" in result.finding("pool-upgrade-stops")["message"]


def test_a_new_node_has_only_the_room_that_its_daemons_leave():
    """The daemon takes 2 of 4 CPUs, so a pod of 3 cannot come back."""
    nodes = [node("a", labels=GKE)]
    agent = [controller("DaemonSet", "agent", pod_spec("2"))]
    agent.append(pod("agent-a", pod_spec("2"), node="a", **owned_by("DaemonSet", "agent")))
    assert upgrade([*nodes, *agent, *running("web", BIG, ["a"]), NO_PODS])[0].code == 1


@pytest.mark.parametrize(("policy", "later"), [("OrderedReady", "unknown"), ("Parallel", "pass")])
def test_an_ordered_set_replaces_no_pod_behind_one_that_is_not_ready(policy, later):
    db = running("db", CORE, list("abc"), "StatefulSet", podManagementPolicy=policy)
    unready([db[2]])
    assert drain([A, B, C, *db, NO_PODS])[1] == {"a": "pass", "b": "pass", "c": later}


@pytest.mark.parametrize(("labels", "code"), [({"karpenter.sh/nodepool": "p"}, 3), (GKE, 0)])
def test_karpenter_may_keep_a_node_for_a_pod_that_asks_not_to_be_disrupted(labels, code):
    db = running("db", pod_spec(), ["b"])
    db[0]["spec"]["template"]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
    result, _ = upgrade([*full_pool(labels), *db])
    assert (result.code, "do-not-disrupt" in result.codes) == (code, code == 3)
