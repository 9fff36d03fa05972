import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.kube.kubelet.allocatable import pods_cgroup, waterfall
from kuberoom.kube.kubelet.config import KubeletConfig
from kuberoom.model.resources import Resources
from tests.analysis.reserve.merge_cases import CASES, REFUSED
from tests.analysis.reserve.support import EXAMPLES, kubelet_file, kubelet_options
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import GI, KI, MI

NODE = "cpu=2,memory=8Gi,ephemeral-storage=100Gi"


def allocatable(*options, node=NODE):
    return kuberoom_json("allocatable", "--node", node, *options)


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_merge_cases(case):
    result = allocatable(*kubelet_options(case.main, case.drop_ins, case.flags)).json

    cpu, memory, disk = case.withheld
    assert result["allocatable"] == {
        "cpu": 2000 - cpu,
        "memory": 8 * GI - memory,
        "pods": case.pods,
        "ephemeral-storage": 100 * GI - disk,
    }
    assert result["podsCgroupMemoryLimit"] == 8 * GI - case.outside


@pytest.mark.parametrize(
    ("settings", "words"), [row[:2] for row in REFUSED.values()], ids=list(REFUSED)
)
def test_what_the_kubelet_refuses_fails_with_no_figures(settings, words):
    run = allocatable(*kubelet_options(settings))

    assert run.code == 1
    assert words in run.finding("kubelet-refuses")["message"]
    assert set(run.json["allocatable"].values()) == {None}
    assert run.json["podsCgroupMemoryLimit"] is None


def test_the_static_managers_start_once_their_reservations_are_there():
    numa = [{"numaNode": n, "limits": {"memory": size}} for n, size in enumerate(("1Gi", "100Mi"))]
    static = {"cpuManagerPolicy": "static", "memoryManagerPolicy": "Static", "reservedMemory": numa}

    run = allocatable(*kubelet_options(static | {"kubeReserved": {"cpu": "1m", "memory": "1Gi"}}))

    assert (run.code, run.json["allocatable"]["memory"]) == (0, 7 * GI - 100 * MI)


def test_a_saved_configz_gives_what_its_node_reported():
    node = "cpu=2,memory=24681188Ki,ephemeral-storage=264212084Ki"
    result = allocatable("--configz", EXAMPLES / "node/configz.json", node=node).json

    assert result["allocatable"] == {
        "cpu": 1900,
        "memory": 22223588 * KI,
        "pods": 110,
        "ephemeral-storage": 243497856212,
    }
    assert (result["podsCgroupMemoryLimit"], result["podsCgroupCpuShares"]) == (23025389568, 1945)


def test_a_configz_is_final_whatever_it_says_of_merging():
    final = {"evictionHard": {"nodefs.available": "5%"}, "mergeDefaultEvictionSettings": True}
    Path("configz.json").write_text(json.dumps({"kubeletconfig": final}))

    run = allocatable("--kubelet-config", "configz.json")

    assert run.json["allocatable"]["memory"] == 8 * GI
    assert run.codes == ["no-memory-threshold"]


def test_there_are_no_default_thresholds_without_a_main_file():
    run = allocatable(*kubelet_options(None, [{"kubeReserved": {"memory": "1Gi"}}]))

    assert run.json["allocatable"]["memory"] == 7 * GI
    assert "no main file" in run.finding("eviction-defaults-dropped")["message"]


def test_a_pasted_command_line_counts_every_flag():
    pasted = "--v=2 --kube-reserved=cpu=100m \\\n  --system-reserved cpu=200m"

    assert allocatable(f"--kubelet-arg={pasted}").json["allocatable"]["cpu"] == 1700


def test_the_file_of_k3s_is_not_judged_as_the_kubelets():
    Path("config.yaml").write_text("kubelet-arg: [max-pods=50]")

    allocatable("--kubelet-config", "config.yaml").assert_refused("k3s", "--kubelet-arg")


