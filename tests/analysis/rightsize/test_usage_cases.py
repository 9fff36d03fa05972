"""Cases that other tools get wrong, against a real Prometheus and a real VictoriaMetrics."""

import re
import shutil
from pathlib import Path

import pytest

from kuberoom.analysis.rightsize.usage import decode_usage, encode_usage
from kuberoom.formats.settings import Settings
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import load_usage
from tests.support.command import kuberoom_json
from tests.support.objects import (
    GI,
    MI,
    autoscaler,
    container,
    cron_job,
    deployment,
    node,
    pod_spec,
    save,
    sidecar,
)
from tests.support.prometheus import CPU, DAY, MEMORY, History, running_prometheus
from tests.support.relay import relaying
from tests.support.usage import advice, proposed


def ask(url, namespace, *flags, objects=(), policy="krr"):
    cluster = save("cluster.json", node("big", "64", "256Gi"), *objects)
    source = "--prometheus-url", url, "--cluster", cluster
    return kuberoom_json("rightsize", *source, "-n", namespace, "--policy", policy, *flags)


def used(run, workload, statistic, container=None):
    amounts = advice(run, workload, container)["usage"][statistic]
    return amounts["cpu"], amounts["memory"] / MI


def test_the_known_answers_of_review(each_store):
    run = ask(each_store.url, "known", policy="review")

    assert [proposed(run, name)[0] for name in ("api", "web", "db")] == [390, 205, 200]
    assert proposed(run, "api")[1] == 1104
    assert advice(run, "api")["usage"]["coverage"] > 0.99


def test_a_dead_container_is_never_added_to_its_successor(each_store):
    run = ask(each_store.url, "restart")

    assert used(run, "api", "peak") == (100, 500)
    assert advice(run, "api")["usage"]["restarts"] == 1


def test_neither_a_new_pod_of_one_name_nor_a_second_endpoint_is_a_restart(each_store):
    assert advice(ask(each_store.url, "recreated"), "db")["usage"]["restarts"] == 0


def test_many_young_replicas_are_no_long_history(each_store):
    run = ask(each_store.url, "young")

    assert (proposed(run, "api"), run.code) == ((None, None), 3)


def test_usage_of_other_workloads_only_is_pointed_out(each_store):
    run = ask(
        each_store.url, "restart", objects=[deployment("web", pod_spec(), namespace="restart")]
    )

    assert "restart/api/app" in run.finding("usage-unmatched")["message"]


def test_two_scrape_jobs_and_parent_cgroups_count_once(each_store):
    run = ask(each_store.url, "twice")

    assert len(run.json["containers"]) == 1
    assert used(run, "api", "p95") == (250, 300)


@pytest.mark.parametrize("known", [False, True])
def test_past_rollouts_count_and_similar_names_never_mix(each_store, known):
    objects = [deployment(name, pod_spec("1", "1Gi")) for name in ("api", "api-gateway")]

    run = ask(each_store.url, "rollout", objects=objects if known else ())

    # The busier replica decides CPU; a pod that lived for an hour counts only for the peak.
    assert proposed(run, "api") == (120, 1035)
    assert used(run, "api", "peak") == (3000, 900)
    assert used(run, "api-gateway", "peak") == (2000, 2048)


def test_one_high_scrape_is_the_peak_at_any_step(each_store):
    run = ask(each_store.url, "spike")

    for workload in ("api", "late"):
        assert used(run, workload, "p95") == (200, 450)
        assert used(run, workload, "peak") == (200, 1024)


def test_a_trailing_slash_changes_nothing(each_store):
    assert each_store.url.endswith("/prometheus")
    assert ask(each_store.url + "/", "known").json == ask(each_store.url, "known").json


def test_a_sidecar_has_its_own_advice_and_throttling_is_flagged(each_store):
    spec = pod_spec("1", "1Gi", initContainers=[sidecar("500m", "1Gi", name="proxy")])

    run = ask(each_store.url, "mesh", objects=[deployment("api", spec)])

    assert proposed(run, "api", "proxy") == (40, 230)
    assert advice(run, "api", "app")["usage"]["throttled"] == 0.4
    throttled = [f["subject"] for f in run.json["findings"] if f["code"] == "cpu-throttled"]
    assert throttled == ["Deployment/mesh/api/app"]


def test_advice_beyond_every_node_is_unschedulable(each_store):
    nodes = "--node", "cpu=4,memory=7.7G,count=3"

    run = kuberoom_json("rightsize", "--prometheus-url", each_store.url, "-n", "mesh", *nodes)

    assert run.code == 1
    assert run.finding("unschedulable")["subject"] == "Deployment/mesh/api/app"


