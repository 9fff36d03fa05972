"""Totals against the real scheduler's figures and hand arithmetic."""

import csv
import io
import json
import subprocess
import sys

import pytest
import yaml

from tests.analysis.footprint.helpers import SHOP_YAML, footprint, hook, workloads
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    GI,
    HOSTNAME,
    MI,
    api_object,
    autoscaler,
    container,
    controller,
    cron_job,
    deployment,
    job,
    limit_range,
    node,
    owned_by,
    pod,
    pod_spec,
    save,
)
from tests.support.paths import ROOT


def test_the_example_in_every_scenario():
    result = kuberoom_json("footprint", SHOP_YAML).json
    assert result["scenarios"] == {
        "steady": {"cpu": 2150, "memory": 3552 * MI, "pods": 8},
        "rollout": {"cpu": 2150 + 250 + 350 + 300, "memory": (3552 + 1408) * MI, "pods": 11},
        "autoscale": {"cpu": 2150 + 4 * 250, "memory": (3552 + 4 * 320) * MI, "pods": 12},
        "jobs": {"cpu": 2150 + 500, "memory": (3552 + 512) * MI, "pods": 9},
    }
    limits = 2 * 640 + 2 * 896 + 896 + 1024 + 192 + 128
    assert result["limits"]["steady"]["memory"] == limits * MI
    assert result["limits"]["rollout"]["memory"] == (limits + 640 + 896 + 896) * MI
    assert result["unlimited"] == ["cpu"]


def test_each_resource_peaks_at_its_own_moment_of_an_upgrade():
    web = deployment("web", pod_spec("100m", "500Mi"))
    before = job("migrate", pod_spec("2", "10Mi"), metadata=hook("pre-upgrade"))
    after = job("warm", pod_spec("10m", "50Mi"), metadata=hook("post-upgrade"))
    test = job("test", pod_spec("9", "9Gi"), metadata=hook("test"))
    scenarios = footprint(web, before, after, test).json["scenarios"]
    assert scenarios["rollout"] == {"cpu": 2100, "memory": 1050 * MI, "pods": 3}
    assert scenarios["jobs"] == scenarios["steady"] == {"cpu": 100, "memory": 500 * MI, "pods": 1}


def test_declared_durations_keep_cron_jobs_apart(tmp_path):
    jobs = cron_job("a", pod_spec("1"), "0 1 * * *"), cron_job("b", pod_spec("2"), "0 3 * * *")
    assert footprint(*jobs).json["scenarios"]["jobs"]["cpu"] == 3000
    (tmp_path / "kuberoom.toml").write_text('jobs.default_duration = "1h"')
    assert footprint(*jobs).json["scenarios"]["jobs"]["cpu"] == 2000


def test_a_billion_replicas_are_multiplied_not_listed():
    web = deployment("web", pod_spec("1m", "1"), replicas=10**9)
    run = footprint(web, autoscaler("web", 1, 2 * 10**9), flags=["--explain"])
    assert run.json["scenarios"]["rollout"]["pods"] == 1_250_000_000
    assert run.json["scenarios"]["autoscale"]["cpu"] == 2 * 10**9


def test_daemon_sets_count_on_eligible_nodes_but_once_on_the_smallest_node():
    agent = controller("DaemonSet", "agent", pod_spec("100m", "1Mi"))
    taint = {"key": "gpu", "effect": "NoSchedule"}
    nodes = save("nodes.json", node("a"), node("b"), node("c", taints=[taint]))
    result = footprint(agent, flags=["--cluster", nodes]).json
    assert result["scenarios"]["steady"]["cpu"] == 200
    assert result["smallestNode"]["atRest"]["cpu"] == 100
    assert footprint(agent, node("a"), node("b")).json["scenarios"]["steady"]["cpu"] == 200


def test_a_named_cluster_lends_its_limit_ranges():
    cluster = save("c.json", node("a"), limit_range({"defaultRequest": {"cpu": "300m"}}))
    run = footprint(deployment("web", pod_spec()), flags=["--cluster", cluster])
    assert run.json["scenarios"]["steady"]["cpu"] == 300


