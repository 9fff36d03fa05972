"""The queries for one batch of pods."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import numpy as np
from msgspec import Struct

from kuberoom.analysis.rightsize.statistics import Samples, Trace, pooled
from kuberoom.analysis.rightsize.usage import PEAK, Statistic, Wanted
from kuberoom.clients.prometheus.inventory import PodName
from kuberoom.clients.prometheus.promql import CPU, MEMORY, Selection, TimeGrid
from kuberoom.clients.prometheus.reader import Expression, Key, Reader
from kuberoom.model.workload import WorkloadKey

Value = TypeVar("Value")
Place = tuple[WorkloadKey, str]
"""A workload and the name of one of its containers."""

# `max by` these labels drops the copies from other scrape jobs. A restart makes a new `id`, and
# so a new run, whose series the old one's may overlap: runs are never added.
_POD = ("namespace", "pod", "container")
_RUN = (*_POD, "id")
_BY_POD, _BY_RUN = (f"max by ({','.join(labels)})" for labels in (_POD, _RUN))
# kube-state-metrics reports a native sidecar among the init containers.
_STATUSES = ("kube_pod_container_status", "kube_pod_init_container_status")
_OOM_SIGNS = (
    "container_oom_events_total{{{}}}",
    *(
        status + reason + '{{reason="OOMKilled",{}}}'
        for status in _STATUSES
        for reason in ("_last_terminated_reason", "_terminated_reason")
    ),
)


def _plain(statistics: Iterable[Statistic]) -> list[Statistic]:
    """Those that Prometheus can compute, highest first."""
    return sorted((s for s in statistics if not s.half_life), reverse=True)


class QueryBatch(Struct, frozen=True):
    """All the pods of some workloads."""

    reader: Reader
    selection: Selection
    owners: Mapping[PodName, WorkloadKey]
    grid: TimeGrid

    def grouped(self, found: Mapping[Key, Value]) -> dict[Place, dict[Key, Value]]:
        groups: dict[Place, dict[Key, Value]] = defaultdict(dict)
        for key, value in sorted(found.items()):
            if owner := self.owners.get((key[0], key[1])):
                groups[owner, key[2]][key] = value
        return groups

    def _series(self, expression: Expression, end: int, step: int) -> dict[Key, Samples]:
        return self.reader.samples(expression, _POD, self.selection, self.grid.start, end, step)

    def _totals(self, expression: Callable[[str, str], str], by: Key) -> dict[Key, float]:
        found = self.reader.totals(expression, by, self.selection, self.grid.start, self.grid.end)
        return {key: sum(parts) for key, parts in found.items()}

    def _percentiles(
        self, expression: Expression, step: int, statistics: list[Statistic]
    ) -> dict[Key, dict[Statistic, float]]:
        wanted = [statistic.percentile for statistic in statistics]
        span = self.grid.start, self.grid.settled, step
        found = self.reader.percentiles(expression, _RUN, self.selection, *span, wanted)
        return {key: dict(zip(statistics, values, strict=True)) for key, values in found.items()}

    def cpu_percentiles(self, wanted: Wanted) -> dict[Key, dict[Statistic, float]]:
        found = self._percentiles(self.grid.cores, self.grid.step, _plain(wanted.cpu))
        return {key: {s: 1000 * cores for s, cores in run.items()} for key, run in found.items()}

    def memory_percentiles(self, wanted: Wanted) -> dict[Key, dict[Statistic, float]]:
        statistics = _plain(wanted.memory - {PEAK})
        return self._percentiles(self.grid.working_set, self.grid.memory_step, statistics)

    def memory_peaks(self, block: int) -> dict[Key, Samples]:
        """The highest scrape in each block, and in the unfinished one at the end."""

        def highest(matchers: str, over: str = f"[{block}s]") -> str:
            return f"{_BY_POD} (max_over_time({MEMORY}{{{matchers}}}{over}))"

        end = self.grid.end
        peaks = self._series(highest, end, block)
        if end % block:
            latest = self.reader.totals(highest, _POD, self.selection, end - end % block, end)
            for key, parts in latest.items():
                last = Samples(np.array([float(end)]), np.array([max(parts)]))
                peaks[key] = pooled([peaks[key], last]) if key in peaks else last
        return peaks

    def cpu_series(self) -> dict[Key, Samples]:
        def millicores(matchers: str) -> str:
            return f"round({_BY_POD} ({self.grid.cores(matchers)}), 0.0001)"

        found = self._series(millicores, self.grid.settled, self.grid.step)
        return {key: Samples(times, (1000 * v).round(1)) for key, (times, v) in found.items()}

    def memory_series(self) -> dict[Key, Samples]:
        grid = self.grid
        return self._series(lambda m: f"{_BY_POD} ({grid.working_set(m)})", grid.end, grid.block)

    def scrapes(self) -> dict[Key, float]:
        return self._totals(lambda m, r: f"{_BY_RUN} (count_over_time({CPU}{{{m}}}{r}))", _RUN)

    def periods(self, metric: str) -> dict[Key, float]:
        return self._totals(lambda m, r: f"{_BY_RUN} (increase({metric}{{{m}}}{r}))", _RUN)

    def restarts(self) -> dict[Key, float]:
        def growth(matchers: str, over: str) -> str:
            counters = (f"{status}_restarts_total{{{matchers}}}{over}" for status in _STATUSES)
            return " or ".join(
                f"{_BY_POD} (max_over_time({c}) - min_over_time({c})) > 0" for c in counters
            )

        return self._totals(growth, _POD)

    def oom_kills(self) -> dict[Key, float]:
        def signs(matchers: str, over: str) -> str:
            ranges = (sign.format(matchers) + over for sign in _OOM_SIGNS)
            return " or ".join(f"{_BY_POD} (max_over_time({r})) > 0" for r in ranges)

        return self._totals(signs, _POD)

    def traces(self) -> list[Trace]:
        cpu = self.grouped(self.cpu_series())
        memory = self.grouped(self.memory_peaks(self.grid.step))
        return [
            Trace(*place, list(cpu[place].values()), list(memory[place].values()))
            for place in sorted({*cpu, *memory})
        ]
