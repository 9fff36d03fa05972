"""What machines cost, and the `[prices]` settings."""

from collections.abc import Mapping
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from kuberoom.errors import InputError
from kuberoom.model.settings import Section

HOURS_A_MONTH = 730
GPU = "nvidia.com/gpu"
MOST_AN_HOUR = 10**9

_Key = TypeVar("_Key")
_Rate = Annotated[float, Meta(ge=0, le=MOST_AN_HOUR)]


class PriceSettings(Section, frozen=True):
    """`discount` is a percentage off the lists. The rates price the nodes that no list has."""

    lists: tuple[str, ...] | str = ()
    region: str = ""
    discount: Annotated[float, Meta(ge=0, lt=100)] = 0
    core_hour: _Rate | None = None
    gib_hour: _Rate | None = None
    gpu_hour: _Rate | None = None

    def __post_init__(self) -> None:
        rates = self.core_hour, self.gib_hour
        if None in rates and any(rate is not None for rate in (*rates, self.gpu_hour)):
            raise InputError("rates need both core_hour and gib_hour")
        if 0 < self.discount < 1:
            raise InputError(f"discount is a percentage; write {100 * self.discount:g} for that")


class MachineType(Struct, frozen=True, rename="camel", omit_defaults=True):
    """One row of a price list. Its size is nominal, and what the list does not say is None."""

    name: str
    cloud: str = ""
    region: str = ""
    cpu: int | None = None
    memory: int | None = None
    gpus: int | None = None
    arch: str | None = None
    max_pods: int | None = None
    price_hour: float | None = None
    spot_price_hour: float | None = None
    allocatable_cpu: int | None = None
    allocatable_memory: int | None = None


class Prices(Struct, frozen=True, eq=False):
    """`types` has each type in each region, by its name in lower case, less the discount."""

    types: dict[str, tuple[MachineType, ...]] = {}
    settings: PriceSettings = PriceSettings()


def monthly(price_hour: float) -> float:
    return round(price_hour * HOURS_A_MONTH, 2)


def in_cents(total: float, weights: Mapping[_Key, float]) -> dict[_Key, int]:
    """Parts that add up to `total`. The cents left over go to the largest remainders."""
    cents, whole = round(total * 100), sum(weights.values()) or 1
    exact = {key: cents * weight / whole for key, weight in weights.items()}
    parts = {key: int(amount) for key, amount in exact.items()}
    for key in sorted(exact, key=lambda k: parts[k] - exact[k])[: cents - sum(parts.values())]:
        parts[key] += 1
    return parts
