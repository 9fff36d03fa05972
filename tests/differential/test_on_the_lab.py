"""A quick set of the differential run. `make differential` runs the full one."""

import json

import pytest

from tests.differential.judging import cost_errors, install_errors
from tests.differential.observe import observe
from tests.differential.summary import errors, undecided
from tests.kube.rules.test_validation import CASES as REFUSALS

pytestmark = pytest.mark.cluster

BROAD = {
    3: {"steady": "pass", "node-loss": "fail"},
    7: {"rollout": "fail"},
    9: {"steady": "pass", "node-loss": "pass"},
    36: {"steady": "fail"},
    39: {"steady": "pass", "jobs": "fail"},
    41: {"steady": "pass", "autoscale": "pass"},
    98: {"steady": "pass", "rollout": "fail"},
}


@pytest.fixture(scope="module")
def cases(control_plane, tmp_path_factory):
    """No verdict of these cases hangs on a race, so a busy machine gives the same ones."""
    folder = tmp_path_factory.mktemp("cases")
    numbers = {"tight": range(11), "ordinary": (5, 15)}
    draws = {mix: [(4, number, 0) for number in own] for mix, own in numbers.items()}
    draws["tight"] += [(31, 8, 0), (31, 18, 0)]
    draws["broad"] = [(41, number, 0) for number in BROAD]
    return observe(control_plane, folder, draws, seed=4, costs=60)


def test_costs_classes_and_refusals_are_the_control_planes(cases):
    costs, _ = cases
    assert errors(costs, cost_errors) == []
    assert any(case["real"]["refused"] for case in costs)
    assert any("probe" in case["real"] for case in costs)


def test_verdicts_are_what_the_control_plane_does(cases):
    _, installs = cases
    assert errors(installs, install_errors) == []
    outcomes = {outcome for case in installs for outcome in case["real"].items()}
    others = {outcome for real in BROAD.values() for outcome in real.items()}
    assert outcomes == {(s, v) for s in ("steady", "rollout") for v in ("pass", "fail")} | others
    assert undecided([case for case in installs if case["name"].startswith("s4-c")]) == []


def test_volumes_quotas_and_dead_nodes_get_a_verdict_in_each_scenario(cases):
    broad = [case for case in cases[1] if case["mix"] == "broad"]
    assert {c["name"]: c["real"] for c in broad} == {f"s41-b{n}": BROAD[n] for n in BROAD}
    assert undecided(broad) == []


@pytest.mark.parametrize(
    ("name", "real", "victims"),
    [
        ("s4-o5", {"steady": "fail"}, {(0, False)}),
        ("s31-c18", {"steady": "fail"}, {(0, True)}),
        ("s4-o15", {"rollout": "fail"}, {(-10, True)}),
    ],
    ids=["a bare pod", "a replica left without a node", "a placeholder"],
)
def test_an_eviction_fails_the_install_unless_it_is_of_a_placeholder(cases, name, real, victims):
    """Only an install that has passed is upgraded, and so has a `rollout`."""
    (case,) = (case for case in cases[1] if case["name"] == name)
    assert case["real"] == real
    assert {(v["priority"], bool(v["controller"])) for v in case["evicted"]["install"]} == victims


def test_a_daemon_that_evicted_the_pod_which_kept_it_out_is_tried_again(cases):
    (case,) = (case for case in cases[1] if case["name"] == "s31-c8")
    assert [victim["priority"] for victim in case["evicted"]["upgrade"]] == [100]
    assert case["real"] == {"steady": "pass", "rollout": "pass"}


def test_the_hand_written_refusals_are_the_api_servers(control_plane):
    refused = {}
    for number, (name, ((item, *policies), _)) in enumerate(REFUSALS.items()):
        namespace = f"refusal-{number}" if policies else "default"
        if policies:
            control_plane.add_namespace(namespace)
            control_plane.kubectl("create", "-n", namespace, "-f-", input=json.dumps(*policies))
        attempt = ["create", "--dry-run=server", "--validate=false", "-n", namespace, "-f-"]
        answer = control_plane.kubectl(*attempt, input=json.dumps(item), check=False)
        refused[name] = "is invalid" in answer.stderr
    assert refused == {name: bool(reason) for name, (_, reason) in REFUSALS.items()}
