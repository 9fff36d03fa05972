"""One unit for each resource throughout a table."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.quantity import COLUMN_UNITS, in_column, in_small_units, is_bytes, is_large
from kuberoom.render.page import Cell, Column, Figure, Table, Text


def in_one_unit(table: Table, *, headings: bool = True) -> Table:
    """With each `Figure` as text: in millicores and Mi, or if any is large in cores and GiB.

    Those two are named in the heading, so without `headings` every figure carries its own unit.
    """
    rows = [*table.rows, *([table.total] if table.total else [])]
    figures = [
        (index, cell)
        for row in rows
        for index, cell in enumerate(row)
        if isinstance(cell, Figure) and not table.columns[index].exact
    ]
    large = {f.name for _, f in figures if headings and is_large(f.name, f.amount or 0)}
    scaled = {
        index: _scale(f.name) for index, f in figures if f.name in large and f.amount is not None
    }

    def heading(index: int, column: Column) -> Column:
        unit = f" ({COLUMN_UNITS[scaled[index]]})" if index in scaled else ""
        return replace(column, title=column.title + unit)

    def written(row: Sequence[Cell]) -> list[Cell]:
        return [_text(c, i in scaled) if isinstance(c, Figure) else c for i, c in enumerate(row)]

    return replace(
        table,
        columns=[heading(*pair) for pair in enumerate(table.columns)],
        rows=[written(row) for row in table.rows],
        total=table.total and written(table.total),
    )


def _scale(name: str) -> str:
    return "memory" if is_bytes(name) else name


def _text(figure: Figure, is_scaled: bool) -> Text:
    name, amount = figure.name, figure.amount
    number = in_column(_scale(name), amount) if is_scaled else in_small_units(name, amount)
    # A plain hyphen, so that scripts can read the figure.
    number = number.replace("\N{MINUS SIGN}", "-")
    sign = "+" * (figure.signed and (amount or 0) > 0)
    return Text(f"{figure.before}{sign}{number}{figure.after}", figure.tone)
