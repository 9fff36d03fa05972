"""How a setting names workloads: NAME or NAMESPACE/NAME, with shell wildcards."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

from kuberoom.model.workload import WorkloadKey

Value = TypeVar("Value")


def matches(pattern: str, namespace: str, name: str) -> bool:
    return fnmatchcase(name, pattern) or fnmatchcase(f"{namespace}/{name}", pattern)


def values_for(table: Mapping[str, Value], key: WorkloadKey) -> list[Value]:
    """The value under NAMESPACE/NAME, else under NAME, else those of every matching pattern."""
    for exact in (f"{key.namespace}/{key.name}", key.name):
        if exact in table:
            return [table[exact]]
    return [value for pattern, value in table.items() if matches(pattern, key.namespace, key.name)]


def value_for(table: Mapping[str, Value], key: WorkloadKey) -> Value | None:
    """Of several patterns, the first wins."""
    return next(iter(values_for(table, key)), None)
