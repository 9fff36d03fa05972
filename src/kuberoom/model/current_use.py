"""One reading of what nodes and containers use."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from kuberoom.model.resources import NOTHING, Amounts, Resources

UseKey = tuple[str, ...]
"""A node's name, or a container's namespace, pod and name."""


class CurrentUse(NamedTuple):
    """Memory is the working set. `source` is None where nothing answered."""

    source: Literal["metrics-server", "kubelets"] | None
    readings: Mapping[UseKey, Resources]

    def total(self, keys: Iterable[UseKey]) -> Amounts:
        """Unknown if any part is."""
        parts = [self.readings.get(key, NOTHING) for key in keys]
        return {
            name: sum(part[name] for part in parts) if all(name in p for p in parts) else None
            for name in ("cpu", "memory")
        }
