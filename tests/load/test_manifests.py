"""SOURCE in each form, with the real Helm and Kustomize."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from kuberoom.formats.decoding import convert
from kuberoom.formats.snapshot import encode_snapshot
from kuberoom.kube.build.listing import Listing, MissingList
from kuberoom.kube.schema import objects as schema
from tests.analysis.footprint.helpers import SHOP, SHOP_YAML, workloads
from tests.recorded import DUMPS
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI, deployment, pod_spec, save
from tests.support.programs import require

PROFILES = ("--profile", "ci/*-values.yaml")


@pytest.fixture
def chart():
    require("helm")
    return Path(shutil.copytree(SHOP, "chart"))


def steady_cpu(*arguments, stdin=b""):
    return kuberoom_json("footprint", *arguments, stdin=stdin).json["scenarios"]["steady"]["cpu"]


def test_the_example_rendering_is_the_charts():
    command = [require("helm"), "template", SHOP, "--namespace", "shop"]
    rendered = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert list(filter(None, rendered.splitlines())) == list(
        filter(None, SHOP_YAML.read_text().splitlines())
    )


def test_a_chart_as_a_folder_and_as_a_package_with_subchart_totals(chart):
    subprocess.run([require("helm"), "package", chart], capture_output=True, check=True)
    folder, package = (kuberoom_json("footprint", s).json for s in (chart, "shop-1.0.0.tgz"))
    assert folder == package
    assert folder["charts"] == {
        "shop": {"cpu": 2050, "memory": 3424 * MI, "pods": 7},
        "shop/cache": {"cpu": 100, "memory": 128 * MI, "pods": 1},
    }


def test_values_then_profile_then_set(chart):
    Path("a,b.yaml").write_text("database: {replicas: 5}\nservices: {worker: {replicas: 7}}")
    Path("p.yaml").write_text("database: {replicas: 2}\nservices: {api: {replicas: 9}}")
    flags = "-f", "a,b.yaml", "--profile", "p.yaml", "--set", "services.api.replicas=4"
    found = workloads(kuberoom_json("footprint", chart, *flags).json["profiles"]["p"])
    names = "Deployment/worker", "StatefulSet/database", "Deployment/api"
    assert [found[name]["replicas"] for name in names] == [7, 2, 4]


@pytest.mark.parametrize("pattern", ["ci/*-values.yaml", "chart/ci/*-values.yaml"])
def test_scenarios_are_the_maximum_of_the_profiles_resource_by_resource(chart, pattern):
    (chart / "ci/cpu-values.yaml").write_text("database: {resources: {requests: {cpu: 8}}}")
    result = kuberoom_json("footprint", chart, "--profile", pattern).json
    assert {name: p["scenarios"]["steady"]["cpu"] for name, p in result["profiles"].items()} == {
        "cpu-values": 2150 + 7500,
        "default-values": 2150,
        "ha-values": 3 * 250 + 3 * 350 + 2 * 300 + 3 * 500 + 150,
        "small-values": 250 + 350 + 300 + 500,
    }
    assert result["scenarios"]["steady"] == {"cpu": 9650, "memory": 7008 * MI, "pods": 13}


def test_profiles_in_folders_keep_apart(chart):
    for name in ("dev", "prod"):
        Path("envs", name).mkdir(parents=True)
        Path("envs", name, "values.yaml").write_text("{}")
    run = kuberoom_json("footprint", chart, "--profile", "envs/*/values.yaml")
    assert list(run.json["profiles"]) == ["dev/values", "prod/values"]
    both = "--profile", "envs/dev/values.yaml", "--profile", "envs/prod/values.yaml"
    kuberoom("footprint", chart, *both).assert_refused("would both be 'values'")


def test_a_glob_that_matches_nothing_fails_the_run(chart):
    run = kuberoom("footprint", chart, *PROFILES, "--profile", "ci/*.yml")
    run.assert_refused("no file matches 'ci/*.yml'")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("database: [", "`helm template` failed"),
        (
            "proxy: {resources: {requests: {memory: 64MB}}}",
            "initContainers[proxy].resources.requests.memory",
        ),
    ],
)
def test_one_bad_profile_fails_the_run_and_writes_nothing(chart, values, cause):
    (chart / "ci/bad-values.yaml").write_text(values)
    run = kuberoom("footprint", chart, *PROFILES, "--baseline", "b.toml", "--update")
    run.assert_refused("bad-values.yaml", cause)
    assert not Path("b.toml").exists()


def test_one_empty_render_fails_the_run():
    require("helm")
    Path("c/templates").mkdir(parents=True)
    Path("c/Chart.yaml").write_text("{apiVersion: v2, name: c, version: 1.0.0}")
    web = json.dumps(deployment("web", pod_spec("1")), indent=1)
    Path("c/templates/web.yaml").write_text(f"{{{{ if .Values.web }}}}\n{web}\n{{{{ end }}}}")
    Path("with.yaml").write_text("web: true")
    Path("without.yaml").write_text("web: false")
    assert steady_cpu("c", "--profile", "with.yaml") == 1000
    kuberoom("footprint", "c", "--profile", "with*.yaml").assert_refused(
        "without.yaml", "no Kubernetes objects"
    )
    kuberoom("footprint", "c").assert_refused("no Kubernetes objects")


def test_a_template_that_fails_and_a_missing_subchart_are_errors(chart):
    (chart / "templates/z.yaml").write_text('{{ required "set a licence" .Values.licence }}')
    kuberoom("footprint", chart).assert_refused("set a licence")
    (chart / "templates/z.yaml").unlink()
    shutil.rmtree(chart / "charts")
    kuberoom("footprint", chart).assert_refused("cache")


def stand_in_for_helm(monkeypatch, script):
    program = Path("bin/helm")
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent.absolute()), prepend=":")


def test_what_a_failed_render_printed_is_never_counted(monkeypatch):
    stand_in_for_helm(monkeypatch, f"cat '{SHOP_YAML}'; echo killed >&2; exit 1")
    kuberoom("footprint", SHOP).assert_refused("killed")


def test_profiles_are_rendered_at_the_same_time(monkeypatch):
    meet = (
        'touch "$$.up"; for i in $(seq 100); do [ $(ls *.up | wc -l) = 3 ] && break; sleep .1; done'
    )
    stand_in_for_helm(monkeypatch, f"{meet}; [ $i != 100 ] && cat '{SHOP_YAML}'")
    assert len(kuberoom_json("footprint", SHOP, *PROFILES).json["profiles"]) == 3


def test_a_missing_helm_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    kuberoom("footprint", SHOP).assert_refused("needs helm")


@pytest.mark.parametrize("flags", [PROFILES, ("--set", "a=b"), ("-f", SHOP / "values.yaml")])
def test_helm_flags_are_never_silently_ignored(flags):
    kuberoom("footprint", SHOP_YAML, *flags).assert_refused("a Helm chart among the sources")


@pytest.mark.parametrize("program", ["kustomize", "kubectl"])
def test_a_kustomize_overlay(monkeypatch, program):
    for folder in ("base", "prod", "bin"):
        Path(folder).mkdir()
    Path("bin", program).symlink_to(require(program))
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    Path("base/web.json").write_text(json.dumps(deployment("web", pod_spec("100m"), replicas=1)))
    Path("base/kustomization.yaml").write_text("resources: [web.json]")
    overlay = Path("prod/kustomization.yaml")
    overlay.write_text("resources: [../base]\nreplicas: [{name: web, count: 5}]")
    assert steady_cpu("prod") == 500
    assert steady_cpu(".") == 500
    overlay.write_text("resources: [../gone]")
    kuberoom("footprint", "prod").assert_refused("gone")


def test_standard_input_folders_and_repeats():
    assert steady_cpu("-", stdin=SHOP_YAML.read_bytes()) == 2150
    Path("all/more").mkdir(parents=True)
    Path("all/README.md").write_text("Not a manifest.")
    shutil.copy(SHOP_YAML, "all")
    save("all/more/web.json", deployment("web", pod_spec("1")))
    assert steady_cpu("all", SHOP_YAML) == 3150


@pytest.mark.parametrize("text", ["", "---\n# nothing\n---\n"])
def test_empty_input_is_not_zero(text):
    kuberoom("footprint", "-", stdin=text).assert_refused("standard input", "no Kubernetes objects")


@pytest.mark.parametrize("rest", [(SHOP, *PROFILES), ("--against", "-")])
def test_standard_input_cannot_be_read_twice(rest):
    run = kuberoom("footprint", "-", *rest, stdin=SHOP_YAML.read_bytes())
    run.assert_refused("cannot", "standard input")


def test_describe_text_is_not_a_release_of_nothing():
    kuberoom("footprint", DUMPS / "describe-nodes.txt").assert_refused("--cluster")


def test_a_partial_snapshot_is_a_lower_bound_and_no_source():
    unread = (MissingList("pods", "forbidden"),)
    web = convert(deployment("web", pod_spec("1"), namespace="a"), schema.Deployment)
    Path("s.json.gz").write_bytes(
        encode_snapshot(Listing([web], frozenset({"pods"}), missing=unread))
    )
    kuberoom("footprint", "s.json.gz").assert_refused("partial", "--cluster")
    run = kuberoom_json("footprint", "--cluster", "s.json.gz")
    assert (run.code, run.json["scenarios"]["steady"]["cpu"]) == (3, 1000)


def test_a_render_cut_short_is_refused():
    text = SHOP_YAML.read_text()
    cut = text[: text.index("      containers:")]
    kuberoom("footprint", "-", stdin=cut).assert_refused("cut short")


def test_an_old_chart_is_rendered_with_its_own_profiles(chart):
    shutil.copytree(chart, "old")
    (chart / "ci/small-values.yaml").write_text("{}")
    totals = kuberoom_json("footprint", chart, *PROFILES, "--against", "old").json["against"]
    assert {shift["profile"] for shift in totals["totals"]} == {"small-values"}


def test_a_new_profile_is_growth_and_a_removed_one_is_slack(chart):
    gate = "footprint", chart, *PROFILES, "--baseline", "b.toml"
    assert kuberoom(*gate, "--update").code == 0
    (chart / "ci/small-values.yaml").rename(chart / "ci/tiny-values.yaml")
    run = kuberoom_json(*gate)
    assert (run.code, run.finding("new-profile")["subject"]) == (1, "profile tiny-values")
    (chart / "ci/tiny-values.yaml").unlink()
    run = kuberoom_json(*gate)
    assert run.code == 0
    assert "small-values is gone" in run.finding("baseline-loose")["message"]
