import pytest

from tests.recorded import DUMPS, MANIFESTS
from tests.scenarios.scenes import (
    away_from,
    filler,
    fit,
    paced,
    remedies,
    running,
    spread,
    verdict,
)
from tests.support.command import kuberoom_json
from tests.support.objects import (
    ZONE,
    container,
    controller,
    deployment,
    job,
    node,
    pod_spec,
    quota,
)

ONE = "cpu=4,memory=4Gi"
THREE = "cpu=64,memory=64Gi,count=3"
CORE = pod_spec("1")
CANARY = {"rollingUpdate": {"partition": 1}}
PORTED = {"containers": [container(ports=[{"containerPort": 80, "hostPort": 80}])]}


def hook(phase, cpu, name="hook"):
    return job(name, pod_spec(cpu), metadata={"annotations": {"helm.sh/hook": phase}})


def installed(cpu, replicas=1, kind="Deployment", **fields):
    return [node("n"), *running("a", pod_spec(cpu), ["n"] * replicas, kind, **fields)]


CASES = {
    "room for exactly the surge": ([deployment("a", CORE, replicas=3)], ONE, "pass"),
    "one replica and no room for a second": ([deployment("a", pod_spec("2001m"))], ONE, "stuck"),
    "Recreate needs no room": (
        [deployment("a", pod_spec("4"), strategy={"type": "Recreate"})],
        ONE,
        "pass",
    ),
    "four replicas may take one down": ([deployment("a", CORE, replicas=4)], ONE, "slow"),
    "unless that is ruled out": (
        [deployment("a", CORE, replicas=4, strategy=paced(1, 0))],
        ONE,
        "stuck",
    ),
    "surges take turns": ([deployment(name, CORE) for name in "abc"], ONE, "slow"),
    "one for each host, on as many hosts": (
        [deployment("a", pod_spec(affinity=away_from("a")), replicas=3)],
        THREE,
        "stuck",
    ),
    "apart only from its own revision": (
        [
            deployment(
                "a",
                pod_spec(affinity=away_from("a", matchLabelKeys=["pod-template-hash"])),
                replicas=3,
            )
        ],
        THREE,
        "pass",
    ),
    "a host port on the only node": ([deployment("a", PORTED)], ONE, "stuck"),
    "the emptier zone is full": (
        [deployment("a", pod_spec("1", topologySpreadConstraints=spread("a", ZONE)), replicas=3)],
        [node("n1", "9", labels={ZONE: "a"}), node("n2", "1", labels={ZONE: "b"})],
        "stuck",
    ),
    "a StatefulSet has no surge": ([controller("StatefulSet", "a", CORE, replicas=4)], ONE, "pass"),
    "nor has a DaemonSet": ([controller("DaemonSet", "a", pod_spec("4"))], ONE, "pass"),
    "a daemon's surge needs its own node": (
        [controller("DaemonSet", "a", pod_spec("3"), updateStrategy=paced(1, 0))],
        [node("large", "64"), node("small", "4")],
        "stuck",
    ),
    "a daemon's surge with room": (
        [controller("DaemonSet", "a", pod_spec("2"), updateStrategy=paced(1, 0))],
        f"{ONE},count=90",
        "pass",
    ),
    "a quota of one pod": ([deployment("a", CORE), quota({"pods": 1})], THREE, "stuck"),
    "a pre-upgrade hook ends before the surge": (
        [deployment("a", pod_spec("2")), hook("pre-upgrade", "2")],
        ONE,
        "pass",
    ),
    "hooks run one at a time": (
        [deployment("a", CORE), hook("pre-upgrade", "3"), hook("pre-upgrade", "3", "second")],
        ONE,
        "pass",
    ),
    "a hook with no room": ([deployment("a", CORE), hook("post-upgrade", "3500m")], ONE, "stuck"),
    "a test hook is no part of it": ([deployment("a", CORE), hook("test", "99")], ONE, "pass"),
    "growing beside the old pod": ([deployment("a", pod_spec("3"))], installed("1"), "pass"),
    "growing past it": ([deployment("a", pod_spec("3001m"))], installed("1"), "stuck"),
    "shrinking still needs the old pod's room": (
        [deployment("a", CORE)],
        installed("3500m"),
        "stuck",
    ),
    "the last step is the tightest": (
        [deployment("a", pod_spec("1800m"), replicas=2)],
        installed("500m", 2),
        "stuck",
    ),
    "a StatefulSet grows in place": (
        [controller("StatefulSet", "a", pod_spec("2"), replicas=2)],
        installed("1", 2, "StatefulSet"),
        "pass",
    ),
    "only the pods from the partition up grow": (
        [controller("StatefulSet", "a", pod_spec("3"), replicas=2, updateStrategy=CANARY)],
        installed("1", 2, "StatefulSet"),
        "pass",
    ),
    "a fresh install's first upgrade keeps to the partition too": (
        [
            deployment("a", CORE),
            controller("StatefulSet", "b", pod_spec("3"), updateStrategy=CANARY),
        ],
        ONE,
        "stuck",
    ),
    "more replicas come at the old size first, and fit": (
        [deployment("a", CORE, replicas=2)],
        installed("1500m"),
        "pass",
    ),
    "scaling down makes room": ([deployment("a", pod_spec("2"))], installed("2", 2), "pass"),
    "a pre-upgrade hook runs beside the old size": (
        [deployment("a", CORE, strategy={"type": "Recreate"}), hook("pre-upgrade", "2")],
        installed("3"),
        "stuck",
    ),
    "the cluster as it is": ([], installed("2500m"), "stuck"),
}


