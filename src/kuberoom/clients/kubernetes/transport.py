"""One HTTP exchange with an API server: its address, TLS, any proxy, and a deadline."""

import contextlib
import re
import ssl
import tempfile
import time
import warnings
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import urllib3
from urllib3.exceptions import InsecureRequestWarning, ProtocolError
from urllib3.util import Url

from kuberoom.clients.kubernetes.credentials import Credentials, authority
from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.kubernetes.kubeconfig import ResolvedContext
from kuberoom.clients.proxies import is_loopback, pool_for, url_in
from kuberoom.clients.threads import AT_ONCE, within
from kuberoom.errors import InputError

MAX_REPLY_BYTES = 2**29


class Request(NamedTuple):
    """A `timeout` of 0 is no limit."""

    method: str
    path: str
    headers: urllib3.HTTPHeaderDict
    timeout: float
    body: bytes | None = None
    query: str = ""


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: str
    location: str


def server_address(target: ResolvedContext) -> Url:
    """Without any user name and password, so that it can be shown."""
    if (address := url_in(target.server.server, "https")) is None:
        raise InputError(f"{target.server_file}: the server of {target.name} is not a valid URL")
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
        self._pool = pool_for(address, target.name, target.server.proxy_url, **options)

    def exchange(self, request: Request) -> Reply:
        # A socket's timeout bounds neither a name lookup nor headers that trickle in.
        reply = within(request.timeout, lambda: self._fetch(request))
        if len(reply.body) > MAX_REPLY_BYTES:
            raise ClusterError(f"{self._address}: a reply is over {MAX_REPLY_BYTES // 2**20} MiB")
        return reply

    def _fetch(self, request: Request) -> Reply:
        deadline = time.monotonic() + request.timeout if request.timeout else None
        headers = request.headers.copy()
        for name, value in self._headers.items():
            headers.setdefault(name, value)
        response = self._pool.urlopen(
            request.method,
            self._address.url + request.path + (request.query and f"?{request.query}"),
            body=request.body,
            headers=headers,
            timeout=urllib3.Timeout(total=request.timeout or None),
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
