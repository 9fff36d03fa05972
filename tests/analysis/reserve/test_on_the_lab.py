"""The whole chain, and each merge case and refusal, against one real kubelet."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from kuberoom.quantity import parse_amount
from tests.analysis.reserve.merge_cases import CASES, REFUSED
from tests.analysis.reserve.support import kubelet_options, samples_csv
from tests.support.command import Run, kuberoom_json
from tests.support.kubelab import IMAGE, LabError
from tests.support.objects import GI, MI
from tests.support.paths import ROOT

pytestmark = pytest.mark.cluster

NODE = "node-1"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(nodes=1)


def inside(lab, *arguments, node=None):
    done = lab.kuberoom("reserve", *arguments, "-o", "json", node=node, cwd=Path.cwd())
    return Run(done.returncode, done.stdout, done.stderr)


def pods(lab):
    return lab.get("pods", "-A")["items"]


def with_the_shipped_roles(lab):
    """The options of a user who holds only the roles in deploy/, in a namespace for the load."""
    namespace, user = ("-n", "load"), ("--as", "measurer")
    lab.add_namespace("load")
    lab.kubectl("apply", *namespace, "-f", ROOT / "deploy")
    for role in ("kuberoom-reader", "kuberoom-kubelets"):
        lab.kubectl("create", "clusterrolebinding", role, "--clusterrole", role, "--user=measurer")
    role = ("--role=kuberoom-load-pod", "--user=measurer")
    lab.kubectl("create", "rolebinding", "load", *role, *namespace)
    question = ("auth", "can-i", "get", "pods", "--subresource=log", *namespace, *user)
    lab.wait_for("the bindings", lambda: lab.kubectl(*question, check=False).returncode == 0)
    return (*namespace, *user)


def test_measure_derive_start_verify(lab):
    # A reading comes every 10 s, and one counts as load from 10 s on: the first is there by 20 s.
    Path("kuberoom.toml").write_text("[reserve]\nmin_samples = 1")
    load = ("--load-image", IMAGE, "--load-size", "cpu=500m,memory=600Mi")
    times = ("--idle-time=1s", "--load-time=30s", "--interval=2s")
    options = (*load, *times, *with_the_shipped_roles(lab), "--node-type=container")

    measured = inside(lab, "measure", "record.json", *options)

    assert measured.code == 0, measured.err
    assert pods(lab) == []
    saved = json.loads(Path("record.json").read_text())["nodes"][0]
    # On a busy machine the pod is slow to fill its memory, and gets little CPU.
    under_load = [sample for sample in saved["samples"] if sample["phase"] == "load"]
    assert max(sample["podsWorkingSetBytes"] for sample in under_load) > 600 * MI
    assert max(sample["podsCpuNanocores"] for sample in under_load) > 20 * 10**6
    assert 10 * MI < saved["phases"]["load"]["memory"]["max"] < 400 * MI
    assert saved["outsideBytes"] > 0

    derived = inside(lab, "derive", "record.json", "--live", "--write", "50-reserve.conf")
    assert derived.code == 0, derived.out
    assert inside(lab, "verify", "50-reserve.conf").code == 1
    lab.restart_kubelet(dropins=[Path("50-reserve.conf")])
    verified = inside(lab, "verify", "50-reserve.conf", node=NODE)

    assert (verified.code, verified.codes) == (0, [])
    assert "kubepods shares" in verified.out
    reported = lab.get("node", NODE)["status"]["allocatable"]
    for name, predicted in derived.json["nodes"][0]["allocatable"].items():
        assert parse_amount(name, reported[name]) == predicted

    edited = Path("50-reserve.conf").read_text().replace("1Gi", "1023Mi")
    Path("50-reserve.conf").write_text(edited)
    failed = inside(lab, "verify", "50-reserve.conf", node=NODE)
    assert failed.code == 1
    assert set(failed.codes) == {"reservation-mismatch", "configz-mismatch", "cgroup-mismatch"}
    assert inside(lab, "derive", "record.json", "--write", "50-reserve.conf", "--check").code == 1


def test_ctrl_c_removes_the_real_load_pod(lab):
    command = [sys.executable, "-m", "kuberoom", "reserve", "measure", "record.json"]
    options = ["--load-image", IMAGE, "--load-size=cpu=100m,memory=8Mi", "--idle-time=0"]
    process = lab.popen(
        command + options,
        cwd=Path.cwd(),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    lab.wait_for("the first sample", Path("record.json").exists)
    lab.wait_for("the load", lambda: any(p["status"]["phase"] == "Running" for p in pods(lab)))

    process.send_signal(signal.SIGINT)

    assert "marked incomplete" in process.communicate(timeout=120)[1]
    assert (process.returncode, pods(lab)) == (130, [])


def test_the_flags_keep_the_disk_thresholds_where_a_bare_flag_loses_them(lab):
    assert (
        kuberoom_json("reserve", "derive", samples_csv(), "--emit=flags", "--write=flags").code == 0
    )
    flags = Path("flags").read_text().split()

    lab.restart_kubelet(kubelet_args=flags)
    assert inside(lab, "verify", "flags").code == 0

    bare = [*flags[:2], "--eviction-hard=memory.available<256Mi"]
    Path("bare").write_text("\n".join(bare))
    lab.restart_kubelet(kubelet_args=bare)
    assert inside(lab, "verify", "bare").codes[0] == "thresholds-lost"


def test_enforcement_limits_the_daemons_cgroup(lab):
    options = ("--kube-cgroup=/runtime", "--cgroup-root=/sys/fs/cgroup", "--write=a.conf")
    derived = inside(lab, "derive", samples_csv(), *options, node=NODE)
    assert derived.code == 0, derived.out

    lab.restart_kubelet(dropins=[Path("a.conf")])

    assert inside(lab, "verify", "a.conf", node=NODE).code == 0
    assert memory_limit(lab, "runtime") == GI + 96 * MI


def memory_limit(lab, cgroup):
    file = f"/sys/fs/cgroup/memory/{cgroup}/memory.limit_in_bytes"
    return int(lab.run(["cat", file], node=NODE, check=True).stdout)


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_allocatable_matches_the_kubelet_to_the_byte(lab, case):
    lab.restart_kubelet(kubelet_config=case.main, dropins=case.drop_ins, kubelet_args=case.flags)
    status = lab.get("node", NODE)["status"]
    capacity = ",".join(f"{n}={q}" for n, q in status["capacity"].items() if n != "pods")

    options = kubelet_options(case.main, case.drop_ins, case.flags)
    result = kuberoom_json("allocatable", "--node", capacity, *options).json

    assert result["allocatable"] == {
        n: parse_amount(n, q) for n, q in status["allocatable"].items()
    }
    assert result["podsCgroupMemoryLimit"] // 4096 == memory_limit(lab, "kubepods") // 4096


@pytest.mark.parametrize("case", REFUSED.values(), ids=list(REFUSED))
def test_the_kubelet_refuses_what_we_say_it_does(lab, case):
    settings, _, its_words = case

    with pytest.raises(LabError, match=its_words):
        lab.restart_kubelet(kubelet_config=settings)
