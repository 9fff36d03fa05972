"""Small clusters with running pods, and reviews of them."""

import csv
import json
from pathlib import Path

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI, controller, owned_by, pod, pod_spec, save
from tests.support.paths import EXAMPLES

EXAMPLE = EXAMPLES / "review"
NOWHERE = pod("odd", pod_spec("1m", nodeSelector={"no": "where"}), phase="Pending")
RECREATE = {"strategy": {"type": "Recreate"}}
NO_HOST = '[[budget.item]]\nname = "host"\ncpu = "0"\nreplaces = "host"\n'
# A request is exactly the p95 of CPU and the peak of memory.
EXACT = """
[rightsize]
policy = "krr"
policies.krr.memory = { margin = 1, minimum = "1Mi" }
"""


def running(name, cpu, memory, nodes, *, spec=None, kind="Deployment", pods=None, **fields):
    """A controller with a pod on each of `nodes`. `pods` are further fields of those."""
    spec, namespace = spec or pod_spec(cpu, memory), fields.get("namespace")
    metadata = {"labels": {"app": name}, **owned_by(kind, name), **(pods or {})}
    return [
        controller(kind, name, spec, replicas=len(nodes), **fields),
        *(
            pod(f"{name}-{number}", spec, node=node, namespace=namespace, **metadata)
            for number, node in enumerate(nodes)
        ),
    ]


def steady_use(**used):
    """A CSV file in which each workload uses these millicores and Mi for a whole day."""
    with Path("usage.csv").open("w", newline="") as stream:
        rows = csv.writer(stream)
        rows.writerow(["series", "timestamp", "cpu_cores", "memory_bytes"])
        for name, (millicores, mib) in used.items():
            times = range(1_767_571_200, 1_767_571_200 + 86401, 1800)
            rows.writerows([name, time, millicores / 1000, mib * MI] for time in times)
    return ["--usage", "usage.csv"]


def review(objects, *flags, settings="", into="out", style="json"):
    Path("kuberoom.toml").write_text(f"{settings}\n{NO_HOST}{EXACT}")
    cluster = save("cluster.json", *objects)
    return kuberoom("review", "--cluster", cluster, "--output-dir", into, "-o", style, *flags)


def waves(run):
    return [
        (wave["name"], wave["verdict"], [name.split("/")[2] for name in wave["workloads"]])
        for wave in run.json["waves"]
    ]


def at_stake(run, code):
    """By subject, the millicores and Mi at stake."""
    return {
        f["subject"]: (f["atStake"]["cpu"], f["atStake"]["memory"] and f["atStake"]["memory"] / MI)
        for f in run.json["findings"]
        if f["code"] == code
    }


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def report_in(folder):
    return json.loads(Path(folder, "report.json").read_text())


def review_and_replay(*flags):
    first = kuberoom_json("review", "--output-dir", "out", *flags)
    again = kuberoom_json("review", "--output-dir", "again", "--cluster", "out")
    assert (again.code, again.json) == (first.code, first.json)
    assert contents("again") == contents("out")
    return first
