"""Which scenarios run when none is named."""

import pytest

from kuberoom import Cluster, check_fit
from tests.scenarios.scenes import fit, running
from tests.support.objects import ZONE, node, pod_spec, save


@pytest.mark.parametrize(("zones", "is_shown"), [("ab", True), ("aa", False)])
def test_a_zone_is_lost_only_where_there_are_several(zones, is_shown):
    nodes = [node(name, labels={ZONE: zone}) for name, zone in zip("ab", zones, strict=True)]

    result = fit([], [*nodes, *running("web", pod_spec("1"), "ab")])

    assert ("zone-loss" in result.json["scenarios"]) == is_shown


def test_progress_counts_the_scenarios():
    seen, cluster = [], Cluster(paths=[save("c.json", node("a"))])

    check_fit(cluster=cluster, scenarios=["steady", "jobs"], progress=lambda *at: seen.append(at))

    steps = [(done, total) for label, done, total in seen if label == "Trying scenarios"]
    assert list(dict.fromkeys(steps)) == [(0, 2), (1, 2), (2, 2)]
