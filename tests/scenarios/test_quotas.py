import pytest

from tests.scenarios.scenes import fit, paced, running, verdict
from tests.support.objects import api_object, autoscaler, deployment, node, pod, pod_spec, quota
from tests.support.storage import claim, database, storage_class

NODE = node("n", "64", "64Gi")
SPEC = pod_spec("1")
APP = deployment("app", SPEC)
INSTALLED = running("app", SPEC, ["n"])
FAST = "fast.storageclass.storage.k8s.io"


def limit(term, hard, used=None, **fields):
    found = quota({term: hard}, **fields)
    return found if used is None else found | {"status": {"used": {term: used}}}


def service(kind, ports=2, **fields):
    spec = {"type": kind, "ports": [{"port": 80 + n} for n in range(ports)], **fields}
    return api_object("v1", "Service", "front", spec=spec)


def secret(name, **metadata):
    return api_object("v1", "Secret", name, None, metadata)


CASES = {
    "storage to the byte": ([database(3, "2Gi")], [limit("requests.storage", "6Gi")], "pass"),
    "storage of each ordinal": ([database(4, "2Gi")], [limit("requests.storage", "6Gi")], "fail"),
    "a claim that exists is charged once": (
        [database(2, "3Gi")],
        [limit("requests.storage", "6Gi", "3Gi"), claim("data-db-0", "3Gi")],
        "pass",
    ),
    "with no status, the claims are summed": (
        [APP, claim("new", "4Gi")],
        [limit("requests.storage", "6Gi"), claim("old", "3Gi")],
        "fail",
    ),
    "a claim grows within the quota": (
        [APP, claim("data", "6Gi")],
        [limit("requests.storage", "6Gi", "3Gi"), claim("data", "3Gi")],
        "pass",
    ),
    "a claim grows past it": (
        [APP, claim("data", "7Gi")],
        [limit("requests.storage", "6Gi", "3Gi"), claim("data", "3Gi")],
        "fail",
    ),
    "claims and templates together": (
        [database(2), claim("x")],
        [limit("persistentvolumeclaims", "2")],
        "fail",
    ),
    "a class's storage": ([database(2)], [limit(f"{FAST}/requests.storage", "1Gi")], "fail"),
    "another class's": (
        [database(2, "1Gi", "x")],
        [limit(f"{FAST}/requests.storage", "0")],
        "pass",
    ),
    "the default class's claims": (
        [database(1, "1Gi", None)],
        [limit(f"{FAST}/persistentvolumeclaims", "0"), storage_class(default=True)],
        "fail",
    ),
    "node ports": ([APP, service("NodePort")], [limit("services.nodeports", "1")], "fail"),
    "a load balancer without node ports": (
        [APP, service("LoadBalancer", allocateLoadBalancerNodePorts=False)],
        [limit("services.nodeports", "0")],
        "pass",
    ),
    "a Service that exists": (
        [APP, service("LoadBalancer")],
        [limit("services.loadbalancers", "1", "1"), service("LoadBalancer")],
        "pass",
    ),
    "a Service that changes its type": (
        [APP, service("LoadBalancer")],
        [limit("services.loadbalancers", "1", "1"), service("ClusterIP"), *INSTALLED],
        "fail",
    ),
    "Deployments": ([APP], [limit("count/deployments.apps", "2", "2")], "fail"),
    "a Deployment's ReplicaSet": ([APP], [limit("count/replicasets.apps", "2", "2")], "fail"),
    "an install's Secrets": ([APP, secret("a")], [limit("secrets", "2", "2")], "fail"),
    "more Secrets than an upgrade can have had": (
        [APP, *map(secret, "abc")],
        [limit("count/secrets", "2", "2"), *INSTALLED],
        "fail",
    ),
    "a test's Secret": (
        [APP, secret("a", annotations={"helm.sh/hook": "test"})],
        [limit("secrets", "0")],
        "pass",
    ),
    "a custom resource": (
        [APP, api_object("example.com/v1", "Policy", "p")],
        [limit("count/policies.example.com", "0")],
        "fail",
    ),
    "a quota that others have overrun": ([APP], [limit("secrets", "1", "5")], "pass"),
}


@pytest.mark.parametrize("name", CASES)
def test_quotas_count_storage_and_objects(name):
    source, objects, expected = CASES[name]
    assert verdict(source, [NODE, *objects]) == expected


def test_an_upgrade_may_already_have_its_secrets():
    result = fit([APP, secret("a")], [NODE, limit("secrets", "2", "2"), *INSTALLED])
    assert result.code == 0
    assert any("adds objects that ResourceQuota/" in text for text in result.json["notChecked"])


@pytest.mark.parametrize(("hard", "expected"), [("1", "fail"), ("2", "pass")])
def test_an_upgrade_needs_one_more_replica_set(hard, expected):
    cluster = [NODE, limit("count/replicasets.apps", hard, "1"), *INSTALLED]
    assert verdict([APP], cluster, "rollout") == expected


def test_scaling_out_makes_claims():
    source = [database(), autoscaler("db", 1, 3, kind="StatefulSet")]
    assert verdict(source, [NODE, limit("requests.storage", "2Gi")], "autoscale") == "fail"


@pytest.mark.parametrize(("hard", "expected"), [("3", "pass"), ("2", "fail")])
def test_a_dumps_pods_as_source_are_charged_once(hard, expected):
    source = [*running("app", SPEC, ["old"] * 3), limit("requests.cpu", hard, "3")]
    assert verdict(source, "cpu=8,memory=8Gi") == expected


def slowness(result):
    assert result.code == 0
    return [f["message"] for f in result.json["findings"] if f["code"] == "rollout-slow"]


@pytest.mark.parametrize(
    ("grace", "hard", "said"), [(600, "5", ["3 times, so up to 30"]), (30, "5", []), (600, "8", [])]
)
def test_a_long_grace_period_holds_the_quota(grace, hard, said):
    """With room for one more pod, the other three each wait for an old one to exit."""
    spec = pod_spec("1", terminationGracePeriodSeconds=grace)
    source = [deployment("app", spec, replicas=4, strategy=paced(1, 0))]
    messages = slowness(fit(source, [NODE, limit("pods", hard)], "rollout"))
    assert len(messages) == len(said)
    assert all(part in message for part, message in zip(said, messages, strict=True))


def test_a_pod_that_is_terminating_now_slows_an_upgrade_and_does_not_stop_it():
    leaving = pod("old", SPEC, node="n", deletionTimestamp="2026-01-01T00:00:00Z")
    (message,) = slowness(fit([APP], [NODE, limit("pods", "2", "2"), *INSTALLED, leaving]))
    assert "wait for terminating ones" in message


def test_a_pod_that_the_quota_no_longer_counts_gives_nothing_back():
    leaving = pod("old", SPEC, node="n", deletionTimestamp="2026-01-01T00:00:00Z")
    assert verdict([APP], [NODE, limit("pods", "1", "1"), *INSTALLED, leaving], "rollout") == "fail"


def test_each_pool_has_its_own_shortfall():
    """The pools lack 2 and 1 CPUs, and the spare room of a third is no help to them."""
    pools = [node(name, cpu, labels={"pool": name}) for name, cpu in zip("abc", "449", strict=True)]
    source = [
        deployment(name, pod_spec("1", nodeSelector={"pool": name}), replicas=count)
        for name, count in zip("abc", (6, 5, 7), strict=True)
    ]
    shortfalls = fit(source, pools, "steady").json["scenarios"]["steady"]["shortfalls"]
    assert [(s["free"], s["short"]) for s in shortfalls] == [(4000, 2000), (4000, 1000)]
