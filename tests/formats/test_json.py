"""Lists that are long enough to be read piece by piece."""

import itertools
import json
from pathlib import Path

import pytest

from kuberoom.formats.json import JsonReader
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import api_object, node, pod, pod_spec

PODS = 2500
# Text that looks like the seam between two items, in a string and as nested objects.
DECOYS = {
    "annotations": {"note": 'é},{"apiVersion":"v1","metadata":{}}' * 60},
    "managedFields": [{"apiVersion": "v1", "fieldsV1": {"f:metadata": {}}}] * 4,
}


def pods():
    return [pod(f"p{n}", pod_spec("1m"), node="n", **DECOYS) for n in range(PODS)]


def listed(items, kind="List", **options):
    return json.dumps({"apiVersion": "v1", "items": items, "kind": kind}, **options)


def without_kind(items):
    return [{k: v for k, v in item.items() if k not in {"kind", "apiVersion"}} for item in items]


def with_oddities(items):
    items[700]["spec"]["tolerations"] = None
    items.insert(1500, api_object("longhorn.io/v1beta2", "Node", "not-a-node"))
    items.insert(2000, api_object("v1", "Service", "web"))
    return items


FORMS = {
    "compact": lambda: listed([node("n"), *pods()], separators=(",", ":"), ensure_ascii=False),
    "indented": lambda: listed([node("n"), *pods()], indent=4),
    "bare array": lambda: json.dumps([*pods(), node("n")]),
    "a document on each line": lambda: "\n".join(map(json.dumps, [node("n"), *pods()])),
    "two lists in a row": lambda: listed(pods()) + listed([node("n"), *pods()]),
    "kind after the items": lambda: listed([node("n")]) + listed(without_kind(pods()), "PodList"),
    "kind before the items": lambda: (
        json.dumps({"kind": "PodList", "items": without_kind(pods())}) + listed([node("n")])
    ),
    "nulls and other kinds": lambda: listed(with_oddities([node("n"), *pods()])),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=list(FORMS))
def test_every_form_gives_every_pod_once(text):
    (found,) = kuberoom_json("nodes", "--cluster", "-", stdin=text()).json["nodes"]
    assert found["requested"] == {"cpu": PODS, "memory": 0, "pods": PODS}


@pytest.mark.parametrize("missing", [1, 17, 18, 19, 500, 3_000_000])
def test_a_truncated_list_is_refused(missing):
    Path("c.json").write_text(FORMS["compact"]()[:-missing])
    kuberoom("nodes", "--cluster", "c.json").assert_refused("c.json", "truncated")


def test_a_fault_deep_in_a_list_is_named():
    items = pods()
    items[2000]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": [1]}}
    result = kuberoom("nodes", "--cluster", "-", stdin=listed([node("n"), *items]))
    result.assert_refused("Pod/p2000", "spec.containers[0].resources.requests.cpu")


def test_damage_is_reported_with_its_line():
    lines = ["[", *(json.dumps(item) + "," for item in pods()), json.dumps(node("n")), "]"]
    lines[2100] = lines[2100].replace('"spec":', '"spec"?')
    result = kuberoom("nodes", "--cluster", "-", stdin="\n".join(lines))
    result.assert_refused("standard input:2101: not valid JSON")


def test_items_that_show_no_seam_are_read_a_buffer_at_a_time():
    text = b'{"kind":"List","items":[' + b"null," * 2**18 + b"null]}"

    batches = list(itertools.islice(JsonReader(iter([text]), "dump.json"), 10))

    assert len(batches) < 10


def test_a_number_of_over_64_bits_is_named():
    dump = listed([node("n"), pod("p", pod_spec("1", 10**23))])
    kuberoom("nodes", "--cluster", "-", stdin=dump).assert_refused("Pod/default/p", "too large")
