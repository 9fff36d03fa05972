import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.analysis.nodes.machines import shares
from tests.analysis.reserve.support import kubelet_file, samples_csv
from tests.analysis.vm.support import DATA, sharing
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import GI, KI, MI, node, pod, pod_spec, save
from tests.support.usage import usage_csv

KIND = [sharing(name) for name in ("kind-control-plane", "kind-worker", "kind-worker2")]
VM = ("--vm", "cpu=16,memory=32Gi")


def nodes(objects, *flags):
    return kuberoom_json("nodes", "--cluster", save("cluster.json", *objects), *flags)


def total(run, column="allocatable"):
    return run.json["total"][column]["cpu"], run.json["total"][column]["memory"]


def test_three_kind_nodes_on_a_16_cpu_host_have_16():
    run = nodes(KIND)

    assert total(run) == (16_000, 32 * GI)
    assert "48 CPU, 3x" in run.finding("shared-machine")["message"]
    assert [row["free"]["cpu"] for row in run.json["nodes"]] == [16_000] * 3
    assert "at least 16 CPU" in kuberoom("nodes", "--cluster", "cluster.json").out


COMMANDS = (
    "footprint",
    "fit",
    "snapshot saved.gz",
    "envelope",
    "budget",
    "rightsize --usage usage.csv",
    "reserve derive samples.csv",
    "reserve verify a.conf",
    "review --output-dir out",
)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_that_reads_a_cluster_reports_it(command):
    samples_csv()
    usage_csv({"p": (100, 100)})
    kubelet_file("a.conf", {"kubeReserved": {"cpu": "100m"}})
    cluster = save("cluster.json", *KIND, pod("p", pod_spec("1", "1Gi"), node="kind-worker"))

    run = kuberoom_json(*command.split(), "--cluster", cluster)

    assert "48 CPU, 3x" in run.finding("shared-machine")["message"]


def test_separate_machines_add_up():
    separate = [sharing("a", boot="1"), sharing("b", boot="2"), node("c"), node("d")]

    run = nodes(separate, *VM)

    assert total(run) == (40_000, 96 * GI)
    assert "shared-machine" not in run.codes
    assert "vm-unused" in run.codes


def test_with_the_vm_the_rows_add_up_to_the_machine():
    run = nodes([*KIND, pod("p", pod_spec("4", "7Gi"), node="kind-worker")], *VM)

    assert (total(run), total(run, "free")) == ((16_000, 31 * GI), (12_000, 24 * GI))
    assert sum(row["free"]["memory"] for row in run.json["nodes"]) == 24 * GI
    assert [row["allocatable"]["cpu"] for row in run.json["nodes"]] == [16_000] * 3


def test_pods_on_nodes_that_a_selector_leaves_out_still_take_room():
    busy = [*KIND, pod("p", pod_spec("10", "1Gi"), node="kind-worker")]

    run = nodes(busy, *VM, "-l", "kubernetes.io/hostname=kind-worker2")

    assert total(run, "free") == (6000, 30 * GI)


def test_an_overcommitted_machine_is_reported():
    pods = [pod(f"p{n}", pod_spec("9"), node=f"kind-worker{n}") for n in ("", "2")]

    run = nodes([*KIND, *pods], *VM)

    assert total(run, "free")[0] == -2000
    assert "18 CPU" in run.finding("machine-overcommitted")["message"]


def test_reservations_that_divide_the_machine_leave_no_doubt():
    halves = [sharing(n, allocatable={"cpu": "8", "memory": "15872Mi"}) for n in "ab"]

    for run in (nodes(halves), nodes(halves, *VM)):
        assert (total(run), run.json["machines"]) == ((16_000, 31 * GI), [])
        assert run.finding("shared-machine")["severity"] == "info"


def test_each_node_pays_for_its_daemons_and_the_vm_reserve_is_paid_once():
    # Each reserves 100m, and 2Gi beside the VM's 1Gi.
    reserving = [sharing(n, allocatable={"cpu": "15900m", "memory": "29Gi"}) for n in "ab"]

    assert total(nodes(reserving, *VM)) == (15_800, 27 * GI)
    assert total(nodes(reserving)) == (15_900, 29 * GI)


def test_one_node_is_bounded_by_a_smaller_vm():
    alone = [sharing("a", allocatable={"memory": "29Gi"})]

    assert total(nodes(alone, *VM)) == (16_000, 29 * GI)
    assert total(nodes(alone, "--vm", "cpu=4,memory=8Gi")) == (4000, 5 * GI)


def test_declared_nodes_share_the_vm():
    run = kuberoom_json("nodes", "--node", "cpu=10,memory=8Gi,count=2", "--vm", "cpu=10,memory=8Gi")

    assert total(run) == (10_000, 7 * GI)


@pytest.mark.parametrize(
    ("folder", "memory"),
    [("uncapped", 24681188 * KI - GI), ("capped", 2 * (4 * GI - 100 * MI))],
)
def test_real_kubelet_statistics_settle_it(folder, memory):
    settled = kuberoom_json("nodes", "--cluster", DATA / folder)
    doubted = kuberoom_json("nodes", "--cluster", DATA / folder / "nodes.json")

    assert total(settled) == (2000, memory)
    assert [machine["certain"] for machine in settled.json["machines"]] == [True]
    assert [machine["certain"] for machine in doubted.json["machines"]] == [False]


# 32768 x 128Ki is exactly the 4Gi cap, and 1234 implies less than a node has.
@pytest.mark.parametrize("limit", [32768, 4194304, 99999, 1_000_000, 1234, None])
def test_a_limit_that_someone_chose_settles_nothing(limit):
    summary = json.loads((DATA / "capped" / "stats-summary.json").read_text())
    summary["node"]["rlimit"]["maxpid"] = limit
    Path("stats.json").write_text(json.dumps(summary))

    run = kuberoom_json("nodes", "--cluster", DATA / "capped/nodes.json", "--cluster", "stats.json")

    assert [machine["certain"] for machine in run.json["machines"]] == [False]


@given(st.integers(-100, 1000), st.dictionaries(st.text("abcd"), st.integers(-50, 500), min_size=1))
def test_shares_add_up_exactly_and_never_grow(room, offered):
    cut = shares(room, offered)

    assert sum(cut.values()) == min(room, sum(offered.values()))
    assert all(cut[name] <= offered[name] for name in offered)
