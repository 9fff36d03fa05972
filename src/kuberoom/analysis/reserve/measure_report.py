"""The result of `reserve measure`."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import asdict

from kuberoom.analysis.reserve.derive import dropped_findings
from kuberoom.analysis.reserve.record import MeasurementRecord, NodeRecord, NodeSummary
from kuberoom.findings.reservations import ConfigzNotRecorded, FewSamplesMeasured
from kuberoom.model.report import Derivation, Finding, Report, Step, by_severity, plural


class MeasureReport(Report, frozen=True):
    """The verdict is unknown when the record is too thin for `reserve derive`."""

    kind: ClassVar[str] = "ReserveMeasure"

    record: str
    platform: str
    nodes: tuple[NodeSummary, ...]


def measure_report(
    record: MeasurementRecord,
    file: str,
    min_samples: int,
    notes: Sequence[Finding] = (),
    *,
    explain: bool = False,
) -> MeasureReport:
    findings = [finding for node in record.nodes for finding in _findings(node, min_samples)]
    thin = any(finding.code == FewSamplesMeasured.code for finding in findings)
    derivations = (one for node in record.nodes for one in _derivations(node))
    return MeasureReport(
        verdict="unknown" if thin else "pass",
        findings=by_severity([*findings, *notes]),
        explanations=tuple(derivations) if explain else (),
        record=file,
        platform=record.platform,
        nodes=tuple(_summary(node) for node in record.nodes),
    )


def _summary(node: NodeRecord) -> NodeSummary:
    fields = asdict(node)
    return NodeSummary(**{name: fields[name] for name in NodeSummary.__struct_fields__})


def _findings(node: NodeRecord, min_samples: int) -> Iterator[Finding]:
    loaded = node.phases["load"].samples if "load" in node.phases else 0
    if loaded < min_samples:
        yield FewSamplesMeasured(node.name, loaded, min_samples).finding()
    if node.configz is None:
        yield ConfigzNotRecorded(node.name).finding()
    yield from dropped_findings(f"Node/{node.name}", node.dropped.repeated, node.dropped.impossible)


def _derivations(node: NodeRecord) -> Iterator[Derivation]:
    for phase, summary in node.phases.items():
        rule = (
            f"the largest of {plural(summary.samples, 'sample')} of node minus its pods container"
        )
        peak: dict[str, int | None] = {"cpu": summary.cpu.max, "memory": summary.memory.max}
        yield Derivation(f"{node.name} {phase}", peak, (Step(rule, basis="measured"),))
