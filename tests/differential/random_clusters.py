"""Random small clusters. Each has nodes of its own, so that many can share one control plane."""

from dataclasses import dataclass, field

from tests.support.objects import HOSTNAME, ZONE, api_object, container, node

OWNER = "example.com/cluster"
GPU = "nvidia.com/gpu"
APPS = ("web", "api", "db", "cache", "agent")
HOST_PORTS = (8080, 9100)
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NEVER = {"preemptionPolicy": "Never"}
PRIORITY_CLASSES = {
    "placeholder": {"value": -10},
    "spare": {"value": -1} | NEVER,
    "standard": {"value": 0},
    "polite": {"value": 0} | NEVER,
    "raised": {"value": 100},
    "important": {"value": 500},
    "urgent": {"value": 1000},
    "patient": {"value": 1000} | NEVER,
}


@dataclass
class Site:
    """`free` is millicores and MiB, on the nodes that are open to any pod.

    `controllers` and `budgets` are those of the `pods` in the neighbour's namespace.
    """

    name: str
    nodes: list = field(default_factory=list)
    pods: list = field(default_factory=list)
    controllers: list = field(default_factory=list)
    budgets: list = field(default_factory=list)
    free: list = field(default_factory=list)
    charged: list = field(default_factory=list)

    @property
    def neighbour(self):
        return f"{self.name}-other"

    @property
    def rack(self):
        """A topology key that no other cluster's nodes have."""
        return f"{self.name}.example.com/rack"

    def values(self, label):
        found = (item["metadata"]["labels"].get(label) for item in self.nodes)
        return sorted(set(found) - {None})


def shared_classes():
    """What all the clusters have in common."""
    runtime = {
        "handler": "runc",
        "overhead": {"podFixed": {"cpu": "100m", "memory": "120Mi"}},
        "scheduling": {
            "nodeSelector": {"disk": "ssd"},
            "tolerations": [{"key": "dedicated", "operator": "Exists"}],
        },
    }
    return [
        *(
            api_object("scheduling.k8s.io/v1", "PriorityClass", name, **fields)
            for name, fields in PRIORITY_CLASSES.items()
        ),
        api_object("node.k8s.io/v1", "RuntimeClass", "isolated", **runtime),
    ]


def random_site(rng, name):
    site = Site(name)
    zones, usual = "abc"[: rng.randint(1, 3)], _size(rng)
    alike = rng.random() < 0.6
    for number in range(rng.choices(range(1, 7), [2, 3, 5, 3, 2, 2])[0]):
        cpu, memory = usual if alike else _size(rng)
        labels = {
            OWNER: name,
            site.rack: f"r{number // 2}",
            "disk": rng.choice(["ssd", "ssd", "hdd"]),
        }
        labels |= {"generation": str(rng.randint(3, 6))}
        labels |= {"spot": "true"} if rng.random() < 0.2 else {}
        if rng.random() < 0.97:
            labels[ZONE] = zones[number % len(zones)]
        extra = {"pods": str(rng.randint(4, 9)) if rng.random() < 0.15 else "110"}
        extra |= {"ephemeral-storage": "20Gi"} | ({GPU: "2"} if rng.random() < 0.25 else {})
        closed = _closure(rng) if number else {}
        host = f"{name}-n{number}"
        site.nodes.append(
            node(host, f"{cpu}m", f"{memory}Mi", resources=extra, labels=labels, **closed)
        )
        free = _add_residents(rng, site, host, cpu, memory)
        site.free += [] if closed else [free]
    return site


def _size(rng):
    cores = rng.choice([2, 4, 4, 8])
    return cores * 1000 - rng.choice([0, 70, 100]), cores * rng.choice([2048, 4096]) - 600


def _closure(rng):
    """What keeps pods off a node, with the taints that the node controller would add."""
    kind = rng.choices(["open", "tainted", "cordoned", "unready"], [78, 12, 7, 3])[0]
    if kind == "tainted":
        effect = rng.choice(["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"])
        return {"taints": [{"key": "dedicated", "value": "batch", "effect": effect}]}
    if kind == "cordoned":
        taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
        return {"unschedulable": True, "taints": [taint]}
    if kind == "unready":
        return {
            "taints": [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}],
            "status": {"conditions": [{"type": "Ready", "status": "False"}]},
        }
    return {}


def _add_residents(rng, site, host, cpu, memory):
    free = [cpu, memory]
    for number in range(rng.choice([0, 0, 1, 1, 2, 3])):
        size = [int(whole * rng.uniform(0.02, 0.25)) for whole in (cpu, memory)]
        app = container(f"{size[0]}m", f"{size[1]}Mi")
        if number == 0 and rng.random() < 0.1:
            app["ports"] = [{"containerPort": 80, "hostPort": rng.choice(HOST_PORTS)}]
        spec = {"containers": [app], "nodeName": host, "tolerations": [{"operator": "Exists"}]}
        if rng.random() < 0.06:
            term = pod_term(rng.choice(APPS), HOSTNAME) | {"namespaces": [site.name]}
            spec["affinity"] = {"podAntiAffinity": {REQUIRED: [term]}}
        namespace = rng.choice([site.name, site.neighbour, site.neighbour])
        labels = {"app": rng.choice(["legacy", "legacy", "legacy", *APPS[:2]])}
        phase = rng.choices(["Running", "Succeeded"], [9, 1])[0]
        pod = api_object("v1", "Pod", f"{host}-p{number}", namespace, {"labels": labels}, spec=spec)
        site.pods.append(pod | {"status": {"phase": phase}})
        if phase == "Running":
            free = [left - taken for left, taken in zip(free, size, strict=True)]
            site.charged += [size] if namespace == site.name else []
    return free


def pod_term(app, key):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}


def bound_volume(rng, site, claim, mode):
    """A claim, and the volume that ties it to one node or one zone."""
    key = rng.choice([HOSTNAME, ZONE]) if site.values(ZONE) else HOSTNAME
    place = {"key": key, "operator": "In", "values": [rng.choice(site.values(key))]}
    name, size = f"{site.name}-{claim}", {"storage": "1Gi"}
    volume = {
        "capacity": size,
        "accessModes": [mode],
        "local": {"path": "/data"},
        "claimRef": {"namespace": site.name, "name": claim},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [place]}]}},
    }
    wanted = {"accessModes": [mode], "resources": {"requests": size}, "volumeName": name}
    return [
        api_object("v1", "PersistentVolume", name, spec=volume),
        api_object("v1", "PersistentVolumeClaim", claim, site.name, spec=wanted),
    ]
