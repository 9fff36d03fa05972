"""The built-in rules for operators, which are data in the form of `kuberoom.toml`."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec

from kuberoom.kube.operators.settings import FootprintSettings

RULES_FILE = Path(__file__).with_suffix(".toml")


@cache
def built_in_rules() -> FootprintSettings:
    table = tomllib.loads(RULES_FILE.read_text(encoding="utf-8"))
    return msgspec.convert(table["footprint"], FootprintSettings)
