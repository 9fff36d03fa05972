import pytest

from tests.analysis.vm.support import DATA, sharing
from tests.support.command import kuberoom_json
from tests.support.objects import deployment, pod, pod_spec, save

KIND = [sharing(name) for name in ("kind-control-plane", "kind-worker", "kind-worker2")]
VM = ("--vm", "cpu=16,memory=32Gi")


def steady(cluster, replicas, cpu, memory, *flags):
    source = save("app.json", deployment("web", pod_spec(cpu, memory), replicas=replicas))
    run = kuberoom_json("fit", source, "--cluster", cluster, "--scenario", "steady", *flags)
    assert "shared-machine" in run.codes
    return run.json["verdict"]


@pytest.mark.parametrize(
    ("replicas", "cpu", "memory", "without_vm", "with_vm"),
    [
        (2, "8", "1Gi", "pass", "pass"),
        (17, "1", "1Gi", "unknown", "fail"),
        (31, "0", "1Gi", "pass", "pass"),
        (2, "1", "20Gi", "unknown", "fail"),
        (49, "1", "1Mi", "fail", "fail"),
    ],
)
def test_three_kind_nodes_on_a_16_cpu_host(replicas, cpu, memory, without_vm, with_vm):
    cluster = save("cluster.json", *KIND)

    assert steady(cluster, replicas, cpu, memory) == without_vm
    assert steady(cluster, replicas, cpu, memory, *VM) == with_vm


def test_pods_on_nodes_that_a_selector_leaves_out_still_take_room():
    cluster = save("cluster.json", *KIND, pod("p", pod_spec("10"), node="kind-worker"))
    flags = (*VM, "-l", "kubernetes.io/hostname=kind-worker2")

    assert steady(cluster, 1, "6", "1Gi", *flags) == "pass"
    assert steady(cluster, 1, "6001m", "1Gi", *flags) == "fail"


@pytest.mark.parametrize(
    ("folder", "memory", "settled"), [("uncapped", "20Gi", "fail"), ("capped", "3Gi", "pass")]
)
def test_real_kubelet_statistics_settle_it(folder, memory, settled):
    assert steady(DATA / folder / "nodes.json", 2, "100m", memory) == "unknown"
    assert steady(DATA / folder, 2, "100m", memory) == settled
