"""Replaying a review, what its evidence holds, and comparing two."""

import gzip
import json
import runpy
import shutil
import sys
import tomllib
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import yaml

import kuberoom as library
from kuberoom.formats.review.evidence import without_comments
from tests.review.scenes import EXAMPLE, at_stake, contents, report_in, review, running, steady_use
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import GI, MI, container, node
from tests.support.paths import SAMPLES
from tests.support.prometheus import CPU, MEMORY, History, running_prometheus

FROZEN = SAMPLES / "review-v1"


def replay(folder, *flags):
    return kuberoom_json("review", "--cluster", folder, "--output-dir", "again", *flags)


def test_a_replay_needs_none_of_the_first_inputs_or_flags():
    nodes = [node(name, status={"nodeInfo": {"bootID": "one"}}) for name in "ba"]
    objects = [*nodes, *running("web", "1", "1Gi", "ba", namespace="shop")]
    objects += running("other", "1", "1Gi", "a", namespace="other")
    review(objects, into="earlier")
    flags = ["-n", "shop", "--policy", "vpa", "--vm", "cpu=6,memory=24Gi", "--compare", "earlier"]
    flags += ["-l", "kubernetes.io/os=linux", "--window", "2d", *steady_use(web=(100, 512))]
    first = review(objects[::-1], *flags, settings='[review]\ntitle = "Ours"')
    for name in ("cluster.json", "usage.csv", "earlier/report.json"):
        Path(name).unlink()
    Path("kuberoom.toml").write_text('[review]\ntitle = "Not ours"')

    again = replay("out")

    assert (again.code, again.out) == (first.code, first.out)
    assert contents("again") == contents("out")
    assert first.json == report_in("out")
    assert (first.json["title"], first.json["method"]["policy"]) == ("Ours", "vpa")
    assert [row["name"] for row in first.json["workloads"]] == ["web"]
    assert replay("out", "--config", "kuberoom.toml").json["title"] == "Not ours"


@pytest.mark.parametrize("part", ["copy", "copy/evidence", "copy/evidence/snapshot.json.gz", "own"])
def test_any_part_that_holds_the_snapshot_brings_the_settings_with_it(part):
    first = review([node("a")], settings='[[budget.item]]\nname = "builds"\ncpu = "9"')
    Path("kuberoom.toml").unlink()
    shutil.copytree("out", "copy")
    shutil.copytree("out/evidence", "own")

    assert (first.code, replay(part).code) == (1, 1)
    assert contents("again") == contents("out")


def test_a_replay_into_its_own_folder_cannot_lose_part_of_the_snapshot():
    review([node(name, labels={"pool": name}) for name in "ab"])
    written = contents("out")
    in_place = ("review", "--cluster", "out", "--output-dir", "out")

    kuberoom(*in_place, "-l", "pool=a").assert_refused("would be replaced")
    assert kuberoom(*in_place).code == 0
    assert contents("out") == written


def test_prometheus_is_recorded_exactly_and_without_credentials():
    history = History(days=1)
    history.container("default", "web-0", 0.2, 300 * MI, throttled=0.5)
    for cgroup, cpu, memory in (("/", 0.5, 2 * GI), ("/kubepods.slice", 0.3, GI)):
        history.counter(CPU, {"node": "a", "id": cgroup}, cpu)
        history.gauge(MEMORY, {"node": "a", "id": cgroup}, memory)
    app = container("100m", "1Gi", limits={"cpu": "400m"}, env=[{"name": "A", "value": "hunter1"}])
    objects = [node("a"), *running("web", 0, 0, "a", spec={"containers": [app]})]

    with running_prometheus(history.backfill("prometheus")) as url:
        secret_url = url.replace("//", "//me:hunter2@") + "?key=hunter3"
        flags = ["--prometheus-url", secret_url, "--prometheus-header", "X-Key: hunter4"]
        run = review(objects, *flags, "--window", "1d", settings="# The password is hunter5.")
        queries = json.loads(gzip.decompress(Path("out/evidence/queries.json.gz").read_bytes()))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        ranged = [query for query in queries["queries"] if query["path"].endswith("range")]
        for query in ranged:
            form = urllib.parse.urlencode(dict(query["parameters"]))
            assert json.load(direct.open(f"{url}{query['path']}?{form}")) == query["reply"]

    assert any(query["reply"]["data"]["result"] for query in ranged)
    assert run.json["sources"]["usage"] == url
    assert at_stake(run, "cpu-throttled") == {"Deployment/default/web/app": (200, 0)}
    assert at_stake(run, "nothing-reserved") == {"pool default": (200, 1024)}
    # 1.5 x 200m and 1.25 x 1Gi.
    assert run.json["waves"][-1]["reservations"][0]["each"] == {"cpu": 300, "memory": 1280 * MI}
    for name, content in contents("out").items():
        assert b"hunter" not in (gzip.decompress(content) if name.endswith(".gz") else content)
    assert replay("out").out == run.out
    assert contents("again") == contents("out")


def test_only_comments_are_dropped_from_the_settings():
    text = (
        'a = "# \\" #1" # secret\n'
        "b = '#2\\' # it's secret\r\n"
        '# "secret\n'
        'c = """\n#3 ""\\""" #4"""" # secret\n'
        "d = ['''#5'''', # secret\n'''\n#6''']\n"
    )

    assert tomllib.loads(without_comments(text)) == tomllib.loads(text)
    assert "secret" not in without_comments(text)


