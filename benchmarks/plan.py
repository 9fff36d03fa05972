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
        planned, fit = _planned(bench, source)
        ratios.append(_share_of_karpenter(planned, row))
        most = MOST_TIMES_FIT.get(name)
        goals = [within(most, planned.cost, fit.cost)] if most else []
        if row is known[-1]:
            mean = geometric_mean(ratios)
            goals.append(Goal(f"geometric mean {mean:.3f}", "≤ 0.85", mean <= 0.85))
        yield _row("`plan`", row, planned, fit, goals)
        if any(one["code"] == "room-kept-for-large-pods" for one in planned.json()["findings"]):
            yield _row("`plan --allow taint`", row, *_planned(bench, source, "--allow", "taint"))


def _planned(bench, source, *flags):
    prices = ("--prices", DATA / "types.csv")
    (planned,) = bench.runner.measure(kuberoom("plan", source, *prices, *STEADY, *flags))
    nodes = [word for size in node_sizes(planned.json()["pools"]) for word in ("--node", size)]
    (fit,) = bench.runner.measure(kuberoom("fit", source, *nodes, *STEADY))
    expect("verdict of fit on the plan", fit.json()["verdict"], "pass")
    return planned, fit


def _share_of_karpenter(planned, known):
    return planned.json()["priceHour"] / float(known["karpenter_price_hour"])


def _row(command, known, planned, fit, goals=()):
    found, share = planned.json(), _share_of_karpenter(planned, known)
    work = (
        f"{command}, {known['name']}, {int(known['pods']):,} pods: "
        f"{found['priceHour']:,.3f} an hour, bound {found['lowerBound']:,.3f}"
    )
    price = Goal(f"{share:.3f} of Karpenter's price", "≤ 1", share <= 1)
    return Row(work, planned.cost, "`fit` on the plan", fit.cost, [price, *goals])
