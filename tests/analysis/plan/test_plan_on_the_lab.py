"""A plan's nodes on a real control plane."""

from pathlib import Path

import pytest

from kuberoom import plan_pools
from tests.support.objects import save
from tests.support.planning import service

pytestmark = pytest.mark.cluster

PRICES = Path(__file__).parents[3] / "examples" / "plan" / "prices.csv"


def test_every_pod_is_bound_also_after_a_drain(start_lab):
    # No kubelet is there to confirm that a pod has stopped.
    at_once = {"terminationGracePeriodSeconds": 0}
    workloads = [
        service("web", 12, "500m", "1Gi", **at_once),
        service("api", 4, "1500m", "2Gi", **at_once),
        service("cache", 3, "250m", "3Gi", apart=True, **at_once),
    ]
    plan = plan_pools(save("source.json", *workloads), prices=PRICES, scenarios=["drain"])
    lab = start_lab()
    for pool in plan.pools:
        size = {name: str(amount) for name, amount in pool.allocatable.items()}
        for number in range(pool.count):
            lab.add_node(f"{pool.name}-{number}", size | {"cpu": f"{size['cpu']}m"})
    lab.add_namespace("shop")
    lab.apply(*(one | {"metadata": one["metadata"] | {"namespace": "shop"}} for one in workloads))

    def hosts():
        pods = lab.get("pods", "-n", "shop")["items"]
        staying = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
        return [pod["spec"]["nodeName"] for pod in staying if "nodeName" in pod["spec"]]

    lab.wait_for("every pod to be bound", lambda: len(hosts()) == 19)
    before = hosts()
    fullest = max(before, key=before.count)
    lab.kubectl("drain", fullest, "--timeout=60s")
    lab.wait_for("the evicted pods to be bound", lambda: len(hosts()) == 19)

    assert plan.verdict == "pass"
    assert fullest not in hosts()
