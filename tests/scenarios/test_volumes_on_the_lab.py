"""Each verdict is asked of a live cluster, and then held against what that cluster does."""

import json

import pytest

from tests.support.objects import api_object, deployment, pod_spec, quota, save
from tests.support.storage import claim, database, storage_class, volume

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def lab(control_plane):
    for name in "ab":
        control_plane.add_node(name, {"cpu": "8", "memory": "16Gi"})
    return control_plane


def steady(lab, namespace, *objects):
    done = lab.kuberoom("fit", save("s.json", *objects), "-n", namespace, "-o", "json")
    return json.loads(done.stdout)["scenarios"]["steady"]


def test_the_scheduler_places_as_many_pods_as_there_are_suitable_volumes(lab):
    lab.add_namespace("local")
    sizes = {"small": ("1Gi", "a"), "large": ("5Gi", "a"), "other": ("5Gi", "b")}
    disks = [volume(n, size, on=at, local={"path": "/mnt"}) for n, (size, at) in sizes.items()]
    lab.apply(storage_class(provisioner="kubernetes.io/no-provisioner"), *disks)
    wanted = database(3, "2Gi", namespace="local", podManagementPolicy="Parallel")

    (short,) = steady(lab, "local", wanted)["shortfalls"]
    lab.apply(wanted)

    def outcomes():
        pods = lab.get("pods", "-n=local")["items"]
        conditions = (c for pod in pods for c in pod["status"].get("conditions", ()))
        return sorted(c["status"] for c in conditions if c["type"] == "PodScheduled")

    lab.wait_for("two pods of three to be placed", lambda: outcomes() == ["False", "True", "True"])
    assert (short["needed"], short["free"]) == (3, 2)


PORTS = [{"name": "http", "port": 80}, {"name": "https", "port": 443}]
BALANCER = api_object("v1", "Service", "front", spec={"type": "LoadBalancer", "ports": PORTS})


@pytest.mark.parametrize(
    ("namespace", "term", "hard", "item"),
    [
        ("ports-over", "services.nodeports", "1", BALANCER),
        ("ports-within", "services.nodeports", "2", BALANCER),
        (
            "class-over",
            "x.storageclass.storage.k8s.io/requests.storage",
            "1Gi",
            claim("c", "2Gi", "x"),
        ),
        (
            "class-other",
            "y.storageclass.storage.k8s.io/requests.storage",
            "0",
            claim("c", "2Gi", "x"),
        ),
    ],
)
def test_a_quota_refuses_what_the_api_server_refuses(lab, namespace, term, hard, item):
    lab.add_namespace(namespace)
    lab.apply(quota({term: hard}, namespace=namespace))
    lab.wait_for("the quota", lambda: lab.get("quota/quota", "-n", namespace)["status"].get("used"))

    predicted = steady(lab, namespace, item, deployment("app", pod_spec("100m")))["verdict"]
    created = lab.kubectl("create", "-n", namespace, "-f-", input=json.dumps(item), check=False)

    assert predicted == ("fail" if "exceeded quota" in created.stderr else "pass")
    assert (created.returncode != 0) == namespace.endswith("over")
