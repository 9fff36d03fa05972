"""Amounts of several resources at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, ItemsView, Iterable, Iterator, Mapping
from functools import lru_cache

from kuberoom.errors import InputError
from kuberoom.quantity import MI, InvalidQuantity, Scalar, describe, in_order, parse_amount

Amounts = dict[str, int | None]
"""A resource map as reports hold it: `cpu` and `memory` are present, and unknown is None."""

Parser = Callable[[str, Scalar], int]


class Resources(Mapping[str, int]):
    """An immutable map from resource names to amounts.

    A name that is absent reads as zero through `amount`, and stays distinct from a stated zero.
    """

    __slots__ = ("_amounts", "_hash")

    def __init__(self, amounts: Mapping[str, int] | None = None, **named: int) -> None:
        self._amounts: dict[str, int] = {**amounts, **named} if amounts else named
        self._hash = 0

    @classmethod
    def parse(cls, quantities: Mapping[str, Scalar], parser: Parser = parse_amount) -> Resources:
        """Read a Kubernetes resource list. An error starts with the name of the resource."""
        amounts = {}
        for name, value in quantities.items():
            try:
                amounts[name] = parser(name, value)
            except InvalidQuantity as error:
                raise InvalidQuantity(f"{name}: {error}") from None
        return cls(amounts)

    @classmethod
    def total(cls, parts: Iterable[Resources]) -> Resources:
        amounts: dict[str, int] = {}
        for part in parts:
            for name, amount in part._amounts.items():
                amounts[name] = amounts.get(name, 0) + amount
        return cls(amounts)

    @classmethod
    def weighted(cls, parts: Iterable[tuple[Resources, int]]) -> Resources:
        """The total of so many of each part, without building the products."""
        amounts: dict[str, int] = {}
        for part, count in parts:
            for name, amount in part._amounts.items():
                amounts[name] = amounts.get(name, 0) + amount * count
        return cls(amounts)

    @classmethod
    def peak(cls, parts: Iterable[Resources]) -> Resources:
        """Each resource at its own maximum."""
        amounts: dict[str, int] = {}
        for part in parts:
            for name, amount in part._amounts.items():
                amounts[name] = max(amounts.get(name, amount), amount)
        return cls(amounts)

    @property
    def cpu(self) -> int:
        return self._amounts.get("cpu", 0)

    @property
    def memory(self) -> int:
        return self._amounts.get("memory", 0)

    def amount(self, name: str) -> int:
        return self._amounts.get(name, 0)

    def only(self, *names: str) -> Resources:
        return Resources({name: self._amounts[name] for name in names if name in self._amounts})

    def positive(self) -> Resources:
        return Resources({name: amount for name, amount in self.items() if amount > 0})

    def amounts(self, *also: str) -> Amounts:
        """The form that reports use, always with `cpu`, `memory` and the names in `also`."""
        return {**_zeros(*also, *self._amounts), **self._amounts}

    def items(self) -> ItemsView[str, int]:
        return self._amounts.items()

    def __getitem__(self, name: str) -> int:
        return self._amounts[name]

    def __contains__(self, name: object) -> bool:
        return name in self._amounts

    def __iter__(self) -> Iterator[str]:
        return iter(self._amounts)

    def __len__(self) -> int:
        return len(self._amounts)

    def __add__(self, other: Resources) -> Resources:
        return Resources.total((self, other))

    def __sub__(self, other: Resources) -> Resources:
        return Resources.weighted(((self, 1), (other, -1)))

    def __mul__(self, count: int) -> Resources:
        return Resources({name: amount * count for name, amount in self._amounts.items()})

    def __eq__(self, other: object) -> bool:
        return self._amounts == (other._amounts if isinstance(other, Resources) else other)

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash(frozenset(self._amounts.items()))
        return self._hash

    def __repr__(self) -> str:
        return f"Resources({self._amounts!r})"

    def __str__(self) -> str:
        return describe(self)


NOTHING = Resources()


@lru_cache(maxsize=1024)
def _zeros(*names: str) -> Mapping[str, int]:
    return dict.fromkeys(in_order({"cpu", "memory", *names}), 0)


def unknown_amounts(*also: str) -> Amounts:
    return dict.fromkeys(_zeros(*also))


def parse_pairs(text: str, flag: str) -> dict[str, str]:
    """Split a flag's value such as "cpu=4,memory=16Gi"."""
    pairs: dict[str, str] = {}
    for part in text.split(","):
        name, equals, value = (piece.strip() for piece in part.partition("="))
        if not (name and equals and value):
            raise InputError(f"{flag}: {part!r} is not NAME=VALUE; try cpu=4,memory=16Gi")
        if name in pairs:
            raise InputError(f"{flag}: {name} is given twice in {text!r}")
        pairs[name] = value
    return pairs


def is_resource_name(name: str) -> bool:
    builtin = name in {"cpu", "memory", "pods", "ephemeral-storage"}
    return builtin or name.startswith(("hugepages-", "attachable-volumes-")) or "/" in name


def is_extended(name: str) -> bool:
    """A resource with a domain that is not Kubernetes' own, such as nvidia.com/gpu."""
    return "/" in name and "kubernetes.io/" not in name


def check_unit(name: str, memory: int) -> None:
    if 0 < memory < MI:
        raise InputError(f"{name}: {memory}B of memory is under 1Mi; add a unit, Mi or Gi")


def parse_resources(
    value: str | Mapping[str, Scalar],
    flag: str,
    *,
    required: Collection[str] = (),
    parser: Parser = parse_amount,
) -> Resources:
    """Read resources that a user declared, as "cpu=4,memory=16Gi" or as a mapping."""
    pairs = parse_pairs(value, flag) if isinstance(value, str) else value
    for name in pairs:
        if not is_resource_name(name):
            raise InputError(
                f"{flag}: {name!r} is not a resource name; use cpu, memory, pods, "
                "ephemeral-storage, hugepages-SIZE or a name with a domain, like nvidia.com/gpu"
            )
    if missing := [name for name in required if name not in pairs]:
        raise InputError(f"{flag}: {' and '.join(missing)} must be given, as in cpu=4,memory=16Gi")
    try:
        resources = Resources.parse(pairs, parser)
    except InvalidQuantity as error:
        raise InputError(f"{flag}: {error}") from None
    # Memory is required of a machine's size, and none is this small.
    if "memory" in required and 0 < parse_amount("memory", pairs["memory"]) < MI:
        raise InputError(f"{flag}: memory: {pairs['memory']!r} is under 1Mi; add a unit, Mi or Gi")
    return resources
