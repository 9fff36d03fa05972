"""Reading the fields of a custom resource, which no schema has checked."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, as_count, as_mapping
from kuberoom.quantity import MI

_JVM_SIZE = re.compile(r"(?i)([0-9]{1,18}(?:\.[0-9]{1,9})?) ?(?:([kmgtp])(?:i?b?)|(b))?")


def table(value: Plain, path: str) -> Plain:
    """The mapping at a dotted path, which is empty if it is not set."""
    for step in path.split("."):
        value = as_mapping(value.get(step), path)
    return value


def tables(value: Plain, field: str) -> list[Plain]:
    if not isinstance(items := value.get(field), list | None):
        raise InputError(f"{field}: expected a list")
    return [as_mapping(item, field) for item in items or ()]


def count(value: Plain, field: str, default: int) -> int:
    return default if value.get(field) is None else as_count(value[field], field)


def first(*values: Any) -> Any:
    return next((value for value in values if value not in (None, "")), None)


def is_true(value: object) -> bool:
    """A setting that may be written as text."""
    return str(value).lower() == "true"


def sides(value: Plain) -> tuple[Plain, Plain]:
    """Copies of its requests and its limits."""
    return dict(table(value, "resources.requests")), dict(table(value, "resources.limits"))


def only(value: Plain, *fields: str) -> Plain:
    return {field: value[field] for field in fields if value.get(field) is not None}


def jvm_mebibytes(size: object, field: str, *, bare_unit: int) -> int:
    """To Spark and Flink, 512m is 512Mi. They differ on a number with no unit."""
    if not (match := _JVM_SIZE.fullmatch(str(size).strip())):
        raise InputError(f"{field}: {size!r} is not a size; write it like 512m or 4g")
    number, prefix, in_bytes = match.groups()
    unit = 1024 ** ("kmgtp".index(prefix.lower()) + 1) if prefix else 1 if in_bytes else bare_unit
    return int(Fraction(number) * unit / MI)


def with_container(template: Plain, container: Plain, field: str = "containers") -> Plain:
    """The pod template with this container, in place of any that has its name."""
    spec = table(template, "spec")
    others = [c for c in tables(spec, field) if c.get("name") != container["name"]]
    return template | {"spec": spec | {field: [*others, container]}}


def sized(name: str, cpu: str, memory: str) -> Plain:
    """A container whose requests are its limits."""
    return {"name": name, "resources": {"limits": {"cpu": cpu, "memory": memory}}}


def find(catalog: Catalog, name: object, *kinds: str) -> Plain | None:
    """Another custom resource in SOURCE."""
    found = (item for (_, key), (_, item) in catalog.others.items() if key.kind in kinds)
    return next((item.body for item in found if item.metadata.name == name), None)


def written_containers(catalog: Catalog) -> Iterator[Plain]:
    """Those of SOURCE's controllers, with the image and arguments that the schema drops."""
    waiting = [batch.document for batch in catalog.batches]
    while waiting:
        match waiting.pop():
            case list(items) | {"items": list(items)}:
                waiting += items
            case {"spec": {"template": {"spec": {"containers": list(containers)}}}}:
                yield from (container for container in containers if isinstance(container, dict))
