"""`reserve measure` against a scripted API server, for faults that a real one cannot be given."""

import json
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from kuberoom.api.reserve_measure import measure_reservation
from kuberoom.clients.measure import load_pod
from kuberoom.clients.measure import run as reserve_run
from kuberoom.errors import KuberoomError
from kuberoom.load.inputs import Cluster
from tests.support.apiserver import serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import GI, MI, api_object, deployment, node, pod_spec, save

START = datetime(2026, 3, 1, tzinfo=UTC)
K3D = {"osImage": "K3s v1.34.1+k3s1", "kernelVersion": "6.10-linuxkit", "architecture": "arm64"}


class Kubelet:
    """Each reading is served twice. Non-pod use is 500Mi and 40m, or 800Mi and 60m under load."""

    def __init__(self, api):
        self.api, self.polls, self.pods, self.created = api, 0, {}, []
        self.status, self.machine_kib = None, 8 * GI // 1024
        self.fault = lambda request: False
        api.fault = lambda request: self.fault(request) or self.answer(request)

    def now(self):
        return f"{START + timedelta(seconds=10 * (self.polls // 2)):%Y-%m-%dT%H:%M:%SZ}"

    def answer(self, request):
        if request.resource == "summary":
            return request.send(200, self.summary())
        if request.resource == "configz":
            secret = {"staticPodURLHeader": {"Authorization": ["hunter2"]}}
            return request.send(200, {"kubeletconfig": {"maxPods": 110} | secret})
        if request.resource == "log":
            available = self.machine_kib - 3 * GI // 1024
            log = f"MemTotal:   {self.machine_kib} kB\nMemAvailable:  {available} kB\n"
            return request.send(200, log.encode())
        if request.method == "POST":
            return self.create(request) and request.send(201, {})
        if request.method == "DELETE":
            return request.send(200, self.pods.pop(request.resource))
        return request.resource == "pods" and request.send(200, {"items": [*self.pods.values()]})

    def create(self, request):
        if "dryRun" not in request.query:
            running = [{"state": {"running": {"startedAt": self.now()}}}]
            status = self.status or {"phase": "Running", "containerStatuses": running}
            pod = json.loads(request.handler.body) | {"status": status}
            self.pods[pod["metadata"]["name"]] = pod
            self.created.append(pod)
        return True

    def summary(self):
        def row(name, memory, millicores):
            cpu = {"time": self.now(), "usageNanoCores": millicores * 10**6}
            held = {"time": self.now(), "workingSetBytes": memory * MI}
            return {"name": name, "cpu": cpu, "memory": held}

        own, pods = ((800, 60), (1000, 1000)) if self.pods else ((500, 40), (50, 5))
        rows = [row("kubelet", 30, 9), row("pods", *pods)]
        whole = row("", own[0] + pods[0], own[1] + pods[1]) | {"systemContainers": rows}
        self.polls += 1
        return {"node": whole, "pods": [row("a pod that lags", 1, 1)]}


class Clock:
    """Time passes only in sleep, so that ten minutes of sampling are quick and repeatable."""

    now = 0.0

    def sleep(self, seconds):
        self.now += seconds

    def monotonic(self):
        return self.now

    time = monotonic


@pytest.fixture
def kubelet(monkeypatch):
    for module in (reserve_run, load_pod):
        monkeypatch.setattr(module, "time", Clock())
    with serving(node("edge", memory="8Gi", status={"nodeInfo": K3D})) as api:
        api.kubeconfig()
        yield Kubelet(api)


def measure(**options):
    loaded = {} if options.keys() & {"passive", "load_manifest"} else {"load_image": "busybox"}
    return measure_reservation(
        "record.json", cluster=Cluster(kubeconfig="kubeconfig"), **loaded | options
    )


def record():
    return json.loads(Path("record.json").read_text())


def test_the_record_holds_the_node_minus_its_pods_container(kubelet):
    labels = set()
    report = measure(progress=lambda label, done, total: labels.add(label.split(" (")[0]))

    saved = record()["nodes"][0]
    assert (report.verdict, record()["complete"]) == ("pass", True)
    assert record()["platform"] == "k3d-docker-desktop-arm64"
    assert saved["phases"]["idle"]["memory"] == dict.fromkeys(("p50", "p95", "max"), 500 * MI)
    assert saved["phases"]["load"]["cpu"]["p95"] == 60
    assert saved["dropped"]["repeated"] == len(saved["samples"]) // 2
    assert (saved["nodeType"], saved["outsideBytes"]) == ("container", 3 * GI - 1800 * MI)
    assert saved["configz"] == {"maxPods": 110}
    assert sum(sample["phase"] == "idle" for sample in saved["samples"]) == 300 // 10 + 1
    assert labels == {"Asking kubelets for their settings", "idle", "image pull", "load"}
    assert (len(kubelet.created), kubelet.pods) == (1, {})
    run = kuberoom_json("reserve", "derive", "record.json")
    derived = run.json["platforms"]["k3d-docker-desktop-arm64"]
    assert derived["kubeReserved"] == {"cpu": 100, "memory": 1024 * MI}
    assert "vm-reserve-exceeded" in run.codes


