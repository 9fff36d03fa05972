"""One HTTP exchange with an API server: its address, TLS, any proxy, and a deadline."""

import contextlib
import ipaddress
import os
import re
import ssl
import tempfile
import time
import warnings
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import InsecureRequestWarning, LocationParseError, ProtocolError
from urllib3.util import Url, parse_url

from kuberoom.clients.kubernetes.credentials import Credentials, authority
from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.kubernetes.kubeconfig import ResolvedContext
from kuberoom.clients.threads import AT_ONCE, within
from kuberoom.errors import InputError

MAX_REPLY_BYTES = 2**29


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: str
    location: str


def server_address(target: ResolvedContext) -> Url:
    """Without any user name and password, so that it can be shown."""
    text = target.server.server
    address = _url(text if "://" in text else f"https://{text}", target, "server")
    if address.scheme not in {"http", "https"}:
        raise InputError(f"{target.server_file}: the server of {target.name} is not an https URL")
    return Url(address.scheme, None, address.host, address.port, (address.path or "").rstrip("/"))


class Transport:
    """Follows no redirect and repeats nothing."""

    def __init__(self, target: ResolvedContext, credentials: Credentials) -> None:
        self.credentials = credentials
        self._address = address = server_address(target)
        secure = address.scheme == "https"
        self._headers = {"User-Agent": "kuberoom", "Accept": "application/json, */*"}
        if not target.server.disable_compression:
            self._headers["Accept-Encoding"] = "gzip"
        if credentials.authorization and (secure or is_loopback(address)):
            self._headers["Authorization"] = credentials.authorization
        options: dict[str, Any] = {"maxsize": 2 * AT_ONCE}  # Lists, and kubelets beside them.
        if secure:
            options["ssl_context"] = context = _tls(target, credentials)
            options["cert_reqs"] = context.verify_mode
            options["server_hostname"] = target.server.tls_server_name or None
        if target.server.insecure_skip_tls_verify:
            # The kubeconfig asks for this, and kubectl does it in silence.
            about_this_host = f".*'{re.escape((address.host or '').strip('[]'))}'"
            warnings.filterwarnings("ignore", about_this_host, InsecureRequestWarning)
        self._pool = _pool(target, address, options)

    def exchange(
        self,
        method: str,
        path: str,
        body: bytes | None,
        headers: urllib3.HTTPHeaderDict,
        timeout: float | None,
    ) -> Reply:
        merged = urllib3.HTTPHeaderDict(
            {k: v for k, v in self._headers.items() if k not in headers}
        )
        merged.extend(headers)
        # A socket's timeout bounds neither a name lookup nor headers that trickle in.
        reply = within(timeout, lambda: self._fetch(method, path, body, merged, timeout))
        if len(reply.body) > MAX_REPLY_BYTES:
            raise ClusterError(f"{self._address}: a reply is over {MAX_REPLY_BYTES // 2**20} MiB")
        return reply

    def _fetch(
        self,
        method: str,
        path: str,
        body: bytes | None,
        headers: urllib3.HTTPHeaderDict,
        timeout: float | None,
    ) -> Reply:
        deadline = time.monotonic() + timeout if timeout else None
        response = self._pool.urlopen(
            method,
            self._address.url + path,
            body=body,
            headers=headers,
            timeout=urllib3.Timeout(total=timeout or None),
            retries=False,
            redirect=False,
            preload_content=False,
        )
        with contextlib.closing(response):
            content = _read(response, deadline)
            response.release_conn()
        if response.headers.get("Content-Encoding") == "gzip":
            content = _unzipped(content)
        header = response.headers.get
        return Reply(response.status, content, header("Retry-After", ""), header("Location", ""))

    def close(self) -> None:
        self._pool.clear()


def _read(response: urllib3.BaseHTTPResponse, deadline: float | None) -> bytes:
    """Stops at the deadline, so that a reply which nobody waits for is not read on and on."""
    chunks, size = [], 0
    while size <= MAX_REPLY_BYTES and (chunk := response.read1(2**20, decode_content=False)):
        chunks.append(chunk)
        size += len(chunk)
        if deadline and time.monotonic() > deadline:
            raise TimeoutError
    return b"".join(chunks)


def _unzipped(content: bytes) -> bytes:
    inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    with contextlib.suppress(zlib.error):
        plain = inflater.decompress(content, MAX_REPLY_BYTES + 1)
        if inflater.eof or len(plain) > MAX_REPLY_BYTES:
            return plain
    raise ProtocolError("the compressed reply is damaged")


def _tls(target: ResolvedContext, credentials: Credentials) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if target.server.insecure_skip_tls_verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif trusted := authority(target):
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cadata=trusted.encode("ascii", "ignore").decode())
        else:
            context.load_default_certs()
    except (ssl.SSLError, ValueError):
        raise InputError(
            f"{target.server_file}: the certificate authority of {target.name} is not a certificate"
        ) from None
    if credentials.certificate:
        # Python takes keys only from files. This one is private, and gone before any request.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "client.pem")
            file.write_text(credentials.certificate, encoding="utf-8")
            try:
                context.load_cert_chain(file, password="")
            except ssl.SSLError:
                raise InputError(
                    f"{target.user_file}: the client certificate and key of {target.name} are "
                    "damaged, encrypted or not a pair"
                ) from None
    return context


def _pool(target: ResolvedContext, address: Url, options: dict[str, Any]) -> urllib3.PoolManager:
    text = target.server.proxy_url or _ambient_proxy(address)
    if not text:
        return urllib3.PoolManager(**options)
    proxy = _url(text if "://" in text else f"http://{text}", target, "proxy")
    if proxy.scheme in {"socks5", "socks5h"}:
        from urllib3.contrib.socks import SOCKSProxyManager

        # As for kubectl, the proxy resolves the server's name.
        return SOCKSProxyManager(proxy._replace(scheme="socks5h").url, **options)
    if proxy.scheme not in {"http", "https"}:
        raise InputError(f"the proxy for {target.name} is not an http, https or socks5 URL")
    headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
    return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=headers, **options)


def _ambient_proxy(address: Url) -> str:
    """HTTPS_PROXY, HTTP_PROXY and NO_PROXY, as kubectl reads them."""

    def variable(name: str) -> str:
        return os.environ.get(name.upper()) or os.environ.get(name, "")

    exemptions = [entry.strip().lower() for entry in variable("no_proxy").split(",")]
    if is_loopback(address) or any(_exempts(entry, address) for entry in exemptions if entry):
        return ""
    return variable(f"{address.scheme}_proxy")


def _exempts(entry: str, address: Url) -> bool:
    host = (address.host or "").strip("[]")
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    port = address.port or (443 if address.scheme == "https" else 80)
    name = entry.removesuffix(f":{port}").strip("[]").removeprefix("*")
    return entry == "*" or host == name or host.endswith("." + name.removeprefix("."))


def is_loopback(address: Url) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address((address.host or "").strip("[]")).is_loopback
    return address.host == "localhost"


def _url(text: str, target: ResolvedContext, role: str) -> Url:
    with contextlib.suppress(LocationParseError):
        if (url := parse_url(text)).host:
            return url
    raise InputError(f"{target.server_file}: the {role} of {target.name} is not a valid URL")
