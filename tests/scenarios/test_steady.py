import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.recorded import MANIFESTS
from tests.scenarios.scenes import (
    away_from,
    filler,
    fit,
    next_to,
    on_nodes,
    remedies,
    running,
    spread,
    verdict,
)
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    GI,
    ZONE,
    api_object,
    container,
    controller,
    deployment,
    limit_range,
    node,
    pod,
    pod_spec,
    quota,
)

TAINT = {"key": "dedicated", "value": "db", "effect": "NoSchedule"}
GONE = "2026-01-01T00:00:00Z"


def app(replicas=1, cpu="100m", name="a", **spec):
    return deployment(name, pod_spec(cpu) | spec, replicas=replicas)


def zoned(name, zone, **fields):
    return node(name, labels={ZONE: zone}, **fields)


def port(number, **fields):
    return {"containers": [container(ports=[{"containerPort": 80, "hostPort": number, **fields}])]}


def labelled(name, on, app_label="a", spec=None, **metadata):
    return pod(name, spec or pod_spec(), node=on, labels={"app": app_label}, **metadata)


def volume_in(zone):
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
    affinity = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    return [
        api_object("v1", "PersistentVolume", "disk", spec=affinity),
        api_object("v1", "PersistentVolumeClaim", "data-db-0", spec={"volumeName": "disk"}),
    ]


DATABASE = controller(
    "StatefulSet", "db", pod_spec("2"), volumeClaimTemplates=[{"metadata": {"name": "data"}}]
)
TWO_ZONES = [zoned("n1", "a"), zoned("n2", "a"), zoned("n3", "b", cpu="100m")]

