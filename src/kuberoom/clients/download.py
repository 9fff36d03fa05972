"""Downloading a text file from an address that the user gave."""

import io

import urllib3

from kuberoom.clients.addresses import is_address, shown_address
from kuberoom.clients.proxies import pool_for
from kuberoom.errors import InputError
from kuberoom.formats.files import stream_text

_TIMEOUT_SECONDS = 60


def is_same_host(address: str, other: str) -> bool:
    try:
        return urllib3.connection_from_url(address).is_same_host(other) and is_address(other)
    except urllib3.exceptions.HTTPError:
        return False


def download(address: str) -> str:
    """Through the proxy that the environment names. A redirect is not followed."""
    name = shown_address(address)
    try:
        url = urllib3.util.parse_url(address)
        with pool_for(url, name) as pool:
            reply = pool.request(
                "GET", url.url, timeout=_TIMEOUT_SECONDS, retries=False, redirect=False
            )
    except urllib3.exceptions.HTTPError as error:
        cause = error.__cause__ or type(error).__name__
        raise InputError(f"{name}: cannot be downloaded: {cause}") from None
    if reply.status != 200:
        raise InputError(f"{name}: cannot be downloaded: HTTP {reply.status} {reply.reason}")
    return stream_text(io.BytesIO(reply.data), name)
