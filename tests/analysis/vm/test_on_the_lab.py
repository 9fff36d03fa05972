"""Two real kubelets on one machine."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from kuberoom.quantity import parse_amount
from tests.support.command import kuberoom, kuberoom_json, settings
from tests.support.objects import GI, KI, MI, deployment, pod, pod_spec, save

pytestmark = pytest.mark.cluster

CPU = os.cpu_count() * 1000
SETTINGS = """
[envelope]
overhead = "cpu=0,memory=0"
floor = "cpu=100m,memory=1Gi"
[reserve.platform.lab]
node_type = "container"
kube_reserved = { cpu = "100m", memory = "256Mi" }
"""


def real_memory():
    return int(Path("/proc/meminfo").read_text().split()[1]) * KI


def ask(lab, *arguments):
    done = lab.kuberoom(*arguments, "-o", "json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def allocatable(lab, name):
    nodes = lab.get("nodes")["items"]
    return [parse_amount(name, node["status"]["allocatable"][name]) for node in nodes]


def settled(lab):
    report = ask(lab, "nodes")
    return report if all(machine["certain"] for machine in report["machines"]) else None


def test_the_double_count_is_detected_and_the_reservations_end_it(start_lab):
    lab, memory = start_lab(nodes=2), real_memory()
    vm = f"cpu={CPU}m,memory={memory}"
    assert sum(allocatable(lab, "memory")) > 1.9 * memory

    before = lab.wait_for("the kubelets' statistics", lambda: settled(lab), seconds=30)

    [finding] = (f for f in before["findings"] if f["code"] == "shared-machine")
    assert (finding["severity"], finding["message"].count("2x")) == ("warning", 2)
    total = before["total"]["allocatable"]
    assert (total["cpu"], total["memory"]) == (CPU, memory - GI)
    two = save("two.json", deployment("two", pod_spec("100m", str(memory * 2 // 3)), replicas=2))
    assert ask(lab, "fit", Path(two).absolute(), "--scenario", "steady")["verdict"] == "fail"

    # One node takes the command's drop-in, and the other the installer's.
    settings(SETTINGS)
    flags = ("--vm", vm, "--nodes", 2, "--platform", "lab")
    emitted = kuberoom("topology", *flags, "--emit", "drop-in").out
    Path("install.sh").write_text(f"kuberoom_write_dropin a.conf lab uncapped {CPU}m {memory} 2\n")
    kuberoom("embed", "install.sh")
    subprocess.run(["bash", "install.sh"], check=True)
    lab.restart_kubelet("node-1", dropins=[emitted])
    lab.restart_kubelet("node-2", dropins=[Path("a.conf").read_text()])

    job = kuberoom_json("envelope", *flags).json["envelope"]
    assert allocatable(lab, "cpu") == [job["cpu"]] * 2
    assert allocatable(lab, "memory") == [job["memory"]] * 2
    assert 2 * job["cpu"] <= CPU
    assert 2 * job["memory"] <= memory - GI
    assert ask(lab, "nodes")["machines"] == []

    sizes = {"envelope": job["memory"], "one-byte-more": job["memory"] + 1}
    lab.apply(*(pod(name, pod_spec(f"{job['cpu']}m", str(size))) for name, size in sizes.items()))
    assert [scheduled(lab, name) for name in sizes] == ["True", "False"]


def scheduled(lab, name):
    def answer():
        conditions = lab.get("pod", name)["status"].get("conditions", [])
        return next((c["status"] for c in conditions if c["type"] == "PodScheduled"), None)

    return lab.wait_for("the scheduler", answer)


def test_capped_nodes_keep_their_memory(start_lab):
    lab = start_lab(nodes=2, node_memory="1Gi")

    report = lab.wait_for("the kubelets' statistics", lambda: settled(lab), seconds=30)

    total = report["total"]["allocatable"]
    assert (total["cpu"], total["memory"]) == (CPU, sum(allocatable(lab, "memory")))


def test_a_reserving_node_without_a_memory_threshold_is_noticed(start_lab):
    config = {"kubeReserved": {"memory": "256Mi"}, "evictionHard": {"nodefs.available": "5%"}}
    lab = start_lab(nodes=1, kubelet_config=config)
    lab.apply(pod("held", pod_spec("300m", "1Gi")))
    assert scheduled(lab, "held") == "True"

    codes = [finding["code"] for finding in ask(lab, "nodes")["findings"]]
    job = ask(lab, "envelope")["envelope"]

    assert "no-memory-threshold" in codes
    assert job == {"cpu": CPU - 300, "memory": real_memory() - 256 * MI - GI}
