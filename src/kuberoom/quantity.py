"""Kubernetes quantities as exact integers, and every way in which they are written.

An *amount* is what the scheduler counts in: millicores for CPU, whole units for anything else.
"""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from math import ceil

from kuberoom.errors import InputError

KI, MI, GI, TI = 2**10, 2**20, 2**30, 2**40
MAX_AMOUNT = 2**63 - 1
MAX_EXPONENT = 1000
MAX_LENGTH = 200
MAIN = ("cpu", "memory")
COLUMN_UNITS = {"cpu": "cores", "memory": "GiB", "pods": ""}
# Prefixes of what a node has of volumes: attachments by CSI driver, and free volumes by class.
ATTACHMENTS, FREE_VOLUMES = "volumeattachments:", "persistentvolumes:"

_NANOS = 10**9
_CORES = " cores"
_FIRST = {"cpu": 0, "memory": 1, "pods": 2}
_SCALES = {"cpu": 1000, "memory": GI}
_BINARY = {"Ei": 2**60, "Pi": 2**50, "Ti": TI, "Gi": GI, "Mi": MI, "Ki": KI}
_DECIMAL = {"E": 18, "P": 15, "T": 12, "G": 9, "M": 6, "k": 3, "": 0, "m": -3, "u": -6, "n": -9}
_SYNTAX = re.compile(
    r"(?P<sign>[+-]?)(?P<number>[0-9]+\.?[0-9]*|\.[0-9]+)"
    r"(?:[eE](?P<exponent>[+-]?[0-9]+)|(?P<suffix>[KMGTPE]i|[numkMGTPE]?))"
)
_NEAR_MISS = re.compile(r"([0-9.]+)\s*([kmgtp])(i?)b?", re.IGNORECASE)

Scalar = str | int | float | None
"""A quantity as JSON, YAML or TOML delivers it."""


class InvalidQuantity(InputError):  # noqa: N818
    """Text that Kubernetes would not accept as a quantity."""


@lru_cache(maxsize=65536, typed=True)
def parse_nanos(value: Scalar) -> int:
    """The value in billionths, rounded away from zero as Kubernetes' parser does. Null is zero."""
    if value is None:
        return 0
    text = value.strip() if isinstance(value, str) else repr(value)
    if len(text) > MAX_LENGTH:
        raise InvalidQuantity(f"{text[:20]!r}... is over {MAX_LENGTH} characters long")
    match = _SYNTAX.fullmatch(text)
    if match is None:
        raise InvalidQuantity(f"{value!r} is not a quantity; {_suggestion(text)}")
    number, suffix = Fraction(match["number"]), match["suffix"]
    if suffix in _BINARY:
        magnitude = min(number * _BINARY[suffix], Fraction(MAX_AMOUNT))
    else:
        exponent = _DECIMAL[suffix] if match["exponent"] is None else int(match["exponent"])
        if abs(exponent) > MAX_EXPONENT:
            raise InvalidQuantity(f"{text!r} has an exponent beyond {MAX_EXPONENT}")
        magnitude = number * Fraction(10) ** exponent
    if magnitude > MAX_AMOUNT:
        raise InvalidQuantity(f"{text!r} is too large: Kubernetes counts in 64-bit integers")
    nanos = ceil(magnitude * _NANOS)
    return -nanos if match["sign"] == "-" else nanos


def _suggestion(text: str) -> str:
    if "{{" in text or "${" in text:
        return "it looks like a template that was not rendered"
    if match := _NEAR_MISS.fullmatch(text):
        number, prefix = match[1], match[2].upper()
        if match[3]:
            return f"write {number}{prefix}i"
        decimal = "k" if prefix == "K" else prefix
        return f"write {number}{prefix}i (powers of 1024) or {number}{decimal} (powers of 1000)"
    return "write it like 250m, 1.5 or 2Gi"


