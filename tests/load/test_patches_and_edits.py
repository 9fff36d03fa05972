"""Patches, through the real Kustomize, and edits in place."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.command import kuberoom_json
from tests.support.objects import autoscaler, cron_job, deployment, pod, pod_spec, save, sidecar
from tests.support.programs import require
from tests.support.usage import usage_csv

HEAD = """\
# Café orders
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  template:
    spec:
      containers:
"""
METRICS = [
    {"type": "Pods", "pods": {"metric": {"name": "rps"}, "target": {"averageValue": "9"}}},
    {
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 20}},
    },
]


def manifest(containers):
    return HEAD + "".join(f"      {line}\n" for line in containers.strip("\n").split("\n"))


def run(*flags, series=("api/app",)):
    usage = usage_csv(dict.fromkeys(series, (250, 200)))
    return kuberoom_json("rightsize", "--usage", usage, "--policy", "krr", *flags)


EDITS = {
    "quotes, comments and limits stay": (
        """
- name: app
  resources:
    limits: {cpu: 2}
    requests:
      cpu: "1"   # a guess
      memory: 1Gi
""",
        """
- name: app
  resources:
    limits: {cpu: 2}
    requests:
      cpu: "250m"   # a guess
      memory: 230Mi
""",
    ),
    "no resources": (
        "- name: app\n  image: a  # pinned\n  args:\n  - x",
        """
- name: app
  image: a  # pinned
  resources:
    requests:
      cpu: 250m
      memory: 230Mi
  args:
  - x
""",
    ),
    "empty resources": (
        "- name: app\n  resources: {}  # none",
        "- name: app\n  resources:  # none\n    requests:\n      cpu: 250m\n      memory: 230Mi",
    ),
    "null requests": (
        "- name: app\n  resources:\n    requests:\n  image: a",
        "- name: app\n  resources:\n    requests:\n      cpu: 250m\n      memory: 230Mi\n"
        "  image: a",
    ),
    "only limits": (
        "- name: app\n  resources:\n    limits:\n      cpu: 1",
        """
- name: app
  resources:
    requests:
      cpu: 250m
      memory: 230Mi
    limits:
      cpu: 1
""",
    ),
    "flow style": (
        "- {name: app, resources: {requests: {memory: 1Gi}}}",
        "- {name: app, resources: {requests: {cpu: 250m, memory: 230Mi}}}",
    ),
    "an alias is written out": (
        "- name: b\n  resources: &r {requests: {cpu: 1}}\n- name: app\n  resources: *r",
        """
- name: b
  resources: &r {requests: {cpu: 1}}
- name: app
  resources:
    requests:
      cpu: 250m
      memory: 230Mi
""",
    ),
    "a merge key is overridden": (
        "- &b\n  name: b\n  resources: {limits: {cpu: 1}}\n- <<: *b\n  name: app",
        """
- &b
  name: b
  resources: {limits: {cpu: 1}}
- <<: *b
  name: app
  resources:
    limits:
      cpu: 1
    requests:
      cpu: 250m
      memory: 230Mi