def test_sizing_under_an_autoscaler_is_stable(each_store):
    request, target, seen = 1000, 80, []
    for _ in range(3):
        goal = {"type": "Utilization", "averageUtilization": target}
        metrics = [{"type": "Resource", "resource": {"name": "cpu", "target": goal}}]
        spec = {"containers": [container(f"{request}m", "10Gi")]}
        objects = [deployment("api", spec), autoscaler("api", 1, 9, metrics=metrics)]
        run = ask(each_store.url, "mesh", objects=objects)
        request = proposed(run, "api", "app")[0]
        target = next((entry["proposed"] for entry in run.json["autoscalers"]), target)
        seen.append((request, target))

    # The autoscaler holds each pod at its trigger of 800m, which 100% of 800m keeps.
    assert seen == [(800, 100)] * 3


def test_thin_or_missing_data_gives_no_advice_and_says_why(each_store):
    objects = [deployment(name, pod_spec("1", "1Gi")) for name in ("api", "web", "silent")]

    run = ask(each_store.url, "thin", objects=objects)

    assert proposed(run, "api") == proposed(run, "silent") == (None, None)
    assert proposed(run, "web") == (None, 345)
    assert re.search("cover 1h5?m?, and 3h", run.finding("thin-data")["message"])
    assert run.codes.count("no-usage") == 2


def test_a_short_job_is_sized_on_its_rate_while_it_runs(each_store):
    settings = Path("kuberoom.toml")
    settings.write_text('[rightsize]\nleast_job_history = "15m"\n')

    run = ask(each_store.url, "cron", objects=[cron_job("report", pod_spec("2"), "@daily")])

    assert proposed(run, "report") == (1000, 345)


def test_kube_state_metrics_names_owners_restarts_and_oom_kills(each_store):
    run = ask(each_store.url, "ksm", objects=[deployment("api", pod_spec("1", "2Gi"))])

    assert proposed(run, "api") == (500, 2048)
    assert advice(run, "api")["usage"]["restarts"] == 3
    assert "oom-killed" in run.codes


def test_a_native_sidecar_that_was_oom_killed_keeps_its_memory(each_store):
    spec = pod_spec("1", "1Gi", initContainers=[sidecar("100m", "512Mi", name="proxy")])

    run = ask(each_store.url, "sidecar", objects=[deployment("api", spec)], policy="default")

    assert proposed(run, "api", "proxy")[1] == 512
    assert advice(run, "api", "proxy")["usage"]["restarts"] == 2
    assert run.finding("oom-killed")["subject"] == "Deployment/sidecar/api/proxy"


def test_no_matching_series_names_the_label_at_fault(each_store):
    absent = ask(each_store.url, "nowhere")
    elsewhere = ask(each_store.url, "known", "--prometheus-cluster", "north")

    assert (absent.code, elsewhere.code) == (3, 3)
    assert f'{CPU} has namespace="nowhere"' in absent.finding("no-series")["message"]
    assert 'cluster="north"' in elsewhere.finding("no-series")["message"]


def test_a_store_of_two_clusters_is_refused_until_one_is_chosen(tmp_path):
    history = History(days=1)
    history.container("shop", "db-0", 0.1, 200 * MI, cluster="east")
    history.container("shop", "db-0", 0.9, 900 * MI, cluster="west")
    history.gauge(MEMORY, {"pod_name": "db-0", "container_name": "app", "cluster": "old"}, 1)

    with running_prometheus(history.backfill(tmp_path)) as url:
        ask(url, "shop").assert_refused("east and west", "--prometheus-cluster cluster=east")
        chosen = ask(url, "shop", "--prometheus-cluster", "east")
        old = ask(url, "shop", "--prometheus-cluster", "cluster=old")

    assert proposed(chosen, "db") == (100, 230)
    assert any(CPU in finding["message"] for finding in old.json["findings"])
    assert any("`container`" in finding["message"] for finding in old.json["findings"])


@pytest.fixture
def frozen_clock(store, monkeypatch):
    """Two readings agree to the digit only if their windows end together."""
    monkeypatch.setattr("kuberoom.load.usage._now", lambda: store.end + 1)


@pytest.mark.usefixtures("frozen_clock")
@pytest.mark.parametrize("most_samples", [15_000, 4_000])
def test_a_query_refused_as_too_large_is_split(store, tmp_path, most_samples):
    blocks = shutil.ignore_patterns("lock", "wal", "chunks_head", "queries.active")
    shutil.copytree(store.folder / "tsdb", tmp_path / "tsdb", ignore=blocks)
    statuses = []

    def watch(call):
        status, body = call.ask_upstream()
        statuses.append(status)
        call.send(status, body)

    with (
        running_prometheus(tmp_path, f"--query.max-samples={most_samples}") as url,
        relaying(url, watch) as relay,
    ):
        split = ask(relay.url, "long", "--window", "14d", policy="review")

    whole = ask(store.url, "long", "--window", "14d", policy="review")
    assert 422 in statuses
    assert split.json["containers"] == whole.json["containers"]
    assert used(whole, "api", "peak")[1] == 400


