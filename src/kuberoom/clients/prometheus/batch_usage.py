"""A batch's replies as the usage of each container."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from kuberoom.analysis.rightsize.settings import Resource
from kuberoom.analysis.rightsize.statistics import (
    Samples,
    across_runs,
    decayed,
    measured,
    pooled,
    timeline,
    totalled,
)
from kuberoom.analysis.rightsize.usage import (
    PEAK,
    ContainerUsage,
    Measure,
    Statistic,
    Wanted,
    WorkloadUsage,
)
from kuberoom.clients.prometheus.batch import Place, QueryBatch, Value
from kuberoom.clients.prometheus.reader import Key
from kuberoom.clients.threads import concurrently
from kuberoom.model.workload import WorkloadKey

Grouped = dict[Place, dict[Key, Value]]


class BatchUsage:
    """Runs a batch's queries."""

    _cpu: Grouped[dict[Statistic, float]]
    _memory: Grouped[dict[Statistic, float]]
    _peaks: Grouped[Samples]
    _cpu_series: Grouped[Samples]
    _memory_series: Grouped[Samples]
    _scrapes: Grouped[float]
    _periods: Grouped[float]
    _throttled: Grouped[float]
    _restarts: Grouped[float]
    _oom_kills: Grouped[float]

    def __init__(self, batch: QueryBatch, wanted: Wanted, *, charts: bool) -> None:
        self._grid, self._wanted, self._charts = batch.grid, wanted, charts
        # PromQL has no weighted percentile, so a half-life needs the rates themselves.
        needs_series = charts or any(statistic.half_life for statistic in wanted.cpu)
        queries: dict[str, Callable[[], Mapping[Key, Any]]] = {
            "_cpu_series": batch.cpu_series if needs_series else dict,
            "_cpu": lambda: batch.cpu_percentiles(wanted),
            "_memory": lambda: batch.memory_percentiles(wanted),
            "_peaks": lambda: batch.memory_peaks(batch.grid.block),
            "_memory_series": batch.memory_series if charts else dict,
            "_scrapes": batch.scrapes,
            "_periods": lambda: batch.periods("container_cpu_cfs_periods_total"),
            "_throttled": lambda: batch.periods("container_cpu_cfs_throttled_periods_total"),
            "_restarts": batch.restarts,
            "_oom_kills": batch.oom_kills,
        }
        replies = concurrently(lambda query: query(), list(queries.values()))
        for name, reply in zip(queries, replies, strict=True):
            setattr(self, name, batch.grouped(reply))

    def containers(self) -> Iterator[ContainerUsage]:
        for place in {*self._scrapes, *self._peaks, *self._oom_kills}:
            (kind, namespace, workload), container = place
            runs, peaks = self._scrapes[place], self._peaks[place]
            pods, seconds = {key[:2] for key in (*runs, *peaks)}, self._covered(place)
            counted = round(sum(self._restarts[place].values()))
            yield ContainerUsage(
                namespace,
                kind,
                workload,
                container,
                self._cpu_measure(place, seconds),
                self._memory_measure(place, seconds),
                pods=len(pods),
                throttled=self._throttled_share(place),
                restarts=max(counted, _repeated(runs)),
                oom_killed=bool(self._oom_kills[place]),
            )

    def workloads(self) -> Iterator[WorkloadUsage]:
        cpu = _by_workload(self._cpu_series if self._charts else {})
        memory = _by_workload(self._memory_series)
        for key in {*cpu, *memory}:
            totals = [totalled(cpu[key])], [totalled(memory[key])]
            chart = timeline(*totals, self._grid.start, self._grid.end)
            yield WorkloadUsage(key.namespace, key.kind, key.name, chart)

    def _covered(self, place: Place) -> int:
        """Scrapes count each replica, and blocks are partly empty at each end of a run."""
        grid = self._grid
        scrapes = [count * grid.interval for count in self._scrapes[place].values()]
        peaks = list(self._peaks[place].values())
        if not peaks:
            return min(grid.window, round(max(scrapes, default=0)))
        blocks = len(np.unique(pooled(peaks).times)) * grid.block
        filled = max(blocks - grid.block, round(max(scrapes, default=0)))
        return min(grid.window, blocks, filled, round(sum(scrapes)) or filled)

    def _cpu_measure(self, place: Place, seconds: int) -> Measure:
        values = self._across_runs(place, self._cpu[place])
        if not values:
            return Measure(seconds if self._scrapes[place] else 0)
        series = list(self._cpu_series[place].values())
        return self._completed("cpu", seconds, values, series, self._wanted.cpu)

    def _memory_measure(self, place: Place, seconds: int) -> Measure:
        peaks = list(self._peaks[place].values())
        if not peaks:
            return Measure()
        values = self._across_runs(place, self._memory[place])
        values[PEAK] = float(pooled(peaks).values.max())
        return self._completed("memory", seconds, values, peaks, self._wanted.memory)

    def _across_runs(
        self, place: Place, runs: Mapping[Key, Mapping[Statistic, float]]
    ) -> dict[Statistic, float]:
        scrapes = self._scrapes[place]
        lengths = [scrapes.get(key, self._grid.window / self._grid.interval) for key in runs]
        return {
            s: across_runs([run[s] for run in runs.values()], lengths, s.percentile)
            for s in next(iter(runs.values()), {})
        }

    @staticmethod
    def _completed(
        resource: Resource,
        seconds: int,
        values: dict[Statistic, float],
        series: list[Samples],
        wanted: Iterable[Statistic],
    ) -> Measure:
        """The peak stands in for a percentile of runs that fell between the steps."""
        for statistic in wanted:
            if statistic.half_life and series:
                values[statistic] = decayed(resource, series, statistic)
            values.setdefault(statistic, values[PEAK])
        return measured(resource, seconds, values)

    def _throttled_share(self, place: Place) -> float | None:
        throttled, periods = self._throttled[place], self._periods[place]
        total = sum(periods.get(run, 0) for run in throttled)
        return round(min(1, sum(throttled.values()) / total), 3) if total else None


def _repeated(runs: Iterable[Key]) -> int:
    """Runs after the first in one pod's cgroup. A new pod of the same name is no restart."""
    parents = [(pod, cgroup.rpartition("/")[0]) for _, pod, _, cgroup in runs if cgroup]
    return len(parents) - len(set(parents))


def _by_workload(found: Mapping[Place, Mapping[Key, Samples]]) -> dict[WorkloadKey, list[Samples]]:
    series: dict[WorkloadKey, list[Samples]] = defaultdict(list)
    for (workload, _), pods in found.items():
        series[workload] += pods.values()
    return series
