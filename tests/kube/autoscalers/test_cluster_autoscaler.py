"""The status ConfigMap in both its forms, and which pool each of its groups is."""

import gzip
from pathlib import Path

import pytest

from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import api_object, node, save
from tests.support.pools import (
    EKS,
    ZONE,
    api,
    fit,
    grown,
    members,
    node_pool,
    status_map,
    text_status,
    yaml_status,
)

UUID = "0cc4e1f2-1a2b-3c4d-5e6f-0123456789ab"
NODES = members("a", "b", label=EKS)
PATH = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"
both_forms = pytest.mark.parametrize("status", [yaml_status, text_status])


@both_forms
@pytest.mark.parametrize(
    "name",
    [
        "general",
        f"eks-general-{UUID}",
        "eksctl-prod-nodegroup-general-NodeGroup-1AB2C3",
        "aks-general-31415926-vmss",
        "general.prod.example.test",
    ],
)
def test_a_group_grows_to_its_maximum(status, name):
    cluster = [*NODES, status((name, 2, 4))]

    assert grown([api(4)], cluster) == {"general": 2}
    assert "general at its ceiling of 4 nodes" in fit([api(5)], cluster)[1]["summary"]


def test_each_zone_of_a_gke_pool_has_its_own_ceiling():
    """Long names are cut short in a group's name, as in those of its nodes."""
    label = "cloud.google.com/gke-nodepool"
    nodes = [node(f"gke-c-gen-{z}0-x", labels={label: "general", ZONE: z}) for z in "ab"]
    url = "https://example.test/zones/{0}/instanceGroups/gke-c-gen-{0}0-grp".format
    cluster = [*nodes, yaml_status((url("a"), 1, 1), (url("b"), 1, 3))]

    assert grown([api(4)], cluster) == {"general": 2}
    summary = fit([api(2, nodeSelector={ZONE: "a"})], cluster)[1]["summary"]
    assert summary.endswith("with general in a at its ceiling of 1 node")


def test_an_empty_group_is_not_taken_for_a_pool_of_a_shorter_name():
    cluster = [*NODES, yaml_status(("general", 2, 2), (f"eks-general-gpu-{UUID}", 0, 2))]
    sizes = '[[pool]]\nname = "general-gpu"\nsizes = ["cpu=8,memory=32Gi"]'
    wants_it = api(4, nodeSelector={EKS: "general-gpu"})

    assert '"general-gpu", sizes' in fit([api(3)], cluster)[1]["wouldSettle"]
    assert grown([wants_it], cluster, settings=sizes) == {"general-gpu": 2}
    assert grown([api(7)], cluster, settings=sizes) == "fail"


def test_a_group_of_no_known_pool_is_named_in_the_settings():
    cluster = [*NODES, yaml_status(("asg-17", 2, 3))]
    named = '[[pool]]\nname = "general"\ngroups = ["asg-17"]'

    assert 'groups = ["asg-17"]' in fit([api(3)], cluster)[1]["wouldSettle"]
    assert grown([api(3)], cluster, settings=named) == {"general": 1}
    assert grown([api(4)], cluster, settings=named) == "fail"


@both_forms
def test_a_group_that_backs_off_is_not_counted_on(status):
    assert grown([api(3)], [*NODES, status(("general", 2, 4), scale_up="Backoff")]) == "unknown"


def test_a_status_that_makes_no_sense_matters_only_where_pods_lack_room():
    cluster = [*NODES, status_map("nodeGroups: [")]

    assert (grown([api(2)], cluster), grown([api(3)], cluster)) == ({}, "unknown")


@pytest.mark.parametrize(("priority", "added"), [(-10, {"general": 1}), (-11, {})])
def test_pods_below_the_priority_cutoff_cause_no_growth(priority, added):
    assert grown([api(3, priority=priority)], [*NODES, yaml_status(("general", 2, 4))]) == added


@pytest.fixture
def server(monkeypatch):
    other = api_object("v1", "ConfigMap", "other", "kube-system", data={"key": "private"})
    nodes = [*NODES, *members("a", pool="spare")]
    with serving(*nodes, node_pool("spare", limits={"cpu": 8}), other) as server:
        server.raw[PATH] = yaml_status(("general", 2, 3))
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def test_both_autoscalers_are_read_live_and_saved_with_no_config_map(server):
    ask = ("fit", save("app.json", api(5)), "--scenario", "steady")

    assert kuberoom("snapshot", "saved.json.gz").code == 0

    for run in (kuberoom_json(*ask), kuberoom_json(*ask, "--cluster", "saved.json.gz")):
        assert run.json["scenarios"]["steady"]["nodesAdded"] == {"general": 1, "spare": 1}
    assert {r.path for r in server.requests if "configmaps" in r.path} == {PATH}
    assert b"ConfigMap" not in gzip.decompress(Path("saved.json.gz").read_bytes())


def test_a_refused_status_gives_a_note(server):
    server.fault = forbidding("cluster-autoscaler-status")

    run = kuberoom_json("fit", save("app.json", api(5)), "--scenario", "steady")

    assert (run.code, run.finding("autoscaler-status-forbidden")["severity"]) == (1, "info")
