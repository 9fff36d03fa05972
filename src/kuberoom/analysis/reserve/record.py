"""The record that `reserve measure` writes, and the evidence that a derivation takes from it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.analysis.reserve.samples import (
    Dropped,
    Phase,
    PhaseSummary,
    Sample,
    clean,
    percentile,
)
from kuberoom.analysis.reserve.settings import NodeType
from kuberoom.kube.kubelet.config import KubeletConfig
from kuberoom.model.report import Basis, Record

RECORD_KIND = "ReserveRecord"
RECORD_VERSION = 1


class NodeSummary(Record, frozen=True):
    """`outside_bytes` is the most memory seen in use on the node's machine outside all nodes."""

    name: str
    node_type: NodeType
    node_type_basis: Basis
    kubelet_version: str
    capacity: dict[str, int]
    allocatable: dict[str, int]
    outside_bytes: int | None
    phases: dict[Phase, PhaseSummary]
    dropped: Dropped


class NodeRecord(NodeSummary, frozen=True):
    """The summary is for readers: a derivation always starts again from the raw samples."""

    configz: dict[str, Any] | None
    samples: tuple[Sample, ...]


class MeasurementRecord(Record, frozen=True, kw_only=True):
    kind: str = RECORD_KIND
    version: int = RECORD_VERSION
    platform: str
    complete: bool
    started_at: str
    load: str
    nodes: tuple[NodeRecord, ...]


class Evidence(Struct, frozen=True):
    """What one node showed in one run. CPU is in nanocores; None is "not seen"."""

    platform: str
    source: str
    memory_peak: int | None
    load_cpu: int | None
    load_samples: int
    pull_cpu: int | None = None
    dropped: Dropped = Dropped()
    complete: bool = True
    node_type: NodeType = "container"
    node_type_basis: Basis = "assumed"
    outside: int | None = None
    config: KubeletConfig | None = None
    history_seconds: int | None = None
    kubelet_version: str = ""


def sample_evidence(
    platform: str,
    source: str,
    samples: Sequence[Sample],
    cpu_percentile: float,
    capacity: int | None = None,
    *,
    by_time: bool = False,
) -> Evidence:
    uses, dropped = clean(samples, capacity, by_time=by_time)
    load = [use.nanocores for use in uses if use.phase == "load"]
    return Evidence(
        platform,
        source,
        memory_peak=max((use.memory for use in uses), default=None),
        load_cpu=percentile(load, cpu_percentile) if load else None,
        load_samples=len(load),
        pull_cpu=max((use.nanocores for use in uses if use.phase == "pull"), default=None),
        dropped=dropped,
    )


def record_evidence(record: MeasurementRecord, name: str, cpu_percentile: float) -> list[Evidence]:
    return [
        replace(
            sample_evidence(
                record.platform,
                f"{name} ({node.name})",
                node.samples,
                cpu_percentile,
                node.capacity.get("memory"),
                by_time=True,
            ),
            complete=record.complete,
            node_type=node.node_type,
            node_type_basis=node.node_type_basis,
            outside=node.outside_bytes,
            kubelet_version=node.kubelet_version,
            config=None if node.configz is None else KubeletConfig.of(node.configz),
        )
        for node in record.nodes
    ]
