"""The node autoscaler in each scenario, and the remedies that bring more nodes."""

import pytest

from tests.support.objects import (
    HOSTNAME,
    api_object,
    autoscaler,
    controller,
    deployment,
    job,
    owned_by,
    pod,
    pod_spec,
)
from tests.support.pools import EKS, ZONE, api, fit, grown, members, node_pool, spread_over

FOUR_NODES = [*members("a", "b"), node_pool(limits={"cpu": "16"})]
UNRELATED_BUDGET = api_object("policy/v1", "PodDisruptionBudget", "other", spec={})
APART = {
    "affinity": {
        "podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [
                {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "api"}}}
            ]
        }
    }
}


def test_a_pass_says_how_many_nodes_it_takes_and_shows_them():
    run, steady = fit([api(4)], FOUR_NODES)

    assert (
        steady["summary"] == "4 pods placed, once the node autoscaler adds 2 more nodes in general"
    )
    assert [sum(n["placed"].values()) for n in run.json["placement"]] == [1, 1, 1, 1]


def test_no_node_is_added_that_is_not_needed():
    assert grown([api(2)], FOUR_NODES) == {}


@pytest.mark.parametrize("rules", [{}, spread_over(ZONE)])
@pytest.mark.parametrize("nodes", [4, 24])
def test_it_fits_up_to_the_ceiling_and_no_further(nodes, rules):
    cluster = [*members("a", "b", "c"), node_pool(limits={"cpu": str(4 * nodes)})]

    assert grown([api(nodes, **rules)], cluster) == {"general": nodes - 3}
    run, steady = fit([api(nodes + 1, **rules)], cluster)

    assert steady["verdict"] == "fail"
    assert f"general at its ceiling of {4 * nodes} CPU" in steady["summary"]
    assert "pool-at-ceiling" in run.codes
    assert [r["description"] for r in steady["remedies"]] == [
        f"Raise the ceiling of general from {4 * nodes} CPU to {4 * nodes + 4} CPU."
    ]


@pytest.mark.parametrize(("replicas", "expected"), [(4, {"general": 2}), (5, "fail")])
def test_pods_that_keep_apart_get_a_node_each(replicas, expected):
    assert grown([api(replicas, "100m", **APART)], FOUR_NODES) == expected


@pytest.mark.parametrize("source", [api(1, "5"), api(1, nodeSelector={"team": "x"})])
def test_a_ceiling_is_not_blamed_where_no_node_would_help(source):
    run, steady = fit([source], FOUR_NODES)

    assert (steady["verdict"], steady["remedies"]) == ("fail", [])
    assert "pool-at-ceiling" not in run.codes


def test_a_failure_is_not_proven_while_another_choice_of_nodes_might_do():
    """The one node that may be added must be in zone b, which only the smaller pod says."""
    pinned = deployment("pinned", pod_spec("1", "1Gi", nodeSelector={ZONE: "b"}), replicas=1)
    full = [pod(f"p{n}", pod_spec("4"), node=f"general-{n}") for n in range(2)]
    cluster = [*members("a", "b"), *full, node_pool(limits={"nodes": "3"})]

    assert grown([api(1), pinned], cluster) in ({"general": 1}, "unknown")


def agent_pods(cpu):
    owner = owned_by("DaemonSet", "agent")
    return [pod(f"agent-{n}", pod_spec(cpu), node=f"general-{n}", **owner) for n in range(2)]


@pytest.mark.parametrize("seen_as", ["controller", "pods", "source", "static"])
def test_a_new_node_runs_the_daemons(seen_as):
    """With 1 CPU taken, a node holds one pod of 2 CPU and not two."""
    agent = controller("DaemonSet", "agent", pod_spec("1"))
    static = [pod(f"proxy-general-{n}", pod_spec("1"), node=f"general-{n}") for n in range(2)]
    there = {"controller": [agent, *agent_pods("1")], "pods": agent_pods("1"), "static": static}
    cluster = [*members("a", "b"), node_pool(), *there.get(seen_as, [])]

    found = grown([api(6, "2"), *[agent] * (seen_as == "source")], cluster)

    assert found == {"general": 4} or (seen_as == "source" and found == "unknown")


