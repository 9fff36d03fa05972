"""Write evidence/snapshot.json.gz: a made-up shop on two node pools, and a week of its usage.

python examples/review/generate.py [FILE]
"""

import math
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from kuberoom.analysis.rightsize.policies import all_policies, wanted_by
from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.analysis.rightsize.statistics import Samples, Trace, measure, summarised, timeline
from kuberoom.analysis.rightsize.usage import (
    P95,
    NodeUsage,
    Usage,
    WorkloadUsage,
    encode_usage,
    in_order,
)
from kuberoom.formats.snapshot import encode_snapshot
from kuberoom.kube.build.listing import Listing
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Identity
from kuberoom.model.workload import WorkloadKey

MI, DAY, STEP = 2**20, 86400, 900
END, TAKEN_AT, CREATED = 1_772_409_600, "2026-03-02T00:00:00Z", "2026-02-17T09:30:00Z"
START = END - 7 * DAY
# Nodes, millicores, Mi, and what the kubelet keeps back of each.
POOLS = {"general": (6, 8000, 24000, 0, 100), "data": (3, 8000, 64000, 400, 2148)}
TEAMS = {"shop": "storefront", "payments": "payments", "search": "search", "data": "analytics"}
TEAMS |= {"monitoring": "platform", "kube-system": "", "legacy": "", "spring-sale": ""}


@dataclass
class App:
    """`asks` and `uses` are millicores and Mi for one pod. `swing` is how far a day moves use."""

    path: str
    replicas: int
    asks: tuple[int, int]
    uses: tuple[int, int] | None
    kind: str = "Deployment"
    pool: str = "general"
    swing: float = 0.5
    ceiling: int = 0
    limits: dict[str, str] = field(default_factory=dict)
    throttled: float | None = None
    init: tuple[int, int] | None = None
    waiting: str = ""
    days: float = 7


APPS = [
    App("shop/web", 6, (1500, 2048), (900, 1300), ceiling=24),
    App("shop/catalog", 4, (2000, 4096), (730, 1900)),
    App("shop/cart", 3, (250, 512), (330, 760)),
    App("shop/thumbnails", 2, (300, 512), (330, 380), limits={"cpu": "500m"}, throttled=0.42),
    App("shop/recommendations", 2, (0, 0), (450, 1400)),
    App("payments/checkout", 4, (1000, 1024), (560, 1250), ceiling=10),
    App("payments/ledger", 2, (200, 512), (90, 380), init=(1500, 512)),
    App("payments/fraud-check", 2, (500, 1024), (280, 800), days=0.1),
    App("search/query", 3, (1500, 3072), (610, 2200)),
    App("search/indexer", 2, (1000, 4096), None, waiting="ImagePullBackOff"),
    App("search/reindex", 0, (2000, 6144), None),
    App("search/index", 3, (2000, 24576), (900, 15000), "StatefulSet", "data", 0.3),
    App("data/warehouse", 2, (3000, 24576), (1500, 20500), "StatefulSet", "data", 0.2),
    App("data/queue", 3, (1000, 4096), (260, 4700), "StatefulSet", "data", 0.3),
    App("data/nightly-export", 1, (1500, 4096), None, "CronJob", "data"),
    App("monitoring/metrics", 1, (1000, 6144), (640, 7400), "StatefulSet", swing=0.1),
    App("monitoring/log-agent", 9, (200, 256), (45, 150), "DaemonSet", "", 0.3),
    App("kube-system/dns", 2, (100, 128), (60, 60)),
    App("legacy/coupon-api", 2, (1000, 2048), (12, 310), swing=0.1),
]

noise = random.Random(8)
NODES = {f"{pool}-{n}": pool for pool, (count, *_) in POOLS.items() for n in range(1, count + 1)}
booked = dict.fromkeys(NODES, 0)


def api_object(kind, name, namespace="", metadata=None, **fields):
    versions = {"CronJob": "batch/v1", "HorizontalPodAutoscaler": "autoscaling/v2"}
    version = "v1" if kind in {"Pod", "Node", "Namespace"} else versions.get(kind, "apps/v1")
    metadata = {"name": name, "namespace": namespace, **(metadata or {})}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def quantities(millicores, mib):
    return {"cpu": f"{millicores}m", "memory": f"{mib}Mi"} if millicores else {}


def node(name):
    _, cpu, memory, kept_cpu, kept_memory = POOLS[NODES[name]]
    status = {
        "capacity": quantities(cpu, memory) | {"pods": "110"},
        "allocatable": quantities(cpu - kept_cpu, memory - kept_memory) | {"pods": "110"},
        "nodeInfo": {"kubeletVersion": "v1.33.4", "bootID": name},
    }
    labels = {"pool": NODES[name], "kubernetes.io/hostname": name}
    return api_object("Node", name, metadata={"labels": labels}, status=status)


