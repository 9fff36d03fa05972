import pytest
from msgspec.structs import replace

from kuberoom.analysis.rightsize.backtest import backtest
from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.analysis.rightsize.usage import DAY
from kuberoom.formats.usage_csv import read_traces
from tests.support.command import kuberoom_json
from tests.support.usage import usage_csv


def scores(file):
    result = kuberoom_json("rightsize", "--usage", file, "--backtest").json["backtest"]
    return result, {score.pop("policy"): score for score in result["policies"]}


def test_scores_are_pooled_over_series_on_the_second_week_only():
    def on_day(day, usual, high):
        return lambda row: high if row // 288 == day else usual

    series = {"a": (on_day(8, 100, 800), on_day(9, 200, 900)), "b": (300, on_day(14, 400, 9000))}

    result, by_policy = scores(usage_csv(series, days=15))

    # krr reserves 100m + 300m and 230Mi + 460Mi. A then uses 200m and 300Mi on average.
    assert by_policy["krr"] == {
        "cpuReservedOverUsed": pytest.approx(400 / 500),
        "cpuTimeOver": pytest.approx(1 / 14, abs=1e-5),
        "memoryReservedOverUsed": pytest.approx(690 / 700, abs=1e-4),
        "memoryDaysOver": pytest.approx(1 / 14, abs=1e-5),
        "nodes": 1,
        "nodeCpuTimeOver": None,
        "nodeMemoryTimeOver": 0,
    }
    assert (result["series"], result["days"]) == (2, 14)


def test_a_single_week_is_cut_in_two_and_a_single_day_refused():
    result, _ = scores(usage_csv({"a": (100, 100)}, days=7))

    assert (result["sizedSeconds"], result["days"]) == (3 * 86400, 4)
    one_day = kuberoom_json("rightsize", "--usage", usage_csv({"a": (1, 1)}), "--backtest")
    one_day.assert_refused("two days of history")


@pytest.mark.parametrize("trace", ["bitbrains-2013-08", "google-2011-jobs"])
def test_the_default_is_as_safe_as_vpa_and_krr_and_nothing_beats_it(shared, trace):
    _, by_policy = scores(shared / "traces" / f"{trace}.csv.gz")

    default = by_policy.pop("default")
    assert default["cpuTimeOver"] <= by_policy["vpa"]["cpuTimeOver"]
    assert default["memoryDaysOver"] <= by_policy["krr"]["memoryDaysOver"]
    for other in by_policy.values():
        for cost, risk in (
            ("cpuReservedOverUsed", "cpuTimeOver"),
            ("memoryReservedOverUsed", "memoryDaysOver"),
        ):
            assert not (other[cost] < default[cost] and other[risk] < default[risk])


# Days skipped at the start, and days sized on. As many days after those are scored.
SPLITS = {
    "bitbrains-2013-08": [
        *((skipped, 7) for skipped in (0, 4, 7, 11, 14, 16)),
        *((skipped, 3) for skipped in (0, 10, 20)),
    ],
    "google-2011-jobs": [(0, 7), (0, 5), (1, 6), (2, 5), (0, 3), (3, 3)],
}


@pytest.mark.parametrize("name", SPLITS)
def test_the_default_is_as_safe_in_other_weeks_and_for_larger_containers(shared, name):
    traces = read_traces(shared / "traces" / f"{name}.csv.gz")
    for scale in (1, 10, 100):
        scaled = [
            replace(t, cpu=[s._replace(values=s.values * scale) for s in t.cpu]) for t in traces
        ]
        for skipped, days in SPLITS[name]:
            later = [t.between(t.span[0] + skipped * DAY, t.span[1] + 1) for t in scaled]
            result = backtest(later, RightsizeSettings(window=days * DAY), cluster=None)
            score = {score.policy: score for score in result.policies}
            split = scale, skipped, days
            assert score["default"].cpu_time_over <= score["vpa"].cpu_time_over, split
            assert score["default"].memory_days_over <= score["krr"].memory_days_over, split
