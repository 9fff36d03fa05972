"""The token of a kubeconfig's OIDC `auth-provider`, renewed as client-go renews it."""

import base64
import contextlib
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote_plus, urlencode, urljoin

import msgspec
import yaml
from urllib3 import HTTPHeaderDict
from urllib3.exceptions import HTTPError, SSLError
from urllib3.util import parse_url

from kuberoom.clients.http import without_secrets
from kuberoom.clients.kubernetes.credentials import Credentials
from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.kubernetes.kubeconfig import Provider, ResolvedContext, Server, stored_user
from kuberoom.clients.kubernetes.transport import Reply, Request, Transport
from kuberoom.clients.proxies import is_loopback
from kuberoom.errors import InputError
from kuberoom.formats.files import read_text
from kuberoom.formats.writing import write_file

Parsed = TypeVar("Parsed")

ISSUER_TIMEOUT = 30
_EARLY_SECONDS = 10
_MOST_REDIRECTS = 10
# Contexts can share a user, and an issuer may honour a refresh token only once.
_renewing = threading.Lock()


class _Claims(msgspec.Struct):
    exp: float


class _Discovery(msgspec.Struct):
    token_endpoint: str = ""


class _Grant(msgspec.Struct):
    id_token: str | None = None
    refresh_token: str | None = None
    error: str | None = None


class _RenewalError(Exception):
    """Why there is no new token, and what to do."""


def provider_token(target: ResolvedContext, provider: Provider) -> str:
    if provider.name != "oidc":
        raise InputError(
            f"{target.user_file}: kubectl has dropped the auth-provider {provider.name!r}; "
            "use your cloud's credential plugin"
        )
    with _renewing:
        config = (stored_user(target).auth_provider or provider).config
        if (token := config.get("id-token")) and not _is_expired(token):
            return token
        try:
            tokens = _renewed(target, config)
        except _RenewalError as error:
            secrets = (config.get(key, "") for key in ("refresh-token", "client-secret"))
            raise ClusterError(
                f"context {target.name}: the OIDC token could not be renewed: "
                + without_secrets(str(error), secrets)
            ) from None
        _store(target, tokens)
        return tokens["id-token"]


def _is_expired(token: str) -> bool:
    """A token that does not say is left for the API server to judge."""
    try:
        _, payload, _ = token.split(".")
        claims = msgspec.json.decode(base64.urlsafe_b64decode(payload + "=="), type=_Claims)
    except (ValueError, msgspec.DecodeError):
        return False
    return claims.exp <= time.time() + _EARLY_SECONDS


def _renewed(target: ResolvedContext, config: Mapping[str, str]) -> dict[str, str]:
    for key in ("refresh-token", "idp-issuer-url", "client-id"):
        if not config.get(key):
            raise _RenewalError(f"{target.user_file} has no {key}; sign in again")
    endpoint = _token_endpoint(target, config)
    client, secret = config["client-id"], config.get("client-secret", "")
    form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
    basic = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
    in_form = {"client_id": client} | ({"client_secret": secret} if secret else {})
    # Issuers differ in where they want the client's name. Go's oauth2 tries them in this order.
    for headers, fields in (({"Authorization": f"Basic {basic}"}, form), ({}, form | in_form)):
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        reply = _ask(target, config, endpoint, urlencode(fields).encode(), headers)
        grant = _parsed(reply, _Grant)
        if 200 <= reply.status < 300 and not grant.error:
            break
    else:
        raise _RenewalError(
            f"the issuer answers {grant.error or reply.status!r:.80}; sign in again"
        )
    if not grant.id_token:
        raise _RenewalError("the issuer sent no id_token; sign in again, with the scope openid")
    return {
        "id-token": grant.id_token,
        "refresh-token": grant.refresh_token or form["refresh_token"],
    }


def _token_endpoint(target: ResolvedContext, config: Mapping[str, str]) -> str:
    url = config["idp-issuer-url"].removesuffix("/") + "/.well-known/openid-configuration"
    for _ in range(_MOST_REDIRECTS):
        reply = _ask(target, config, url, None, {})
        if not (300 <= reply.status < 400 and reply.location):
            break
        url = urljoin(url, reply.location)
    if reply.status != 200 or not (endpoint := _parsed(reply, _Discovery).token_endpoint):
        raise _RenewalError(
            f"the issuer names no token_endpoint (status {reply.status}); check idp-issuer-url"
        )
    return endpoint


def _ask(
    target: ResolvedContext,
    config: Mapping[str, str],
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
) -> Reply:
    """With the issuer's own authority, and none of the cluster's credentials or proxy."""
    file = config.get("idp-certificate-authority")
    try:
        address = parse_url(url)
        if address.scheme != "https" and not (address.scheme == "http" and is_loopback(address)):
            raise _RenewalError("the issuer's address is not an https URL; check idp-issuer-url")
        issuer = Server(
            f"{address.scheme}://{address.netloc}",
            str(Path(file).absolute()) if file else "",
            config.get("idp-certificate-authority-data", ""),
        )
        place = target._replace(name="the OIDC issuer", server=issuer, server_file=target.user_file)
        with contextlib.closing(Transport(place, Credentials())) as transport:
            method, path = "POST" if body else "GET", address.request_uri
            return transport.exchange(
                Request(method, path, HTTPHeaderDict(headers), ISSUER_TIMEOUT, body)
            )
    except SSLError:
        cause = "TLS with the issuer failed; check idp-certificate-authority"
    except (HTTPError, OSError) as error:
        cause = f"the issuer cannot be reached ({type(error).__name__}); check idp-issuer-url"
    raise _RenewalError(cause)


def _parsed(reply: Reply, shape: type[Parsed]) -> Parsed:
    try:
        return msgspec.json.decode(reply.body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return shape()


def _store(target: ResolvedContext, tokens: Mapping[str, str]) -> None:
    """kubectl needs the new refresh token too."""
    text = read_text(target.user_file)
    document = yaml.safe_load(text)
    user = next(user for user in document["users"] if str(user.get("name")) == target.context.user)
    user["user"]["auth-provider"]["config"].update(tokens)
    renewed = yaml.safe_dump(document, sort_keys=False)
    write_file(target.user_file, renewed, lambda file: read_text(file) == text)
