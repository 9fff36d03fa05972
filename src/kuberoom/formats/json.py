"""JSON of any size: one document or several in a row, with a long list read piece by piece."""

import contextlib
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.decoding import item_kind
from kuberoom.formats.mistakes import APPENDED, JSON_COMMENT, failed_command
from kuberoom.kube.schema import objects as schema

MAX_VALUE_BYTES = 64 * 2**20
_WHOLE_DOCUMENT_BYTES = 2**20
_BATCH_BYTES = 2**18
_SEAM_TRIES = 200

_SPACE = re.compile(r"\s*")
_BETWEEN_DOCUMENTS = re.compile(r"(?:\s+|---[ \t]*(?:#.*)?(?=\r?\n|\Z))*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\udc80-\udcff]")
_BETWEEN = re.compile(r"\s*(?P<comma>,?)\s*")
_STRAY_COMMA = re.compile(r",\s*[]}]")
_FIRST_KEY = re.compile(r'\{\s*"[^"]{1,40}"')
_LIST_START = re.compile(r'\[|\{.{0,65536}?"items"\s*:\s*\[', re.DOTALL)


class Value(NamedTuple):
    """A document that was small enough to read whole, or a piece of a list, with line 0."""

    content: Any
    line: int


class _RepeatedKeyError(ValueError):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in pairs:
            if mapping[key] is not value and mapping[key] != value:
                raise _RepeatedKeyError(key)
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=_unique).raw_decode
_glance = json.JSONDecoder().raw_decode


@cache
def _list_decoder(kind: str) -> msgspec.json.Decoder[list[schema.ApiObject]]:
    return msgspec.json.Decoder(list[schema.KINDS.get(kind, schema.Known)])  # type: ignore[misc]


