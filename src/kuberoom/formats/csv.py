"""CSV as spreadsheets save it: any common delimiter, header case, number and date spelling."""

import contextlib
import csv
import io
import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import indexOf
from typing import TypeVar

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.dates import DateError, time_reader
from kuberoom.model.progress import Progress, silent, tracked
from kuberoom.model.report import some

Value = TypeVar("Value")
_Rows = list[tuple[list[str], int]]

MAX_TITLE_LINES = 50
BATCH_ROWS = 2**17

_ROWS_AT_ONCE = 512
_COMMENTS = ("#", "```")
_DELIMITERS = ",;\t|"
_PIECE = re.compile(r"(?s).{1,65536}[^\r\n]*(?:\r\n?|\n)?")
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_SPACERS = re.compile("[ '\u00a0\u2009\u202f\u2019]")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9][0-9]{{0,2}}(?:\{mark}[0-9]{{2,3}})*\{mark}[0-9]{{3}}")
    for mark in ".,"
}
_OTHER = {".": ",", ",": "."}


class Column:
    """Cells kept packed: millions of Python strings would take ten times the file's size."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []

    def extend(self, cells: Iterable[str]) -> None:
        self._packed.append(msgspec.msgpack.encode(list(cells)))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(msgspec.msgpack.decode, self._packed))

    def __getitem__(self, row: int) -> str:
        return next(islice(self, row, None))

    def distinct(self) -> Iterator[str]:
        """In order, without the repeats within a batch."""
        return chain.from_iterable(map(dict.fromkeys, self.batches()))

    def batches(self) -> Iterator[list[str]]:
        cells = iter(self)
        while batch := list(islice(cells, BATCH_ROWS)):
            yield batch


def _converted(cells: list[str], convert: Callable[[str], Value]) -> Iterator[Value]:
    known = {cell: convert(cell) for cell in dict.fromkeys(cells)}
    return map(known.__getitem__, cells)


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of a file. `lines` holds the line number of each row."""

    name: str
    delimiter: str
    lines: Sequence[int]
    columns: dict[str, Column]

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}:{self.lines[row]}: {cause}")

    def texts(self, column: str) -> Column:
        """The cells of a column in which every row must have a value."""
        cells = self.columns[column]
        if "" in cells:
            raise self.error(indexOf(cells, ""), f"{column} is empty")
        return cells

    def numbers(self, column: str, *, whole: bool = False) -> list[float | None]:
        """Non-negative numbers, None where a cell is empty. `whole` makes 1.234 mean 1234."""
        cells = self.columns[column]
        decimal = self._decimal_mark(column, whole)

        def number(cell: str) -> float | None:
            if cell.lower() in _MISSING:
                return None
            value = _number(cell, decimal)
            if value is None or value < 0:
                cause = "is not a number" if value is None else "is negative"
                raise self.error(indexOf(cells, cell), f"{column}: {cell[:40]!r} {cause}")
            return value

        values: list[float | None] = []
        for batch in cells.batches():
            values += _plain_numbers(batch, decimal) or _converted(batch, number)
        return values

    def times(self, column: str) -> list[float]:
        """Unix seconds. A time with no zone is read as UTC."""
        cells = self.texts(column)
        try:
            seconds = time_reader(cells.distinct)
            return list(chain.from_iterable(_converted(b, seconds) for b in cells.batches()))
        except DateError as error:
            raise self.error(indexOf(cells, error.text), f"{column}: {error}") from None

    def _decimal_mark(self, column: str, whole: bool) -> str:
        """One mark serves a whole column, so any cell that allows only one reading decides."""
        ambiguous = None
        batches = self.columns[column].batches()
        marked = (cells for cells in batches if "." in (text := "".join(cells)) or "," in text)
        for cell in chain.from_iterable(map(dict.fromkeys, marked)):
            if "," not in cell and "." not in cell:
                continue
            if mark := _evident_decimal_mark(cell):
                return mark
            ambiguous = ambiguous or cell
        if ambiguous is None:
            return "."
        mark = "," if "," in ambiguous else "."
        if whole:
            return _OTHER[mark]
        if mark == "." or self.delimiter == ";":
            return mark
        raise self.error(
            indexOf(self.columns[column], ambiguous),
            f"{column}: the comma in {ambiguous!r} could mark decimals or thousands; "
            "write decimals with a point",
        )


def _evident_decimal_mark(cell: str) -> str | None:
    marks = [character for character in cell if character in _OTHER]
    if not marks:
        return None
    last = marks[-1]
    if len(marks) > 1:
        return _OTHER[last] if marks[0] == last else last
    return None if _GROUPED[last].fullmatch(cell) else last


