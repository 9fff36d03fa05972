"""Finding the Helm value behind each request, by rendering a chart with numbers that stand out."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from kuberoom.analysis.rightsize.report import Patch
from kuberoom.errors import InputError
from kuberoom.findings.values import NotSetCause
from kuberoom.formats.yaml_edit import Location
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import parse_nanos

_Item = TypeVar("_Item")
_COUNTS = {"replicas", "minReplicas", "maxReplicas"}
_TARGETS = {"averageUtilization", "targetCPUUtilizationPercentage"}
_AMOUNTS = (("requests", "cpu"), ("requests", "memory"), ("limits", "memory"))
_NUMBER = re.compile(r"(\d+)(m|[kMG]|[KMG]i|)")
_FIRST_MARK = 7001


class Field(NamedTuple):
    """A place in a rendered object. Containers are located by name."""

    owner: WorkloadKey
    location: Location


Fields = dict[Field, Any]
Values = dict[Location, Any]
Render = Callable[[Values], Fields]
_Keys = dict[Field, tuple[Location, str]]
"""Each field's key among the values, and the unit that the template writes after it."""


class Refusal(NamedTuple):
    cause: NotSetCause
    key: Location = ()
    other: Field | None = None


def leaves(value: Any, at: Location = (), *, by_name: bool = False) -> Iterator[Any]:
    """Each location with its value, mappings included."""
    yield at, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*at, key), by_name=by_name)
    elif isinstance(value, list):
        named = by_name and at[-1:] in {("containers",), ("initContainers",)}
        for index, item in enumerate(value):
            step = str(item.get("name")) if named and isinstance(item, dict) else index
            yield from leaves(item, (*at, step), by_name=by_name)


def sizes_in(owner: WorkloadKey, document: Any) -> Fields:
    """Its requests, limits, replica counts and autoscaler targets."""
    return {
        Field(owner, at): value
        for at, value in leaves(document, by_name=True)
        if at[:1] == ("spec",) and isinstance(value, str | int | float)
        if at[-3:-1] in {("resources", "requests"), ("resources", "limits")}
        or at[-1] in _COUNTS | _TARGETS
        or (at[1:2] == ("triggers",) and at[-1] == "value")
    }


def set_by(patch: Patch) -> Fields:
    if patch.type == "strategic":
        return sizes_in(patch.key, patch.patch)
    paths = {one["path"]: one["value"] for one in patch.patch if one["op"] == "replace"}
    return {
        Field(patch.key, tuple(int(s) if s.isdecimal() else s for s in path.split("/")[1:])): value
        for path, value in paths.items()
    }


def differing(wanted: Fields, found: Fields) -> list[Field]:
    return [f for f in {**wanted, **found} if _amount(wanted.get(f)) != _amount(found.get(f))]


def _amount(value: Any) -> object:
    with contextlib.suppress(InputError):
        return None if value is None else parse_nanos(value)
    return value


def solve(
    render: Render, values: Any, groups: Sequence[Fields]
) -> tuple[Values, Fields, dict[Field, Refusal]]:
    """The values to set, the fields that they are proved to give, and why others are left.

    `values` are those that the chart sees now. A group is changed whole or not at all.
    """
    now, wanted = render({}), _union(groups)
    keys = _probe(render, now, _known_keys(values, now, wanted))
    if lacking := [field for field in wanted if field not in keys]:
        keys = _probe(render, now, _unstated_keys(values, lacking)) | keys
    refused = {field: Refusal("no-value") for field in wanted if field not in keys}
    refused |= _conflicts(_without(groups, refused), keys, now)
    units = _joined_by_key(_without(groups, refused), keys)
    chosen: Values = {}
    proved: Fields = {}

    def attempt(some: Sequence[Fields]) -> bool:
        fields = proved | _union(some)
        trial = chosen | {keys[f][0]: _in_unit(value, keys[f][1]) for f, value in fields.items()}
        wrong: list[Field] = []
        with contextlib.suppress(InputError):
            wrong = differing(now | fields, render(trial))
            if kept := _kept(wrong, fields, keys, now):
                trial = kept | trial
                wrong = differing(now | fields, render(trial))
            if not wrong:
                chosen.update(trial)
                proved.update(fields)
                return True
        for field in some[0] if len(some) == 1 else ():
            refused[field] = Refusal("side-effect", keys[field][0], next(iter(wrong), None))
        return False

    _by_halves(units, attempt)
    rest = {f: Refusal("with-autoscaler") for f in wanted if f not in proved}
    return chosen, proved, rest | refused


def _without(groups: Sequence[Fields], refused: Mapping[Field, Refusal]) -> list[Fields]:
    return [group for group in groups if refused.keys().isdisjoint(group)]


def _union(groups: Iterable[Fields]) -> Fields:
    return {field: value for group in groups for field, value in group.items()}


