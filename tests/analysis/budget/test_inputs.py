"""The host line from each source, and inputs that leave a line unknown."""

import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from kuberoom import Cluster
from kuberoom.analysis.budget.ledger import Ledger, Measured
from kuberoom.analysis.budget.settings import BudgetSettings
from kuberoom.analysis.budget.verdict import judge_budget
from kuberoom.formats.settings import load_settings
from kuberoom.load.cluster import load_cluster
from kuberoom.model.resources import Resources
from tests.analysis.budget.scenes import (
    app,
    budget,
    item,
    line,
    outcome,
    pair,
    residuals,
)
from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI, autoscaler, cron_job, node, pod_spec, save
from tests.support.prometheus import CPU, DAY, MEMORY, History, running_prometheus

WEB = app("web", 500, 1000, "a", namespace="shop")
EVENTS = [
    autoscaler("web", 1, 3, namespace="shop"),
    cron_job("report", pod_spec("50m"), "@daily", namespace="batch"),
]


def keeping(cpu, memory, name="a"):
    """A node of 4 CPUs and 8192Mi that keeps so much from its pods."""
    capacity = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    return node(name, f"{4000 - cpu}m", f"{8192 - memory}Mi", status={"capacity": capacity})


def stats(cpu, memory, name="a"):
    """A kubelet's summary, with so much used outside the pods."""

    def used(millicores, mib):
        return {
            "cpu": {"usageNanoCores": millicores * 10**6},
            "memory": {"workingSetBytes": mib * MI},
        }

    pods = {"name": "pods", **used(123, 456)}
    whole = {"nodeName": name, "systemContainers": [pods], **used(123 + cpu, 456 + memory)}
    return {"node": whole, "pods": []}


def with_files(*objects, **replies):
    for name, reply in replies.items():
        Path(f"{name}.json").write_text(json.dumps(reply))
    flags = [part for name in replies for part in ("--cluster", f"{name}.json")]
    return budget(*objects, host="", flags=flags)


@pytest.mark.parametrize(
    ("reserved", "host", "left"),
    [
        ((0, 0), (900, 2600), (3100, 5492)),
        ((400, 600), (500, 2000), (3100, 5492)),
        ((900, 2600), (0, 0), (3100, 5492)),
        ((1000, 3000), (0, 0), (3000, 5092)),
    ],
)
def test_the_host_line_goes_once_the_kubelet_reserves_it(reserved, host, left):
    configz = {"kubeletconfig": {"evictionHard": {"memory.available": "100Mi"}}}

    run = with_files(keeping(reserved[0], reserved[1] + 100), s=stats(900, 2600), c=configz)

    assert (run.code, line(run.json, "host"), residuals(run.json)[0]) == (0, host, left)


def test_one_nodes_spare_reservation_helps_no_other():
    nodes = (keeping(1000, 0), keeping(0, 0, "b"))

    run = with_files(*nodes, one=stats(100, 10), two=stats(300, 10, "b"))

    assert line(run.json, "host") == (300, 20)


def test_an_unmeasured_host_is_unknown_and_the_output_says_what_settles_it():
    run = budget(node("a"), *WEB, host="")

    assert outcome(run) == (3, "unknown", [])
    assert (line(run.json, "host"), run.json["complete"]) == ((None, None), False)
    remedy = run.finding("host-unmeasured")["remedy"]
    assert all(way in remedy for way in ("--prometheus-url", "live", 'replaces = "host"'))
    assert "<=+3000m" in budget(node("a"), *WEB, host="", run=kuberoom).out
    assert budget(node("a"), *WEB, host=item("host", "1", replaces="host")).code == 0


def test_a_shortage_is_shown_whatever_the_host_uses():
    assert budget(node("a", "900m"), *WEB, host="").code == 1


def test_a_dump_of_pods_alone_does_not_show_that_nothing_scales():
    run = budget(node("a"), *WEB[1:])

    assert (run.code, line(run.json, "autoscaler")) == (3, (None, None))
    assert run.json["placement"]["autoscale"]["verdict"] == "unknown"
    stated = item("hpa", "0", replaces="autoscaler") + item("jobs", "0", replaces="cronjobs")
    assert budget(node("a"), *WEB[1:], settings=stated).code == 0


def test_a_dump_of_nodes_alone_has_no_steady_line():
    run = budget(node("a", status={"nodeInfo": {"kubeletVersion": "v1.34.0"}}))

    assert (run.code, line(run.json, "steady")) == (3, (None, None))


