"""The `[[pool]]` settings, and `--add-node`."""

import json

import pytest

from kuberoom.errors import InputError
from kuberoom.formats.settings import parse_settings
from tests.support.objects import owned_by, pod, pod_spec
from tests.support.pools import EKS, ZONE, api, fit, grown, members, yaml_status

NODES = members("a", "b", label=EKS)


def test_a_pool_is_given_once():
    with pytest.raises(InputError, match=r"k\.toml: pool: 'a' is given twice"):
        parse_settings('[[pool]]\nname = "a"\n[[pool]]\nname = "a"', "k.toml")


def pool(**keys):
    return "[[pool]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def test_a_ceiling_in_the_settings_lets_a_pool_grow_and_wins_over_the_status():
    settings = pool(name="general", max_nodes=3)

    assert grown([api(3)], NODES) == "fail"
    assert grown([api(3)], NODES, settings=settings) == {"general": 1}
    assert grown([api(4)], [*NODES, yaml_status(("general", 2, 9))], settings=settings) == "fail"


def test_an_empty_pool_gets_its_size_taints_and_zones():
    size = "cpu=8,memory=32Gi,nvidia.com/gpu=1,taint:gpu:NoSchedule"
    settings = pool(name="gpu", max_nodes=2, sizes=[size], zones=["c"])
    rules = {"tolerations": [{"operator": "Exists"}], "nodeSelector": {ZONE: "c", EKS: "gpu"}}

    assert grown([api(3, **rules)], NODES, settings=settings) == {"gpu": 2}
    assert grown([api(3)], NODES, settings=settings) == "fail"


@pytest.mark.parametrize(
    ("keys", "lacking"),
    [({"max_nodes": 2}, "sizes"), ({"sizes": ["cpu=8,memory=8Gi"]}, "max_nodes")],
)
def test_half_a_description_is_unknown_and_names_the_other_half(keys, lacking):
    _, steady = fit([api(3)], NODES, settings=pool(name="new", **keys))

    assert (steady["verdict"], f'"new", {lacking} = ' in steady["wouldSettle"]) == ("unknown", True)


def test_nodes_that_a_selector_hides_count_against_the_ceiling():
    asked = {"settings": pool(name="general", max_nodes=3)}

    assert grown([api(2)], NODES, "-l", f"{ZONE}=a", **asked) == {"general": 1}
    assert grown([api(3)], NODES, "-l", f"{ZONE}=a", **asked) == "fail"


@pytest.mark.parametrize(
    ("size", "verdict"),
    [
        ("like=general-0,count=2", {}),
        ("like=general-0", "fail"),
        ("like=general-1,count=2", "fail"),
        ("like=general-1,count=2,zone=a", {}),
        ("like=general-0,cpu=5", {}),
        ("cpu=5,memory=8Gi,zone=a", {}),
        ("cpu=4,memory=8Gi,zone=a", "fail"),
        ("cpu=5,memory=8Gi,zone=a,taint:x:NoSchedule", "fail"),
    ],
)
def test_added_nodes_run_the_daemon_sets(size, verdict):
    """Three pods of 2 CPU need zone a, and the agent takes 1 CPU of each node."""
    owner = owned_by("DaemonSet", "agent")
    agents = [pod(f"agent-{n}", pod_spec("1"), node=f"general-{n}", **owner) for n in range(2)]
    source = [api(3, "2", nodeSelector={ZONE: "a"})]

    assert grown(source, [*NODES, *agents], "--add-node", size) == verdict


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ("like=general0", "--add-node: like: the cluster has no node 'general0'; did you mean"),
        ("cpu=4", "--add-node: memory must be given"),
        ("like=general-0,count=0", "--add-node: count must be"),
    ],
)
def test_a_wrong_size_is_refused(size, message):
    fit([api(1)], NODES, "--add-node", size)[0].assert_refused(message)
