"""The views of `nodes`."""

import pytest

from tests.support.apiserver import serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import container, node, pod, pod_spec, save

MI, ZONE, GPU = 2**20, "topology.kubernetes.io/zone", "nvidia.com/gpu"
TAINT = [{"key": "virtual-kubelet.io/provider", "effect": "NoSchedule"}]
TWO = [container("1", "1Gi", limits={"cpu": "2"}), container("500m", name="proxy")]
CLUSTER = [
    node("a", labels={"pool": "main", ZONE: "z1"}),
    node("b", labels={"pool": "main", ZONE: "z2"}, resources={GPU: "2"}),
    node("old", labels={"pool": "main", ZONE: "z1"}, unschedulable=True),
    node("virtual", "10000", taints=TAINT),
    pod("api", {"containers": TWO}, node="b", namespace="shop"),
    pod("dns", pod_spec("100m"), node="a", namespace="default"),
]


def nodes(*args):
    return kuberoom("nodes", "--cluster", save("c.json", *CLUSTER), *args)


def rows(*args):
    return [line.split() for line in nodes(*args, "--no-headers").out.splitlines()]


def test_cordoned_and_tainted_room_is_not_called_free():
    states = nodes("-ojson").json["states"]

    assert nodes().out.startswith("PASS  4 nodes, with 6400m CPU, 31Gi memory free")
    assert {name: group["free"]["cpu"] for name, group in states.items()} == {
        "open": 6400,
        "cordoned": 4000,
        "tainted": 10_000_000,
    }


def test_groups_by_pool_zone_and_label():
    main = nodes("--by", "pool", "-ojson").json["groups"]["main"]

    assert (main["nodes"], main["free"]["cpu"], main["setApart"]["cpu"]) == (3, 10400, 4000)
    assert main["limits"]["cpu"] == 2000
    for by in ("zone", ZONE):
        assert [row[:2] for row in rows("--by", by)] == [["<none>", "1"], ["z1", "2"], ["z2", "1"]]


@pytest.mark.parametrize(
    ("args", "names"),
    [
        (["b", "node/a"], ["a", "b"]),
        (["--sort-by", "cpu"], ["b", "a", "old", "virtual"]),
        (["--sort-by", ".free.cpu", "-A"], ["virtual", "old", "a", "b"]),
        (["--sort-by", ".metadata.name"], ["a", "b", "old", "virtual"]),
    ],
)
def test_which_nodes_and_in_which_order(args, names):
    assert [row[0] for row in rows(*args)] == names


def test_gpus_and_labels_are_columns():
    assert [row[-3:] for row in rows("a", "b", "-L", f"pool,{ZONE}")] == [
        ["-", "main", "z1"],
        ["2", "main", "z2"],
    ]


def test_a_column_has_one_unit():
    assert [row[3] for row in rows("a", "b")] == ["3900m", "2500m"]
    assert "(CORES)" in nodes().out
    assert next(x for x in nodes().out.splitlines() if x.startswith("a ")).split()[3] == "3.90"
    assert "10000000m" in {row[0]: row for row in rows()}["virtual"]


def test_pods_and_containers_with_their_limits():
    assert rows("--pods", "-n", "shop") == [["b", "shop", "api", "1500m", "2000m", "1024Mi", "-"]]
    assert [row[3:7] for row in rows("b", "--containers")] == [
        ["app", "app", "1000m", "2000m"],
        ["proxy", "app", "500m", "-"],
    ]


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["virtaul"], "did you mean virtual?"),
        (["--by", "zones"], "did you mean zone?"),
        (["--by", "pool", "--pods"], "cannot go with"),
        (["--sort-by", "size"], "free.cpu"),
        (["--sort-by", "used.cpu"], "needs --use"),
        (["--use"], "live cluster"),
        (["--no-headers", "-ojson"], "-o table"),
    ],
)
def test_a_slip_is_named(args, says):
    nodes(*args).assert_refused(says)


METRICS = "/apis/metrics.k8s.io/v1beta1"
USAGE = {"cpu": "250000000n", "memory": "65536Ki"}
STATS = {"cpu": {"usageNanoCores": 250_000_000}, "memory": {"workingSetBytes": 64 * MI}}
DNS = {"namespace": "default", "name": "dns"}
SOURCES = {
    "metrics-server": {
        f"{METRICS}/nodes": {"items": [{"metadata": {"name": "a"}, "usage": USAGE}]},
        f"{METRICS}/pods": {
            "items": [{"metadata": DNS, "containers": [{"name": "app", "usage": USAGE}]}]
        },
    },
    "kubelets": {
        "/api/v1/nodes/a/proxy/stats/summary": {
            "node": {"nodeName": "a", **STATS},
            "pods": [{"podRef": DNS, "containers": [{"name": "app", **STATS}]}],
        }
    },
    None: {},
}


@pytest.mark.parametrize("source", SOURCES)
def test_use_comes_from_metrics_server_or_else_the_kubelets(source):
    with serving(*CLUSTER) as api:
        api.raw |= SOURCES[source]
        api.fault = lambda r: METRICS in r.path and r.path not in api.raw and r.refuse(404)
        result = kuberoom_json("nodes", "--use", "--pods", "--kubeconfig", api.kubeconfig())

    a, b, *_ = result.json["nodes"]
    unknown = {"cpu": None, "memory": None}
    wanted = {"cpu": 250, "memory": 64 * MI} if source else unknown
    assert (result.json["useSource"], a["used"], a["pods"][0]["used"]) == (source, wanted, wanted)
    assert b["used"] == unknown
    assert ("use-unknown" in result.codes) == (source is None)
