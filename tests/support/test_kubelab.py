"""The lab runs real pods on a real kubelet."""

from pathlib import Path

import pytest

from tests.support.kubelab import IMAGE, LabError

pytestmark = pytest.mark.cluster


def pod(name, container=None, **spec):
    containers = [{"name": "main", "image": IMAGE} | (container or {})]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {"containers": containers, **spec},
    }


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(nodes=1, node_memory="2Gi", dropins=[{"maxPods": 17}])


def test_a_pod_runs_on_a_real_kubelet(lab):
    lab.apply(pod("sum", {"command": ["sh", "-c", "echo $((6 * 7))"]}, restartPolicy="Never"))
    lab.wait_for("the pod", lambda: lab.get("pod", "sum")["status"]["phase"] == "Succeeded")
    assert lab.kubectl("logs", "sum").stdout == "42\n"
    capacity = lab.get("node", "node-1")["status"]["capacity"]
    assert (capacity["pods"], capacity["memory"]) == ("17", "2Gi")


def test_a_command_runs_inside_a_node_in_the_current_folder(lab):
    done = lab.run(["sh", "-c", "hostname; pwd; echo $WORD"], node="node-1", env={"WORD": "room"})
    assert done.stdout.splitlines() == ["node-1", str(Path.cwd()), "room"]


def test_a_kubelet_restarts_with_new_settings_even_after_refusing_some(lab):
    with pytest.raises(LabError, match="maxPods"):
        lab.restart_kubelet(dropins=[{"maxPods": -1}])
    lab.restart_kubelet(dropins=[{"maxPods": 17, "kubeReserved": {"memory": "412Mi"}}])
    # 2048Mi, less the reservation and the default eviction threshold of 100Mi.
    assert lab.get("node", "node-1")["status"]["allocatable"]["memory"] == "1536Mi"
