import pytest

from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings
from kuberoom.kube.rules.rollout import pace
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.load.cluster import load_cluster
from kuberoom.load.inputs import Cluster
from tests.scenarios.scenes import paced
from tests.support.objects import (
    container,
    controller,
    deployment,
    job,
    owned_by,
    pod,
    pod_spec,
    save,
)


def workloads(*objects):
    snapshot = load_cluster(Cluster(paths=[save("c.json", *objects)]), settings=Settings())
    return {str(workload): workload for workload in snapshot.workloads}


def owned_pods(kind, owner, count, spec=None, **metadata):
    spec = spec or pod_spec("1")
    names = (f"{owner}-{n}" for n in range(count))
    return [pod(name, spec, node="n", **owned_by(kind, owner), **metadata) for name in names]


def test_pods_are_grouped_under_an_owner_of_any_kind():
    found = workloads(*owned_pods("Cluster", "pg", 3), pod("loner", pod_spec(), node="n"))
    counts = {name: workload.replicas for name, workload in found.items()}
    assert counts == {"Cluster/default/pg": 3, "Pod/default/loner": 1}


def test_a_deployment_is_one_workload_with_its_replica_sets_and_pods():
    generation = controller(
        "ReplicaSet", "web-1", pod_spec(), metadata=owned_by("Deployment", "web")
    )
    found = workloads(
        deployment("web", pod_spec("1"), replicas=2),
        generation,
        *owned_pods("ReplicaSet", "web-1", 2),
    )
    assert {name: len(w.pods) for name, w in found.items()} == {"Deployment/default/web": 2}


def test_a_missing_replica_set_is_bridged_by_the_template_hash():
    pods = owned_pods("ReplicaSet", "api-gateway-5d8f", 1, labels={"pod-template-hash": "5d8f"})
    assert list(workloads(*pods)) == ["Deployment/default/api-gateway"]


def test_an_operators_only_controller_takes_its_name():
    owner = owned_by("Prometheus", "main")
    found = workloads(controller("StatefulSet", "prometheus-main", pod_spec(), metadata=owner))
    assert found["Prometheus/default/main"].alias.name == "prometheus-main"


def test_an_injected_sidecar_is_part_of_the_next_pod():
    meshed = {"containers": [container("1"), container("100m", name="proxy")]}
    found = workloads(
        controller("StatefulSet", "db", pod_spec("1")), *owned_pods("StatefulSet", "db", 1, meshed)
    )
    assert found["StatefulSet/default/db"].pod.requests.cpu == 1100


@pytest.mark.parametrize(
    ("fields", "running"),
    [
        ({}, 1),
        ({"parallelism": 5}, 5),
        ({"parallelism": 5, "completions": 3}, 3),
        ({"parallelism": 5, "completions": 6, "status": {"succeeded": 4}}, 2),
        ({"parallelism": 5, "suspend": True}, 0),
        ({"status": {"conditions": [{"type": "Failed", "status": "True"}]}}, 0),
    ],
)
def test_pods_that_a_job_runs_at_once(fields, running):
    assert workloads(job("j", pod_spec(), **fields))["Job/default/j"].replicas == running


@pytest.mark.parametrize(
    ("kind", "fields", "replicas", "expected"),
    [
        ("Deployment", {}, 1, (1, 0)),
        ("Deployment", {}, 3, (1, 0)),
        ("Deployment", {}, 10, (3, 2)),
        ("Deployment", {}, 0, (0, 0)),
        ("Deployment", {"strategy": paced(0, "10%")}, 3, (0, 1)),
        ("Deployment", {"strategy": paced(9, 0)}, 2, (2, 0)),
        ("Deployment", {"strategy": {"type": "Recreate"}}, 3, (0, 3)),
        ("StatefulSet", {}, 5, (0, 1)),
        ("DaemonSet", {}, 5, (0, 1)),
        ("DaemonSet", {"updateStrategy": paced(0, "30%")}, 5, (0, 2)),
        ("DaemonSet", {"updateStrategy": paced("30%", 0)}, 5, (2, 0)),
    ],
)
def test_surge_and_unavailable(kind, fields, replicas, expected):
    (workload,) = workloads(controller(kind, "a", pod_spec(), **fields)).values()
    assert pace(workload, replicas) == expected


@pytest.mark.parametrize(
    ("selector", "matched"),
    [
        ("tier=web", True),
        ("tier==web,cores>4", True),
        ("tier!=web", False),
        ("zone!=a", True),
        ("tier in (db, web),!canary", True),
        ("zone notin (a)", True),
        ("zone", False),
        ("cores<8", False),
    ],
)
def test_label_selectors(selector, matched):
    assert matches(parse_selector(selector), {"tier": "web", "cores": "8"}) is matched


def test_a_malformed_selector_is_refused():
    with pytest.raises(InputError, match="not a label selector"):
        parse_selector("tier in web")
