"""The comparison must notice each kind of wrong answer. Real figures here are by hand."""

import json

import pytest

from tests.differential.judging import cost_errors, install_errors, judge_cost, judge_install
from tests.differential.kubelet import as_victim
from tests.differential.neighbours import lost_for_good, missing_replicas
from tests.differential.observe import MIXES, lacking_repeats
from tests.differential.random_clusters import PRIORITY_CLASSES
from tests.differential.random_rules import pod_of
from tests.differential.summary import racing, summarize
from tests.support.objects import MI, deployment, node, owned_by, pod, pod_spec

COST = {"cpu": 100, "memory": 64 * MI}
REAL = {"refused": None, "cost": COST, "held": COST, "qos": "Burstable"}


def passing_installs(mix, verdicts):
    common = {"mix": mix, "kind": "install", "real": {"steady": "pass"}, "mostRetries": 0}
    common |= {"evicted": {}}
    return [
        common | {"name": f"c{number}", "ours": {"steady": {"verdict": verdict, "summary": ""}}}
        for number, verdict in enumerate(verdicts)
    ]


def cost_case(**real):
    spec = pod_spec("0.1", "64Mi")
    cluster = [node("a"), pod("web", spec, node="a")]
    return {"source": [deployment("web", spec)], "cluster": cluster, "real": REAL | real}


@pytest.mark.parametrize(
    ("real", "expected"),
    [
        ({}, []),
        ({"cost": COST | {"cpu": 101}}, ["cost"]),
        ({"held": {}}, ["held"]),
        ({"qos": "Guaranteed"}, ["qos"]),
        ({"refused": "no"}, ["refusal"]),
        ({"probe": {"claim": COST, "confirmed": True}}, []),
        ({"probe": {"claim": COST, "confirmed": False}}, ["held"]),
    ],
)
def test_a_wrong_cost_is_noticed(real, expected):
    case = cost_case(**real)
    assert [error.split(":")[0] for error in cost_errors(case, judge_cost(case))] == expected


def test_a_wrong_verdict_is_noticed():
    case = {
        "source": [deployment("web", pod_spec("3"))],
        "cluster": [node("a", cpu="4")],
        "real": {"steady": "pass", "rollout": "pass"},
    }
    errors = list(install_errors(case, judge_install(case)))
    assert errors == ["rollout: really pass, but we say fail"]


@pytest.mark.parametrize(
    ("verdicts", "is_met"),
    [(["unknown"], True), (["unknown", "unknown"], False), (["fail"], False)],
)
def test_the_target_is_no_wrong_answer_and_one_unknown_in_fifty(verdicts, is_met):
    installs = passing_installs("tight", verdicts + ["pass"] * (50 - len(verdicts)))
    assert summarize([], installs)[1] == is_met


@pytest.mark.parametrize(("repeat", "races", "is_met"), [("pass", 0, False), ("fail", 1, True)])
def test_only_an_unknown_that_really_went_both_ways_is_excused(repeat, races, is_met):
    installs = passing_installs("tight", ["unknown"] * 2 + ["pass"] * 48)
    again = installs[0] | {"name": "c0-r1", "real": {"steady": repeat}}
    lines, met = summarize([], [*installs, again])
    assert met == is_met
    assert f"Shown to be true races, in 1 repeats: {races}" in lines
    assert f"Other installs with an unknown: {2 - races} of 50 (at most 1)" in lines


@pytest.mark.parametrize(
    ("priority", "record", "is_met"),
    [("urgent", {}, True), ("patient", {}, False), ("urgent", {"evicted": {}}, False)],
)
def test_a_pass_with_unrecorded_evictions_does_not_refute_a_fail(priority, record, is_met):
    (case,) = passing_installs("tight", ["fail"])
    del case["evicted"]
    source = [deployment("web", pod_spec(priorityClassName=priority))]
    lines, met = summarize([], [case | record | {"source": source, "cluster": []}])
    assert met == is_met == ("  c0: steady" in lines)