@pytest.mark.parametrize(("source", "cluster", "expected"), CASES.values(), ids=list(CASES))
def test_slow_is_told_from_stuck(source, cluster, expected):
    result = fit(source, cluster, "steady", "rollout")
    assert result.json["scenarios"]["steady"]["verdict"] == "pass"
    told = {code for code in result.codes if code.startswith("rollout-")}
    assert told == (set() if expected == "pass" else {f"rollout-{expected}"})
    assert result.code == (expected == "stuck")


@pytest.mark.parametrize("is_installed", [False, True])
def test_free_room_in_pieces_does_not_hold_a_surge(is_installed):
    spec = pod_spec(None, "448Mi")
    cluster = [node("n1", memory="1Gi"), node("n2", memory="1Gi")]
    cluster += [filler("n1", memory="276Mi"), filler("n2", memory="724Mi")]
    cluster += running("a", spec, ["n1"]) if is_installed else []
    result = fit([deployment("a", spec)], cluster)
    assert "148Mi short" in result.finding("rollout-stuck")["message"]
    assert remedies(result, "rollout") == {
        "no-surge": {"Deployment/default/a": 0},
        "add-nodes": {"n1": 1},
    }


def test_a_full_quota_crawls():
    result = fit([deployment("a", CORE, replicas=4), quota({"pods": 4})], THREE)
    assert result.code == 0
    assert "minutes" in result.finding("rollout-slow")["message"]


def test_a_race_for_freed_room_is_unknown():
    source = [deployment("a", CORE), deployment("b", CORE, replicas=3, strategy=paced(0, 1))]
    assert verdict(source, ONE, "rollout") == "unknown"


def test_more_replicas_at_the_old_size_can_take_the_room_of_the_surge():
    """2 + 2 old and 1 new is over 4 CPU, though 2 old and 1 + 1 new is not."""
    assert verdict([deployment("a", CORE, replicas=2)], installed("2"), "rollout") == "unknown"


def test_an_install_that_is_left_waiting_in_some_order_is_judged_by_its_upgrade():
    """Spread over both nodes, `small` leaves no room for `large`. Its surge never has any."""
    source = [deployment("small", pod_spec("2"), replicas=2), deployment("large", pod_spec("4"))]
    result = fit(source, f"{ONE},count=2", "steady", "rollout")
    assert [s["verdict"] for s in result.json["scenarios"].values()] == ["unknown", "fail"]


@pytest.mark.parametrize(("cpu", "expected"), [("3", "unknown"), ("4001m", "fail")])
def test_running_pods_of_the_release_may_move_out_of_the_way(cpu, expected):
    cluster = [node("n1"), node("n2"), *running("a", pod_spec("2"), ["n1", "n2"])]
    source = [deployment("a", pod_spec("2"), replicas=2), deployment("b", pod_spec(cpu))]
    assert verdict(source, cluster) == expected


def test_dropping_a_toleration_is_a_change():
    taint = {"key": "dedicated", "effect": "NoSchedule"}
    cluster = [node("n", taints=[taint]), *running("a", pod_spec("1", tolerations=[taint]), ["n"])]
    assert verdict([deployment("a", CORE)], cluster) == "fail"


def test_no_surge_is_not_advised_where_the_old_pod_is_not_in_the_way():
    closed = node("n", taints=[{"key": "new", "effect": "NoSchedule"}])
    result = fit([], [closed, *running("a", CORE, ["n"])], "rollout")
    assert "maxSurge" not in result.finding("rollout-stuck")["remedy"]


def test_describe_text_cannot_show_that_an_upgrade_finishes():
    result = kuberoom_json("fit", "--cluster", DUMPS / "describe-nodes.txt")
    assert result.json["scenarios"]["rollout"]["verdict"] == "unknown"


def test_a_surge_evicts_a_pod_that_comes_back_when_the_old_one_goes():
    urgent = deployment("a", pod_spec("2", priorityClassName="system-cluster-critical"))
    rest = controller("ReplicaSet", "b", CORE)
    result = fit([urgent, rest], ONE, "rollout")
    assert result.code == 0
    assert "ReplicaSet/default/b" in result.finding("preempts-pods")["message"]


def test_an_upgrade_that_the_scheduler_always_blocks_fails_without_a_proof():
    """With both small pods on the large node, the other would take the surge. They are spread."""
    small = controller("StatefulSet", "s", CORE, replicas=2, updateStrategy={"type": "OnDelete"})
    nodes = [node("n1", "5"), node("n2", "3")]
    result = fit([small, deployment("large", pod_spec("3"))], nodes, "rollout")
    assert result.code == 1
    assert "orders tried" in result.finding("rollout-stuck")["message"]


def test_a_deadlock_that_rests_on_an_assumed_strategy_is_unknown():
    pods_only = [item for item in installed("3") if item["kind"] != "Deployment"]
    result = fit([], pods_only, "rollout")
    assert result.code == 3
    assert {"assumed-strategy", "unknown-strategy"} <= set(result.codes)


def test_a_long_upgrade_ends():
    many = controller("StatefulSet", "a", pod_spec("1m"), replicas=10**6)
    assert verdict([many], "cpu=400,memory=4Gi,pods=400000,count=3", "rollout") == "pass"


def test_an_add_on_on_one_node_is_stuck_on_its_gateway():
    result = kuberoom_json("fit", MANIFESTS / "telemetry.yaml", "--node", "cpu=8,memory=16Gi")
    stuck = [f for f in result.json["findings"] if f["code"] == "rollout-stuck"]
    assert [finding["subject"].rpartition("/")[2] for finding in stuck] == ["gateway"]
    assert "maxSurge: 0" in stuck[0]["remedy"]
    assert list(remedies(result, "rollout")["no-surge"]) == [stuck[0]["subject"]]
