"""pdb-observed.csv has what a real 1.34.3 control plane made of 27 disruption budgets."""

import csv
import json
from pathlib import Path

import pytest

from kuberoom.kube.rules.disruption import eviction_reply
from kuberoom.simulator.state.disruption import Budgets, readiness
from tests.scenarios.scenes import fit, running
from tests.simulator.scenes import simulate
from tests.support.objects import disruption_budget, job, node, owned_by, pod, pod_spec

with (Path(__file__).parent / "pdb-observed.csv").open() as file:
    ROWS = list(csv.DictReader(file))
each_row = pytest.mark.parametrize("row", ROWS, ids=[row["case"] for row in ROWS])
KINDS = {"statefulset": "StatefulSet", "daemonset": "DaemonSet"}


def cluster(row):
    """The pod to evict is alone on node a. A Pending one has a node too, and has not started."""
    owner, replicas, spec = row["owner"], int(row["replicas"]), pod_spec("100m")
    labels, places = {"app": "web"}, ["b"] * replicas
    if owner == "bare":
        owners, pods = [], [pod(f"web-{n}", spec, labels=labels) for n in range(replicas)]
    elif owner == "job":
        owners = [job("web", spec, parallelism=replicas)]
        owned = owned_by("Job", "web")
        pods = [pod(f"web-{n}", spec, labels=labels, **owned) for n in range(replicas)]
    else:
        first, *pods = running("web", spec, places, KINDS.get(owner, "Deployment"))
        owners = [first]
    if owner == "mixed":
        pods += [pod(f"bare-{n}", spec, labels=labels) for n in range(2)]
    ready, pending = int(row["ready_pods"]), int(row["pending_pods"])
    states = ["ready"] * ready + ["pending"] * pending + ["unready"] * (len(pods) - ready - pending)
    for number, (one, state) in enumerate(zip(pods, states, strict=True)):
        one["spec"]["nodeName"] = "a" if number == states.index(row["evicted_pod"]) else "b"
        condition = {"type": "Ready", "status": str(state == "ready")}
        phase = "Pending" if state == "pending" else "Running"
        one["status"] = {"phase": phase, "conditions": [condition]}
    stated = enumerate(json.loads(row["budgets"]))
    budgets = [disruption_budget("web", name=f"b{n}", **spec) for n, spec in stated]
    return [node("a"), node("b"), *owners, *pods, *budgets]


@each_row
def test_a_budgets_status_and_the_reply_to_an_eviction_are_the_real_ones(row):
    _, simulation = simulate(*cluster(row))
    state, budgets = simulation.setup.state, Budgets(simulation.setup)
    (evicted,) = state.pods_on(0)

    status = budgets.status(state, simulation.setup.policies.disruption_budgets[0])
    covering = [(budget, budgets.status(state, budget)) for budget in budgets.of(evicted)]

    columns = "expected_pods", "desired_healthy", "current_healthy", "disruptions_allowed"
    assert [status.expected, status.desired, status.healthy, status.allowed] == [
        int(row[column]) for column in columns
    ]
    assert status.sync_failed == (row["reason"] == "SyncFailed")
    assert eviction_reply(readiness(state, evicted, 0), covering) == int(row["http_status"])


@each_row
def test_the_node_of_that_pod_can_be_drained_if_its_eviction_was_granted(row):
    is_drained = row["http_status"] == "201" or row["owner"] == "daemonset"  # which a drain leaves

    result = fit([], cluster(row), flags=["--drain", "a"])

    assert result.json["scenarios"]["drain"]["nodes"] == {"a": "pass" if is_drained else "fail"}
