"""The `[[pool]]` settings."""

import pytest

from kuberoom.errors import InputError
from kuberoom.formats.settings import parse_settings


def test_a_pool_is_given_once():
    with pytest.raises(InputError, match=r"k\.toml: pool: 'a' is given twice"):
        parse_settings('[[pool]]\nname = "a"\n[[pool]]\nname = "a"', "k.toml")
