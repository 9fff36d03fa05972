import json
from pathlib import Path

import pytest

from tests.analysis.reserve.support import (
    COLUMNS,
    EXAMPLES,
    USUAL,
    derive,
    record_file,
    rows,
    samples_csv,
    usual_rows,
    values,
)
from tests.support.command import kuberoom, settings
from tests.support.objects import GI, MI, node, pod, pod_spec, save
from tests.support.paths import SAMPLES


def test_samples_give_the_reservation_and_what_it_leaves_of_a_node():
    run = derive(samples_csv(), "--platform", "mac", "--node", "cpu=6,memory=12Gi")

    assert (run.code, values(run, "mac")) == (0, USUAL)
    assert run.json["nodes"][0]["allocatable"] == {"cpu": 5900, "memory": 12 * GI - sum(USUAL[1:])}
    seen = run.json["platforms"]["mac"]["observed"][0]
    assert (seen["loadCpu"], seen["pullCpu"]) == (60, 1800)
    assert "node-type-assumed" in run.codes


def test_a_repeat_of_the_pull_and_impossible_samples_are_dropped_and_counted():
    table = usual_rows()
    table.insert(5, ("2026-03-01T10:01:01Z", "load", *table[4][2:]))
    table += [
        ("2026-03-01T11:00:00Z", "load", 100, 200, 9 * 10**9, 0),
        ("2026-03-01T11:00:15Z", "load", 9 * GI, 0, 5, 6),
        ("2026-03-01T11:00:30Z", "load", 9 * GI, "", 6, 5),
        ("2026-03-01T11:00:45Z", "load", 9 * GI, 0, 0, 0),
    ]

    run = derive(samples_csv(table=table), "--platform", "edge")

    assert values(run) == USUAL
    assert "1 repeated and 4 impossible" in run.finding("samples-dropped")["message"]


def test_a_spreadsheets_version_gives_the_same_result():
    table = usual_rows()
    table.insert(5, ("2026-03-01T10:01:01Z", "load", *table[4][2:]))
    lines = [
        ";".join([f"01.03.2026 {time[11:19]}", phase.title(), *(f"{n:,}" for n in numbers)])
        for time, phase, *numbers in reversed(table)
    ]
    header = COLUMNS.replace("_", " ").title().replace(",", ";")
    text = "\r\n".join(["Kubelet samples", "", header, *lines, ";;;;;"]).replace(",", ".")
    Path("edge.csv").write_text(text, encoding="utf-16")

    assert values(derive("edge.csv")) == USUAL


def test_each_platform_takes_the_maximum_over_its_own_records():
    more_cpu = rows("load", 15, 100, 101)
    files = [
        record_file("a.json", "edge"),
        record_file("b.json", "edge", more_cpu),
        record_file("c.json", "small", rows("load", 15, 128, 10), nodeType="machine"),
    ]

    run = derive(*files)

    assert values(run) == (200, 1120 * MI, GI, 256 * MI)
    assert values(run, "small") == (50, 160 * MI, 0, 256 * MI)


def test_a_platform_with_no_record_borrows_nothing():
    run = derive(record_file("a.json", "edge"), "--platform", "wsl2", "--write", "out.conf")

    assert (run.code, run.json["platforms"], run.json["unmeasured"]) == (3, {}, ["wsl2"])
    assert run.finding("platform-unmeasured")["subject"] == "wsl2"
    assert not Path("out.conf").exists()


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (rows("idle", 20, 500, 40), "no usable sample of the load phase"),
        (rows("idle", 20, 500, 40) + rows("load", 4, 500, 40, 20), "only 4 usable load samples"),
        (rows("load", 1, 500, 40) * 20, "19 repeated or impossible"),
    ],
)
def test_idle_only_or_too_few_samples_are_refused(table, words):
    derive(samples_csv(table=table)).assert_refused("samples.csv", words, "at least 5")


def test_an_interrupted_record_adds_its_memory_peak_but_not_its_cpu():
    short = record_file("short.json", "edge", rows("load", 2, 1024, 900), complete=False)

    run = derive(record_file("a.json", "edge"), short)

    assert values(run)[:2] == (100, 1280 * MI)
    assert {"record-incomplete", "few-samples"} <= set(run.codes)


