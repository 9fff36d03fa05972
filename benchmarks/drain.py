"""Draining every node in turn, through disruption budgets."""

from collections import Counter

import msgspec

from tests.support.objects import api_object, save

from .answers import check_nodes
from .running import expect, kuberoom
from .table import Row, within

NODES = 1000
ONE_BLOCKS_IN = 100


def drain(bench):
    dump = bench.inputs.dump(bench.sized(NODES), workloads=True)
    budgets, blocked = budgets_for(dump.path)
    files = ["--cluster", dump.path, "--cluster", save(bench.runner.scratch / "pdb.json", *budgets)]
    fit, listed = bench.runner.measure(
        kuberoom("fit", "--scenario", "drain", *files), kuberoom("nodes", *files)
    )
    check_nodes(listed.json(), dump)
    verdicts = fit.json()["scenarios"]["drain"]["nodes"]
    expect("nodes with a verdict", sorted(verdicts), sorted(dump.expected))
    expect("verdicts of the blocked nodes", {verdicts[name] for name in blocked}, {"fail"})
    cut_short = [found for found in fit.json()["findings"] if found["code"] == "too-many-pods"]
    expect("work left undone", cut_short, [])
    counts = ", ".join(f"{n:,} {name}" for name, n in Counter(verdicts.values()).most_common())
    work = f"`fit`, `drain` of each of {len(verdicts):,} nodes, {len(budgets):,} budgets ({counts})"
    yield Row(work, fit.cost, "`nodes` on it", listed.cost, [within(3, fit.cost, listed.cost)])


def budgets_for(path):
    """One for each Deployment and StatefulSet, and the nodes that those with no slack block."""
    owners, nodes = [], {}
    with path.open(encoding="utf-8") as lines:
        next(lines)
        for item in (msgspec.json.decode(line.rstrip(",\n")) for line in lines if line[0] == "{"):
            meta = item["metadata"]
            if item["kind"] in {"Deployment", "StatefulSet"}:
                owners.append((meta["namespace"], meta["name"], item["spec"]["selector"]))
            elif item["kind"] == "Pod" and _is_serving(item):
                for label in meta["labels"].items():
                    nodes.setdefault((meta["namespace"], label), set()).add(
                        item["spec"]["nodeName"]
                    )
    budgets, blocked = [], set()
    for number, (namespace, name, selector) in enumerate(owners):
        blocks = number % ONE_BLOCKS_IN == 0
        spec = {"selector": selector, "maxUnavailable": 0 if blocks else "25%"}
        budgets.append(api_object("policy/v1", "PodDisruptionBudget", name, namespace, spec=spec))
        if blocks:
            labels = selector["matchLabels"].items()
            blocked |= set.intersection(*(nodes.get((namespace, one), set()) for one in labels))
    return budgets, blocked


def _is_serving(pod):
    return pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
