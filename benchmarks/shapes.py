"""Clusters whose placement rules tie every workload to every other."""

import json
import random
from itertools import cycle

from .gen_cluster.model import Container, Owner, Workload
from .gen_cluster.nodes import node_object, random_nodes
from .gen_cluster.owners import owner_objects
from .gen_cluster.pods import pod_object
from .gen_cluster.values import HOSTNAME, MI, ZONE, make_uid, suffix

SHARED_LABEL = {"tier": "web"}


def _apart_in_every_namespace(spec, workload):
    term = {
        "labelSelector": {"matchLabels": {"app.kubernetes.io/instance": workload.instance}},
        "namespaceSelector": {},
        "topologyKey": HOSTNAME,
    }
    required = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    spec["affinity"] = {"podAntiAffinity": required}


def _spread_with_all(spec, _):
    spec["topologySpreadConstraints"] = [
        {
            "labelSelector": {"matchLabels": SHARED_LABEL},
            "maxSkew": 1,
            "topologyKey": ZONE,
            "whenUnsatisfiable": "DoNotSchedule",
        }
    ]


# Shape: a Deployment's namespace, from its number, and the rule that its pods get.
SHAPES = {
    "namespaces": ("team-{}", _apart_in_every_namespace),
    "shared-spread": ("shop", _spread_with_all),
}


def write_shape(file, *, shape, nodes, pods, seed):
    """Deployments with one pod in each zone. Returns what each node's pods request."""
    rng = random.Random(seed)
    machines = random_nodes(rng, nodes)
    items = [node_object(rng, node, identified=True) for node in machines]
    zones = {}
    for node in machines:
        if not node.tainted:
            zones.setdefault(node.labels[ZONE], []).append(node)
    turns = [cycle(members) for members in zones.values()]
    for number in range(pods // len(turns)):
        items += _deployment(rng, shape, number, [next(turn) for turn in turns])
    json.dump({"apiVersion": "v1", "items": items, "kind": "List"}, file)
    return {
        n.name: {"cpu_milli": n.cpu, "memory_bytes": n.memory, "pods": n.pods} for n in machines
    }


def _deployment(rng, shape, number, nodes):
    namespace, add_rule = SHAPES[shape]
    owner = Owner("Deployment", f"web-{number}", make_uid(rng))
    workload = Workload(
        "ReplicaSet",
        f"{owner.name}-{suffix(rng, 10)}",
        namespace.format(number),
        make_uid(rng),
        [Container("web", rng.choice([50, 100, 150]), rng.choice([128, 256, 512]) * MI)],
        parent=owner,
        replicas=len(nodes),
    )
    workload.bound = sum(node.admit(workload) for node in nodes)
    pods = [pod_object(rng, workload, ordinal, node) for ordinal, node in enumerate(nodes)]
    owners = list(owner_objects(rng, [workload], []))
    for pod in (*pods, *(item["spec"]["template"] for item in owners)):
        pod["metadata"]["labels"] = pod["metadata"]["labels"] | SHARED_LABEL
        add_rule(pod["spec"], workload)
    return [*pods, *owners]
