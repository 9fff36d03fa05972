"""A real kubelet, really throttling and killing pods, and a Prometheus found in the cluster."""

import json
from pathlib import Path

import pytest

from tests.support.objects import MI, container, deployment

pytestmark = pytest.mark.cluster


def running(name, script, **resources):
    app = container(command=["sh", "-c", script], **resources)
    return deployment(name, {"containers": [app], "terminationGracePeriodSeconds": 0})


def test_a_throttled_pod_and_an_oom_killed_pod_are_sized(start_lab):
    lab = start_lab(nodes=1, prometheus=True)
    burn, hog = "while :; do :; done", "sleep 40; x=x; while :; do x=$x$x; done"
    lab.apply(
        running("burner", burn, requests={"cpu": "10m"}, limits={"cpu": "100m"}),
        running("hog", hog, requests={"memory": "200Mi"}, limits={"memory": "200Mi"}),
    )
    config = Path("kuberoom.toml").absolute()
    history = 'least_history = "20s"\nleast_history_to_lower = "20s"'
    config.write_text(f'[rightsize]\nwindow = "5m"\npolicy = "krr"\n{history}')

    def report(*flags):
        done = lab.kuberoom("rightsize", "-n", "default", "--config", config, "-o", "json", *flags)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def both_are_measured():
        found = report()
        burner, hog = found["containers"]
        ready = (burner["proposed"]["cpu"] or 0) >= 90 and hog["proposed"]["memory"]
        return found if ready and hog["usage"]["oomKilled"] else None

    # Discovery passes over a Prometheus that has not scraped yet.
    query = "/api/v1/query?query=container_cpu_usage_seconds_total"
    proxy = "/api/v1/namespaces/monitoring/services/prometheus:9090/proxy"
    lab.wait_for("the first scrape", lambda: lab.get("--raw", proxy + query)["data"]["result"])
    # Far cheaper than asking for a report again and again meanwhile.
    restarted = "--for=jsonpath={.status.containerStatuses[0].restartCount}=1"
    lab.kubectl("wait", restarted, "pod", "--selector=app=hog", "--timeout=180s")
    found = lab.wait_for("usage of both pods", both_are_measured, seconds=180)

    burner, hog = found["containers"]
    assert found["source"] == "service monitoring/prometheus:9090"
    assert burner["usage"]["throttled"] > 0.5
    assert burner["proposed"]["cpu"] == pytest.approx(100, abs=15)
    assert hog["proposed"]["memory"] >= 200 * MI
    subjects = {(finding["code"], finding["subject"]) for finding in found["findings"]}
    assert ("cpu-throttled", "Deployment/default/burner/app") in subjects
    assert ("oom-killed", "Deployment/default/hog/app") in subjects
    named = report("--prometheus-service", "monitoring/prometheus")
    assert named["containers"][0]["usage"]["throttled"] > 0.5
