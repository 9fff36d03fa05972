"""A plan's nodes on a real control plane."""

import pytest

from kuberoom import plan_pools
from tests.support.objects import save
from tests.support.paths import EXAMPLES
from tests.support.planning import service

pytestmark = pytest.mark.cluster

PRICES = EXAMPLES / "plan" / "prices.csv"


def with_nodes_of(plan, lab):
    for pool in plan.pools:
        size = {name: str(amount) for name, amount in pool.allocatable.items()}
        taints = [dict(zip(("key", "effect"), one.split(":"), strict=True)) for one in pool.taints]
        for number in range(pool.count):
            lab.add_node(f"{pool.name}-{number}", size | {"cpu": f"{size['cpu']}m"}, taints=taints)
    lab.add_namespace("shop")
    return lab


def install(lab, *workloads):
    lab.apply(*(one | {"metadata": one["metadata"] | {"namespace": "shop"}} for one in workloads))


def hosts(lab):
    pods = lab.get("pods", "-n", "shop")["items"]
    staying = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    return [pod["spec"]["nodeName"] for pod in staying if "nodeName" in pod["spec"]]


def test_every_pod_is_bound_also_after_a_drain(start_lab):
    # No kubelet is there to confirm that a pod has stopped.
    at_once = {"terminationGracePeriodSeconds": 0}
    workloads = [
        service("web", 12, "500m", "1Gi", **at_once),
        service("api", 4, "1500m", "2Gi", **at_once),
        service("cache", 3, "250m", "3Gi", apart=True, **at_once),
    ]
    plan = plan_pools(save("source.json", *workloads), prices=PRICES, scenarios=["drain"])
    lab = with_nodes_of(plan, start_lab())
    install(lab, *workloads)
    lab.wait_for("every pod to be bound", lambda: len(hosts(lab)) == 19)
    before = hosts(lab)
    fullest = max(before, key=before.count)
    lab.kubectl("drain", fullest, "--timeout=60s")
    lab.wait_for("the evicted pods to be bound", lambda: len(hosts(lab)) == 19)

    assert plan.verdict == "pass"
    assert fullest not in hosts(lab)


def test_small_pods_keep_off_a_tainted_pool_so_that_a_late_large_pod_is_bound(start_lab):
    small, huge = service("small", 12, "1", "1Gi"), service("huge", 1, "7", "1Gi")
    plan = plan_pools(
        save("source.json", small, huge),
        prices=PRICES,
        scenarios=["steady"],
        min_size="cpu=8",
        max_size="cpu=8",
        allow=["taint"],
    )
    lab = with_nodes_of(plan, start_lab())
    install(lab, small)
    lab.wait_for("the small pods to be bound", lambda: len(hosts(lab)) == 12)
    install(lab, huge)
    lab.wait_for("the large pod to be bound", lambda: len(hosts(lab)) == 13)

    assert sum(pool.count for pool in plan.pools) == 3
    assert sum("overflow" in host for host in hosts(lab)) == 1
