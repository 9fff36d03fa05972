import pytest

from kuberoom.errors import InputError
from kuberoom.load.declared_nodes import declared_cluster
from tests.scenarios.scenes import verdict
from tests.support.objects import ZONE, deployment, pod_spec

SIZE = "cpu=4,memory=8Gi"


@pytest.mark.parametrize(
    ("more", "wanted", "expected"),
    [
        ("", "amd64", "pass"),
        ("", "arm64", "fail"),
        (",arch=arm64", "arm64", "pass"),
        (",arch=aarch64", "arm64", "pass"),
        (",arch=arm64", "amd64", "fail"),
        (",label:kubernetes.io/arch=arm64", "arm64", "pass"),
    ],
)
def test_a_node_has_an_architecture_under_both_labels(more, wanted, expected):
    selector = {"kubernetes.io/arch": wanted, "beta.kubernetes.io/arch": wanted}
    assert verdict([deployment("a", pod_spec("1", nodeSelector=selector))], SIZE + more) == expected


def test_nodes_take_their_zones_in_turn():
    nodes = declared_cluster([f"{SIZE},count=4,zone=a+b+c", f"{SIZE},zone=d"]).nodes
    assert [node.labels[ZONE] for node in nodes] == ["a", "b", "c", "a", "d"]


def test_taints_are_written_as_for_kubectl():
    size = f"taint:dedicated=gpu:NoSchedule,{SIZE},taint=example.com/spot:NoExecute,platform=gke"
    (node,) = declared_cluster([size]).nodes
    assert list(map(str, node.taints)) == ["dedicated=gpu:NoSchedule", "example.com/spot:NoExecute"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("taint:dedicated=gpu", "is not a taint"),
        ("arch=intel", "arch must be one of"),
        ("zone=a+b", "2 zones need a count of at least 2"),
        ("count=2,zone=a b", "is not a zone"),
    ],
)
def test_a_mistake_is_named(more, message):
    with pytest.raises(InputError, match=message):
        declared_cluster([f"{SIZE},{more}"])
