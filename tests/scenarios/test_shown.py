"""Which scenarios run when none is named."""

import pytest

from tests.scenarios.scenes import fit, running
from tests.support.objects import ZONE, node, pod_spec

CLUSTER = [*(node(n, labels={ZONE: n}) for n in "ab"), *running("web", pod_spec("1"), "ab")]


@pytest.mark.parametrize(("most", "is_shown"), [(2, True), (1, False)])
def test_a_large_cluster_loses_a_zone_only_when_asked(monkeypatch, most, is_shown):
    monkeypatch.setattr("kuberoom.api.fit.MOST_PODS_FOR_ZONES", most)

    result = fit([], CLUSTER)

    assert ("zone-loss" in result.json["scenarios"]) == is_shown
    assert ("zone-loss-not-run" in result.codes) != is_shown
    assert fit([], CLUSTER, "zone-loss").json["scenarios"]["zone-loss"]["verdict"] == "pass"
