"""The footprint against a real API server and its controllers."""

import json

import pytest
import yaml

from tests.analysis.footprint.helpers import SHOP_YAML
from tests.support.command import kuberoom
from tests.support.objects import MI

pytestmark = pytest.mark.cluster


def test_the_printed_quota_admits_the_release_and_is_charged_as_predicted(control_plane):
    lab = control_plane
    lab.add_namespace("shop")
    lab.add_node("a", {"cpu": "8", "memory": "16Gi"})
    text = kuberoom("footprint", SHOP_YAML, "-o", "markdown").out
    lab.apply(yaml.safe_load(text.split("```yaml\n")[1].split("```")[0]))

    def used():
        return lab.get("resourcequota", "footprint", "-n", "shop")["status"].get("used", {})

    lab.wait_for("the quota", used)
    objects = [o for o in yaml.safe_load_all(SHOP_YAML.read_text()) if o and o["kind"] != "Job"]
    lab.apply(*objects)
    lab.wait_for("the autoscaler's minimum", lambda: used()["pods"] == "8")
    assert used() == {
        "requests.cpu": "2150m",
        "requests.memory": "3552Mi",
        "limits.memory": "5312Mi",
        "pods": "8",
    }

    done = lab.kuberoom("footprint", "--kubeconfig", lab.kubeconfig, "-n", "shop", "-o", "json")
    assert done.returncode == 0, done.stderr
    scenarios = json.loads(done.stdout)["scenarios"]
    assert scenarios["steady"] == {"cpu": 2150, "memory": 3552 * MI, "pods": 8}
    assert (scenarios["rollout"]["cpu"], scenarios["autoscale"]["cpu"]) == (3050, 3150)

    lab.kubectl("rollout", "restart", "deployment/api", "deployment/worker", "-n", "shop")
    lab.kubectl("rollout", "restart", "deployment/storefront", "-n", "shop")
    lab.wait_for("every surge", lambda: used()["pods"] == "11")
    assert (used()["requests.cpu"], used()["requests.memory"]) == ("3050m", "4960Mi")


def test_without_the_right_to_list_nodes_there_are_still_totals(control_plane):
    lab = control_plane
    lab.kubectl("create", "clusterrole", "ranges", "--verb=list", "--resource=limitranges")
    lab.kubectl("create", "clusterrolebinding", "ranges", "--clusterrole=ranges", "--user=dev")
    access = "--kubeconfig", lab.kubeconfig, "--as", "dev", "-o", "json"
    done = lab.kuberoom("footprint", SHOP_YAML, *access)
    result = json.loads(done.stdout)
    assert (done.returncode, result["scenarios"]["steady"]["cpu"]) == (3, 2150)
    assert [f["subject"] for f in result["findings"] if f["code"] == "forbidden"] == ["nodes"]
