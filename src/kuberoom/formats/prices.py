"""Price lists: telling their formats apart, and reading our own CSV."""

import re
from collections.abc import Iterator
from typing import Any

from kuberoom.formats.cloud_prices import from_aws_or_azure, from_gcp
from kuberoom.formats.csv import Sheet, parse_sheet
from kuberoom.formats.yaml import read_yaml
from kuberoom.model.prices import MOST_AN_HOUR, MachineType
from kuberoom.quantity import MI, InvalidQuantity, parse_supply

_REQUIRED = ("type", "cpu", "memory_mib", "price_hour")
_OPTIONAL = ("cloud", "region", "gpus", "arch", "max_pods", "spot_price_hour")
_ALLOCATABLE = ("allocatable_cpu", "allocatable_memory")
_ARCHITECTURES = {"amd64": "amd64", "x86_64": "amd64", "arm64": "arm64", "aarch64": "arm64"}


def parse_prices(text: str, name: str) -> tuple[list[MachineType], str | None]:
    """The rows, and the address of the next page if the list has one."""
    if text.lstrip().startswith("{"):
        return from_aws_or_azure(text, name)
    if re.search(r"(?m)^compute:\s*$", text):
        return list(from_gcp(next(read_yaml(text, name)).value, name)), None
    return list(_csv(parse_sheet(text, name, _REQUIRED, (*_OPTIONAL, *_ALLOCATABLE)))), None


def _csv(sheet: Sheet) -> Iterator[MachineType]:
    def texts(column: str) -> list[str]:
        return list(sheet.columns.get(column) or [""] * len(sheet.lines))

    def numbers(column: str, unit: int = 1, *, whole: bool = False) -> list[Any]:
        if column not in sheet.columns:
            return [None] * len(sheet.lines)
        values = sheet.numbers(column, whole=whole)
        for row, value in enumerate(values):
            if value is not None and (value > MOST_AN_HOUR or not (value or column == "gpus")):
                cause = "is beyond any machine" if value else "is zero; leave it empty if unknown"
                raise sheet.error(row, f"{column}: {sheet.columns[column][row]!r} {cause}")
        is_amount = whole or unit > 1
        return [v if v is None or not is_amount else round(v * unit) for v in values]

    columns = zip(
        sheet.texts("type"),
        map(str.lower, texts("cloud")),
        texts("region"),
        numbers("cpu", 1000),
        numbers("memory_mib", MI, whole=True),
        numbers("gpus", whole=True),
        (_architecture(sheet, *cell) for cell in enumerate(texts("arch"))),
        numbers("max_pods", whole=True),
        numbers("price_hour"),
        numbers("spot_price_hour"),
        *([_quantity(sheet, c, *cell) for cell in enumerate(texts(c))] for c in _ALLOCATABLE),
        strict=True,
    )
    seen: dict[tuple[str, str], MachineType] = {}
    for row, cells in enumerate(columns):
        found = MachineType(*cells)
        if seen.setdefault((found.name.lower(), found.region), found) != found:
            raise sheet.error(row, f"{found.name} is listed twice, with different figures")
        stated = (found.allocatable_cpu, found.cpu), (found.allocatable_memory, found.memory)
        for column, (part, size) in zip(_ALLOCATABLE, stated, strict=True):
            if part is not None and size and not size / 100 < part <= size:
                cause = "does not suit the machine's size; write a quantity like 1930m or 3114Mi"
                raise sheet.error(row, f"{column}: {sheet.columns[column][row]!r} {cause}")
        yield found


def _architecture(sheet: Sheet, row: int, cell: str) -> str | None:
    if cell and cell.lower() not in _ARCHITECTURES:
        raise sheet.error(row, f"arch: {cell[:40]!r} is not amd64 or arm64")
    return _ARCHITECTURES.get(cell.lower())


def _quantity(sheet: Sheet, column: str, row: int, cell: str) -> int | None:
    try:
        return parse_supply(column.removeprefix("allocatable_"), cell) if cell else None
    except InvalidQuantity as error:
        raise sheet.error(row, f"{column}: {error}") from None