def test_hugepages_leave_allocatable_but_stay_in_the_cgroup():
    result = allocatable(*kubelet_options({}), node="cpu=2,memory=8Gi,hugepages-2Mi=1Gi").json

    assert result["allocatable"]["memory"] == 7 * GI - 100 * MI
    assert result["allocatable"]["hugepages-2Mi"] == GI
    assert result["podsCgroupMemoryLimit"] == 8 * GI


def test_a_folder_applies_conf_files_by_name_with_subfolders():
    kubelet_file("d/10-a.conf", {"kubeReserved": {"cpu": "100m", "memory": "1Gi"}})
    kubelet_file("d/20/b.conf", {"kubeReserved": {"cpu": "200m"}})
    kubelet_file("d/9-last.conf", {"kubeReserved": {"memory": "2Gi"}})
    kubelet_file("d/99.yaml", {"kubeReserved": {"cpu": "900m"}})

    for options in (["--drop-in", "d"], ["--kubelet-arg=--config-dir=d"]):
        run = allocatable(*options)
        assert (run.json["allocatable"]["cpu"], run.json["allocatable"]["memory"]) == (1800, 6 * GI)
        assert run.finding("setting-ignored")["subject"] == "d/99.yaml"
    backwards = allocatable("--drop-in", "d/9-last.conf", "--drop-in", "d/10-a.conf")
    assert backwards.json["allocatable"]["memory"] == 6 * GI


def test_a_file_with_no_header_or_a_misspelt_field_is_reported():
    Path("bare.conf").write_text("kubeReserverd: {cpu: 100m}\n")

    run = allocatable("--drop-in", "bare.conf")

    assert run.code == 1
    assert "apiVersion" in run.finding("kubelet-refuses")["message"]
    assert run.finding("setting-ignored")["remedy"] == "Did you mean kubeReserved?"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kubeReserved": {"memory": "512MB"}}, "kubeReserved.memory: '512MB' is not a quantity"),
        ({"systemReserved": {"cpu": "-1"}}, "systemReserved.cpu: '-1' is negative"),
        ({"evictionHard": {"memory.available": "five%"}}, "not a percentage"),
        ({"kubeReserved": "cpu=1"}, "kubeReserved: Expected `object`"),
        ({"maxPods": "many"}, "maxPods"),
        ({"reservedSystemCPUs": "0-999999999"}, "not a list of CPUs"),
        ({"kind": "Deployment"}, "expected one KubeletConfiguration"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(settings, words):
    allocatable(*kubelet_options(settings)).assert_refused("config.json", words)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--kube-reserved", "has no value"),
        ("--eviction-hard=memory.available=1Gi", "has no '<'"),
        ("--max-pods=lots", "not a whole number"),
        ("--kube-reserve=cpu=1", "did you mean --kube-reserved"),
    ],
)
def test_bad_flags(flag, words):
    allocatable(f"--kubelet-arg={flag}").assert_refused(words)


PRESETS = {
    "cpu=4,memory=16Gi,platform=gke": (80, 2662 + 100),
    "cpu=1,memory=900Mi,platform=gke": (60, 255 + 100),
    "cpu=4,memory=16Gi,pods=200,platform=gke": (480, 2662 + 100),
    "cpu=2,memory=4Gi,platform=gke-shared-core": (1060, 1024 + 100),
    "cpu=4,memory=16Gi,platform=gke-1.37": (80, 2150 + 100),
    "cpu=2,memory=7577Mi,pods=29,platform=eks": (70, 7577 - 6903),
    "cpu=4,memory=16Gi,platform=aks": (140, 2250 + 100),
    "cpu=8,memory=8Gi,platform=aks": (180, 2048 + 100),
    "cpu=4,memory=16Gi,platform=aks-1.28": (140, 2662 + 750),
    "cpu=4,memory=16Gi,platform=openshift": (500, 1024 + 100),
    "cpu=16,memory=64000Mi,platform=openshift-4.17": (500, 5120 + 100),
    "cpu=16,memory=64000Mi,platform=openshift-4.21": (500, 4096 + 100),
    "cpu=64,memory=256Gi,platform=openshift-4.21": (820, 10240 + 100),
    "cpu=4,memory=8192Mi,platform=talos": (50, 8192 - 7708),
    "cpu=4,memory=8192Mi,platform=talos-control-plane": (50, 512 + 100),
    "cpu=4,memory=8192Mi,platform=kubeadm": (0, 100),
    "cpu=4,memory=8192Mi,platform=k3s": (0, 0),
    "cpu=4,memory=8192Mi,platform=kind": (0, 0),
}