class JsonReader:
    """Yields each small document as a `Value`, and a long list as batches of typed objects.

    A long list is cut where the text between two items last appears in the buffer. If all before
    the cut decodes as whole items, the cut was right; if not, that buffer is read item by item,
    which also names any fault. So memory holds one buffer, whatever the size of the file.

    The quick way sees neither a repeated key nor a field that we do not read. So it is taken only
    in a `dump` and for objects that a server has stored, where the last of a repeated key counts.
    """

    def __init__(self, chunks: Iterator[bytes], name: str, *, dump: bool = False) -> None:
        self._chunks, self._name, self._dump = chunks, name, dump
        self._buffer = b""
        self._line = 1
        self._exhausted = False
        self._seam_misleads = False

    def __iter__(self) -> Iterator[Value | list[schema.Object]]:
        while self._fill(_WHOLE_DOCUMENT_BYTES) or self._buffer.strip():
            unread = len(self._buffer)
            yield from self._small_documents()
            if len(self._buffer) == unread:
                yield from self._large_document()

    def _fill(self, size: int) -> bool:
        """Read until the buffer has this size. Says whether anything was read."""
        parts = [self._buffer]
        before = length = len(self._buffer)
        while length < size and not self._exhausted:
            chunk = next(self._chunks, None)
            self._exhausted = chunk is None
            parts.append(chunk or b"")
            length += len(parts[-1])
        self._buffer = b"".join(parts)
        return length > before

    def _text(self, size: int | None = None) -> str:
        # A buffer may end inside a character.
        return self._buffer[:size].decode(errors="surrogateescape")

    def _consume(self, text: str) -> None:
        self._line += text.count("\n")
        self._buffer = self._buffer[len(text.encode(errors="surrogateescape")) :]

    def _value(self, text: str, start: int) -> tuple[Any, int] | None:
        """The value at this place and where it ends, or None if the text may just end early."""
        try:
            value, end = self._decoded(text, start)
        except json.JSONDecodeError as error:
            # Python points at the comma or at the bracket after it, depending on its version.
            comma = text.rfind(",", 0, error.pos + 1)
            if (stray := _STRAY_COMMA.match(text, max(comma, 0))) and stray.end() > error.pos:
                cause = "not valid JSON: remove the comma after the last item"
                raise self._error(text, comma, cause) from None
            if foreign := _foreign_text(text[error.pos : error.pos + 300]):
                raise self._error(text, error.pos, foreign) from None
            if error.pos >= len(text.rstrip()) - 8 or error.msg.startswith("Unterminated"):
                return None
            raise self._error(text, error.pos, f"not valid JSON: {error.msg}") from None
        except RecursionError:
            raise self._error(text, start, "nested deeper than any real object") from None
        except ValueError as error:
            raise self._error(text, start, str(error)) from None
        if _SURROGATE.search(text, start, end):
            # As in Go, what is no character becomes U+FFFD.
            again = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            value = json.loads(again.decode("utf-16", "replace"))
        return value, end

    def _decoded(self, text: str, start: int) -> tuple[Any, int]:
        try:
            return _decode(text, start)
        except _RepeatedKeyError as error:
            value, end = _glance(text, start)
            if str(error) != "items" and (self._dump or _is_stored(value)):
                return value, end
            raise ValueError(
                f"the key {str(error)!r} appears twice, with different values"
            ) from None

    def _error(self, text: str, position: int, cause: str) -> InputError:
        line = self._line + text.count("\n", 0, position)
        return InputError(f"{self._name}:{line}: {cause}")

    def _read_more(self) -> None:
        if len(self._buffer) > MAX_VALUE_BYTES:
            raise self._error("", 0, f"one object is over {MAX_VALUE_BYTES // 2**20} MiB")
        if not self._fill(2 * len(self._buffer) + 1):
            text = self._text().rstrip()
            raise self._error(text, len(text), "the JSON is not closed; is the file truncated?")

    def _small_documents(self) -> Iterator[Value]:
        text, line = self._text(_WHOLE_DOCUMENT_BYTES), self._line
        position = _skip(text, 0, _BETWEEN_DOCUMENTS)
        line += text.count("\n", 0, position)
        while position < len(text) and (found := self._value(text, position)):
            yield Value(found[0], line)
            end = _skip(text, found[1], _BETWEEN_DOCUMENTS)
            line += text.count("\n", position, end)
            position = end
        self._consume(text[:position])

    def _large_document(self) -> Iterator[Value | list[schema.Object]]:
        text = self._text(_WHOLE_DOCUMENT_BYTES)
        start = _LIST_START.match(text)
        envelope = _envelope(start[0]) if start else None
        if start is None or envelope is None:
            yield self._whole_value()
            return
        self._consume(start[0])
        undecided: list[Any] = []
        yield from self._items(item_kind(envelope), undecided)
        if start[0] != "[":
            self._buffer = b'{"items":0' + self._buffer
            envelope |= self._whole_value().content
        yield Value(envelope | {"items": undecided}, 0)

    def _whole_value(self) -> Value:
        while (found := self._value(text := self._text(), 0)) is None:
            self._read_more()
        value = Value(found[0], self._line)
        self._consume(text[: _skip(text, found[1])])
        return value

    def _items(self, kind: str, undecided: list[Any]) -> Iterator[Value | list[schema.Object]]:
        """Up to the end of the array. Items of no known kind wait for the rest of the list."""
        # Two items show the seam. If they show none, two at a time would take quadratic time.
        most: int | None = 2
        seam = b""
        while True:
            self._fill(_BATCH_BYTES)
            if seam and (objects := self._quick_items(seam, kind)):
                yield objects
                continue
            values, found_seam, ended = self._careful_items(most)
            seam, most = found_seam or seam, None
            stated: list[Any] = []
            for value in filter(None, values):
                has_kind = kind or (isinstance(value, dict) and "kind" in value)
                (stated if has_kind else undecided).append(value)
            if stated:
                yield Value({"kind": f"{kind}List", "items": stated}, 0)
            if ended:
                return
            if not values:
                self._read_more()

    def _quick_items(self, seam: bytes, kind: str) -> list[schema.Object]:
        cut = self._last_seam(seam)
        if cut < 0:
            return []
        rest = self._buffer.index(b",", cut) + 1
        lines = _line_breaks(self._buffer, rest)  # While the text is still in the CPU's cache.
        whole = b"".join((b"[", memoryview(self._buffer)[:cut], b"]"))
        try:
            objects = _list_decoder(kind).decode(whole)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            self._seam_misleads = True
            return []
        kinds = {(type(item), item.api_version) for item in objects}
        if not all(schema.belongs(*pair) for pair in kinds):
            return []
        if not (self._dump or all(item.metadata.resource_version for item in objects)):
            return []
        self._line += lines
        self._buffer = self._buffer[rest:]
        return list(objects)

    def _last_seam(self, seam: bytes) -> int:
        """Nested objects can start as items do. Once that is likely, a whole item must follow."""
        if not self._seam_misleads:
            return self._buffer.rfind(seam)
        cut = len(self._buffer)
        for _ in range(_SEAM_TRIES):
            cut = self._buffer.rfind(seam, 0, cut)
            if cut < 0:
                break
            following = self._buffer[cut + seam.index(b"{") :].decode(errors="replace")
            with contextlib.suppress(ValueError, RecursionError):
                if "metadata" in _glance(following)[0]:
                    return cut
        return -1

    def _careful_items(self, most: int | None) -> tuple[list[Any], bytes, bool]:
        """Items one by one, the text between two of them, and whether the array has ended."""
        text, seam = self._text(), ""
        values: list[Any] = []
        position = _skip(text, 0)
        ended = text.startswith("]", position)
        while not ended and len(values) != most and (found := self._value(text, position)):
            gap = _BETWEEN.match(text, found[1])
            if gap is None or gap.end() == len(text):
                break
            ended = text[gap.end()] == "]"
            if bool(gap["comma"]) == ended:
                cause = _foreign_text(text[gap.end() : gap.end() + 300])
                cause = cause or "not valid JSON: a comma is missing or stray"
                raise self._error(text, gap.start(), cause)
            values.append(found[0])
            position = gap.end()
            if key := _FIRST_KEY.match(text, position):
                seam = gap[0] + key[0]
        self._consume(text[: position + ended])
        return values, seam.encode(errors="surrogateescape"), ended


def _line_breaks(content: bytes, size: int) -> int:
    # Many times faster than `bytes.count`, and only a long list waits for the import.
    import numpy as np

    return int(np.count_nonzero(np.frombuffer(content, np.uint8, size) == ord("\n")))


def _foreign_text(text: str) -> str | None:
    """Why this, which stands where JSON should go on, is there."""
    if text.startswith(("//", "/*", "#")):
        return JSON_COMMENT
    if text.startswith("apiVersion:"):
        return f"YAML follows JSON here; {APPENDED}"
    return failed_command(text.partition("\n")[0])


def _is_stored(value: Any) -> bool:
    match value:
        case {"items": list(items)} | list(items):
            return all(map(_is_stored, items))
        case {"metadata": {"resourceVersion": version}}:
            return bool(version)
    return False


def _skip(text: str, position: int, gap: re.Pattern[str] = _SPACE) -> int:
    space = gap.match(text, position)
    return space.end() if space else position


def _envelope(start: str) -> dict[str, Any] | None:
    """The fields in front of `items`, or None if these items are not the document's own."""
    try:
        return {} if start == "[" else dict(json.loads(start + "]}"))
    except (ValueError, RecursionError):
        return None
