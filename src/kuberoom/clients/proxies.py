"""The way to a host: straight there, or through a proxy."""

import contextlib
import ipaddress
import os
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from kuberoom.errors import InputError


def url_in(text: str, default_scheme: str) -> Url | None:
    with contextlib.suppress(LocationParseError):
        if (url := parse_url(text if "://" in text else f"{default_scheme}://{text}")).host:
            return url
    return None


def pool_for(address: Url, name: str, proxy_url: str = "", **options: Any) -> urllib3.PoolManager:
    """Through `proxy_url`, or else the environment's proxy. `name` is the host's, for messages."""
    if not (text := proxy_url or _ambient_proxy(address)):
        return urllib3.PoolManager(**options)
    proxy = url_in(text, "http")
    if proxy is None or proxy.scheme not in {"http", "https", "socks5", "socks5h"}:
        raise InputError(f"the proxy for {name} is not an http, https or socks5 URL")
    if proxy.scheme in {"socks5", "socks5h"}:
        from urllib3.contrib.socks import SOCKSProxyManager

        # As for kubectl, the proxy resolves the server's name.
        return SOCKSProxyManager(proxy._replace(scheme="socks5h").url, **options)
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