def test_a_comparison_shows_what_was_applied_and_what_is_new():
    use = steady_use(web=(200, 512), api=(100, 256))
    same = [node("a"), *running("api", "500m", "256Mi", "a")]
    review([*same, *running("web", "1", "512Mi", "a")], *use, into="earlier")
    now = [*same, *running("web", "200m", "512Mi", "aa"), *running("new", None, "1Gi", "a")]

    comparison = review(now, *use, "--compare", "earlier").json["comparison"]

    assert (comparison["applied"], comparison["caveats"]) == (["Deployment/default/web"], [])
    assert comparison["goneFindings"] == [
        {"code": "over-requested", "subject": "Deployment/default/web"}
    ]
    assert comparison["newFindings"] == [
        {"code": "no-requests", "subject": "Deployment/default/new"}
    ]
    cpu = {
        shift["name"]: (shift["earlier"] and shift["earlier"]["cpu"], shift["now"]["cpu"])
        for shift in comparison["figures"] + comparison["workloads"]
    }
    assert cpu["requested at rest"] == (1500, 900)
    assert cpu["room, serialized"] == (4000 - 1500 - 1000, 4000 - 900 - 500)
    assert (cpu["Deployment/default/web"], cpu["Deployment/default/new"]) == (
        (1000, 400),
        (None, 0),
    )


@pytest.mark.parametrize("measured", [None, "other"])
def test_a_finding_is_neither_gone_nor_new_for_want_of_a_measurement(measured):
    objects = [node("a"), *running("web", "1", "512Mi", "a")]
    review(objects, *steady_use(web=(200, 512)), into="seen")
    use = steady_use(**{measured: (1, 1)}) if measured else []

    assert review(objects, *use, "--compare", "seen").json["comparison"]["goneFindings"] == []
    assert replay("seen", "--compare", "out").json["comparison"]["newFindings"] == []


def test_a_folder_of_the_first_format_is_still_replayed_in_place():
    shutil.copytree(FROZEN, "old")
    expected = replay(FROZEN)

    run = kuberoom_json("review", "--cluster", "old", "--output-dir", "old")

    assert (run.code, run.json["budget"]) == (expected.code, expected.json["budget"])


def test_a_folder_of_the_first_format_is_still_compared_and_replayed():
    run = replay(FROZEN, "--compare", FROZEN / "report.json")

    assert run.json["target"]["namespace"] == "shop"
    comparison = run.json["comparison"]
    assert (comparison["conclusion"], comparison["workloads"]) == ("holds", [])
    assert comparison["figures"][1]["earlier"] == {"cpu": 1000, "memory": GI}
    caveats = review([node("a")], "--compare", FROZEN).json["comparison"]["caveats"]
    assert "The namespace differs: it was shop, and is now all." in caveats


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade kuberoom"),
        (lambda text: text[:500], "truncated"),
        (lambda text: text.replace('"holds"', "7"), "budget.conclusion"),
    ],
)
def test_a_newer_or_damaged_report_is_refused(damage, message):
    Path("old.json").write_text(damage((FROZEN / "report.json").read_text()))

    replay(FROZEN, "--compare", "old.json").assert_refused("old.json", message)


def test_the_example_is_what_its_generator_makes_and_says_so(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["generate.py", "made.gz"])
    runpy.run_path(str(EXAMPLE / "generate.py"))
    files = (Path("made.gz"), EXAMPLE / "evidence" / "snapshot.json.gz")
    made, bundled = (json.loads(gzip.decompress(file.read_bytes())) for file in files)

    report = library.write_review("out", library.Cluster(paths=[EXAMPLE]))

    assert made == bundled, "run examples/review/generate.py"
    assert isinstance(report, library.ReviewReport)
    assert library.report_data(report) == report_in("out")
    assert {wave.verdict for wave in report.waves} == {"pass"}
    # No replica went missing from one wave to the next.
    assert report.waves[-1].checks["steady"].summary == "no pod is waiting for a node"
    assert len({f.code for f in report.findings if f.topic == "capacity"}) == 9
    for name in ("html", "md", "json"):
        assert "Synthetic example" in Path(f"out/report.{name}").read_text()


def test_formats_and_exit_codes_are_those_of_other_commands():
    objects = [node("a"), *running("web", "1", "1Gi", "aa", namespace="shop")]
    review(objects, *steady_use(web=(100, 512)), into="first")

    def run(*flags):
        return kuberoom("review", "--cluster", "first", "--output-dir", "out", *flags)

    table, written = run(), contents("out")
    assert (table.code, table.out[:4]) == (0, "PASS")
    assert max(map(len, table.out.splitlines())) <= 80
    assert yaml.safe_load(run("-o", "yaml").out) == report_in("out")
    assert run("-o", "csv").out.startswith("topic,code,severity,subject,owner,share")
    strict = run("--strict", "--explain", "-o", "markdown")
    assert (strict.code, strict.out[:8]) == (1, "**FAIL**")
    assert "2 pods of Deployment/shop/web" in strict.out
    assert contents("out") == written
    Path("empty.toml").touch()
    assert replay("first", "--config", "empty.toml").code == 3
