"""What limits a plan."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from kuberoom.errors import InputError
from kuberoom.model.resources import NOTHING, Resources

_ALLOWANCES = ("spot", "arm64", "taint")


class PlanOptions(NamedTuple):
    """Types are patterns, and sizes are nominal. `headroom` is a percentage of each node."""

    types: tuple[str, ...] = ()
    exclude_types: tuple[str, ...] = ()
    min_size: Resources = NOTHING
    max_size: Resources = NOTHING
    max_pools: int | None = None
    headroom: float = 0
    allow: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()

    def check(self) -> None:
        for name in sorted(set(self.allow) - set(_ALLOWANCES)):
            raise InputError(f"--allow: {name!r} is not one of {', '.join(_ALLOWANCES)}")
        if not (self.headroom == 0 or 1 <= self.headroom <= 90):
            raise InputError("--headroom is a percentage from 1 to 90, as in 15")
        if self.max_pools is not None and self.max_pools < 1:
            raise InputError("--max-pools must be at least 1")

    def admits(self, name: str, size: Resources) -> bool:
        def is_among(patterns: tuple[str, ...]) -> bool:
            return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)

        return (
            is_among(self.types or ("*",))
            and not is_among(self.exclude_types)
            and all(size.amount(key) >= least for key, least in self.min_size.items())
            and all(size.amount(key) <= most for key, most in self.max_size.items())
        )
