"""The schema of kuberoom.toml agrees with the code that reads it."""

import json
import re
import tomllib

import pytest
from jsonschema import Draft7Validator

from kuberoom.errors import InputError
from kuberoom.formats.operator_rules import RULES_FILE
from kuberoom.formats.settings import parse_settings
from tests.docs.pages import ROOT, pages
from tests.docs.settings_schema import schema_text

SCHEMA = json.loads(schema_text())


def test_it_takes_every_example():
    Draft7Validator.check_schema(SCHEMA)
    files = [*ROOT.glob("examples/**/*.toml"), *ROOT.glob("tests/formats/*.toml"), RULES_FILE]
    texts = [file.read_text() for file in files if "baseline" not in file.name]
    texts += re.findall(r"(?s)```toml\n(.*?)```", "\n".join(pages().values()))
    assert len(texts) > 10
    for text in texts:
        Draft7Validator(SCHEMA).validate(tomllib.loads(text))


@pytest.mark.parametrize(
    "text",
    [
        "version = 2",
        "[jbos]",
        "jobs.default_duration = [1]",
        "footprint.ignore = 'Kind'",
        "[[footprint.sidecar]]\nrole = 'app'",
        "[[footprint.sidecar]]\nname = 'x'\nrole = 'main'",
    ],
)
def test_it_refuses_what_kuberoom_refuses(text):
    with pytest.raises(InputError):
        parse_settings(text, "kuberoom.toml")
    assert not Draft7Validator(SCHEMA).is_valid(tomllib.loads(text))
