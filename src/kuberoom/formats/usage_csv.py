"""Usage history from a CSV file of samples."""

from collections import defaultdict
from itertools import count
from unicodedata import normalize

import numpy as np

from kuberoom.analysis.rightsize.statistics import Array, Samples, Trace, highest_by
from kuberoom.formats.csv import Sheet, parse_sheet
from kuberoom.formats.files import PathLike, display_name, read_text
from kuberoom.model.progress import Progress, silent, stage
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import MI

COLUMNS = ("series", "timestamp", "cpu_cores", "memory_bytes")
_OPTIONAL = ("namespace", "container")
MAX_CORES, MAX_BYTES = 10**6, 2**40 * MI


def read_traces(path: PathLike, progress: Progress = silent) -> list[Trace]:
    """Rows may come in any order. Of two samples at one time, the higher counts."""
    sheet = parse_sheet(read_text(path), display_name(path), COLUMNS, _OPTIONAL, progress)
    blank = [""] * len(sheet.lines)
    names = zip(
        sheet.columns.get("namespace", blank),
        sheet.texts("series"),
        sheet.columns.get("container", blank),
        strict=True,
    )
    numbers: dict[tuple[str, str, str], int] = defaultdict(count().__next__)
    series_of = np.fromiter(map(numbers.__getitem__, names), np.intp)
    ends = np.bincount(series_of).cumsum()[:-1]
    rows = dict(zip(numbers, np.split(series_of.argsort(kind="stable"), ends), strict=True))
    _check_spellings(sheet, {name: chosen[0] for name, chosen in rows.items()})
    with stage("Reading samples", progress):
        times = np.array(sheet.times("timestamp"), dtype=float)
        cpu = _column(sheet, "cpu_cores", MAX_CORES, whole=False) * 1000
        memory = _column(sheet, "memory_bytes", MAX_BYTES, whole=True)
    return [
        Trace(
            WorkloadKey("", namespace, series),
            container,
            _series(times[chosen], cpu[chosen].round(6)),
            _series(times[chosen], memory[chosen]),
        )
        for (namespace, series, container), chosen in sorted(rows.items())
    ]


def _check_spellings(sheet: Sheet, first_rows: dict[tuple[str, str, str], int]) -> None:
    """A series spelled in two ways would be sized on part of its samples."""
    seen: dict[tuple[str, ...], str] = {}
    for parts, row in first_rows.items():
        name = "/".join(filter(None, parts))
        plain = tuple(normalize("NFKC", part).casefold().rstrip(".\0") for part in parts)
        if seen.setdefault(plain, name) != name:
            raise sheet.error(row, f"the series {name!a} is also spelled {seen[plain]!a}; use one")


def _column(sheet: Sheet, name: str, most: int, *, whole: bool) -> Array:
    """An empty cell becomes NaN, never zero."""
    values = np.array(sheet.numbers(name, whole=whole), dtype=float)
    for row in np.flatnonzero(values > most).tolist():
        raise sheet.error(row, f"{name}: {sheet.columns[name][row]!r} is beyond any machine")
    return values


def _series(times: Array, values: Array) -> list[Samples]:
    known = ~np.isnan(values)
    return [highest_by(times[known], values[known])] if known.any() else []