def test_only_the_missing_repeats_of_unknowns_are_made():
    tries = passing_installs("tight", ["unknown", "pass", "unknown"])
    for case, name in zip(tries, ["s1-c5", "s1-c6", "s1-c5-r1"], strict=True):
        case |= {"name": name, "digest": MIXES["tight"](1, 5).digest}
    assert lacking_repeats(tries, 3) == {"tight": [(1, 5, 2), (1, 5, 3)]}
    assert lacking_repeats(tries, 1) == {}
    del tries[0]["digest"]
    assert lacking_repeats(tries, 1) == {}
    with pytest.raises(ValueError, match="s1-c5 cannot be repeated"):
        lacking_repeats(tries, 2)


@pytest.mark.parametrize(
    ("priority", "owner", "is_lost"),
    [(0, {}, True), (-1, {}, False), (0, owned_by("ReplicaSet", "web"), False)],
)
def test_an_evicted_bare_pod_is_lost_unless_its_priority_is_negative(priority, owner, is_lost):
    spec, mark = pod_spec(priority=priority), {"reason": "PreemptionByScheduler"}
    victim = as_victim(pod("web", spec, namespace="a", status={"conditions": [mark]}, **owner))
    assert bool(lost_for_good([victim])) == is_lost
    assert as_victim(pod("web", spec, namespace="a", **owner)) is None


def test_a_neighbour_needs_all_of_its_replicas():
    labels = {"labels": {"neighbour": "web"}}
    sets, one = [deployment("web", {}, metadata=labels, replicas=2)], pod("web-1", {}, **labels)
    assert missing_replicas(sets, [one, pod("other", {})]) == {"web"}
    assert missing_replicas(sets, [one, one]) == set()


def test_each_mix_must_meet_the_target_on_its_own():
    installs = passing_installs("tight", ["unknown"]) + passing_installs("ordinary", ["pass"] * 19)
    lines, is_met = summarize([], installs)
    assert not is_met
    assert {"Installs with an unknown: 1 of 1", "Installs with an unknown: 0 of 19"} <= set(lines)


def test_a_race_is_one_install_with_both_outcomes():
    reals = {"c1": "pass", "c1-r1": "fail", "c2": "fail", "c2-r1": "fail", "c3": "pass"}
    ours = {"steady": {"verdict": "unknown"}}
    tries = [{"name": name, "real": {"steady": real}, "ours": ours} for name, real in reals.items()]
    assert racing(tries) == {"c1"}
    came_up = {"name": "c2-r2", "kind": "upgrade", "real": {}, "ours": {}}
    assert racing([*tries, came_up]) == {"c1", "c2"}


@pytest.mark.parametrize("draw", MIXES.values(), ids=list(MIXES))
def test_a_repeat_has_the_same_workloads_and_neighbours(draw):
    def objects(install):
        site = install.site
        parts = (*install.first, *site.pods, *site.controllers, *site.budgets)
        return sorted(json.dumps(item).replace(site.name, "") for item in parts)

    for number in range(30):
        assert objects(draw(1, number, 1)) == objects(draw(1, number))


@pytest.mark.parametrize("mix", ["tight", "ordinary"])
def test_a_mix_has_every_priority_and_negative_ones_only_on_placeholders(mix):
    def classes(workloads):
        return {pod_of(workload).get("priorityClassName") for workload in workloads} - {None}

    installs = [MIXES[mix](1, number) for number in range(100)]
    ours = classes(w for install in installs for w in install.second)
    theirs = classes(w for install in installs for w in install.site.controllers)
    assert ours | theirs == set(PRIORITY_CLASSES)
    assert min(PRIORITY_CLASSES[name]["value"] for name in ours) == 0
    assert any(install.site.budgets for install in installs)


@pytest.mark.parametrize("draw", MIXES.values(), ids=list(MIXES))
def test_a_seed_decides_the_case(draw):
    assert draw(1, 5) == draw(1, 5) != draw(2, 5)
