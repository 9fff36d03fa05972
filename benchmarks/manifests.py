"""Manifests to install, with what they request worked out from the generator's integers."""

import random
from itertools import count

import yaml

from .gen_cluster.nodes import random_nodes
from .gen_cluster.owners import DEPLOYMENT_STRATEGIES
from .gen_cluster.placement import Placer
from .gen_cluster.population import random_workload
from .gen_cluster.templates import app_labels, template


class _Dumper(yaml.CSafeDumper):
    """Writes as chart authors do: no aliases, and long text as blocks."""

    def ignore_aliases(self, data):
        return True

    def represent_str(self, data):
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(objects):
    return yaml.dump_all(objects, Dumper=_Dumper, explicit_start=True)


def services(replicas, *, rules=False):
    """Workloads without end, each with one of these replica counts."""
    rng = random.Random(1)
    placer = Placer(rng, random_nodes(rng, 500))
    for index in count():
        workload = random_workload(rng, index, "Deployment")
        workload.name, workload.namespace = f"new-{workload.name}", "default"
        workload.replicas = rng.choice(replicas)
        if rules:
            workload.rules = placer.random_rules(workload.replicas)
        yield workload


def deployment(workload):
    labels = app_labels(workload)
    spec = {
        "replicas": workload.replicas,
        "selector": {"matchLabels": labels},
        "strategy": random.Random(workload.name).choice(DEPLOYMENT_STRATEGIES),
        "template": template(workload, labels),
    }
    return _object("apps/v1", "Deployment", workload.name, spec=spec)


def requested(workloads):
    """In the form of a report's total."""
    total = {
        name: sum(w.replicas * w.request(name) for w in workloads) for name in ("cpu", "memory")
    }
    return total | {"pods": sum(workload.replicas for workload in workloads)}


def write_bundle(file, size):
    """About `size` bytes of Deployments."""
    workloads = []
    for workload in services([1, 2, 3, 5]):
        if size <= 0:
            break
        workloads.append(workload)
        size -= file.write(as_yaml([deployment(workload)]))
    return requested(workloads)


def write_chart(folder, workloads):
    """A Helm chart with work for every scenario. Returns the workloads that are not CronJobs."""
    resident = []
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    for index, workload in enumerate(workloads):
        if index % 10 == 9:
            objects = [_cron_job(workload)]
        else:
            objects = [deployment(workload)]
            resident.append(workload)
        if index % 5 == 0:
            objects.append(_autoscaler(workload))
        (folder / "templates" / f"{workload.name}.yaml").write_text(as_yaml(objects))
    return resident


def _object(api_version, kind, name, **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}


def _autoscaler(workload):
    spec = {
        "minReplicas": workload.replicas,
        "maxReplicas": 3 * workload.replicas,
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": workload.name},
    }
    return _object("autoscaling/v2", "HorizontalPodAutoscaler", workload.name, spec=spec)


def _cron_job(workload):
    job = {"activeDeadlineSeconds": 600, "template": template(workload, app_labels(workload))}
    job["template"]["spec"]["restartPolicy"] = "Never"
    spec = {"schedule": "*/15 * * * *", "jobTemplate": {"spec": job}}
    return _object("batch/v1", "CronJob", workload.name, spec=spec)
