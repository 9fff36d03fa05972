"""Ask a real control plane, and real kubelets."""

import csv
import math
import re
import shutil
from collections import Counter, defaultdict
from fractions import Fraction

from tests.recorded import MANIFESTS
from tests.support.objects import (
    HOSTNAME,
    ZONE,
    api_object,
    autoscaler,
    container,
    controller,
    deployment,
    disruption_budget,
    job,
    pod_spec,
    sidecar,
)

SERIES = re.compile(r"(?m)^kube_pod_resource_request\{(.*)\} (\S+)$")
SCHEDULER = "--server=https://127.0.0.1:10259", "--insecure-skip-tls-verify"
KINDS = "nodes,pods,deploy,rs,sts,ds,jobs,cronjobs,hpa,pdb,quota,limits"
BIG_NODE = {"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti"}
BIG_NODE |= {"hugepages-2Mi": "1Gi", "nvidia.com/gpu": "4"}
KUBELET = {"kubeReserved": {"cpu": "100m", "memory": "512Mi"}}


def charges(lab, pods):
    """The sum of the scheduler's own figures for these pods, once it has seen them bound."""
    wanted = {(pod["metadata"]["namespace"], pod["metadata"]["name"]) for pod in pods}
    asking = {
        (pod["metadata"]["namespace"], pod["metadata"]["name"])
        for pod in pods
        if pod["status"]["qosClass"] != "BestEffort"
    }

    def read():
        found = defaultdict(dict)
        metrics = lab.kubectl(*SCHEDULER, "get", "--raw=/metrics/resources").stdout
        for text, value in SERIES.findall(metrics):
            labels = dict(re.findall(r'(\w+)="([^"]*)"', text))
            if (key := (labels["namespace"], labels["pod"])) in wanted and labels["node"]:
                # Stored values are whole thousandths, so this undoes the error of the float.
                thousandths = round(Fraction(value) * 1000)
                unit = 1 if labels["resource"] == "cpu" else 1000
                found[key][labels["resource"]] = math.ceil(Fraction(thousandths, unit))
        return found.keys() >= asking and found

    each = lab.wait_for("the scheduler's figures", read).values()
    return dict(sum(map(Counter, each), Counter(pods=len(pods))))


def _without_hooks(text):
    """The text itself is kept, so that kubectl is the only one to interpret its figures."""
    return "\n---\n".join(part for part in text.split("\n---\n") if "helm.sh/hook" not in part)


def _all_pods_are_bound(lab):
    """The pods, once no controller has anything left to create."""
    items = lab.get("hpa,deploy,rs,rc,sts,ds,pods", "-A")["items"]
    of_kind = defaultdict(list)
    for item in items:
        of_kind[item["kind"]].append(item)
    replicas = {d["metadata"]["name"]: d["spec"]["replicas"] for d in of_kind["Deployment"]}
    scalers = [scaler["spec"] for scaler in of_kind["HorizontalPodAutoscaler"]]
    counted = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet")
    owners = [item for kind in counted for item in of_kind[kind]]
    return (
        all(replicas[s["scaleTargetRef"]["name"]] >= s["minReplicas"] for s in scalers)
        and all(o["status"].get("replicas", 0) == o["spec"]["replicas"] for o in owners)
        and all(daemon["status"]["currentNumberScheduled"] for daemon in of_kind["DaemonSet"])
        and all("nodeName" in pod["spec"] for pod in of_kind["Pod"])
        and of_kind["Pod"]
    )


def manifest_totals(lab):
    """Install each manifest in a lab with no nodes, one after the other."""
    lab.add_node("big", BIG_NODE)
    found, seen = {}, set()
    for file in sorted(MANIFESTS.iterdir()):
        lab.kubectl("apply", "-f-", input=_without_hooks(file.read_text()))
        pods = lab.wait_for(f"the pods of {file.name}", lambda: _all_pods_are_bound(lab))
        found[file.name] = charges(lab, [p for p in pods if p["metadata"]["uid"] not in seen])
        seen = {pod["metadata"]["uid"] for pod in pods}
    return found


