"""A plan's new pools as Karpenter NodePools, or as eksctl node groups."""

from collections.abc import Collection, Iterator
from typing import Any

from kuberoom.analysis.plan.report import PlannedPool, PlanReport
from kuberoom.errors import InputError
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.kube.rules.new_nodes import is_well_known
from kuberoom.kube.rules.pools import INSTANCE_TYPE
from kuberoom.kube.rules.prices import CAPACITY_TYPE
from kuberoom.model.cluster import ARCH, OS, ZONE
from kuberoom.quantity import format_quantity
from kuberoom.render.page import printable

_NODE_CLASSES = {
    "aws": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass"},
    "azure": {"group": "karpenter.azure.com", "kind": "AKSNodeClass"},
}
# Of Kubernetes' own domains, the only ones whose labels each tool accepts.
_KARPENTER_DOMAINS = ("node.kubernetes.io", "node-restriction.kubernetes.io", "kops.k8s.io")
_EKSCTL_DOMAINS = ("node.kubernetes.io", "kubelet.kubernetes.io")
_WINDOWS_BUILD = "node.kubernetes.io/windows-build"
_WINDOWS_IMAGES = {"10.0.17763": "2019", "10.0.20348": "2022", "10.0.26100": "2025"}


def _new_pools(report: PlanReport, tool: str, clouds: Collection[str]) -> list[PlannedPool]:
    pools = [pool for pool in report.pools if not pool.kept]
    for pool in pools:
        if pool.cloud and pool.cloud not in clouds:
            raise InputError(
                f"--emit {tool} is for types of {' or '.join(clouds)}, and {pool.type} is one of "
                f"{pool.cloud}; use -o json to get the pools"
            )
    return pools


def _taints(pool: PlannedPool) -> list[dict[str, str]]:
    taints = []
    for taint in pool.taints:
        pair, _, effect = taint.rpartition(":")
        key, _, value = pair.partition("=")
        taints.append({"key": key, **({"value": value} if value else {}), "effect": effect})
    return taints


def _labels(pool: PlannedPool, domains: Collection[str]) -> dict[str, str]:
    """Those that a pool may state. The others are the platform's to set, or nobody's."""

    def is_settable(key: str) -> bool:
        domain = "." + key.rpartition("/")[0]
        if domain.endswith(tuple(f".{one}" for one in domains)):
            return key != _WINDOWS_BUILD
        return not (is_well_known(key) or domain.endswith((".kubernetes.io", ".eksctl.io")))

    return {key: value for key, value in pool.labels.items() if is_settable(key)}


def _notes(pool: PlannedPool, provided: Collection[str]) -> Iterator[str]:
    """Of the labels that workloads select, those that the new nodes will lack."""
    for key, value in pool.labels.items():
        if key not in provided and not key.endswith((OS, ARCH, _WINDOWS_BUILD)):
            yield f"{pool.name}: workloads select {key}={value}, which cannot be set here."


def _commented(notes: Collection[str], document: dict[str, Any]) -> str:
    return "".join(f"# {printable(note)}\n" for note in notes) + dump_yaml(document)


def _system(pool: PlannedPool) -> str:
    return pool.labels.get(OS) or pool.labels.get(f"beta.{OS}") or "linux"


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value or value == 0}


def _node_pool(pool: PlannedPool) -> str:
    system, labels = _system(pool), _labels(pool, _KARPENTER_DOMAINS)
    required = {
        INSTANCE_TYPE: pool.type,
        ZONE: pool.zone,
        CAPACITY_TYPE: "spot" if pool.spot else "on-demand",
        ARCH: pool.arch,
        OS: system,
        _WINDOWS_BUILD: pool.labels.get(_WINDOWS_BUILD),
    }
    # A node class chooses the image, so Windows needs one of its own.
    class_name = "default" if system == "linux" else system
    node = {
        "nodeClassRef": _NODE_CLASSES[pool.cloud or "aws"] | {"name": class_name},
        "requirements": [
            {"key": key, "operator": "In", "values": [value]}
            for key, value in _stated(required).items()
        ],
        "taints": _taints(pool),
    }
    template = {"metadata": _stated({"labels": labels}), "spec": _stated(node)}
    cpu = (pool.max_count or 0) * (pool.size["cpu"] or 0)
    limits = {"cpu": format_quantity("cpu", cpu)} if cpu else None
    document = {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": pool.name},
        "spec": _stated({"template": _stated(template), "limits": limits}),
    }
    least = f"The plan's minimum is {pool.count}. Karpenter itself keeps no idle nodes."
    return _commented([least, *_notes(pool, {*labels, CAPACITY_TYPE})], document)


def karpenter(report: PlanReport) -> str:
    return "---\n".join(map(_node_pool, _new_pools(report, "karpenter", _NODE_CLASSES)))


def _node_group(pool: PlannedPool) -> dict[str, Any]:
    release = _WINDOWS_IMAGES.get(pool.labels.get(_WINDOWS_BUILD, ""), "2022")
    group = {
        "name": pool.name,
        "instanceType": pool.type,
        "amiFamily": f"WindowsServer{release}CoreContainer" if _system(pool) == "windows" else None,
        "spot": pool.spot,
        "availabilityZones": [pool.zone] if pool.zone else None,
        "minSize": pool.count,
        "desiredCapacity": pool.count,
        "maxSize": pool.max_count or pool.count,
        "maxPodsPerNode": pool.allocatable["pods"],
        "labels": _labels(pool, _EKSCTL_DOMAINS),
        "taints": _taints(pool),
    }
    return _stated(group)


def eksctl(report: PlanReport) -> str:
    pools = _new_pools(report, "eksctl", ["aws"])
    document = {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": "CLUSTER", "region": report.region or "REGION"},
        "managedNodeGroups": list(map(_node_group, pools)),
    }
    notes = [f"Fill in the cluster's name{'' if report.region else ' and region'}."]
    if any(pool.max_count is None for pool in pools):
        notes.append("The plan found no maximum, so each maxSize is the minimum.")
    for pool in pools:
        notes += _notes(pool, {*_labels(pool, _EKSCTL_DOMAINS), "eks.amazonaws.com/capacityType"})
    return _commented(notes, document)


EMITTERS = {"karpenter": karpenter, "eksctl": eksctl}
