"""Each file of a folder is read, refused or counted."""

import json
import os
from pathlib import Path

import pytest
import yaml

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, node, pod, pod_spec, quota, save

FORBIDDEN = 'Error from server (Forbidden): pods is forbidden: User "a" cannot list "pods"\n'
BIG = deployment("big", pod_spec("3", "1Gi"))
BIG_POD = pod("big", pod_spec("3", "1Gi"), node="n1")
BOTH = pytest.mark.parametrize("command", [("footprint", "in"), ("nodes", "--cluster", "in")])


@pytest.fixture(autouse=True)
def _good_file(_isolated):
    Path("in").mkdir()
    roomy = node("n1", resources={"pods": "2000"})
    save("in/good.json", roomy, pod("small", pod_spec("100m", "1Gi"), node="n1"))


def write(name, content):
    path = Path("in", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def requested_cpu():
    return kuberoom_json("nodes", "--cluster", "in").json["total"]["requested"]["cpu"]


def without_kind(item):
    return {key: value for key, value in item.items() if key not in {"kind", "apiVersion"}}


DAMAGED = {
    "nothing": ("", "empty"),
    "a refusal": (FORBIDDEN, "Forbidden"),
    "a refusal from PowerShell": (FORBIDDEN.encode("utf-16"), "Forbidden"),
    "a refusal after the objects": (yaml.safe_dump(BIG) + FORBIDDEN, "Forbidden"),
    "a refusal after the JSON": (f"{json.dumps(BIG)}\n{FORBIDDEN}", "Forbidden"),
    "no login": ("error: You must be logged in to the server (Unauthorized)\n", "logged in"),
    "no server": ("The connection to the server localhost:8080 was refused\n", "refused"),
    "no program": ("bash: kubectl: command not found\n", "command not found"),
    "any other line": ("Killed\n", "plain text"),
    "a failed download": ("404: Not Found", "404"),
    "NULs": (bytes(4096), "NUL bytes"),
    "Git LFS": ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "Git LFS"),
    "capitals": (yaml.safe_dump(BIG).replace("kind", "Kind"), "write kind"),
    "capitals in JSON": (json.dumps(BIG).replace("spec", "Spec", 1), "write spec"),
    "capitals in a list": (json.dumps([BIG]).replace("kind", "KIND"), "write kind"),
}


@BOTH
@pytest.mark.parametrize("name", ["big.json", "big.yaml"])
@pytest.mark.parametrize(("content", "cause"), DAMAGED.values(), ids=list(DAMAGED))
def test_a_damaged_file_is_named(command, name, content, cause):
    write(name, content)
    kuberoom(*command).assert_refused(name, cause)


@pytest.mark.parametrize("name", ["pods-2026.12.25", "pods.log", "pods.json.1", "pods.json.bak"])
@pytest.mark.parametrize("text", [json.dumps, lambda dump: f"# Friday\n---\n{yaml.dump(dump)}"])
def test_a_dump_is_read_under_any_name(name, text):
    write(name, text({"apiVersion": "v1", "kind": "List", "items": [BIG_POD]}))
    assert requested_cpu() == 3100


def test_a_backup_does_not_override_its_original():
    save("in/good.json.orig", pod("small", pod_spec("2"), node="n1"))
    assert requested_cpu() == 100


def test_a_linked_folder_in_a_dump_is_read():
    Path("elsewhere").mkdir()
    save("elsewhere/pods.json", BIG_POD)
    Path("in/pods").symlink_to("../elsewhere")
    assert requested_cpu() == 3100


@BOTH
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("main.jsonnet", "import 'app.libsonnet'"),
        ("web.yaml.j2", "kind: Pod\nspec:\n  containers: {{ containers }}"),
        ("main.tf", 'resource "helm_release" "web" {}'),
        ("patch.yaml", yaml.safe_dump(without_kind(BIG))),
        ("pods-2026.12.25", FORBIDDEN),
        ("pods-errors.json", '{"shop": "pods is forbidden"}'),
    ],
)
def test_what_probably_stands_for_pods_makes_the_verdict_unknown(command, name, content):
    write(name, content)
    run = kuberoom_json(*command)
    assert run.code == 3
    assert name in run.finding("file-not-read")["subject"]


