"""From advice to Helm values, and through the real Helm to the proposed requests."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.command import kuberoom_json
from tests.support.paths import ROOT
from tests.support.programs import require
from tests.support.usage import usage_csv

SHOP = ROOT / "examples/shop"


def run(series, *flags):
    """`krr` asks for the CPU that is used, and 1.15 times the memory."""
    return kuberoom_json("rightsize", "--usage", usage_csv(series), "--policy", "krr", *flags)


def requests(name):
    text = subprocess.check_output([require("helm"), "template", SHOP, "-f", "sizes.yaml"])
    (item,) = (one for one in yaml.safe_load_all(text) if one["metadata"]["name"] == name)
    return item["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]


def test_a_chart_renders_the_proposal_week_after_week():
    series = {"api/api": (120, 200), "api/proxy": (20, 100), "cache": (40, 100)}

    first = run(series, SHOP, "--write-values", "sizes.yaml")

    assert requests("api") == {"cpu": "120m", "memory": "230Mi"}
    assert requests("cache") == {"cpu": "40m", "memory": "115Mi"}
    assert "proxy.resources.requests.cpu also sets" in str(first.json["findings"])
    assert "proxy" not in Path("sizes.yaml").read_text()

    run({"api/api": (150, 200)}, SHOP, "--write-values", "sizes.yaml")

    assert requests("api") == {"cpu": "150m", "memory": "230Mi"}
    assert requests("cache") == {"cpu": "40m", "memory": "115Mi"}


def repository(name):
    shutil.copytree(ROOT / "tests/cases/repositories" / name / "repo", "repo")


def test_a_helm_release_is_edited_unless_another_overlay_shares_it():
    repository("flux")
    file = Path("repo/apps/base/release.yaml")
    before, other = file.read_text(), Path("repo/apps/kustomization.yaml")
    other.write_text("resources: [base]")

    refused = run({"web": (120, 200)}, "repo/clusters/prod", "--write")
    assert "cpu=120m" in refused.finding("not-written")["remedy"]
    assert file.read_text() == before

    other.unlink()
    run({"web": (120, 200)}, "repo/clusters/prod", "--write")
    assert file.read_text() == before.replace("{cpu: 250m}", "{memory: 230Mi, cpu: 120m}")


def test_an_application_keeps_its_parameters_and_its_values_as_text():
    repository("argo-cd")
    file = Path("repo/apps/all.yaml")
    before = file.read_text().replace(
        "valuesObject: {memory: 512Mi}", "values: |\n        memory: 512Mi"
    )
    file.write_text(before)

    run(
        {"web": (120, 200)},
        "repo/apps",
        "--repo",
        "https://git.example.test/fleet.git=repo",
        "--write",
    )

    assert file.read_text() == before.replace("250m", "120m").replace("512Mi", "230Mi")


TEMPLATE = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
      - name: app
        image: a
        resources: %s
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  maxReplicas: 3
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: %s}}
"""
PRESET = '{requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "2"}}'
REQUESTS = {"cpu": "250m", "memory": "230Mi"}
CHARTS = {
    "an unstated key turns off a preset, and the target moves": (
        "{{ with .Values.resources }}{{ toJson . }}{{ else }}" + PRESET + "{{ end }}",
        "{{ .Values.goal }}",
        "goal: 20",
        {"resources": {"requests": REQUESTS, "limits": {"cpu": "2"}}, "goal": 80},
    ),
    "the template adds the unit, and a fixed target holds CPU back": (
        "{requests: {cpu: {{ .Values.cpu }}, memory: {{ .Values.mem }}Mi}}",
        "20",
        "{cpu: 1, mem: 1024}",
        {"mem": 230},
    ),
    "a list is copied whole": (
        "{{ toJson (first .Values.apps).resources }}",
        "20",
        "apps: [{name: a, resources: {requests: {cpu: 250m, memory: 1Gi}}}, {name: b}]",
        {"apps": [{"name": "a", "resources": {"requests": REQUESTS}}, {"name": "b"}]},
    ),
    "a limit would follow the request": (
        "{requests: {cpu: 250m, memory: {{ .Values.mem }}Mi},"
        " limits: {memory: {{ mul 2 .Values.mem }}Mi}}",
        "20",
        "mem: 1024",
        None,
    ),
}


@pytest.mark.parametrize(
    ("resources", "target", "defaults", "expected"), CHARTS.values(), ids=list(CHARTS)
)
def test_only_what_renders_right_is_written(resources, target, defaults, expected):
    Path("chart/templates").mkdir(parents=True)
    Path("chart/Chart.yaml").write_text("{apiVersion: v2, name: a, version: 1.0.0}")
    Path("chart/values.yaml").write_text(defaults)
    Path("chart/templates/all.yaml").write_text(TEMPLATE % (resources, target))
    file = Path("sizes.yaml")

    result = run({"api": (250, 200)}, "chart", "--write-values", file)

    assert (yaml.safe_load(file.read_text()) if file.exists() else None) == expected
    assert ("no-value" in result.codes) == ("Mi}" in resources)


def test_a_file_of_the_user_is_edited_only_if_helm_is_given_it():
    file = Path("prod.yaml")
    file.write_text(before := "cache:\n  resources:\n    requests:\n      cpu: 90m  # a guess\n")
    flags = {"cache": (40, 100)}, SHOP, "--write-values", file

    run(*flags).assert_refused("give it with --values too")
    run(*flags, "-f", file)

    assert file.read_text() == before.replace("90m", "40m") + "      memory: 115Mi\n"


def test_a_helm_release_is_edited_in_its_overlay_and_not_if_a_patch_would_undo_that():
    repository("flux")
    index, file = Path("repo/apps/prod/kustomization.yaml"), Path("repo/apps/prod/web.yaml")
    before = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n"
    before += "metadata: {name: web, namespace: shop}\n"
    file.write_text(before)
    patches = index.read_text() + "- path: web.yaml\n"
    undo = "- target: {kind: HelmRelease}\n  patch: '- {op: add, path: /spec/values/cpu, value: 1}'"
    index.write_text(patches + undo)

    refused = run({"web": (120, 200)}, "repo/clusters/prod", "--write")
    assert "would differ from the proposal" in refused.finding("not-written")["message"]
    assert refused.json["written"] == []

    index.write_text(patches)
    assert run({"web": (120, 200)}, "repo/clusters/prod", "--write").json["written"] == [str(file)]
    assert yaml.safe_load(file.read_text())["spec"] == {
        "values": {"cpu": "120m", "memory": "230Mi"}
    }


def test_one_of_several_sources_is_edited_though_another_app_fails_to_render():
    repository("argo-cd")
    url, file = "https://git.example.test/fleet.git", Path("repo/apps/all.yaml")
    app, broken = yaml.safe_load_all(file.read_text())
    broken["spec"]["source"]["path"] = "gone"
    del app["spec"]["source"]
    app["spec"]["sources"] = [{"repoURL": url, "ref": "v"}, {"repoURL": url, "path": "charts/web"}]
    file.write_text(yaml.safe_dump_all([app, broken]))

    result = run({"web": (120, 200)}, file, "--repo", f"{url}=repo", "--write")

    assert result.codes.count("uncounted-pods") == 1
    app["spec"]["sources"][1]["helm"] = {"valuesObject": {"cpu": "120m", "memory": "230Mi"}}
    assert list(yaml.safe_load_all(file.read_text())) == [app, broken]