CASES = {
    "an exact fit": ([app(4, "1")], [node("n")], "pass"),
    "one millicore too much": ([app(1, "4001m")], [node("n")], "fail"),
    "room in total but on no node": ([app(3, "600m")], "cpu=1,memory=1Gi,count=2", "fail"),
    "no pod slot": ([app()], [node("n"), *(filler("n", name=f"p{n}") for n in range(110))], "fail"),
    "a zero request on an overcommitted node": (
        [app(1, None)],
        [node("n"), filler("n", "9")],
        "pass",
    ),
    "a resource that the node lacks": (
        [app(containers=[container(limits={"nvidia.com/gpu": 1})])],
        "cpu=4,memory=4Gi",
        "fail",
    ),
    "a taint": ([app()], [node("n", taints=[TAINT])], "fail"),
    "a tolerated taint": ([app(tolerations=[TAINT])], [node("n", taints=[TAINT])], "pass"),
    "a toleration of another value": (
        [app(tolerations=[TAINT | {"value": "web"}])],
        [node("n", taints=[TAINT])],
        "fail",
    ),
    "a soft taint": ([app()], [node("n", taints=[TAINT | {"effect": "PreferNoSchedule"}])], "pass"),
    "a cordon": ([app()], [node("n", unschedulable=True)], "fail"),
    "an unready node": (
        [app()],
        [node("n", status={"conditions": [{"type": "Ready", "status": "Unknown"}]})],
        "fail",
    ),
    "a named node ignores the cordon": (
        [app(nodeName="n")],
        [node("n", unschedulable=True)],
        "pass",
    ),
    "a node selector": ([app(nodeSelector={"disk": "ssd"})], [node("n")], "fail"),
    "NotIn accepts an absent label": (
        [app(affinity=on_nodes({"key": "disk", "operator": "NotIn", "values": ["hdd"]}))],
        [node("n")],
        "pass",
    ),
    "Gt compares numbers": (
        [app(affinity=on_nodes({"key": "gen", "operator": "Gt", "values": ["9"]}))],
        [node("n", labels={"gen": "10"})],
        "pass",
    ),
    "an empty term matches nothing": ([app(affinity=on_nodes())], [node("n")], "fail"),
    "one host port for two pods": ([app(2, **port(80))], [node("n")], "fail"),
    "another protocol": (
        [app(**port(53)), app(name="b", **port(53, protocol="UDP"))],
        [node("n")],
        "pass",
    ),
    "another address": (
        [app(**port(80, hostIP="192.0.2.1")), app(name="b", **port(80, hostIP="192.0.2.2"))],
        [node("n")],
        "pass",
    ),
    "every address": (
        [app(**port(80, hostIP="192.0.2.1")), app(name="b", **port(80))],
        [node("n")],
        "fail",
    ),
    "the host's network": ([app(2, hostNetwork=True, **port(0))], [node("n")], "fail"),
    "one for each host": ([app(3, affinity=away_from("a"))], "cpu=4,memory=4Gi,count=2", "fail"),
    "one for each zone": ([app(3, affinity=away_from("a", ZONE))], TWO_ZONES, "fail"),
    "anti-affinity on a key that nodes lack": (
        [app(3, affinity=away_from("a", ZONE))],
        [node("n")],
        "pass",
    ),
    "another pod's anti-affinity": (
        [app()],
        [node("n"), labelled("x", "n", "x", pod_spec(affinity=away_from("a")))],
        "fail",
    ),
    "a terminating rival": (
        [app(affinity=away_from("a"))],
        [node("n"), labelled("x", "n", deletionTimestamp=GONE)],
        "fail",
    ),
    "a rival in another namespace": (
        [app(affinity=away_from("a"))],
        [node("n"), labelled("x", "n", namespace="other")],
        "pass",
    ),
    "a rival in any namespace": (
        [app(affinity=away_from("a", namespaceSelector={}))],
        [node("n"), labelled("x", "n", namespace="other")],
        "fail",
    ),
    "affinity to nothing": ([app(affinity=next_to("b"))], [node("n")], "fail"),
    "affinity to a later workload": (
        [app(affinity=next_to("b")), app(name="b")],
        [node("n")],
        "pass",
    ),
    "affinity to itself": ([app(2, "2", affinity=next_to("a"))], [node("n1"), node("n2")], "pass"),
    "too many beside each other": (
        [app(3, "2", affinity=next_to("a"))],
        [node("n1"), node("n2")],
        "fail",
    ),
    "spread within the skew": (
        [app(3, topologySpreadConstraints=spread("a", ZONE))],
        TWO_ZONES,
        "pass",
    ),
    "a full zone holds the rest back": (
        [app(4, topologySpreadConstraints=spread("a", ZONE))],
        TWO_ZONES,
        "fail",
    ),
    "too few domains": (
        [app(2, topologySpreadConstraints=spread("a", ZONE, minDomains=2))],
        [zoned("n", "a")],
        "fail",
    ),
    "a tainted zone still counts": (
        [app(2, topologySpreadConstraints=spread("a", ZONE))],
        [zoned("n1", "a"), zoned("n2", "b", taints=[TAINT])],
        "fail",
    ),
    "unless taints are honoured": (
        [app(2, topologySpreadConstraints=spread("a", ZONE, nodeTaintsPolicy="Honor"))],
        [zoned("n1", "a"), zoned("n2", "b", taints=[TAINT])],
        "pass",
    ),
    "spread on a key that nodes lack": (
        [app(topologySpreadConstraints=spread("a", ZONE))],
        [node("n")],
        "fail",
    ),
    "a volume in a zone with room": ([DATABASE], [*TWO_ZONES, *volume_in("a")], "pass"),
    "a volume in a full zone": ([DATABASE], [*TWO_ZONES, *volume_in("b")], "fail"),
    "a volume that is not in view": ([DATABASE], [*TWO_ZONES, volume_in("a")[1]], "unknown"),
    "a daemon that one node has no room for": (
        [controller("DaemonSet", "d", pod_spec("1"))],
        TWO_ZONES,
        "fail",
    ),
    "above a LimitRange's maximum": (
        [app(1, "3"), limit_range({"max": {"cpu": "2"}})],
        [node("n")],
        "fail",
    ),
    "a quota needs the value stated": ([app(), quota({"limits.cpu": "9"})], [node("n")], "fail"),
    "a quota's use comes from its pods": (
        [app(1, "1")],
        [node("n"), filler("n", "1500m"), quota({"cpu": "2"})],
        "fail",
    ),
    "a quota of another scope": (
        [app(2), quota({"pods": "1"}, scopes=["BestEffort"])],
        [node("n")],
        "pass",
    ),
    "an installed workload is replaced": (
        [app(2, "2")],
        [node("n"), *running("a", pod_spec("1500m"), ["n", "n"])],
        "pass",
    ),
    "a pending pod with no SOURCE": (
        [],
        [node("n"), pod("p", pod_spec("5"), phase="Pending")],
        "fail",
    ),
    "another scheduler": ([app(schedulerName="volcano")], [node("n")], "unknown"),
    "device claims": ([app(resourceClaims=[{"name": "gpu"}])], [node("n")], "unknown"),
}


