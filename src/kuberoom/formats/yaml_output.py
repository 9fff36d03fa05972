"""YAML as a person would write it."""

from typing import Any

import yaml


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(document: object) -> str:
    """Keys keep their order, and text of several lines is a literal block."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=10**6)
