"""`reserve verify` reads nodes as every other command does."""

import json
from pathlib import Path

import pytest

from kuberoom import verify_reservation
from tests.analysis.reserve.support import HEADER
from tests.support.apiserver import at_first, forbidding, serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import node


@pytest.fixture
def api(monkeypatch):
    Path("config.yaml").write_text(json.dumps(HEADER | {"kubeReserved": {"cpu": "100m"}}))
    with serving(node("a"), node("b"), page_size=1) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def test_nodes_that_may_not_be_listed_are_unknown_live_and_replayed(api):
    api.fault = forbidding("nodes")
    kuberoom("snapshot", "saved.gz")

    live = kuberoom_json("reserve", "verify", "config.yaml")

    assert (live.code, live.codes) == (3, ["forbidden"])
    assert live == kuberoom_json("reserve", "verify", "config.yaml", "--cluster", "saved.gz")
    assert "on any node" in kuberoom("reserve", "verify", "config.yaml").out


@pytest.mark.parametrize("page", [1, 3])
def test_an_expired_list_of_nodes_starts_again(api, page):
    expire = at_first(1, "nodes", lambda request: request.refuse(410))
    api.fault = lambda request: len(api.asked("nodes")) > page and expire(request)

    report = kuberoom_json("reserve", "verify", "config.yaml").json

    assert [node["name"] for node in report["nodes"]] == ["a", "b"]


def test_asking_the_kubelets_shows_progress(api):
    told = []
    verify_reservation("config.yaml", progress=lambda *a: told.append(a))

    assert told[-2:] == [("Asking kubelets for their settings", done, 2) for done in (1, 2)]