def pod_spec(app):
    resources = {"requests": quantities(*app.asks), "limits": app.limits}
    spec = {"containers": [{"name": "app", "resources": resources}]}
    if app.init:
        migrate = {"name": "migrate", "resources": {"requests": quantities(*app.init)}}
        spec["initContainers"] = [migrate]
    return spec | ({"nodeSelector": {"pool": app.pool}} if app.pool else {})


def controllers(app):
    namespace, name = app.path.split("/")
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(app)}
    spec = {"replicas": app.replicas, "selector": {"matchLabels": {"app": name}}}
    if app.kind == "CronJob":
        spec = {"schedule": "0 2 * * *", "concurrencyPolicy": "Forbid"}
        spec["jobTemplate"] = {"spec": {"template": template}}
    yield api_object(app.kind, name, namespace, spec=spec | {"template": template})
    if app.ceiling:
        target = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 60}}
        spec = {
            "scaleTargetRef": {"kind": app.kind, "name": name},
            "minReplicas": app.replicas,
            "maxReplicas": app.ceiling,
            "metrics": [{"type": "Resource", "resource": target}],
        }
        yield api_object("HorizontalPodAutoscaler", name, namespace, spec=spec)


def pods(app):
    namespace, name = app.path.split("/")
    owner = {"apiVersion": "v1", "kind": app.kind, "name": name, "controller": True}
    metadata = {"labels": {"app": name}, "ownerReferences": [owner], "creationTimestamp": CREATED}
    status = {"phase": "Succeeded" if app.kind == "CronJob" else "Running"}
    if app.waiting:
        waiting = {"name": "app", "state": {"waiting": {"reason": app.waiting}}}
        status = {"phase": "Pending", "containerStatuses": [waiting]}
    for number in range(3 if app.kind == "CronJob" else app.replicas):
        in_pool = [name for name, pool in NODES.items() if pool == app.pool]
        place = min(in_pool, key=booked.get) if app.pool else list(NODES)[number]
        booked[place] += max(app.asks, app.init or (0, 0))[0]
        spec = pod_spec(app) | {"nodeName": place}
        yield api_object("Pod", f"{name}-{number}", namespace, metadata, spec=spec, status=status)


def series(uses, swing, days=7):
    """Busy by day, quieter at the weekend, and with memory following a little."""
    times = range(END - int(days * DAY), END, STEP)
    cpu, memory = [], []
    for time in times:
        weekday = 0.75 if time - START >= 5 * DAY else 1
        load = weekday * (1 - swing * math.cos(2 * math.pi * (time - 3 * 3600) / DAY)) / (1 + swing)
        cpu.append(round(uses[0] * load * (0.85 + 0.3 * noise.random())))
        memory.append(round(uses[1] * (0.78 + 0.2 * load + 0.02 * noise.random())) * MI)
    return [Samples(np.array(times, float), np.array(values, float)) for values in (cpu, memory)]


def usage():
    wanted = wanted_by(all_policies(RightsizeSettings()).values())
    containers, workloads, nodes = [], [], []
    for app in (app for app in APPS if app.uses):
        key = WorkloadKey(app.kind, *app.path.split("/"))
        replicas = [series(app.uses, app.swing, app.days) for _ in range(app.replicas)]
        cpu, memory = map(list, zip(*replicas, strict=True))
        summary = summarised(Trace(key, "app", cpu, memory), wanted)
        containers.append(msgspec.structs.replace(summary, throttled=app.throttled))
        chart = timeline(cpu, memory, START, END)
        workloads.append(WorkloadUsage(key.namespace, key.kind, key.name, chart))
    for name in NODES:
        cpu, memory = ([samples] for samples in series((230, 1150), 0.3))
        figures = measure("cpu", cpu, [P95]), measure("memory", memory, [P95])
        chart = timeline(cpu, memory, START, END, highest=True)
        nodes.append(NodeUsage(name, *figures, chart, len(cpu[0].times)))
    parts = in_order(containers), tuple(workloads), tuple(nodes)
    return Usage(1, "a synthetic week", END - START, START, END, *parts)


objects = [node(name) for name in NODES]
for namespace, team in TEAMS.items():
    labels = {"team": team} if team else {}
    objects.append(api_object("Namespace", namespace, metadata={"labels": labels}))
for app in sorted(APPS, key=lambda app: -max(app.asks, app.init or (0, 0))[0]):
    objects += (*controllers(app), *pods(app))
identity = Identity("synthetic-shop", "https://shop.example:6443", "v1.33.4", TAKEN_AT)
known = msgspec.convert(objects, list[schema.Known])
file = sys.argv[1] if sys.argv[1:] else Path(__file__).parent / "evidence" / "snapshot.json.gz"
listing = Listing(known, frozenset(schema.RESOURCES), identity, usage=encode_usage(usage()))
Path(file).write_bytes(encode_snapshot(listing))
