"""A plan's new pools as Karpenter NodePools, or as eksctl node groups."""

from typing import Any

from kuberoom.analysis.plan.report import PlannedPool, PlanReport
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.kube.rules.new_nodes import is_well_known
from kuberoom.kube.rules.pools import INSTANCE_TYPE
from kuberoom.model.cluster import ZONE
from kuberoom.render.page import printable


def _taints(pool: PlannedPool) -> list[dict[str, str]]:
    taints = []
    for taint in pool.taints:
        pair, _, effect = taint.rpartition(":")
        key, _, value = pair.partition("=")
        taints.append({"key": key, **({"value": value} if value else {}), "effect": effect})
    return taints


def _is_the_platforms(label: str) -> bool:
    return is_well_known(label) and not label.startswith("node-restriction.kubernetes.io/")


def _labels(pool: PlannedPool) -> dict[str, str]:
    return {key: value for key, value in pool.labels.items() if not _is_the_platforms(key)}


def _notes(pool: PlannedPool, provided: set[str]) -> str:
    """Of the labels that the platform sets, those that the new nodes may lack."""
    given = ("kubernetes.io/os", "kubernetes.io/arch", *provided)
    lost = (k for k in pool.labels if _is_the_platforms(k) and not k.endswith(given))
    return "".join(
        printable(
            f"# {pool.name}: workloads select {key}={pool.labels[key]}, which cannot be set here."
        )
        + "\n"
        for key in lost
    )


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value or value == 0}


def _node_pool(pool: PlannedPool) -> str:
    required = {
        INSTANCE_TYPE: pool.type,
        ZONE: pool.zone,
        "karpenter.sh/capacity-type": "spot" if pool.spot else "on-demand",
        "kubernetes.io/arch": pool.arch,
    }
    node = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [
            {"key": key, "operator": "In", "values": [value]}
            for key, value in _stated(required).items()
        ],
        "taints": _taints(pool),
    }
    template = {"metadata": _stated({"labels": _labels(pool)}), "spec": _stated(node)}
    limits = {"cpu": f"{pool.max_count * (pool.size['cpu'] or 0)}m"} if pool.max_count else None
    document = {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": pool.name},
        "spec": _stated({"template": _stated(template), "limits": limits}),
    }
    least = f"# The plan's minimum is {pool.count}. Karpenter itself keeps no idle nodes.\n"
    return least + _notes(pool, {"karpenter.sh/capacity-type"}) + dump_yaml(document)


def karpenter(report: PlanReport) -> str:
    return "---\n".join(_node_pool(pool) for pool in report.pools if not pool.kept)


def eksctl(report: PlanReport) -> str:
    pools = [pool for pool in report.pools if not pool.kept]
    groups = [
        {
            "name": pool.name,
            "instanceType": pool.type,
            "spot": pool.spot,
            "availabilityZones": [pool.zone] if pool.zone else None,
            "minSize": pool.count,
            "desiredCapacity": pool.count,
            "maxSize": pool.max_count or pool.count,
            "maxPodsPerNode": pool.allocatable["pods"],
            "labels": _labels(pool),
            "taints": _taints(pool),
        }
        for pool in pools
    ]
    document = {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": "CLUSTER", "region": report.region or "REGION"},
        "managedNodeGroups": list(map(_stated, groups)),
    }
    notes = "".join(_notes(pool, {"eks.amazonaws.com/capacityType"}) for pool in pools)
    return "# Fill in the cluster's name and region.\n" + notes + dump_yaml(document)


EMITTERS = {"karpenter": karpenter, "eksctl": eksctl}
