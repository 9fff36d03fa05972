"""The table of fields, parsed."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from kuberoom.kube.schema.field_table import TABLE

_FIELD = re.compile(r"(\w+)(?::(\w+)(\[\])?|=(\S+))?")


class Field(NamedTuple):
    """`type` names the table's entry for what is within, and `values` are an enum's."""

    field_class: str
    type: str
    is_list: bool
    values: tuple[str, ...]


@cache
def field_types() -> Mapping[str, Mapping[str, Field]]:
    types: dict[str, dict[str, Field]] = {}
    for entry in re.split(r"\n+(?=\S)", TABLE.strip()):
        name, *words = re.sub(r"\|\s+", "|", entry).split()
        fields, field_class = types.setdefault(name, {}), ""
        for word in words:
            if word.endswith(":"):
                field_class = word.removesuffix(":")
                continue
            match = _FIELD.fullmatch(word)
            assert match, word
            values = tuple(match[4].split("|")) if match[4] else ()
            fields[match[1]] = Field(field_class, match[2] or "", bool(match[3]), values)
    return types
