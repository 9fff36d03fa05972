"""Labels as columns, for `-L`."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from kuberoom.render.page import Column


class Labelled(Protocol):
    @property
    def labels(self) -> Mapping[str, str | None]: ...


def label_columns(rows: Sequence[Labelled]) -> list[Column]:
    """As in kubectl, a heading leaves out the key's prefix."""
    return [Column(key.rpartition("/")[2]) for row in rows[:1] for key in row.labels]


def label_cells(row: Labelled) -> list[str]:
    return [value or "-" for value in row.labels.values()]


def label_fields(row: Labelled) -> dict[str, str]:
    return {f"label_{key}": value or "" for key, value in row.labels.items()}