@pytest.mark.parametrize(("source", "cluster", "expected"), CASES.values(), ids=list(CASES))
def test_filters(source, cluster, expected):
    assert verdict(source, cluster) == expected


def test_ephemeral_storage_is_a_resource_and_unknown_until_declared():
    source = [app(2, containers=[container(requests={"ephemeral-storage": "6Gi"})])]
    result = fit(source, "cpu=4,memory=4Gi,ephemeral-storage=10Gi", "steady")
    assert result.json["scenarios"]["steady"]["shortfalls"][0]["short"] == 2 * GI
    unsized = fit(source, "cpu=4,memory=4Gi", "steady")
    assert (unsized.code, "unknown-storage" in unsized.codes) == (3, True)


def test_a_quota_fails_before_the_install():
    result = fit([app(3, "1"), quota({"requests.cpu": "2"})], "cpu=64,memory=64Gi")
    assert result.code == 1
    assert "Raise requests.cpu to 3" in result.finding("quota-exceeded")["remedy"]


def test_capacity_equal_to_allocatable_is_a_finding():
    result = fit([app()], [node("n")])
    assert (result.code, result.finding("nothing-reserved")["subject"]) == (0, "Node/n")


def test_a_daemon_set_picks_its_nodes_without_its_runtime_class():
    scheduling = {"nodeSelector": {"runtime": "kata"}, "tolerations": [TAINT]}
    kata = api_object("node.k8s.io/v1", "RuntimeClass", "kata", scheduling=scheduling)
    source = [kata, controller("DaemonSet", "a", pod_spec("1", runtimeClassName="kata"))]
    able = node("able", labels={"runtime": "kata"})
    refused = fit(source, [able, node("plain")], "steady")
    assert "RuntimeClass does not match (plain)" in refused.finding("unschedulable")["message"]
    small = node("small", "500m", labels={"runtime": "kata"}, taints=[TAINT])
    assert verdict(source, [able, small]) == "pass"


def test_a_label_that_declared_nodes_lack_is_named():
    result = fit([app(topologySpreadConstraints=spread("a", ZONE))], "cpu=4,memory=4Gi")
    finding = result.finding("unschedulable")
    assert f"{ZONE}, a label that is missing" in finding["message"]
    assert "--cluster" in finding["remedy"]


def test_a_pod_can_come_between_two_pods_of_a_daemon_set():
    """With the daemon on `large` only, the 6 CPU go to `small`, and leave 2 for its daemon."""
    source = [controller("DaemonSet", "agent", pod_spec("3")), app(1, "6")]
    assert verdict(source, [node("large", "10"), node("small", "8")]) == "unknown"


def test_each_node_pays_only_for_its_own_daemons():
    sizes = {"small": "100m", "large": "1"}
    daemons = [
        controller("DaemonSet", s, pod_spec(c, nodeSelector={"size": s})) for s, c in sizes.items()
    ]
    nodes = [node(size, labels={"size": size}) for size in sizes]
    placement = fit(daemons, nodes, "steady").json["placement"]
    assert {n["name"]: n["requested"]["cpu"] for n in placement} == {"small": 100, "large": 1000}


def test_a_packing_that_spreading_misses_is_neither_pass_nor_fail():
    result = fit([app(2, "500m"), app(1, "1", name="b")], "cpu=1,memory=1Gi,count=2", "steady")
    assert (result.code, result.codes[0]) == (3, "order-dependent")


