"""The price lists that AWS, Azure and the Google Cloud calculator publish."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from kuberoom.errors import InputError
from kuberoom.model.prices import MOST_AN_HOUR, MachineType
from kuberoom.quantity import GI

Shape = TypeVar("Shape")

_GCP_GPUS = ("a100", "a100-80gb", "h100-80gb", "h100-80gb-mega", "h200-141gb", "b200", "l4")
_AZURE_OTHERS = re.compile("Windows|Cloud ?Services|Low Priority")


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


def from_aws_or_azure(text: str, name: str) -> tuple[list[MachineType], str | None]:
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


def from_gcp(document: object, name: str) -> Iterator[MachineType]:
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
