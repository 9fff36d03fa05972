from types import SimpleNamespace

import pytest

from kuberoom.analysis.rightsize.settings import Accepted
from kuberoom.model.name_patterns import value_for
from kuberoom.model.workload import WorkloadKey
from kuberoom.scenarios.overlap import run_duration
from kuberoom.scenarios.settings import JobSettings

KEY = WorkloadKey("CronJob", "shop", "report")


def duration(table):
    never_run = SimpleNamespace(durations=(), deadline=None)
    return run_duration(SimpleNamespace(key=KEY), never_run, JobSettings(table))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("report", True),
        ("shop/report", True),
        ("rep*", True),
        ("r?por[st]", True),
        ("shop/*", True),
        ("*/report", True),
        ("shop*", True),
        ("*/shop*", False),
        ("shop", False),
        ("rep", False),
        ("Report", False),
        ("bank/report", False),
    ],
)
def test_every_setting_reads_a_pattern_alike(pattern, expected):
    assert (value_for({pattern: 60}, KEY) == 60) is expected
    assert (duration({pattern: 60}) == 60) is expected
    assert Accepted(pattern, "why").covers("shop", "report", "main") is expected


@pytest.mark.parametrize(
    ("table", "value", "seconds"),
    [
        ({"*": 3, "report": 2, "shop/report": 1}, 1, 1),
        ({"*": 3, "report": 2}, 2, 2),
        ({"bank/*": 9, "rep*": 1, "shop/*": 3, "*": 2}, 1, 3),
    ],
)
def test_an_exact_name_wins_and_then_the_first_pattern_or_the_longest_run(table, value, seconds):
    assert value_for(table, KEY) == value
    assert duration(table) == seconds
