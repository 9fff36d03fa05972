"""Manifests that were pasted, merged, joined or left behind by a failed command."""

from pathlib import Path

import pytest

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, pod_spec, save

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: app
"""
POD = '{"kind": "Pod", "metadata": {"name": "a"},\n"spec": {"containers": [{"name": "a"}]}%s'
NBSP = "\u00a0"

DAMAGED = {
    "a tab": (WEB.replace("  replicas", "\treplicas"), ":6: this line is indented with a tab"),
    "a fence": (f"```yaml\n{WEB}```\n", ":1: this is a Markdown fence"),
    "a conflict": (
        WEB.replace("  replicas: 3", "<<<<<<< a\n  replicas: 3\n=======\n  replicas: 4\n>>>>>>> b"),
        ":6: this is a merge conflict",
    ),
    "a hard space after a key": (WEB.replace(": 3", f":{NBSP}3"), ":6: there is a non-breaking"),
    "hard spaces after every key": (WEB.replace(": ", f":{NBSP}"), "a non-breaking space"),
    "a hard space that hides replicas": (WEB.replace("replicas", f"replicas{NBSP}"), "U+00A0"),
    "a space of no width": (WEB.replace("replicas", "\u200breplicas"), "U+200B"),
    "Helm's error alone": ("Error: chart not found\n", "failed: chart not found"),
    "Helm's error at the end": (f"{WEB}Error: bad template\n", "failed: bad template"),
    "flow style cut short": ("{apiVersion: v1, kind: Pod, spec: {", "not valid YAML"),
    "a last comma": (POD % ",\n}\n", ":2: not valid JSON: remove the comma"),
    "JSON cut after a comma": (POD % ",\n", "truncated"),
    "nothing": ("", "empty"),
}


@pytest.mark.parametrize(("text", "cause"), DAMAGED.values(), ids=list(DAMAGED))
def test_damage_is_named_even_among_good_files(text, cause):
    save("good.json", deployment("good", pod_spec("1")))
    Path("web.yaml").write_text(text, "utf-8")
    kuberoom("footprint", ".").assert_refused("web.yaml", cause)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_chart_is_known_whatever_ends_the_lines(line_end):
    text = f"---\n# Source: a/charts/b/templates/web.yaml\n{WEB}".replace("\n", line_end)
    assert kuberoom_json("footprint", "-", stdin=text).json["charts"]["a/b"]["pods"] == 3


def test_hard_spaces_in_text_and_marks_of_joined_files_do_no_harm():
    notes = f"kind: Note\nspec:\n  two{NBSP}words: |\n    {NBSP}key:{NBSP}value\n"
    text = "".join(f"\ufeff---\n{part}" for part in (notes, WEB))
    assert kuberoom_json("footprint", "-", stdin=text).json["scenarios"]["steady"]["pods"] == 3


def test_a_linked_folder_is_read_once():
    for name in ("source", "base"):
        Path(name).mkdir()
    Path("base/web.yaml").write_text(WEB)
    save("source/other.json", deployment("other", pod_spec("1")))
    Path("source/base").symlink_to("../base")
    Path("base/loop").symlink_to("../source")
    assert kuberoom_json("footprint", "source").json["scenarios"]["steady"]["pods"] == 4


def test_a_glob_that_the_shell_expanded_is_recognised():
    Path("ha-values.yaml").write_text("replicas: 3\n")
    kuberoom("footprint", "ha-values.yaml").assert_refused("--values", "in quotes")
