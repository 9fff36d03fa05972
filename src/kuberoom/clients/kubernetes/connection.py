"""Requests to one API server, tried again a bounded number of times where that is safe."""

import contextlib
import ssl
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from http import HTTPStatus
from typing import Protocol, Self, TypeVar
from urllib.parse import quote, urlencode

import msgspec
from urllib3 import HTTPHeaderDict, exceptions

from kuberoom.clients.http import AttemptError, with_retries, without_secrets
from kuberoom.clients.kubernetes.credentials import load_credentials
from kuberoom.clients.kubernetes.errors import ApiError, ClusterError, ForbiddenError, NotFoundError
from kuberoom.clients.kubernetes.kubeconfig import ResolvedContext, User, find_target
from kuberoom.clients.kubernetes.transport import Reply, Request, Transport, server_address
from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike
from kuberoom.model.cluster import Identity

Params = Mapping[str, str | int | float]
Decoded = TypeVar("Decoded")

ATTEMPTS = 6
_ATTEMPTS_IF_SILENT = 2
_LONGEST_REASON = 400


class Access(Protocol):
    """The part of `Cluster` that says how to reach it."""

    @property
    def kubeconfig(self) -> PathLike | None: ...
    @property
    def context(self) -> str | None: ...
    @property
    def as_user(self) -> str | None: ...
    @property
    def as_groups(self) -> Sequence[str]: ...
    @property
    def request_timeout(self) -> float: ...


def connect(cluster: Access) -> "Connection":
    """Find the server and the credentials. Nothing is sent yet."""
    target = find_target(cluster.kubeconfig, cluster.context)
    return Connection(target, _impersonation(cluster, target.user), cluster.request_timeout)


class Connection:
    """Safe to share between threads. `namespace` is the context's own, or empty."""

    def __init__(
        self, target: ResolvedContext, impersonation: HTTPHeaderDict, timeout: float
    ) -> None:
        self.context, self.namespace = target.name, target.context.namespace
        self.server = server_address(target).url
        self._target, self._impersonation, self._timeout = target, impersonation, timeout
        self._transport = Transport(target, load_credentials(target))
        self._renewing, self._closed = threading.Lock(), threading.Event()
        self._opened = datetime.now(UTC)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        return f"context {self.context} ({self.server})"

    def close(self) -> None:
        """Other threads give up before their next attempt."""
        self._closed.set()
        self._transport.close()

    @cached_property
    def identity(self) -> Identity:
        version = ""
        with contextlib.suppress(ClusterError, ValueError, LookupError, TypeError):
            version = str(msgspec.json.decode(self.get("/version", attempts=1))["gitVersion"])
        return Identity(self.context, self.server, version, f"{self._opened:%Y-%m-%dT%H:%M:%SZ}")

    def get(self, path: str, params: Params | None = None, *, attempts: int = ATTEMPTS) -> bytes:
        return self.request("GET", path, params=params, attempts=attempts)

    def get_json(self, path: str, params: Params, decode: Callable[[bytes], Decoded]) -> Decoded:
        """As `get`, where a reply that is not whole JSON counts as a dropped connection."""
        request = Request("GET", path, self._impersonation, self._timeout, query=urlencode(params))

        def attempt() -> Decoded:
            content = self._attempt(request, repeatable=True)
            try:
                return decode(content)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                cause = "the reply is cut short, or is not an API server's JSON"
                raise AttemptError(ClusterError(f"{self}: GET {path}: {cause}"), 3) from None

        return self._retried(attempt, ATTEMPTS)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Params | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        attempts: int = ATTEMPTS,
        repeatable: bool = False,
    ) -> bytes:
        """The body of a 2xx reply. A POST that may have arrived is resent only if `repeatable`."""
        repeatable = repeatable or method in {"GET", "DELETE"}
        sent = HTTPHeaderDict({"Content-Type": "application/json"} if body else {})
        sent.update(headers or {})
        sent.extend(self._impersonation)
        request = Request(
            method, path, sent, timeout or self._timeout, body, urlencode(params or {})
        )
        return self._retried(lambda: self._attempt(request, repeatable=repeatable), attempts)

    def _retried(self, attempt: Callable[[], Decoded], attempts: int) -> Decoded:
        def unless_closed() -> Decoded:
            if self._closed.is_set():
                raise ClusterError(f"{self}: the connection was closed")
            return attempt()

        return with_retries(unless_closed, attempts, self._closed.wait)

    def _attempt(self, request: Request, *, repeatable: bool) -> bytes:
        subject, transport = f"{self}: {request.method} {request.path}", self._transport
        try:
            reply = transport.exchange(request)
            if reply.status == HTTPStatus.UNAUTHORIZED and self._renew(transport):
                reply = self._transport.exchange(request)
        except (exceptions.HTTPError, OSError) as error:
            cause, attempts = _diagnose(error, request.timeout)
            failure = ClusterError.at(subject, cause)
            raise AttemptError(failure, attempts if repeatable else 1) from None
        if 200 <= reply.status < 300:
            return reply.body
        busy = reply.status == HTTPStatus.TOO_MANY_REQUESTS
        is_transient = busy or (repeatable and reply.status >= 500)
        pause = int(reply.retry_after[:9]) if reply.retry_after.isdecimal() else 0
        raise AttemptError(self._refusal(subject, reply), ATTEMPTS if is_transient else 1, pause)

    def _renew(self, refused: Transport) -> bool:
        """Whether there are now other credentials than the refused ones."""
        with self._renewing:
            if self._transport is refused:
                fresh = load_credentials(self._target)
                if fresh != refused.credentials:
                    self._transport = Transport(self._target, fresh)
            return self._transport is not refused

    def _refusal(self, subject: str, reply: Reply) -> ApiError:
        reason = _reason(reply)
        if secret := self._transport.credentials.authorization.partition(" ")[2]:
            reason = without_secrets(reason, (f"Bearer {secret}", secret))
        reason = reason[:_LONGEST_REASON]
        kind = {403: ForbiddenError, 404: NotFoundError}.get(reply.status, ApiError)
        if reply.status == HTTPStatus.UNAUTHORIZED:
            reason = "Unauthorized: the credentials have expired or are not accepted; sign in again"
        elif kind is ForbiddenError and (mistake := self._wrong_identity(reason)):
            kind, reason = ApiError, f"Forbidden: {mistake}"
        return kind(f"{subject}: {reply.status} {reason}", reply.status, reason, reply.body)

    def _wrong_identity(self, reason: str) -> str:
        """The cause of a 403 that no rule for the resource would mend, or nothing."""
        if "cannot impersonate" in reason:
            return f"you may not act as another user (--as): {reason}"
        sent = self._transport.credentials
        if '"system:anonymous"' in reason and not (sent.authorization or sent.certificate):
            return "the kubeconfig has no credentials for this context"
        return ""


