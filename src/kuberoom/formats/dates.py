"""The many spellings of a moment in a spreadsheet's column."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_GROUPED_NUMBER = re.compile("[0-9]{1,3}(?:[., '\u00a0\u202f][0-9]{3}){3,}")
_SCIENTIFIC = re.compile(r"[0-9][.,]([0-9]+)[eE]\+?([0-9]{1,2})")
_CLOCK = re.compile(
    r"(?:T|\s|^)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?"
    r"\s*(?:(?P<sign>[-+])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-9]{2})?)?(?:\s*UTC)?$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<=[0-9])(?:st|nd|rd|th)\b|\bat\b|\bof\b")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?(?:[0-9]{4}|[0-9]{2})\b")
_LATEST_SECONDS = 10**10
# Spreadsheets count days from 30 December 1899. These bounds are the years 1982 and 2119.
_SERIAL_DAYS, _SERIAL_OF_1970 = (30_000, 80_000), 25_569


class DateError(ValueError):
    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{text[:40]!r} {cause}; write it like 2026-01-31T14:05:00Z")
        self.text = text


def time_reader(column: Callable[[], Iterable[str]]) -> Callable[[str], float]:
    """From any text of the column to Unix seconds. One order of day and month serves them all."""
    day_first = _is_day_first(column())
    # A column that counts seconds from zero passes through the range of serial days.
    counts = map(_count, column())
    serial = all(n is not None and _SERIAL_DAYS[0] < n < _SERIAL_DAYS[1] for n in counts)

    def seconds(text: str) -> float:
        if (count := _count(text)) is None:
            return _moment(text, day_first)
        return round((count - _SERIAL_OF_1970) * 86400) if serial else _epoch(count)

    return seconds


def _count(text: str) -> float | None:
    if len(text) > 30:
        return None
    if match := _SCIENTIFIC.fullmatch(text):
        if len(match[1]) < min(int(match[2]), 9) - 1:
            raise DateError(text, "has lost digits to a spreadsheet's number format")
    elif _GROUPED_NUMBER.fullmatch(text):
        return float(re.sub("[^0-9]", "", text))
    elif not _NUMBER.fullmatch(text):
        return None
    return float(text.replace(",", "."))


def _epoch(count: float) -> float:
    """Milliseconds, microseconds and nanoseconds are told from seconds by their size."""
    while count >= _LATEST_SECONDS:
        count /= 1000
    return count


def _is_day_first(texts: Iterable[str]) -> bool:
    ambiguous = None
    for text in texts:
        if match := _YEAR_LAST.match(_WEEKDAY.sub("", text)):
            first, second = int(match[1]), int(match[3])
            if first > 12 or match[2] == ".":
                return True
            if second > 12:
                return False
            if first != second:
                ambiguous = ambiguous or text
    if ambiguous:
        raise DateError(ambiguous, "could have the day or the month first")
    return True


def _moment(text: str, day_first: bool) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        try:
            moment = _spelled_moment(text, day_first)
        except (ValueError, OverflowError):
            raise DateError(text, "is not a date and time") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _spelled_moment(text: str, day_first: bool) -> datetime:
    clock = _CLOCK.search(text)
    date = _ORDINAL.sub("", _WEEKDAY.sub("", text[: clock.start()] if clock else text))
    moment = datetime(*_year_month_day(date, day_first), tzinfo=UTC)
    if clock is None:
        return moment
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    ahead = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return (
        moment.replace(hour=hour, minute=int(clock["minute"]))
        + timedelta(seconds=float((clock["second"] or "0").replace(",", ".")))
        - (-ahead if clock["sign"] == "-" else ahead)
    )


def _year_month_day(date: str, day_first: bool) -> tuple[int, int, int]:
    """Raises ValueError unless the text has exactly those three parts."""
    parts = re.findall(r"[0-9]+|[A-Za-z]+", date)
    if names := [part for part in parts if part.isalpha()]:
        month = _MONTHS.index(names[0][:3].lower()) + 1
        first, last = (int(part) for part in parts if part != names[0])
        year, day = (first, last) if first > 31 else (last, first)
    else:
        first, middle, last = map(int, parts)
        if first > 31:
            year, month, day = first, middle, last
        else:
            year, month, day = (last, middle, first) if day_first else (last, first, middle)
    return (year + 2000 if year < 100 else year), month, day
