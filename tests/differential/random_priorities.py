"""Priorities for a release, and neighbours that it may evict: their controllers and budgets.

They are drawn on top of a finished case, and free none of its room. All the shares are assumed.
"""

import copy
import math

from tests.differential.random_clusters import OWNER, PRIORITY_CLASSES
from tests.differential.random_rules import pod_of
from tests.support.objects import api_object, controller, pod_spec

# Shares of the installs.
WITH_PRIORITIES, WITH_PLACEHOLDERS, WITH_BUDGETS = 0.4, 0.4, 0.5
RELEASE_CLASSES = {None: 3, "standard": 1, "polite": 1, "important": 2, "urgent": 3, "patient": 1}
NEIGHBOUR_CLASSES = {None: 5, "standard": 1, "raised": 2, "important": 1, "patient": 1}
NEIGHBOUR_KINDS = {"Deployment": 6, "ReplicaSet": 2, "Pod": 2}
BUDGETS = (
    {"maxUnavailable": 0},
    {"maxUnavailable": 1},
    {"minAvailable": 1},
    {"minAvailable": "100%"},
)
TEAMS = ("red", "blue")
UNITS = {"cpu": "m", "memory": "Mi"}
# Not every taint: `Retries` needs one that refuses these pods.
TOLERATED = ("dedicated", "node.kubernetes.io/unschedulable", "node.kubernetes.io/not-ready")


def draw(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def add_priorities(rng, site, first, second):
    """`rng` must be the same in each repeat, and the workloads not yet shuffled."""
    if rng.random() < WITH_PRIORITIES:
        classes = {w["metadata"]["name"]: draw(rng, RELEASE_CLASSES) for w in second}
        for workload in (*first, *second):
            if name := classes[workload["metadata"]["name"]]:
                pod_of(workload).setdefault("priorityClassName", name)
    _control_neighbours(rng, site)
    if rng.random() < WITH_PLACEHOLDERS:
        _add_placeholders(rng, site)
    for pod, minute in zip(site.pods, rng.sample(range(600), len(site.pods)), strict=True):
        # Of two pods with one priority, the scheduler spares the older.
        pod["status"]["startTime"] = f"2025-01-01T{minute // 60:02}:{minute % 60:02}:00Z"


def _control_neighbours(rng, site):
    """Equal pods become the replicas of one workload."""
    groups = {}
    for pod in site.pods:
        meta = pod["metadata"]
        if meta["namespace"] == site.neighbour and pod["status"]["phase"] == "Running":
            key = repr((meta.get("labels"), pod["spec"] | {"nodeName": None}))
            groups.setdefault(key, []).append(pod)
    teams = set()
    for number, pods in enumerate(groups.values()):
        kind, name = draw(rng, NEIGHBOUR_KINDS), draw(rng, NEIGHBOUR_CLASSES)
        if kind == "Pod":
            continue
        teams.add(team := rng.choice(TEAMS))
        for pod in pods:
            pod["metadata"].setdefault("labels", {})["team"] = team
            pod["spec"]["tolerations"] = [{"key": key, "operator": "Exists"} for key in TOLERATED]
            pod["spec"] |= {"priorityClassName": name} if name else {}
        _add_controller(site, kind, f"neighbour{number}", pods[0], pods, len(pods))
    for team in sorted(teams) if rng.random() < WITH_BUDGETS else ():
        spec = {"selector": {"matchLabels": {"team": team}}} | rng.choice(BUDGETS)
        site.budgets.append(
            api_object("policy/v1", "PodDisruptionBudget", team, site.neighbour, spec=spec)
        )


def _add_controller(site, kind, name, model, pods, replicas):
    """The pods are bound beforehand and then adopted, so that each repeat starts alike."""
    selector = {"neighbour": name}
    revision = {"pod-template-hash": "first"} if kind == "Deployment" else {}
    labels = model["metadata"].get("labels", {}) | selector
    spec = copy.deepcopy(model["spec"]) | {"nodeSelector": {OWNER: site.name}}
    spec.pop("nodeName", None)
    for pod in pods:
        pod["metadata"]["labels"] = labels | revision
        pod["spec"]["nodeSelector"] = spec["nodeSelector"]
    for own_kind, extra in {"ReplicaSet": revision, kind: {}}.items():
        own_name = "-".join([name, *extra.values()])
        item = controller(own_kind, own_name, spec, namespace=site.neighbour, replicas=replicas)
        item["metadata"]["labels"] = labels | extra
        item["spec"]["selector"]["matchLabels"] = selector | extra
        item["spec"]["template"]["metadata"]["labels"] = labels | extra
        site.controllers.append(item)


def _add_placeholders(rng, site):
    """They take some of the free room, or all that they can and leave replicas Pending."""
    rooms = _free_rooms(site)
    largest = max(rooms.values(), key=lambda room: room["cpu"] * room["memory"])
    size = {name: max(10, int(largest[name] * rng.uniform(0.25, 0.6))) for name in UNITS}
    hosts = [
        host
        for host, room in rooms.items()
        for _ in range(min(room["pods"], *(room[name] // size[name] for name in UNITS)))
    ]
    pending = rng.choice([0, 0, 1, 2]) if hosts else 1
    if not pending:
        hosts = rng.sample(hosts, math.ceil(len(hosts) * rng.uniform(0.3, 1)))
    negative = [name for name, fields in PRIORITY_CLASSES.items() if fields["value"] < 0]
    spec = pod_spec(*(f"{size[name]}{unit}" for name, unit in UNITS.items()))
    spec["priorityClassName"] = rng.choice(negative)
    pods = [
        api_object("v1", "Pod", f"placeholder-{n}", site.neighbour, spec=spec | {"nodeName": host})
        | {"status": {"phase": "Running"}}
        for n, host in enumerate(hosts)
    ]
    model = {"metadata": {}, "spec": spec}
    _add_controller(site, "Deployment", "placeholder", model, pods, len(pods) + pending)
    site.pods += pods


def _free_rooms(site):
    """Of each node that takes a pod with no tolerations."""
    rooms = {
        item["metadata"]["name"]: _amounts(item["status"]["allocatable"])
        for item in site.nodes
        if all(taint["effect"] == "PreferNoSchedule" for taint in item["spec"].get("taints", []))
    }
    for pod in site.pods:
        room = rooms.get(pod["spec"]["nodeName"])
        if room and pod["status"]["phase"] == "Running":
            requests = pod["spec"]["containers"][0]["resources"]["requests"]
            for name, amount in _amounts(requests | {"pods": "1"}).items():
                room[name] -= amount
    return rooms


def _amounts(stated):
    units = UNITS | {"pods": ""}
    return {name: int(stated[name].removesuffix(unit)) for name, unit in units.items()}