@pytest.mark.parametrize("command", [("fit", "--cluster", "in"), ("budget", "--cluster", "in")])
def test_an_unread_file_keeps_other_questions_from_a_pass(command):
    write("main.jsonnet", "{}")
    run = kuberoom_json(*command)
    assert (run.code, "file-not-read" in run.codes) == (3, True)


@BOTH
def test_other_files_are_counted_and_listed_on_request(command):
    others = {
        "README.md": "# Shop",
        "values.yaml": "replicas: 3",
        "tsconfig.json": '{\n  // strict\n  "strict": true\n}',
        "network.tf": 'resource "aws_vpc" "main" {}',
        "web.log": '{"kind": "request"}\nstarted',
        ".hidden.yaml": json.dumps(BIG),
    }
    for name, content in others.items():
        write(name, content)
    plain, explained = kuberoom(*command), kuberoom(*command, "--explain")
    assert (plain.code, "Skipped 6 files" in plain.out, "web.log" in plain.out) == (0, True, False)
    assert [name for name in others if f"in/{name}: it" not in explained.out] == []


@BOTH
def test_odd_names_and_links_are_no_internal_errors(command):
    write(os.fsdecode(b"caf\xe9.yaml"), yaml.safe_dump(BIG))
    write(os.fsdecode(b"caf\xe9.txt"), "notes")
    Path("in/loop").symlink_to("loop")
    assert (
        kuberoom_json(*command).finding("files-skipped")["files"][0].startswith(r"in/caf\xe9.txt")
    )
    Path("in/loop.yaml").symlink_to("loop.yaml")
    kuberoom(*command).assert_refused("loop.yaml", "cannot be read")


@pytest.mark.parametrize(
    "wrap", [lambda items: items, lambda items: {"metadata": {}, "items": items}]
)
@pytest.mark.parametrize("count", [2, 1500], ids=["read whole", "streamed"])
def test_a_support_bundle_opens_as_it_is(wrap, count):
    padding = {"annotations": {"note": "x" * 800}}
    lists = {
        "pods/shop": [pod(f"p{n}", pod_spec("1m"), node="n1", **padding) for n in range(count)],
        "events/jobs": [{"metadata": {"name": f"e{n}", **padding}} for n in range(count)],
        "resource-quota/shop": [quota({"pods": "0"}, namespace="shop")],
        "groups": [{"name": "apps"}],
    }
    for name, items in lists.items():
        write(f"cluster-resources/{name}.json", json.dumps(wrap(list(map(without_kind, items)))))
    write("cluster-resources/configmaps/a.json", '{"kind": "ConfigMap", "data": "***HIDDEN***\n}')
    hidden = pod("hidden", pod_spec("1"), node="n1", status={"podIP": "IP"})
    write("pod.yaml", yaml.safe_dump(hidden).replace(": IP", ": ***HIDDEN***"))

    assert requested_cpu() == 100 + count + 1000
    source = save("web.json", deployment("web", pod_spec("1m", "1Gi")))
    assert kuberoom("fit", source, "--cluster", "in").code == 0
    assert kuberoom("fit", source, "--cluster", "in", "-n", "shop").code == 1


def test_redaction_that_breaks_pods_or_joins_nodes_is_refused():
    write("pods.json", json.dumps([BIG_POD]).replace('"Running"', '"***HIDDEN***'))
    kuberoom("nodes", "--cluster", "in").assert_refused("pods.json")
    save("in/pods.json", node("***HIDDEN***", "2"), node("***HIDDEN***", "8"))
    kuberoom("nodes", "--cluster", "in").assert_refused("several nodes")


@pytest.mark.parametrize(("hidden", "fits"), [("***HIDDEN***/29", False), ("***HIDDEN***", True)])
def test_a_redacted_pod_range_keeps_its_size(hidden, fits):
    source = save("web.json", deployment("web", pod_spec("1m", "1Gi"), replicas=9))
    dump = save("c.json", node("a", podCIDR=hidden))
    assert (kuberoom("fit", source, "--cluster", dump, "--scenario", "steady").code == 0) == fits
