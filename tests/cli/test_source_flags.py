"""What every command that takes both a SOURCE and a cluster refuses."""

import pytest

from tests.support.command import kuberoom
from tests.support.objects import node, save


@pytest.mark.parametrize("command", ["fit", "footprint", "plan", "envelope", "rightsize"])
def test_standard_input_is_not_read_twice(command):
    run = kuberoom(command, "-", "--cluster", "-")

    assert run.code == 2
    assert "standard input can be SOURCE or the cluster, but not both" in run.err


@pytest.mark.parametrize("command", ["fit", "footprint", "plan"])
def test_helm_values_without_a_chart_are_not_ignored(command):
    run = kuberoom(command, "--cluster", save("c.json", node("a")), "--set", "replicas=9")

    assert run.code == 2
    assert "need a Helm chart" in run.err
