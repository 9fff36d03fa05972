import json
from pathlib import Path

import pytest

from tests.support.command import kuberoom_json, settings
from tests.support.objects import node

RESERVED = 'kube_reserved = "cpu=100m,memory=512Mi"'
K3S, EKS = "v1.33.1+k3s1", "v1.33.1-eks-1a2b3c4"


@pytest.mark.parametrize(
    ("platform", "version", "architecture", "difference"),
    [
        ("k3d-docker-desktop-arm64", K3S, "arm64", None),
        ("Linux-x86_64", EKS, "amd64", None),
        ("lab", EKS, "amd64", None),
        ("k3d-docker-desktop-arm64", EKS, "amd64", "amd64 and eks"),
        ("darwin-arm64", EKS, "arm64", "eks"),
        ("gke-linux-amd64", "v1.33.1", "amd64", "not gke"),
    ],
)
def test_a_reservation_from_another_platform_warns(platform, version, architecture, difference):
    settings(f"[reserve.platform.{platform}]\n{RESERVED}")
    made = node("a", "4", "16Gi", status={"nodeInfo": {"kubeletVersion": version}})
    made["metadata"]["labels"] = {"kubernetes.io/arch": architecture}
    Path("nodes.json").write_text(json.dumps(made))

    run = kuberoom_json("reserve", "derive", "--cluster", "nodes.json")

    if difference:
        assert f"here is {difference}," in run.finding("platform-mismatch")["message"]
    else:
        assert "platform-mismatch" not in run.codes


def test_case_does_not_count_in_a_platforms_name():
    settings(f"[reserve.platform.linux]\n{RESERVED}")

    run = kuberoom_json("reserve", "derive", "--platform", "Linux")

    assert (run.code, list(run.json["platforms"])) == (0, ["Linux"])
