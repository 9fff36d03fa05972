"""Reports for programs: JSON, YAML and CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from kuberoom.model.report import API_VERSION, Report
from kuberoom.render.page import printable


def report_data(report: Report) -> dict[str, Any]:
    """The report as plain data: exactly what `-o json` prints."""
    return msgspec.json.decode(msgspec.json.encode(report_fields(report)), type=dict[str, Any])


def report_fields(report: Report) -> dict[str, object]:
    """The report's fields in order, each as JSON already: plain data takes ten times the memory."""
    fields = msgspec.json.decode(msgspec.json.encode(report), type=dict[str, msgspec.Raw])
    head: dict[str, object] = {"apiVersion": API_VERSION, "kind": report.kind}
    head |= {name: fields.pop(name) for name in ("verdict", "findings")}
    for name in ("explanations", "accepted"):
        if not getattr(report, name):
            del fields[name]
    return {**head, **fields}


def json_text(data: object) -> str:
    return msgspec.json.format(msgspec.json.encode(data), indent=2).decode() + "\n"


def yaml_text(data: object) -> str:
    import yaml

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    # A round trip through JSON unshares values, which would otherwise become YAML aliases.
    plain = msgspec.json.decode(msgspec.json.encode(data))
    return yaml.dump(plain, Dumper=dumper, sort_keys=False, allow_unicode=True, width=100)


def csv_text(records: Iterable[Mapping[str, object]]) -> str:
    """An unknown value is an empty field."""
    rows = [{name: _field(value) for name, value in record.items()} for record in records]
    if not rows:
        return ""
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writerow({column: _field(column) for column in columns})
    writer.writerows(rows)
    return text.getvalue()


def flattened(prefix: str, amounts: Mapping[str, int | None] | None) -> dict[str, int | None]:
    """A resource map as CSV columns, such as `free.cpu`."""
    known = dict.fromkeys(("cpu", "memory")) if amounts is None else amounts
    return {f"{prefix}.{name}": amount for name, amount in known.items()}


def _field(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    # A spreadsheet would run text that starts like a formula.
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)
