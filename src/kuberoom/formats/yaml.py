"""YAML as Kubernetes reads it, from the C parser's events, with bounded depth and aliases."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from kuberoom.errors import InputError
from kuberoom.formats.mistakes import APPENDED
from kuberoom.formats.yaml_mistakes import UNRENDERED, likely_cause
from kuberoom.kube.schema.redaction import HIDDEN

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF"), False),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER_START = frozenset("0123456789+-.")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(0[0-7]+)|0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED_TAGS = (":int", ":float", ":bool")
_OBJECT_KEYS = {"apiVersion", "kind", "metadata", "spec", "items"}
_SURROGATE_PAIR = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
# Stands in for the marker while it is parsed, since a leading * would start an alias.
_PLAIN_HIDDEN = "\ue000HIDDEN"


class Document(NamedTuple):
    value: Any
    line: int


def _number_or_text(text: str) -> object:
    digits = text.replace("_", "")
    if len(digits) > 100:
        return text
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match[1] else 0)
        return integer if -(2**63) <= integer < 2**64 else float(integer)
    if _FLOAT.fullmatch(digits) and abs(number := float(digits)) != float("inf"):
        # Kubernetes goes through JSON, where a whole float is an integer.
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return text


@lru_cache(maxsize=4096)
def _plain_scalar(text: str) -> object:
    """The value of an unquoted scalar under the YAML 1.1 rules of Kubernetes' Go parser."""
    if text in _WORDS:
        return _WORDS[text]
    return _number_or_text(text) if text[0] in _NUMBER_START else text


class _Builder:
    """Builds one document at a time. Mapping keys are always text, as in JSON."""

    def __init__(self, text: str, name: str) -> None:
        self._parser = _LOADER(text)
        self._next = self._parser.get_event
        self._name = name
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._aliased = 0

    def documents(self) -> Iterator[Document]:
        while (event := self._next()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                self._anchors.clear()
                root = self._next()
                if (value := self._value(root, 0)) is not None:
                    yield Document(value, root.start_mark.line + 1)

    def _error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self._name}:{event.start_mark.line + 1}: {cause}")

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._values
        self._values = before + 1
        if kind is ScalarEvent:
            value = event.value
            if event.implicit[0] or (event.tag and event.tag.endswith(_TYPED_TAGS)):
                value = _plain_scalar(value)
        elif kind is AliasEvent:
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor is not None:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            # Its name is not shown: it may be a password that lacks its quotes.
            cause = "this alias has no complete anchor before it; quote text that starts with *"
            raise self._error(event, cause)
        value, size = self._anchors[event.anchor]
        self._values += size - 1
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(event, f"aliases expand beyond {MAX_ALIASED_VALUES:,} values")
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        next_event: Any = self._next
        while type(event := next_event()) is not MappingEndEvent:
            plain_key = type(event) is ScalarEvent and event.anchor is None
            key = event.value if plain_key else self._indirect_key(event, depth)
            value = self._value(next_event(), depth)
            if key == "<<" and plain_key and event.implicit[0]:
                merged |= self._merge(event, value, merged | mapping)
            elif mapping.setdefault(key, value) is not value and mapping[key] != value:
                self._refuse_repeated(event, key, depth)
        return merged | mapping if merged else mapping

    def _refuse_repeated(self, event: Any, key: str, depth: int) -> None:
        if _PLAIN_HIDDEN not in key:
            hint = f"; {APPENDED}" if depth == 1 and key in _OBJECT_KEYS else ""
            raise self._error(event, f"the key {key!r} appears twice, with different values{hint}")

    def _indirect_key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth)
        if isinstance(key, dict | list):
            raise self._error(event, UNRENDERED)
        return str(key)

    def _merge(self, event: Any, value: Any, earlier: dict[str, Any]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in value if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                raise self._error(event, "a merge key (<<) needs a mapping or a list of them")
            merged = source | merged
        for key, item in earlier.items():
            if merged.get(key, item) != item:
                raise self._error(
                    event,
                    f"this merge (<<) gives {key!r} another value than it has above; kubectl takes "
                    "the merged one and Kustomize the other, so put one << first",
                )
        return merged


def read_yaml(text: str, name: str) -> Iterator[Document]:
    """Each document that is not empty, with the line on which it starts."""
    try:
        yield from _Builder(text, name).documents()
    except yaml.MarkedYAMLError as error:
        places = [mark.line for mark in (error.problem_mark, error.context_mark) if mark] or [0]
        # A key that lost its colon is noticed on the next line.
        likely = likely_cause(text.split("\n"), [*places, places[0] - 1])
        index, cause = likely or (places[0], f"not valid YAML: {error.problem}")
        raise InputError(f"{name}:{index + 1}: {cause}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None


def read_manifest_yaml(text: str, name: str) -> Iterator[Document]:
    """Also takes `---# comment` and JSON's escaped emoji, as kubectl does, and redacted values."""
    text = f"\n{text}".replace("\n---#", "\n--- #")[1:]
    text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
    if HIDDEN not in text:
        yield from read_yaml(text, name)
        return
    for value, line in read_yaml(text.replace(HIDDEN, _PLAIN_HIDDEN), name):
        restored = json.dumps(value, ensure_ascii=False).replace(_PLAIN_HIDDEN, HIDDEN)
        yield Document(json.loads(restored), line)
