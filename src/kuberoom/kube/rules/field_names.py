"""Whether a field that the table lacks is misspelt, misplaced, or perhaps just newer."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kuberoom.kube.schema.field_classes import Field, field_types

_DEEPEST = 4
_FIELD_NAME = re.compile("[a-z][A-Za-z0-9]*")


class Mistake(NamedTuple):
    """`hint` says what was probably meant. Only one that `matters` can change a figure."""

    hint: str
    matters: bool


def nearest(name: str, names: Iterable[str], cutoff: float = 0.6) -> str:
    by_lower = {known.lower(): known for known in names}
    found = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[found[0]] if found else ""


def misspelling_of(name: str, names: Iterable[str]) -> str:
    """Strict, since new fields resemble old ones: `hostnameOverride` came after `hostname`."""
    return nearest(name, (known for known in names if abs(len(known) - len(name)) <= 2), 0.8)


def did_you_mean(name: str) -> str:
    return f"; did you mean `{name}`?" if name else ""


def mistake(name: str, within: Sequence[tuple[str, str]]) -> Mistake | None:
    """`within` has the path and the type of each object around the field, the innermost last."""
    types = field_types()
    *outer, (_, own) = within
    if meant := misspelling_of(name, types[own]):
        return Mistake(did_you_mean(meant), _matters(types[own][meant]))
    if own == "ResourceRequirements":
        return Mistake("; amounts belong in `requests` or `limits`", matters=True)
    if own == "ObjectMeta":
        return Mistake("; is it indented too little for `labels` or `annotations`?", matters=True)
    places = sorted(_places(own, outer), key=lambda place: place[0])
    for _, path, fields in places:
        if name in fields:
            return Mistake(f"; it belongs in {path}", _matters(fields[name]))
    for distance, path, fields in places:
        if distance == 1 and (meant := misspelling_of(name, fields)):
            return Mistake(f"; did you mean `{meant}` in {path}?", _matters(fields[meant]))
    of_other_kinds = (fields[name] for fields in types.values() if name in fields)
    if any(map(_matters, of_other_kinds)) or not _FIELD_NAME.fullmatch(name):
        meant = nearest(name, types[own])
        return Mistake(did_you_mean(meant), bool(meant) and _matters(types[own][meant]))
    return None


def _matters(field: Field) -> bool:
    return field.field_class != "irrelevant"


def _places(
    own: str, outer: Sequence[tuple[str, str]]
) -> Iterator[tuple[int, str, dict[str, Field]]]:
    """The objects within and around this one: how many levels away, where, and their fields."""
    types = field_types()
    level = [("", own)]
    for distance in range(1, _DEEPEST + 1):
        level = [
            (f"{path}.{name}".lstrip("."), field.type)
            for path, parent in level
            for name, field in types[parent].items()
            if field.type and _matters(field) and name != "status"
        ]
        yield from ((distance, f"`{path}` below it", dict(types[name])) for path, name in level)
    for distance, (path, name) in enumerate(reversed(outer), 1):
        yield distance, f"`{path}`" if path else "the top level", dict(types[name])
