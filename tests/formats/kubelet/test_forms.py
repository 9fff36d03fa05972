from pathlib import Path

import pytest
import yaml

from kuberoom.load.kubelet_file import FORM_NAMES, open_form_file
from tests.analysis.reserve.support import DISK_DEFAULTS, HEADER, record_file
from tests.formats.kubelet.scenes import K3S_THRESHOLDS, OWN, PREAMBLE, derive, emit, rewritten


def test_forms_that_merge_by_key_hold_only_our_keys():
    assert yaml.safe_load(emit("drop-in")) == HEADER | OWN
    assert yaml.safe_load(emit("nodeadm"))["spec"] == {"kubelet": {"config": OWN}}
    (patch,) = yaml.safe_load(emit("kind"))["kubeadmConfigPatches"]
    assert yaml.safe_load(patch) == {"kind": "KubeletConfiguration"} | OWN


def test_forms_that_replace_a_map_restate_the_platforms_keys():
    thresholds = OWN["evictionHard"] | DISK_DEFAULTS
    talos = yaml.safe_load(emit("talos"))["machine"]["kubelet"]["extraConfig"]
    k3d = yaml.safe_load(emit("k3d"))["options"]["k3s"]["extraArgs"]

    assert yaml.safe_load(emit("kubeadm"))["evictionHard"] == talos["evictionHard"] == thresholds
    assert talos["systemReserved"]["pid"] == "100"
    assert K3S_THRESHOLDS in yaml.safe_load(emit("k3s"))["kubelet-arg"]
    assert {"arg": f"--kubelet-arg={K3S_THRESHOLDS}", "nodeFilters": ["server:*", "agent:*"]} in k3d
    assert all(f"{signal}<{text}" in emit("flags") for signal, text in thresholds.items())


def test_flags_restate_what_the_record_saw():
    seen = {"evictionHard": {"nodefs.available": "7%"}, "kubeReserved": {"cpu": "1", "pid": "9"}}

    assert emit("flags", record_file("a.json", "edge", configz=seen)).splitlines() == [
        "--kube-reserved=cpu=100m,memory=1120Mi,pid=9",
        "--system-reserved=memory=1Gi",
        "--eviction-hard=memory.available<256Mi,nodefs.available<7%",
    ]


@pytest.mark.parametrize("form", FORM_NAMES)
def test_each_form_is_written_recognised_and_checked(form):
    assert derive("--emit", form, "--write", "out", "--check").code == 1
    assert not Path("out").exists()
    assert derive("--emit", form, "--write", "out").json["emitted"]["written"]
    good = Path("out").read_text()
    assert open_form_file("out", None).declared().values["kubeReserved"] == OWN["kubeReserved"]
    assert derive("--write", "out", "--check").code == 0

    Path("out").write_text(good.replace("1120Mi", "1000Mi"))
    drifted = derive("--write", "out", "--check")

    assert drifted.code == 1
    assert "is 1000Mi, and should be 1120Mi" in drifted.finding("drift")["message"]
    assert "1000Mi" in Path("out").read_text()
    derive("--write", "out")
    assert Path("out").read_text() == good


def test_enforcement_comes_with_its_preconditions_and_a_warning():
    run = derive("--emit", "drop-in", "--kube-cgroup", "/runtime")
    gentle = derive("--emit", "flags", "--kube-cgroup", "/runtime", "--enforce-cpu-only")

    emitted = yaml.safe_load(run.json["emitted"]["text"])
    assert emitted["enforceNodeAllocatable"] == ["pods", "kube-reserved"]
    assert emitted["kubeReservedCgroup"] == "/runtime"
    assert "cpuset" in run.finding("cgroup-precondition")["message"]
    assert "hard-memory-limit" in run.codes
    assert "=pods,kube-reserved-compressible" in gentle.json["emitted"]["text"]
    assert "hard-memory-limit" not in gentle.codes


def test_enforcement_needs_the_cgroup_in_cpuset_on_v1():
    for folder in ("memory/runtime.slice", "cpu/runtime.slice", "cpuset"):
        Path("cg", folder).mkdir(parents=True)
    options = ("--kube-cgroup", "/runtime.slice", "--cgroup-root", "cg", "--write", "a.conf")

    assert "cg/cpuset/runtime.slice" in derive(*options).finding("cgroup-missing")["message"]
    assert not Path("a.conf").exists()
    Path("cg/cpuset/runtime.slice").mkdir()
    assert derive(*options).json["emitted"]["written"]


def test_the_vm_reserve_cannot_become_the_systems_hard_limit():
    derive("--emit", "drop-in", "--system-cgroup", "/system.slice").assert_refused("declare memory")


def test_enforcing_one_cgroup_keeps_the_enforcement_of_the_other():
    before = "enforceNodeAllocatable: [pods, system-reserved, kube-reserved-compressible]\n"

    after = rewritten("a.conf", PREAMBLE + before, "--kube-cgroup", "/runtime")

    assert "enforceNodeAllocatable: [pods, kube-reserved, system-reserved]\n" in after
