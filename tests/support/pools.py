"""Clusters whose node pools can grow. Every node has 4 CPU and 16Gi, all of it allocatable."""

from pathlib import Path

from tests.support.command import kuberoom_json
from tests.support.objects import api_object, deployment, node, pod_spec, save

ZONE, TYPE = "topology.kubernetes.io/zone", "node.kubernetes.io/instance-type"
KARPENTER, EKS = "karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup"


def members(*zones, pool="general", label=KARPENTER, **fields):
    """One node in each zone named, called POOL-0 and so on."""
    return [
        node(f"{pool}-{number}", labels={label: pool, ZONE: zone, TYPE: "m"}, **fields)
        for number, zone in enumerate(zones)
    ]


def node_pool(name="general", *, types=("m",), requirements=(), taints=(), **spec):
    stated = [{"key": TYPE, "operator": "In", "values": types}] if types else []
    template = {"spec": {"requirements": [*stated, *requirements], "taints": taints}}
    return api_object("karpenter.sh/v1", "NodePool", name, spec={"template": template, **spec})


def status_map(text):
    name = "cluster-autoscaler-status"
    return api_object("v1", "ConfigMap", name, "kube-system", data={"status": text})


def yaml_status(*groups, scale_up="NoActivity"):
    """Each group is its name, its target and its maximum."""
    listed = "".join(
        f"- name: {name}\n  health:\n    status: Healthy\n    cloudProviderTarget: {target}\n"
        f"    minSize: 0\n    maxSize: {most}\n  scaleUp:\n    status: {scale_up}\n"
        for name, target, most in groups
    )
    return status_map(f"time: 2026-01-01 00:00:00 +0000 UTC\nnodeGroups:\n{listed}")


def text_status(*groups, scale_up="NoActivity"):
    listed = "".join(
        f"  Name:        {name}\n  Health:      Healthy (ready={target} unready=0 "
        f"cloudProviderTarget={target} (minSize=0, maxSize={most}))\n"
        f"  ScaleUp:     {scale_up} (ready={target} cloudProviderTarget={target})\n\n"
        for name, target, most in groups
    )
    start = "Cluster-autoscaler status at 2023-01-01 00:00:00 +0000 UTC:\nCluster-wide:\n"
    return status_map(f"{start}  Health:      Healthy (ready=2)\n\nNodeGroups:\n{listed}")


def api(replicas, cpu="3", *, strategy=None, **spec):
    """By default each pod needs a node of its own."""
    return deployment("api", pod_spec(cpu, "1Gi", **spec), replicas=replicas, strategy=strategy)


def spread_over(key):
    selector = {"matchLabels": {"app": "api"}}
    rule = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [rule | {"labelSelector": selector}]}


def fit(source, cluster, *flags, scenario="steady", settings=""):
    """The run, and the scenario's result."""
    Path("kuberoom.toml").write_text(settings)
    sources = [save("app.json", *source)] if source else []
    cluster = ["--cluster", save("cluster.json", *cluster)]
    run = kuberoom_json("fit", *sources, *cluster, "--scenario", scenario, *flags)
    return run, run.json["scenarios"][scenario] if run.out else None


def grown(*arguments, **options):
    """The nodes added for a pass, or else the verdict."""
    run, result = fit(*arguments, **options)
    assert result, run.err
    return result["nodesAdded"] if result["verdict"] == "pass" else result["verdict"]
