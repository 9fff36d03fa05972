"""A review of a real kubelet with a real Prometheus: replayed, browsed and applied."""

import json
import shlex
from pathlib import Path

import pytest

from tests.review.scenes import contents, report_in
from tests.support.command import kuberoom_json
from tests.support.objects import container, deployment

pytestmark = pytest.mark.cluster

SETTINGS = """
[rightsize]
window = "5m"
least_history = "20s"
least_history_to_lower = "20s"
policy = "krr"

[review]
owner_keys = ["example.com/contact"]
stuck_after = "1s"
"""


def app(name, script, **fields):
    containers = [container(command=["sh", "-c", script], **fields)]
    spec = {"containers": containers, "terminationGracePeriodSeconds": 0}
    return deployment(name, spec, metadata={"annotations": {"example.com/contact": f"team-{name}"}})


def test_a_live_review_replays_offline_and_its_patches_apply(start_lab, visit):
    lab = start_lab(nodes=1, prometheus=True)
    secret = [{"name": "KEY", "value": "hunter2"}]
    lab.apply(
        app("burner", "while :; do :; done", requests={"cpu": "10m"}, limits={"cpu": "100m"}),
        app("idle", "sleep 9999", cpu="500m", memory="400Mi", env=secret),
        app("broken", "", cpu="50m", memory="32Mi", image="absent:1", imagePullPolicy="Never"),
    )
    config, live = Path("settings.toml").absolute(), Path("live").absolute()
    config.write_text(SETTINGS)
    expected = {
        ("cpu-throttled", "team-burner"),
        ("under-requested", "team-burner"),
        ("over-requested", "team-idle"),
        ("pods-cannot-run", "team-broken"),
    }

    def measured_review():
        flags = ["--output-dir", live, "--config", config, "-o", "json"]
        done = lab.kuberoom("review", "--prometheus-service", "monitoring/prometheus", *flags)
        assert done.stdout, done.stderr
        found = {(f["code"], f["owner"]) for f in json.loads(done.stdout)["findings"]}
        return done if expected <= found else None

    proxy = "/api/v1/namespaces/monitoring/services/prometheus:9090/proxy/api/v1/query?query="
    sampled = "count_over_time(container_memory_working_set_bytes{pod=~'idle.*'}[5m])>3"
    lab.wait_for(
        "samples", lambda: lab.get("--raw", proxy + sampled)["data"]["result"], seconds=180
    )
    done = lab.wait_for("a review with every finding", measured_review, seconds=180)

    report = report_in(live)
    assert report["target"]["version"] == lab.get("--raw", "/version")["gitVersion"]
    assert report["sources"] == {
        "cluster": "the live cluster",
        "usage": "service monitoring/prometheus:9090",
    }
    # This process is outside the lab's network.
    again = kuberoom_json("review", "--cluster", live, "--output-dir", "again")
    assert (again.code, again.out) == (done.returncode, done.stdout)
    assert contents("again") == contents(live)
    assert "evidence/queries.json.gz" in contents(live)

    page = visit("again")
    page.locator("#actions").get_by_label("Owner").select_option("team-idle")
    row = page.locator("#actions tbody tr:visible")
    row.get_by_text("Patch and rollback").click()
    requests = []
    for command in row.locator("pre").all_inner_texts():
        lab.run(shlex.split(command), check=True)
        (patched,) = lab.get("deployment", "idle")["spec"]["template"]["spec"]["containers"]
        requests.append(patched["resources"]["requests"])
    # The policy's minimums, and then what it had.
    assert requests == [{"cpu": "10m", "memory": "100Mi"}, {"cpu": "500m", "memory": "400Mi"}]
