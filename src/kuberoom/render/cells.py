"""Columns, cells and notes that several pages share."""

from collections.abc import Iterator, Sequence

from kuberoom.model.resources import Amounts
from kuberoom.quantity import MAIN
from kuberoom.render.page import VERDICT_TONES, Bar, Column, Text


def figure_columns(*titles: str) -> list[Column]:
    return [Column(title, right=True) for title in titles]


def verdict_cell(verdict: str) -> Text:
    return Text(verdict, VERDICT_TONES[verdict])


def fullness(requested: Amounts, allocatable: Amounts) -> float:
    """Of CPU or of memory, whichever is fuller."""
    return max(Bar(requested[name], allocatable[name]).share or 0 for name in MAIN)


def not_checked_blocks(unchecked: Sequence[str]) -> Iterator[Text]:
    if unchecked:
        yield Text(f"Not in the input, so not checked: {'; '.join(unchecked)}.", "dim")
