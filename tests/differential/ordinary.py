"""Ordinary installs: releases like published charts, on clusters that have about enough room.

The weights are counts over the 105 workloads of 19 published charts and manifests, which
docs/background/accuracy.md names. What they cannot show is marked as assumed. None of it may be
tuned to kuberoom's verdicts, or their share of `unknown` would mean nothing.
"""

import random

from tests.differential.random_clusters import OWNER, REQUIRED, Site, bound_volume, pod_term
from tests.differential.random_priorities import UNITS, add_priorities, draw
from tests.differential.random_releases import (
    KINDS,
    Install,
    bare_workload,
    case_name,
    order_and_delays,
    restarted,
)
from tests.differential.random_rules import PREFERRED, pod_of
from tests.support.objects import HOSTNAME, ZONE, api_object, container, node

WORKLOADS = {1: 6, 2: 1, 3: 2, 4: 1, 5: 2, 6: 2, 7: 2, 9: 1, 12: 1, 30: 1}
CONTROLLERS = {"Deployment": 87, "StatefulSet": 11, "DaemonSet": 7}
REPLICAS = {"Deployment": {1: 83, 2: 3}, "StatefulSet": {1: 8, 2: 1, 3: 1}}
POD_MANAGEMENT = {"OrderedReady": 6, "Parallel": 5}
# maxSurge and maxUnavailable.
PACES = {
    "Deployment": {
        ("25%", "25%"): 72,
        "Recreate": 5,
        ("25%", 0): 4,
        ("100%", 0): 2,
        (0, 1): 2,
        (1, 1): 1,
        ("100%", "25%"): 1,
    },
    "DaemonSet": {(0, "100%"): 3, (0, 1): 2, (0, "10%"): 1, (1, 0): 1},
}
REQUESTED = {(): 25, ("memory",): 29, ("cpu", "memory"): 51}
# Millicores and MiB, each counted at the nearest of these sizes.
SIZES = {
    "cpu": {30: 3, 100: 34, 200: 6, 250: 2, 300: 2, 500: 3, 1000: 1},
    "memory": {32: 12, 64: 12, 100: 12, 128: 14, 200: 7, 256: 7, 384: 4, 512: 9, 1024: 2, 2048: 1},
}

# Assumed: the nodes, how full they are, and what an upgrade changes.
NODES = {1: 2, 2: 2, 3: 4, 4: 1, 5: 1, 6: 1}
CORES = {2: 1, 4: 2, 8: 1}
MIB_PER_CORE = 4096
# A release asks for 2 ** x of the free room. One that is upgraded must run first.
FILL_EXPONENT, FILL_EXPONENT_BEFORE_UPGRADE = (-2, 1), (-2, 0)
RESIZED, SIZE_FACTORS, SCALED_UP = 0.25, (0.5, 1.25, 1.5, 2), 0.1
SMALL_NEIGHBOURS, THEIR_REPLICAS = {0: 1, 1: 1, 2: 1, 3: 1}, {1: 2, 2: 2, 3: 1, 4: 1}


def ordinary_install(seed, number, repeat=0):
    rng = random.Random(f"ordinary {seed} {number}")
    site = Site(case_name(seed, f"o{number}", repeat))
    kind, cores, zones = draw(rng, KINDS), draw(rng, CORES), "abc"[: rng.choice([1, 3])]
    size = {"cpu": cores * 1000 - 100, "memory": cores * MIB_PER_CORE - 1024}
    for index in range(draw(rng, NODES)):
        labels = {OWNER: site.name, ZONE: zones[index % len(zones)]}
        site.nodes.append(node(f"{site.name}-n{index}", *_spelled(size).values(), labels=labels))
    first = [_workload(rng, site, f"app{index}") for index in range(draw(rng, WORKLOADS))]
    exponent = rng.uniform(*FILL_EXPONENT if kind == "install" else FILL_EXPONENT_BEFORE_UPGRADE)
    _fill_nodes(rng, site, size, first, 2**exponent)
    fixtures = [item for workload in first for item in _add_volumes(rng, site, workload)]
    second = restarted(first)
    for workload in second if kind == "upgrade" else ():
        _change(rng, workload)
    rng_of_priorities = random.Random(f"ordinary {seed} {number} priorities")
    _split_fillers(rng_of_priorities, site)
    add_priorities(rng_of_priorities, site, first, second)
    delays = order_and_delays(rng, site, repeat, first, second)
    return Install(site, fixtures, first, second, kind, delays)


def _spelled(amounts):
    return {name: f"{amount}{UNITS[name]}" for name, amount in amounts.items()}


def _requests(workload):
    stated = pod_of(workload)["containers"][0]["resources"]["requests"]
    return {name: int(text.removesuffix(UNITS[name])) for name, text in stated.items()}


def _set_requests(workload, amounts):
    pod_of(workload)["containers"][0]["resources"] = {"requests": _spelled(amounts)}


