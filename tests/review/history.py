"""Reviews of one cluster on several days."""

import gzip
import json
from pathlib import Path

import kuberoom as library
from tests.review.scenes import EXACT, NO_HOST, RECREATE, running
from tests.support.command import kuberoom_json
from tests.support.objects import autoscaler, container, node, pod_spec, save

SERVER = "https://one.example"
PRICES = ("--prices", "prices.csv")


def growing(cores, nodes=1):
    """`web` requests these cores, and a release of `api` needs 2 more than its own 2.

    A node has 20 cores, and costs 0.5 x 730 = 365 a month.
    """
    Path("prices.csv").write_text("type,cpu,memory_mib,price_hour\nm,20,65536,0.5\n")
    labels = {"node.kubernetes.io/instance-type": "m"}
    return [
        *(node(name, "20", "64Gi", labels=labels) for name in "abc"[:nodes]),
        *running("web", str(cores), "8Gi", "a", **RECREATE),
        *running("api", "2", "4Gi", "a"),
    ]


def review_on(day, objects, *flags, into=None, server=SERVER, settings=NO_HOST):
    """Of a snapshot taken on this day, into a folder of that name."""
    Path("kuberoom.toml").write_text(settings + EXACT)
    file = Path("snapshot.json.gz")
    file.unlink(missing_ok=True)
    library.take_snapshot(file, library.Cluster(paths=[save("cluster.json", *objects)]))
    saved = json.loads(gzip.decompress(file.read_bytes()))
    saved["source"] |= {"server": server, "takenAt": f"{day}T09:00:00Z"}
    file.write_bytes(gzip.compress(json.dumps(saved).encode()))
    return kuberoom_json("review", "--cluster", file, "--output-dir", into or day, *flags)


def tunable(cpu="500m", ceiling=20):
    """`db` is beside a larger init container, and `web` may scale beyond the node."""
    spec = pod_spec(cpu, "256Mi", initContainers=[container("1", "1Gi", name="migrate")])
    return [
        node("a", "8"),
        *running("db", 0, 0, "a", spec=spec),
        *running("web", "1", "512Mi", "a"),
        autoscaler("web", 1, ceiling, metrics=[{"type": "External"}]),
    ]
