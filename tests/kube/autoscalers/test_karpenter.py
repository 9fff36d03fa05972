"""What a NodePool lets a pool grow into."""

import pytest

from tests.support.objects import node
from tests.support.pools import KARPENTER, TYPE, ZONE, api, fit, grown, members, node_pool

TAINT = {"key": "dedicated", "value": "x", "effect": "NoSchedule"}


def requiring(key, *values, operator="In"):
    return [{"key": key, "operator": operator, "values": values}]


@pytest.mark.parametrize("limits", [{"cpu": 19}, {"memory": "64Gi"}, {"nodes": "4", "cpu": "99"}])
def test_each_limit_caps_it(limits):
    cluster = [*members("a", "a"), node_pool(limits=limits)]

    assert (grown([api(4)], cluster), grown([api(5)], cluster)) == ({"general": 2}, "fail")


def test_the_heavier_pool_grows_first_and_the_other_takes_the_rest():
    heavy = node_pool("first", weight=9, limits={"cpu": "8"})
    cluster = [*members("a"), *members("a", pool="first"), node_pool(), heavy]

    assert grown([api(3)], cluster) == {"first": 1}
    assert grown([api(5)], cluster) == {"first": 1, "general": 2}


def test_its_taints_must_be_tolerated():
    cluster = [*members("a", taints=[TAINT]), node_pool(taints=[TAINT], types=())]

    assert grown([api(2)], cluster) == "fail"
    assert grown([api(2, tolerations=[TAINT])], cluster) == {"general": 1}


def test_a_new_node_is_not_cordoned_or_leaving_as_its_model_is():
    leaving = [{"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}]
    cluster = [*members("a", unschedulable=True, taints=leaving), node_pool()]

    assert grown([api(1)], cluster) == {"general": 1}


@pytest.mark.parametrize(("key", "value"), [(ZONE, "c"), ("karpenter.sh/capacity-type", "spot")])
def test_it_grows_into_what_its_requirements_allow(key, value):
    source = [api(1, nodeSelector={key: value})]

    def cluster(*values):
        return [*members("a"), node_pool(requirements=requiring(key, *values))]

    assert grown(source, cluster("a", value)) == {"general": 1}
    assert grown(source, cluster("a")) == "fail"


def test_a_static_pool_and_one_that_is_gone_keep_their_size():
    assert grown([api(2)], [*members("a"), node_pool(replicas=1)]) == "fail"
    assert grown([api(2)], [*members("a"), node_pool("other", limits={"cpu": 0})]) == "fail"


def test_the_smallest_known_type_that_holds_the_pods_is_taken():
    large = node("large", "16", "64Gi", labels={KARPENTER: "general", TYPE: "l", ZONE: "a"})
    cluster = [*members("a"), large, node_pool(types=["m", "l"], limits={"cpu": "24"})]

    assert grown([api(7)], cluster) == {"general": 1}
    assert grown([api(3, "8")], cluster) == "fail"


def test_a_pod_that_needs_a_type_not_seen_is_unknown_until_the_settings_give_it():
    cluster = [*members("a"), node_pool(types=(), limits={"cpu": "100"})]
    sizes = '[[pool]]\nname = "general"\nsizes = ["cpu=8,memory=32Gi"]'

    run, steady = fit([api(2, "6")], cluster)

    assert (run.code, run.finding("pool-unknown")["subject"]) == (3, "pool general")
    assert '[[pool]] name = "general", sizes = ' in steady["wouldSettle"]
    assert grown([api(2, "6")], cluster, settings=sizes) == {"general": 2}
    assert grown([api(2, "9")], cluster, settings=sizes) == "fail"
    assert grown([api(1, "6")], cluster, scenario="rollout") == "unknown"


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        (api(1, nodeSelector={"team": "x"}), "fail"),
        (api(1, nodeSelector={"kubernetes.io/arch": "arm64"}), "fail"),
        (api(1, nodeSelector={"karpenter.k8s.aws/instance-cpu": "2"}), "fail"),
        (api(1, nodeSelector={"karpenter.k8s.aws/instance-cpu": "4"}), "unknown"),
        (api(1, "13"), "fail"),
        (api(6), "fail"),
        (api(5), "unknown"),
    ],
)
def test_types_not_seen_help_only_within_the_requirements_and_limits(source, verdict):
    """12 CPU may be added. One node of 12 might hold four pods of 3, less what it reserves."""
    required = requiring("kubernetes.io/arch", "amd64")
    required += requiring("karpenter.k8s.aws/instance-cpu", "4", operator="Gte")
    cluster = [*members("a"), node_pool(types=(), requirements=required, limits={"cpu": "16"})]

    assert grown([source], cluster) == verdict


def test_karpenter_nodes_without_their_node_pool_are_unknown_only_where_it_must_grow():
    ceiling = '[[pool]]\nname = "general"\nmax_nodes = 2'

    assert grown([api(1)], members("a")) == {}
    assert "max_nodes" in fit([api(2)], members("a"))[1]["wouldSettle"]
    assert grown([api(2)], members("a"), settings=ceiling) == {"general": 1}
    assert grown([api(3)], members("a"), settings=ceiling) == "fail"


def test_a_wrong_limit_is_located():
    run, _ = fit([api(1)], [*members("a"), node_pool(limits={"cpu": "lots"})])

    run.assert_refused("cluster.json", "general", "spec.limits.cpu")
