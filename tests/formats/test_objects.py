"""Dumps and manifests as people really have them."""

import gzip
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.errors import InputError
from kuberoom.formats.describe import read_describe
from tests.formats.scenes import DESCRIBED
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI, api_object, deployment, node, pod, pod_spec, save

MANIFEST = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
spec:
  replicas: 2
  template:
    spec:
      initContainers:
      tolerations: null
      containers:
        - name: app
          resources:
            requests: &small
              cpu: 0.25
              memory: 64Mi
        - name: log
          resources:
            limits:
              <<: *small
              cpu: 50m
"""
AS_JSON = json.dumps(yaml.safe_load(MANIFEST))
SAVED = {
    "clean": MANIFEST.encode(),
    "CRLF": MANIFEST.replace("\n", "\r\n").encode(),
    "BOM": MANIFEST.encode("utf-8-sig"),
    "PowerShell's UTF-16": MANIFEST.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": MANIFEST.encode("utf-16-be"),
    "empty documents": f"---\n---\n# Source: none\n---\n{MANIFEST}---\n".encode(),
    "Helm's banner": f"Pulled: example.com/web:1\r\nDigest: sha256:ab\r\n---\n{MANIFEST}".encode(),
    "gzip": gzip.compress(MANIFEST.encode("utf-16")),
    "the same object twice": f"{MANIFEST}---\n{MANIFEST}".encode(),
    "concatenated JSON": (json.dumps(api_object("v1", "Service", "web")) + AS_JSON).encode(
        "utf-16"
    ),
    "JSON documents in a YAML stream": f"{AS_JSON}\n---\n{AS_JSON}\n".encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=list(SAVED))
@pytest.mark.parametrize("source", ["web.yaml", "-"])
def test_every_way_of_saving_gives_the_clean_result(content, source):
    Path("web.yaml").write_bytes(content)
    steady = kuberoom_json("footprint", source, stdin=content).json["scenarios"]["steady"]
    assert steady == {"cpu": 600, "memory": 256 * MI, "pods": 2}


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        (
            "64Mi",
            "512MB",
            ["web.yaml:1", "Deployment/default/web", "[app]", "requests.memory", "512Mi"],
        ),
        ("0.25", "-1", ["requests.cpu", "negative"]),
        ("0.25", "yes", ["requests.cpu", "not a quantity"]),
        ("0.25", '"{{ .Values.cpu }}"', ["requests.cpu", "not rendered"]),
        ("0.25", "{{ .Values.cpu }}", ["web.yaml:16", "not rendered"]),
        ("requests:", "request:", ["resources", "unknown field `request`"]),
        ("memory:", "mem:", ["requests.mem", "not a resource"]),
        ("replicas: 2", "replicas: -2", ["spec.replicas"]),
        ("replicas: 2", "replicas: 99999999999", ["spec.replicas"]),
        ("replicas: 2", "replicas: 2\n  replicas: 3", ["web.yaml:8", "twice"]),
        ("  labels:", "  labels: {version: 1}", ["labels.version", "quotes"]),
        ("      containers:", "      container:", ["did you mean `containers`?"]),
        ("kind: Deployment\n", "", ["no kind"]),
        ("  name: web\n", "", ["no metadata.name"]),
    ],
)
def test_what_is_wrong_is_named_and_never_counted(old, new, phrases):
    Path("web.yaml").write_text(MANIFEST.replace(old, new, 1))
    kuberoom("footprint", "web.yaml").assert_refused(*phrases)


def test_a_repeated_json_key_is_refused():
    text = AS_JSON.replace('"replicas": 2', '"replicas": 2, "replicas": 3')
    kuberoom("footprint", "-", stdin=text).assert_refused("'replicas' appears twice")


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.json", json.dumps({"kind": "List", "items": [node("n")]})[:-40]),
        ("c.yaml", yaml.safe_dump({"apiVersion": "v1", "items": [node("n")]})),
        (
            "c.json",
            json.dumps({"kind": "List", "metadata": {"continue": "x"}, "items": [node("n")]}),
        ),
        ("c.json", json.dumps({"kind": "Status", "status": "Failure", "message": "forbidden"})),
        ("c.json", ""),
    ],
    ids=["cut JSON", "cut YAML", "one page", "an error reply", "a command that failed"],
)
def test_a_partial_dump_is_refused(name, text, in_folder):
    save("whole.json", node("other"))
    Path(name).write_text(text)
    kuberoom("nodes", "--cluster", "." if in_folder else name).assert_refused(name)


def test_a_folder_may_hold_other_files_and_repeat_objects():
    old = pod("a", pod_spec("1"), node="n", resourceVersion="99")
    new = pod("a", pod_spec("2"), node="n", resourceVersion="100")
    save("1.json", node("n"), new)
    save("2.json", node("n"), old)
    Path("notes.txt").write_text("Name: not a node")
    Path("values.yaml").write_text("replicas: 3")
    Path("metrics.json").write_text('{"status": "success", "data": []}')
    Path("photo.png").write_bytes(b"\xff\xfe\x00\xd8")
    (found,) = kuberoom_json("nodes", "--cluster", ".").json["nodes"]
    assert found["requested"]["cpu"] == 2000


def test_real_nodes_without_their_pods_have_an_unknown_load():
    real = node("n", status={"nodeInfo": {"kubeletVersion": "v1.34.3"}})
    result = kuberoom_json("nodes", "--cluster", save("c.json", real))
    assert result.json["nodes"][0]["free"] == {"cpu": None, "memory": None, "pods": None}
    chart = save("a.json", deployment("a", pod_spec("1", "1Gi")))
    assert "pods-not-listed" in kuberoom_json("fit", chart, "--cluster", "c.json").codes


def test_describe_text():
    result = kuberoom_json("nodes", "--cluster", "-", "-l", "pool=gpu", stdin=DESCRIBED)
    (found,) = result.json["nodes"]
    assert found["free"] == {"cpu": 2800, "memory": 6144 * MI, "pods": 108, "nvidia.com/gpu": 1}
    assert (found["approximate"], found["cordoned"], found["ready"]) == (True, True, False)
    assert "dedicated=gpu:NoSchedule" in found["taints"]


def test_pod_objects_win_over_describe_text_in_the_namespaces_that_they_cover():
    Path("nodes.txt").write_text(DESCRIBED)
    save("pods.json", pod("train-2", pod_spec("1500m"), node="gpu-1", namespace="ml"))
    assert kuberoom_json("nodes", "--cluster", ".").json["nodes"][0]["requested"]["cpu"] == 1600


def test_describe_text_that_is_cut_short_is_refused():
    cut = DESCRIBED.partition("  kube-system")[0]
    kuberoom("nodes", "--cluster", "-", stdin=cut).assert_refused("Node/gpu-1", "truncated")


@given(st.integers(0, len(DESCRIBED)), st.integers(0, 60), st.text(" :\n(%)-aN", max_size=4))
def test_damaged_describe_text_is_refused_or_read(start, length, filler):
    try:
        batches = list(read_describe(DESCRIBED[:start] + filler + DESCRIBED[start + length :], "d"))
    except InputError as error:
        assert str(error).startswith("d:")  # noqa: PT017
    else:
        assert all("cpu" in item.requested for batch in batches for item in batch.objects)


@pytest.mark.parametrize("size", ["16", "16384", "512m"])
def test_a_machines_memory_without_its_unit_is_refused(size):
    kuberoom("nodes", "--node", f"cpu=4,memory={size}").assert_refused("--node: memory", "a unit")
