"""One real cluster gives the scheduler's figures, in whichever form it was dumped."""

import json
import shutil
from pathlib import Path

import pytest

from tests.analysis.budget.scenes import IDLE_HOST, line
from tests.recorded import DUMPS, NODE_TOTALS, WHOLE_DUMPS, totals
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI
from tests.support.replay import assert_its_snapshot_gives_the_same

CHARGED = totals(NODE_TOTALS)
ALL_CPU = sum(node["cpu"] for node in CHARGED.values())
WITH_POD_OBJECTS = [form for form in WHOLE_DUMPS if "describe" not in form]


def requested(*arguments, **options):
    nodes = kuberoom_json("nodes", "--cluster", *arguments, **options).json["nodes"]
    return {n["name"]: {key: n["requested"][key] for key in CHARGED[n["name"]]} for n in nodes}


@pytest.mark.parametrize("form", WHOLE_DUMPS)
def test_each_node_carries_what_the_scheduler_charges_it(form):
    assert requested(DUMPS / form) == CHARGED


@pytest.mark.parametrize("form", ["get.json", "get.yaml", "describe-nodes.txt"])
def test_so_it_does_through_a_pipe(form):
    assert requested("-", stdin=(DUMPS / form).read_bytes()) == CHARGED


def test_all_forms_in_one_folder_count_once():
    assert requested(DUMPS) == CHARGED


def test_describe_text_beside_the_pods_counts_once():
    Path("dump").mkdir()
    for name in ("describe-nodes.txt", "bundle/pods.json"):
        shutil.copy(DUMPS / name, "dump")

    assert requested("dump") == CHARGED


@pytest.mark.parametrize("form", [*WHOLE_DUMPS, "nodes.yaml"])
def test_allocatable_is_what_the_kubelet_reported(form):
    reported = json.loads((DUMPS / "bundle/nodes.json").read_text())["items"]
    stated = [node["status"]["allocatable"] for node in reported]

    nodes = kuberoom_json("nodes", "--cluster", DUMPS / form).json["nodes"]

    assert [(f"{n['allocatable']['cpu']}m", n["allocatable"]["memory"]) for n in nodes] == [
        (one["cpu"], int(one["memory"].removesuffix("Ki")) * 1024) for one in stated
    ]


def test_the_kubelets_own_configuration_gives_the_allocatable_that_it_reported():
    status = json.loads((DUMPS / "bundle/nodes.json").read_text())["items"][0]["status"]
    size = "cpu={cpu},memory={memory}".format(**status["capacity"])

    run = kuberoom_json(
        "allocatable", "--node", size, "--configz", DUMPS / "bundle/configz-node-1.json"
    )

    assert f"{run.json['allocatable']['cpu']}m" == status["allocatable"]["cpu"]
    assert f"{run.json['allocatable']['memory'] // 1024}Ki" == status["allocatable"]["memory"]


def test_nodes_alone_leave_every_scenario_unknown():
    run = kuberoom_json("fit", "--cluster", DUMPS / "nodes.yaml")

    assert {one["verdict"] for one in run.json["scenarios"].values()} == {"unknown"}
    assert (run.code, "pods-not-listed" in run.codes) == (3, True)


@pytest.mark.parametrize("form", WITH_POD_OBJECTS)
def test_the_pod_that_the_scheduler_left_pending_is_the_one_that_fails(form):
    fit, why = (kuberoom_json(command, "--cluster", DUMPS / form) for command in ("fit", "why"))

    assert fit.json["scenarios"]["steady"]["verdict"] == "fail"
    assert fit.finding("unschedulable")["subject"] == "Pod/default/too-large"
    assert (why.code, [pod["name"] for pod in why.json["pods"]]) == (1, ["too-large"])


@pytest.mark.parametrize("form", WITH_POD_OBJECTS)
def test_a_namespaces_footprint_leaves_out_the_finished_job(form):
    run = kuberoom_json("footprint", "--cluster", DUMPS / form, "-n", "shop")

    memory = 2 * (96 + 16) * MI + 300_000_000
    assert run.json["scenarios"]["steady"] == {"cpu": 2 * 175 + 400, "memory": memory, "pods": 3}


@pytest.mark.parametrize(
    ("form", "steady"), [("nodes.yaml", None), ("describe-nodes.txt", ALL_CPU)]
)
def test_a_budget_from_part_of_a_cluster_has_its_total_and_never_passes(form, steady):
    Path("kuberoom.toml").write_text(IDLE_HOST)

    run = kuberoom_json("budget", "--cluster", DUMPS / form)

    assert (run.code, line(run.json, "steady")[0]) == (3, steady)
    assert max(map(len, kuberoom("budget", "--cluster", DUMPS / form).out.splitlines())) <= 80


@pytest.mark.parametrize("form", [*WHOLE_DUMPS, "nodes.yaml"])
def test_a_snapshot_of_a_dump_gives_the_same_answer(form):
    assert_its_snapshot_gives_the_same(DUMPS / form)
