"""The paths of the fields that the schema keeps, found from its types."""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields


@cache
def field_paths(kind: type[Struct]) -> frozenset[str]:
    """As in "spec", "spec.containers" and "spec.containers.name". A list adds nothing to a path."""
    paths = set()
    for field in fields(kind):
        paths.add(field.encode_name)
        for part in _structs_in(field.type):
            paths.update(f"{field.encode_name}.{path}" for path in field_paths(part))
    return frozenset(paths)


def _structs_in(annotation: Any) -> Iterator[type[Struct]]:
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        yield annotation
    for argument in get_args(annotation):
        yield from _structs_in(argument)
