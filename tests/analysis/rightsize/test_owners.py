import pytest

from kuberoom.analysis.rightsize.owners import Owners
from kuberoom.formats.settings import Settings
from kuberoom.load.release import load_release
from kuberoom.model.workload import WorkloadKey
from tests.support.objects import controller, cron_job, deployment, job, pod_spec, save

LONG, LONGER = "l" * 52, "m" * 60


@pytest.fixture
def workloads():
    objects = [
        *(deployment(name, pod_spec()) for name in ("api", "api-gateway", LONG, LONGER)),
        controller("DaemonSet", "api-db", pod_spec()),
        controller("StatefulSet", "api", pod_spec()),
        cron_job("api", pod_spec(), "@daily"),
        job("index", pod_spec()),
    ]
    return load_release(save("all.json", *objects), None, None, None, Settings()).workloads


@pytest.mark.parametrize(
    ("pod", "owner"),
    [
        ("api-5d8f7c9b64-x7k2p", "Deployment/api"),
        ("api-gateway-5d8f7c9b64-x7k2p", "Deployment/api-gateway"),
        ("api-db-x7k2p", "DaemonSet/api-db"),
        ("api-12", "StatefulSet/api"),
        ("api-29345678-x7k2p", "CronJob/api"),
        ("index-3-x7k2p", "Job/index"),
        (f"{LONG}-5d8f7x7k2p", f"Deployment/{LONG}"),
        (f"{LONGER[:58]}x7k2p", f"Deployment/{LONGER}"),
        ("api-worker-x7k2p", "DaemonSet/api-worker"),
        ("api-v2-5d8f7c9b64-x7k2p", "Deployment/api-v2"),
        ("api-debug", "Pod/api-debug"),
    ],
)
def test_a_pods_name_tells_its_workload(workloads, pod, owner):
    kind, name = owner.split("/")

    assert Owners(workloads, {}).of("default", pod) == (kind, "default", name)


def test_a_recorded_owner_beats_the_name(workloads):
    pod, owner = (WorkloadKey("Pod", "default", "api-1"), WorkloadKey("Cluster", "default", "pg"))

    assert Owners(workloads, {pod: owner}).of("default", "api-1") == owner
