"""Amounts in cores and GiB, for readers who do not think in millicores."""

import re
from collections.abc import Mapping

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.quantity import GI, MI, TI, parse_amount

COLUMN_UNITS = {"cpu": "cores", "memory": "GiB", "pods": ""}

_SCALES = {"cpu": 1000, "memory": GI}
_AMOUNT = re.compile(r"(?<![\w./-])([0-9.]*[0-9](?:m?(?= CPU)|[MGT]i(?= memory))) (CPU|memory)\b")
_BARE_AMOUNT = re.compile(r"(?<![\w./-])[0-9.]*[0-9](?:m|[MGT]i)\b(?![./-]\w)")


def _sign(amount: int, always: bool) -> str:
    return "\N{MINUS SIGN}" if amount < 0 else "+" * (always and amount > 0)


def in_column(name: str, amount: int | None, *, sign: bool = False) -> str:
    """In the one unit of `COLUMN_UNITS`, so that a column can be read down."""
    if amount is None:
        return "unknown"
    if not amount or name not in _SCALES:
        return f"{amount:,}"
    value = max(abs(amount) / _SCALES[name], 0.001)
    digits = 3 if value < 0.01 else 2 if value < 100 else 1 if value < 1000 else 0
    return f"{_sign(amount, sign)}{value:,.{digits}f}"


def exact(name: str, amount: int | None, *, sign: bool = False) -> str:
    """Millicores and Mi at any size. Only part of a Mi is rounded, and shows a decimal point."""
    if not amount:
        return "unknown" if amount is None else "0"
    size = abs(amount)
    mib = f"{size / MI:,.1f}" if size % MI else f"{size // MI:,}"
    return _sign(amount, sign) + (f"{size:,}m" if name == "cpu" else f"{mib}Mi")


def rounded(name: str, amount: int | None, *, sign: bool = False) -> str:
    """About three digits with a unit, and never zero for something."""
    if not amount:
        return "unknown" if amount is None else "0"
    size = abs(amount)
    if name == "cpu":
        scale, unit = 1000, "core" if 995 < size < 1005 else "cores"
    else:
        scale, unit = (TI, "TiB") if size >= TI else (GI, "GiB") if size >= GI else (MI, "MiB")
    value = max(size / scale, 0.001)
    digits = 3 if value < 0.01 else 2 if value < 10 else 1 if value < 100 else 0
    number = f"{value:,.{digits}f}"
    return f"{_sign(amount, sign)}{number.rstrip('0').rstrip('.') if digits else number} {unit}"


def rounded_pair(amounts: Mapping[str, int | None], *, sign: bool = False) -> str:
    parts = (rounded(n, amounts[n], sign=sign) for n in RESOURCES if amounts.get(n, 0) != 0)
    return " and ".join(dict.fromkeys(parts)) or "nothing"


def in_plain_units(sentence: str) -> str:
    """A sentence of the budget's, with "2500m CPU" as "2.5 cores".

    One that also has amounts without their resource stays as it is, so that its units agree.
    """
    if _BARE_AMOUNT.search(_AMOUNT.sub("", sentence)):
        return sentence

    def converted(match: re.Match[str]) -> str:
        name = match[2].lower()
        try:
            amount = parse_amount(name, match[1])
        except ValueError:
            return match[0]
        named = name == "memory" and not sentence.startswith(" short", match.end())
        return rounded(name, amount) + " of memory" * named if amount else match[0]

    return _AMOUNT.sub(converted, sentence)
