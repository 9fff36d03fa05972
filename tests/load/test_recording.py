"""A review records its cluster, and works from what it recorded."""

import gzip
from pathlib import Path

import pytest
import yaml

from tests.support.command import kuberoom
from tests.support.objects import api_object, node, pod, pod_spec


def review(path, *objects):
    text = yaml.safe_dump_all(objects, default_flow_style=True, width=10_000)
    Path("d.yaml").write_text(text)
    return kuberoom("review", "--cluster", path, "--output-dir", "out", stdin=text)


@pytest.mark.parametrize(("path", "name"), [("d.yaml", "d.yaml"), ("-", "standard input")])
def test_a_fault_is_named_where_it_is_in_the_input(path, name):
    run = review(path, node("a"), pod("p", pod_spec("1x")))

    run.assert_refused(f"{name}:2: Pod/default/p", "'1x' is not a quantity")


@pytest.mark.parametrize("path", ["d.yaml", "-"])
def test_a_review_records_what_a_snapshot_does(path):
    review(
        path,
        pod("p", pod_spec("1"), node="a"),
        api_object("db.example/v1", "Shard", "s"),
        node("a"),
    )
    kuberoom("snapshot", "s.gz", "--cluster", "d.yaml")

    recorded = Path("out/evidence/snapshot.json.gz").read_bytes()
    assert recorded == Path("s.gz").read_bytes()
    assert b'"db.example/v1/Shard"' in gzip.decompress(recorded)
