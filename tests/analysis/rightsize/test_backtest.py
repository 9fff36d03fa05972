import gzip

import numpy as np
import pytest

from tests.support.command import kuberoom_json
from tests.support.objects import MI
from tests.support.usage import START, backtest, usage_csv

WEEK = 7 * 288


def test_scores_are_pooled_over_series_on_the_second_week_only():
    def on_day(day, usual, high):
        return lambda row: high if row // 288 == day else usual

    series = {"a": (on_day(8, 100, 800), on_day(9, 200, 900)), "b": (300, on_day(14, 400, 9000))}

    result, by_policy = backtest(usage_csv(series, days=15))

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
    result, _ = backtest(usage_csv({"a": (100, 100)}, days=7))

    assert (result["sizedSeconds"], result["days"]) == (3 * 86400, 4)
    one_day = kuberoom_json("rightsize", "--usage", usage_csv({"a": (1, 1)}), "--backtest")
    one_day.assert_refused("two days of history")


@pytest.fixture(scope="module")
def traffic():
    """Cores and bytes of 40 services, every 5 minutes for two weeks.

    Each has a daily wave, noise, a slow drift, and rare bursts of both.
    """
    rng = np.random.default_rng(1)
    shape, days = (40, 2 * WEEK), np.arange(2 * WEEK) / 288

    def each(low, high):
        return rng.uniform(low, high, (40, 1))

    def use(size, wave, noise, burst):
        daily = 1 + each(0, wave) * np.sin(2 * np.pi * (days + each(0, 1)))
        bursts = np.where(rng.random(shape) < 0.001, each(1, burst), 1)
        return (
            size * daily * (1 + each(-0.01, 0.01) * days) * rng.lognormal(0, noise, shape) * bursts
        )

    cores = use(10 ** each(-2, 0), 0.6, 0.25, 5).round(4)
    return cores, use(each(100, 3000) * MI, 0.1, 0.02, 2.5).round()


@pytest.fixture(scope="module")
def traffic_scores(traffic, tmp_path_factory):
    """From an export as they come: compressed, with some rows twice, and not in order."""
    rows = [
        f"s{number},{START + 300 * step},{cores},{memory:.0f}"
        for number, series in enumerate(zip(*traffic, strict=True))
        for step, (cores, memory) in enumerate(zip(*series, strict=True))
    ]
    text = "\n".join(["series,timestamp,cpu_cores,memory_bytes", *rows[::97], *rows])
    file = tmp_path_factory.mktemp("traffic") / "usage.csv.gz"
    file.write_bytes(gzip.compress(text.encode(), compresslevel=1))
    return backtest(file, "--node", "cpu=16,memory=32Gi")[1]


def test_krr_scores_what_its_published_rule_does_on_the_same_traffic(traffic, traffic_scores):
    (sized_cpu, cpu), (sized_memory, memory) = (np.hsplit(use, 2) for use in traffic)
    cpu_request = np.maximum(np.percentile(sized_cpu, 95, axis=1, keepdims=True), 0.01)
    memory_request = 1.15 * sized_memory.max(axis=1, keepdims=True)
    daily_peaks = memory.reshape(-1, 7, 288).max(axis=2)
    expected = {
        "cpuReservedOverUsed": cpu_request.sum() / cpu.mean(axis=1).sum(),
        "cpuTimeOver": (cpu > cpu_request).mean(),
        "memoryReservedOverUsed": memory_request.sum() / memory.mean(axis=1).sum(),
        "memoryDaysOver": (daily_peaks > memory_request).mean(),
    }

    # Requests are rounded up to whole millicores and Mi.
    assert {name: traffic_scores["krr"][name] for name in expected} == pytest.approx(expected, 0.05)


def test_the_default_is_as_safe_as_vpa_and_krr_and_packed_saves_nodes(traffic_scores):
    default, vpa, krr, packed = (traffic_scores[p] for p in ("default", "vpa", "krr", "packed"))

    assert default["cpuTimeOver"] <= vpa["cpuTimeOver"]
    assert default["memoryDaysOver"] <= krr["memoryDaysOver"]
    assert packed["nodes"] < krr["nodes"]
