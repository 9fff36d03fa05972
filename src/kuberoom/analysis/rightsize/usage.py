"""Measured usage, reduced to what advice and charts need. Snapshots store it as JSON."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from kuberoom.analysis.rightsize.settings import Resource
from kuberoom.errors import InputError
from kuberoom.model.report import Finding
from kuberoom.model.settings import format_duration
from kuberoom.model.workload import WorkloadKey

FORMAT_VERSION = 1
HOUR, DAY = 3600, 86400

Figure = Annotated[float, Meta(ge=0, le=2**62)]
Moment = Annotated[int, Meta(ge=-(10**10), le=10**11)]
Points = tuple[int | None, ...]
"""One value for each step of a timeline, None where nothing was measured."""


class Statistic(NamedTuple):
    """With a half-life, older samples weigh less, and memory counts only its daily peaks."""

    percentile: float
    half_life: int = 0

    def __str__(self) -> str:
        name = "peak" if self.percentile == 100 else f"p{self.percentile:g}"
        return f"{name}/{format_duration(self.half_life)}" if self.half_life else name


P95, PEAK = Statistic(95), Statistic(100)


class Wanted(NamedTuple):
    """The statistics to collect."""

    cpu: frozenset[Statistic]
    memory: frozenset[Statistic]


class _Stored(Struct, frozen=True, rename="camel", omit_defaults=True):
    pass


class Measure(_Stored, frozen=True):
    """Statistics by name, in millicores or bytes, and the seconds of history behind them."""

    seconds: int = 0
    values: dict[str, Figure] = {}

    @property
    def p95(self) -> float | None:
        return self.values.get(str(P95))

    @property
    def peak(self) -> float | None:
        return self.values.get(str(PEAK))


class ContainerUsage(_Stored, frozen=True):
    """One container of a workload, over all of its pods. A name that the source lacks is empty.

    `throttled` is the share of CPU periods, None with no CPU limit or no such metric.
    """

    namespace: str
    kind: str
    workload: str
    container: str
    cpu: Measure = Measure()
    memory: Measure = Measure()
    pods: int = 1
    throttled: float | None = None
    restarts: int | None = None
    oom_killed: bool = False

    @property
    def key(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.workload)

    def of(self, resource: Resource) -> Measure:
        return self.cpu if resource == "cpu" else self.memory


class Timeline(_Stored, frozen=True):
    """Point i covers the `step` seconds from `start + i * step`. CPU is in millicores."""

    start: Moment
    step: int
    cpu: Points
    memory_mib: Points


class WorkloadUsage(_Stored, frozen=True):
    """The mean use of all of a workload's pods together."""

    namespace: str
    kind: str
    workload: str
    timeline: Timeline

    @property
    def key(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.workload)


class NodeUsage(_Stored, frozen=True):
    """What a node uses outside its pods. The timeline holds each step's highest sample.

    `discarded` counts the samples in which the pods seemed to use more than the node.
    """

    name: str
    cpu: Measure
    memory: Measure
    timeline: Timeline
    samples: int
    discarded: int = 0


class Usage(_Stored, frozen=True):
    """`source` holds no credentials. `start` and `end` are Unix seconds, `window` a duration.

    `namespace` is set where only that one was read. `findings` say what the source lacked.
    """

    version: int
    source: str
    window: Annotated[int, Meta(gt=0)]
    start: Moment
    end: Moment
    containers: tuple[ContainerUsage, ...] = ()
    workloads: tuple[WorkloadUsage, ...] = ()
    nodes: tuple[NodeUsage, ...] = ()
    namespace: str = ""
    findings: tuple[Finding, ...] = ()


def in_order(containers: Iterable[ContainerUsage]) -> tuple[ContainerUsage, ...]:
    return tuple(sorted(containers, key=lambda c: (c.namespace, c.workload, c.kind, c.container)))


def encode_usage(usage: Usage) -> bytes:
    """The same bytes as after reading it back, where a share of 1 has become 1.0."""
    typed = msgspec.convert(msgspec.to_builtins(usage), Usage)
    return msgspec.json.encode(typed, order="deterministic")


class _Versioned(Struct):
    version: int


def decode_usage(data: bytes, name: str) -> Usage:
    try:
        version = msgspec.json.decode(data, type=_Versioned).version
        if version != FORMAT_VERSION:
            raise InputError(
                f"{name}: its usage has version {version}, and this kuberoom reads "
                f"{FORMAT_VERSION}; upgrade kuberoom"
            )
        return msgspec.json.decode(data, type=Usage)
    except msgspec.DecodeError as error:
        raise InputError(f"{name}: its usage is damaged: {error}") from None
