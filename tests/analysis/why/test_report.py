"""`why` names what decides, and offers only fixes that place the pod."""

import pytest

from kuberoom import Cluster, explain_pending
from tests.analysis.why.scene import GPU, NODES, PENDING, RUNNING, wanting
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    controller,
    deployment,
    job,
    node,
    owned_by,
    pod,
    pod_spec,
    quota,
    save,
)
from tests.support.pools import EKS, members, node_pool, yaml_status
from tests.support.storage import claim

SCENE = [
    *(node(n, resources=size, labels=labels, taints=t) for n, (size, labels, t) in NODES.items()),
    *(pod(f"web-{at}", spec, node=at, labels={"app": "web"}) for at, spec in RUNNING.items()),
    claim("other", "1Gi", "x"),
]
BUSY = [node("a"), pod("db", pod_spec("3"), node="a")]


def waiting(name, spec, **fields):
    return pod(name, spec, phase="Pending", **fields)


def why(*objects, args=()):
    return kuberoom_json("why", "--cluster", save("c.json", *objects), *args)


def fixes(entry):
    return [fix["description"] for fix in entry["remedies"]]


@pytest.mark.parametrize("name", PENDING)
def test_the_deciding_reason_and_the_smallest_fix_come_first(name):
    spec, rule, fix = PENDING[name]

    result = why(*SCENE, waiting(name, spec))

    (entry,) = result.json["pods"]
    assert (result.code, entry["reasons"][0]["rule"], fixes(entry)[0]) == (1, rule, fix)
    assert sum(reason["nodes"] for reason in entry["reasons"]) == len(NODES)


def test_a_pod_whose_gpu_is_taken_is_not_told_to_ask_for_less():
    spec = wanting(GPU) | {"tolerations": [{"key": GPU, "operator": "Exists"}]}

    (entry,) = why(*SCENE, pod("first", spec, node="gpu"), waiting("next", spec)).json["pods"]

    assert f"1 {GPU} and at most 0 is free" in entry["reasons"][0]["message"]
    assert fixes(entry) == ["Add 1 node like gpu."]


def test_the_closest_node_is_the_one_that_lacks_least():
    (entry,) = why(*SCENE, waiting("p", pod_spec("2"))).json["pods"]

    assert entry["closest"] == {"name": "b", "obstacles": "500m CPU short"}


def test_a_fix_counts_all_the_replicas():
    pods = [waiting(f"p{n}", pod_spec("3"), **owned_by("ReplicaSet", "r")) for n in range(3)]

    found = why(*BUSY, *pods).json["pods"]

    assert [fixes(entry) for entry in found] == [["Add 3 nodes like a."]] * 3


def test_an_empty_cordoned_node_is_the_first_fix():
    spare = node("spare", unschedulable=True)

    (entry,) = why(*BUSY, spare, waiting("p", pod_spec("2"))).json["pods"]

    assert fixes(entry)[0] == "Uncordon spare."


def test_pods_compete_for_the_room_that_there_is():
    result = why(*BUSY, waiting("p", pod_spec("1")), waiting("q", pod_spec("1")))

    assert [entry["verdict"] for entry in result.json["pods"]] == ["fail", "pass"]


@pytest.mark.parametrize(
    ("limit", "cpu", "code", "says", "fix"),
    [
        ("8", "2", 0, "It should help, with 1 more node in general.", None),
        ("4", "2", 1, "at its ceiling of 4 CPU", "general from 4 CPU to 8 CPU"),
        ("80", "5", 1, "It will not help", "but with 5000m CPU allocatable"),
    ],
)
def test_it_says_whether_an_autoscaler_will_help(limit, cpu, code, says, fix):
    cluster = [*members("z"), node_pool(limits={"cpu": limit})]

    result = why(*cluster, pod("db", pod_spec("3"), node="general-0"), waiting("p", pod_spec(cpu)))

    (entry,) = result.json["pods"]
    assert result.code == code
    assert says in entry["autoscaler"]
    assert fix in fixes(entry)[-1] if fix else not fixes(entry)


