"""Renewing an OIDC token. Expected requests are those of client-go and Go's oauth2."""

import base64
import json
import sys
import time
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import yaml

from tests.support.apiserver import serving
from tests.support.command import kuberoom
from tests.support.objects import node

DISCOVERY = "/realm/.well-known/openid-configuration"
REFRESH = {"grant_type": "refresh_token", "refresh_token": "old-refresh"}


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


NEW = jwt(exp=2**32)


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes", None)  # As in a plain install.
    with serving(node("a")) as server:
        yield server


@pytest.fixture
def issuer():
    def keep_form(request):
        request.form = dict(parse_qsl(request.handler.body.decode()))
        return server.refusal(request)

    with serving() as server:
        server.fault, server.refusal = keep_form, lambda request: False
        server.raw[DISCOVERY] = {"token_endpoint": f"{server.url}/token?p=signin"}
        server.raw["/token"] = {"access_token": "x", "id_token": NEW}
        yield server


def run(api, issuer, changes=None):
    config = {"id-token": jwt(exp=1), "refresh-token": "old-refresh", "client-id": "kube ctl"}
    config |= {"client-secret": "s3:cret", "idp-issuer-url": f"{issuer.url}/realm/"}
    user = {"auth-provider": {"name": "oidc", "config": config | (changes or {})}}
    return kuberoom("nodes", "--kubeconfig", api.kubeconfig(user=user))


def stored():
    user = yaml.safe_load(Path("kubeconfig").read_text())["users"][0]["user"]
    return tuple(user["auth-provider"]["config"][key] for key in ("id-token", "refresh-token"))


def test_the_client_goes_in_the_header_and_a_refresh_token_stays_unless_replaced(api, issuer):
    assert run(api, issuer).code == 0

    [asked] = issuer.asked("token")
    assert (asked.method, asked.query, asked.form) == ("POST", {"p": "signin"}, REFRESH)
    assert base64.b64decode(asked.headers["Authorization"][6:]) == b"kube+ctl:s3%3Acret"
    assert {r.headers["Authorization"] for r in api.requests} == {f"Bearer {NEW}"}
    assert stored() == (NEW, "old-refresh")


@pytest.mark.parametrize("secret", [{"client_secret": "s3:cret"}, {}], ids=["private", "public"])
def test_an_issuer_that_wants_the_client_in_the_form(api, issuer, secret):
    issuer.refusal = lambda r: "Authorization" in r.headers and r.send(401, b"no")

    assert run(api, issuer, {"client-secret": secret.get("client_secret", "")}).code == 0

    assert issuer.asked("token")[1].form == REFRESH | {"client_id": "kube ctl"} | secret


def test_discovery_follows_a_redirect(api, issuer):
    issuer.raw["/moved"] = issuer.raw[DISCOVERY]
    issuer.refusal = lambda r: r.path == DISCOVERY and r.send(302, b"", {"Location": "/moved"})

    assert (run(api, issuer).code, stored()[0]) == (0, NEW)


def test_only_a_token_that_is_missing_or_about_to_expire_is_renewed(api, issuer):
    def is_renewed(token):
        assert run(api, issuer, {"id-token": token}).code == 0
        return stored()[0] == NEW

    assert is_renewed("")
    assert is_renewed(jwt(exp=time.time() + 5))
    assert not is_renewed(jwt(exp=time.time() + 200))
    assert not is_renewed("opaque")


FAULTS = {
    "invalid_grant": ("token", 400, {"error": "invalid_grant"}),
    "[hidden] is spent": ("token", 200, {"error": "old-refresh is spent"}),
    "503": ("token", 503, b"<html>"),
    "scope openid": ("token", 200, {"access_token": "x"}),
    "no token_endpoint": ("openid-configuration", 200, b"<html>"),
    "not an https URL": ("openid-configuration", 200, {"token_endpoint": "/token"}),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_failure_names_its_cause_and_keeps_the_kubeconfig(api, issuer, words):
    resource, status, body = FAULTS[words]
    issuer.refusal = lambda r: r.resource == resource and r.send(status, body)

    run(api, issuer).assert_refused("could not be renewed", words)

    assert (stored(), api.requests) == ((jwt(exp=1), "old-refresh"), [])


def test_no_refresh_token_or_no_issuer(api, issuer):
    run(api, issuer, {"refresh-token": ""}).assert_refused("no refresh-token", "sign in")
    issuer.refusal = lambda request: request.hang_up()
    run(api, issuer).assert_refused("cannot be reached")
