"""A proposed ceiling, put to the real scheduler."""

import json
from pathlib import Path

import pytest

from tests.analysis.budget.scenes import IDLE_HOST, NO_SURGE
from tests.support.objects import autoscaler, deployment, pod_spec

pytestmark = pytest.mark.cluster


def test_the_scheduler_places_exactly_as_many_pods_as_the_proposed_ceiling(control_plane):
    lab, config = control_plane, Path("kuberoom.toml").absolute()
    config.write_text(IDLE_HOST)
    for name in ("a", "b"):
        lab.add_node(name, {"cpu": "1100m", "memory": "4Gi"})
    lab.apply(deployment("web", pod_spec("300m"), strategy=NO_SURGE), autoscaler("web", 1, 7))

    def decided(count):
        """Whether each pod has a node, once the scheduler has tried them all."""
        pods = lab.get("pods")["items"]
        tried = [pod for pod in pods if pod["status"].get("conditions")]
        return len(tried) == count and ["nodeName" in pod["spec"] for pod in tried]

    def report(*flags):
        return json.loads(lab.kuberoom("budget", "--config", config, "-o", "json", *flags).stdout)

    lab.wait_for("the first pod", lambda: decided(1) == [True])
    live, saved = report(), Path("saved.json.gz").absolute()
    lab.kuberoom("snapshot", saved, check=True)
    lab.kubectl("scale", "deployment", "web", "--replicas=7")

    # The total has room for 7 pods of 300m, and each node for 3.
    assert live["residual"]["concurrent"]["cpu"] == 100
    assert [ceiling["proposed"] for ceiling in live["ceilings"]] == [6]
    assert sum(lab.wait_for("7 pods", lambda: decided(7))) == 6
    assert report("--cluster", saved) == live
