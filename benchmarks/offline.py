"""`nodes` beside jq, and `fit` of a chart beside `nodes`."""

from collections import Counter
from itertools import islice

from .answers import check_fit, check_nodes
from .inputs import LARGEST_CLUSTER, PODS_PER_NODE, nodes_of
from .manifests import requested, services, write_chart
from .running import HERE, expect, kuberoom
from .table import Row, at_least, at_most, within

CHART_WORKLOADS = 50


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
    fit, listed = bench.runner.measure(
        kuberoom("fit", chart, "--cluster", dump.path), kuberoom("nodes", "--cluster", dump.path)
    )
    check_nodes(listed.json(), dump)
    check_fit(fit.json(), nodes_of(dump), requested(resident))
    goals = [within(5, fit.cost, listed.cost)]
    verdicts = Counter(result["verdict"] for result in fit.json()["scenarios"].values())
    counts = ", ".join(f"{n} {verdict}" for verdict, n in verdicts.items())
    work = f"`fit`, a chart of {count} workloads on that dump, {verdicts.total()} scenarios"
    yield Row(f"{work} ({counts})", fit.cost, "`nodes` on it", listed.cost, goals)
