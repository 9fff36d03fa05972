import contextlib
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.errors import InputError
from kuberoom.formats.yaml import read_yaml


def load(text):
    return [document.value for document in read_yaml(text, "a.yaml")]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e3", 1000),
        ("0.1", 0.1),
        ("010", 8),
        ("0x10", 16),
        ("1_000", 1000),
        ("08", 8),
        ("0o10", 8),
        ("off", False),
        ("y", True),
        ("1:30", "1:30"),
        ('"010"', "010"),
        ("=", "="),
        ("2026-01-01", "2026-01-01"),
        ("!!str 5", "5"),
        ("~", None),
        ("500m", "500m"),
    ],
)
def test_scalars_are_typed_as_kubernetes_types_them(text, value):
    (found,) = load(f"key: {text}")
    assert (found["key"], type(found["key"])) == (value, type(value))


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later():
    text = "a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc:\n  <<: [*a, *b]\n  z: 3\n"
    assert load(text)[0]["c"] == {"x": 1, "w": 2, "z": 3}


@pytest.mark.parametrize("earlier", ["x: 2", "<<: {x: 2}"])
def test_a_merge_may_follow_a_key_only_with_the_same_value(earlier):
    assert load(f"{earlier}\n<<: {{x: 2, z: 1}}") == [{"x": 2, "z": 1}]
    with pytest.raises(InputError, match=r"a.yaml:2: this merge \(<<\) gives 'x' another value"):
        load(f"{earlier}\n<<: {{x: 3}}")


def test_empty_documents_are_skipped_and_lines_are_kept():
    documents = read_yaml("---\n# nothing\n---\n\na: 1\n---\n", "a.yaml")
    assert list(documents) == [({"a": 1}, 5)]


def test_a_key_may_repeat_only_with_the_same_value():
    assert load("a: [1]\na: [1]") == [{"a": [1]}]
    with pytest.raises(InputError, match=r"a.yaml:2: the key 'a' appears twice"):
        load("a: 1\na: 2")


BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "aliases expand beyond"),
        ("a: " + "[" * 300 + "]" * 300, "nested deeper"),
        ("a: &a [*a]", "no complete anchor"),
        ("replicas: {{ .Values.count }}", "template that was not rendered"),
        ("{{- if .Values.on }}\na: 1\n{{- end }}", "template that was not rendered"),
        ("a: 1\n b: 2", "a.yaml:2: not valid YAML"),
        ("a: \x00", "not valid YAML"),
    ],
    ids=lambda text: text[:24],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


WORDS = st.text("abc XYZ:#-'\"\n", max_size=8)
TREES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | WORDS.map("k".__add__),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(TREES, st.booleans())
def test_what_another_library_writes_reads_back(tree, flow):
    assert load(yaml.safe_dump({"a": tree}, default_flow_style=flow)) == [{"a": tree}]


@given(st.lists(st.sampled_from([*"ab1:-[]{},?\n ", "&a ", "*a", "<<", "!!int ", "---", ": "])))
def test_any_text_is_refused_or_is_plain_data(pieces):
    with contextlib.suppress(InputError):
        documents = load("".join(pieces))
        assert json.loads(json.dumps(documents)) == documents
