"""The policy `packed`, and the backtest's figures for nodes. Amounts are millicores and Mi."""

import numpy as np
import pytest

from kuberoom.analysis.rightsize.node_replay import use_of_replicas
from kuberoom.analysis.rightsize.statistics import Samples, Trace
from kuberoom.model.workload import WorkloadKey
from tests.support.command import kuberoom_json
from tests.support.objects import (
    GI,
    autoscaler,
    container,
    cron_job,
    deployment,
    node,
    owned_by,
    pod,
    pod_spec,
    save,
)
from tests.support.usage import advice, backtest, proposed, size, usage_csv

PACKED = "--policy", "packed"
WEEK = 7 * 288


def bursts(usual, high, *rows):
    return lambda row: high if row in rows else usual


def packed(*objects, peak=2000, flags=(), settings=""):
    series = {"api": (400, bursts(1000, peak, 100))}
    return size(series, *objects, flags=(*PACKED, *flags), settings=settings)


def api(**fields):
    return deployment("api", pod_spec("1", "1500Mi"), **fields)


def test_memory_follows_the_p99_and_cpu_the_default_and_the_risk_is_named():
    run = packed(api())

    # 1.15 x 1000Mi, rounded up to a multiple of 16Mi.
    assert proposed(run, "api") == (440, 1152)
    assert "evicts" in run.finding("eviction-risk")["message"]


@pytest.mark.parametrize("command", [["budget"], ["plan", "--rightsized", "--scenario", "steady"]])
def test_an_answer_that_builds_on_it_names_the_risk_too(command):
    running = pod("api-1", pod_spec("1", "1500Mi"), node="big", **owned_by("Deployment", "api"))
    packed(api(), running, settings='[rightsize]\npolicy = "packed"\n')

    run = kuberoom_json(*command, "--cluster", "cluster.json", "--usage", "usage.csv")

    assert "eviction-risk" in run.codes


def test_a_request_that_covers_the_peak_is_no_risk():
    assert "eviction-risk" not in packed(api(), peak=1100).codes


@pytest.mark.parametrize(
    ("objects", "below_peak"),
    [([api()], 4096), ([api(replicas=4)], 1024), ([api(), autoscaler("api", 1, 8)], 512)],
)
def test_all_replicas_together_leave_at_most_4gi_of_their_peak_unreserved(objects, below_peak):
    assert proposed(packed(*objects, peak=8000), "api")[1] == 8000 - below_peak


def test_that_amount_is_a_setting():
    settings = '[rightsize.policies.packed.memory]\nmost_below_peak = "0"\n'

    assert proposed(packed(api(), settings=settings), "api")[1] == 2000


def oom_killed():
    ended = {"terminated": {"reason": "OOMKilled"}}
    status = {"containerStatuses": [{"name": "app", "restartCount": 1, "lastState": ended}]}
    owner = owned_by("Deployment", "api")
    return api(), pod("api-1", pod_spec("1", "1500Mi"), node="big", status=status, **owner)


def labelled(**labels):
    workload = api()
    workload["metadata"]["labels"] = labels
    return [workload]


GUARANTEED = {"containers": [container("1", "4Gi", limits={"cpu": "1", "memory": "4Gi"})]}
PROTECTED = {
    "OOM-killed": oom_killed(),
    "database": labelled(**{"app.kubernetes.io/name": "postgresql"}),
    "critical": labelled(tier="control-plane"),
    "is critical": [deployment("api", pod_spec("1", priorityClassName="system-cluster-critical"))],
    "Guaranteed": [deployment("api", GUARANTEED)],
    "jobs": [cron_job("api", pod_spec("1"), "@daily")],
}


@pytest.mark.parametrize("reason", PROTECTED)
def test_pods_that_must_not_be_evicted_stay_on_the_default(reason):
    run = packed(*PROTECTED[reason])

    assert proposed(run, "api")[1] == 2304
    assert reason in advice(run, "api")["notes"][0]
    assert "eviction-risk" not in run.codes


def test_a_limit_stays_and_a_new_one_rests_on_the_peak():
    limited = {"containers": [container("1", "1500Mi", limits={"memory": "8Gi"})]}

    (patch,) = packed(deployment("api", limited)).json["patches"]
    new = advice(packed(api(), flags=["--memory-limits"]), "api")["memoryLimit"]

    assert ("limits" in str(patch["patch"]), new) == (False, 4000 * 2**20)


def four_that_burst():
    """Each bursts alone in the first week, and all of them in one step of the second."""
    series = {f"s{n}": (100, bursts(1000, 3000, n, WEEK + 9)) for n in range(4)}
    return usage_csv(series, days=14)


def test_nodes_are_counted_and_replayed_on_the_size_that_holds_most_of_the_cluster():
    nodes = node("a", "4", "8Gi"), node("b", "4", "8Gi"), node("c", "4", "12Gi")

    result, scores = backtest(four_that_burst(), "--cluster", save("cluster.json", *nodes))

    # Two of 3450Mi fit a node, and all four of 1152Mi, which then use 12000Mi at once.
    assert (result["node"], result["nodeBasis"]) == ({"cpu": 4000, "memory": 8 * GI}, "declared")
    assert (scores["krr"]["nodes"], scores["krr"]["nodeMemoryTimeOver"]) == (2, 0)
    assert (scores["packed"]["nodes"], scores["packed"]["nodeCpuTimeOver"]) == (1, 0)
    assert scores["packed"]["nodeMemoryTimeOver"] == pytest.approx(1 / WEEK, abs=1e-6)


def test_cpu_can_decide_the_nodes():
    _, scores = backtest(four_that_burst(), "--node", "cpu=150m,memory=64Gi")

    assert scores["packed"]["nodes"] == 4


def test_the_nodes_of_packed_are_those_after_its_guards():
    databases = [deployment(f"s{n}", GUARANTEED) for n in range(4)]
    cluster = save("cluster.json", node("a", "4", "8Gi"), *databases)

    assert backtest(four_that_burst(), "--cluster", cluster)[1]["packed"]["nodes"] == 2


def test_a_pod_and_its_successor_are_one_replica():
    def pod_using(amount, first, last):
        times = 300.0 * np.arange(first, last)
        return Samples(times, np.full(len(times), float(amount)))

    pods = [pod_using(5, 0, 100), pod_using(7, 0, 51), pod_using(3, 50, 100)]

    use = use_of_replicas(Trace(WorkloadKey("Deployment", "a", "b"), "app", pods, pods), 0, 30_000)

    # In the one step of overlap, all three count.
    assert use[:, 1, [0, 50, 99]].tolist() == [[7, 7, 5], [5, 5 + 3, 3]]
