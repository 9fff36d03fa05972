"""Usage that may show less than a container needs."""

import pytest

from kuberoom.analysis.rightsize.statistics import measured
from kuberoom.analysis.rightsize.usage import P95
from kuberoom.errors import InputError
from tests.support.command import kuberoom_json
from tests.support.objects import deployment, pod_spec, save
from tests.support.usage import advice, proposed, size, usage_csv

KRR = "--policy", "krr"


def from_hours(hours, *flags):
    """It requests 1 CPU and 100Mi, and uses 100m and 1000Mi."""
    file = usage_csv({"api": (100, 1000)}, days=hours / 24)
    source = save("api.json", deployment("api", pod_spec("1", "100Mi")))
    return kuberoom_json("rightsize", source, "--usage", file, *KRR, *flags)


def test_an_hour_of_samples_is_no_basis():
    run = from_hours(1)

    assert (run.code, proposed(run, "api")) == (3, (None, None))
    assert "cover 1h, and 3h are needed" in run.finding("thin-data")["message"]


@pytest.mark.parametrize(
    ("hours", "cpu", "limited", "severity"), [(3, 1000, False, "warning"), (12, 100, True, "info")]
)
def test_a_few_hours_raise_a_request_and_half_a_day_lowers_one(hours, cpu, limited, severity):
    run = from_hours(hours, "--memory-limits")

    assert proposed(run, "api") == (cpu, 1150)
    assert bool(advice(run, "api")["memoryLimit"]) == limited
    assert run.finding("short-history")["severity"] == severity


def test_a_short_window_that_was_asked_for_gives_advice_and_a_warning():
    run = from_hours(24, "--window", "1h")

    assert proposed(run, "api") == (100, 1150)
    assert run.finding("short-history")["severity"] == "warning"


@pytest.mark.parametrize("mib", [0, 300 / 2**20], ids=["no reading", "MiB in the bytes column"])
def test_a_memory_reading_of_almost_zero_lowers_nothing_but_an_override(mib):
    given = {"api": (0, mib)}, deployment("api", pod_spec("1", "2Gi"))
    override = '[[rightsize.override]]\nworkload = "api"\ncpu = "200m"\nreason = "x"'

    run = size(*given)

    assert (proposed(run, "api"), "zero-usage" in run.codes) == ((1000, 2048), True)
    assert proposed(size(*given, settings=override), "api") == (200, 2048)


def test_only_the_last_window_of_a_file_counts_and_a_higher_old_peak_is_named():
    file = usage_csv({"api": (100, lambda row: 1000 if row == 100 else 100)}, days=8)

    week = kuberoom_json("rightsize", "--usage", file, *KRR)
    whole = kuberoom_json("rightsize", "--usage", file, *KRR, "--window", "8d")

    assert (proposed(week, "api")[1], proposed(whole, "api")[1]) == (115, 1150)
    assert "higher memory peak for api" in week.finding("older-samples")["message"]
    assert whole.codes == []


def test_a_negative_figure_is_refused():
    with pytest.raises(InputError, match="negative figure for cpu"):
        measured("cpu", 3600, {P95: -1.0})
