"""Kubelet readings, and what they say of the node's use outside its pods."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil
from typing import Literal, get_args

from kuberoom.model.report import Record
from kuberoom.quantity import divide_up

Phase = Literal["idle", "pull", "load"]
PHASES: tuple[Phase, ...] = get_args(Phase)


class Sample(Record, frozen=True):
    """One reading of the node and of its `pods` system container. A figure can be missing."""

    time: str
    phase: Phase
    node_working_set_bytes: int | None
    pods_working_set_bytes: int | None
    node_cpu_nanocores: int | None
    pods_cpu_nanocores: int | None

    @property
    def figures(self) -> tuple[int | None, ...]:
        return (
            self.node_working_set_bytes,
            self.pods_working_set_bytes,
            self.node_cpu_nanocores,
            self.pods_cpu_nanocores,
        )


class NonPod(Record, frozen=True):
    """The node minus its `pods` system container."""

    phase: Phase
    memory: int
    nanocores: int


class Dropped(Record, frozen=True):
    repeated: int = 0
    impossible: int = 0


class Percentiles(Record, frozen=True):
    p50: int
    p95: int
    max: int


class PhaseSummary(Record, frozen=True):
    """Non-pod use: `cpu` in millicores, `memory` in bytes."""

    samples: int
    cpu: Percentiles
    memory: Percentiles


def clean(
    samples: Iterable[Sample], memory: int | None = None, *, by_time: bool = False
) -> tuple[list[NonPod], Dropped]:
    """The usable ones of a node's samples, which come in time order. `memory` is its capacity.

    A kubelet serves one reading until its next refresh. Counted twice, the last reading of an
    image pull would pass for load. `by_time` says that `time` is the reading's own.
    """
    kept: list[NonPod] = []
    repeated = impossible = 0
    previous: Sample | None = None
    for sample in samples:
        if previous is not None and _repeats(sample, previous, by_time):
            repeated += 1
        elif (use := _non_pod(sample, memory)) is None:
            impossible += 1
        else:
            kept.append(use)
        previous = sample
    return kept, Dropped(repeated, impossible)


def _repeats(sample: Sample, previous: Sample, by_time: bool) -> bool:
    if by_time and sample.time:
        return sample.time == previous.time
    return sample.figures == previous.figures


def _non_pod(sample: Sample, capacity: int | None) -> NonPod | None:
    node_memory, pods_memory, node_cpu, pods_cpu = sample.figures
    if node_memory is None or pods_memory is None or node_cpu is None or pods_cpu is None:
        return None
    possible = 0 <= pods_memory < node_memory <= (capacity or node_memory)
    # A kubelet that has just started reports no CPU at all, for lack of an earlier reading.
    if not (possible and 0 <= pods_cpu <= node_cpu and node_cpu):
        return None
    return NonPod(sample.phase, node_memory - pods_memory, node_cpu - pods_cpu)


def percentile(values: Sequence[int], percent: float) -> int:
    """By nearest rank, so that the answer is always a value that was seen."""
    return sorted(values)[ceil(Fraction(str(percent)) * len(values) / 100) - 1]


def millicores(nanocores: int) -> int:
    return divide_up(nanocores, 10**6)


def summarize(uses: Sequence[NonPod]) -> dict[Phase, PhaseSummary]:
    return {
        phase: PhaseSummary(
            len(within),
            _percentiles([millicores(use.nanocores) for use in within]),
            _percentiles([use.memory for use in within]),
        )
        for phase in PHASES
        if (within := [use for use in uses if use.phase == phase])
    }


def _percentiles(values: Sequence[int]) -> Percentiles:
    return Percentiles(percentile(values, 50), percentile(values, 95), max(values))