@pytest.mark.parametrize(
    ("ceilings", "verdict", "cpu"), [({}, "unknown", None), ({"web": 3}, "pass", 1000)]
)
def test_an_autoscaler_without_a_ceiling_is_unknown_until_one_is_proposed(ceilings, verdict, cpu):
    settings = load_settings(None)
    snapshot = load_cluster(
        Cluster(paths=[save("c.json", node("a"), *WEB, EVENTS[0])]), settings=settings
    )
    (web,) = snapshot.workloads
    endless = replace(web, autoscaler=replace(web.autoscaler, maximum=None))
    measured = Measured(hosts={"a": Resources(cpu=0, memory=0)})
    snapshot = replace(snapshot, workloads=(endless,))

    report = judge_budget(
        Ledger(snapshot, measured, BudgetSettings(ceilings=ceilings), settings.jobs)
    ).report

    assert (report.verdict, report.lines[3].proposed["cpu"]) == (verdict, cpu)


def live(*flags, refused=(), settings=""):
    """The answer of a server, which a snapshot of it must give too."""
    Path("kuberoom.toml").write_text(settings)
    with serving(keeping(0, 0), *WEB, *EVENTS) as api:
        api.raw["/api/v1/nodes/a/proxy/stats/summary"] = stats(200, 300)
        api.fault = forbidding(*refused)
        target = ("--kubeconfig", api.kubeconfig())
        run = kuberoom_json("budget", *target, *flags)
        kuberoom("snapshot", "saved.json.gz", *target)
    assert kuberoom_json("budget", "--cluster", "saved.json.gz", *flags).json == run.json
    return run


def test_live_and_replayed():
    run = live("--explain")

    assert (run.code, [cpu for cpu, _ in residuals(run.json)]) == (0, [1750, 2250])


@pytest.mark.parametrize(
    ("resource", "unknown"),
    [
        ("horizontalpodautoscalers", ["autoscaler"]),
        ("cronjobs", ["cronjobs"]),
        ("deployments", ["steady", "surge", "autoscaler"]),
        ("pods", ["steady", "surge", "autoscaler", "cronjobs"]),
        ("nodes", ["steady", "host", "surge", "autoscaler", "cronjobs"]),
    ],
)
def test_a_missing_right_leaves_its_lines_unknown(resource, unknown):
    run = live(refused=[resource])

    assert [entry["name"] for entry in run.json["lines"] if not entry["complete"]] == unknown
    assert (run.code, run.finding("forbidden")["subject"]) == (3, resource)
    assert f"{resource} could not be listed" in run.json["summary"]


def test_a_declared_line_settles_a_missing_right():
    assert live(refused=["cronjobs"], settings=item("jobs", "1", replaces="cronjobs")).code == 0


def test_without_the_kubelets_the_right_to_read_them_is_named():
    run = live(refused=["summary", "configz"])

    assert (run.code, "nodes/proxy" in run.finding("host-unmeasured")["remedy"]) == (3, True)


def test_one_namespace_says_what_it_leaves_out():
    run = live("-n", "shop")

    assert (line(run.json, "cronjobs")[0], "one-namespace" in run.codes) == (0, True)


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """The host uses 250m and 500Mi, with one scrape of 880Mi; the pod uses 125m and 400Mi."""
    history = History(days=2)
    root, pods = {"node": "a", "id": "/"}, {"node": "a", "id": "/kubepods.slice"}
    history.gauge(MEMORY, root, lambda ages: np.where(ages == DAY, 1280, 900) * MI)
    history.gauge(MEMORY, pods, 400 * MI)
    history.counter(CPU, root, 0.375)
    history.counter(CPU, pods, 0.125)
    history.container("shop", WEB[1]["metadata"]["name"], 0.125, 400 * MI)
    with running_prometheus(history.backfill(tmp_path_factory.mktemp("history"))) as url:
        yield "--prometheus-url", url, "--window", "2d"


def test_prometheus_gives_the_host_line_and_the_proposal_and_a_snapshot_keeps_both(prometheus):
    run = budget(keeping(100, 200), *WEB, host="", flags=(*prometheus, "--policy", "krr"))

    assert (run.code, line(run.json, "host")) == (0, (150, 680))
    assert (line(run.json, "surge", "current")[0], line(run.json, "surge")[0]) == (500, 125)
    assert pair(run.json["use"]["residual"]) == (4000 - 250 - 125, 8192 - 880 - 400)
    kuberoom("snapshot", "saved.json.gz", "--cluster", "cluster.json", *prometheus)
    assert kuberoom_json("budget", "--cluster", "saved.json.gz", "--policy", "krr").json == run.json


def test_a_node_that_prometheus_lacks_is_not_taken_to_be_idle(prometheus):
    cluster = save("cluster.json", keeping(0, 0), keeping(0, 0, "b"), *WEB)

    run = kuberoom_json("budget", "--cluster", cluster, *prometheus)

    finding = run.finding("host-unmeasured")
    assert (run.code, finding["subject"], line(run.json, "host")) == (3, "b", (250, 880))
    assert "--prometheus-url" not in finding["remedy"]