def _reason(reply: Reply) -> str:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        return " ".join(str(msgspec.json.decode(reply.body)["message"]).split())
    text = " ".join(reply.body[:65536].decode(errors="replace").split())
    if text and not text.startswith("<"):
        return text
    return next((status.phrase for status in HTTPStatus if status == reply.status), "")


def _diagnose(error: BaseException, timeout: float) -> tuple[str, int]:
    """The cause in words, and how many attempts it deserves."""
    if isinstance(error, exceptions.ProxyError):
        cause, attempts = _diagnose(error.original_error, timeout)
        return f"through the proxy: {cause}", attempts
    if isinstance(error, exceptions.NewConnectionError):
        inner = error.__cause__ or error.__context__
        return f"cannot connect: {getattr(inner, 'strerror', None) or inner}", _ATTEMPTS_IF_SILENT
    if isinstance(error, exceptions.TimeoutError | TimeoutError):
        cause = f"timed out: no whole reply in {timeout:g} s (see --request-timeout)"
        return cause, _ATTEMPTS_IF_SILENT
    if isinstance(error, exceptions.SSLError):
        inner = error.args[0]
        if isinstance(inner, ssl.SSLCertVerificationError):
            return f"the server's certificate is not trusted: {inner.verify_message}", 1
        if not isinstance(inner, ssl.SSLEOFError):
            return f"TLS failed: {getattr(inner, 'reason', None) or inner}", _ATTEMPTS_IF_SILENT
    if "Tunnel connection failed" in str(error):
        return str(error), _ATTEMPTS_IF_SILENT
    return "the connection was dropped before the reply was whole", ATTEMPTS


def _impersonation(cluster: Access, user: User) -> HTTPHeaderDict:
    name, groups = cluster.as_user or user.as_user, cluster.as_groups or user.as_groups
    if groups and not name:
        raise InputError("--as-group needs --as")
    pairs = [("User", name), ("Uid", user.as_uid), *(("Group", group) for group in groups)]
    for key, values in user.as_user_extra.items():
        pairs += [(f"Extra-{quote(key, safe='')}", value) for value in values]
    headers = HTTPHeaderDict()
    for field, value in pairs:
        if not value.isprintable():
            raise InputError(f"cannot act as {value!r}: it holds a control character")
        if value:
            # Headers are written as Latin-1, and the server reads them as UTF-8.
            headers.add(f"Impersonate-{field}", value.encode().decode("latin-1"))
    return headers
