"""What workloads used over time."""

from collections.abc import Iterable, Mapping
from itertools import zip_longest

from msgspec import Struct

from kuberoom.analysis.rightsize.usage import Points
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts
from kuberoom.model.workload import WorkloadKey


class Series(Record, frozen=True):
    """Mean use at each step, in millicores and bytes. None is a step with no samples."""

    cpu: Points
    memory: Points

    @property
    def busiest(self) -> Amounts:
        return {"cpu": _highest(self.cpu), "memory": _highest(self.memory)}

    def part(self, some: int, of: int) -> "Series":
        if some == of:
            return self
        cpu, memory = (tuple(n and n * some // of for n in p) for p in (self.cpu, self.memory))
        return Series(cpu, memory)


class History(Struct, frozen=True):
    """Step i of every series covers the `step` seconds from `start + i * step`."""

    start: int
    step: int
    workloads: Mapping[WorkloadKey, Series]


def summed(parts: Iterable[Series]) -> Series:
    """Means of the same step can be added, which percentiles cannot."""
    listed = list(parts)
    return Series(_sum(part.cpu for part in listed), _sum(part.memory for part in listed))


def _sum(rows: Iterable[Points]) -> Points:
    steps = ([n for n in step if n is not None] for step in zip_longest(*rows))
    return tuple(sum(step) if step else None for step in steps)


def _highest(points: Points) -> int | None:
    return max((point for point in points if point is not None), default=None)
