"""The building blocks of `kuberoom.toml`. Each package declares its own section with them."""

import re
from fractions import Fraction
from typing import Self

from msgspec import Struct
from msgspec.structs import asdict, fields

from kuberoom.errors import InputError
from kuberoom.model.report import Basis

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,9})?)([wdhms])")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of settings. A field of type Resources takes `{ cpu = "1", memory = "3Gi" }`."""

    def with_flags(self, **flags: object) -> Self:
        """A flag wins unless it is None. The result is checked as the file's values were."""
        given = {name: value for name, value in flags.items() if value is not None}
        return type(self)(**asdict(self) | given)

    def basis_of(self, *names: str) -> Basis:
        """Assumed if none of these was set. One that was set to its default is another object."""
        defaults = {field.name: field.default for field in fields(self)}
        is_set = any(getattr(self, name) is not defaults[name] for name in names)
        return "declared" if is_set else "assumed"


class Millicores(int):
    """A setting written as a CPU quantity."""


class Bytes(int):
    """A setting written as a memory quantity."""


class Seconds(int):
    """A setting written as a duration."""


def parse_duration(text: str) -> int:
    """Whole seconds in text such as "90s", "1h30m" or "7d". A bare number is seconds."""
    text = text.strip()
    if re.fullmatch(r"[0-9]{1,12}", text):
        return int(text)
    if not text or _PART.sub("", text):
        raise InputError(f"{text!r} is not a duration; write it like 90s, 1h30m or 7d")
    return int(sum(Fraction(number) * _UNITS[unit] for number, unit in _PART.findall(text)))


def format_duration(seconds: int) -> str:
    parts = []
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, seconds = divmod(seconds, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
