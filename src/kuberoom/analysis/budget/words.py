"""Amounts as the budget's sentences give them."""

from collections.abc import Mapping

from kuberoom.model.resources import describe_amount, in_order


def both(amounts: Mapping[str, int | None]) -> str:
    """As in "250m CPU and 64Mi memory"."""
    return " and ".join(describe_amount(name, amounts[name]) for name in in_order(amounts))
