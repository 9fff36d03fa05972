"""Holding the model against what the cluster shows."""

import pytest

from tests.scenarios.scenes import fit, running
from tests.support.objects import container, controller, deployment, node, owned_by, pod, pod_spec

TAINT = {"key": "team", "value": "a", "effect": "NoSchedule"}
SAID = "0/1 nodes are available: 1 node(s) had a reason of their own"
UNSCHEDULABLE = {
    "conditions": [
        {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": SAID}
    ]
}


def mutated(name, template, actual, kind="Deployment", status=None, **fields):
    """A controller with one pod on node a, whose spec is not its template's."""
    _, made = running(name, actual, ["a"], kind)
    owner, _ = running(name, template, ["a"], kind, **fields)
    return [owner | {"status": status or {}}, made]


def with_proxy(cpu="1"):
    return {"containers": [container(cpu), container("2", name="proxy")]}


def database(cpu):
    return controller("StatefulSet", "db", pod_spec(cpu), podManagementPolicy="Parallel")


def pending(cpu):
    owner = owned_by("StatefulSet", "db")
    waiting = pod("db-0", pod_spec(cpu), phase="Pending", status=UNSCHEDULABLE, **owner)
    return [node("a"), database(cpu), waiting]


@pytest.mark.parametrize("source", [[], [database("1")]])
def test_a_pod_that_the_scheduler_refuses_and_we_would_place_is_unknown(source):
    result = fit(source, pending("1"))

    assert result.code == 3
    assert SAID in result.json["scenarios"]["steady"]["summary"]


def test_a_refusal_that_we_can_explain_fails_and_can_be_mended():
    assert fit([], pending("5")).code == 1
    assert fit([database("1")], pending("5")).code == 0


def test_another_workloads_refused_pod_does_not_touch_a_release():
    assert fit([deployment("web", pod_spec("1"))], pending("1")).code == 0


def test_a_controller_that_cannot_create_pods_is_no_pass():
    failure = {"conditions": [{"type": "ReplicaFailure", "status": "True"}]}

    result = fit([], [node("a"), deployment("web", pod_spec("1")) | {"status": failure}])

    assert (result.code, "cluster-disagrees" in result.codes) == (3, True)


@pytest.mark.parametrize(
    ("machine", "rules"),
    [(node("a", taints=[TAINT]), {}), (node("a"), {"nodeSelector": {"disk": "ssd"}})],
)
def test_a_workload_is_not_failed_for_a_rule_that_its_running_pod_breaks(machine, rules):
    fits = fit([], [machine, *running("web", pod_spec("1", **rules), ["a"])])
    too_large = fit([], [machine, *running("web", pod_spec("3", **rules), ["a"])])

    assert (fits.code, "cluster-disagrees" in fits.codes) == (3, True)
    assert too_large.code == 1


def test_a_cordon_explains_itself():
    assert fit([], [node("a", unschedulable=True), *running("web", pod_spec("1"), ["a"])]).code == 1


def test_new_pods_get_an_injected_toleration():
    tolerant = pod_spec("1", tolerations=[TAINT])
    cluster = [node("a", taints=[TAINT]), *mutated("web", pod_spec("1"), tolerant)]

    for source in [], [deployment("web", pod_spec("1"))], [deployment("new", pod_spec("1"))]:
        result = fit(source, cluster)
        assert (result.code, "mutated-pods" in result.codes) == (0, True)


def test_new_pods_get_an_injected_selector():
    held = pod_spec("3", nodeSelector={"pool": "x"})
    cluster = [node("a", labels={"pool": "x"}), node("b"), *mutated("web", pod_spec("3"), held)]

    assert fit([], cluster, "rollout").code == 1


@pytest.mark.parametrize(
    ("status", "code"),
    [({"replicas": 1, "updatedReplicas": 1}, 1), ({"replicas": 1, "updatedReplicas": 0}, 0)],
)
def test_larger_requests_carry_over_unless_the_pod_is_of_an_earlier_template(status, code):
    cluster = [node("a"), *mutated("web", pod_spec("1"), pod_spec("3"), status=status)]

    assert fit([deployment("web", pod_spec("1"))], cluster, "rollout").code == code


def test_a_pod_is_compared_with_its_own_replica_set():
    older = controller("ReplicaSet", "web-1", pod_spec("3"), metadata=owned_by("Deployment", "web"))

    result = fit([], [node("a"), older, *mutated("web", pod_spec("1"), pod_spec("3"))], "rollout")

    assert (result.code, "mutated-pods" in result.codes) == (0, False)


@pytest.mark.parametrize(("cpu", "code"), [("8", 0), ("5", 1)])
def test_a_new_workload_gets_the_sidecar_that_all_its_neighbours_got(cpu, code):
    cluster = [node("a", cpu), *mutated("web", pod_spec("1"), with_proxy())]

    assert fit([deployment("new", pod_spec("1"))], cluster, "steady").code == code
    assert fit([deployment("new", pod_spec("1"), namespace="other")], cluster, "steady").code == 0


@pytest.mark.parametrize(("cpu", "code"), [("7", 0), ("6", 3), ("4", 1)])
def test_a_sidecar_that_only_some_got_is_unknown_only_where_it_decides(cpu, code):
    plain = running("plain", pod_spec("1"), ["a"])
    cluster = [node("a", cpu), *plain, *mutated("web", pod_spec("1"), with_proxy())]

    assert fit([deployment("new", pod_spec("1"))], cluster, "steady").code == code


def test_a_sidecar_goes_only_to_those_that_ask_for_it_or_do_not_decline():
    def marked(workload, value):
        workload["spec"]["template"]["metadata"]["annotations"] = {"linkerd.io/inject": value}
        return workload

    def new():
        return deployment("new", pod_spec("1"))

    owner, made = mutated("web", pod_spec("1"), with_proxy())
    assert fit([marked(new(), "disabled")], [node("a"), owner, made], "steady").code == 0
    cluster = [node("a"), marked(owner, "enabled"), made]
    assert fit([new()], cluster, "steady").code == 0
    assert fit([marked(new(), "enabled")], cluster, "steady").code == 1
