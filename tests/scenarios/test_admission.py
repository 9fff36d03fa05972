"""The API server's own admission plugins."""

import pytest

from tests.scenarios.scenes import fit, running
from tests.support.objects import (
    api_object,
    container,
    controller,
    deployment,
    node,
    pod_spec,
    quota,
)
from tests.support.pod_security import CASES, ENFORCE

GKE = {"cloud.google.com/gke-nodepool": "main"}
UPSTREAM, OPENSHIFT = "scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector"


def namespace(**metadata):
    return api_object("v1", "Namespace", "default", metadata=metadata)


def account(name):
    return api_object("v1", "ServiceAccount", name)


@pytest.mark.parametrize(("spec", "labels", "admitted"), CASES.values(), ids=CASES)
def test_pod_security(spec, labels, admitted):
    result = fit([deployment("web", spec)], [node("a"), namespace(labels=labels)], "steady")

    assert ("Pod Security level" in result.out) != admitted
    assert admitted or result.code == 1


def test_a_bare_pod_is_held_to_the_level_and_a_charts_namespace_does_not_lift_it():
    bare = api_object("v1", "Pod", "p", spec=pod_spec(volumes=[{"hostPath": {"path": "/"}}]))

    result = fit([namespace(), bare], [node("a"), namespace(labels={ENFORCE: "baseline"})])

    assert (result.code, "hostPath" in result.out) == (1, True)


def test_a_workload_that_runs_against_the_level_may_be_exempt():
    cluster = [node("a"), namespace(labels={ENFORCE: "baseline"})]
    on_host = pod_spec("1", hostPID=True)

    assert fit([], [*cluster, *running("web", on_host, ["a"])]).code == 3
    upgraded = fit([deployment("web", on_host)], [*cluster, *running("web", pod_spec("1"), ["a"])])
    assert upgraded.code == 1


@pytest.mark.parametrize("field", ["serviceAccountName", "serviceAccount"])
def test_a_service_account_must_be_in_the_cluster_or_in_source(field):
    web = deployment("web", pod_spec("1", **{field: "web"}))

    assert fit([web], [node("a"), account("default")]).code == 1
    assert fit([web], [node("a"), account("web")]).code == 0
    assert fit([web, account("web")], [node("a"), account("default")]).code == 0
    silent = fit([web], "cpu=4,memory=8Gi")
    assert (silent.code, silent.json["notChecked"]) == (0, ["whether the ServiceAccount exists"])
    assert fit([web, account("web")], "cpu=4,memory=8Gi").json["notChecked"] == []


@pytest.mark.parametrize(
    ("annotation", "cpu", "code"), [(OPENSHIFT, "2", 1), (UPSTREAM, "2", 3), (UPSTREAM, "400m", 0)]
)
def test_a_namespaces_node_selector(annotation, cpu, code):
    nodes = [node("a", "1", labels={"pool": "x"}), node("b")]
    cluster = [*nodes, namespace(annotations={annotation: "pool=x"})]

    assert fit([deployment("web", pod_spec(cpu))], cluster).code == code


def test_a_daemon_set_that_keeps_within_its_projects_selector_passes():
    nodes = [node("a", labels={"pool": "x"}), node("b")]
    cluster = [*nodes, namespace(annotations={OPENSHIFT: "pool=x"})]
    within = controller("DaemonSet", "d", pod_spec("1", nodeSelector={"pool": "x"}))

    assert fit([within], cluster).code == 0
    assert fit([], [*cluster, *running("d", pod_spec("1"), ["a"], "DaemonSet")]).code == 0


@pytest.mark.parametrize(
    ("labels", "code"), [({}, 1), (GKE, 0), ({"eks.amazonaws.com/nodegroup": "gpu"}, 0)]
)
def test_the_clouds_let_a_gpu_pod_tolerate_the_gpu_taint(labels, code):
    taint, gpus = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}, {"nvidia.com/gpu": "2"}
    spec = {"containers": [container("1", limits={"nvidia.com/gpu": "1"})]}
    cluster = [node("a", resources=gpus, labels=labels, taints=[taint])]

    assert fit([deployment("model", spec)], cluster).code == code
    assert fit([deployment("web", pod_spec("1"))], cluster).code == 1


@pytest.mark.parametrize(
    ("labels", "where", "code"), [(GKE, "kube-system", 1), (GKE, "default", 0), ({}, "other", 0)]
)
def test_gke_wants_a_quota_for_the_critical_classes(labels, where, code):
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": ["system-node-critical"]}
    critical = quota({"pods": "9"}, namespace=where, scopeSelector={"matchExpressions": [scope]})
    web = deployment("web", pod_spec("1", priorityClassName="system-node-critical"))

    assert fit([web], [node("a", labels=labels), critical]).code == code


def test_a_dry_run_needs_a_live_cluster():
    result = fit([deployment("web", pod_spec("1"))], [node("a")], flags=["--server-dry-run"])

    assert (result.code, "needs a live cluster" in result.out + result.err) == (2, True)
