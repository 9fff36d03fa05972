"""`fit --max-replicas`, on two nodes of 4 CPU of which one has 1 CPU taken."""

import pytest

from tests.support.command import kuberoom_json
from tests.support.objects import (
    autoscaler,
    controller,
    deployment,
    node,
    owned_by,
    pod,
    pod_spec,
    quota,
    save,
)
from tests.support.pools import members, node_pool

CLUSTER = [node("a"), node("b"), pod("db", pod_spec("1"), node="a", namespace="other")]
PORT = {"containers": [{"name": "a", "ports": [{"containerPort": 80, "hostPort": 80}]}]}
NO_GAP = {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}}
STEADY = ["--scenario", "steady"]


def most(source, cluster=CLUSTER, args=(), name="deploy/api"):
    given = [save("s.json", *source)] if source else []
    return kuberoom_json(
        "fit", *given, "--cluster", save("c.json", *cluster), "--max-replicas", name, *args
    )


@pytest.mark.parametrize(
    ("source", "args", "replicas", "scenario", "runs_out"),
    [
        ([deployment("api", pod_spec("1"))], [], 7, "steady", "CPU"),
        ([deployment("api", pod_spec("1"), replicas=50)], [], 7, "steady", "CPU"),
        ([deployment("api", pod_spec("1500m"))], STEADY, 4, "steady", "CPU"),
        ([deployment("api", pod_spec("5"))], [], 0, "steady", "CPU"),
        ([deployment("api", pod_spec("1", "6Gi"))], STEADY, 4, "steady", "memory"),
        ([deployment("api", pod_spec("1m"))], STEADY, 219, "steady", "pod slot"),
        ([deployment("api", PORT)], STEADY, 2, "steady", "host port"),
        ([deployment("api", pod_spec("1")), quota({"pods": "3"})], STEADY, 3, "steady", "quota"),
        ([deployment("api", pod_spec("1")), autoscaler("api", 2, 3)], [], 7, "steady", "CPU"),
        ([deployment("api", pod_spec("1"), strategy=NO_GAP)], [], 6, "rollout", "upgrade"),
        ([deployment("api", pod_spec("1", priority=-1))], STEADY, 7, "steady", "Pending"),
    ],
)
def test_the_most_replicas_and_what_runs_out(source, args, replicas, scenario, runs_out):
    found = most(source, args=args).json

    limit = found["replicaLimit"]
    assert (found["maxReplicas"], limit["scenario"], limit["verdict"]) == (
        replicas,
        scenario,
        "fail",
    )
    assert runs_out in limit["reason"]


@pytest.mark.parametrize("from_source", [True, False])
def test_the_replicas_that_run_are_among_the_most(from_source):
    api = deployment("api", pod_spec("1"))
    own = pod(
        "api-1", pod_spec("1"), node="b", labels={"app": "api"}, **owned_by("Deployment", "api")
    )

    result = most([api] * from_source, [*CLUSTER, api, own, autoscaler("api", 1, 2)])

    assert (result.code, result.json["maxReplicas"]) == (0, 7)


def test_a_pool_grows_to_its_ceiling():
    cluster = [*members("z"), node_pool(limits={"cpu": "12"})]

    assert most([deployment("api", pod_spec("1"))], cluster, STEADY).json["maxReplicas"] == 12


def test_what_cannot_be_judged_has_no_most():
    other = deployment("api", pod_spec("1", schedulerName="other"))

    assert most([other]).json["maxReplicas"] is None


def test_a_name_must_mean_one_workload_with_replicas():
    twins = [deployment("api", pod_spec("1"), namespace=name) for name in ("x", "y")]

    most(twins).assert_refused("Deployment/x/api and Deployment/y/api")
    most(twins, name="deploy/apj").assert_refused("did you mean")
    most([controller("DaemonSet", "d", pod_spec("1"))], name="ds/d").assert_refused("no replicas")
