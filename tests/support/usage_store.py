"""One Prometheus and one VictoriaMetrics for the tests of usage, with a namespace a case."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from tests.support.objects import GI, MI
from tests.support.prometheus import (
    CPU,
    DAY,
    HOUR,
    MEMORY,
    History,
    running_prometheus,
    running_victoria_metrics,
)

OLD, NEW = "5d8f7c9b64-bcdfg", "6c7d8b9f55-xzwvt"


@dataclass
class Store:
    url: str
    folder: Path
    end: int


def spike(usual, high, at):
    return lambda ages: np.where(ages == at, high, usual)


def wave(low, high):
    return lambda ages: low + (high - low) * (ages * 7919 // 300 % 101) / 100


def add_cases(history):
    run = history.container
    run("known", f"api-{NEW}", 0.258, 956 * MI)
    run("known", f"web-{NEW}", 0.134, 100 * MI)
    run("known", "db-0", 0.133, 100 * MI)
    run("restart", f"api-{NEW}", 0.1, 500 * MI, until=DAY - HOUR, id="/dead")
    run("restart", f"api-{NEW}", 0.1, 200 * MI, since=DAY, id="/alive")
    for job in ("kubelet", "cadvisor"):
        run("twice", f"api-{NEW}", 0.25, 300 * MI, job=job)
        for parent in ("", "POD"):
            run("twice", f"api-{NEW}", 0.9, 900 * MI, name=parent, job=job)
    run("rollout", f"api-{OLD}", 0.1, spike(400 * MI, 900 * MI, 4 * DAY), until=3 * DAY)
    run("rollout", f"api-{NEW}", 0.1, 300 * MI, since=3 * DAY)
    run("rollout", "api-6c7d8b9f55-qqqqq", 0.12, 300 * MI, since=3 * DAY)
    run("rollout", "api-6c7d8b9f55-brief", 3, 300 * MI, since=HOUR)
    run("rollout", f"api-gateway-{OLD}", 2, 2 * GI)
    run("spike", f"api-{NEW}", 0.2, spike(450 * MI, 1024 * MI, 2 * DAY + 420), interval=60)
    run("spike", f"late-{NEW}", 0.2, spike(450 * MI, 1024 * MI, 0))
    run("long", f"api-{NEW}", wave(0.1, 0.5), wave(200 * MI, 400 * MI), since=14 * DAY, interval=60)
    run("long", f"web-{NEW}", wave(0.2, 0.9), wave(100 * MI, 200 * MI), since=14 * DAY, interval=60)
    run("mesh", f"api-{NEW}", 0.8, 9 * GI / 1.15, throttled=0.4)
    run("mesh", f"api-{NEW}", 0.04, 200 * MI, name="proxy", throttled=0.01)
    run("thin", f"api-{NEW}", 0.3, 300 * MI, since=HOUR)
    run("recreated", "db-0", 0.1, 100 * MI, since=DAY, until=HOUR, id="/kubepods/pod1/a")
    run("recreated", "db-0", 0.1, 100 * MI, since=HOUR, id="/kubepods/pod2/b")
    run("recreated", "db-0", 0.1, 100 * MI, since=DAY, id="")
    for letter in "bcd":
        run("young", f"api-6c7d8b9f55-{letter * 5}", 0.1, 100 * MI, since=2 * HOUR - 300)
    run("thin", f"web-{NEW}", None, 300 * MI)
    for day in range(1, 7):
        span = {"since": day * DAY + 180, "until": day * DAY, "interval": 30}
        run("cron", f"report-2934567{day}-bcdfg", 1, 300 * MI, **span)
    run("cron", f"web-{NEW}", 0.1, 100 * MI, since=DAY, interval=30)
    for number in range(60):
        run("many", f"service{number}-{NEW}", 0.1, 100 * MI, since=DAY // 8)


def add_kube_state_metrics(history):
    def owns(metric, label, name, kind, owner):
        labels = {"namespace": "ksm", label: name, "owner_kind": kind, "owner_name": owner}
        history.gauge(metric, labels, 1)

    history.container("ksm", "odd.name+1", 0.5, 700 * MI, until=DAY)
    history.container("ksm", f"api-{NEW}", 0.1, 100 * MI, since=DAY)
    owns("kube_pod_owner", "pod", "odd.name+1", "ReplicaSet", "older")
    owns("kube_replicaset_owner", "replicaset", "older", "Deployment", "api")
    status = {"namespace": "ksm", "pod": "odd.name+1", "container": "app"}
    history.gauge(
        "kube_pod_container_status_restarts_total", status, lambda a: 5 + 3 * (a < 2 * DAY)
    )
    reason = {**status, "reason": "OOMKilled"}
    history.gauge("kube_pod_container_status_last_terminated_reason", reason, 1, until=DAY)
    history.container("sidecar", f"api-{OLD}", 0.1, 100 * MI, name="proxy", until=DAY)
    status = {"namespace": "sidecar", "pod": f"api-{OLD}", "container": "proxy"}
    prefix, killed = "kube_pod_init_container_status", {**status, "reason": "OOMKilled"}
    history.gauge(f"{prefix}_restarts_total", status, lambda a: 2 * (a < 2 * DAY), until=DAY)
    history.gauge(f"{prefix}_last_terminated_reason", killed, 1, since=2 * DAY, until=DAY)
    for cluster in ("east", "west"):
        history.gauge("up", {"cluster": cluster}, 1, since=HOUR)


def add_node(history):
    def pods_memory(ages):
        return np.where(ages == DAY, 9 * GI, 3 * GI)

    for cgroup, cpu, memory in (("/", 1.25, 4 * GI), ("/kubepods.slice", 1, pods_memory)):
        history.counter(CPU, {"node": "one", "id": cgroup}, cpu)
        history.gauge(MEMORY, {"node": "one", "id": cgroup}, memory)


def every_case():
    history = History()
    for add in (add_cases, add_kube_state_metrics, add_node):
        add(history)
    return history


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    history = every_case()
    folder = history.backfill(tmp_path_factory.mktemp("prometheus"))
    with running_prometheus(folder, prefix="/prometheus") as url:
        yield Store(url, folder, history.end)


@pytest.fixture(scope="session")
def victoria_metrics(tmp_path_factory):
    history, folder = every_case(), tmp_path_factory.mktemp("victoria-metrics")
    # It shows no sample until that is 30 seconds old.
    history.end -= 30
    with running_victoria_metrics(history, folder, prefix="/prometheus") as url:
        yield Store(url, folder, history.end)


@pytest.fixture(params=["store", "victoria_metrics"], ids=["Prometheus", "VictoriaMetrics"])
def each_store(request):
    return request.getfixturevalue(request.param)
