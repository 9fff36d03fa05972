"""Reading `kuberoom.toml`."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from kuberoom.analysis.budget.settings import BudgetSettings
from kuberoom.analysis.reserve.settings import ReserveSettings
from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.analysis.vm.settings import EnvelopeSettings, TopologySettings
from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike, read_text
from kuberoom.formats.yaml_mistakes import with_plain_line_ends
from kuberoom.kube.operators.settings import FootprintSettings
from kuberoom.model.accepted import AcceptSettings
from kuberoom.model.prices import PriceSettings
from kuberoom.model.resources import Resources, parse_resources
from kuberoom.model.settings import Bytes, Millicores, Seconds, Section, parse_duration
from kuberoom.quantity import parse_amount
from kuberoom.review.settings import ReviewSettings
from kuberoom.scenarios.settings import DrainSettings, JobSettings, PoolSettings

DEFAULT_FILE = Path("kuberoom.toml")
FORMAT_VERSION = 1


class Settings(Section, frozen=True):
    version: int = FORMAT_VERSION
    footprint: FootprintSettings = FootprintSettings()
    jobs: JobSettings = JobSettings()
    reserve: ReserveSettings = ReserveSettings()
    topology: TopologySettings = TopologySettings()
    envelope: EnvelopeSettings = EnvelopeSettings()
    rightsize: RightsizeSettings = RightsizeSettings()
    budget: BudgetSettings = BudgetSettings()
    review: ReviewSettings = ReviewSettings()
    prices: PriceSettings = PriceSettings()
    drain: DrainSettings = DrainSettings()
    pool: tuple[PoolSettings, ...] = ()
    accept: tuple[AcceptSettings, ...] = ()

    def __post_init__(self) -> None:
        names = [pool.name for pool in self.pool]
        for name in (name for name in names if names.count(name) > 1):
            raise InputError(f"pool: {name!r} is given twice")


def settings_path(config: PathLike | None) -> Path | None:
    """The file in force: the one named, else `kuberoom.toml` in the current folder, else none."""
    if config is not None:
        return Path(config)
    return DEFAULT_FILE if DEFAULT_FILE.exists() else None


def load_settings(config: PathLike | None) -> Settings:
    path = settings_path(config)
    return Settings() if path is None else parse_settings(read_text(path), str(path))


def parse_settings(text: str, name: str) -> Settings:
    try:
        table = tomllib.loads(with_plain_line_ends(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid TOML: {error}") from None
    if table.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{name}: version {table['version']!r} is not one that this kuberoom reads "
            f"({FORMAT_VERSION}); upgrade kuberoom"
        )
    for problem in _unknown_keys(table, inspect.type_info(Settings), ""):
        raise InputError(f"{name}: {problem}")
    try:
        return msgspec.convert(table, Settings, dec_hook=decode_setting)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {located_cause(error)}") from None


def located_cause(error: msgspec.ValidationError) -> str:
    """Reword msgspec's "cause - at `$.a.b`" as "a.b: cause"."""
    match = re.fullmatch(r"(.*) - at (?:`key` in )?`\$\.?(.*)`", str(error), re.DOTALL)
    return f"{match[2]}: {match[1]}" if match and match[2] else str(error)


def decode_setting(wanted: type, value: Any) -> Any:
    if wanted is Resources and isinstance(value, str | dict):
        if isinstance(value, dict) and any(isinstance(v, dict | list) for v in value.values()):
            raise InputError('a resource name with a dot needs quotes, as in "nvidia.com/gpu"')
        return parse_resources(value, "resources")
    if isinstance(value, str | int | float):
        if wanted is Millicores:
            return Millicores(parse_amount("cpu", value))
        if wanted is Bytes:
            return Bytes(parse_amount("memory", value))
        if wanted is Seconds:
            return Seconds(parse_duration(str(value)))
    example = '{ cpu = "1", memory = "2Gi" }' if wanted is Resources else '"250m", "2Gi" or "10m"'
    raise InputError(f"{value!r} is the wrong kind of value; write it like {example}")


def _unknown_keys(value: object, shape: inspect.Type, path: str) -> Iterator[str]:
    if isinstance(shape, inspect.UnionType):
        for option in shape.types:
            yield from _unknown_keys(value, option, path)
    elif isinstance(shape, inspect.CollectionType) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unknown_keys(item, shape.item_type, f"{path.rstrip('.')}[{index}].")
    elif isinstance(shape, inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            yield from _unknown_keys(item, shape.value_type, f"{path}{key}.")
    elif isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in shape.fields}
        for key, item in value.items():
            if key in fields:
                yield from _unknown_keys(item, fields[key], f"{path}{key}.")
            else:
                nearest = difflib.get_close_matches(key, fields, n=1, cutoff=0)
                hint = f"; did you mean {path}{nearest[0]}?" if nearest else ""
                yield f"unknown key {path}{key}{hint}"
