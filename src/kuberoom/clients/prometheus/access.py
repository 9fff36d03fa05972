"""Reaching Prometheus directly: its URL, credentials, headers and certificate authority."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol
from urllib.parse import parse_qsl, unquote, urlsplit

from urllib3 import HTTPHeaderDict
from urllib3.util import Url

from kuberoom.clients.kubernetes import Connection
from kuberoom.clients.kubernetes.kubeconfig import Context, ResolvedContext, Server, User
from kuberoom.clients.prometheus.client import Client
from kuberoom.clients.proxies import is_loopback
from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike, read_text

_HEADER = re.compile(r"([A-Za-z0-9_.-]+)\s*[:=]\s*([ -~]*)")
_PAGE_OF_THE_SERVER = re.compile(r"/(?:api/v1(?:/query(?:_range)?)?|graph)$")


class Access(Protocol):
    """The part of `Prometheus` that says how to reach it."""

    @property
    def token(self) -> str | None: ...
    @property
    def token_file(self) -> PathLike | None: ...
    @property
    def user(self) -> str | None: ...
    @property
    def headers(self) -> Sequence[str]: ...
    @property
    def ca_file(self) -> PathLike | None: ...


def parse_headers(texts: Sequence[str]) -> dict[str, str]:
    headers = {}
    for number, text in enumerate(texts, 1):
        match = _HEADER.fullmatch(text.strip())
        if match is None:
            # The text may be a credential, so it is not quoted.
            raise InputError(f"--prometheus-header number {number} is not like 'NAME: VALUE'")
        headers[match[1].title()] = match[2]
    return headers


def header_secrets(headers: dict[str, str]) -> set[str]:
    return {part for value in headers.values() for part in (value, value.rpartition(" ")[2])}


def direct_client(url: str, access: Access, timeout: float) -> Client:
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        valid = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    # An @ further on belongs to a password with a slash in it, which must not be shown.
    if not valid or "@" in parts.path + parts.fragment:
        raise InputError(
            "--prometheus-url is not like https://HOST[:PORT][/PATH]; "
            "percent-encode any odd character in a password"
        )
    login, _, host = parts.netloc.rpartition("@")
    source = f"{parts.scheme}://{host}{_PAGE_OF_THE_SERVER.sub('', parts.path.rstrip('/'))}"
    server = Server(
        source,
        certificate_authority=str(Path(access.ca_file).absolute()) if access.ca_file else "",
        # Compressing costs Prometheus more than sending does on one machine.
        disable_compression=is_loopback(Url(host=parts.hostname)),
    )
    origin = Path(access.ca_file or "--prometheus-url")
    target = ResolvedContext("Prometheus", Context(), server, origin, User(), origin)
    parameters = parse_qsl(parts.query)
    credentials = _Credentials(access, access.user or unquote(login))
    credentials.secrets.update(value for _, value in parameters)
    return Client(
        Connection(target, HTTPHeaderDict(), timeout),
        source,
        headers=credentials.headers,
        parameters=parameters,
        secrets=credentials.secrets,
        may_post=True,
    )


class _Credentials:
    def __init__(self, access: Access, login: str) -> None:
        self._access, self._login = access, login
        self._extra = parse_headers(access.headers)
        given = (access.token or access.token_file, login, self._extra.get("Authorization"))
        if sum(map(bool, given)) > 1:
            raise InputError(
                "give Prometheus one credential: a token, a user or an Authorization header"
            )
        self.secrets = {login.partition(":")[2], *header_secrets(self._extra)}

    def headers(self) -> dict[str, str]:
        access, scheme = self._access, "Bearer"
        secret = (read_text(access.token_file) if access.token_file else access.token or "").strip()
        if self._login:
            login = self._login if ":" in self._login else f"{self._login}:"
            scheme, secret = "Basic", base64.b64encode(login.encode()).decode()
        if not secret and not access.token_file:
            return self._extra
        if not (secret and secret.isascii() and secret.isprintable()):
            raise InputError("the Prometheus token is empty, or has a line break or odd character")
        self.secrets.add(secret)
        return {**self._extra, "Authorization": f"{scheme} {secret}"}
