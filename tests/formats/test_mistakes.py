"""Pasted and joined input: it opens, or the message names the cause and no secret."""

import json
import textwrap
from pathlib import Path

import pytest
import yaml

from tests.formats.scenes import DESCRIBED
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import api_object, autoscaler, deployment, node, pod, pod_spec, save


def listed(*items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List"}


NODES, PODS = listed(node("n1")), listed(pod("a", pod_spec("1"), node="n1"))
PADDED = [
    pod(f"p{n}", pod_spec("1m"), node="n1", annotations={"a": "x" * 900}) for n in range(1500)
]
NAMED = {
    "top": ("NAME  CPU(cores)  CPU%  MEMORY(bytes)\nn  250m  6%  1Gi\n", "`kubectl top`"),
    "top and its prompt": ("$ kubectl top pod\nNAME  CPU(cores)  MEMORY(bytes)\n", "`kubectl top`"),
    "get": ("NAME   STATUS   ROLES\nn      Ready    <none>\n", "-o json"),
    "an excerpt": (DESCRIBED[DESCRIBED.index("Allocatable:") :], "excerpt of describe text"),
    "a kind in lower case": (json.dumps(PODS).replace('"Pod"', '"pod"'), "write Pod"),
    "two YAML dumps": (yaml.dump(NODES) + yaml.dump(PODS), ">>"),
    "YAML after JSON": (f"{json.dumps(NODES)}\n{yaml.dump(PODS)}", ">>"),
    "JSON after YAML": (yaml.dump(NODES) + json.dumps(PODS, indent=4), ">>"),
    "a comment first": (f"// nodes\n{json.dumps(NODES)}", ":1: JSON has no comments"),
    "a comment within": (json.dumps(NODES).replace(", ", ",\n/* a */", 1), ":2: JSON has no comm"),
    "a comment last": (f"{json.dumps(NODES)}\n# a", ":2: JSON has no comments"),
}


def nodes_of(text):
    return kuberoom_json("nodes", "--cluster", "-", stdin=text)


@pytest.mark.parametrize(("text", "cause"), NAMED.values(), ids=list(NAMED))
def test_the_cause_is_named(text, cause):
    nodes_of(text).assert_refused(cause)


@pytest.mark.parametrize("indent", ["    ", "\t"])
def test_indented_describe_text_is_read(indent):
    indented = textwrap.indent(DESCRIBED, indent)
    assert nodes_of(indented).json == nodes_of(indented.lstrip()).json == nodes_of(DESCRIBED).json


def test_describe_text_cut_anywhere_is_refused_or_right():
    whole, start = nodes_of(DESCRIBED).json, DESCRIBED.index("  memory          1Gi")
    runs = [nodes_of(DESCRIBED[:end]) for end in range(start, len(DESCRIBED), 3)]
    assert {run.code for run in runs} == {0, 2}
    assert all(run.json == whole for run in runs if run.code == 0)


@pytest.mark.parametrize("joint", ["\n---\n", "\r\n---# next\r\n"])
@pytest.mark.parametrize(("first", "cpu"), [(PODS, 1000), (listed(*PADDED), 1500)])
def test_json_documents_joined_by_dashes_are_read(first, cpu, joint):
    rocket = api_object("v1", "Service", "web", metadata={"annotations": {"a": "\U0001f680"}})
    text = joint.join(map(json.dumps, [first, NODES, rocket, listed()]))
    assert nodes_of(text).json["total"]["requested"]["cpu"] == cpu


@pytest.mark.parametrize("place", [0, 700, 1499])
def test_a_repeated_json_key_is_treated_alike_wherever_it_is(place):
    parts = [json.dumps(item) for item in PADDED]
    parts[place] = parts[place].replace('"cpu": "1m"', '"cpu": "1m", "cpu": "501m"')
    text = f"[{', '.join(parts)}, {json.dumps(node('n1'))}]"
    assert nodes_of(text).json["total"]["requested"]["cpu"] == 2000
    kuberoom("footprint", "-", stdin=text).assert_refused("'cpu' appears twice")


def test_a_lone_surrogate_is_read_as_go_reads_it():
    assert nodes_of(json.dumps(node("n\ud800"))).json["nodes"][0]["name"] == "n\ufffd"


@pytest.mark.parametrize(
    "text",
    [
        "kind: Secret\nstringData:\n  password: *SECRET\n",
        "kind: Secret\nstringData:\n  password: @SECRET\n",
        "kind: Secret\nstringData:\n  password:\u00a0SECRET: a\n",
        "kind: Pod\nmetadata:\n  name: a\n  annotations: {token: [SECRET]}\n",
    ],
)
def test_a_message_never_shows_a_secret(text):
    run = kuberoom("footprint", "-", stdin=text)
    run.assert_refused("standard input:")
    assert "SECRET" not in run.err


def test_settings_may_end_their_lines_with_cr():
    Path("kuberoom.toml").write_bytes(b'[envelope]\roverhead = { cpu = "1m", memory = "1Gi" }\r')
    source = save("web.json", deployment("web", pod_spec("1", "1Gi")))
    assert "999m over" in kuberoom("footprint", source).out


@pytest.mark.parametrize(
    "command", ["fit", "footprint", "nodes", "budget", "review --output-dir out"]
)
def test_a_namespace_that_the_cluster_lacks_is_no_pass(command):
    objects = node("n1"), pod("a", pod_spec("1"), node="n1", namespace="shop")
    run = kuberoom(*command.split(), "--cluster", save("c.json", *objects), "-n", "shpo")
    run.assert_refused("-n shpo", "did you mean shop?")
    save("c.json", *objects, api_object("v1", "Namespace", "shpo"))
    assert kuberoom(*command.split(), "--cluster", "c.json", "-n", "shpo").code != 2


def test_an_autoscaler_is_warned_of_only_if_its_target_is_nowhere_in_view():
    scaler, web = autoscaler("web", 1, 3), deployment("web", pod_spec("1", "1Gi"))

    def warns(*source, cluster):
        run = kuberoom_json("fit", *source, "--cluster", save("c.json", node("n1"), *cluster))
        return "autoscaler-without-target" in run.codes

    assert warns(cluster=[scaler])
    assert warns(save("s.json", scaler), cluster=[])
    assert not warns("s.json", cluster=[web])
    assert not warns(save("s.json", web), cluster=[autoscaler("other", 1, 3)])
