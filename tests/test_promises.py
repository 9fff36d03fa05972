"""What was released keeps working: the public surface, and the samples in `formats`.

The tests of snapshots, baselines, records and installer blocks open those samples.
"""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import kuberoom as library
from tests.review.history import PRICES, growing, review_on
from tests.review.scenes import EXACT, contents, steady_use
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import GI, MI, ZONE, api_object, deployment, node, pod_spec, save
from tests.support.paths import SAMPLES
from tests.support.pools import TYPE
from tests.surface import surface

PRICE_LIST, REVIEW = SAMPLES / "prices-v1.csv", SAMPLES / "review-v1b"


def test_nothing_that_was_public_is_gone():
    now, gone, frozen = surface(), [], sorted(SAMPLES.glob("surface-v*.json"))
    assert frozen
    for file in frozen:
        for name, parts in json.loads(file.read_text()).items():
            assert name in now, file.name
            gone += [(file.name, name, part) for part in parts if part not in now[name]]

    assert gone == []


def test_version_1_of_the_settings_opens_and_applies():
    settings, cluster = SAMPLES / "settings-v1.toml", library.Cluster(nodes=["cpu=4,memory=8Gi"])

    budget = library.check_budget(cluster, config=settings)
    envelope = library.compute_envelope(cluster=cluster, config=settings)

    assert budget.residual.concurrent == {"cpu": 4000 - 450, "memory": (8192 - 864) * MI}
    # 3400m is left beside the control plane and DNS, and only whole CPUs count.
    assert envelope.envelope == {"cpu": 3000, "memory": (8192 - 1024 - 70) * MI}


def test_so_do_its_later_keys():
    settings = "--config", SAMPLES / "settings-v1b.toml"
    nodes = node("bought", labels={TYPE: "m"}), node("own", "10", "100Gi")
    broker = api_object("example.com/v1", "Broker", "queue", spec={})
    shell = api_object("v1", "Pod", "shell", "default", spec=pod_spec())

    cost = kuberoom_json("nodes", "--cluster", save("cluster.json", *nodes), *settings).json["cost"]
    envelope = kuberoom_json("envelope", "--node", "cpu=4,memory=8Gi", *settings).json
    footprint = kuberoom_json("footprint", save("app.json", broker, shell), *settings).json

    assert cost["nodes"] == pytest.approx({"bought": 0.5 * 0.9, "own": 10 * 0.02 + 100 * 0.003})
    assert envelope["envelope"] == {"cpu": 3000, "memory": 6 * GI}  # 6692Mi, in whole GiB
    assert footprint["scenarios"]["steady"] == {"cpu": 1000, "memory": GI, "pods": 2}
    assert [finding["subject"] for finding in footprint["accepted"]] == ["Pod/default/shell"]


def plan(*flags):
    source = save("app.json", deployment("web", pod_spec("3", "8Gi"), replicas=4))
    where = "--region", "eu-west-1", "--zone", "eu-west-1a"
    return kuberoom("plan", source, "--prices", PRICE_LIST, *where, "--scenario", "steady", *flags)


def test_a_price_list_gives_each_of_its_columns():
    (pool,) = plan("--type", "m", "--allow", "spot", "-o", "json").json["pools"]
    (arm,) = plan("--type", "arm", "--allow", "arm64", "-o", "json").json["pools"]

    assert (pool["cloud"], pool["spot"], pool["priceHour"]) == ("aws", True, 0.2)
    assert pool["size"] == {"cpu": 20_000, "memory": 64 * GI}
    assert pool["allocatable"] == {"cpu": 19_500, "memory": 60 * GI, "pods": 110}
    assert (arm["arch"], arm["priceHour"], arm["allocatable"]["pods"]) == ("arm64", 0.08, 58)


@pytest.mark.parametrize("tool", ["karpenter", "eksctl"])
def test_the_same_plan_emits_the_same_pools(tool):
    """People commit this output, and a pool with another name would replace their nodes."""
    stored = yaml.safe_load((SAMPLES / f"plan-{tool}-v1.yaml").read_text())

    assert yaml.safe_load(plan("--type", "m", "--emit", tool).out) == stored


def test_an_emitted_node_pool_is_read_as_part_of_a_cluster():
    labels = {"karpenter.sh/nodepool": "general-m-eu-west-1a", TYPE: "m", ZONE: "eu-west-1a"}
    nodes = save("nodes.json", node("a", "10", "64Gi", labels=labels))
    cluster = "--cluster", nodes, "--cluster", SAMPLES / "plan-karpenter-v1.yaml"

    def fit(replicas):
        source = save("app.json", deployment("web", pod_spec("9", "1Gi"), replicas=replicas))
        return kuberoom("fit", source, *cluster, "--scenario", "steady").code

    assert (fit(2), fit(3)) == (0, 1)  # its limit of 20 cores allows one more such node


def test_a_finding_keeps_the_fingerprint_by_which_code_scanning_knows_it():
    def identities(text):
        results = json.loads(text)["runs"][0]["results"]
        return [(result["ruleId"], result["partialFingerprints"]) for result in results]

    run = kuberoom("footprint", save("app.json", deployment("web", pod_spec())), "-o", "sarif")

    assert identities(run.out) == identities((SAMPLES / "findings-v1.sarif").read_text())


def test_a_folder_of_patches_is_still_our_own_and_keeps_its_other_workloads():
    shutil.copytree(SAMPLES / "patches-v1", "patches")
    Path("kuberoom.toml").write_text(EXACT)
    source = save("app.json", deployment("web", pod_spec("8", "8Gi")))

    run = kuberoom("rightsize", source, *steady_use(web=(2000, 4096)), "--patches", "patches")

    def requests(name):
        patch = yaml.safe_load(Path(f"patches/default_deployment_{name}.yaml").read_text())
        return patch["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]

    assert run.code == 0, run.err
    assert requests("web") == {"cpu": "2", "memory": "4Gi"}
    assert requests("api") == {"cpu": "500m", "memory": "1Gi"}


def test_a_review_with_prices_and_a_trend_is_replayed_in_place():
    shutil.copytree(REVIEW, "old")

    report = kuberoom_json("review", "--cluster", "old", "--output-dir", "old").json

    assert report["cost"]["priceMonth"] == 0.5 * 730
    assert [point["date"] for point in report["comparison"]["trend"]["points"]] == [
        "2026-01-02",
        "2026-02-01",
    ]
    used = {workload["name"]: workload["demand"] for workload in report["workloads"]}
    assert used == {"web": {"cpu": 1000, "memory": 4 * GI}, "api": {"cpu": 2000, "memory": 4 * GI}}
    assert "report.html" in contents("old")


def test_a_later_review_reads_its_trend_price_and_proposals():
    run = review_on("2026-03-03", growing(10, nodes=2), *PRICES, "--compare", REVIEW)

    comparison = run.json["comparison"]
    assert [point["requested"]["cpu"] for point in comparison["trend"]["points"]] == [
        6000,
        10_000,
        12_000,
    ]
    assert comparison["price"]["change"] == 0.5 * 730
    assert [(one["workload"], one["state"]) for one in comparison["proposals"]] == [
        ("Deployment/default/web", "not-applied")
    ]
