"""`--sort-by` for any page that lists things."""

import math
import re

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.render.page import Bar, Cell, Figure, Page, Text


def sorted_page(page: Page, heading: str) -> Page:
    """With its listing in the order of one column: text from A, and figures from the largest."""
    table = page.listing
    if table is None or not table.rows:
        return page
    keys = [_key(column.title) for column in table.columns]
    indexes = {"name": 0} | {key: index for index, key in enumerate(keys)}
    index = indexes.get(_key(heading.removeprefix(".").removeprefix("metadata.")))
    if index is None:
        raise InputError(f"--sort-by: there is no column {heading!r}; try {', '.join(indexes)}")
    ordered = replace(table, rows=sorted(table.rows, key=lambda row: _order(row[index])))
    blocks = [ordered if block is table else block for block in page.blocks]
    is_shown = any(block is table for block in page.blocks)
    return replace(page, listing=ordered, blocks=blocks if is_shown else [ordered])


def _key(title: str) -> str:
    return re.sub(r"[\s_]+", "-", title.strip().lower())


def _order(cell: Cell) -> tuple[bool, float, str]:
    """What is unknown or absent comes last."""
    if isinstance(cell, Figure | Bar):
        value = cell.amount if isinstance(cell, Figure) else cell.share
        return value is None, -(value or 0), ""
    text = cell.text if isinstance(cell, Text) else cell
    return text in {"", "-"}, math.inf, text
