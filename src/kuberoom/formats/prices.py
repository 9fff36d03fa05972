"""Price lists: our CSV, and the files that AWS, Azure and the Google Cloud calculator publish."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from kuberoom.errors import InputError
from kuberoom.formats.csv import Sheet, parse_sheet
from kuberoom.formats.yaml import read_yaml
from kuberoom.model.prices import MOST_AN_HOUR, MachineType
from kuberoom.quantity import GI, MI, InvalidQuantity, parse_supply

Shape = TypeVar("Shape")

_REQUIRED = ("type", "cpu", "memory_mib", "price_hour")
_OPTIONAL = ("cloud", "region", "gpus", "arch", "max_pods", "spot_price_hour")
_ALLOCATABLE = ("allocatable_cpu", "allocatable_memory")
_ARCHITECTURES = {"amd64": "amd64", "x86_64": "amd64", "arm64": "arm64", "aarch64": "arm64"}
_GCP_GPUS = ("a100", "a100-80gb", "h100-80gb", "h100-80gb-mega", "h200-141gb", "b200", "l4")
_AZURE_OTHERS = re.compile("Windows|Cloud ?Services|Low Priority")


def parse_prices(text: str, name: str) -> tuple[list[MachineType], str | None]:
    """The rows, and the address of the next page if the list has one."""
    if text.lstrip().startswith("{"):
        return _from_json(text, name)
    if re.search(r"(?m)^compute:\s*$", text):
        return list(_gcp(next(read_yaml(text, name)).value, name)), None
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


def _typed(value: object, shape: type[Shape], place: str) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}") from None


def _positive(value: str | float | None, place: str) -> float | None:
    """The clouds write N/A or zero for what is not on sale."""
    if value is None or str(value).startswith("N/A"):
        return None
    number = _typed(value, float, f"{place}: {value!r} is not a number")
    if not 0 <= number <= MOST_AN_HOUR:
        raise InputError(f"{place}: {value!r} is out of range")
    return number or None


def _scaled(value: str | float, unit: int, place: str) -> int | None:
    return round((_positive(value, place) or 0) * unit) or None


def _from_json(text: str, name: str) -> tuple[list[MachineType], str | None]:
    try:
        document = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON: {error}") from None
    if "Items" in document:
        page = _typed(document, _AzurePage, name)
        return list(_azure(page, name)), page.next_page_link
    if "regions" in document:
        return list(_aws(_typed(document, _AwsIndex, name), name)), None
    if "config" in document:
        return list(_aws_spot(_typed(document["config"], _AwsSpot, name), name)), None
    raise InputError(f"{name}: this JSON is not a price list of AWS or Azure")


class _AwsIndex(Struct):
    regions: dict[str, dict[str, Any]]


class _AwsRow(Struct):
    price: str
    type: str = field(name="Instance Type")
    cpu: str = field(name="vCPU")
    memory: str = field(name="Memory")
    system: str = field(name="Operating System", default="Linux")


def _aws(index: _AwsIndex, name: str) -> Iterator[MachineType]:
    """The file has one location, under a name that nodes do not carry, so it has no region."""
    if len(index.regions) > 1:
        raise InputError(f"{name}: it has {len(index.regions)} locations; give the file of one")
    for rows in index.regions.values():
        for title, value in rows.items():
            place = f"{name}: {title}"
            row = _typed(value, _AwsRow, place)
            if row.system == "Linux":
                yield MachineType(
                    row.type,
                    "aws",
                    cpu=_scaled(row.cpu, 1000, place),
                    memory=_scaled(row.memory.removesuffix(" GiB").replace(",", ""), GI, place),
                    price_hour=_positive(row.price, place),
                )


class _AwsSpotPrice(Struct):
    name: str
    prices: dict[str, str]


class _AwsSpotSize(Struct, rename="camel"):
    size: str
    value_columns: list[_AwsSpotPrice]


class _AwsSpotFamily(Struct):
    sizes: list[_AwsSpotSize]


class _AwsSpotRegion(Struct, rename="camel"):
    region: str
    instance_types: list[_AwsSpotFamily]


class _AwsSpot(Struct):
    regions: list[_AwsSpotRegion]


def _aws_spot(config: _AwsSpot, name: str) -> Iterator[MachineType]:
    for region in config.regions:
        for size in (size for family in region.instance_types for size in family.sizes):
            for column in (column for column in size.value_columns if column.name == "linux"):
                price = _positive(column.prices.get("USD"), f"{name}: {size.size}, {region.region}")
                yield MachineType(size.size, "aws", region.region, spot_price_hour=price)


class _AzureItem(Struct, rename="camel"):
    arm_sku_name: str
    arm_region_name: str
    sku_name: str
    product_name: str
    type: str
    retail_price: float
    unit_of_measure: str = "1 Hour"
    effective_start_date: str = ""


class _AzurePage(Struct, rename="pascal"):
    items: list[_AzureItem]
    next_page_link: str | None = None


def _azure(page: _AzurePage, name: str) -> Iterator[MachineType]:
    """Oldest first, since a later row replaces an earlier one."""
    for item in sorted(page.items, key=lambda item: item.effective_start_date):
        is_hourly = (item.type, item.unit_of_measure) == ("Consumption", "1 Hour")
        if is_hourly and not _AZURE_OTHERS.search(f"{item.product_name} {item.sku_name}"):
            price = _positive(item.retail_price, f"{name}: {item.arm_sku_name}")
            spot = item.sku_name.endswith(" Spot")
            yield MachineType(
                item.arm_sku_name,
                "azure",
                item.arm_region_name,
                price_hour=None if spot else price,
                spot_price_hour=price if spot else None,
            )


class _GcpCost(Struct):
    hour: float | None = None
    hour_spot: float | None = None


class _GcpType(Struct):
    cpu: float
    ram: float
    cost: dict[str, _GcpCost] = {}


def _gcp(document: object, name: str) -> Iterator[MachineType]:
    """Its monthly figures include a discount for sustained use, and are not read."""
    compute = _typed(document, dict[str, Any], name).get("compute")
    instances = _typed(compute, dict[str, Any], f"{name}: compute").get("instance")
    for title, value in _typed(instances, dict[str, Any], f"{name}: compute.instance").items():
        place = f"{name}: {title}"
        row = _typed(value, _GcpType, place)
        gpus = sum(_typed(value.get(model, 0), int, place) for model in _GCP_GPUS)
        for region, cost in row.cost.items():
            yield MachineType(
                title,
                "gcp",
                region,
                _scaled(row.cpu, 1000, place),
                _scaled(row.ram, GI, place),
                gpus,
                price_hour=_positive(cost.hour, place),
                spot_price_hour=_positive(cost.hour_spot, place),
            )
