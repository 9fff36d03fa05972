"""Random releases for a cluster, from roomy to overfull, and their next versions."""

import copy
import hashlib
import random
from dataclasses import dataclass

from tests.differential.random_clusters import (
    APPS,
    GPU,
    OWNER,
    Site,
    bound_volume,
    random_site,
)
from tests.differential.random_priorities import add_priorities
from tests.differential.random_rules import RULES, pod_of
from tests.support.objects import container, controller, limit_range, quota, sidecar

# What kuberoom is asked about: a new release, its next version, or the cluster that runs it.
KINDS = {"install": 45, "upgrade": 40, "cluster": 15}
# The part of the free CPU or memory that a release asks for. One that is upgraded must run first.
FILL, FILL_BEFORE_UPGRADE = (0.1, 1.05), (0.1, 0.7)
MOST_ADDED_REPLICAS = 2
REPEAT = "-r"
VERSION = "example.com/version"


@dataclass
class Install:
    """`second` upgrades `first`, or only restarts it. Pods take `delays` to start and to stop."""

    site: Site
    fixtures: list
    first: list
    second: list
    kind: str
    delays: tuple

    @property
    def digest(self):
        """Shows whether a seed still draws the case that was kept."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


def random_install(seed, number, repeat=0):
    """A repeat is the same case under another name, with its own order and delays."""
    rng = random.Random(f"install {seed} {number}")
    site = random_site(rng, case_name(seed, f"c{number}", repeat))
    kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
    names = rng.sample(APPS, rng.choices([1, 2, 3, 4], [3, 4, 3, 2])[0])
    first = [_workload(rng, site, name, names[:index]) for index, name in enumerate(names)]
    low, high = FILL if kind == "install" else FILL_BEFORE_UPGRADE
    fill = rng.triangular(low, high, (2 * low + high) / 3)
    needs = _set_sizes(rng, site, first, fill)
    fixtures = [item for workload in first for item in _add_volumes(rng, site, workload)]
    fixtures += _policies(rng, site, needs) if rng.random() < 0.25 else []
    second = restarted(first)
    for workload in second if kind == "upgrade" else ():
        _change(rng, site, workload, names)
    if kind == "upgrade" and len(first) > 1 and rng.random() < 0.15:
        first.pop()  # so the upgrade adds it
    add_priorities(random.Random(f"install {seed} {number} priorities"), site, first, second)
    delays = order_and_delays(rng, site, repeat, first, second)
    return Install(site, fixtures, first, second, kind, delays)


def case_name(seed, case, repeat):
    return f"s{seed}-{case}" + (f"{REPEAT}{repeat}" if repeat else "")


def restarted(workloads):
    copies = copy.deepcopy(workloads)
    for workload in copies:
        workload["spec"]["template"]["metadata"]["annotations"] = {VERSION: "2"}
    return copies


def order_and_delays(rng, site, repeat, *releases):
    """Shuffle the releases of a repeat, and return the seconds that a pod takes to start, that it
    takes to stop, and that pass between applying two workloads.
    """
    if repeat:
        rng = random.Random(site.name)
        for workloads in releases:
            rng.shuffle(workloads)
        return rng.choice((0.05, 0.5, 2)), rng.choice((0, 0.5, 3)), rng.choice((0, 0.1, 0.5))
    return rng.uniform(0.1, 0.8), rng.uniform(0.1, 1.5), 0


def bare_workload(site, kind, name):
    spec = {"containers": [container()], "nodeSelector": {OWNER: site.name}}
    workload = controller(kind, name, spec, namespace=site.name)
    # Residents may have the same `app` label, and a controller must not adopt them.
    workload["spec"]["selector"]["matchLabels"]["release"] = "ours"
    workload["spec"]["template"]["metadata"]["labels"]["release"] = "ours"
    return workload


def _workload(rng, site, name, earlier):
    kind = rng.choices(["Deployment", "StatefulSet", "DaemonSet"], [6, 2, 2])[0]
    workload = bare_workload(site, kind, name)
    if kind != "DaemonSet":
        workload["spec"]["replicas"] = rng.choices(range(1, 7), [6, 5, 5, 2, 1, 1])[0]
    if kind == "StatefulSet":
        workload["spec"]["podManagementPolicy"] = rng.choice(["OrderedReady", "Parallel"])
    _set_strategy(rng, workload)
    for rule, chance in RULES.items():
        if rng.random() < chance:
            rule(rng, site, workload, earlier)
    return workload


def _set_strategy(rng, workload):
    spec = workload["spec"]
    if workload["kind"] == "Deployment":
        pairs = [
            (1, 0),
            (0, 1),
            (1, 1),
            (2, 0),
            ("50%", "50%"),
            ("100%", 0),
            (0, "10%"),
            ("10%", "34%"),
        ]
        surge, unavailable = rng.choice(pairs)
        stated = {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
        spec["strategy"] = rng.choices([{}, stated, {"type": "Recreate"}], [45, 40, 15])[0]
    elif workload["kind"] == "DaemonSet":
        surge, unavailable = rng.choice([(0, 1), (0, 1), (0, "50%"), (1, 0), ("50%", 0)])
        spec["updateStrategy"] = {
            "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}
        }
    else:
        spec["updateStrategy"] = {"rollingUpdate": {"partition": rng.choice([0, 0, 0, 0, 1, 2])}}


def _set_sizes(rng, site, workloads, fill):
    """Share out `fill` of one resource, and less of the other. Returns each pod's size."""
    counts = [w["spec"].get("replicas", len(site.free)) for w in workloads]
    weights = [rng.uniform(0.3, 1) * (0.3 if w["kind"] == "DaemonSet" else 1) for w in workloads]
    whole = sum(count * weight for count, weight in zip(counts, weights, strict=True))
    fills = rng.sample([fill, fill * rng.uniform(0.3, 1)], 2)
    needs = []
    for workload, count, weight in zip(workloads, counts, weights, strict=True):
        size = []
        for room, part in zip(zip(*site.free, strict=True), fills, strict=True):
            share = min(sum(room) * part * weight / whole, max(room) * part)
            size.append(max(50, round(share / 50) * 50))
        _set_requests(rng, site, pod_of(workload), *size)
        needs += [size] * count
    return needs


