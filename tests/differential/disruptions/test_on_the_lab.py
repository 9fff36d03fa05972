"""A quick set of the real drains and outages. `make disruptions` runs the full one."""

import pytest

from tests.differential.disruptions.judging import judged, wrong
from tests.differential.disruptions.observe import kept, observe
from tests.support.kubelab.lifecycle import obstacle
from tests.support.programs import unavailable

pytestmark = pytest.mark.cluster


def test_verdicts_are_what_happens_to_real_pods(tmp_path):
    if problem := obstacle():
        unavailable(problem)
    folder = tmp_path / "cases"
    folder.mkdir()

    observe(tmp_path, folder, seed=1, count=6)

    cases = list(map(judged, kept(folder)))
    assert wrong(cases) == []
    assert {(case["scenario"], case["ours"]) for case in cases} >= {
        (scenario, verdict) for scenario in ("drain", "zone-loss") for verdict in ("pass", "fail")
    }