def _parse_non_negative(resource: str, value: Scalar) -> int:
    nanos = parse_nanos(value)
    if nanos < 0:
        raise InvalidQuantity(f"{value!r} is negative")
    if resource == "cpu" and nanos > MAX_AMOUNT * 10**6:
        raise InvalidQuantity(f"{value!r} is too large: Kubernetes counts in 64-bit millicores")
    return nanos


def parse_thousandths(resource: str, value: Scalar) -> int:
    """The value as the API server stores it in a container: rounded up to 0.001."""
    return divide_up(_parse_non_negative(resource, value), 10**6)


def thousandths_per_amount(resource: str) -> int:
    return 1 if resource == "cpu" else 1000


def parse_amount(resource: str, value: Scalar) -> int:
    """The amount, rounded up: right for demand, and what the scheduler does to any quantity."""
    return divide_up(parse_thousandths(resource, value), thousandths_per_amount(resource))


def parse_supply(resource: str, value: Scalar) -> int:
    """The amount, rounded down: for a size that someone declares to have."""
    return _parse_non_negative(resource, value) // (10**6 * thousandths_per_amount(resource))


def divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def round_up(value: int | Fraction, step: int) -> int:
    return ceil(Fraction(value) / step) * step


def round_down(value: int | Fraction, step: int) -> int:
    return value // step * step


def is_bytes(resource: str) -> bool:
    return resource in {"memory", "ephemeral-storage", "storage"} or resource.startswith(
        "hugepages-"
    )


def format_quantity(resource: str, amount: int) -> str:
    """Exact text that Kubernetes reads back as the same amount: for files and patches."""
    if resource == "cpu":
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if amount and is_bytes(resource):
        for suffix, unit in _BINARY.items():
            if amount % unit == 0:
                return f"{amount // unit}{suffix}"
    return str(amount)


def is_large(resource: str, amount: int) -> bool:
    """Whether it would take five digits in millicores or Mi."""
    unit = 1 if resource == "cpu" else MI if is_bytes(resource) else None
    return unit is not None and abs(amount) >= 10_000 * unit


def format_amount(resource: str, amount: int | None) -> str:
    """Text for people: millicores and Mi, or cores and Gi where it is large.

    A figure with a decimal point may be rounded; any other is exact.
    """
    if amount is None or not is_large(resource, amount):
        return in_small_units(resource, amount)
    unit, suffix = (TI, "Ti") if abs(amount) >= 64 * TI else (GI, "Gi")
    if resource == "cpu":
        unit, suffix = 1000, _CORES
    has_two_digits = abs(amount) < 100 * unit and amount * 10 % unit
    return _scaled(amount, unit, suffix, 2 if has_two_digits else 1)


def in_small_units(resource: str, amount: int | None) -> str:
    """Millicores and Mi at any size, as they are written in a manifest."""
    if amount is None:
        return "unknown"
    if resource == "cpu" and amount:
        return f"{amount}m"
    if not amount or not is_bytes(resource):
        return str(amount)
    if abs(amount) < MI:
        return f"{amount // KI}Ki" if amount % KI == 0 else f"{amount}B"
    return _scaled(amount, MI, "Mi", 1)


def _scaled(amount: int, unit: int, suffix: str, digits: int) -> str:
    return f"{amount / unit:.{digits}f}{suffix}" if amount % unit else f"{amount // unit}{suffix}"


def signed(name: str, amount: int | None) -> str:
    return "+" * bool(amount and amount > 0) + format_amount(name, amount)


def exact_amount(resource: str, amount: int) -> str:
    """Text for people in which a single byte shows."""
    short = format_amount(resource, amount)
    if "." not in short:
        return short
    if resource == "cpu":
        return f"{Decimal(amount) / 1000}{_CORES}"
    exact = format_quantity(resource, amount)
    return f"{exact}B" if exact.isdigit() else exact


def exact_difference(resource: str, difference: int) -> str:
    return ("+" if difference > 0 else "-") + exact_amount(resource, abs(difference))


def in_order(names: Iterable[str]) -> list[str]:
    """CPU, memory and pods, then the rest by name."""
    return sorted(names, key=lambda name: (_FIRST.get(name, len(_FIRST)), name))