def _set_requests(rng, site, pod, cpu, memory):
    if rng.random() < 0.15:
        pod["initContainers"] = [sidecar("20m", "20Mi")]
        cpu, memory = cpu - 20, memory - 20
    resources = {
        rng.choice(["requests"] * 4 + ["limits"]): {"cpu": f"{cpu}m", "memory": f"{memory}Mi"}
    }
    if rng.random() < 0.08:
        resources.setdefault("requests", {})["ephemeral-storage"] = f"{rng.randint(2, 11)}Gi"
    if any(GPU in host["status"]["allocatable"] for host in site.nodes) and rng.random() < 0.08:
        resources.setdefault("limits", {})[GPU] = "1"
    pod["containers"][0]["resources"] = resources


def _add_volumes(rng, site, workload):
    name, spec = workload["metadata"]["name"], workload["spec"]
    if workload["kind"] == "StatefulSet" and rng.random() < 0.35:
        wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": wanted}]
        claims = [f"data-{name}-{n}" for n in range(spec["replicas"] + MOST_ADDED_REPLICAS)]
        return [item for c in claims for item in bound_volume(rng, site, c, "ReadWriteOnce")]
    if workload["kind"] == "Deployment" and rng.random() < 0.1:
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": name}}
        pod_of(workload)["volumes"] = [volume]
        alone = spec["replicas"] == 1 and rng.random() < 0.4
        return bound_volume(rng, site, name, "ReadWriteOncePod" if alone else "ReadWriteMany")
    return []


def _policies(rng, site, needs):
    """A quota from a little too small to twice what is needed at rest."""
    cpu, memory = map(sum, zip(*needs, *site.charged, strict=True))
    totals = {
        "pods": (len(needs) + len(site.charged), ""),
        "requests.cpu": (cpu, "m"),
        "requests.memory": (memory, "Mi"),
    }
    hard = {}
    for name in rng.sample(sorted(totals), rng.choice([1, 1, 2])):
        total, unit = totals[name]
        hard[name] = f"{round(total * rng.choice([0.85, 1, 1, 1.15, 1.3, 1.6, 2]))}{unit}"
    scope = rng.choices([[], ["NotTerminating"], ["NotBestEffort"], ["Terminating"]], [7, 1, 1, 1])
    entries = [{"defaultRequest": {"ephemeral-storage": "1Gi"}}] * (rng.random() < 0.2)
    if rng.random() < 0.25:
        # Both fill in a missing limit, which may then be below the request.
        largest = round(max(size for _, size in needs) * rng.choice([0.9, 1, 1.5, 2]))
        entries = [{rng.choice(["default", "max"]): {"memory": f"{largest}Mi"}}]
    if rng.random() < (0.5 if entries else 0.04):
        hard["limits.memory"] = f"{round(memory * rng.choice([1.3, 2, 4]))}Mi"
    ranges = [limit_range(entry, namespace=site.name) for entry in entries]
    return [quota(hard, namespace=site.name, scopes=scope[0]), *ranges]


def _change(rng, site, workload, names):
    spec = workload["spec"]
    if rng.random() < 0.6:
        for amounts in pod_of(workload)["containers"][0]["resources"].values():
            for name, unit in {"cpu": "m", "memory": "Mi"}.items():
                if name in amounts:
                    factor = rng.choice([0.5, 0.8, 1, 1.1, 1.25, 1.5, 2])
                    amounts[name] = f"{int(int(amounts[name].removesuffix(unit)) * factor)}{unit}"
    if rng.random() < 0.2:
        _set_strategy(rng, workload)
    replicas = spec.get("replicas")
    if rng.random() < 0.2:
        others = [name for name in names if name != workload["metadata"]["name"]]
        rng.choices(list(RULES), list(RULES.values()))[0](rng, site, workload, others)
    if replicas and rng.random() < 0.3:
        spec["replicas"] = max(1, replicas + rng.choice([-2, -1, 1, 1, MOST_ADDED_REPLICAS]))