@pytest.mark.parametrize(("kind", "charged"), [("container", GI), ("capped", 0), ("machine", 0)])
def test_the_vm_reserve_is_charged_only_to_uncapped_containers(kind, charged):
    recorded = derive(record_file("a.json", "edge", nodeType=kind))
    flagged = derive(samples_csv(), "--platform", "edge", "--node-type", kind)

    for run in (recorded, flagged):
        assert values(run)[2] == run.json["platforms"]["edge"]["vmReserve"] == charged
        assert "node-type-assumed" not in run.codes


def test_more_in_use_outside_the_nodes_than_the_vm_reserve_is_a_warning():
    assert derive(record_file("a.json", "edge", outsideBytes=GI)).codes == []
    run = derive(record_file("a.json", "edge", outsideBytes=1500 * MI), "--strict")

    assert (run.code, values(run)[2]) == (1, GI)
    assert "1500Mi" in run.finding("vm-reserve-exceeded")["message"]


def test_every_factor_is_a_setting():
    settings("""
        [reserve]
        memory_factor = 1.1
        memory_step = "8Mi"
        cpu_factor = 2
        cpu_step = "25m"
        eviction_percent = 10
        [topology]
        vm_reserve = "2Gi"
        [envelope]
        floor = { cpu = "1", memory = "7Gi" }
    """)

    # 1.1 x 880Mi is exactly 968Mi, which floats would round up a step.
    assert values(derive(samples_csv("edge.csv"))) == (125, 968 * MI, 2 * GI, GI)


def test_the_threshold_has_a_floor():
    settings("[reserve]\neviction_percent = 1")

    assert values(derive(samples_csv("edge.csv")))[3] == 100 * MI


def test_declared_values_are_marked_and_need_no_record():
    settings("""
        [reserve]
        system_reserved = { cpu = "250m", ephemeral-storage = "1Gi" }
        [reserve.platform.edge]
        records = ["*.csv"]
        [reserve.platform.server]
        kube_reserved = { cpu = "1", memory = "2Gi" }
        eviction_memory = "500Mi"
        [reserve.platform.wsl2]
    """)
    samples_csv()

    run = derive()

    assert (values(run), values(run, "server")) == (USUAL, (1000, 2 * GI, 0, 500 * MI))
    assert run.json["unmeasured"] == ["wsl2"]
    bases = {
        (v["field"], v["resource"]): v["basis"] for v in run.json["platforms"]["edge"]["values"]
    }
    assert (
        bases["systemReserved", "cpu"] == bases["systemReserved", "ephemeral-storage"] == "declared"
    )
    assert bases["kubeReserved", "cpu"] == "measured"


def test_listed_records_are_relative_to_the_settings_file():
    Path("ops").mkdir()
    record_file("ops/a.json", "edge")
    Path("ops/room.toml").write_text('[reserve]\nrecords = ["a.json"]')

    assert values(derive("--config", "ops/room.toml")) == USUAL


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[reserve]\nmemory_factor = 0.5", "between 1 and 100"),
        ("[reserve]\neviction_memory = 256", "add a unit"),
        ('[reserve]\nkube_reserved = { memory = "512m" }', "add a unit"),
        ("[topology]\nvm_reserve = 1", "add a unit"),
        ('[envelope]\nfloor = "memory=2"', "add a unit"),
        ("[reserve]\ncpu_factor = nan", "between 1 and 100"),
        ('[reserve]\nkube_reserved = { pods = "5" }', "pods cannot be reserved"),
        ('[reserve]\nrecords = ["gone.json"]', "no file matches 'gone.json'"),
        ("", "nothing to derive from"),
    ],
)
def test_bad_settings(text, words):
    settings(text)

    derive().assert_refused(words)


