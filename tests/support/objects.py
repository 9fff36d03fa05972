"""Small Kubernetes objects for tests, valid enough for a real API server."""

import json
from pathlib import Path

IMAGE = "kubelab.local/busybox:1"
KI, MI, GI = 2**10, 2**20, 2**30
HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"


def container(cpu=None, memory=None, *, name="app", requests=None, limits=None, **fields):
    wanted = {"cpu": cpu, "memory": memory} | (requests or {})
    resources = {"requests": {k: v for k, v in wanted.items() if v is not None}, "limits": limits}
    stated = {key: value for key, value in resources.items() if value}
    return {"name": name, "image": IMAGE, "resources": stated, **fields}


def sidecar(cpu=None, memory=None, *, name="sidecar", **fields):
    return container(cpu, memory, name=name, restartPolicy="Always", **fields)


def pod_spec(cpu=None, memory=None, **fields):
    return {"containers": [container(cpu, memory)], **fields}


def api_object(api_version, kind, name, namespace=None, metadata=None, **fields):
    where = {"namespace": namespace} if namespace else {}
    meta = {"name": name, **where, **(metadata or {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": meta, **fields}


def owned_by(kind, name):
    owner = {"apiVersion": "v1", "kind": kind, "name": name, "uid": name, "controller": True}
    return {"ownerReferences": [owner]}


def pod(name, spec, *, node=None, phase="Running", namespace=None, status=None, **metadata):
    bound = {"nodeName": node} if node else {}
    status = {"phase": phase, **(status or {})}
    return api_object("v1", "Pod", name, namespace, metadata, spec=spec | bound, status=status)


def controller(kind, name, spec, *, namespace=None, metadata=None, **fields):
    """A Deployment, StatefulSet, DaemonSet or ReplicaSet whose pods have the label app=NAME."""
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    body = {"selector": {"matchLabels": {"app": name}}, "template": template, **fields}
    return api_object("apps/v1", kind, name, namespace, metadata, spec=body)


def deployment(name, spec, **fields):
    return controller("Deployment", name, spec, **fields)


def job(name, spec, *, namespace=None, metadata=None, status=None, **fields):
    body = {"template": {"spec": spec | {"restartPolicy": "Never"}}, **fields}
    return api_object("batch/v1", "Job", name, namespace, metadata, spec=body, status=status or {})


def cron_job(name, spec, schedule, *, namespace=None, job_fields=None, **fields):
    template = {"spec": job(name, spec, **(job_fields or {}))["spec"]}
    body = {"schedule": schedule, "jobTemplate": template, **fields}
    return api_object("batch/v1", "CronJob", name, namespace, spec=body)


def autoscaler(target, minimum, maximum, *, kind="Deployment", namespace=None, **fields):
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": target}
    spec = {"scaleTargetRef": reference, "minReplicas": minimum, "maxReplicas": maximum, **fields}
    return api_object("autoscaling/v2", "HorizontalPodAutoscaler", target, namespace, spec=spec)


def quota(hard, *, name="quota", namespace=None, **fields):
    return api_object("v1", "ResourceQuota", name, namespace, spec={"hard": hard, **fields})


def limit_range(*limits, name="limits", namespace=None):
    entries = [{"type": "Container", **entry} for entry in limits]
    return api_object("v1", "LimitRange", name, namespace, spec={"limits": entries})


def node(name, cpu="4", memory="16Gi", *, resources=None, labels=None, status=None, **spec):
    amounts = {"cpu": cpu, "memory": memory, "pods": "110", **(resources or {})}
    ready = [{"type": "Ready", "status": "True"}]
    return api_object(
        "v1",
        "Node",
        name,
        metadata={"labels": {HOSTNAME: name, "kubernetes.io/os": "linux", **(labels or {})}},
        spec=spec,
        status={"capacity": amounts, "allocatable": amounts, "conditions": ready, **(status or {})},
    )


def save(name, *objects):
    """Write the objects as a List in the current folder, and return the file's name."""
    Path(name).write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return name


def disruption_budget(app, *, name=None, namespace=None, status=None, **spec):
    """It selects the pods with the label app=APP, unless it is given a selector."""
    body = {"selector": {"matchLabels": {"app": app}}, **spec}
    stated = {"status": status} if status else {}
    kind = "PodDisruptionBudget"
    return api_object("policy/v1", kind, name or app, namespace, spec=body, **stated)
