"""Prometheus' HTTP API. A reply is whole, or it is an error."""

import contextlib
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Generic, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from kuberoom.clients.http import AttemptError, with_retries, without_secrets
from kuberoom.clients.kubernetes import ApiError, Connection
from kuberoom.errors import KuberoomError
from kuberoom.formats.review.exchange import Exchange

Labels = dict[str, str]
Point = tuple[float, float]
Data = TypeVar("Data")

QUERIES_AT_ONCE = 4

_ATTEMPTS = 3
_LONGEST_URL = 4000
_LONGEST_REASON, _KEPT_OPENING = 500, 100
_LONGEST_QUOTATION = 60
_QUOTATION = re.compile(r'"(?:[^"\\]|\\.)*"')
# Thanos may otherwise answer a query with a long step from downsampled data.
_RESOLUTION, _RAW = "max_source_resolution", "0s"
_TOO_LARGE_STATUSES = {413, 414, 422, 431, 504}
_TOO_LARGE = re.compile(r"too (many|large|long|big)|exceed|limit|timed? ?out|deadline", re.I)
# Remarks on a query's style. Any other warning says that some of the data was not read.
_ANNOTATION = re.compile(r"PromQL (info|warning):")


class PrometheusError(KuberoomError):
    """Prometheus gave no usable answer."""


class TooLargeError(PrometheusError):
    """The query was refused for its size, so its parts may succeed."""


class Series(Struct, gc=False):
    """An instant query fills `value`, and a range query `values`."""

    metric: Labels
    value: Point | None = None
    values: list[Point] = []


class _Result(Struct):
    result: list[Series]


class _Reply(Struct, Generic[Data], rename="camel"):
    status: str
    data: Data | None = None
    error: str = ""
    warnings: list[str] | None = None
    is_partial: bool = False


_RESULT = msgspec.json.Decoder(_Reply[_Result], strict=False)
_LABEL_SETS = msgspec.json.Decoder(_Reply[list[Labels]])


@dataclass(repr=False)
class Client:
    """`source` names the server with no credentials; `secrets` are kept out of its messages.

    `headers` is called for each request, so that a rotated token is picked up. POST is for direct
    access only: through the API server it would need the right to create.
    """

    connection: Connection
    source: str
    prefix: str = ""
    headers: Callable[[], Mapping[str, str]] = dict
    parameters: Sequence[tuple[str, str]] = ()
    secrets: set[str] = field(default_factory=set)
    may_post: bool = False
    evidence: list[Exchange] | None = None
    _takes_resolution: bool = True
    _turns: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(QUERIES_AT_ONCE)
    )

    def instant(self, query: str, time: int) -> list[Series]:
        return self._call("query", [("query", query), ("time", str(time))], _RESULT).result

    def ranged(self, query: str, first: int, last: int, step: int) -> list[Series]:
        span = [("start", str(first)), ("end", str(last)), ("step", str(step))]
        return self._call("query_range", [("query", query), *span], _RESULT).result

    def label_sets(self, selector: str, start: int, end: int) -> list[Labels]:
        """The series that match, from the index. A store may silently shorten the span."""
        span = [("start", str(start)), ("end", str(end))]
        return self._call("series", [("match[]", selector), *span], _LABEL_SETS)

    def error(self, cause: str) -> PrometheusError:
        return PrometheusError(f"Prometheus at {self.source}: {cause}")

    def _call(
        self, name: str, pairs: list[tuple[str, str]], decoder: msgspec.json.Decoder[_Reply[Data]]
    ) -> Data:
        path = f"/api/v1/{name}"

        def attempt() -> Data:
            with self._turns:
                content = self._send(path, pairs)
            try:
                reply = decoder.decode(content)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                cause = f"the reply to {path} is cut short, or is not Prometheus' JSON"
                raise AttemptError(self.error(cause), _ATTEMPTS) from None
            data = self._whole(reply)
            if self.evidence is not None:
                self.evidence.append(Exchange(path, tuple(pairs), content))
            return data

        return with_retries(attempt, _ATTEMPTS)

    def _send(self, path: str, pairs: list[tuple[str, str]]) -> bytes:
        asks_raw = self._takes_resolution and _RESOLUTION not in dict(self.parameters)
        form = urlencode([*pairs, *self.parameters, *[(_RESOLUTION, _RAW)] * asks_raw])
        headers = dict(self.headers())
        method, address, body = "GET", f"{self.prefix}{path}?{form}", None
        if self.may_post and len(form) > _LONGEST_URL:
            method, address, body = "POST", self.prefix + path, form.encode()
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        try:
            return self.connection.request(
                method, address, body=body, headers=headers, attempts=_ATTEMPTS, repeatable=True
            )
        except ApiError as error:
            if body and error.status in {HTTPStatus.FORBIDDEN, HTTPStatus.METHOD_NOT_ALLOWED}:
                self.may_post = False
                return self._send(path, pairs)
            refused = error.status == HTTPStatus.BAD_REQUEST and _RESOLUTION.encode() in error.body
            if asks_raw and refused:
                self._takes_resolution = False
                return self._send(path, pairs)
            raise self._refusal(path, error) from None
        except KuberoomError as error:
            raise self.error(self._quoted(error.without_place())) from None

    def _whole(self, reply: _Reply[Data]) -> Data:
        if reply.status != "success" or reply.data is None:
            raise self.error(f"the query failed: {self._quoted(reply.error) or 'it sent no data'}")
        warnings = [text for text in reply.warnings or () if not _ANNOTATION.match(text)]
        if warnings or reply.is_partial:
            said = f" ({self._quoted(warnings[0])})" if warnings else ""
            raise self.error(
                f"it answered from part of its data{said}, which could give too low a figure; "
                "try again when all of its stores answer"
            )
        return reply.data

    def _refusal(self, path: str, error: ApiError) -> PrometheusError:
        status, reason = error.status, error.body[:65536].decode(errors="replace")
        with contextlib.suppress(ValueError, AttributeError, RecursionError):
            fields = msgspec.json.decode(error.body)
            reason = str(fields.get("error") or fields.get("message") or "")
        reason = "" if reason.lstrip().startswith("<") else self._quoted(reason)
        cause = f"{path} answered {status} {reason}".strip()
        if status in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}:
            return self.error(f"{cause}; the credentials are missing, expired or not enough")
        if status == HTTPStatus.NOT_FOUND or 300 <= status < 400:
            return self.error(f"{cause}; check the address, with any prefix such as /prometheus")
        too_large = status in _TOO_LARGE_STATUSES or _TOO_LARGE.search(reason)
        if too_large and status != HTTPStatus.TOO_MANY_REQUESTS:
            return TooLargeError(str(self.error(cause)))
        return self.error(cause)

    def _quoted(self, text: str) -> str:
        """VictoriaMetrics quotes the query, some times over, and gives the cause last."""
        text = " ".join(without_secrets(text, self.secrets).split())
        if len(text) > _LONGEST_REASON:
            text = _QUOTATION.sub(
                lambda m: '"..."' if len(m[0]) > _LONGEST_QUOTATION else m[0], text
            )
        if len(text) > _LONGEST_REASON:
            text = f"{text[:_KEPT_OPENING]} ... {text[_KEPT_OPENING - _LONGEST_REASON :]}"
        return text
