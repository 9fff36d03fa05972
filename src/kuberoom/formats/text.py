"""Bytes to text and back. UTF-8, UTF-16 and UTF-32 are read, with or without a byte order mark."""

import codecs
from collections.abc import Iterator
from itertools import chain
from json import detect_encoding

# A byte that is not UTF-8 passes through, so that an edit leaves it as it was.
_KEEP = "surrogateescape"


def decode(content: bytes) -> str:
    return content.decode(detect_encoding(content), _KEEP)


def encode_like(original: bytes, text: str) -> bytes:
    """The text in the encoding of the file that it replaces."""
    encoding = detect_encoding(original)
    if original.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        # Python's own byte order mark is always the machine's.
        return f"\ufeff{text}".encode(f"{encoding}-be", _KEEP)
    return text.encode(encoding, _KEEP)


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A stream as UTF-8 with no byte order mark. One that is so already is not copied."""
    first = next(chunks, b"")
    encoding, whole = detect_encoding(first), chain([first], chunks)
    if encoding == "utf-8":
        return whole
    return (text.encode(errors=_KEEP) for text in codecs.iterdecode(whole, encoding, _KEEP))
