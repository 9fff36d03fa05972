"""`plan --emit`. The rules are those of Karpenter's NodePool CRD and of eksctl's validation."""

import pytest
import yaml

from tests.analysis.plan.scenes import STEADY, TYPE, ZONE, cluster, plan, running, source
from tests.support.objects import node
from tests.support.planning import service

OS = "kubernetes.io/os"


def listed(cloud, name="m5.xlarge"):
    return f"cloud,region,type,cpu,memory_mib,max_pods,price_hour\n{cloud},r1,{name},4,16384,58,1\n"


def emitted(tool, *flags, prices=None):
    return plan(*flags, *STEADY, prices=prices or listed("aws"), style=("--emit", tool))


def selecting(labels, **fields):
    return source(service("web", 2, "1", "1Gi", nodeSelector=labels, **fields))


def tainted_pool():
    tolerations = [{"key": "team", "value": "true", "effect": "NoSchedule"}]
    return selecting({"team": "true"}, tolerations=tolerations), "--zone", "r1a"


def requirements(pool):
    found = pool["spec"]["template"]["spec"]["requirements"]
    assert {one["operator"] for one in found} == {"In"}
    return {one["key"]: one["values"] for one in found}


def test_a_node_pool():
    pool = yaml.safe_load(emitted("karpenter", *tainted_pool()).out)
    template = pool["spec"]["template"]

    assert (pool["apiVersion"], pool["kind"]) == ("karpenter.sh/v1", "NodePool")
    assert pool["spec"]["limits"] == {"cpu": "4"}
    assert template["metadata"] == {"labels": {"team": "true"}}
    assert template["spec"]["taints"] == [{"key": "team", "value": "true", "effect": "NoSchedule"}]
    assert template["spec"]["nodeClassRef"] == {
        "group": "karpenter.k8s.aws",
        "kind": "EC2NodeClass",
        "name": "default",
    }
    assert requirements(pool) == {
        TYPE: ["m5.xlarge"],
        ZONE: ["r1a"],
        OS: ["linux"],
        "kubernetes.io/arch": ["amd64"],
        "karpenter.sh/capacity-type": ["on-demand"],
    }


def test_a_node_group():
    assert yaml.safe_load(emitted("eksctl", *tainted_pool()).out) == {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": "CLUSTER", "region": "r1"},
        "managedNodeGroups": [
            {
                "name": "selected-m5-xlarge-r1a",
                "instanceType": "m5.xlarge",
                "spot": False,
                "availabilityZones": ["r1a"],
                "minSize": 1,
                "desiredCapacity": 1,
                "maxSize": 1,
                "maxPodsPerNode": 58,
                "labels": {"team": "true"},
                "taints": [{"key": "team", "value": "true", "effect": "NoSchedule"}],
            }
        ],
    }


@pytest.mark.parametrize(
    ("label", "tools"),
    [
        ("example.com/team", {"karpenter", "eksctl"}),
        ("node.kubernetes.io/pool", {"karpenter", "eksctl"}),
        ("team.node-restriction.kubernetes.io/name", {"karpenter"}),
        ("kops.k8s.io/instancegroup", {"karpenter"}),
        ("kubelet.kubernetes.io/pool", {"eksctl"}),
        ("node-role.kubernetes.io/worker", set()),
        ("kubernetes.io/role", set()),
        ("karpenter.sh/nodepool", set()),
        ("eks.amazonaws.com/nodegroup", set()),
        ("alpha.eksctl.io/nodegroup-name", set()),
    ],
)
def test_a_label_that_a_tool_refuses_or_overwrites_is_a_comment(label, tools):
    for tool in ("karpenter", "eksctl"):
        text = emitted(tool, selecting({label: "x"})).out

        assert (f" {label}: x\n" in text) == (tool in tools)
        assert (f"select {label}=x, which cannot be set" in text) == (tool not in tools)


def test_a_windows_pool_gets_a_windows_image():
    system = {OS: "windows", "node.kubernetes.io/windows-build": "10.0.17763"}
    host = node("a", "4", "15Gi", labels={TYPE: "m5.xlarge", **system})
    flags = cluster(host, *running("db", "a", nodeSelector=system))
    pool, config = (yaml.safe_load(emitted(tool, *flags).out) for tool in ("karpenter", "eksctl"))

    assert requirements(pool).items() >= {OS: ["windows"]}.items()
    assert pool["spec"]["template"]["spec"]["nodeClassRef"]["name"] == "windows"
    assert config["managedNodeGroups"][0]["amiFamily"] == "WindowsServer2019CoreContainer"


def test_azure_has_its_own_node_class():
    run = emitted("karpenter", selecting({}), prices=listed("azure", "Standard_D4s_v5"))

    assert yaml.safe_load(run.out)["spec"]["template"]["spec"]["nodeClassRef"] == {
        "group": "karpenter.azure.com",
        "kind": "AKSNodeClass",
        "name": "default",
    }


@pytest.mark.parametrize(("tool", "cloud"), [("karpenter", "gcp"), ("eksctl", "azure")])
def test_types_of_another_cloud_are_refused(tool, cloud):
    run = emitted(tool, selecting({}), prices=listed(cloud, "big"))

    assert (run.code, run.out) == (2, "")
    assert f"big is one of {cloud}" in run.err