def _plain_numbers(cells: list[str], decimal: str) -> list[float] | None:
    """What `_number` gives for each, in a tenth of the time, if a program wrote them all."""
    if decimal == "." and not "".join(cells).encode().translate(None, b"0123456789."):
        with contextlib.suppress(ValueError):
            values = list(map(float, cells))
            return None if math.inf in values else values
    return None


def _number(cell: str, decimal: str) -> float | None:
    if decimal != "." or not _PLAIN.fullmatch(cell):
        integer, mark, fraction = _SPACERS.sub("", cell).partition(decimal)
        grouping = _OTHER[decimal]
        if grouping in integer and not _GROUPED[grouping].fullmatch(integer):
            return None
        cell = integer.replace(grouping, "") + ("." if mark else "") + fraction
        if not _PLAIN.fullmatch(cell):
            return None
    value = float(cell)
    return value if math.isfinite(value) else None


def _column_name(title: str) -> str:
    """`CPU Cores`, `cpuCores` and `cpu_cores` are one name."""
    return re.sub(r"[\W_]+", "", title).lower()


def parse_sheet(
    text: str,
    name: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    progress: Progress = silent,
) -> Sheet:
    """Skip what stands above the header, and empty rows. Other columns are ignored."""
    # StringIO takes four bytes for each character, so it gets some whole lines at a time.
    pieces = tracked(list(_PIECE.finditer(text)), f"Reading {name}", progress)
    stream = chain.from_iterable(io.StringIO(piece[0], newline=None) for piece in pieces)
    header_line, delimiter, header = _find_header(stream, name, required)
    titles = [_column_name(title) for title in header]
    places = {}
    for column in (*required, *optional):
        if titles.count(_column_name(column)) > 1:
            raise InputError(f"{name}:{header_line}: the column {column} appears twice")
        if _column_name(column) in titles:
            places[column] = titles.index(_column_name(column))
    lines, columns = array("I"), {column: Column() for column in places}
    needed = max(places.values()) + 1
    for batch in _batches(stream, name, delimiter, header_line):
        if not _all_are_data(batch, header):
            batch = [(row, line) for row, line in batch if _is_data(row, header)]
            for row, line in batch:
                if len(row) < needed or "".join(row[len(header) :]).strip():
                    raise InputError(f"{name}:{line}: {_width_cause(row, header, delimiter)}")
        lines.extend([line for _, line in batch])
        cells = list(zip(*[row for row, _ in batch], strict=False))
        for column, place in places.items() if batch else ():
            columns[column].extend(map(str.strip, cells[place]))
    if not lines:
        raise InputError(f"{name}: there are no rows below the header")
    return Sheet(name, delimiter, lines, columns)


def _is_data(row: list[str], header: list[str]) -> bool:
    return (
        bool("".join(row).strip(" \t\x1a")) and not row[0].startswith(_COMMENTS) and row != header
    )


def _all_are_data(batch: _Rows, header: list[str]) -> bool:
    """Of rows as wide as the header, the first cells are enough to show that."""
    return {len(row) for row, _ in batch} == {len(header)} and all(
        _is_data([cell], header[:1]) for cell in {row[0] for row, _ in batch}
    )


def _width_cause(row: list[str], header: list[str], delimiter: str) -> str:
    cause = f"the header has {len(header)} fields and this row has {len(row)}"
    if len(row) < len(header):
        return f"{cause}; is the file cut short?"
    return cause + ("; a decimal comma needs quotes around it" if delimiter == "," else "")


def _batches(stream: Iterable[str], name: str, delimiter: str, offset: int) -> Iterator[_Rows]:
    """Each row with the number of its last line. The stream starts after line `offset`."""
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    rows = ((row, offset + reader.line_num) for row in reader)
    try:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            yield batch
    except csv.Error as error:
        raise InputError(f"{name}:{offset + reader.line_num}: not valid CSV: {error}") from None


def _find_header(
    stream: Iterator[str], name: str, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    nearest_line, fewest_missing = 1, list(required)
    for number in range(1, MAX_TITLE_LINES + 1):
        line = next(stream, "")
        for delimiter in _DELIMITERS:
            try:
                header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            titles = {_column_name(title) for title in header}
            missing = [column for column in required if _column_name(column) not in titles]
            if not missing:
                return number, delimiter, header
            if len(missing) < len(fewest_missing):
                nearest_line, fewest_missing = number, missing
    raise InputError(
        f"{name}:{nearest_line}: the header lacks {some(fewest_missing, len(required))}; "
        f"the columns must include {','.join(required)}"
    )
