"""A positive residual counts only where pods find nodes, and ceilings must really fit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kuberoom.analysis.budget import placing
from tests.analysis.budget.scenes import (
    NO_SURGE,
    app,
    budget,
    ceilings,
    item,
    outcome,
    override,
    remedies,
    residuals,
)
from tests.support.objects import autoscaler, cron_job, node, pod, pod_spec

# Each node has 1000m free.
HALVES = [node("a", "2"), node("b", "2"), *(pod(n, pod_spec("1"), node=n) for n in "ab")]
# Beside a pod of 600m on each of them, there is 900m on one and 400m on the other.
UNEVEN = [node("a", "1500m"), node("b", "1")]


def test_room_split_over_two_nodes_takes_no_pod_that_needs_both():
    run = budget(*HALVES, cron_job("report", pod_spec("1500m"), "0 * * * *"))

    assert residuals(run.json)[0][0] == 500
    assert outcome(run) == (1, "does-not-hold", [])
    assert remedies(run) == [("add-capacity", (2000, 16384))]


@pytest.mark.parametrize(
    ("group", "expected"),
    [("", (1, "does-not-hold", [])), ("disruptive", (0, "conditional", ["serialized-events"]))],
)
def test_a_surge_and_a_job_that_want_the_same_node_must_take_turns(group, expected):
    cluster = (*UNEVEN, *app("api", 600, 1, "ab"), cron_job("report", pod_spec("600m"), "@daily"))

    run = budget(*cluster, settings=f'[budget.groups]\ncronjobs = "{group}"\n')

    assert (residuals(run.json)[0][0], outcome(run)) == (100, expected)


def test_the_release_that_sets_memory_is_placed_too():
    nodes = (node("a", memory="1500Mi"), node("b", memory="1001Mi"))
    apps = (*app("cache", 1, 600, "ab"), *app("api", 500, 1, "b"))

    run = budget(*nodes, *apps, settings=item("build", memory="600Mi", pods=1))

    assert (run.code, residuals(run.json)[0][1]) == (1, 100)


@pytest.mark.parametrize(
    ("unavailable", "code", "finding"), [(0, 1, "rollout-stuck"), (1, 0, "rollout-slow")]
)
def test_a_surge_without_a_node_is_stuck_or_goes_in_waves(unavailable, code, finding):
    strategy = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": unavailable}}

    run = budget(node("a", "1"), node("b", "1"), *app("api", 600, 1, "ab", strategy=strategy))

    assert (run.code, run.codes, residuals(run.json)[0][0]) == (code, [finding], 200)


def test_decreases_that_only_placement_needs_are_a_condition():
    cluster = (*UNEVEN, *app("api", 600, 1, "ab", strategy=NO_SURGE))

    run = budget(*cluster, settings=override("api", "400m") + item("build", "1", pods=1))

    assert residuals(run.json, "currentResidual")[0][0] == 300
    assert outcome(run) == (0, "conditional", ["accepted-decreases"])


@pytest.mark.parametrize("settings", ["", override("other", "20m")])
def test_a_stalled_upgrade_fails_whatever_is_proposed_for_other_workloads(settings):
    _, old = app("api", 100, 1, "a")
    grown, new = app("api", 1100, 1, [None])
    new["metadata"]["name"], new["status"]["phase"] = "api-new", "Pending"

    run = budget(*HALVES, grown, old, new, *app("other", 10, 1, "b"), settings=settings)

    assert residuals(run.json)[0][0] > 0
    assert outcome(run) == (1, "does-not-hold", [])


def scaling(most=20, **fields):
    return [*app("web", 300, 100, "a", **fields), autoscaler("web", 1, most)]


def test_a_ceiling_leaves_room_for_the_host_and_declared_lines():
    host = item("host", "900m", replaces="host")

    run = budget(node("a"), *scaling(), settings=item("growth", "200m"), host=host)

    # 4000 - 900 - 200 takes 9 pods of 300m, and the 200m left takes no surge beside them.
    assert ceilings(run) == {"web": 9}
    assert outcome(run) == (1, "conditional", ["capped-autoscalers", "serialized-events"])
    assert "100m CPU short" in run.finding("serialized-events")["message"]
    assert remedies(run) == [("cap-autoscalers", None), ("add-capacity", (3100, 0))]


def test_a_ceiling_heeds_fragments():
    run = budget(node("a", "1100m"), node("b", "1100m"), *scaling(7, strategy=NO_SURGE))

    assert (residuals(run.json)[0][0], ceilings(run)) == (100, {"web": 6})
    assert outcome(run) == (1, "conditional", ["capped-autoscalers"])


def test_a_ceiling_heeds_the_pool_that_its_pods_are_bound_to():
    nodes = (node("a", "2", labels={"pool": "web"}), node("b", "64", labels={"pool": "big"}))
    hosts = item("w", "700m", replaces="host", pool="web") + item(
        "b", "0", replaces="host", pool="big"
    )

    run = budget(*nodes, *scaling(spec={"nodeSelector": {"pool": "web"}}), host=hosts)

    assert ceilings(run) == {"web": 4}


def test_no_ceiling_is_proposed_where_none_would_do():
    run = budget(node("a"), *scaling(), settings=item("growth", "3500m"))

    assert (outcome(run), ceilings(run)) == ((1, "does-not-hold", []), {})


def test_ceilings_promise_nothing_while_the_host_is_unknown():
    run = budget(node("a"), *scaling(), host="")

    assert (run.code, run.json["conclusion"], ceilings(run)) == (1, "does-not-hold", {"web": 13})
    assert "may fit" in run.json["summary"]


@pytest.mark.parametrize(
    ("today", "proposed", "conditions"), [(20, 5, ["capped-autoscalers"]), (8, 5, []), (5, 8, [])]
)
def test_a_declared_ceiling_is_a_condition_only_where_it_is_needed(today, proposed, conditions):
    settings = f'[budget.ceilings]\n"default/web" = {proposed}\n'

    run = budget(node("a"), *scaling(today), settings=settings)

    assert residuals(run.json, "currentResidual")[1][0] == 4000 - 300 * today
    assert residuals(run.json)[1][0] == 4000 - 300 * proposed
    assert (run.code, outcome(run)[2]) == (0, conditions)


def test_a_declared_ceiling_that_is_still_too_high_is_lowered():
    run = budget(node("a"), *scaling(), settings="[budget.ceilings]\nweb = 15\n")

    assert [(c["current"], c["proposed"]) for c in run.json["ceilings"]] == [(20, 13)]


def test_a_ceiling_below_the_minimum_is_refused():
    cluster = (node("a"), *app("web", 1, 1, "aaa"), autoscaler("web", 3, 9))

    budget(*cluster, settings="[budget.ceilings]\nweb = 2\n").assert_refused("minimum of 3")


@settings(max_examples=6)
@given(st.integers(50, 900), st.integers(50, 900), st.integers(0, 1000))
def test_proposed_ceilings_fit_and_none_could_be_higher(web, api, growth):
    apps = (
        *app("web", web, 1, "a", strategy=NO_SURGE),
        *app("api", api, 1, "a", strategy=NO_SURGE),
    )
    scalers = (autoscaler("web", 1, 99), autoscaler("api", 1, 99))

    found = ceilings(budget(node("a"), *apps, *scalers, settings=item("growth", f"{growth}m")))

    if 2 * (web + api) + growth > 4000:
        assert found == {}
        return
    left = 4000 - growth - web * found["web"] - api * found["api"]
    assert 0 <= left < min(web, api)


@pytest.mark.parametrize(
    ("cores", "verdict", "first_tries"),
    [("12", "pass", [3]), ("10", "pass", [3, 2, 2]), ("9", "fail", [3, 2, 2])],
)
def test_a_large_cluster_tries_its_combinations_as_one_and_else_each(
    monkeypatch, cores, verdict, first_tries
):
    tries, add_pods = [], placing.add_pods
    monkeypatch.setattr(placing, "SMALL_CLUSTER", 0)
    monkeypatch.setattr(placing, "add_pods", lambda *a: tries.append(len(a[1])) or add_pods(*a))
    apps = (*app("hot", 3000, 1024, "a"), *app("big", 2000, 4096, "a"))

    # Beside 5 cores at rest, the builds and one release take 10 or 9, and with both releases 12.
    builds = '[[budget.item]]\nname = "builds"\ncpu = "2"\npods = 1\n'
    run = budget(node("a", cores), *apps, settings=builds)

    assert run.json["placement"]["concurrent"]["verdict"] == verdict
    assert tries[:3] == first_tries
