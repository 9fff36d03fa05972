"""The limits that docs/reference/inputs.md states. Gzip's is in test_gzip_limit.py."""

import itertools
from pathlib import Path

import pytest

from kuberoom.errors import InputError
from kuberoom.formats import snapshot as snapshot_file
from kuberoom.formats.objects import read_content
from kuberoom.formats.yaml import read_yaml
from kuberoom.quantity import parse_amount
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI, deployment, node, pod_spec, save


@pytest.mark.parametrize(
    ("start", "limit"), [(b"a: ", "256 MiB"), (b'{"kind": "', "one object is over 64 MiB")]
)
def test_endless_input_is_refused(start, limit):
    chunks = itertools.chain([start], itertools.repeat(b"x" * MI, 300))
    with pytest.raises(InputError, match=limit):
        list(read_content(chunks, "in"))


def test_a_snapshot_has_a_limit(monkeypatch):
    assert kuberoom("snapshot", "s.json", "--cluster", save("n.json", node("a"))).code != 2
    assert snapshot_file.MAX_BYTES == 1024 * MI
    monkeypatch.setattr(snapshot_file, "MAX_BYTES", Path("s.json").stat().st_size - 1)
    kuberoom("nodes", "--cluster", "s.json").assert_refused("s.json", "limit")


def nested(levels):
    return "[" * levels + "]" * levels


def aliased(thousands):
    return f"- &a [{'0,' * 999}]\n" + "- *a\n" * thousands


@pytest.mark.parametrize(
    ("write", "most", "cause"), [(nested, 200, "200 levels"), (aliased, 1000, "1,000,000")]
)
def test_yaml_is_read_up_to_its_limits(write, most, cause):
    assert len(list(read_yaml(write(most), "in"))) == 1
    with pytest.raises(InputError, match=cause):
        list(read_yaml(write(most + 1), "in"))


@pytest.mark.parametrize(
    ("resource", "last", "amount", "beyond", "cause"),
    [
        ("memory", "0" * 199 + "1", 1, "0" * 200 + "1", "200 characters"),
        ("memory", "1e-1000", 1, "1e-1001", "exponent beyond 1000"),
        ("memory", f"{2**63 - 1}", 2**63 - 1, f"{2**63}", "too large"),
        ("cpu", f"{2**63 - 1}m", 2**63 - 1, f"{2**63}m", "too large"),
    ],
    ids=["length", "exponent", "bytes", "millicores"],
)
def test_a_quantity_is_read_up_to_its_limits(resource, last, amount, beyond, cause):
    assert parse_amount(resource, last) == amount
    with pytest.raises(InputError, match=cause):
        parse_amount(resource, beyond)


def test_replicas_are_read_up_to_their_limit():
    def run(replicas):
        source = save("d.json", deployment("d", pod_spec("1m", "1Mi"), replicas=replicas))
        return kuberoom_json("footprint", source)

    assert run(2**31 - 1).json["scenarios"]["steady"]["cpu"] == 2**31 - 1
    run(2**31).assert_refused("spec.replicas", "2147483647")


def test_declared_nodes_have_a_limit_in_all():
    half = "--node", "cpu=1,memory=1Gi,count=25001"
    kuberoom("nodes", *half, *half).assert_refused("50,000")
