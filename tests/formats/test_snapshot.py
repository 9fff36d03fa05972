"""Snapshots that are written and read piece by piece."""

import gzip
import json
import random
from pathlib import Path

import pytest

from kuberoom import Cluster, list_nodes, take_snapshot
from kuberoom.formats import sorted_lines
from tests.support.command import kuberoom
from tests.support.objects import node, pod, pod_spec, save

NAMES = [f"p{number:02}" for number in range(20)]


def saved(*objects, progress=lambda *_: None):
    report = take_snapshot("s.gz", Cluster(paths=[save("d.json", *objects)]), progress=progress)
    return report, json.loads(gzip.decompress(Path("s.gz").read_bytes()))


@pytest.mark.parametrize("in_run", [1, 3, 21, 100])
def test_objects_are_saved_in_order_however_they_were_held(monkeypatch, in_run):
    monkeypatch.setattr(sorted_lines, "_LINES_IN_RUN", in_run)
    monkeypatch.setattr(sorted_lines, "_STEP_BYTES", 7)
    objects = [node("a"), *(pod(name, pod_spec(), labels={"a": "x\ny"}) for name in NAMES)]
    random.Random(1).shuffle(objects)

    _, document = saved(*objects)

    assert [item["metadata"]["name"] for item in document["objects"]] == ["a", *NAMES]


def test_of_a_pod_that_is_there_twice_the_later_still_counts(monkeypatch):
    monkeypatch.setattr(sorted_lines, "_LINES_IN_RUN", 1)

    report, _ = saved(node("a"), *(pod("p", pod_spec(cpu), node="a") for cpu in ("2", "1")))

    assert report.objects == {"Node": 1, "Pod": 1}
    assert list_nodes(Cluster(paths=["s.gz"])).total.requested["cpu"] == 1000


def test_reading_and_saving_report_their_progress():
    heard = []

    saved(node("a"), pod("p", pod_spec()), progress=lambda *step: heard.append(step))

    assert heard[0] == ("Reading the cluster (objects)", 0, None)
    assert heard[-2:] == [
        ("Reading the cluster (objects)", 2, 2),
        ("Saving the snapshot (objects)", 2, 2),
    ]


@pytest.mark.parametrize(
    ("damaged", "place"),
    [({"kind": "Pod", "spec": {"priority": "x"}}, "objects[1].spec.priority:"), (7, "objects[1]:")],
)
def test_a_damaged_object_is_named_by_its_place(damaged, place):
    _, document = saved(node("a"))
    document["objects"].append(damaged)
    Path("s.json").write_text(json.dumps(document))

    kuberoom("nodes", "--cluster", "s.json").assert_refused("s.json", "damaged", place)


def test_a_snapshot_that_was_saved_again_is_the_same_snapshot():
    _, document = saved(node("a"), pod("p", pod_spec("1"), node="a"))
    Path("s.json").write_text(json.dumps(document, indent=2))

    assert list_nodes(Cluster(paths=["s.gz", "s.json"])).total.requested["cpu"] == 1000
