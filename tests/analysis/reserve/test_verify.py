import json
import shutil
from pathlib import Path

import pytest

from tests.analysis.reserve.support import EXAMPLES, kubelet_file, samples_csv
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import container, controller, node, pod_spec, save

DECLARED = {
    "kubeReserved": {"cpu": "100m", "memory": "1120Mi"},
    "systemReserved": {"memory": "1Gi"},
    "evictionHard": {"memory.available": "256Mi"},
}
# As a real kubelet set them for those values; the weight is 1 + 1943 x 9999 // 262142.
LIMIT, SHARES, WEIGHT = 23025389568, 1945, 75


@pytest.fixture(autouse=True)
def _dump(_isolated):
    shutil.copytree(EXAMPLES / "node", "dump")


def verify(*options, **changes):
    file = kubelet_file("a.conf", {k: v for k, v in (DECLARED | changes).items() if v})
    return kuberoom_json("reserve", "verify", file, "--cluster", "dump", *options)


def change_configz(**changes):
    path = Path("dump/configz.json")
    path.write_text(
        json.dumps({"kubeletconfig": json.loads(path.read_text())["kubeletconfig"] | changes})
    )


def verdicts(run):
    return {check["name"]: check["verdict"] for check in run.json["nodes"][0]["checks"]}


def cgroups(files):
    for name, value in files.items():
        Path("cg", name).parent.mkdir(parents=True, exist_ok=True)
        Path("cg", name).write_text(f"{value}\n")
    return "--cgroup-root", "cg"


def test_a_node_that_agrees_passes():
    run = verify()

    assert (run.code, run.codes) == (0, ["cgroup-not-checked"])


@pytest.mark.parametrize(
    "changes",
    [
        {"kubeReserved": {"cpu": "101m", "memory": "1120Mi"}},
        {"systemReserved": {"memory": str(2**30 + 1)}},
        {"systemReserved": None},
        {"evictionHard": {"memory.available": "1%"}},
        {"systemReserved": {"memory": "1Gi", "ephemeral-storage": "1Gi"}},
    ],
)
def test_any_difference_fails(changes):
    run = verify(**changes)

    assert (run.code, run.codes[0]) == (1, "reservation-mismatch")


def test_the_right_total_in_the_wrong_places_fails():
    run = verify(kubeReserved={"cpu": "100m", "memory": "1Gi"}, systemReserved={"memory": "1120Mi"})

    assert (verdicts(run)["memory withheld"], run.codes[0]) == ("pass", "configz-mismatch")


def test_lost_disk_thresholds_fail():
    change_configz(evictionHard={"memory.available": "256Mi"})

    run = verify()

    assert run.code == 1
    assert "nodefs.available" in run.finding("thresholds-lost")["message"]


def test_k3s_is_held_only_to_its_own_two_thresholds():
    kept = {"memory.available": "256Mi", "nodefs.available": "5%", "imagefs.available": "5%"}
    change_configz(evictionHard=kept)
    nodes = Path("dump/nodes.json")
    nodes.write_text(nodes.read_text().replace("v1.34.3", "v1.34.3+k3s1"))

    assert verify("--strict").code == 0


def test_without_configz_it_is_unknown_unless_it_is_shown_to_fail():
    Path("dump/configz.json").unlink()

    assert (verify().code, verdicts(verify())["memory withheld"]) == (3, "pass")
    assert verdicts(verify(evictionHard=None))["memory withheld"] == "unknown"
    assert verify(systemReserved={"memory": "2Gi"}).code == 1


@pytest.mark.parametrize("folder", ["kubepods", "kubepods.slice"])
@pytest.mark.parametrize("version", [1, 2])
def test_the_pods_cgroup_in_each_layout(folder, version):
    memory, cpu, weight = f"{folder}/memory.max", f"{folder}/cpu.weight", WEIGHT
    if version == 1:
        memory = f"memory/{folder}/memory.limit_in_bytes"
        cpu, weight = f"cpu,cpuacct/{folder}/cpu.shares", SHARES

    assert verify(*cgroups({memory: LIMIT, cpu: weight})).codes == []
    assert verify(*cgroups({memory: LIMIT, cpu: weight + 1})).codes == ["cgroup-mismatch"]
    assert verify(*cgroups({memory: "max", cpu: weight})).codes == ["cgroup-mismatch"]
    assert verify(*cgroups({memory: "", cpu: weight})).code == 3


def test_cgroup_root_prefixes_the_path_as_in_kind():
    change_configz(cgroupRoot="/kubelet", cgroupDriver="systemd")
    folder = "kubelet.slice/kubelet-kubepods.slice"

    run = verify(*cgroups({f"{folder}/memory.max": LIMIT, f"{folder}/cpu.weight": WEIGHT}))

    assert (run.code, verdicts(run)["kubepods weight"]) == (0, "pass")


def test_bad_usage():
    verify("--node-name", "gone").assert_refused("no node gone", "node-1")
    verify("--cgroup-root", "nowhere").assert_refused("nowhere", "not a folder")
    empty = kubelet_file("empty.conf", {})
    kuberoom("reserve", "verify", empty, "--cluster", "dump").assert_refused("declares no")


def test_nodes_warns_of_a_missing_memory_threshold():
    assert "no-memory-threshold" not in kuberoom_json("nodes", "--cluster", "dump").codes
    change_configz(evictionHard={"memory.available": "0%"})
    bare = kuberoom_json("nodes", "--cluster", save("bare.json", node("a")))

    assert "no-memory-threshold" in kuberoom_json("nodes", "--cluster", "dump").codes
    assert {"nothing-reserved", "no-memory-threshold"} <= set(bare.codes)


def test_nodes_warns_of_system_daemonsets_that_are_not_guaranteed():
    guaranteed = {"containers": [container(limits={"cpu": "100m", "memory": "64Mi"})]}
    unthrottled = {"containers": [container("100m", limits={"memory": "64Mi"})]}
    critical = pod_spec("10m", priorityClassName="system-node-critical")
    objects = [
        controller("DaemonSet", "csi", unthrottled, namespace="kube-system"),
        controller("DaemonSet", "proxy", pod_spec("100m"), namespace="kube-system"),
        controller("DaemonSet", "dns", guaranteed, namespace="kube-system"),
        controller("DaemonSet", "cni", critical, namespace="network"),
        controller("DaemonSet", "logs", pod_spec("10m"), namespace="shop"),
    ]

    findings = kuberoom_json("nodes", "--cluster", save("c.json", node("a"), *objects)).json[
        "findings"
    ]

    assert {f["subject"] for f in findings if f["code"] == "daemonset-not-guaranteed"} == {
        "DaemonSet/kube-system/proxy",
        "DaemonSet/network/cni",
    }


def test_nodes_that_share_a_machine_are_reported():
    same = {"nodeInfo": {"bootID": "one"}}
    cluster = ("--cluster", save("two.json", node("a", status=same), node("b", status=same)))
    file = kubelet_file("a.conf", DECLARED)

    assert "shared-machine" in kuberoom_json("reserve", "verify", file, *cluster).codes
    assert "shared-machine" in kuberoom_json("reserve", "derive", samples_csv(), *cluster).codes
