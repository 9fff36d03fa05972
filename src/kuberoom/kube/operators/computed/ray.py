"""KubeRay: the head and worker groups of a RayCluster, RayService or RayJob."""

from collections.abc import Iterator

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain
from kuberoom.kube.operators.computed.reading import (
    count,
    only,
    sized,
    table,
    tables,
    with_container,
)

_NO_CEILING = 2**31 - 1
_SUBMITTER = {
    "name": "ray-job-submitter",
    "resources": {
        "requests": {"cpu": "500m", "memory": "200Mi"},
        "limits": {"cpu": "1", "memory": "1Gi"},
    },
}


def cluster(body: Plain, _: Catalog) -> Plain:
    outer = table(body, "spec")
    field = {"RayJob": "rayClusterSpec", "RayService": "rayClusterConfig"}.get(body["kind"])
    spec = table(outer, field) if field else outer
    ended = table(body, "status").get("jobDeploymentStatus") in ("Complete", "Failed")
    if outer.get("suspend") or spec.get("suspend"):
        return {"parts": []}
    if ended and outer.get("shutdownAfterJobFinishes"):
        return {"parts": []}
    mode = (outer.get("submissionMode") or "K8sJobMode") if body["kind"] == "RayJob" else ""
    parts = [] if outer.get("clusterSelector") else [_head(spec, mode), *_workers(spec)]
    if mode == "K8sJobMode" and not ended:
        template = table(outer, "submitterPodTemplate") or with_container({}, _SUBMITTER)
        parts.append({"name": "submitter", "replicas": 1, "template": template})
    return {"parts": parts}


def _head(spec: Plain, mode: str) -> Plain:
    template = table(spec, "headGroupSpec.template")
    if spec.get("enableInTreeAutoscaling"):
        stated = only(table(spec, "autoscalerOptions"), "resources")
        template = with_container(template, sized("autoscaler", "500m", "512Mi") | stated)
    if mode == "SidecarMode":
        template = with_container(template, _SUBMITTER)
    return {"name": "head", "replicas": 1, "template": template}


def _workers(spec: Plain) -> Iterator[Plain]:
    """Each replica of a group is `numOfHosts` pods."""
    waiter = sized("wait-gcs-ready", "200m", "256Mi")
    for group in tables(spec, "workerGroupSpecs"):
        least, most = count(group, "minReplicas", 0), count(group, "maxReplicas", _NO_CEILING)
        hosts = max(count(group, "numOfHosts", 1), 1)
        ceiling = 0 if most * hosts >= _NO_CEILING else most * hosts
        if most and not group.get("suspend"):
            yield {
                "name": f"{group.get('groupName')}-worker",
                "replicas": min(max(count(group, "replicas", 0), least), most) * hosts,
                "max": ceiling if spec.get("enableInTreeAutoscaling") else None,
                "template": with_container(table(group, "template"), waiter, "initContainers"),
            }