def test_a_pool_of_unknown_nodes_may_help():
    cluster = [*members("z", label=EKS), yaml_status(("unheard-of", 0, 5))]

    assert why(*cluster, waiting("p", pod_spec("5"))).code == 3


@pytest.mark.parametrize(
    ("workload", "enough"),
    [(deployment("api", pod_spec("600m"), replicas=3), "1800m"), (job("api", pod_spec("2")), "2")],
)
def test_a_quota_keeps_pods_from_being_created(workload, enough):
    other = pod("db", pod_spec(), node="a", namespace="other")

    result = why(node("a"), other, workload, quota({"requests.cpu": "500m"}))

    (entry,) = result.json["pods"]
    assert (result.code, entry["created"], entry["name"]) == (1, False, "api")
    assert fixes(entry) == [f"Raise requests.cpu to {enough} in ResourceQuota/default/quota."]


def test_an_ordered_stateful_set_waits_for_its_pending_pod():
    first = waiting("s-0", pod_spec("2"), labels={"app": "s"}, **owned_by("StatefulSet", "s"))

    found = why(*BUSY, controller("StatefulSet", "s", pod_spec("2"), replicas=3), first).json[
        "pods"
    ]

    assert [(e["name"], e["count"], e["reasons"][0]["rule"]) for e in found] == [
        ("s-0", 1, "insufficient"),
        ("s", 2, "ordered"),
    ]


REFUSED = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "odd"}
PULLING = {"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ErrImagePull"}}}]}


@pytest.mark.parametrize(
    ("item", "code", "says"),
    [
        (waiting("p", pod_spec("1")), 0, "There is room on a now"),
        (waiting("p", pod_spec("1"), status={"conditions": [REFUSED]}), 3, "odd"),
        (waiting("p", pod_spec("1", schedulingGates=[{"name": "kueue"}])), 3, "gate kueue"),
        (waiting("p", pod_spec("1"), node="a", status=PULLING), 0, "ErrImagePull"),
        (waiting("p", pod_spec("2", priority=9)), 0, "preempted 1 pod"),
        (waiting("p", pod_spec("1"), status={"nominatedNodeName": "a"}), 0, "holds node a"),
    ],
)
def test_a_pod_that_does_not_lack_room(item, code, says):
    result = why(*BUSY, item)

    assert result.code == code
    assert says in result.json["pods"][0]["reasons"][0]["message"]


@pytest.mark.parametrize(
    "name", ["api-1", "po/api-1", "deploy/api", "deployments.apps/api", "shop/api", "api"]
)
def test_pods_and_workloads_are_named_as_to_kubectl(name):
    own = waiting("api-1", pod_spec("2"), namespace="shop", **owned_by("Deployment", "api"))
    api = deployment("api", pod_spec("2"), namespace="shop")

    result = why(*BUSY, api, own, waiting("other", pod_spec("2")), args=[name])

    assert [entry["name"] for entry in result.json["pods"]] == ["api-1"]


def test_a_name_that_is_not_there_is_refused():
    why(*BUSY, args=["dbb"]).assert_refused("did you mean Pod/default/db?")


def test_a_healthy_cluster_passes_and_a_dump_without_pods_does_not():
    healthy = kuberoom("why", "--cluster", save("c.json", *BUSY))

    assert (healthy.code, healthy.out) == (0, "PASS  No pod is Pending or missing.\n")
    assert why(node("a")).code == 3


def test_it_shows_progress_before_and_while_it_explains():
    told, cluster = [], Cluster(paths=[save("c.json", *BUSY, waiting("p", pod_spec("2")))])
    explain_pending(cluster=cluster, progress=lambda *a: told.append(a))

    steps = [one[1:] for one in told if one[0] == "Explaining the waiting pods"]
    assert steps == [(0, None), (0, 2), (1, 2), (2, 2)]