@pytest.mark.parametrize(("node", "withheld"), PRESETS.items(), ids=list(PRESETS))
def test_presets_give_the_published_figures_in_both_commands(node, withheld):
    run = allocatable(node=node)
    listed = kuberoom_json("nodes", "--node", node).json["nodes"][0]

    capacity, left = run.json["capacity"], run.json["allocatable"]
    assert capacity["cpu"] - left["cpu"] == withheld[0]
    assert capacity["memory"] - left["memory"] == withheld[1] * MI
    assert "platform-assumed" in run.codes
    assert (listed["capacity"], listed["allocatable"]) == (capacity, left)


def test_gke_reserves_disk_by_the_least_of_three_rules():
    sizes = {"10Gi": 5 * GI, "100Gi": 41 * GI, "1Ti": 100 * GI}
    for size, reserved in sizes.items():
        run = allocatable(node=f"cpu=4,memory=16Gi,ephemeral-storage={size},platform=gke")
        assert run.json["kubeReserved"]["ephemeral-storage"] == reserved


def test_a_users_file_merges_on_k3s_but_replaces_the_map_on_talos():
    settings = {"systemReserved": {"memory": "1Gi"}, "evictionHard": {"memory.available": "1Gi"}}

    k3s = allocatable(*kubelet_options(settings), node=f"{NODE},platform=k3s").json
    talos = allocatable(*kubelet_options(settings), node=f"{NODE},platform=talos").json

    assert k3s["thresholds"]["nodefs.available"] == "5%"
    assert talos["thresholds"] == {"memory.available": "1Gi"}
    assert (talos["allocatable"]["cpu"], talos["allocatable"]["memory"]) == (2000, 6 * GI)


def test_unknown_platforms_and_machines_too_small_for_one():
    allocatable(node="cpu=1,memory=1Gi,platform=gce").assert_refused("'gce'", "gke")
    kuberoom("nodes", "--node", "cpu=1,memory=1Gi,platform=eks").assert_refused("too small")


def test_the_comparison_has_a_row_for_each_preset():
    table = kuberoom("allocatable", "--node", "cpu=4,memory=16Gi", "--compare").out

    rows = {line.split()[0]: line.split()[1:] for line in table.splitlines() if line}
    assert rows["gke"] == ["80m", "2662Mi", "100Mi", "3920m", "13622Mi"]
    assert {"eks", "aks", "openshift", "talos", "k3s", "kubeadm", "kind"} <= rows.keys()


def test_explain_names_the_file_that_decided():
    options = kubelet_options({"kubeReserved": {"cpu": "1"}}, [{"kubeReserved": {"cpu": "250m"}}])

    text = kuberoom("allocatable", "--node", NODE, *options, "--explain").out

    assert "minus kubeReserved cpu 250m, from 0.conf: 250m CPU (declared)" in text
    assert "from the kubelet's defaults" in text


@given(st.integers(0, 2**33), st.integers(0, 2**33), st.integers(1, 2**33))
def test_the_cgroup_exceeds_allocatable_by_the_threshold(kube, system, threshold):
    config = KubeletConfig(
        {"memory": str(kube)}, {"memory": str(system)}, {"memory.available": str(threshold)}
    )
    steps = waterfall(Resources(cpu=4000, memory=2**35), config)

    assert pods_cgroup(steps, config).memory_limit - steps.allocatable.memory == threshold


def test_other_commands_say_that_a_presets_figures_are_assumed():
    sized = "cpu=8,memory=32Gi"

    assert "platform-assumed" in kuberoom_json("nodes", "--node", f"{sized},platform=gke").codes
    assert "platform-assumed" not in kuberoom_json("nodes", "--node", sized).codes
