"""Measurement records and sample CSV on disk."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from kuberoom.analysis.reserve.record import (
    RECORD_KIND,
    RECORD_VERSION,
    Evidence,
    MeasurementRecord,
    record_evidence,
    sample_evidence,
)
from kuberoom.analysis.reserve.samples import PHASES, Phase, Sample
from kuberoom.errors import InputError
from kuberoom.formats.csv import Sheet, parse_sheet
from kuberoom.formats.files import PathLike, display_name, read_text
from kuberoom.formats.kubelet.config import checked_layer
from kuberoom.formats.settings import located_cause
from kuberoom.formats.writing import check_replaceable, starting_like, write_file

FIGURE_COLUMNS = (
    "node_working_set_bytes",
    "pods_working_set_bytes",
    "node_cpu_nanocores",
    "pods_cpu_nanocores",
)
MAX_RECORD_BYTES = 64 * 2**20


class _Header(msgspec.Struct):
    kind: object = None
    version: object = None


def _is_record(head: bytes) -> bool:
    return bool(re.match(rf'(?s)\s*\{{.*"kind"\s*:\s*"{RECORD_KIND}"'.encode(), head))


def check_record_file(path: Path) -> None:
    check_replaceable(path, starting_like(_is_record))


def write_record(path: PathLike, record: MeasurementRecord) -> None:
    content = msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"
    write_file(path, content, starting_like(_is_record))


def _parse_record(text: str, name: str) -> MeasurementRecord:
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.kind != RECORD_KIND:
            raise InputError(f"{name}: not a record from `kuberoom reserve measure`")
        if header.version != RECORD_VERSION:
            raise InputError(
                f"{name}: record version {header.version!r} is not one that this kuberoom reads "
                f"({RECORD_VERSION}); upgrade kuberoom"
            )
        record = msgspec.json.decode(text, type=MeasurementRecord)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {located_cause(error)}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON: {error}") from None
    if not record.nodes:
        raise InputError(f"{name}: the record holds no node")
    for node in record.nodes:
        checked_layer(f"{name}: configz of {node.name}", node.configz or {}, strict=True)
    return record


def read_evidence(path: PathLike, label: str | None, cpu_percentile: float) -> list[Evidence]:
    """A record names its own platform. CSV takes the `label`, or else the name of its file."""
    name, text = display_name(path), read_text(path, MAX_RECORD_BYTES)
    if text.lstrip().startswith("{") or name.lower().endswith(".json"):
        return record_evidence(_parse_record(text, name), name, cpu_percentile)
    platform = label or Path(name).name.lower().partition(".csv")[0].removesuffix("-samples")
    return [
        sample_evidence(platform, f"{name} ({node})" if node else name, samples, cpu_percentile)
        for node, samples in _parse_samples(text, name).items()
    ]


def _parse_samples(text: str, name: str) -> dict[str, list[Sample]]:
    """Each node's samples in time order, however the rows were sorted. `node` is optional."""
    sheet = parse_sheet(text, name, ("time", "phase", *FIGURE_COLUMNS), ("node",))
    times, phases = sheet.times("time"), _phases(sheet)
    columns = [_whole_numbers(sheet, column) for column in FIGURE_COLUMNS]
    nodes = sheet.columns.get("node", [""] * len(times))
    samples = defaultdict(list)
    for row in sorted(range(len(times)), key=lambda r: (times[r], PHASES.index(phases[r]))):
        figures = (column[row] for column in columns)
        samples[nodes[row]].append(Sample(timestamp(times[row]), phases[row], *figures))
    return samples


def _phases(sheet: Sheet) -> list[Phase]:
    known = {str(phase): phase for phase in PHASES}
    cells = [cell.lower() for cell in sheet.texts("phase")]
    for row, cell in enumerate(cells):
        if cell not in known:
            raise sheet.error(row, f"phase: {cell[:40]!r} is not idle, pull or load")
    return [known[cell] for cell in cells]


def _whole_numbers(sheet: Sheet, column: str) -> list[int | None]:
    numbers = sheet.numbers(column, whole=True)
    for row, number in enumerate(numbers):
        if number is not None and number >= 2**63:
            raise sheet.error(row, f"{column}: {sheet.columns[column][row][:40]!r} is too large")
    return [None if number is None else round(number) for number in numbers]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
