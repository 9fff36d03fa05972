"""Credentials, TLS and faults, through a relay in front of the real Prometheus."""

import base64
import json
import signal
import ssl
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from kuberoom.analysis.rightsize.usage import encode_usage
from kuberoom.formats.settings import Settings
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import load_usage
from tests.support.command import kuberoom_json
from tests.support.programs import require
from tests.support.relay import relaying
from tests.support.usage import proposed

SECRET = "s3cr3t-value"
BASIC = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
RIGHT = (258, 1100)


def arguments(url, namespace="known"):
    nodes = "--node", "cpu=64,memory=256Gi"
    return "rightsize", "--prometheus-url", url, "-n", namespace, *nodes, "--policy", "krr"


def ask(url, *flags):
    return kuberoom_json(*arguments(url), *flags)


def on_memory_queries(fault):
    def chosen(call):
        if "max_over_time(container_memory" in call.fields.get("query", ""):
            fault(call)

    return chosen


def adding(**fields):
    def fault(call):
        call.send(200, json.dumps(json.loads(call.ask_upstream()[1]) | fields).encode())

    return fault


def cut_short(call):
    _, body = call.ask_upstream()
    call.send(200, body[: len(body) // 2], length=len(body))


def answering(status, **fields):
    return lambda call: call.send(status, json.dumps({"status": "error", **fields}).encode())


def trickling(call):
    call.send(200, b"", length=1000)
    for _ in range(30):
        call.handler.wfile.write(b" ")
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("login", "flags", "header", "value"),
    [
        ("", ["--prometheus-token", SECRET], "Authorization", f"Bearer {SECRET}"),
        ("", ["--prometheus-token-file", "token"], "Authorization", f"Bearer {SECRET}"),
        ("", ["--prometheus-user", f"me:{SECRET}"], "Authorization", BASIC),
        (f"me:{SECRET}@", [], "Authorization", BASIC),
        ("", ["--prometheus-header", f"X-Scope-OrgID: {SECRET}"], "X-Scope-OrgID", SECRET),
    ],
)
def test_credentials_are_sent_and_never_shown(store, login, flags, header, value):
    Path("token").write_text(f"{SECRET}\n")

    def echoing(call):
        answering(401, error=f"{call.headers[header]} has expired")(call)

    with relaying(store.url) as relay, relaying(store.url, echoing) as refusing:
        run, refused = (ask(r.url.replace("//", f"//{login}"), *flags) for r in (relay, refusing))

    assert {call.headers[header] for call in relay.calls} == {value}
    assert proposed(run, "api") == RIGHT
    refused.assert_refused("401", "expired")
    for text in (run.out, run.err, refused.err):
        assert SECRET not in text
        assert BASIC.split()[1] not in text


def test_nothing_stored_holds_a_credential(store):
    evidence = []
    with relaying(store.url) as relay:
        url = relay.url.replace("//", f"//me:{SECRET}@") + f"/?key={SECRET}"
        prometheus = Prometheus(url=url, headers=[f"X-Key: {SECRET}"])
        usage = load_usage(prometheus, settings=Settings(), namespace="known", evidence=evidence)

    assert all(call.fields["key"] == SECRET for call in relay.calls)
    assert len(evidence) == len(relay.calls)
    assert SECRET not in f"{encode_usage(usage)}{evidence}{prometheus}"


def test_a_private_authority_is_trusted_only_when_named(store):
    subject = "-subj", "/CN=relay", "-addext", "subjectAltName=IP:127.0.0.1"
    key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key"
    command = [require("openssl"), "req", "-x509", *key, *subject, "-out", "ca.pem"]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca.pem", "key")

    with relaying(store.url, tls=tls) as relay:
        ask(relay.url).assert_refused("certificate is not trusted")
        assert proposed(ask(relay.url, "--prometheus-ca", "ca.pem"), "api") == RIGHT


FAULTS = {
    "dropped": (lambda call: call.drop(), "dropped"),
    "cut short": (cut_short, "dropped"),
    "half of the JSON": (lambda call: call.send(200, call.ask_upstream()[1][:90]), "cut short"),
    "a sign-in page": (lambda call: call.send(200, b"<html>Sign in"), "not Prometheus' JSON"),
    "Thanos' partial response": (adding(warnings=["store 2 is down"]), "store 2 is down"),
    "VictoriaMetrics' partial response": (adding(isPartial=True), "part of its data"),
    "an error sent as 200": (answering(200, error="no ingesters"), "no ingesters"),
    "the token expires midway": (answering(401, error="jwt expired"), "jwt expired"),
    "unavailable": (answering(503, error="starting"), "503 starting"),
    "always too large": (answering(422, error="too many samples"), "however the query is split"),
    "slow": (trickling, "timed out"),
}


@pytest.mark.parametrize(("fault", "phrase"), FAULTS.values(), ids=list(FAULTS))
def test_a_fault_is_an_error_and_never_a_low_figure(store, fault, phrase):
    with relaying(store.url, on_memory_queries(fault)) as relay:
        run = ask(relay.url, "--request-timeout", "1s" if fault is trickling else "30s")

    run.assert_refused(f"Prometheus at {relay.url}", phrase)
    assert run.err.count("\n") == 1
    assert len(relay.calls) < 80


@pytest.mark.parametrize(
    "fault", [cut_short, answering(502), adding(warnings=["PromQL info: might not be a counter"])]
)
def test_a_passing_fault_changes_nothing(store, fault):
    faults = iter([fault])
    once = on_memory_queries(lambda call: next(faults, lambda _: None)(call))

    with relaying(store.url, once) as relay:
        assert proposed(ask(relay.url), "api") == RIGHT


def test_a_limit_on_pods_in_a_query_splits_by_pods(store):
    def limited(call):
        query = call.fields.get("query", "")
        if query and not 0 < query.count("service") <= 45:
            answering(400, error="the query exceeded the maximum number of series")(call)

    with relaying(store.url, limited) as relay:
        split = kuberoom_json(*arguments(relay.url, "many"))

    whole = kuberoom_json(*arguments(store.url, "many"))
    assert len(whole.json["containers"]) == 60
    assert split.json["containers"] == whole.json["containers"]


def test_an_unreachable_prometheus_is_an_error(store):
    with relaying(store.url) as relay:
        pass

    ask(relay.url).assert_refused(relay.url, "cannot connect")
    ask(store.url.removesuffix("/prometheus")).assert_refused("404", "prefix")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--usage", "a.csv"], "one source of usage"),
        (["--prometheus-header", SECRET], "number 1 is not like"),
        (["--prometheus-token", SECRET, "--prometheus-user", "a:b"], "one credential"),
        (["--prometheus-cluster", "a-b=c"], "not a label's name"),
        (["--prometheus-url", f"http://me:1/{SECRET}@127.0.0.1"], "percent-encode"),
        (["--window", "0"], "from 1m"),
    ],
)
def test_wrong_flags_are_refused(store, flags, phrase):
    run = ask(store.url, *flags)

    run.assert_refused(phrase)
    assert SECRET not in run.err


def test_names_stay_text_in_promql(store):
    run = ask(store.url, "--prometheus-cluster", 'cluster="} or {job=~".+\\')

    assert (run.code, run.json["containers"]) == (3, [])


def test_an_interrupt_does_not_wait_for_replies(store):
    asked, ended = threading.Event(), threading.Event()

    def stalling(call):
        asked.set()
        ended.wait(60)

    with relaying(store.url, on_memory_queries(stalling)) as relay:
        command = [sys.executable, "-m", "kuberoom", *arguments(relay.url)]
        # A suite that a shell runs in the background ignores SIGINT, and so would its child.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, preexec_fn=heed
        ) as process:
            try:
                assert asked.wait(30)
                process.send_signal(signal.SIGINT)
                _, error = process.communicate(timeout=20)
            finally:
                ended.set()

    assert (process.returncode, error.strip()) == (130, "kuberoom: interrupted")
