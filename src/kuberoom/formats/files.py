"""Reading files as people save them."""

import contextlib
import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from kuberoom.errors import InputError
from kuberoom.formats.text import as_utf8

PathLike = str | os.PathLike[str]

STDIN = "-"
# The first chunk shows what a file holds. The rest are small enough to stay in the CPU's cache.
HEAD_BYTES = 4 * 2**20
CHUNK_BYTES = 2**18
MAX_TEXT_BYTES = 256 * 2**20
# Real dumps expand under 100 times, and deflate can reach about 1,030.
MAX_GZIP_RATIO = 600
_ANY_RATIO_BYTES = HEAD_BYTES


def display_name(path: PathLike) -> str:
    """Text that any output can hold, even for a name that is not UTF-8."""
    name = os.fsencode(path).decode(errors="backslashreplace")
    return "standard input" if name == STDIN else name


def read_chunks(path: PathLike) -> Iterator[bytes]:
    """The content of a file or of "-" as UTF-8, whether gzipped, UTF-16 or with a BOM."""
    name = display_name(path)
    with _errors_of(name), _open(path) as stream:
        yield from as_utf8(_unzipped(stream, name))


def stream_text(stream: IO[bytes], name: str) -> str:
    """As `read_text`, for content that is not a file."""
    with _errors_of(name):
        return join_text(as_utf8(_unzipped(stream, name)), name)


@contextlib.contextmanager
def _errors_of(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the gzip data is truncated or damaged ({error})") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: not valid {error.encoding} text ({error.reason})") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None


def join_text(chunks: Iterator[bytes], name: str, limit: int = MAX_TEXT_BYTES) -> str:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > limit:
            raise InputError(f"{name}: over the limit of {limit // 2**20} MiB for this input")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: not UTF-8 text; save it as UTF-8") from None


def read_text(path: PathLike, limit: int = MAX_TEXT_BYTES) -> str:
    return join_text(read_chunks(path), display_name(path), limit)


def _open(path: PathLike) -> contextlib.AbstractContextManager[IO[bytes]]:
    if os.fspath(path) == STDIN:
        return contextlib.nullcontext(sys.stdin.buffer)
    return Path(path).open("rb")


class _Rewound:
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = head, rest
        self.position = 0

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        taken, self._head = self._head[:size], self._head[size:]
        taken += self._rest.read(size - len(taken))
        self.position += len(taken)
        return taken


def _unzipped(stream: IO[bytes], name: str) -> Iterator[bytes]:
    magic = stream.read(2)
    whole = _Rewound(magic, stream)
    reader = gzip.open(whole) if magic == b"\x1f\x8b" else whole  # type: ignore[call-overload]  # noqa: SIM115
    size, total = HEAD_BYTES, 0
    while chunk := reader.read(size):
        total += len(chunk)
        if total > max(_ANY_RATIO_BYTES, MAX_GZIP_RATIO * whole.position):
            raise InputError(
                f"{name}: the gzip data expands beyond the limit of {MAX_GZIP_RATIO} times its "
                "size; if it is real, unzip it first"
            )
        yield chunk
        size = CHUNK_BYTES
