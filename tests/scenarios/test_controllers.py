"""Autoscalers, and controllers that wait for a pod or a node."""

import pytest

from tests.scenarios.scenes import fit, paced, running, verdict
from tests.support.objects import (
    HOSTNAME,
    api_object,
    autoscaler,
    container,
    controller,
    deployment,
    job,
    node,
    owned_by,
    pod,
    pod_spec,
    quota,
)

CORE = pod_spec("1")
UNREACHABLE = [
    {"key": "node.kubernetes.io/unreachable", "effect": e} for e in ("NoSchedule", "NoExecute")
]


def cores(count):
    return f"cpu={count},memory=64Gi"


def keda(annotations=None, **spec):
    spec = {"scaleTargetRef": {"name": "a"}, **spec}
    named = {f"autoscaling.keda.sh/{key}": value for key, value in (annotations or {}).items()}
    return api_object(
        "keda.sh/v1alpha1", "ScaledObject", "a", None, {"annotations": named}, spec=spec
    )


@pytest.mark.parametrize(
    ("stated", "scaler", "at_rest", "at_most"),
    [
        (1, autoscaler("a", 3, 5), 3, 5),
        (9, autoscaler("a", 3, 5), 5, 5),
        (0, keda(minReplicaCount=2, maxReplicaCount=4), 2, 4),
        (1, keda({"paused-replicas": "5"}, maxReplicaCount=2), 5, 5),
        (3, keda({"paused": "true"}, minReplicaCount=4), 3, 3),
        (3, keda({"paused": "false"}, minReplicaCount=4, maxReplicaCount=6), 4, 6),
    ],
)
def test_an_autoscaler_overrules_the_stated_replicas(stated, scaler, at_rest, at_most):
    source = [deployment("a", CORE, replicas=stated), scaler]
    for scenario, pods in (("steady", at_rest), ("autoscale", at_most)):
        assert verdict(source, cores(pods), scenario) == "pass"
        assert verdict(source, cores(pods - 1), scenario) == "fail"


def test_the_minimum_applies_whichever_side_has_the_autoscaler():
    cluster = [node("n", "2"), *running("a", CORE, ["n"])]
    assert verdict([autoscaler("a", 3, 5)], cluster) == "fail"
    assert verdict([autoscaler("a", 2, 5)], cluster) == "pass"
    assert verdict([deployment("a", CORE, replicas=1)], [*cluster, autoscaler("a", 3, 5)]) == "fail"


def test_paused_replicas_must_be_a_number():
    result = fit([deployment("a", CORE), keda({"paused-replicas": "few"})], cores(1))
    assert result.code == 2
    assert "paused-replicas]: the value is not a number" in result.out + result.err


@pytest.mark.parametrize(
    ("spec", "warns"),
    [(pod_spec("5"), True), (pod_spec("1", nodeSelector={"a": "b"}), True), (pod_spec("4"), False)],
)
def test_a_workload_at_zero_is_held_against_empty_nodes(spec, warns):
    cluster = [node("n", "4"), *running("other", pod_spec("3"), ["n"])]
    result = fit([deployment("a", spec, replicas=0)], cluster)
    assert (result.code, "fits-no-node" in result.codes) == (0, warns)


def vpa(mode="Recreate", target=None, **policy):
    spec = {
        "targetRef": {"kind": "Deployment", "name": "a"},
        "updatePolicy": {"updateMode": mode},
        "resourcePolicy": {"containerPolicies": [{"containerName": "*", **policy}]},
    }
    advice = [{"containerName": "app", "target": {"cpu": target}}] if target else []
    status = {"recommendation": {"containerRecommendations": advice}}
    return api_object(
        "autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "a", spec=spec, status=status
    )


@pytest.mark.parametrize(
    ("scaler", "millicores"),
    [
        (vpa(minAllowed={"cpu": "3"}), 3000),
        (vpa("Initial", minAllowed={"cpu": "3"}), 3000),
        (vpa("Off", minAllowed={"cpu": "3"}), 1000),
        (vpa(minAllowed={"cpu": "3"}, containerName="other"), 1000),
        (vpa(minAllowed={"cpu": "3"}, controlledResources=["memory"]), 1000),
        (vpa(minAllowed={"cpu": "3"}, controlledValues="RequestsOnly"), 2000),
        (vpa(maxAllowed={"cpu": "500m"}), 1000),
        (vpa(target="6", maxAllowed={"cpu": "4"}), 4000),
        (vpa(target="250m"), 250),
    ],
)
def test_a_vertical_autoscaler_sets_the_requests_of_new_pods(scaler, millicores):
    source = [deployment("a", {"containers": [container("1", limits={"cpu": "2"})]})]
    assert fit([*source, scaler], cores(8)).json["requested"]["cpu"] == millicores
    assert fit(source, [node("n", "8"), scaler]).json["requested"]["cpu"] == millicores


@pytest.mark.parametrize(("limit", "expected"), [("6", "pass"), ("5", "fail")])
def test_a_vertical_autoscaler_keeps_the_ratio_of_the_limit(limit, expected):
    app = deployment("a", {"containers": [container("1", limits={"cpu": "2"})]})
    source = [app, vpa(minAllowed={"cpu": "3"}), quota({"limits.cpu": limit})]
    assert verdict(source, cores(8)) == expected