def test_a_new_node_has_the_attach_limit_of_its_pool():
    driver = {"name": "disk", "nodeID": "x", "allocatable": {"count": 2}}
    storage = [
        api_object("storage.k8s.io/v1", "CSINode", "general-0", spec={"drivers": [driver]}),
        api_object(
            "storage.k8s.io/v1",
            "StorageClass",
            "fast",
            provisioner="disk",
            volumeBindingMode="WaitForFirstConsumer",
        ),
    ]
    size = {"requests": {"storage": "1Gi"}}
    spec = {"storageClassName": "fast", "accessModes": ["ReadWriteOnce"], "resources": size}
    claims = [{"metadata": {"name": "data"}, "spec": spec}]
    db = controller("StatefulSet", "db", pod_spec("10m"), replicas=6, volumeClaimTemplates=claims)

    assert grown([db], [*members("a"), node_pool(), *storage]) == {"general": 2}


def test_a_surge_gets_a_node_while_a_daemon_set_rolls():
    agent = controller("DaemonSet", "agent", pod_spec("100m"))
    changed = controller("DaemonSet", "agent", pod_spec("200m"))
    owner = owned_by("Deployment", "api")
    running = [pod(f"api-{n}", pod_spec("3", "1Gi"), node=f"general-{n}", **owner) for n in (0, 1)]
    cluster = [*members("a", "b"), agent, *agent_pods("100m"), api(2), *running]
    source = [changed, api(2, "3100m")]

    assert grown(source, [*cluster, node_pool()], scenario="rollout") == {"general": 1}
    _, rollout = fit(source, [*cluster, node_pool(limits={"cpu": "8"})], scenario="rollout")

    assert rollout["summary"] == "stuck on api, with general at its ceiling of 8 CPU"
    assert [remedy["kind"] for remedy in rollout["remedies"]] == ["no-surge", "raise-ceiling"]


def test_a_fresh_install_rolls_its_daemon_set_on_the_added_nodes():
    source = [api(3), controller("DaemonSet", "agent", pod_spec("100m"))]

    assert grown(source, FOUR_NODES, scenario="rollout") == {"general": 2}


@pytest.mark.parametrize(
    ("scenario", "source", "added"),
    [
        ("autoscale", [api(1), autoscaler("api", 1, 4)], 2),
        ("jobs", [job("batch", pod_spec("3"), parallelism=3)], 1),
        ("node-loss", [api(2)], 1),
    ],
)
def test_every_scenario_may_add_nodes(scenario, source, added):
    assert grown(source, FOUR_NODES, scenario=scenario) == {"general": added}
    assert grown(source, FOUR_NODES, "--fixed-nodes", scenario=scenario) == "fail"


def test_eight_pods_over_two_zones_need_nodes_in_both():
    cluster = members("a", "a", "a", "b", label=EKS)

    _, steady = fit([api(8, **spread_over(ZONE))], cluster)

    assert [remedy["changes"] for remedy in steady["remedies"]] == [
        {"general-0": 1, "general-3": 3}
    ]
    assert steady["remedies"][0]["description"].endswith(" in b.")


@pytest.mark.parametrize("scenario", ["drain", "node-loss", "zone-loss"])
def test_a_pod_of_one_zone_gets_a_new_node_there_unless_the_zone_is_lost(scenario):
    source = [api(1, nodeSelector={ZONE: "a"})]
    cluster = [*FOUR_NODES, UNRELATED_BUDGET]

    found = grown(source, cluster, scenario=scenario)

    assert found == ("fail" if scenario == "zone-loss" else {"general": 1})


@pytest.mark.parametrize("scenario", ["drain", "zone-loss"])
def test_a_drained_or_dead_node_still_counts_against_the_ceiling(scenario):
    cluster = [*FOUR_NODES, UNRELATED_BUDGET]

    assert grown([api(2)], cluster, scenario=scenario) == {"general": 1}
    assert "ceiling of 16 CPU" in fit([api(4)], cluster, scenario=scenario)[1]["summary"]


def test_a_pool_upgrade_without_a_surge_grows_the_pool():
    settings = '[[pool]]\nname = "general"\nmax_surge = 0\nmax_unavailable = 1'
    asked = {"scenario": "pool-upgrade", "settings": settings}

    assert grown([api(2)], [*FOUR_NODES, UNRELATED_BUDGET], **asked) == {"general": 1}
