"""Small repositories, written into the test's own folder."""

import json
from pathlib import Path

from tests.support.command import kuberoom_json
from tests.support.objects import deployment, pod_spec
from tests.support.programs import require

URL = "https://git.example.test/fleet.git"
REPO = ("--repo", f"{URL}=repo")
FLUX_SYSTEM = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
TEMPLATE = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers: [{name: c, image: x, resources: {requests: {cpu: "{{ .Values.cpu }}"}}}]
"""


def write(path, *documents):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    texts = (one if isinstance(one, str) else json.dumps(one) for one in documents)
    Path(path).write_text("\n---\n".join(texts))
    return str(path)


def chart(folder, template=TEMPLATE, **fields):
    """By default one Deployment, named after the release, with one pod of 100m."""
    require("helm")
    metadata = {"apiVersion": "v2", "name": Path(folder).name, "version": "1.0.0", **fields}
    write(f"{folder}/Chart.yaml", metadata)
    write(f"{folder}/values.yaml", {"replicas": 1, "cpu": "100m"})
    write(f"{folder}/templates/all.yaml", template)
    return folder


def overlay(folder, **fields):
    require("kustomize")
    write(f"{folder}/kustomization.yaml", fields)
    return folder


def web(name="web", replicas=1, cpu="100m"):
    return deployment(name, pod_spec(cpu), replicas=replicas)


def custom(api, kind, name, namespace, **body):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


def kustomization(name, path, **spec):
    require("kustomize")
    spec = {"path": path, "sourceRef": FLUX_SYSTEM, **spec}
    return custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def helm_release(name, path="./charts/web", source=FLUX_SYSTEM, more=(), **spec):
    spec = {"chart": {"spec": {"chart": path, "sourceRef": source, **dict(more)}}, **spec}
    return custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shop", spec=spec)


def flux_source(kind, name, url, **spec):
    return custom("source.toolkit.fluxcd.io/v1", kind, name, "shop", spec={"url": url, **spec})


def cluster(*objects, name="prod"):
    """A folder that Flux was bootstrapped in."""
    folder = f"repo/clusters/{name}"
    write(f"{folder}/flux-system/gotk-sync.yaml", kustomization("flux-system", f"clusters/{name}"))
    write(f"{folder}/all.yaml", *objects)
    return folder


def application(name, *sources, server="https://kubernetes.default.svc"):
    sources = [{"repoURL": URL, **source} for source in sources]
    spec = {"source": sources[0]} if len(sources) == 1 else {"sources": sources}
    spec["destination"] = {"server": server, "namespace": "shop"}
    return custom("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def footprint(*arguments):
    return kuberoom_json("footprint", *arguments)


def counted(*arguments, code=0):
    """The millicores of each workload, by namespace and name."""
    run = footprint(*arguments)
    assert run.code == code, run.err or run.json["findings"]
    return cpu_of(run)


def cpu_of(run):
    return {f"{w['namespace']}/{w['name']}": w["total"]["cpu"] for w in run.json["workloads"]}


def uncounted(run):
    """What is said of each app that is not counted."""
    assert run.code == 3, run.err or run.json["findings"]
    found = (one for one in run.json["findings"] if one["code"] == "uncounted-pods")
    return {one["subject"]: f"{one['message']} {one['remedy']}" for one in found}