@pytest.mark.parametrize(("most", "warns"), [("9", True), ("8", False)])
def test_a_maximum_that_no_node_holds_is_warned_of(most, warns):
    result = fit([deployment("a", CORE), vpa(maxAllowed={"cpu": most})], cores(8))
    assert ("fits-no-node" in result.codes) == warns


def store(spec=CORE, replicas=2, **fields):
    return controller("StatefulSet", "db", spec, replicas=replicas, **fields)


def store_pod(ordinal, spec=CORE, **fields):
    return pod(
        f"db-{ordinal}", spec, labels={"app": "db"}, **owned_by("StatefulSet", "db"), **fields
    )


@pytest.mark.parametrize(
    ("waiting", "fields", "expected"),
    [
        ("64", {}, "fail"),
        ("2", {}, "pass"),
        ("64", {"podManagementPolicy": "Parallel"}, "pass"),
        ("64", {"replicas": 1}, "pass"),
    ],
)
def test_an_ordered_stateful_set_waits_for_its_pending_pod(waiting, fields, expected):
    pods = [store_pod(0, node="n"), store_pod(1, pod_spec(waiting), phase="Pending")]
    corrected = store(**fields)
    before = fit([corrected], [node("n"), store(pod_spec(waiting)), *pods])
    after = fit([], [node("n"), corrected, *pods])
    for result in (before, after):
        assert result.json["verdict"] == expected
        assert ("statefulset-blocked" in result.codes) == (expected == "fail")


@pytest.mark.parametrize(
    ("reason", "expected"), [("CrashLoopBackOff", "unknown"), ("ContainerCreating", "pass")]
)
def test_an_ordered_stateful_set_may_wait_for_a_crashing_pod(reason, expected):
    status = {
        "conditions": [{"type": "Ready", "status": "False"}],
        "containerStatuses": [{"name": "app", "state": {"waiting": {"reason": reason}}}],
    }
    cluster = [node("n"), store(), store_pod(0, node="n"), store_pod(1, node="n", status=status)]
    assert verdict([store()], cluster, "rollout") == expected


def dead(name):
    silent = {"conditions": [{"type": "Ready", "status": "Unknown"}]}
    return node(name, taints=UNREACHABLE, status=silent)


def test_a_stateful_set_does_not_replace_a_pod_on_a_dead_node():
    leaving = store_pod(1, node="gone", deletionTimestamp="2025-01-01T00:00:00Z")
    result = fit([store()], [node("n"), dead("gone"), store(), store_pod(0, node="n"), leaving])
    assert result.code == 1
    assert "db-1 is on gone" in result.finding("statefulset-blocked")["message"]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("v1.34.3", "fail"),
        ("v1.35.1", "pass"),
        ("v1.36.0", "fail"),
        ("v1.37.0", "pass"),
        ("", "unknown"),
    ],
)
def test_max_unavailable_of_a_stateful_set_depends_on_the_version(version, expected):
    """A new pod keeps away from the old ones, so fits only once both are gone."""
    old, new = pod_spec("2", "1Gi"), pod_spec("1", "1Gi", affinity=_apart("old"))
    pods = [store_pod(n, old, node="n") for n in range(2)]
    for one in pods:
        one["metadata"]["labels"] = {"app": "db", "age": "old"}
    cluster = [node("n", status={"nodeInfo": {"kubeletVersion": version}}), store(old), *pods]
    source = [store(new, updateStrategy={"rollingUpdate": {"maxUnavailable": 2}})]
    assert verdict(source, cluster, "rollout") == expected


def _apart(value, key="age"):
    return _rule("podAntiAffinity", key, value)


def _rule(sort, key, value):
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {key: value}}}
    return {sort: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


@pytest.mark.parametrize(
    ("tolerates", "nodes", "strategy", "expected"),
    [
        (True, ["a", "b", "gone"], {}, "fail"),
        (True, [], {}, "fail"),
        (True, ["a", "b", "gone"], paced(0, 2), "pass"),
        (True, ["a", "b", "gone"], paced(1, 0), "pass"),
        (False, ["a", "b", "gone"], {}, "fail"),
        (False, ["a", "b"], {}, "pass"),
    ],
)
def test_a_dead_node_uses_up_a_daemon_sets_allowance(tolerates, nodes, strategy, expected):
    spec = pod_spec("1", tolerations=[{"operator": "Exists"}] * tolerates)
    agent, *pods = running("agent", spec, nodes, "DaemonSet", updateStrategy=strategy)
    cluster = [node("a"), node("b"), dead("gone"), *([agent, *pods] if pods else [])]
    assert verdict([agent], cluster, "rollout") == expected


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("statefulset.kubernetes.io/pod-name", "db-1", "pass"),
        ("statefulset.kubernetes.io/pod-name", "db-2", "fail"),
        ("apps.kubernetes.io/pod-index", "0", "pass"),
    ],
)
def test_a_rule_may_select_one_pod_of_a_stateful_set(key, value, expected):
    backup = deployment("backup", pod_spec("1", affinity=_rule("podAffinity", key, value)))
    assert verdict([store(), backup], cores(8)) == expected


@pytest.mark.parametrize("key", ["job-name", "batch.kubernetes.io/job-name"])
def test_a_jobs_pods_keep_apart_by_its_name(key):
    source = [job("load", pod_spec("1", affinity=_apart("load", key)), parallelism=3)]
    assert verdict(source, f"{cores(8)},count=2", "jobs") == "fail"
    assert verdict(source, f"{cores(8)},count=3", "jobs") == "pass"