def resource_label(name: str) -> str:
    return "CPU" if name == "cpu" else name


def describe_amount(name: str, amount: int | None, *, exact: bool = False) -> str:
    """As in "250m CPU", "64Mi memory" or "3 pods". `exact` is for a figure to be copied."""
    label = "pod" if (name, amount) == ("pods", 1) else resource_label(name)
    if name.startswith((ATTACHMENTS, FREE_VOLUMES)):
        many, owner = "s" * (amount != 1), name.partition(":")[2]
        kind = f"volume{many} of class" if name.startswith(FREE_VOLUMES) else f"attachment{many} of"
        label = f"{kind} {owner}" if owner else f"volume{many} with no class"
    figure = exact_amount(name, amount) if exact and amount else format_amount(name, amount)
    return f"{figure.removesuffix(_CORES)} {label}"


def describe(amounts: Mapping[str, int | None], *, exact: bool = False) -> str:
    parts = (describe_amount(name, amounts[name], exact=exact) for name in in_order(amounts))
    return ", ".join(parts) or "nothing"


def both(amounts: Mapping[str, int | None]) -> str:
    """As in "250m CPU and 64Mi memory"."""
    return " and ".join(describe_amount(name, amounts[name]) for name in in_order(amounts))


def _sign(amount: int, always: bool) -> str:
    return "\N{MINUS SIGN}" if amount < 0 else "+" * (always and amount > 0)


def in_column(name: str, amount: int | None, *, sign: bool = False) -> str:
    """In the one unit of `COLUMN_UNITS`, so that a column can be read down."""
    if amount is None:
        return "unknown"
    if not amount or name not in _SCALES:
        return f"{amount:,}"
    value = max(abs(amount) / _SCALES[name], 0.001)
    digits = 3 if value < 0.01 else 2 if value < 100 else 1 if value < 1000 else 0
    return f"{_sign(amount, sign)}{value:,.{digits}f}"


def rounded(name: str, amount: int | None, *, sign: bool = False) -> str:
    """About three digits with a unit, and never zero for something."""
    if not amount:
        return "unknown" if amount is None else "0"
    size = abs(amount)
    if name == "cpu":
        scale, unit = 1000, "core" if 995 < size < 1005 else "cores"
    else:
        scale, unit = (TI, "TiB") if size >= TI else (GI, "GiB") if size >= GI else (MI, "MiB")
    value = max(size / scale, 0.001)
    digits = 3 if value < 0.01 else 2 if value < 10 else 1 if value < 100 else 0
    number = f"{value:,.{digits}f}"
    return f"{_sign(amount, sign)}{number.rstrip('0').rstrip('.') if digits else number} {unit}"


def rounded_pair(amounts: Mapping[str, int | None], *, sign: bool = False) -> str:
    parts = (rounded(n, amounts[n], sign=sign) for n in _SCALES if amounts.get(n, 0) != 0)
    return " and ".join(dict.fromkeys(parts)) or "nothing"


class Units(Enum):
    """How a sentence gives amounts: in Kubernetes' notation, or in cores and GiB for any reader."""

    KUBERNETES = auto()
    PLAIN = auto()

    def both(self, amounts: Mapping[str, int | None]) -> str:
        """As in "2500m CPU and 512Mi memory", or "2.5 cores and 512 MiB of memory"."""
        return self._joined(amounts, " of memory")

    def short(self, amounts: Mapping[str, int | None]) -> str:
        """As in "2500m CPU and 512Mi memory short", or "2.5 cores and 512 MiB short"."""
        return f"{self._joined(amounts, '')} short"

    def _joined(self, amounts: Mapping[str, int | None], after_memory: str) -> str:
        return " and ".join(
            rounded(name, amounts[name]) + after_memory * (name == "memory")
            if self is Units.PLAIN and name in _SCALES and amounts[name]
            else describe_amount(name, amounts[name])
            for name in in_order(amounts)
        )
