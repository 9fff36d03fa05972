"""One object for all values that are equal, which saves memory and lets `id` stand for them."""

from typing import Generic, TypeVar

import msgspec

Value = TypeVar("Value", bound=msgspec.Struct)

_encode = msgspec.msgpack.Encoder().encode


class Shared(Generic[Value]):
    """Values hold dicts and cannot be hashed, so they are looked up by their encoding."""

    def __init__(self) -> None:
        self._known: dict[bytes | str, Value] = {}
        self._last: Value | None = None

    def one(self, value: Value) -> Value:
        """The first value that was equal to this one."""
        # Lists are sorted by name, so a replica mostly follows its siblings.
        if self._last is None or value != self._last:
            try:
                self._last = self._known.setdefault(_encode(value), value)
            except OverflowError:  # A number of over 64 bits.
                self._last = self._known.setdefault(repr(value), value)
        return self._last
