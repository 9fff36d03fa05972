"""What a node allows beyond its allocatable resources."""

import pytest

from tests.scenarios.scenes import fit, running, verdict
from tests.support.objects import api_object, container, deployment, node, pod, pod_spec

OS, GPU = "kubernetes.io/os", "nvidia.com/gpu"


@pytest.mark.parametrize(
    ("cpu", "fields", "expected"),
    [
        ("3", {"os": {"name": "linux"}}, "fail"),
        ("1", {"os": {"name": "linux"}}, "unknown"),
        ("1", {"os": {"name": "linux"}, "nodeSelector": {OS: "linux"}}, "pass"),
        ("3", {"os": {"name": "windows"}}, "pass"),
    ],
)
def test_a_kubelet_rejects_a_pod_for_another_system(cpu, fields, expected):
    cluster = [node("linux", "2"), node("windows", "8", labels={OS: "windows"})]
    assert verdict([deployment("a", pod_spec(cpu, **fields))], cluster) == expected


@pytest.mark.parametrize(
    ("replicas", "fields", "ranges", "expected"),
    [
        (13, {}, ["10.0.0.0/28"], "pass"),
        (14, {}, ["10.0.0.0/28"], "unknown"),
        (14, {}, ["fd00::/64", "10.0.0.0/28"], "unknown"),
        (14, {}, ["fd00::/64"], "pass"),
        (14, {"hostNetwork": True}, ["10.0.0.0/28"], "pass"),
        (111, {}, ["10.0.0.0/28"], "fail"),
    ],
)
def test_pods_may_outnumber_the_addresses(replicas, fields, ranges, expected):
    source = [deployment("a", pod_spec("1m", **fields), replicas=replicas)]
    assert verdict(source, [node("n", podCIDR=ranges[0], podCIDRs=ranges)]) == expected


@pytest.mark.parametrize(("cpu", "expected"), [("2", "pass"), ("1", "fail")])
def test_a_pod_on_an_unreachable_node_needs_another(cpu, expected):
    gone = node("gone", status={"conditions": [{"type": "Ready", "status": "Unknown"}]})
    assert (
        verdict([], [node("n", cpu), gone, *running("a", pod_spec("1"), ["n", "gone"])]) == expected
    )


def test_a_surge_needs_addresses_too():
    source = [deployment("a", pod_spec("1m"))]
    cluster = [node("n", podCIDR="10.0.0.0/29"), *running("b", pod_spec("1m"), ["n"] * 4)]
    assert [verdict(source, cluster, name) for name in ("steady", "rollout")] == ["pass", "unknown"]


def test_more_running_pods_than_addresses_show_that_the_range_is_not_used():
    cluster = [node("n", podCIDR="10.0.0.0/29"), *running("b", pod_spec("1m"), ["n"] * 6)]
    assert verdict([deployment("a", pod_spec("1m"))], cluster) == "pass"


@pytest.mark.parametrize(
    ("spec", "status", "infeasible", "charged"),
    [("1", "3", False, 3000), ("3", "1", False, 3000), ("3", "1", True, 1000)],
)
def test_a_pod_that_is_resized_as_a_whole_holds_the_larger_size(spec, status, infeasible, charged):
    held = {"allocatedResources": {"cpu": status}, "resources": {"requests": {"cpu": status}}}
    held["conditions"] = [{"type": "PodResizePending", "reason": "Infeasible"}] * infeasible
    resized = pod("p", pod_spec(resources={"requests": {"cpu": spec}}), node="n", status=held)
    result = fit([deployment("a", pod_spec("1m"))], [node("n", "4"), resized], "steady")
    assert result.json["free"]["cpu"] == 4000 - charged


@pytest.mark.parametrize(
    ("operator", "value", "expected"),
    [("Gt", "900", "pass"), ("Gt", "950", "fail"), ("Lt", "1000", "pass"), ("Lt", "950", "fail")],
)
def test_a_toleration_compares_numbers(operator, value, expected):
    spec = pod_spec("1", tolerations=[{"key": "sla", "operator": operator, "value": value}])
    assert verdict([deployment("a", spec)], "cpu=2,memory=4Gi,taint:sla=950:NoSchedule") == expected


@pytest.mark.parametrize(
    ("resource", "cpu", "from_plugin", "expected"),
    [
        (GPU, "1", {}, "unknown"),
        (GPU, "1", {GPU: "1"}, "pass"),
        (GPU, "9", {}, "fail"),
        ("example.com/fpga", "1", {}, "fail"),
        ("deviceclass.resource.kubernetes.io/gpu", "1", {}, "unknown"),
    ],
)
def test_a_device_class_may_supply_an_extended_resource(resource, cpu, from_plugin, expected):
    devices = api_object(
        "resource.k8s.io/v1", "DeviceClass", "gpu", spec={"extendedResourceName": GPU}
    )
    source = [deployment("a", {"containers": [container(cpu, limits={resource: "1"})]})]
    assert verdict(source, [node("n", resources=from_plugin), devices]) == expected
