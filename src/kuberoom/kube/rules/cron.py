"""CronJob schedules, in the dialect that Kubernetes accepts."""

import re
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from kuberoom.errors import InputError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = (
    ("minute", 0, 59, ()),
    ("hour", 0, 23, ()),
    ("day of the month", 1, 31, ()),
    ("month", 1, 12, _MONTHS),
    ("day of the week", 0, 6, _WEEKDAYS),
)
_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_RANGE = re.compile(r"(?:[*?]|(?P<low>\+?\w+)(?:-(?P<high>\+?\w+))?)(?:/\+?(?P<step>[0-9]{1,18}))?")
_GO_DURATION = re.compile(r"([0-9]{1,18}(?:\.[0-9]{0,18})?|\.[0-9]{1,18})(ns|us|µs|ms|s|m|h)")
_NANOS = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9}
_NANOS["h"] = 60 * _NANOS["m"]


class Schedule(Struct, frozen=True):
    """Either `every` so many seconds from an unknown start, or the calendar fields.

    With `either_day`, a day that matches `days` or `weekdays` counts. `zone` is from a `TZ=`
    prefix, which old CronJobs may still have.
    """

    every: int = 0
    minutes: frozenset[int] = frozenset()
    hours: frozenset[int] = frozenset()
    days: frozenset[int] = frozenset()
    months: frozenset[int] = frozenset()
    weekdays: frozenset[int] = frozenset()
    either_day: bool = False
    zone: str = ""


@lru_cache(maxsize=4096)
def parse_schedule(text: str) -> Schedule:
    zone, rest = "", text
    if text.startswith(("TZ=", "CRON_TZ=")):
        prefix, _, rest = text.partition(" ")
        zone, rest = prefix.partition("=")[2], rest.strip()
    if rest.startswith("@every "):
        return Schedule(every=_interval(rest.removeprefix("@every ")))
    words = _SHORTHANDS.get(rest, rest).split()
    if len(words) != len(_FIELDS):
        raise InputError(f"{text!r} is not a schedule: it needs five fields, as in '0 3 * * *'")
    try:
        fields = [_field(word, *field) for word, field in zip(words, _FIELDS, strict=True)]
    except InputError as error:
        raise InputError(f"{text!r} is not a schedule: {error}") from None
    minutes, hours, days, months, weekdays = (values for values, _ in fields)
    either_day = not (fields[2][1] or fields[4][1])
    return Schedule(0, minutes, hours, days, months, weekdays, either_day, zone)


def _interval(text: str) -> int:
    if text != "0" and (not text or _GO_DURATION.sub("", text)):
        raise InputError(f"@every {text!r} needs a duration such as 90m or 1h30m")
    nanos = sum(Fraction(number) * _NANOS[unit] for number, unit in _GO_DURATION.findall(text))
    return max(1, nanos // 10**9)


def _field(
    word: str, title: str, lowest: int, highest: int, names: tuple[str, ...]
) -> tuple[frozenset[int], bool]:
    """The values of one field, and whether it is an unrestricted `*`."""

    def number(text: str) -> int:
        if text.lower() in names:
            return lowest + names.index(text.lower())
        if not re.fullmatch(r"\+?[0-9]{1,18}", text) or not lowest <= int(text) <= highest:
            raise InputError(f"the {title} must be from {lowest} to {highest}, not {text!r}")
        return int(text)

    values: set[int] = set()
    star = False
    for part in filter(None, word.split(",")):
        match = _RANGE.fullmatch(part)
        step = int(match["step"] or 1) if match else 0
        if not match or not step:
            raise InputError(f"{part!r} is not a value, range or step for the {title}")
        low, high = lowest, highest
        if match["low"]:
            low = number(match["low"])
            high = number(match["high"]) if match["high"] else highest if match["step"] else low
        if low > high:
            raise InputError(f"the {title} range {part!r} runs backwards")
        star |= not match["low"] and step == 1
        values.update(range(low, high + 1, step))
    return frozenset(values), star
