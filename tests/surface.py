"""Everything that a user's program can depend on, as lists of names.

`python -m tests.surface > tests/formats/surface-vN.json` freezes it for a release.
"""

import inspect
import json
import re

import click
import msgspec.inspect as shapes
import yaml

import kuberoom
from kuberoom.cli.main import EXIT_CLOSED_PIPE, EXIT_ERROR, EXIT_INTERRUPTED
from kuberoom.cli.output import EXIT_CODES
from kuberoom.formats.settings import Settings
from tests.docs.references import commands, documented_findings
from tests.recorded import DUMPS, MANIFESTS
from tests.support.command import kuberoom as run
from tests.support.paths import ROOT, SAMPLES

INSTALLER = ROOT / "src/kuberoom/formats/installer"


def surface():
    """A later release may add to each list, and take from none."""
    return _command_line() | _csv_columns() | _library() | _settings_and_codes() | _integrations()


def _command_line():
    found = {}
    for name, command in commands():
        flags = [p for p in command.params if isinstance(p, click.Option)]
        found[f"kuberoom {name}"] = sorted(f for p in flags for f in (*p.opts, *p.secondary_opts))
        found[f"kuberoom {name}: values"] = sorted(
            f"{max(p.opts, key=len)}={choice}"
            for p in command.params
            for choice in getattr(p.type, "choices", ())
        )
    variables = {p.envvar for _, command in commands() for p in command.params if p.envvar}
    exits = EXIT_CODES | {"error": EXIT_ERROR, "interrupted": EXIT_INTERRUPTED}
    exits["closed pipe"] = EXIT_CLOSED_PIPE
    return found | {
        "environment variables": sorted(variables),
        "exit codes": sorted(f"{code}: {meaning}" for meaning, code in exits.items()),
    }


def _library():
    methods = inspect.getmembers(kuberoom.Report, inspect.isfunction)
    found = {"Report: methods": [name for name, _ in methods if name[0] != "_"]}
    for name in kuberoom.__all__:
        public = getattr(kuberoom, name)
        if inspect.isclass(public) and issubclass(public, Exception):
            found[name] = []
            continue
        parameters = inspect.signature(public).parameters.values()
        found[name] = [p.name for p in parameters]
        if inspect.isclass(public) and issubclass(public, kuberoom.Report | kuberoom.Finding):
            kind = [f"kind={public.kind}"] if hasattr(public, "kind") else []
            found[f"{name}: JSON"] = [*kind, *sorted(set(paths(shapes.type_info(public))))]
        else:
            positional = [p for p in parameters if p.kind is not p.KEYWORD_ONLY]
            found[f"{name}: calls"] = [
                *(f"{p.name} is argument {n}" for n, p in enumerate(positional, 1)),
                *(f"{p.name} is optional" for p in parameters if p.default is not p.empty),
            ]
    return found


def _settings_and_codes():
    return {
        "kuberoom.toml": sorted(set(paths(shapes.type_info(Settings)))),
        "finding codes": list(documented_findings()),  # tests/docs holds these to the source
    }


def _csv_columns():
    cluster = "--cluster", DUMPS / "get.json"
    source = MANIFESTS / "telemetry.yaml"
    prices = "--prices", SAMPLES / "prices-v1.csv"
    questions = {
        "nodes": [*cluster, *prices],
        "why": cluster,
        "budget": cluster,
        "footprint": [source],
        "fit": [source, "--node", "cpu=8,memory=16Gi"],
        "plan": [source, *prices, "--region", "eu-west-1"],
        "rightsize": ["--cluster", SAMPLES / "review-v1b/evidence/snapshot.json.gz"],
    }
    tables = {name: run(name, *words, "-o", "csv").out for name, words in questions.items()}
    return {
        f"kuberoom {name}: CSV": text.split("\n")[0].split(",") for name, text in tables.items()
    }


def _integrations():
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    bash, powershell = ((INSTALLER / f"functions.{end}").read_text() for end in ("sh", "ps1"))
    # PowerShell has no mark for a private function, so the manual says which are public.
    manual = (ROOT / "docs/reference/embed.md").read_text()
    functions = re.findall(r"(?m)^function ([\w-]+)", powershell)
    return {
        "action.yml: inputs": sorted(action["inputs"]),
        "action.yml: outputs": sorted(action["outputs"]),
        "pre-commit hooks": sorted(hook["id"] for hook in hooks),
        "Bash functions": sorted(re.findall(r"(?m)^(kuberoom_\w+)\(\)", bash)),
        "PowerShell functions": sorted(name for name in functions if f"`{name}`" in manual),
    }


def paths(shape, path="", within=()):
    """The dotted path of each field, and `PATH=VALUE` for each value of a fixed set."""
    match shape:
        case shapes.StructType(cls=struct, fields=fields) if struct not in within:
            for field in fields:
                inner = f"{path}.{field.encode_name}".lstrip(".")
                yield inner
                yield from paths(field.type, inner, (*within, struct))
        case shapes.UnionType(types=options):
            for option in options:
                yield from paths(option, path, within)
        case shapes.CollectionType(item_type=item):
            yield from paths(item, f"{path}[]", within)
        case shapes.DictType(value_type=value):
            yield from paths(value, f"{path}.*", within)
        case shapes.LiteralType(values=values):
            yield from (f"{path}={value}" for value in values)


if __name__ == "__main__":
    lines = (f"  {json.dumps(name)}: {json.dumps(parts)}" for name, parts in surface().items())
    print("{\n" + ",\n".join(lines) + "\n}")