def test_only_the_solver_shows_that_no_packing_exists():
    # 700 + 400 fits no node, so three nodes go to the 700s and one is left for three 400s.
    result = fit([app(3, "700m"), app(3, "400m", name="b")], "cpu=1,memory=1Gi,count=4", "steady")
    assert (result.code, result.codes[0]) == (1, "no-packing")
    assert remedies(result, "steady") != {}


def test_the_fewest_nodes_are_offered():
    result = fit([app(9, "1500m")], "cpu=4,memory=4Gi", "steady")
    assert remedies(result, "steady") == {"add-nodes": {"node-1": 4}}


def test_a_million_replicas_are_not_placed_one_by_one():
    assert verdict([app(10**6, "1m")], "cpu=4,memory=4Gi,count=3") == "fail"
    roomy = fit([app(10**6, "1m")], "cpu=400,memory=4Gi,pods=400000,count=4")
    assert {s["verdict"] for s in roomy.json["scenarios"].values()} == {"pass"}


def test_the_order_of_the_input_does_not_matter():
    source = [app(3, "700m"), app(2, "300m", name="b"), app(1, "1", name="c")]
    nodes = [node("n1", "2"), node("n2", "2"), node("n3", "3")]
    assert fit(source, nodes).out == fit(source[::-1], nodes[::-1]).out


@given(
    st.lists(st.integers(2, 10), min_size=1, max_size=3),
    st.lists(
        st.tuples(st.integers(1, 7), st.integers(1, 2), st.booleans()), min_size=1, max_size=3
    ),
)
def test_fail_means_that_trying_every_placement_finds_none(sizes, workloads):
    pods = [
        (n, cpu, alone) for n, (cpu, count, alone) in enumerate(workloads) for _ in range(count)
    ]

    def works(assignment):
        for position, size in enumerate(sizes):
            here = list(itertools.compress(pods, (chosen == position for chosen in assignment)))
            if sum(p[1] for p in here) > size or any(p[2] and here.count(p) > 1 for p in here):
                return False
        return True

    exists = any(map(works, itertools.product(range(len(sizes)), repeat=len(pods))))
    source = [
        app(count, cpu, name=f"w{n}", affinity=away_from(f"w{n}") if alone else {})
        for n, (cpu, count, alone) in enumerate(workloads)
    ]
    found = verdict(source, [node(f"n{n}", size) for n, size in enumerate(sizes)])
    assert (found != "fail") == exists


def test_a_whole_chart_is_short_by_what_the_scheduler_charges_beyond_the_node():
    chart = MANIFESTS / "telemetry.yaml"  # 2337m at rest
    assert (
        kuberoom_json("fit", chart, "--node", "cpu=3,memory=16Gi", "--scenario", "steady").code == 0
    )
    small = kuberoom("fit", chart, "--node", "cpu=2,memory=16Gi")
    assert small.code == 1
    assert small.out.startswith("FAIL  It does not fit: 337m CPU short.")


@pytest.mark.parametrize(
    ("policy", "expected"), [("OrderedReady", "pass"), ("Parallel", "unknown")]
)
def test_an_ordered_statefulset_makes_its_lowest_ordinal_first(policy, expected):
    """One pod fills a node. If the second came first, it could take the only node of the first."""
    cluster = [node("a"), node("b")]
    for ordinal, hosts in enumerate((["a"], ["a", "b"])):
        name, terms = (
            f"data-db-{ordinal}",
            {"key": "kubernetes.io/hostname", "operator": "In", "values": hosts},
        )
        required = {"nodeSelectorTerms": [{"matchExpressions": [terms]}]}
        cluster += [
            api_object(
                "v1", "PersistentVolume", name, spec={"nodeAffinity": {"required": required}}
            ),
            api_object("v1", "PersistentVolumeClaim", name, spec={"volumeName": name}),
        ]
    claims = {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}
    db = controller(
        "StatefulSet", "db", pod_spec("3"), replicas=2, podManagementPolicy=policy, **claims
    )
    assert verdict([db], cluster) == expected