def _workload(rng, site, name):
    kind = draw(rng, CONTROLLERS)
    workload = bare_workload(site, kind, name)
    spec = workload["spec"]
    _set_requests(workload, {name: draw(rng, SIZES[name]) for name in draw(rng, REQUESTED)})
    if kind == "StatefulSet":
        spec["podManagementPolicy"] = draw(rng, POD_MANAGEMENT)
    elif (pace := draw(rng, PACES[kind])) == "Recreate":
        spec["strategy"] = {"type": pace}
    else:
        rolling = {"rollingUpdate": {"maxSurge": pace[0], "maxUnavailable": pace[1]}}
        spec["strategy" if kind == "Deployment" else "updateStrategy"] = rolling
    if kind == "DaemonSet":
        _add_daemon_rules(rng, pod_of(workload), name)
    else:
        spec["replicas"] = draw(rng, REPLICAS[kind])
        _add_rules(rng, pod_of(workload), name)
    return workload


def _add_daemon_rules(rng, pod, name):
    if rng.random() < 4 / 7:
        pod["priorityClassName"] = "urgent"
    if rng.random() < 2 / 7:
        port = 9100 + int(name.removeprefix("app"))
        pod["containers"][0]["ports"] = [{"containerPort": port, "hostPort": port}]


def _add_rules(rng, pod, name):
    apart = {}
    if rng.random() < 5 / 98:
        apart[REQUIRED] = [pod_term(name, HOSTNAME)]
    for key, chance in {HOSTNAME: 26 / 98, ZONE: 5 / 98}.items():
        if rng.random() < chance:
            term = {"weight": 100, "podAffinityTerm": pod_term(name, key)}
            apart.setdefault(PREFERRED, []).append(term)
    pod["affinity"] = {"podAntiAffinity": apart}
    if rng.random() < 4 / 98:
        liked = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["a"]}]}
        pod["affinity"]["nodeAffinity"] = {PREFERRED: [{"weight": 100, "preference": liked}]}
    if rng.random() < 2 / 98:
        soft = {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
        pod["topologySpreadConstraints"] = [pod_term(name, HOSTNAME) | soft]
    if rng.random() < 2 / 98:
        pod["priorityClassName"] = "urgent"


def _fill_nodes(rng, site, size, workloads, fill):
    """Other pods leave so little that the release takes `fill` of one resource's free room."""
    hosts = [item["metadata"]["name"] for item in site.nodes]
    asked = {
        name: sum(
            w["spec"].get("replicas", len(hosts)) * _requests(w).get(name, 0) for w in workloads
        )
        for name in UNITS
    }
    scarce = rng.choice([name for name in UNITS if asked[name]] or ["memory"])
    taken = {host: {} for host in hosts}
    for name in UNITS:
        room = asked[name] / fill / (1 if name == scarce else rng.uniform(0.3, 1))
        shares = [rng.uniform(0.2, 1) for _ in hosts]
        for host, share in zip(hosts, shares, strict=True):
            free = round(room * share / sum(shares)) if asked[name] else size[name] // 2
            taken[host][name] = max(0, size[name] - free)
    for host, amounts in taken.items():
        _add_neighbour(site, f"{host}-p", host, amounts)


def _split_fillers(rng, site):
    """Small pods, which may fit elsewhere if evicted, take over part of what fills the nodes."""
    fillers = list(site.pods)
    for number in range(draw(rng, SMALL_NEIGHBOURS)):
        size = {name: draw(rng, SIZES[name]) for name in UNITS}
        for replica in range(draw(rng, THEIR_REPLICAS)):
            filler = rng.choice(fillers)["spec"]
            requests = filler["containers"][0]["resources"]["requests"]
            rest = {n: int(requests[n].removesuffix(unit)) - size[n] for n, unit in UNITS.items()}
            if min(rest.values()) >= 0:
                requests |= _spelled(rest)
                _add_neighbour(site, f"small{number}-{replica}", filler["nodeName"], size)


def _add_neighbour(site, name, host, amounts):
    spec = {"containers": [container(*_spelled(amounts).values())], "nodeName": host}
    pod = api_object("v1", "Pod", name, site.neighbour, spec=spec)
    site.pods.append(pod | {"status": {"phase": "Running"}})


def _add_volumes(rng, site, workload):
    name, spec = workload["metadata"]["name"], workload["spec"]
    claims = []
    if workload["kind"] == "StatefulSet" and rng.random() < 5 / 11:
        wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": wanted}]
        claims = [f"data-{name}-{n}" for n in range(spec["replicas"] + 1)]
    elif workload["kind"] != "DaemonSet" and rng.random() < 4 / 98:
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": name}}
        pod_of(workload)["volumes"], claims = [volume], [name]
    return [item for claim in claims for item in bound_volume(rng, site, claim, "ReadWriteOnce")]


def _change(rng, workload):
    if rng.random() < RESIZED:
        factor = rng.choice(SIZE_FACTORS)
        _set_requests(workload, {name: int(n * factor) for name, n in _requests(workload).items()})
    if "replicas" in workload["spec"] and rng.random() < SCALED_UP:
        workload["spec"]["replicas"] += 1
