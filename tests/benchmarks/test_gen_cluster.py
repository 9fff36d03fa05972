"""The generated cluster is one that Kubernetes could have produced."""

import io
import json
from collections import Counter, defaultdict
from datetime import datetime

import pytest
from kubernetes.utils import parse_quantity

from benchmarks.gen_cluster import write_cluster
from tests.support.objects import ZONE

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def generate(**options):
    file = io.StringIO()
    totals = write_cluster(file, **options)
    kinds = defaultdict(list)
    for item in json.loads(file.getvalue())["items"]:
        kinds[item["kind"]].append(item)
    return kinds, totals


@pytest.fixture(scope="module")
def cluster():
    return generate(nodes=60, pods=2000, seed=2, workloads=True)[0]


def owned_by(owner, objects):
    uid = owner["metadata"]["uid"]
    return [
        o for o in objects if uid in [r["uid"] for r in o["metadata"].get("ownerReferences", [])]
    ]


def placements(cluster):
    """Each replicated workload's pod spec, with the labels of each bound pod's node."""
    labels = {node["metadata"]["name"]: node["metadata"]["labels"] for node in cluster["Node"]}
    for owner in cluster["ReplicaSet"] + cluster["StatefulSet"]:
        names = [pod["spec"].get("nodeName") for pod in owned_by(owner, cluster["Pod"])]
        yield owner["spec"]["template"]["spec"], [labels[name] for name in names if name]


def selects(spec, labels):
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED, {})
    terms = required.get("nodeSelectorTerms", [])
    return all(labels[e["key"]] in e["values"] for term in terms for e in term["matchExpressions"])


@pytest.mark.parametrize("workloads", [False, True])
@pytest.mark.parametrize(("nodes", "pods"), [(1, 0), (5, 7), (2, 400), (10, 300)])
def test_the_dump_has_the_size_asked_for_and_no_node_is_overfull(nodes, pods, workloads):
    cluster, totals = generate(nodes=nodes, pods=pods, workloads=workloads)
    assert (len(cluster["Node"]), len(cluster["Pod"])) == (nodes, pods)
    running = [pod for pod in cluster["Pod"] if pod["status"]["phase"] == "Running"]
    per_node = Counter(pod["spec"]["nodeName"] for pod in running)
    for node in cluster["Node"]:
        name, allocatable = node["metadata"]["name"], node["status"]["allocatable"]
        assert totals[name]["pods"] == per_node[name] <= int(allocatable["pods"])
        assert totals[name]["cpu_milli"] <= 1000 * parse_quantity(allocatable["cpu"])
        assert totals[name]["memory_bytes"] <= parse_quantity(allocatable["memory"])


def test_the_seed_decides_the_output():
    first, again, other = (generate(nodes=5, pods=99, seed=s, workloads=True) for s in (1, 1, 2))
    assert first == again != other


def test_a_small_cluster_has_work_for_every_scenario():
    cluster, _ = generate(nodes=10, pods=300, workloads=True)
    kinds = {"Deployment", "StatefulSet", "DaemonSet", "CronJob", "HorizontalPodAutoscaler"}
    assert kinds <= cluster.keys()
    assert len({node["status"]["nodeInfo"]["bootID"] for node in cluster["Node"]}) == 10


def test_every_pod_matches_its_owner(cluster):
    seen = 0
    for owner in (o for k in ("ReplicaSet", "StatefulSet", "DaemonSet", "Job") for o in cluster[k]):
        spec, pods = owner["spec"], owned_by(owner, cluster["Pod"])
        assert len(pods) == spec.get("replicas", spec.get("completions", len(cluster["Node"])))
        seen += len(pods)
        for pod in pods:
            assert spec["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
            assert [c["resources"] for c in pod["spec"]["containers"]] == [
                c["resources"] for c in spec["template"]["spec"]["containers"]
            ]
    assert seen == len(cluster["Pod"])


def test_a_deployment_has_one_replica_set_with_its_template(cluster):
    for deployment in cluster["Deployment"]:
        (replica_set,) = owned_by(deployment, cluster["ReplicaSet"])
        assert replica_set["spec"]["replicas"] == deployment["spec"]["replicas"]
        assert replica_set["spec"]["template"]["spec"] == deployment["spec"]["template"]["spec"]
    strategies = {deployment["spec"]["strategy"]["type"] for deployment in cluster["Deployment"]}
    assert strategies == {"RollingUpdate", "Recreate"}


def test_an_autoscaler_leaves_its_deployment_room_to_grow(cluster):
    replicas = {d["metadata"]["name"]: d["spec"]["replicas"] for d in cluster["Deployment"]}
    specs = [autoscaler["spec"] for autoscaler in cluster["HorizontalPodAutoscaler"]]
    assert specs
    for spec in specs:
        assert spec["minReplicas"] <= replicas[spec["scaleTargetRef"]["name"]] < spec["maxReplicas"]


def test_a_cron_job_has_finished_runs_that_took_time(cluster):
    assert cluster["CronJob"]
    for cron_job in cluster["CronJob"]:
        runs = [job["status"] for job in owned_by(cron_job, cluster["Job"])]
        times = [
            datetime.fromisoformat(r[k]) for r in runs for k in ("startTime", "completionTime")
        ]
        assert times == sorted(set(times))
        assert runs[-1]["startTime"] == cron_job["status"]["lastScheduleTime"]


def test_node_affinity_holds(cluster):
    cases = [(s, n) for s, n in placements(cluster) if "nodeAffinity" in s.get("affinity", {})]
    assert cases
    assert all(selects(spec, labels) for spec, nodes in cases for labels in nodes)


def test_required_anti_affinity_holds(cluster):
    cases = [
        [labels["kubernetes.io/hostname"] for labels in nodes]
        for spec, nodes in placements(cluster)
        if REQUIRED in spec.get("affinity", {}).get("podAntiAffinity", {})
    ]
    assert max(map(len, cases)) >= 10
    assert all(len(set(hosts)) == len(hosts) for hosts in cases)


def test_required_spread_holds(cluster):
    everywhere = [node["metadata"]["labels"] for node in cluster["Node"]]
    skews = []
    for spec, nodes in placements(cluster):
        for constraint in spec.get("topologySpreadConstraints", []):
            if constraint["whenUnsatisfiable"] == "DoNotSchedule":
                zones = {labels[ZONE] for labels in everywhere if selects(spec, labels)}
                counts = [sum(labels[ZONE] == zone for labels in nodes) for zone in zones]
                skews.append(max(counts) - min(counts))
    assert max(skews) == 1