def _conflicts(groups: Sequence[Fields], keys: _Keys, now: Fields) -> dict[Field, Refusal]:
    """The fields whose key also sets a field that is to have another value."""
    wanted = _union(groups)
    goal = now | wanted
    found = {
        field: Refusal("shared", keys[field][0], other)
        for field in wanted
        for other, (key, _) in keys.items()
        if key == keys[field][0] and _amount(goal.get(other)) != _amount(goal[field])
    }
    # A refused field holds back its group, which can conflict with further groups.
    return found and found | _conflicts(_without(groups, found), keys, now)


def _joined_by_key(groups: Sequence[Fields], keys: _Keys) -> list[Fields]:
    """Groups that share a key can only change together."""
    units: list[Fields] = []
    for group in groups:
        own = {keys[field][0] for field in group}
        joined = [unit for unit in units if any(keys[field][0] in own for field in unit)]
        units = [*(unit for unit in units if unit not in joined), _union((*joined, group))]
    return units


def _by_halves(items: Sequence[_Item], attempt: Callable[[Sequence[_Item]], bool]) -> None:
    """All at once, and where that fails each half."""
    if items and not attempt(items) and len(items) > 1:
        _by_halves(items[: len(items) // 2], attempt)
        _by_halves(items[len(items) // 2 :], attempt)


def _kept(wrong: Iterable[Field], fields: Fields, keys: _Keys, now: Fields) -> Values:
    """Stating `resources` turns a preset off, so what the preset gave is stated too."""
    blocks = {
        (field.owner, field.location[:-2]): keys[field][0][:-2]
        for field in fields
        if keys[field][0][-2:] == field.location[-2:]
    }
    return {
        blocks[field.owner, field.location[:-2]] + field.location[-2:]: now[field]
        for field in wrong
        if field in now and field not in fields and (field.owner, field.location[:-2]) in blocks
    }


def _in_unit(value: Any, unit: str) -> Any:
    """`unit` is what the template itself writes after the value."""
    if not unit:
        return value
    whole, rest = divmod(parse_nanos(value), parse_nanos(f"1{unit}"))
    return parse_nanos(value) / parse_nanos(f"1{unit}") if rest else whole


def _probe(render: Render, now: Fields, units: Values) -> _Keys:
    """Give each key a number of its own, and see which fields show it."""
    taken = set(map(str, now.values()))
    percents = (n for n in range(11, _FIRST_MARK) if str(n) not in taken)
    marks: dict[int, tuple[Location, Any]] = {}
    for number, (key, unit) in enumerate(units.items(), _FIRST_MARK):
        mark = next(percents) if unit == "%" else number
        marks[mark] = key, mark if unit in {"", "%"} else f"{mark}{unit}"
    found: _Keys = {}

    def attempt(some: Sequence[int]) -> bool:
        try:
            fields = render(dict(marks[mark] for mark in some))
        except InputError:
            return False
        for field, value in fields.items():
            number = _NUMBER.fullmatch(str(value))
            if number and int(number[1]) in some and value != now.get(field):
                key, given = marks[int(number[1])]
                found.setdefault(field, (key, "" if isinstance(given, str) else number[2]))
        return True

    _by_halves(list(marks), attempt)
    return found


def _known_keys(values: Any, now: Fields, wanted: Fields) -> Values:
    """Keys whose name or value suggests a size, each with the unit to try it in."""
    units = {"cpu": "m", "memory": "Mi"}
    current = {str(now[f]): units.get(str(f.location[-1]), "%") for f in wanted if f in now}
    keys: Values = {}
    for at, value in leaves(values):
        name = " ".join(map(str, at[-2:])).lower()
        if at and str(at[-1]).lower().endswith("resources") and isinstance(value, dict | None):
            keys |= _block(at)
        elif isinstance(value, dict | list | bool) or not isinstance(_amount(value or 0), int):
            continue
        elif re.search("utili[sz]ation|target(cpu|mem)", name):
            keys |= {at: "%"} if "%" in current.values() else {}
        elif "cpu" in name or "mem" in name:
            is_bare = isinstance(value, int | float) and at not in keys
            keys[at] = "" if is_bare else "m" if "cpu" in name else "Mi"
        elif str(value) in current and not re.fullmatch(r"\d", str(value)):
            keys[at] = current[str(value)]
    return keys


def _unstated_keys(values: Any, fields: Iterable[Field]) -> Values:
    """A template may read a `resources` key that values.yaml does not have."""
    names = {step for field in fields for step in (field.owner.name, *field.location[-4:-3])}
    keys: Values = {}
    for at, value in leaves(values):
        if not isinstance(value, dict) or "resources" in value:
            continue
        if not at or at[-1] in names or value.keys() & {"image", "replicas", "replicaCount"}:
            keys |= _block((*at, "resources"))
    return keys


def _block(at: Location) -> Values:
    return {(*at, *steps): "m" if steps[1] == "cpu" else "Mi" for steps in _AMOUNTS}
