"""The comparisons that need only files."""

import sys
from collections import Counter
from itertools import islice

from .answers import check_fit, check_footprint, check_nodes
from .inputs import LARGEST_CLUSTER, PODS_PER_NODE, nodes_of
from .manifests import requested, services, write_chart
from .running import HERE, KUBEROOM, expect, kuberoom
from .table import Row, at_least, at_most, faster, within

BUNDLE_BYTES = 5 * 10**6
CHART_WORKLOADS = 50
# It times itself, so that starting Python and reading the file count against us alone.
C_LOADER = """
import sys, time, yaml
text = open(sys.argv[1], encoding="utf-8").read()
cpu, wall = time.process_time(), time.perf_counter()
documents = list(yaml.load_all(text, yaml.CSafeLoader))
print([time.process_time() - cpu, time.perf_counter() - wall])
"""


def nodes(bench):
    bench.runner.require("jq")
    count = bench.sized(LARGEST_CLUSTER)
    dump, indented = bench.inputs.dump(count), bench.inputs.indented_dump(count)
    ours, jq, wide = bench.runner.measure(
        kuberoom("nodes", "--cluster", dump.path),
        ["jq", "-f", HERE / "requests.jq", dump.path],
        kuberoom("nodes", "--cluster", indented.path),
    )
    check_nodes(ours.json(), dump)
    check_nodes(wide.json(), indented)
    pods = {name: total["pods"] for name, total in dump.expected.items()}
    expect("pod counts from jq", {name: total["pods"] for name, total in jq.json().items()}, pods)
    goals = [
        at_least(8, jq.cost.cpu / ours.cost.cpu, "x less CPU"),
        at_least(5, jq.cost.memory / ours.cost.memory, "x less memory"),
    ]
    work = f"`nodes`, {count:,} nodes and {count * PODS_PER_NODE:,} pods ({dump.size})"
    yield Row(work, ours.cost, "jq, with a simpler sum", jq.cost, goals)
    memory = at_most(1.5, wide.cost.memory / 10**9, " GB")
    yield Row(f"`nodes`, the same indented ({indented.size})", wide.cost, "", None, [memory])


def fit_chart(bench):
    bench.runner.require("helm")
    dump, chart = bench.inputs.dump(bench.sized(LARGEST_CLUSTER)), bench.runner.scratch / "chart"
    count = max(10, bench.sized(CHART_WORKLOADS))
    resident = write_chart(chart, islice(services([1, 2, 3, 5, 10], rules=True), count))
    work = f"`fit`, a chart of {count} workloads on that dump"
    yield _fit_beside_nodes(bench, work, dump, [chart], requested(resident), 5)


def fit_cluster(bench):
    dump = bench.inputs.dump(bench.sized(LARGEST_CLUSTER), workloads=True)
    work = f"`fit`, no SOURCE, such a dump with its workloads ({dump.size})"
    yield _fit_beside_nodes(bench, work, dump, [], {}, 20)


def _fit_beside_nodes(bench, work, dump, sources, added, target):
    fit, listed = bench.runner.measure(
        kuberoom("fit", *sources, "--cluster", dump.path), kuberoom("nodes", "--cluster", dump.path)
    )
    check_nodes(listed.json(), dump)
    check_fit(fit.json(), nodes_of(dump), added)
    goals = [within(target, fit.cost, listed.cost)]
    verdicts = Counter(result["verdict"] for result in fit.json()["scenarios"].values())
    counts = ", ".join(f"{n} {verdict}" for verdict, n in verdicts.items())
    work += f", {verdicts.total()} scenarios ({counts})"
    return Row(work, fit.cost, "`nodes` on it", listed.cost, goals)


def footprint(bench):
    for bulky, content in ((False, "Deployments"), (True, "mostly CRDs and ConfigMaps")):
        bundle = bench.inputs.bundle(bench.sized(BUNDLE_BYTES), bulky=bulky)
        ours, loader = bench.runner.measure(
            kuberoom("footprint", bundle.path), [sys.executable, "-c", C_LOADER, bundle.path]
        )
        check_footprint(ours.json(), bundle)
        cpu, wall = loader.json()
        loading = loader.cost._replace(cpu=cpu, wall=wall)
        work, baseline = (
            f"`footprint`, {bundle.size} of {content}",
            "PyYAML's C loader, loading only",
        )
        yield Row(work, ours.cost, baseline, loading, [faster(1.5, ours.cost, loading)])


def start(bench):
    ours, click = bench.runner.measure(
        [*KUBEROOM, "--help"], [sys.executable, "-c", "import click; print()"]
    )
    expect("help", "Is there room?" in ours.output.read_text(), True)
    yield Row(
        "`--help`", ours.cost, "`import click`", click.cost, [within(2, ours.cost, click.cost)]
    )
