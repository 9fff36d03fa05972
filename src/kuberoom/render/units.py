"""One unit for each resource throughout a table."""

from collections.abc import Iterable

from kuberoom.model.resources import Amounts
from kuberoom.quantity import COLUMN_UNITS, GI, format_amount, in_column

# From here on `format_amount` leaves millicores and Mi.
_LARGE = {"cpu": 100_000, "memory": 64 * GI}


class Units:
    """Millicores and Mi, unless one of the table's figures is large: then cores and GiB."""

    def __init__(self, figures: Iterable[Amounts | None]) -> None:
        self._is_large = any(
            abs(amounts.get(name) or 0) >= size
            for amounts in figures
            if amounts
            for name, size in _LARGE.items()
        )

    def title(self, name: str, text: str) -> str:
        return f"{text} ({COLUMN_UNITS[name]})" if self._is_large and name in _LARGE else text

    def text(self, name: str, amount: int | None) -> str:
        if self._is_large and name in _LARGE:
            # A plain hyphen, so that scripts can read the figure.
            return in_column(name, amount).replace("\N{MINUS SIGN}", "-")
        return format_amount(name, amount)
