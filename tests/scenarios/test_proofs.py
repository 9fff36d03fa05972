"""Where a proof must hold, and where it must give way. Each case is worked out by hand."""

import pytest

from tests.scenarios.scenes import (
    away_from,
    filler,
    fit,
    next_to,
    on_nodes,
    paced,
    running,
    spread,
    verdict,
)
from tests.support.objects import HOSTNAME, ZONE, api_object, controller, deployment, node, pod_spec

URGENT = api_object("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=9)
HELD_BACK = {"rollingUpdate": {"partition": 1}}


def urgent(cpu):
    return pod_spec(cpu, priorityClassName="urgent", priority=9)


def zoned(**cpus):
    return [node(name, cpu, labels={ZONE: name}) for name, cpu in cpus.items()]


def volume(claim, host):
    place = on_nodes({"key": HOSTNAME, "operator": "In", "values": [host]})["nodeAffinity"]
    pinned = {"nodeAffinity": {"required": next(iter(place.values()))}}
    return [
        api_object("v1", "PersistentVolume", claim, spec=pinned),
        api_object("v1", "PersistentVolumeClaim", claim, "default", spec={"volumeName": claim}),
    ]


@pytest.mark.parametrize(("second", "expected"), [("a", "fail"), ("b", "pass")])
def test_a_spread_binds_the_ordinals_of_a_stateful_set_together(second, expected):
    spec = pod_spec("1", topologySpreadConstraints=spread("db", HOSTNAME))
    claims = [{"metadata": {"name": "data"}}]
    source = [controller("StatefulSet", "db", spec, replicas=2, volumeClaimTemplates=claims)]
    cluster = [node("a"), node("b"), *volume("data-db-0", "a"), *volume("data-db-1", second)]
    assert verdict(source, cluster) == expected


@pytest.mark.parametrize(("cpu", "expected"), [("1", "fail"), ("2", "pass")])
def test_pods_on_both_sides_of_a_partition_need_one_zone(cpu, expected):
    spec = pod_spec("1", affinity=next_to("db", ZONE))
    source = [controller("StatefulSet", "db", spec, replicas=2, updateStrategy=HELD_BACK)]
    assert verdict(source, zoned(a=cpu, b=cpu)) == expected


@pytest.mark.parametrize(("cpu", "expected"), [("1", "fail"), ("2", "pass")])
def test_a_surge_pod_must_follow_the_old_ones_to_their_zone(cpu, expected):
    source = [deployment("a", pod_spec("1", affinity=next_to("a", ZONE)))]
    assert verdict(source, zoned(a=cpu, b=cpu), "rollout") == expected


def test_a_spread_by_revision_binds_the_new_pods_of_a_running_workload():
    """The old pods run on a, and b is too small for the new one that must go there."""
    rule = spread("a", HOSTNAME, matchLabelKeys=["pod-template-hash"])
    spec = pod_spec("1", topologySpreadConstraints=rule)
    cluster = [node("a", "8"), node("b", "500m"), *running("a", spec, ["a", "a"])]
    assert verdict([], cluster, "rollout") == "fail"


@pytest.mark.parametrize(
    ("strategy", "expected"), [(paced(1, 0), "unknown"), ({"type": "Recreate"}, "fail")]
)
def test_an_old_pod_can_keep_a_spread_even_until_the_last_new_one_is_placed(strategy, expected):
    """Only a takes the larger pods. While the old pod on b runs, both may go there."""
    rule = spread("a", HOSTNAME)
    old = running("a", pod_spec("1", topologySpreadConstraints=rule), ["a", "b"])
    new = deployment(
        "a", pod_spec("2", topologySpreadConstraints=rule), replicas=2, strategy=strategy
    )
    assert verdict([new], [node("a", "8"), node("b", "1"), *old]) == expected


PATIENT = api_object(
    "scheduling.k8s.io/v1", "PriorityClass", "patient", value=0, preemptionPolicy="Never"
)
PLACEHOLDER = filler("n", "3", priority=-1)


@pytest.mark.parametrize(("cpu", "expected"), [("1100m", "pass"), ("1", "fail")])
def test_an_eviction_for_one_pod_makes_room_for_another(cpu, expected):
    """1 CPU is free, and the other pod may not preempt. If the urgent one does, the 2 fit too."""
    other = deployment("other", pod_spec("2", priorityClassName="patient"))
    source = [URGENT, PATIENT, deployment("first", urgent(cpu)), other]
    assert verdict(source, [node("n"), PLACEHOLDER]) == expected


def test_a_pod_that_comes_first_can_force_the_eviction():
    """Only if the small pod comes first is 900m left, so that the urgent one evicts the 3 CPU."""
    sizes = {"small": "100m", "large": "2"}
    others = [deployment(n, pod_spec(cpu, priorityClassName="patient")) for n, cpu in sizes.items()]
    source = [URGENT, PATIENT, deployment("first", urgent("1")), *others]
    result = fit(source, [node("n"), PLACEHOLDER], "steady")
    assert (result.code, "order-dependent" in result.codes) == (3, True)


@pytest.mark.parametrize(("surge", "expected"), [(1, "unknown"), (0, "fail")])
def test_another_workloads_surge_can_evict_what_blocks_an_upgrade(surge, expected):
    """300m is free. A second daemon pod of 600m evicts 2100m; a replacement needs no more."""
    daemon = running(
        "d", urgent("600m"), ["n"], "DaemonSet", updateStrategy=paced(surge, 1 - surge)
    )
    cluster = [URGENT, node("n"), filler("n", "2100m"), *daemon]
    cluster += running("a", pod_spec("1"), ["n"])
    assert verdict([], cluster, "rollout") == expected


def test_an_urgent_surge_with_room_somewhere_evicts_nothing():
    """The other surges could fill any one node, but not all: 6.1 of 8.9 free CPUs."""
    hosts, apart = ["a", "b", "c"], pod_spec(affinity=away_from("gateway"))
    cluster = [URGENT, *(node(name, "5") for name in hosts), *running("gateway", apart, hosts)]
    cluster += running("dns", urgent("100m"), ["a"])
    cluster += running("web", pod_spec("1"), hosts * 2, strategy=paced("100%", 0))
    assert verdict([], cluster, "rollout") == "fail"


def test_a_pod_is_drawn_to_the_zone_of_one_that_requires_it():
    """The empty node scores under 100 more for its room, and the other 200 more for affinity."""
    cluster = [*zoned(a="4", b="4"), filler("a", "2", affinity=next_to("db", ZONE))]
    placement = fit([deployment("db", pod_spec("1"))], cluster, "steady").json["placement"]
    assert [host["name"] for host in placement if host["placed"]] == ["a"]
