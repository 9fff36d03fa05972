"""How stores with Prometheus' API differ from it. A relay gives Prometheus each one's habit."""

import json
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.command import kuberoom_json
from tests.support.objects import MI
from tests.support.prometheus import HOUR, History, running_victoria_metrics
from tests.support.relay import relaying
from tests.support.usage import advice, proposed

RESOLUTION = "max_source_resolution"


def ask(url, namespace):
    nodes = "--node", "cpu=64,memory=256Gi"
    source = "--prometheus-url", url, "-n", namespace
    return kuberoom_json("rightsize", *source, *nodes, "--policy", "krr")


def refuse(call, status, error):
    call.send(status, json.dumps({"status": "error", "error": error}).encode())


def like_azure(call):
    """Its /series takes no regular expression, and silently reads only 12 hours."""
    if call.path.endswith("/series"):
        pairs = parse_qsl(call.form)
        if any("~" in value for _, value in pairs):
            refuse(call, 400, "regular expressions are not supported")
        start = max(int(call.fields["start"]), int(call.fields["end"]) - 12 * HOUR)
        call.form = urlencode([(k, start if k == "start" else v) for k, v in pairs])


def like_azure_with_few_series(call):
    like_azure(call)
    if call.fields.get("query", "").startswith("count"):
        refuse(call, 422, "the query exceeded the maximum number of series")


@pytest.mark.parametrize("habit", [like_azure, like_azure_with_few_series])
def test_pods_that_are_gone_count_where_the_index_is_cut_short(each_store, habit):
    with relaying(each_store.url, habit) as relay:
        rolled, renamed = ask(relay.url, "rollout"), ask(relay.url, "ksm")

    # Both peaks are of pods that ended days ago, and only its owner tells whose the second was.
    assert advice(rolled, "api")["usage"]["peak"]["memory"] == 900 * MI
    assert advice(renamed, "api")["usage"]["peak"]["memory"] == 700 * MI


def test_many_series_are_found_a_part_of_the_window_at_a_time(store, monkeypatch):
    monkeypatch.setattr("kuberoom.clients.prometheus.reader._MOST_SERIES_SECONDS", 100 * HOUR)

    with relaying(store.url) as relay:
        run = ask(relay.url, "rollout")

    # Four series are there now, so each query takes a quarter of the 100 hours.
    assert any(f"[{25 * HOUR}s]" in call.fields["query"] for call in relay.calls)
    assert advice(run, "api")["usage"]["peak"]["memory"] == 900 * MI


@pytest.mark.parametrize(("given", "sent"), [("", "0s"), (f"?{RESOLUTION}=5m", "5m")])
def test_thanos_is_asked_for_raw_data_unless_the_url_says_otherwise(store, given, sent):
    with relaying(store.url) as relay:
        run = ask(relay.url + given, "known")

    asked = {v for call in relay.calls for k, v in parse_qsl(call.form) if k == RESOLUTION}
    assert all(RESOLUTION in call.fields for call in relay.calls)
    assert (asked, proposed(run, "api")) == ({sent}, (258, 1100))


def test_a_store_that_refuses_that_parameter_is_asked_without_it(store):
    def strict(call):
        if RESOLUTION in call.fields:
            refuse(call, 400, f"unknown parameter {RESOLUTION}")

    with relaying(store.url, strict) as relay:
        assert proposed(ask(relay.url, "known"), "api") == (258, 1100)


def test_an_error_of_victoria_metrics_shows_its_cause(tmp_path):
    history = History(days=1)
    history.container("shop", "db-0", 0.1, 200 * MI)

    with running_victoria_metrics(history, tmp_path, "-search.maxSamplesPerQuery=1") as url:
        run = ask(url, "shop")

    run.assert_refused("-search.maxSamplesPerQuery=1")
    assert len(run.err) < 800