def test_900m_on_a_node_that_carries_3605m_needs_505m_freed():
    settings('[reserve]\nkube_reserved = { cpu = "900m", memory = "1Gi" }')
    pods = [
        pod("web", pod_spec("3605m"), node="full"),
        pod("done", pod_spec("3"), node="roomy", phase="Succeeded"),
        pod("api", pod_spec("3100m"), node="roomy"),
    ]
    cluster = save("cluster.json", node("full"), node("roomy"), *pods)

    run = derive("--cluster", cluster, "--write", "out.conf")

    assert run.code == 1
    assert [(n["name"], n["toFree"]["cpu"]) for n in run.json["nodes"]] == [
        ("full", 505),
        ("roomy", 0),
    ]
    assert "505m" in run.finding("reservation-unsafe")["remedy"]
    assert not Path("out.conf").exists()


def test_a_reservation_replaces_the_present_one_and_keeps_its_other_keys():
    settings('[reserve]\nkube_reserved = { cpu = "900m", memory = "1Gi" }')
    present = {"kubeReserved": {"cpu": "300m"}, "systemReserved": {"cpu": "200m"}}
    reserved = node("a", status={"allocatable": {"cpu": "3500m", "memory": "16Gi", "pods": "110"}})
    Path("dump").mkdir()
    save("dump/all.json", reserved, pod("web", pod_spec("1"), node="a"))
    Path("dump/configz-a.json").write_text(json.dumps({"kubeletconfig": present}))

    assert derive("--cluster", "dump").json["nodes"][0]["allocatable"]["cpu"] == 2900


@pytest.mark.parametrize(("requested", "code"), [("2600m", 0), ("2601m", 3), ("3101m", 1)])
def test_a_present_reservation_of_unknown_kind_may_stay(requested, code):
    """Of 4000m, ours takes 900m. The 500m withheld now goes only if it is kubeReserved too."""
    settings('[reserve]\nkube_reserved = { cpu = "900m", memory = "1Gi" }')
    reserved = node("a", status={"allocatable": {"cpu": "3500m", "memory": "16Gi", "pods": "110"}})

    run = derive("--cluster", save("all.json", reserved, pod("web", pod_spec(requested), node="a")))

    assert (run.code, "safety-unknown" in run.codes) == (code, code == 3)


def test_a_vm_with_no_cluster_is_not_silently_unused():
    run = derive(samples_csv(), "--vm", "cpu=8,memory=16Gi")

    assert (run.code, "--live" in run.err) == (2, True)


def test_safety_is_unknown_without_the_pods_and_fails_on_a_tiny_node():
    unknown = derive(samples_csv(), "--cluster", EXAMPLES / "node")
    tiny = derive(samples_csv(), "--node", "cpu=1,memory=2Gi")

    assert (unknown.code, unknown.json["nodes"][0]["requested"]["cpu"]) == (3, None)
    assert (tiny.code, tiny.codes[0]) == (1, "reservation-exceeds-node")


def test_the_frozen_record_of_version_1_is_still_read():
    record = SAMPLES / "record-v1.json"
    samples = json.loads(record.read_text())["nodes"][0]["samples"]
    peak = max(s["nodeWorkingSetBytes"] - s["podsWorkingSetBytes"] for s in samples)

    reserved = values(derive(record), "linux-amd64")[1]

    assert reserved % (32 * MI) == 0
    assert 0 <= reserved - 1.25 * peak < 32 * MI


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade kuberoom"),
        (lambda text: text[:900], "not valid JSON"),
        (lambda text: text.replace('"phase": "idle"', '"phase": "nap"'), "samples[0].phase"),
        (lambda text: '{"kind": "List"}', "not a record"),
        (lambda text: "", "not valid JSON"),
    ],
)
def test_damaged_records(damage, words):
    path = Path(record_file("a.json", "edge"))
    path.write_text(damage(path.read_text()))

    derive(path).assert_refused("a.json", words)


def test_a_bad_cell_names_its_line():
    table = usual_rows()
    table[2] = (table[2][0], "lunch", *table[2][2:])

    derive(samples_csv(table=table)).assert_refused("samples.csv:4", "'lunch'")


@pytest.mark.parametrize("style", ["table", "wide", "yaml", "csv", "markdown"])
def test_every_format_holds_the_value(style):
    run = kuberoom("reserve", "derive", samples_csv(), "-o", style, "--explain")

    assert "1120Mi" in run.out or str(1120 * MI) in run.out
