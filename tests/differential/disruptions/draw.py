"""Random small clusters with workloads and disruption budgets. All the shares are assumed."""

import random
from dataclasses import dataclass, field

from tests.differential.random_clusters import OWNER, REQUIRED, Site, bound_volume, pod_term
from tests.support.objects import (
    HOSTNAME,
    ZONE,
    api_object,
    controller,
    disruption_budget,
    node,
    pod_spec,
)

SCENARIOS = ("drain", "zone-loss")
LEAVES_AT_ONCE = {
    "key": "node.kubernetes.io/unreachable",
    "operator": "Exists",
    "effect": "NoExecute",
    "tolerationSeconds": 1,
}
BOUNDS = (
    *[{"maxUnavailable": 1}] * 6,
    *[{"minAvailable": 1}] * 3,
    {"minAvailable": 2},
    {"minAvailable": "50%"},
    {"minAvailable": "80%"},
    {"maxUnavailable": "25%"},
    {"maxUnavailable": 0},
)


@dataclass
class Draw:
    """`rng` goes on to choose what depends on where the scheduler puts the pods."""

    scenario: str
    rng: random.Random
    site: Site
    volumes: list = field(default_factory=list)
    workloads: list = field(default_factory=list)


def draw(scenario, seed, number):
    rng = random.Random(f"{scenario} {seed} {number}")
    case = Draw(scenario, rng, Site(f"s{seed}-{scenario[0]}{number}"))
    site, zones, usual = case.site, "abc"[: rng.choice([2, 3, 3])], rng.choice([2, 4])
    cores = [rng.choice([usual, usual, usual, 2, 4]) for _ in range(rng.randint(3, 6))]
    for index, size in enumerate(cores):
        # The node controller counts a zone's nodes over all cases, so no two share a zone.
        labels = {OWNER: site.name, ZONE: f"{site.name}-{zones[index % len(zones)]}"}
        labels["disk"] = rng.choice(["ssd", "ssd", "hdd"]) if index else "ssd"
        site.nodes.append(node(f"{site.name}-n{index}", str(size), labels=labels))
    counts = [rng.choice([1, 2, 2, 3, 3, 4]) for _ in range(rng.randint(2, 4))]
    share = 1000 * sum(cores) * rng.uniform(0.15, 0.8) / sum(counts)
    for name, replicas in zip(("web", "api", "db", "cache"), counts, strict=False):
        cpu = min(1700, int(share * rng.uniform(0.5, 1.5)))
        case.workloads.append(_workload(case, name, replicas, cpu))
    if rng.random() < 0.2:
        agent = _spec(site, 100) | {"tolerations": []}
        case.workloads.insert(0, controller("DaemonSet", "agent", agent, namespace=site.name))
    if scenario == "drain":
        _add_budgets_and_bare_pod(case)
    return case


def _spec(site, cpu):
    return pod_spec(f"{cpu}m", nodeSelector={OWNER: site.name}, tolerations=[LEAVES_AT_ONCE])


def _workload(case, name, replicas, cpu):
    rng, site = case.rng, case.site
    spec, fields = _spec(site, cpu), {"namespace": site.name, "replicas": replicas}
    if rng.random() < 0.08:
        spec["nodeSelector"]["disk"] = "ssd"
    if rng.random() < 0.15:
        term = pod_term(name, rng.choice([HOSTNAME, HOSTNAME, ZONE]))
        spec["affinity"] = {"podAntiAffinity": {REQUIRED: [term]}}
    if rng.random() < 0.3:
        honor = {"nodeTaintsPolicy": "Honor"}
        rule = pod_term(name, rng.choice([ZONE, ZONE, ZONE, HOSTNAME]))
        rule |= {"maxSkew": rng.choice([1, 1, 2]), "whenUnsatisfiable": "DoNotSchedule"}
        rule |= rng.choice([{}, {}, honor, honor, honor | {"minDomains": 2}])
        spec["topologySpreadConstraints"] = [rule]
    if rng.random() < 0.7:
        return controller("Deployment", name, spec, **fields)
    if replicas <= 2 and rng.random() < 0.3:
        case.volumes += bound_volume(rng, site, name, "ReadWriteMany")
        spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
    policy = rng.choice(["OrderedReady", "Parallel"])
    return controller("StatefulSet", name, spec, podManagementPolicy=policy, **fields)


def _add_budgets_and_bare_pod(case):
    rng, site = case.rng, case.site
    names = [item["metadata"]["name"] for item in case.workloads if item["kind"] != "DaemonSet"]
    for name in names:
        if rng.random() < 0.55:
            always = {"unhealthyPodEvictionPolicy": "AlwaysAllow"} if rng.random() < 0.3 else {}
            bound = rng.choice(BOUNDS) | always
            site.budgets.append(disruption_budget(name, namespace=site.name, **bound))
    if rng.random() < 0.08:
        everything = {"selector": {}, **rng.choice(BOUNDS)}
        site.budgets.append(disruption_budget("all", namespace=site.name, **everything))
    if rng.random() < 0.2:
        spec = _spec(site, 100) | {"nodeName": rng.choice(site.nodes)["metadata"]["name"]}
        labels = {"labels": {"app": rng.choice(["debug", names[0]])}}
        if labels["labels"]["app"] == "debug" or case.workloads[0]["kind"] == "Deployment":
            site.pods.append(api_object("v1", "Pod", "bare", site.name, labels, spec=spec))