def test_overhead_that_is_not_in_view_makes_a_lower_bound():
    web = deployment("web", pod_spec("1", "1Gi", runtimeClassName="kata"))
    assert (footprint(web).code, footprint(web).codes) == (3, ["unknown-overhead"])
    kata = api_object("node.k8s.io/v1", "RuntimeClass", "kata", overhead={"podFixed": {"cpu": 2}})
    assert footprint(web, kata).json["scenarios"]["steady"]["cpu"] == 3000


def test_an_autoscaler_of_something_else_is_pointed_out():
    run = footprint(deployment("web", pod_spec("1", "1Gi")), autoscaler("wbe", 1, 9))
    assert "Deployment/default/wbe" in run.finding("autoscaler-without-target")["message"]


@pytest.mark.parametrize("way", [[], ["--cluster"]], ids=["as SOURCE", "as the cluster"])
def test_pods_are_grouped_by_owner_and_summed_at_their_own_sizes(way):
    owner = owned_by("Cluster", "pg")
    pods = [pod(f"pg-{n}", pod_spec(f"{n}00m"), node="a", **owner) for n in (1, 2, 3)]
    done = pod("done", pod_spec("5"), node="a", phase="Succeeded")
    dump = save("dump.json", node("a"), *pods, pod("bare", pod_spec("50m"), node="a"), done)
    result = kuberoom_json("footprint", *way, dump).json
    assert {name: w["replicas"] for name, w in workloads(result).items()} == {
        "Cluster/pg": 3,
        "Pod/bare": 1,
    }
    assert workloads(result)["Cluster/pg"]["total"]["cpu"] == 600
    assert result["scenarios"]["steady"] == {"cpu": 650, "memory": 0, "pods": 4}


def test_a_cluster_can_be_narrowed_to_a_namespace():
    pods = (pod("p", pod_spec(cpu), node="n", namespace=ns) for ns, cpu in [("a", "1"), ("b", "2")])
    run = kuberoom_json("footprint", "--cluster", save("c.json", node("n"), *pods), "-n", "b")
    assert run.json["scenarios"]["steady"]["cpu"] == 2000


def test_a_dump_of_other_things_is_not_an_empty_cluster():
    dump = save("c.json", limit_range({"defaultRequest": {"cpu": "300m"}}))
    kuberoom_json("footprint", "--cluster", dump).assert_refused("c.json", "no nodes, pods or")


def test_a_dump_of_nodes_alone_is_not_an_empty_cluster():
    real = node("a", status={"nodeInfo": {"kubeletVersion": "v1.34.0"}})
    run = kuberoom_json("footprint", "--cluster", save("c.json", real))
    assert (run.code, run.codes) == (3, ["pods-not-listed"])


@pytest.mark.parametrize("flags", [[], ["--node", "cpu=4,memory=16Gi"]])
def test_something_must_be_named(flags):
    kuberoom("footprint", *flags).assert_refused("give a SOURCE")


def test_the_smallest_node_upgrades_one_workload_at_a_time():
    result = footprint(
        deployment("wide", pod_spec("500m", "100Mi")),
        deployment("tall", pod_spec("100m", "1Gi")),
        deployment("many", pod_spec("1", "2Gi"), replicas=4),
    ).json["smallestNode"]
    rest = {"cpu": 4600, "memory": 100 * MI + 9 * GI, "pods": 6}
    assert result["atRest"] == rest
    # Four replicas may take one down first, so they need no spare room.
    assert result["toUpgrade"] == {"cpu": 5100, "memory": rest["memory"] + GI, "pods": 7}
    assert result["toUpgradeAtOnce"]["cpu"] == 4600 + 1600
    assert result["obstacles"] == []


APART = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}}


