"""What a scaled-out pod counts for, and which autoscalers are capped."""

import pytest

from tests.analysis.budget.scenes import NO_SURGE, app, budget, ceilings, item, line, residuals
from tests.support.command import kuberoom_json
from tests.support.objects import autoscaler, node, save

NODES = [node(name, cpu, labels={"pool": name}) for name, cpu in (("a", "4"), ("b", "8"))]
ROOMY = node("roomy", "64", "256Gi", labels={"pool": "roomy"})


def scaling(name, cpu, pool, most, **fields):
    spec = {"nodeSelector": {"pool": pool}}
    pods = app(name, cpu, 10, [pool], spec=spec, strategy=NO_SURGE)
    return [*pods, autoscaler(name, 1, most, **fields)]


def utilization(percent):
    target = {"type": "Utilization", "averageUtilization": percent}
    return [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]


def test_a_scaled_out_pod_counts_at_the_use_that_adds_it():
    run = budget(NODES[1], *scaling("web", 200, "b", 20, metrics=utilization(700)))

    assert line(run.json, "autoscaler")[0] == 19 * 1400
    assert residuals(run.json, "schedulerResidual")[1][0] == 8000 - 20 * 200
    assert (run.code, ceilings(run)) == (1, {"web": 6})
    assert "use more than they request" in run.finding("machine-short")["message"]
    assert "1400m CPU" in run.finding("scales-above-requests")["message"]


def test_a_target_under_100_counts_the_request():
    run = budget(NODES[1], *scaling("web", 200, "b", 20, metrics=utilization(70)))

    assert (run.code, line(run.json, "autoscaler")[0]) == (0, 19 * 200)


def in_three_pools():
    others = (entry for n in range(8) for entry in scaling(f"other{n}", 100, "roomy", 2 + n))
    return [*NODES, ROOMY, *scaling("x", 1000, "a", 90), *scaling("y", 1000, "b", 10), *others]


def test_each_short_pool_is_capped_by_itself_and_pools_with_room_are_not():
    assert ceilings(budget(*in_three_pools())) == {"x": 4, "y": 8}


def test_fit_lowers_the_same_ceilings():
    cluster = save("cluster.json", *in_three_pools())

    run = kuberoom_json("fit", "--cluster", cluster, "--scenario", "autoscale")

    remedies = run.json["scenarios"]["autoscale"]["remedies"]
    (lowered,) = (remedy["changes"] for remedy in remedies if remedy["kind"] == "lower-ceilings")
    assert lowered == {"Deployment/default/x": 4, "Deployment/default/y": 8}


def test_one_that_takes_none_of_what_is_short_is_not_capped():
    run = budget(NODES[0], *scaling("x", 1000, "a", 90), *scaling("idle", 0, "a", 30))

    assert ceilings(run) == {"x": 4}


@pytest.mark.parametrize(("taken", "expected"), [("0", {"x": 18}), ("2100m", {})])
def test_no_ceiling_keeps_a_workload_from_scaling(taken, expected):
    workloads = *scaling("x", 100, "a", 90), *scaling("small", 1100, "a", 2)

    run = budget(NODES[0], *workloads, settings=item("growth", taken))

    # Two pods of `small` leave 1800m. Only with one would the declared 2100m fit.
    assert (run.code, ceilings(run)) == (1, expected)


def test_without_the_hosts_use_the_answer_is_a_bound():
    run = budget(NODES[0], *scaling("x", 1000, "a", 3), host="")

    assert run.code == 3
    assert "leaves 1000m CPU" in run.json["summary"]
    assert "upper bound: the hosts' use" in run.json["summary"]
