import json
import shlex

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.api.topology import plan_topology
from tests.analysis.vm.support import PLATFORMS, reference, stand_ins
from tests.support.command import kuberoom, kuberoom_json, settings
from tests.support.objects import GI, MI

TWO_NODES = ("topology", "--vm", "cpu=8,memory=16Gi", "--nodes", 2)


@pytest.mark.parametrize("row", reference("topology"))
def test_published_figures(row):
    vm = f"cpu={row['vm_cpu']},memory={row['vm_memory_bytes']}"

    run = kuberoom_json("topology", "--vm", vm, "--nodes", row["wanted"])

    found = [run.json[key] for key in ("nodes", "nodeMemoryCap", "cpuHonest", "viable")]
    assert found == [json.loads(row[k]) for k in ("nodes", "cap_bytes", "cpu_honest", "viable")]
    assert run.code == (row["viable"] == "false")


@given(
    cpu=st.integers(1, 256_000),
    memory=st.integers(MI, 64 * GI) | st.integers(6 * GI, 2048 * GI),
    wanted=st.integers(1, 40),
    reserve=st.just(0) | st.integers(MI, 4 * GI),
    minimum=st.integers(MI, 8 * GI),
)
def test_nodes_never_promise_more_than_the_vm(cpu, memory, wanted, reserve, minimum):
    plan = plan_topology(
        f"cpu={cpu}m,memory={memory}",
        wanted_nodes=wanted,
        vm_reserve=reserve,
        node_minimum=f"cpu=1m,memory={minimum}",
    )

    usable = max(0, memory - reserve)
    assert 1 <= plan.nodes <= wanted
    assert plan.nodes * plan.node_memory_cap <= usable
    assert plan.viable == (plan.node_memory_cap >= minimum)
    assert plan.nodes * (plan.k3d_memory_limit // 1000 * 1024) <= usable
    assert plan.capped.allocatable == plan.uncapped.allocatable
    assert plan.nodes * plan.uncapped.allocatable["memory"] <= usable
    assert plan.nodes * plan.uncapped.allocatable["cpu"] <= cpu


def test_a_small_vm_is_told_its_size_and_where_to_set_it():
    run = kuberoom_json("topology", "--vm", "cpu=4,memory=4Gi")

    assert run.json["smallestVm"] == {"cpu": 2000, "memory": 6 * GI}
    assert run.json["configurations"] == {}
    remedy = run.finding("vm-too-small")["remedy"]
    assert all(place in remedy for place in ("Docker Desktop", ".wslconfig", "colima start"))
    assert "--memory 7" in remedy
    assert "--cpu" not in remedy


def test_the_minimum_follows_overhead_and_floor_and_flags_win():
    settings('[envelope]\noverhead = "cpu=500m,memory=1Gi"\n[topology]\nnodes = 9\n')
    vm = ("topology", "--vm", "cpu=8,memory=16Gi")

    derived = kuberoom_json(*vm).json
    flagged = kuberoom_json(*vm, "--node-minimum", "cpu=1,memory=4Gi", "--vm-reserve", "0").json

    assert (derived["nodeMinimum"], derived["nodes"]) == ({"cpu": 1500, "memory": 3 * GI}, 5)
    assert (flagged["nodes"], flagged["nodeMemoryCap"]) == (4, 4 * GI)


def test_k3d_is_given_less_than_the_cap_and_is_not_charged_the_vm_reserve_again():
    config = yaml.safe_load(kuberoom(*TWO_NODES, "--emit", "k3d").out)

    # 7500Mi is 7864320000 bytes, which k3d reports as 7864320Ki: the 7.5Gi cap.
    assert (config["servers"], config["agents"]) == (1, 1)
    assert config["options"]["runtime"] == {"serversMemory": "7500m", "agentsMemory": "7500m"}
    arguments = [entry["arg"] for entry in config["options"]["k3s"]["extraArgs"]]
    assert arguments == ["--kubelet-arg=system-reserved=cpu=4"]


def test_uncapped_nodes_are_charged_the_vm_reserve_once():
    settings(PLATFORMS)

    drop_in = yaml.safe_load(kuberoom(*TWO_NODES, "--platform", "laptop", "--emit", "drop-in").out)
    kind = yaml.safe_load(kuberoom(*TWO_NODES, "--platform", "laptop", "--emit", "kind").out)

    assert drop_in["systemReserved"] == {"cpu": "4", "memory": "8704Mi"}  # 16Gi - 7.5Gi
    assert drop_in["kubeReserved"] == {"cpu": "100m", "memory": "1120Mi"}
    assert [node["role"] for node in kind["nodes"]] == ["control-plane", "worker"]
    patch = yaml.safe_load(kind["kubeadmConfigPatches"][0])
    assert patch["systemReserved"] == drop_in["systemReserved"]


def test_k3d_flags_keep_the_disk_thresholds():
    settings(PLATFORMS)

    text = kuberoom(*TWO_NODES, "--platform", "laptop", "--emit", "k3d-flags").out

    flags = shlex.split(text.replace("\\\n", ""))
    assert flags[:4] == ["--servers", "1", "--servers-memory", "7500m"]
    assert flags[-1].endswith("imagefs.available<5%,nodefs.available<5%@server:*;agent:*")


def test_nothing_is_emitted_for_a_small_vm():
    run = kuberoom("topology", "--vm", "cpu=1,memory=16Gi", "--emit", "k3d")

    assert (run.code, run.out) == (1, "")
    assert "--cpu 2" in run.err


def test_warnings():
    settings(PLATFORMS)

    run = kuberoom_json("topology", "--vm", "cpu=2,memory=12Gi", "--nodes", 3, "--platform", "pi")

    assert run.code == 0
    assert {"fewer-nodes", "node-below-minimum", "platform-unmeasured"} <= set(run.codes)
    assert run.json["capped"]["kubeReserved"] == {"cpu": 0, "memory": 0}


def test_settings_with_several_platforms_lend_none():
    settings(PLATFORMS)

    run = kuberoom_json(*TWO_NODES)

    assert (run.code, run.json["platform"]) == (0, None)
    assert "laptop" in run.finding("platform-not-chosen")["message"]


def test_the_only_platform_is_applied_and_named():
    settings('[reserve.platform.laptop]\nkube_reserved = "cpu=100m,memory=1Gi"')

    run = kuberoom_json(*TWO_NODES)

    assert run.json["capped"]["allocatable"] == {"cpu": 3900, "memory": 6400 * MI}
    assert run.finding("platform-assumed")["subject"] == "laptop"


DOCKER = """echo '{"NCPU":10,"MemTotal":8321712128,"OSType":"linux"}'"""
PODMAN = """echo '{"host":{"cpus":10,"memTotal":8321712128,"os":"linux"}}'"""
DOWN = "echo 'Cannot connect to the Docker daemon' >&2; exit 1"


@pytest.mark.parametrize(
    "engines",
    [
        {"docker": DOCKER},
        {"podman": PODMAN},
        {"docker": PODMAN},
        {"docker": DOWN, "podman": PODMAN},
    ],
)
def test_the_vm_is_read_from_an_engine(monkeypatch, engines):
    stand_ins(monkeypatch, **engines)

    run = kuberoom_json("topology", "--nodes", 2)

    assert (run.json["vm"]["cpu"], run.json["nodeMemoryCap"]) == (10_000, 7247970304)


@pytest.mark.parametrize(
    ("docker", "cause"),
    [
        (None, "neither docker nor podman"),
        (DOWN, "Cannot connect"),
        ("""echo '{"NCPU":0,"MemTotal":0,"ServerErrors":["no socket"]}'""", "no socket"),
        ("""echo '{"NCPU":0,"MemTotal":0}'""", "0 CPUs"),
        ("""echo '{"NCPU":8,"MemTotal":9,"OSType":"windows"}'""", "Linux containers"),
        ("echo Client:", "JSON"),
    ],
)
def test_an_unreadable_vm_is_an_error(monkeypatch, docker, cause):
    stand_ins(monkeypatch, **({"docker": docker} if docker else {}))

    kuberoom("topology").assert_refused(cause, "--vm")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vm cpu=8", "memory must be given"),
        ("--vm cpu=0,memory=8Gi", "above zero"),
        ("--vm cpu=8,memory=16GB", "16Gi"),
        ("--vm cpu=8,memory=16Gi --nodes 0", "--nodes"),
        ("--vm cpu=8,memory=16Gi --vm-reserve -1Gi", "negative"),
        ("--vm cpu=8,memory=16Gi --node-minimum cpu=1,memory=0", "no memory"),
        ("--vm cpu=8,memory=16Gi --emit k3d -o json", "--emit"),
    ],
)
def test_bad_flags(flags, cause):
    kuberoom("topology", *flags.split()).assert_refused(cause)
