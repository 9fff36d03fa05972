"""Statistics of samples, by the same definitions as the queries that Prometheus answers."""

from collections.abc import Collection, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kuberoom.analysis.rightsize.settings import Resource
from kuberoom.analysis.rightsize.usage import (
    DAY,
    HOUR,
    PEAK,
    ContainerUsage,
    Measure,
    Points,
    Statistic,
    Timeline,
    Wanted,
)
from kuberoom.errors import InputError
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import MI

Array = NDArray[np.float64]

CHART_POINTS = 56


class Samples(NamedTuple):
    """One series in order of time: Unix seconds, and millicores or bytes."""

    times: Array
    values: Array

    def between(self, start: float, end: float) -> "Samples":
        """From `start`, up to but not including `end`."""
        first, last = np.searchsorted(self.times, (start, end))
        return Samples(self.times[first:last], self.values[first:last])


class Trace(Struct, frozen=True):
    """The samples of one container of a workload: a series for each of its pods."""

    key: WorkloadKey
    container: str
    cpu: Sequence[Samples]
    memory: Sequence[Samples]

    def of(self, resource: Resource) -> Sequence[Samples]:
        return self.cpu if resource == "cpu" else self.memory

    @property
    def span(self) -> tuple[float, float]:
        ends = [float(s.times[i]) for s in (*self.cpu, *self.memory) for i in (0, -1)]
        return min(ends, default=0), max(ends, default=0)

    def between(self, start: float, end: float) -> "Trace":
        cpu, memory = (
            [part for whole in series if len((part := whole.between(start, end)).times)]
            for series in (self.cpu, self.memory)
        )
        return Trace(self.key, self.container, cpu, memory)


def pooled(series: Sequence[Samples]) -> Samples:
    """All the samples together, no longer in order of time."""
    if len(series) == 1:
        return series[0]
    nothing = [np.empty(0)]
    return Samples(
        np.concatenate([s.times for s in series] or nothing),
        np.concatenate([s.values for s in series] or nothing),
    )


def highest_by(keys: Array, values: Array) -> Samples:
    """The highest value for each distinct key, in order of the keys."""
    if (keys[1:] > keys[:-1]).all():
        return Samples(keys, values)
    distinct, places = np.unique(keys, return_inverse=True)
    highest = np.full(len(distinct), -np.inf)
    np.maximum.at(highest, places, values)
    return Samples(distinct, highest)


def weighted_percentile(
    values: Sequence[float] | Array, weights: Sequence[float] | Array, percentile: float
) -> float:
    """The lowest value that has at least this share of the weight at or below it."""
    if len(values) == 1 or percentile == 100:
        return float(max(values))
    order = np.argsort(values)
    totals = np.cumsum(np.asarray(weights)[order])
    return float(values[order[np.searchsorted(totals, totals[-1] * (percentile / 100))]])


def across_runs(figures: Sequence[float], lengths: Sequence[float], percentile: float) -> float:
    """One percentile for several replicas or restarts, from each one's own.

    It is the highest of them, leaving out only runs so brief that together they are within the
    share of time that the percentile ignores. Percentiles are neither added nor averaged.
    """
    return weighted_percentile(figures, lengths, percentile)


def decayed(resource: Resource, series: Sequence[Samples], statistic: Statistic) -> float:
    times, values = pooled(series)
    ages = times.max() - times
    if resource == "memory":
        # Whole hours, so that hourly peaks give the same days as the samples within them.
        hours = np.ceil(times / HOUR)
        days, values = highest_by((hours.max() - hours) // 24, values)
        ages = days * DAY
    return weighted_percentile(values, 0.5 ** (ages / statistic.half_life), statistic.percentile)


def figure(resource: Resource, value: float) -> float:
    """To a tenth of a millicore or a whole byte, which is above the noise of float arithmetic."""
    return round(value, 1 if resource == "cpu" else 0)


def measured(resource: Resource, seconds: float, values: dict[Statistic, float]) -> Measure:
    if (lowest := min(values.values(), default=0)) < 0:
        raise InputError(f"the usage holds a negative figure for {resource}: {lowest:g}")
    named = {str(statistic): figure(resource, values[statistic]) for statistic in sorted(values)}
    return Measure(round(seconds), named)


def measure(
    resource: Resource, series: Sequence[Samples], wanted: Collection[Statistic]
) -> Measure:
    if not series:
        return Measure()
    values = {one: decayed(resource, series, one) for one in wanted if one.half_life}
    values[PEAK] = float(max(s.values.max() for s in series))
    if plain := [one for one in wanted if one not in values]:
        lengths, levels = [len(s.times) for s in series], [one.percentile for one in plain]
        by_series = [np.percentile(s.values, levels).tolist() for s in series]
        for one, *figures in zip(plain, *by_series, strict=True):
            values[one] = across_runs(figures, lengths, one.percentile)
    return measured(resource, _covered(series), values)


def _covered(series: Sequence[Samples]) -> float:
    """Each sample stands for the usual gap between samples, and for an hour at most."""
    gaps = np.diff(np.sort(pooled(series).times))
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return 1
    usual = min(float(gaps[0] if gaps.min() == gaps.max() else np.median(gaps)), HOUR)
    return float(np.minimum(gaps, usual).sum() + usual)


def summarised(trace: Trace, wanted: Wanted) -> ContainerUsage:
    return ContainerUsage(
        trace.key.namespace,
        trace.key.kind,
        trace.key.name,
        trace.container,
        measure("cpu", trace.cpu, wanted.cpu),
        measure("memory", trace.memory, wanted.memory),
        pods=max(len(trace.cpu), len(trace.memory)),
    )


def totalled(series: Sequence[Samples]) -> Samples:
    """The sum at each moment, of series that are sampled at the same moments."""
    times, values = pooled(series)
    distinct, places = np.unique(times, return_inverse=True)
    return Samples(distinct, np.bincount(places, values, len(distinct)).astype(float))


def timeline(
    cpu: Sequence[Samples],
    memory: Sequence[Samples],
    start: int,
    end: int,
    *,
    points: int = CHART_POINTS,
    highest: bool = False,
) -> Timeline:
    """The sum over the series of each one's mean, or highest sample, in each step."""
    step = max(1, ceil((end - start) / points))

    def reduced(series: Sequence[Samples], unit: int) -> Points:
        total, seen = np.zeros(points), np.zeros(points, np.bool_)
        for times, values in series:
            steps = ((times - start) // step).clip(0, points - 1).astype(np.intp)
            counts = np.bincount(steps, minlength=points)
            seen |= counts > 0
            if highest:
                total[counts > 0] += highest_by(steps.astype(float), values).values
            else:
                total += np.bincount(steps, values, points) / np.maximum(counts, 1)
        figures = zip((total / unit).tolist(), seen.tolist(), strict=True)
        return tuple([round(value) if is_seen else None for value, is_seen in figures])

    return Timeline(start, step, reduced(cpu, 1), reduced(memory, MI))