def test_a_node_smaller_than_its_machine_is_capped(kubelet):
    kubelet.machine_kib *= 2

    assert measure().nodes[0].node_type == "capped"


def test_nothing_is_created_unless_a_load_is_asked_for(kubelet):
    idle = measure(load_image=None)
    passive = measure(passive=True, overwrite=True)

    assert {request.method for request in kubelet.api.requests} == {"GET"}
    assert (idle.verdict, list(idle.nodes[0].phases)) == ("unknown", ["idle"])
    assert (passive.verdict, list(passive.nodes[0].phases)) == ("pass", ["load"])


def test_a_manifest_runs_as_bare_pods_on_the_node(kubelet):
    manifest = save("load.json", deployment("web", pod_spec("1"), replicas=2))

    measure(load_manifest=manifest)

    assert [pod["spec"]["nodeName"] for pod in kubelet.created] == ["edge", "edge"]
    assert list(kubelet.created[0]["metadata"]["labels"]) == ["kuberoom-load"]
    assert kubelet.created[0]["spec"]["activeDeadlineSeconds"] > 0
    assert kubelet.pods == {}


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}, "no such image"),
        ({"terminated": {"reason": "OOMKilled", "exitCode": 137}}, "OOMKilled"),
    ],
)
def test_a_load_that_fails_is_an_error_and_is_removed(kubelet, state, words):
    kubelet.status = {"phase": "Pending", "containerStatuses": [{"state": state}]}

    with pytest.raises(KuberoomError, match=words):
        measure()

    assert (kubelet.pods, record()["complete"]) == ({}, False)


def test_a_refusal_comes_before_the_idle_phase(kubelet):
    kubelet.fault = lambda request: request.method == "POST" and request.refuse(403, "no pods")

    with pytest.raises(KuberoomError, match="no pods"):
        measure()

    assert (kubelet.polls, Path("record.json").exists()) == (0, False)


def test_a_pod_whose_creation_was_never_answered_is_removed(kubelet):
    kubelet.fault = lambda r: (
        r.method == "POST" and not r.query and kubelet.create(r) and r.hang_up()
    )

    with pytest.raises(KuberoomError, match="dropped"):
        measure()

    assert (len(kubelet.created), kubelet.pods) == (1, {})


def test_a_short_outage_is_ridden_out_and_a_long_one_ends_the_run(kubelet):
    refusals = iter(range(3))
    kubelet.fault = lambda r: kubelet.pods and next(refusals, None) is not None and r.refuse(403)
    assert measure().verdict == "pass"

    kubelet.fault = lambda r: kubelet.pods and r.resource == "summary" and r.refuse(403, "expired")
    with pytest.raises(KuberoomError, match=r"(?s)expired.*marked incomplete"):
        measure(overwrite=True)
    assert (kubelet.pods, record()["complete"]) == ({}, False)


def test_pods_that_cannot_be_removed_are_named(kubelet):
    kubelet.fault = lambda request: request.method == "DELETE" and request.refuse(403)

    with pytest.raises(KuberoomError, match="kubectl delete pods -n default -l kuberoom-load="):
        measure()

    assert record()["complete"]


def test_a_full_disk_leaves_no_pod_and_the_last_whole_record(kubelet, monkeypatch):
    def fsync(descriptor):
        if kubelet.pods:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)

    with pytest.raises(KuberoomError, match="No space left"):
        measure()

    assert (kubelet.pods, record()["complete"]) == ({}, False)
    assert sorted(path.name for path in Path().iterdir()) == ["kubeconfig", "record.json"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_even_during_the_clean_up_leave_no_pod_and_keep_the_samples(kubelet, number):
    command = [sys.executable, "-m", "kuberoom", "reserve", "measure", "record.json"]
    options = ["--kubeconfig=kubeconfig", "--load-image=busybox", "--idle-time=0", "--interval=1"]

    def heed():
        signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(
        command + options, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    ) as process:
        kubelet.fault = lambda r: (
            (r.method == "DELETE" or kubelet.polls == 1) and process.send_signal(number)
        )
        said = process.communicate(timeout=60)[1]

    assert (process.returncode, kubelet.pods, record()["complete"]) == (130, {}, False)
    assert "marked incomplete" in said
    assert "Traceback" not in said


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--passive", "--load-image=a"], "choose one load"),
        (["--load-size=cpu=2"], "needs --load-image"),
        (["--load-manifest=service.json"], "service.json:1: the load may hold only"),
        (["--node-name=gone"], "there is no node gone"),
        (["-l", "pool=none"], "no node has the labels"),
        (["--interval=0"], "above 0"),
    ],
)
def test_bad_usage_creates_and_writes_nothing(kubelet, options, words):
    save("service.json", api_object("v1", "Service", "web"))

    run = kuberoom("reserve", "measure", "record.json", "--kubeconfig=kubeconfig", *options)

    run.assert_refused(words)
    assert (kubelet.created, Path("record.json").exists()) == ([], False)


def test_an_earlier_record_is_not_replaced_unasked():
    Path("record.json").write_text("precious")

    kuberoom("reserve", "measure", "record.json").assert_refused("--overwrite")