@pytest.mark.parametrize(
    "spec",
    [
        pod_spec(
            affinity={
                "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}
            }
        ),
        {"containers": [container(ports=[{"containerPort": 80, "hostPort": 80}])]},
    ],
)
def test_it_says_when_no_single_node_will_do(spec):
    (obstacle,) = footprint(deployment("web", spec)).json["smallestNode"]["obstacles"]
    assert "Deployment/default/web" in obstacle
    assert "during an upgrade" in obstacle
    recreated = deployment("web", spec, strategy={"type": "Recreate"})
    assert footprint(recreated).json["smallestNode"]["obstacles"] == []


def test_each_namespace_gets_a_quota_with_only_the_limits_that_all_pods_state():
    limited = {"containers": [container("100m", "1Gi", limits={"memory": "2Gi"})]}
    result = footprint(
        deployment("a", limited, namespace="one", replicas=2),
        controller("StatefulSet", "b", pod_spec("1", initContainers=[container(name="i")])),
    ).json
    assert result["quotas"] == [
        {
            "namespace": "default",
            "atRest": {"requests.cpu": 1000, "pods": 1},
            "toUpgrade": {"requests.cpu": 1000, "pods": 1},
            "unstated": ["requests.cpu"],
        },
        {
            "namespace": "one",
            "atRest": {
                "requests.cpu": 200,
                "requests.memory": 2 * GI,
                "limits.memory": 4 * GI,
                "pods": 2,
            },
            "toUpgrade": {
                "requests.cpu": 300,
                "requests.memory": 3 * GI,
                "limits.memory": 6 * GI,
                "pods": 3,
            },
            "unstated": [],
        },
    ]


def test_the_printed_quota_is_a_manifest():
    text = kuberoom("footprint", SHOP_YAML, "-o", "markdown").out
    quota = yaml.safe_load(text.split("```yaml\n")[1].split("```")[0])
    assert (quota["kind"], quota["metadata"]["namespace"]) == ("ResourceQuota", "shop")
    assert quota["spec"]["hard"]["requests.cpu"] == "3050m"


def test_explain_adds_up_and_names_the_deciding_init_container():
    spec = pod_spec("300m", "2000Mi", initContainers=[container("500m", "50Mi", name="seed")])
    run = footprint(deployment("web", spec, replicas=4), flags=["--explain"])
    found = {d["subject"]: d for d in run.json["explanations"]}
    assert [step["amounts"]["cpu"] for step in found["rollout"]["steps"]] == [2000, 500]
    assert found["rollout"]["result"]["cpu"] == 2500
    assert "maxSurge of 25%" in found["rollout"]["steps"][1]["label"]
    assert "init container seed, with" in json.dumps(found["Deployment/default/web, one pod"])


def test_csv_has_a_row_for_each_workload():
    rows = list(csv.DictReader(io.StringIO(kuberoom("footprint", SHOP_YAML, "-o", "csv").out)))
    assert len(rows) == 8
    assert sum(int(row["total.cpu"]) for row in rows if row["role"] == "resident") == 2150


def test_it_loads_no_heavy_library():
    script = (
        "import sys; from kuberoom.api.footprint import compute_footprint;"
        "compute_footprint(sys.argv[1]);"
        "print(*sorted({'numpy', 'kubernetes', 'highspy', 'rich'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script, SHOP_YAML], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "")


def test_fit_agrees_that_the_smallest_node_is_the_smallest():
    size = kuberoom_json("footprint", SHOP_YAML).json["smallestNode"]["toUpgrade"]

    def fit(cpu, memory):
        return kuberoom("fit", SHOP_YAML, "--node", f"cpu={cpu}m,memory={memory}").code

    assert fit(size["cpu"], size["memory"]) == 0
    # With less, an upgrade finishes only if a pod takes the room that the cache briefly leaves.
    assert fit(size["cpu"] - 1, size["memory"]) in {1, 3}
    assert fit(size["cpu"], size["memory"] - 1) in {1, 3}


def test_nodes_that_share_a_machine_are_reported():
    nodes = ROOT / "examples/installer/two-nodes.yaml"
    assert "shared-machine" in kuberoom_json("footprint", SHOP_YAML, "--cluster", nodes).codes
