"""The Prometheus Operator's reloader, and the components of VictoriaMetrics."""

import re

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, Unknowable
from kuberoom.kube.operators.computed.reading import count, only, sides, table, written_containers

_RELOADER_FLAG = re.compile(r"(?<!\S)--?config-reloader-(cpu|memory)(?:-(request|limit))?[= ](\S+)")
# Requests of CPU and memory, then limits.
_DEFAULTS = {
    "vmsingle": ("150m", "500Mi", "1200m", "1500Mi"),
    "vmagent": ("50m", "200Mi", "200m", "500Mi"),
    "vmalert": ("50m", "200Mi", "200m", "500Mi"),
    "vmalertmanager": ("30m", "56Mi", "100m", "256Mi"),
    "vmauth": ("50m", "100Mi", "200m", "300Mi"),
    "vmstorage": ("250m", "500Mi", "1", "1500Mi"),
    "vmselect": ("100m", "500Mi", "500m", "1000Mi"),
    "vminsert": ("150m", "200Mi", "500m", "500Mi"),
}
_RELOADED = {"vmagent", "vmalert", "vmalertmanager", "vmauth"}
_STATEFUL = {"vmalertmanager", "vmstorage", "vmselect"}


def prometheus_operator(_: Plain, catalog: Catalog) -> Plain:
    """The `reloader`'s resources. A flag of 0 leaves its value out."""
    flags: dict[tuple[str, str], set[str]] = {}
    for container in written_containers(catalog):
        lists = (container.get(field) for field in ("command", "args"))
        line = " ".join(str(word) for one in lists if isinstance(one, list) for word in one)
        own = {
            (f"{side}s", resource): value
            for resource, named, value in _RELOADER_FLAG.findall(line)
            for side in ([named] if named else ["request", "limit"])
        }
        for place, value in own.items():
            flags.setdefault(place, set()).add(value)
    resources = {side: {"cpu": "10m", "memory": "50Mi"} for side in ("requests", "limits")}
    for (side, resource), (value, *others) in flags.items():
        if others or "$" in value:
            raise Unknowable("the operator's --config-reloader flags in SOURCE give no one size")
        resources[side][resource] = value
        if value == "0":
            del resources[side][resource]
    return {"reloader": resources}


def victoria_metrics(body: Plain, _: Catalog) -> Plain:
    spec, kind = table(body, "spec"), str(body.get("kind")).lower()
    components = {kind: spec} if kind in _DEFAULTS else {}
    if kind == "vmcluster":
        names = [n for n in ("vmstorage", "vmselect", "vminsert") if spec.get(n) is not None]
        components = {name: table(spec, name) for name in names}
        if table(spec, "requestsLoadBalancer").get("enabled"):
            components["vmclusterlb"] = table(spec, "requestsLoadBalancer.spec")
    return {"parts": [_component(name, own) for name, own in components.items()]}


def _component(name: str, spec: Plain) -> Plain:
    """A default applies to a resource that has neither a request nor a limit."""
    requests, limits = sides(spec)
    defaults = _DEFAULTS.get(name, _DEFAULTS["vmauth"])
    for index, resource in enumerate(("cpu", "memory")):
        if spec.get("useDefaultResources") is not False and resource not in {*requests, *limits}:
            requests[resource], limits[resource] = defaults[index], defaults[index + 2]
    like = "StatefulSet" if name in _STATEFUL or spec.get("statefulMode") else "Deployment"
    shards, scaler = max(count(spec, "shardCount", 1), 1), table(spec, "hpa")
    replicas = count(scaler, "minReplicas", 1) if scaler else count(spec, "replicaCount", 1)
    update = "Recreate" if name == "vmsingle" else spec.get("updateStrategy")
    return {
        "name": name,
        "like": "DaemonSet" if spec.get("daemonSetMode") else like,
        "replicas": replicas * shards,
        "max": scaler.get("maxReplicas"),
        "spec": spec,
        "strategy": {"type": update, **only(spec, "rollingUpdate")} if update else None,
        "container": "alertmanager" if name == "vmalertmanager" else name,
        "resources": {"requests": requests, "limits": limits},
        "reloads": name in _RELOADED,
    }
