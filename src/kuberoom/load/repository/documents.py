"""The YAML of a repository as plain values, and values as files for Helm and Kustomize."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import read_text
from kuberoom.formats.yaml import read_yaml
from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository.checkouts import shown


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def documents(text: str, name: str) -> list[Any]:
    return [value for value, _ in read_yaml(text, name)]


def mapping_in(text: str, name: str) -> dict[str, Any]:
    """The first document, or an empty mapping where there is none."""
    value: object = next(iter(documents(text, name)), {})
    if not isinstance(value, dict):
        raise InputError(f"{name}: expected a mapping of keys to values")
    return value


def read_mapping(file: Path) -> dict[str, Any]:
    return mapping_in(read_text(shown(file)), shown(file))


def spec_of(item: schema.Other, kind: type[schema.Decoded]) -> schema.Decoded:
    spec = item.body.get("spec") or {}
    typed = convert(spec, kind)
    # In Helm values a null deletes a default, so it must outlast the conversion.
    if isinstance(spec.get("values"), Mapping) and hasattr(typed, "values"):
        return replace(typed, values=spec["values"])  # type: ignore[type-var,unused-ignore]
    return typed