def _workloads():
    """Of their pods, five run, one has finished, and one is too large for any node."""
    web = pod_spec("150m", "96Mi", initContainers=[sidecar("25m", "16Mi")])
    database = {"containers": [container(limits={"cpu": "400m", "memory": "300M"})]}
    database["nodeSelector"] = {HOSTNAME: "node-2"}
    agent = pod_spec("10m", "20Mi", nodeSelector={HOSTNAME: "node-1"})
    done = {"containers": [container("300m", "32Mi", command=["true"])]}
    return [
        deployment("web", web, namespace="shop", replicas=2),
        autoscaler("web", 2, 4, namespace="shop"),
        disruption_budget("web", namespace="shop", maxUnavailable=1),
        controller("StatefulSet", "database", database, namespace="shop", replicas=1),
        job("import", done, namespace="shop"),
        controller("DaemonSet", "agent", agent, namespace="kube-system"),
        api_object("v1", "Pod", "shell", "default", spec=pod_spec()),
        api_object("v1", "Pod", "too-large", "default", spec=pod_spec("500", "1Gi")),
    ]


def record_cluster(lab, folder):
    """Dump a lab of two real nodes into the folder. Returns what each node is charged."""
    for name, zone in zip(lab.nodes, "ab", strict=True):
        lab.kubectl("label", "node", name, f"{ZONE}={zone}")
    lab.add_namespace("shop")
    lab.apply(*_workloads())

    def settled():
        pods = lab.get("pods", "-A")["items"]
        phases = Counter(pod["status"]["phase"] for pod in pods)
        return phases == {"Running": 5, "Succeeded": 1, "Pending": 1} and pods

    lab.wait_for("the pods to start", settled)
    lab.kubectl("-n", "shop", "rollout", "status", "deployment/web", "statefulset/database")
    lab.kubectl("-n", "shop", "wait", "--for=condition=complete", "job/import")
    _dump(lab, folder)
    running = [pod for pod in settled() if pod["status"]["phase"] == "Running"]
    return {
        name: charges(lab, [pod for pod in running if pod["spec"]["nodeName"] == name])
        for name in lab.nodes
    }


def _dump(lab, folder):
    kubelet = "/api/v1/nodes/node-1/proxy"
    commands = {
        "get.json": f"get {KINDS} -A -o json",
        "get.yaml": "get nodes,pods -A -o yaml --show-managed-fields",
        "describe-nodes.txt": "describe nodes",
        "nodes.yaml": "get nodes -o yaml",
        # What support tools collect: the API's own lists, whose items name no kind, and more.
        "bundle/nodes.json": "get --raw /api/v1/nodes",
        "bundle/pods.json": "get --raw /api/v1/pods",
        "bundle/configz-node-1.json": f"get --raw {kubelet}/configz",
        "bundle/stats-summary.json": f"get --raw {kubelet}/stats/summary",
        "bundle/metrics.prom": f"get --raw {kubelet}/metrics/resource",
    }
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "bundle").mkdir(parents=True)
    for name, command in commands.items():
        (folder / name).write_text(lab.kubectl(*command.split()).stdout)
    namespaces = "--namespaces=default,kube-system,shop"
    lab.kubectl("cluster-info", "dump", namespaces, f"--output-directory={folder}/cluster-info")
    neutral = _neutral_names(lab)
    personal = "|".join(map(re.escape, filter(None, neutral)))
    for file in (path for path in folder.rglob("*") if path.is_file()):
        if file.name == "events.json":  # long, and never read
            file.unlink()
        else:
            file.write_text(re.sub(personal, lambda match: neutral[match[0]], file.read_text()))


def _neutral_names(lab):
    """A stand-in for each text that would identify the machine that recorded."""
    facts = lab.get("node", "node-1")["status"]["nodeInfo"]
    return {
        str(lab.folder.dir): "/run/lab",
        facts["machineID"]: "1" * 32,
        facts["systemUUID"]: "1" * 32,
        facts["bootID"]: "22222222-2222-4222-8222-222222222222",
        facts["kernelVersion"]: "6.1.0",
    }


def write_totals(file, totals):
    resources = sorted({resource for amounts in totals.values() for resource in amounts})
    with file.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, ["name", *resources], lineterminator="\n")
        writer.writeheader()
        writer.writerows({"name": name, **amounts} for name, amounts in totals.items())
