"""Whatever the server does, the answer is the right one or there is none."""

import gzip
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kuberoom.api.nodes import list_nodes
from kuberoom.clients.kubernetes import ApiError, ClusterError, connect
from kuberoom.load.inputs import Cluster
from tests.support.apiserver import TOKEN, at_first, serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import node, pod, pod_spec

PODS = [pod(f"p{n}", pod_spec("100m", "1Mi"), node="a", namespace="default") for n in range(7)]
EMPTY = b'{"kind": "PodList", "metadata": {}, "items": []}'

OLD_SNAPSHOT = '{"apiVersion": "kuberoom/v1", "kind": "ClusterSnapshot"}'


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr("kuberoom.clients.http.FIRST_PAUSE", 0.001)
    with serving(node("a"), *PODS, page_size=3) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def requested_cpu():
    return kuberoom_json("nodes").json["nodes"][0]["requested"]["cpu"]


def cut_short(request):
    return request.send(200, EMPTY[:-9], {"Content-Length": len(EMPTY)}) and request.hang_up()


PASSING_FAULTS = {
    "429": (lambda r: r.refuse(429, "slow down", {"Retry-After": "0"}), "429 slow down"),
    "500": (lambda r: r.refuse(500, "etcd is away"), "500 etcd is away"),
    "a gateway's page": (lambda r: r.send(502, b"<html>oh</html>"), "502 Bad Gateway"),
    "dropped": (lambda r: r.hang_up(), "dropped"),
    "shorter than promised": (cut_short, "dropped"),
    "half of the JSON": (lambda r: r.send(200, EMPTY[:-2]), "cut short"),
    "half of the gzip": (
        lambda r: r.send(200, gzip.compress(EMPTY)[:-4], {"Content-Encoding": "gzip"}),
        "dropped",
    ),
    "a sign-in page": (lambda r: r.send(200, b"<html>Sign in</html>"), "not an API server's"),
    "JSON that is no list": (lambda r: r.send(200, {}), "not an API server's"),
}
each_fault = pytest.mark.parametrize(
    ("fault", "words"), PASSING_FAULTS.values(), ids=list(PASSING_FAULTS)
)


def test_follows_pages(api):
    assert requested_cpu() == 700
    assert [r.query.get("continue") for r in api.asked("pods")] == [None, "3", "6"]


@each_fault
def test_a_fault_on_a_later_page_is_ridden_out(api, fault, words):
    strike = at_first(2, "pods", fault)
    api.fault = lambda r: "continue" in r.query and strike(r)

    assert requested_cpu() == 700
    assert len(api.asked("pods")) == 5


@each_fault
def test_a_lasting_fault_is_one_error_and_leaves_the_old_file(api, fault, words):
    api.fault = lambda r: "continue" in r.query and fault(r)
    Path("saved.gz").write_text(OLD_SNAPSHOT)

    kuberoom("snapshot", "saved.gz").assert_refused(api.url, "/api/v1/pods", words)

    assert len(api.asked("pods")) <= 7
    assert Path("saved.gz").read_text() == OLD_SNAPSHOT


def test_waits_as_long_as_retry_after_says_within_a_bound(api, monkeypatch):
    waits = iter(["3", "86400"])
    api.fault = at_first(2, "version", lambda r: r.refuse(429, "", {"Retry-After": next(waits)}))
    pauses = []
    with connect(Cluster()) as server:
        monkeypatch.setattr(server._closed, "wait", pauses.append)
        server.get("/version")

    assert pauses == [3, 15]


def test_an_expired_list_starts_again_and_forgets_its_first_pages(api):
    def expire(request):
        del api.objects[1]
        return request.send(410, {"kind": "Status", "metadata": {"continue": "3"}})

    strike = at_first(1, "pods", expire)
    api.fault = lambda r: "continue" in r.query and strike(r)

    assert requested_cpu() == 600


@pytest.mark.parametrize(("status", "words"), [(410, "expired"), (404, "404"), (403, "403")])
def test_a_list_that_cannot_be_finished_is_no_answer(api, status, words):
    api.fault = lambda r: "continue" in r.query and r.refuse(status)

    kuberoom("nodes").assert_refused(words)


def test_pages_that_go_round_in_a_circle(api):
    api.fault = lambda r: r.send(200, {"metadata": {"continue": "again"}, "items": []})

    kuberoom("nodes").assert_refused("never end")


def test_null_fields_are_absent_and_a_wrong_one_is_named(api):
    api.objects.append(pod("odd", pod_spec("1", tolerations=None), node="a", labels=None))
    assert requested_cpu() == 1700

    api.objects[-1]["spec"]["containers"] = "none"
    kuberoom("nodes").assert_refused("odd", "spec.containers")