def test_the_queries_do_not_grow_with_the_containers_and_the_replies_are_small(each_store):
    counts = []
    for namespace in ("restart", "many"):
        evidence = []
        prometheus = Prometheus(url=each_store.url)
        options = {"namespace": namespace, "part": "advice", "evidence": evidence}
        usage = load_usage(prometheus, settings=Settings(), **options)
        counts.append((len(usage.containers), len(evidence)))
        assert sum(len(exchange.reply) for exchange in evidence) < 12_000 * len(usage.containers)

    assert counts == [(1, counts[0][1]), (60, counts[0][1])]


@pytest.mark.usefixtures("frozen_clock")
@pytest.mark.parametrize("policy", ["default", "packed", "review", "krr", "vpa"])
def test_a_snapshot_gives_the_same_advice_as_prometheus(each_store, policy):
    cluster = save("cluster.json", node("big", "64", "256Gi"))
    source = "--cluster", cluster, "--prometheus-url", each_store.url, "-n", "long"
    assert kuberoom_json("snapshot", "saved.json", *source).code == 0

    replayed = kuberoom_json("rightsize", "--cluster", "saved.json", "--policy", policy)

    assert (
        replayed.json["containers"] == ask(each_store.url, "long", policy=policy).json["containers"]
    )
    refused = kuberoom_json("rightsize", "--cluster", "saved.json", "--backtest")
    refused.assert_refused("a snapshot holds only their statistics")


@pytest.mark.parametrize("policy", ["default", "review", "krr", "vpa"])
def test_a_file_of_the_same_samples_gives_the_same_advice(tmp_path, policy, same_samples):
    url, rows = same_samples
    Path("usage.csv").write_text("series,timestamp,cpu_cores,memory_bytes\n" + "\n".join(rows))

    from_file = kuberoom_json("rightsize", "--usage", "usage.csv", "--policy", policy)

    assert proposed(from_file, "db") == proposed(ask(url, "shop", policy=policy), "db")


@pytest.fixture(scope="module")
def same_samples(tmp_path_factory):
    ages = range(3 * DAY + 900, 899, -300)
    cpu = [0.1 + (age * 7919 // 300 % 101) / 500 + (age < DAY) * 0.05 for age in ages]
    memory = [(200 + age * 31 // 300 % 97 + age // DAY * 20) * MI for age in ages]
    history = History()
    history.container("shop", "db-0", cpu, memory, since=ages[0], until=ages[-1])
    rows = [f"db,{history.end - a},{c},{m}" for a, c, m in zip(ages, cpu, memory, strict=True)]
    with running_prometheus(history.backfill(tmp_path_factory.mktemp("same"))) as url:
        yield url, rows[1:]


def test_charts_sum_the_replicas_and_nodes_leave_out_their_pods(each_store):
    usage = load_usage(Prometheus(url=each_store.url), settings=Settings(), namespace="rollout")

    chart = next(entry.timeline for entry in usage.workloads if entry.workload == "api")
    assert (chart.cpu[5], chart.memory_mib[5]) == (100, 400)
    assert (chart.cpu[45], chart.memory_mib[45]) == (220, 600)
    (host,) = usage.nodes
    assert (host.name, host.cpu.p95, host.memory.peak) == ("one", 250, GI)
    assert host.timeline.memory_mib[100] == 1024
    assert decode_usage(encode_usage(usage), "stored") == usage


def test_a_backtest_reads_two_windows_from_prometheus(each_store):
    result = ask(each_store.url, "long", "--backtest").json["backtest"]

    assert (result["series"], result["sizedSeconds"], result["days"]) == (2, 7 * DAY, 14)
    krr = next(score for score in result["policies"] if score["policy"] == "krr")
    # The second week repeats the first, so a p95 is exceeded about 5% of the time.
    assert krr["cpuTimeOver"] == pytest.approx(0.05, abs=0.015)
    assert (krr["memoryDaysOver"], krr["nodes"], krr["nodeMemoryTimeOver"]) == (0, 1, 0)


def test_with_no_kubeconfig_workloads_are_told_by_name(each_store):
    run = kuberoom_json("rightsize", "--prometheus-url", each_store.url, "-n", "known")

    assert advice(run, "db")["current"] is None
    assert "no-cluster" in run.codes


def test_a_sidecar_that_the_template_lacks_still_has_advice(each_store):
    run = ask(each_store.url, "mesh", objects=[deployment("api", pod_spec("1", "1Gi"))])

    assert (proposed(run, "api", "proxy"), advice(run, "api", "proxy")["current"]) == (
        (40, 230),
        None,
    )


@pytest.mark.usefixtures("frozen_clock")
def test_batches_of_any_size_and_mixed_scrape_intervals_give_one_answer(each_store, monkeypatch):
    def everything():
        return kuberoom_json("rightsize", "--prometheus-url", each_store.url).json["containers"]

    in_one = everything()
    monkeypatch.setattr("kuberoom.clients.prometheus.collect.SERIES_PER_BATCH", 20)

    assert everything() == in_one
    p95 = {(c["namespace"], c["workload"]): c["usage"]["p95"]["cpu"] for c in in_one}
    assert (p95["known", "api"], p95["spike", "api"], p95["cron", "web"]) == (258, 200, 100)
