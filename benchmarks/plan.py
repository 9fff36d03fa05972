"""`plan` on six workloads: its price beside Karpenter's, and its time beside one `fit`."""

import csv
from statistics import geometric_mean

from tests.support.planning import manifests_of, node_sizes

from .running import HERE, expect, kuberoom
from .table import Goal, Row, within

DATA = HERE.parents[1] / "shared" / "data" / "planning"
MOST_TIMES_FIT = {"services-2": 10, "services-3": 30}
STEADY = ("--scenario", "steady")


def plan(bench):
    """The workloads are other people's, so there are no rows where they are absent."""
    if not DATA.is_dir():
        return
    with (DATA / "results.csv").open(encoding="utf-8") as table:
        known = [row for row in csv.DictReader(table) if row["name"] == "charts" or not bench.small]
    ratios = []
    for row in known:
        name = row["name"]
        source = manifests_of(DATA / f"{name}.csv", bench.runner.scratch / f"{name}.json")
        prices = ("--prices", DATA / "types.csv")
        (planned,) = bench.runner.measure(kuberoom("plan", source, *prices, *STEADY))
        found = planned.json()
        nodes = [word for size in node_sizes(found["pools"]) for word in ("--node", size)]
        (fit,) = bench.runner.measure(kuberoom("fit", source, *nodes, *STEADY))
        expect("verdict of fit on the plan", fit.json()["verdict"], "pass")
        ratios.append(found["priceHour"] / float(row["karpenter_price_hour"]))
        goals = [Goal(f"{ratios[-1]:.3f} of Karpenter's price", "≤ 1", ratios[-1] <= 1)]
        if name in MOST_TIMES_FIT:
            goals.append(within(MOST_TIMES_FIT[name], planned.cost, fit.cost))
        if row is known[-1]:
            mean = geometric_mean(ratios)
            goals.append(Goal(f"geometric mean {mean:.3f}", "≤ 0.85", mean <= 0.85))
        work = (
            f"`plan`, {name}, {int(row['pods']):,} pods: {found['priceHour']:,.3f} an hour, "
            f"bound {found['lowerBound']:,.3f}"
        )
        yield Row(work, planned.cost, "`fit` on the plan", fit.cost, goals)
