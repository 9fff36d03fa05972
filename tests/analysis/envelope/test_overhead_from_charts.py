import json
from pathlib import Path

import pytest

from tests.support.command import kuberoom, kuberoom_json, settings
from tests.support.objects import GI
from tests.support.programs import require

POD = """
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
    - {name: c, image: x, resources: {requests: {{ toJson .Values }} }}
"""


@pytest.fixture(autouse=True)
def chart():
    require("helm")
    Path("chart/templates").mkdir(parents=True)
    Path("chart/ci").mkdir()
    Path("chart/Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    Path("chart/templates/pod.yaml").write_text(POD)
    Path("chart/values.yaml").write_text(json.dumps({"cpu": "1", "memory": "1Gi"}))
    Path("chart/ci/fast.yaml").write_text("cpu: '3'")
    Path("chart/ci/large.yaml").write_text("memory: 4Gi")


@pytest.mark.parametrize(("profile", "cpu", "memory"), [("fast", 5, 15), ("*", 5, 12)])
def test_the_job_fits_beside_every_profile(profile, cpu, memory):
    flags = ("--node", "cpu=8,memory=16Gi", "--profile", f"ci/{profile}.yaml")

    run = kuberoom_json("envelope", "chart", *flags)

    assert run.json["envelope"] == {"cpu": cpu * 1000, "memory": memory * GI}


def test_embed_takes_a_charts_footprint_and_notices_when_it_changes():
    settings('envelope.control_plane = "cpu=200m,memory=1Gi"')
    Path("a.sh").write_text("")
    embed = ("embed", "a.sh", "--overhead-from", "chart")

    assert kuberoom(*embed, "--profile", "ci/*.yaml").code == 0

    assert f"OVERHEAD_CPU=3200\nKUBEROOM_OVERHEAD_MEMORY={5 * GI}\n" in Path("a.sh").read_text()
    assert "should be 1200" in kuberoom_json(*embed, "--check").finding("block-drifted")["message"]
