"""The baseline file: TOML, one fact to a line, in a stable order."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from kuberoom.analysis.footprint.baseline import Baseline, Baselines, Entry
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN, read_text
from kuberoom.formats.settings import decode_setting, located_cause
from kuberoom.formats.writing import write_file
from kuberoom.formats.yaml_mistakes import with_plain_line_ends
from kuberoom.model.resources import Resources, is_resource_name
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.settings import Section
from kuberoom.quantity import format_quantity, in_order, parse_amount

FORMAT_VERSION = 2

_TITLE = "# kuberoom footprint baseline"
# TOML cut at the end of a line is still TOML, so only a last line shows that the file is whole.
_END = "# end of baseline"
_CONFLICT = re.compile(r"(?m)^(?:<{7}|={7}|>{7})")


class _File(Section, frozen=True):
    version: int
    profiles: dict[str, Baseline]


class _NewerFormatError(InputError):
    pass


def read_baseline(path: str) -> Baselines:
    if not _exists(path):
        raise InputError(f"{path}: there is no such baseline; record one with --update")
    return _parse(read_text(path), path)


def read_replaceable(path: str) -> Baselines:
    """What `--update` would replace. A damaged baseline may go; any other file may not."""
    text = read_text(path) if _exists(path) else ""
    try:
        return _parse(text, path)
    except _NewerFormatError:
        raise
    except InputError:
        if _is_remnant(text):
            return {}
        raise InputError(
            f"{path}: this is not a baseline, so --update leaves it alone; delete it or name "
            "another file"
        ) from None


def write_baseline(path: str, baselines: Baselines) -> None:
    lines = [f"{_TITLE}. Rewrite it with --update.", f"version = {FORMAT_VERSION}"]
    for name in sorted(baselines):
        lines += _profile_lines(f"profiles.{_key(name)}", baselines[name])
    text = "\n".join([*lines, "", _END, ""])
    write_file(path, text, lambda _: read_replaceable(path) is not None)


def _exists(path: str) -> bool:
    if path == STDIN:
        raise InputError("--baseline needs a file, not standard input")
    return Path(path).exists()


def _is_remnant(text: str) -> bool:
    """Whether it starts or ends as a baseline does. A page that only quotes one does neither."""
    lines = [line for line in text.strip().splitlines() if not _CONFLICT.match(line)] or [""]
    return lines[0].startswith(_TITLE) or lines[-1] == _END or _TITLE.startswith(text.strip())


def _parse(text: str, path: str) -> Baselines:
    def damaged(cause: object) -> InputError:
        return InputError(
            f"{path}: the baseline is damaged: {cause}. Restore it, or record it with --update"
        )

    try:
        table = tomllib.loads(with_plain_line_ends(text))
    except (ValueError, RecursionError) as error:
        if conflict := _CONFLICT.search(text):
            line = text.count("\n", 0, conflict.start()) + 1
            raise damaged(f"there is a merge conflict at line {line}") from None
        raise damaged(error) from None
    version = table.get("version")
    if type(version) is int and version > FORMAT_VERSION:
        raise _NewerFormatError(
            f"{path}: baseline version {version} is newer than this kuberoom reads "
            f"({FORMAT_VERSION}); upgrade kuberoom"
        )
    if not text.rstrip().endswith(_END):
        raise damaged(f"its last line is not {_END!r}")
    try:
        file = msgspec.convert(table, _File, dec_hook=decode_setting)
    except msgspec.ValidationError as error:
        raise damaged(_bad_quantity(table) or located_cause(error)) from None
    for problem in _problems(file):
        raise damaged(problem)
    return file.profiles


def _bad_quantity(table: dict[str, object], path: str = "") -> str | None:
    """msgspec does not say under which keys it met a fault."""
    for key, value in table.items():
        if isinstance(value, dict):
            if found := _bad_quantity(value, f"{path}{_key(key)}."):
                return found
        elif is_resource_name(key):
            try:
                parse_amount(key, str(value))
            except InputError as error:
                return f"{path}{_key(key)}: {error}"
    return None


def _problems(file: _File) -> Iterator[str]:
    if not 1 <= file.version <= FORMAT_VERSION:
        yield f"there is no version {file.version}"
    if not file.profiles:
        yield "it has no profiles"
    for name, baseline in file.profiles.items():
        for scenario in WITH_TOTALS:
            if not {"cpu", "memory", "pods"} <= baseline.ceilings.get(scenario, {}).keys():
                yield f"profile {name} lacks a ceiling for cpu, memory or pods in {scenario}"
            if baseline.storage is not None and scenario not in baseline.storage:
                yield f"profile {name} lacks a ceiling for storage in {scenario}"


def _profile_lines(table: str, baseline: Baseline) -> Iterator[str]:
    yield from ("", f"[{table}]")
    for scenario in WITH_TOTALS:
        yield f"ceilings.{scenario} = {_resources(baseline.ceilings[scenario])}"
    if baseline.storage:
        yield f"storage = {_inline({n: _size(size) for n, size in baseline.storage.items()})}"
    for name, size in sorted(baseline.claims.items()):
        yield f"claims.{_key(name)} = {_size(size)}"
    if baseline.unbounded:
        yield f"unbounded = [{', '.join(map(_text, baseline.unbounded))}]"
    for name in sorted(baseline.workloads):
        yield from ("", f"[{table}.workloads.{_key(name)}]")
        yield from _entry_lines(baseline.workloads[name])


def _entry_lines(entry: Entry) -> Iterator[str]:
    yield f"pods = {_inline({scenario: str(count) for scenario, count in entry.pods.items()})}"
    yield f"pod = {_resources(entry.pod)}"
    for field in ("containers", "sidecars", "init_containers"):
        for name, requests in sorted(getattr(entry, field).items()):
            yield f"{field}.{_key(name)} = {_resources(requests)}"
    for field in ("pod_level", "overhead"):
        if requests := getattr(entry, field):
            yield f"{field} = {_resources(requests)}"
    if entry.storage:
        yield f"storage = {_size(entry.storage)}"
    if entry.refused:
        yield "refused = true"


def _size(size: int) -> str:
    return _text(format_quantity("storage", int(size)))


def _resources(resources: Resources) -> str:
    return _inline({n: _text(format_quantity(n, resources[n])) for n in in_order(resources)})


def _inline(values: Mapping[str, str]) -> str:
    pairs = ", ".join(f"{_key(name)} = {value}" for name, value in values.items())
    return f"{{ {pairs} }}" if pairs else "{}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _text(name)


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
