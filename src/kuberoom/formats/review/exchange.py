"""A query to Prometheus, as a review records it."""

from msgspec import Struct


class Exchange(Struct, frozen=True):
    """A request exactly as it was sent, less any credentials, and its reply."""

    path: str
    parameters: tuple[tuple[str, str], ...]
    reply: bytes