@pytest.mark.parametrize("trickles", [False, True], ids=["silent", "trickling"])
def test_a_slow_reply_times_out(api, trickles):
    def stall(request):
        request.send(200, b" ", {"Content-Length": 10**6})
        while not api.stopping.wait(0.02):
            request.handler.wfile.write(b" " * trickles)
        return True

    api.fault = lambda r: r.resource == "pods" and stall(r)

    with pytest.raises(ClusterError, match=r"timed out.*0\.15 s"):
        list_nodes(Cluster(request_timeout=0.15))


def test_headers_that_trickle_in_time_out(api):
    def stall(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(250):
            if not api.stopping.wait(0.02):
                request.handler.wfile.write(b"a")
        return request.hang_up()

    api.fault = lambda r: r.resource == "pods" and stall(r)

    with pytest.raises(ClusterError, match=r"timed out.*0\.15 s"):
        list_nodes(Cluster(request_timeout=0.15))


NOT_PODS = {
    "named by the list": ({"kind": "NodeList", "items": [{"metadata": {"name": "a"}}]}, "Node"),
    "named by the item": ({"kind": "List", "items": [PODS[0], node("a")]}, "Node"),
    "metadata only": (
        {"kind": "PartialObjectMetadataList", "items": [{"metadata": {"name": "p"}}]},
        "PartialObjectMetadata",
    ),
}


@pytest.mark.parametrize(("reply", "kind"), NOT_PODS.values(), ids=list(NOT_PODS))
def test_a_list_of_something_else_is_not_an_idle_cluster(api, reply, kind):
    api.raw["/api/v1/pods"] = reply

    kuberoom("nodes").assert_refused("/api/v1/pods", f"lists {kind}, not Pod")


def test_a_server_that_is_gone():
    with serving() as gone:
        config = gone.kubeconfig()

    kuberoom("nodes", "--kubeconfig", config).assert_refused(gone.url, "cannot connect")


def test_a_server_that_is_something_else(api):
    api.fault = lambda r: r.send(404, b"no")

    kuberoom("nodes").assert_refused("is it an API server?")


def test_a_redirect_is_not_followed_with_the_token(api):
    with serving() as elsewhere:
        api.fault = lambda r: r.send(307, b"", {"Location": elsewhere.url + r.path})
        kuberoom("nodes").assert_refused("307")

    assert elsewhere.requests == []


@pytest.mark.parametrize("status", [400, 401])
def test_an_echoed_token_is_not_shown(api, status):
    api.fault = lambda r: r.refuse(status, f"bad {r.headers['Authorization']}")

    run = kuberoom("nodes")

    run.assert_refused(str(status))
    assert TOKEN not in run.err


@pytest.mark.parametrize(("status", "sent"), [(500, 1), (429, 6)])
def test_a_post_that_may_have_arrived_is_not_sent_again(api, status, sent):
    api.fault = lambda r: r.refuse(status)

    with connect(Cluster()) as server, pytest.raises(ApiError):
        server.request("POST", "/api/v1/namespaces/default/pods", body=json.dumps({}).encode())

    assert len(api.requests) == sent


def test_progress_counts_pods_against_their_total(api):
    heard = []
    list_nodes(progress=lambda *report: heard.append(report))

    assert [report[1:] for report in heard if report[0] == "pods"] == [(3, 7), (6, 7), (7, 7)]


def test_ctrl_c_ends_a_stalled_read_and_writes_nothing(api):
    stalled = threading.Event()
    api.fault = lambda r: "continue" in r.query and (stalled.set() or api.stopping.wait())
    command = [sys.executable, "-m", "kuberoom", "snapshot", "saved.gz", "--request-timeout=10m"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert stalled.wait(60)
            process.send_signal(signal.SIGTERM if _ignores_ctrl_c() else signal.SIGINT)
            output = process.communicate(timeout=60)
        finally:
            process.kill()

    assert (process.returncode, output[0], output[1].strip()) == (
        130,
        b"",
        b"kuberoom: interrupted",
    )
    assert [path.name for path in Path().iterdir()] == ["kubeconfig"]


def _ignores_ctrl_c():
    """As a job that a shell put in the background does, and so its children."""
    return signal.getsignal(signal.SIGINT) is signal.SIG_IGN


def test_a_full_disk_leaves_the_old_file(api):
    Path("saved.gz").write_text(OLD_SNAPSHOT)
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)); "
    program = limited + "from kuberoom.cli.main import main; main(['snapshot', 'saved.gz'])"

    done = subprocess.run([sys.executable, "-Bc", program], capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.endswith("saved.gz: cannot be written: File too large\n")
    assert sorted(path.name for path in Path().iterdir()) == ["kubeconfig", "saved.gz"]
    assert Path("saved.gz").read_text() == OLD_SNAPSHOT