""",
    ),
}


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=list(EDITS))
def test_write_changes_only_the_values(before, after, encoding, newline):
    def saved(containers):
        other = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c"
        text = f"---\n---\n{manifest(containers)}---\n{other}"
        return text.replace("\n", newline).encode(encoding)

    file = Path("api.yaml")
    file.write_bytes(saved(before))

    assert run("api.yaml", "--write").json["written"] == ["api.yaml"]
    assert file.read_bytes() == saved(after)
    assert run("api.yaml", "--write").json["written"] == []


@pytest.mark.parametrize("indent", [None, 2])
def test_json_stays_json_and_the_autoscaler_moves_with_the_request(indent):
    def objects(spec, target):
        metrics = json.loads(json.dumps(METRICS).replace("20", str(target)))
        items = [deployment("api", spec), autoscaler("api", 1, 5, metrics=metrics)]
        return {"apiVersion": "v1", "kind": "List", "items": items}

    Path("all.json").write_text(json.dumps(objects(pod_spec("1"), 20), indent=indent))

    run("all.json", "--write")

    assert json.loads(Path("all.json").read_text()) == objects(pod_spec("250m", "230Mi"), 80)


def test_a_workload_is_not_edited_without_its_autoscaler():
    api = deployment("api", pod_spec("1"))
    cluster = save("cluster.json", api, autoscaler("api", 1, 5, metrics=METRICS))

    result = run(save("api.json", api), "--cluster", cluster, "--write")

    assert "HorizontalPodAutoscaler/default/api" in result.finding("not-written")["message"]
    assert result.json["written"] == []


def test_a_change_that_has_no_patch_is_reported_as_not_written():
    file = save("api.json", deployment("api", pod_spec("1")), autoscaler("api", 1, 5))

    assert "default that is not written" in run(file, "--write").finding("not-written")["message"]


def test_a_static_pod_gets_no_patch():
    mirror = pod("api", pod_spec("1"), annotations={"kubernetes.io/config.mirror": "1f"})

    result = run("--cluster", save("cluster.json", mirror))

    assert "static pod" in result.finding("no-patch")["message"]
    assert result.json["patches"] == []


def test_the_longest_names_each_get_a_patch_file():
    names = ["a" * 252 + last for last in "12"]
    file = save("all.json", *(deployment(name, pod_spec("1", "1Gi")) for name in names))

    assert run(file, "--patches", "sizes", series=names).code == 0

    patches = (yaml.safe_load(path.read_text()) for path in Path("sizes").glob("default_*"))
    assert sorted(patch["metadata"]["name"] for patch in patches) == names


def test_nothing_is_written_when_an_anchor_would_spread_the_change():
    shared = manifest(
        "- name: app\n  resources: &r {requests: {cpu: 1}}\n- {name: b, resources: *r}"
    )
    Path("deploy").mkdir()
    Path("deploy/api.yaml").write_text(shared)
    other = Path(save("deploy/a.json", deployment("web", pod_spec("1"))))
    before = other.read_text()

    result = run("deploy", "--write", "--patches", "out", series=("api/app", "web"))

    result.assert_refused("deploy/api.yaml:2", "anchor")
    assert (Path("deploy/api.yaml").read_text(), other.read_text()) == (shared, before)
    assert not Path("out").exists()


def test_a_proposal_that_does_not_fit_is_not_written():
    file = save("api.json", deployment("api", pod_spec("10m")))

    result = run(file, "--write", "--node", "cpu=200m,memory=1Gi")

    assert (result.code, result.json["written"]) == (1, [])


def test_only_plain_manifests_are_edited_and_no_kustomization_is_overwritten():
    Path("base").mkdir()
    Path("base/kustomization.yaml").write_text("resources: [api.json]\n")
    save("base/api.json", deployment("api", pod_spec("1")))

    run("--write").assert_refused("--write needs the manifests")
    run("base", "--write").assert_refused("base", "--patches")
    run("--patches", "base").assert_refused("kustomization of its own")


def test_kustomize_applies_the_patches_and_the_rollback_undoes_them():
    def build(*components):
        index = {"resources": ["all.json"], "components": list(components)}
        Path("kustomization.yaml").write_text(json.dumps(index))
        built = subprocess.check_output([require("kustomize"), "build", "."])
        return {item["kind"]: item["spec"] for item in yaml.safe_load_all(built)}

    spec = pod_spec("1", "1Gi", initContainers=[sidecar("1")])
    file = save(
        "all.json",
        deployment("api", spec, namespace="shop"),
        autoscaler("api", 1, 5, metrics=METRICS, namespace="shop"),
        cron_job("report", pod_spec("2"), "@daily"),
    )

    run(file, "--patches", "sizes", series=("api/app", "api/sidecar", "report"))

    sized = build("sizes")
    expected = pod_spec("250m", "230Mi", initContainers=[sidecar("250m", "230Mi")])
    assert sized["Deployment"]["template"]["spec"] == expected
    first, second = sized["HorizontalPodAutoscaler"]["metrics"]
    assert (first, second["resource"]["target"]["averageUtilization"]) == (METRICS[0], 80)
    job = sized["CronJob"]["jobTemplate"]["spec"]["template"]["spec"]
    assert job["containers"] == pod_spec("250m", "230Mi")["containers"]
    assert build("sizes", "sizes/rollback") == build()
