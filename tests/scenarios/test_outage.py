"""Lost nodes and zones. Nodes have 4 CPUs, and a node's zone is the first letter of its name."""

from pathlib import Path

import pytest

from tests.scenarios.scenes import fit, notes, remedies, running, spread
from tests.support.objects import ZONE, api_object, deployment, disruption_budget, node, pod_spec

CORE = pod_spec("1")


def zoned(*names):
    return [node(name, labels={ZONE: name[0]}) for name in names]


def spread_out(**fields):
    return pod_spec("1", topologySpreadConstraints=spread("web", ZONE, **fields))


HONOR = {"nodeTaintsPolicy": "Honor"}
# As seen on a real control plane, with two pods in each of three zones.
OUTAGES = {
    "a hard spread": ("Deployment", {}, "fail", "Only once the dead nodes are deleted"),
    "Honor": ("Deployment", HONOR, "pass", ""),
    "Honor and minDomains": ("Deployment", HONOR | {"minDomains": 3}, "fail", "topology spread"),
    "a StatefulSet": ("StatefulSet", HONOR, "pass", "only once the dead node is deleted"),
}


@pytest.mark.parametrize(("kind", "rule", "verdict", "says"), OUTAGES.values(), ids=list(OUTAGES))
def test_what_recovers_from_the_loss_of_a_zone(kind, rule, verdict, says):
    cluster = [*zoned(*"abc"), *running("web", spread_out(**rule), list("aabbcc"), kind)]

    result = fit([], cluster, "zone-loss")

    messages = [finding["message"] for finding in notes(result).values()]
    assert result.json["scenarios"]["zone-loss"]["zones"] == dict.fromkeys("abc", verdict)
    assert says in messages[0] if says else not messages
    assert ("honor-taints" in remedies(result, "zone-loss")) == (rule == {})


def test_a_releases_hard_spread_fails_too():
    result = fit([deployment("web", spread_out(), replicas=6)], zoned(*"abc"), "zone-loss")
    assert (result.code, "honor-taints" in remedies(result, "zone-loss")) == (1, True)


def test_a_zonal_volume_never_recovers():
    in_a = {"key": ZONE, "operator": "In", "values": ["a"]}
    affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [in_a]}]}}
    volume = api_object("v1", "PersistentVolume", "pv", spec={"nodeAffinity": affinity})
    claim = api_object("v1", "PersistentVolumeClaim", "data", spec={"volumeName": "pv"})
    spec = pod_spec("1", volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}])
    cluster = [*zoned("a1", "a2", "b1"), volume, claim, *running("db", spec, ["a1"], "StatefulSet")]

    result = fit([], cluster, "zone-loss", "node-loss")

    assert result.json["scenarios"]["zone-loss"]["zones"] == {"a": "fail", "b": "pass"}
    assert result.json["scenarios"]["node-loss"]["verdict"] == "pass"
    assert "Not even with the dead nodes deleted" in result.finding("zone-loss")["message"]


def test_every_node_gets_its_own_verdict():
    """Seven nodes each hold a pod that fits on no other, and the eighth a small one."""
    names = [f"n{number}" for number in range(7)]
    cluster = [*map(node, names), node("small", "1"), *running("web", pod_spec("3"), names)]
    cluster += running("tiny", CORE, ["small"])

    nodes = fit([], cluster, "node-loss").json["scenarios"]["node-loss"]["nodes"]

    assert nodes == dict.fromkeys(names, "fail") | {"small": "pass"}


@pytest.mark.parametrize(("lost", "code"), [("a1", 0), (f"{ZONE}=a", 1)])
def test_nodes_that_are_lost_together(lost, code):
    cluster = [*zoned("a1", "a2", "b1"), *running("web", pod_spec("3"), ["a1", "a2"])]
    result = fit([], cluster, flags=["--lose", lost])
    assert (result.code, list(result.json["scenarios"])) == (code, ["node-loss"])


@pytest.mark.parametrize(
    ("lost", "waits"), [("a1,a2", False), ("a1,a2,a3", True), (ZONE + "=a", False)]
)
def test_nothing_is_evicted_from_a_small_zone_that_is_mostly_down(lost, waits):
    cluster = [*zoned("a1", "a2", "a3", "a4", "b1"), *running("web", CORE, ["a1"])]
    result = fit([], cluster, flags=["--lose", lost])
    assert (result.code, "waits-for-node-deletion" in result.codes) == (0, waits)


def test_zone_loss_is_shown_only_with_several_zones_and_decides_nothing():
    web = running("web", pod_spec("3"), ["a1", "a2"], strategy={"type": "Recreate"})
    one, two = (fit([], [*zoned("a1", "a2", last), *web]) for last in ("a3", "b1"))

    assert list(one.json["scenarios"])[-2:] == ["node-loss", "drain"]
    assert (two.code, two.json["scenarios"]["zone-loss"]["verdict"]) == (0, "fail")


def test_zone_loss_without_zones_is_unknown_and_with_one_fails():
    web = running("web", CORE, ["a1"])
    assert list(notes(fit([], [node("a1"), node("a2"), *web], "zone-loss"))) == ["no-zones"]
    assert fit([], [*zoned("a1", "a2"), *web], "zone-loss").code == 1


def test_a_placement_that_the_scheduler_never_finds_fails():
    """As on a real control plane. api's pod goes away from its twin, to b1, and then only one of
    db's two fits. Beside its twin, both would.
    """
    api = running("api", pod_spec("1142m"), ["a2", "b2"])
    db = running("db", pod_spec("1700m"), ["b1", "a1", "a2"], "StatefulSet")

    result = fit([], [*zoned("a1", "a2", "b1", "b2"), *api, *db], flags=["--lose", f"{ZONE}=a"])

    assert result.code == 1
    assert "in each of 192 orders" in result.finding("node-loss")["message"]


def test_a_volume_that_is_not_in_view_puts_only_its_node_in_doubt():
    spec = pod_spec("1", volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}])
    result = fit([], [*zoned("a1", "a2"), *running("db", spec, ["a1"])], "node-loss")
    assert result.json["scenarios"]["node-loss"]["nodes"] == {"a1": "unknown", "a2": "pass"}


def test_nodes_that_a_release_makes_a_pool_add_are_lost_and_drained_too():
    """Only zone a takes the pods, and its one node holds one of the two."""
    Path("kuberoom.toml").write_text('[[pool]]\nname = "p"\nmax_nodes = 5\n')
    cluster = [node("a1", labels={ZONE: "a", "pool": "p"}), node("b1", "1", labels={ZONE: "b"})]
    cluster += [disruption_budget("other", maxUnavailable=1)]
    source = [deployment("web", pod_spec("3", nodeSelector={ZONE: "a"}), replicas=2)]
    source += [disruption_budget("web", minAvailable=2)]

    scenarios = fit(source, cluster, "zone-loss", "drain").json["scenarios"]

    assert scenarios["zone-loss"]["zones"] == {"a": "fail", "b": "pass"}
    assert sorted(scenarios["drain"]["nodes"].values()) == ["fail", "fail", "pass"]
