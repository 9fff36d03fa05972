"""The pages of `kuberoom reserve measure`, `derive` and `verify`."""

from collections.abc import Iterator

from kuberoom.analysis.reserve.derive_report import DeriveReport, Emitted, PlatformReservation
from kuberoom.analysis.reserve.measure_report import MeasureReport
from kuberoom.analysis.reserve.verify import VerifyReport
from kuberoom.formats.kubelet.forms import FORMS
from kuberoom.model.report import plural, some
from kuberoom.quantity import MAIN, describe, format_amount, in_small_units
from kuberoom.render.cells import figure_columns, verdict_cell
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Code, Column, Figure, Page, Table, Text

_STATISTICS = ("p50", "p95", "max")


def measure_page(report: MeasureReport) -> Page:
    rows: list[list[Cell]] = []
    records = []
    for node in report.nodes:
        for phase, summary in node.phases.items():
            figures = {
                (name, statistic): getattr(getattr(summary, name), statistic)
                for name in MAIN
                for statistic in _STATISTICS
            }
            shown = [Figure(name, amount) for (name, _), amount in figures.items()]
            rows.append([node.name, phase, str(summary.samples), *shown])
            exact = {".".join(key): amount for key, amount in figures.items()}
            records.append({"node": node.name, "phase": phase, "samples": summary.samples, **exact})
    columns = [
        Column("node"),
        Column("phase"),
        *figure_columns("samples", "cpu p50", "p95", "max", "mem p50", "p95", "max"),
    ]
    blocks: list[Block] = [Table(columns, rows, "Use outside the pods")]
    for node in report.nodes:
        outside = format_amount("memory", node.outside_bytes)
        kind = f"{node.node_type} ({node.node_type_basis})"
        blocks.append(Text(f"{node.name}: {kind}; memory in use outside the nodes: {outside}."))
    if report.verdict == "pass":
        blocks.append(Text(f"Next: kuberoom reserve derive {report.record}", "dim"))
    where = f"{plural(len(report.nodes), 'node')} of {report.platform} in {report.record}"
    enough = "" if report.verdict == "pass" else ", but not enough to derive from"
    return Page(f"Recorded {where}{enough}.", blocks, records)


def derive_page(report: DeriveReport) -> Page:
    blocks = [block for item in report.platforms.items() for block in _platform_blocks(*item)]
    if report.nodes:
        blocks.append(_safety_table(report))
    if report.emitted and report.emitted.file is None:
        form = FORMS.get(report.emitted.form)
        title = f"For {form.where}" if form else "For the kubelet's command line"
        blocks.append(Code(report.emitted.text, "yaml" if form else "", title))
    records = [
        {
            "platform": name,
            **flattened("kubeReserved", platform.kube_reserved),
            **flattened("systemReserved", platform.system_reserved),
            **flattened("evictionHard", platform.eviction_hard),
        }
        for name, platform in report.platforms.items()
    ]
    return Page(" ".join(_derive_headline(report)), blocks, records)


def _derive_headline(report: DeriveReport) -> Iterator[str]:
    if len(report.platforms) > 1:
        yield f"Derived reservations for {some(report.platforms)}."
    elif report.platforms:
        name, platform = next(iter(report.platforms.items()))
        cpu, memory = (
            in_small_units(n, (platform.kube_reserved[n] or 0) + (platform.system_reserved[n] or 0))
            for n in MAIN
        )
        threshold = in_small_units("memory", platform.eviction_hard["memory"])
        yield f"On {name}, reserve {cpu} CPU and {memory} memory, and evict at {threshold}."
    if report.unmeasured:
        yield f"No record, so no reservation, for {some(report.unmeasured)}."
    if unsafe := [node.name for node in report.nodes if node.verdict == "fail"]:
        yield f"It is not safe to apply now on {some(unsafe)}."
    elif report.nodes and all(node.verdict == "pass" for node in report.nodes):
        yield "It is safe to apply now."
    if report.emitted and report.emitted.file:
        yield _file_state(report.emitted)


def _file_state(emitted: Emitted) -> str:
    if emitted.written:
        return f"Wrote {emitted.file}."
    return f"{emitted.file} " + ("differs, and was not written." if emitted.drifted else "agrees.")


def _platform_blocks(name: str, platform: PlatformReservation) -> Iterator[Block]:
    columns = [Column("setting"), Column("value", right=True), Column("basis"), Column("rule")]
    rows = [
        [f"{v.field} {v.resource}", in_small_units(v.resource, v.amount), v.basis, v.rule]
        for v in platform.values
    ]
    yield Table(columns, rows, name)
    if bursts := [seen.pull_cpu for seen in platform.observed if seen.pull_cpu is not None]:
        burst = format_amount("cpu", max(bursts))
        yield Text(f"Pulling the image took up to {burst} CPU. Nothing is reserved for that.")


def _safety_table(report: DeriveReport) -> Table:
    columns = [
        Column("node"),
        Column("safe"),
        *figure_columns("cpu left", "requested", "memory left", "requested"),
        Column("free first"),
    ]
    rows: list[list[Cell]] = [
        [
            node.name,
            verdict_cell(node.verdict),
            *(Figure(n, of[n]) for n in MAIN for of in (node.allocatable, node.requested)),
            describe({name: amount for name, amount in node.to_free.items() if amount != 0}),
        ]
        for node in sorted(report.nodes, key=lambda node: node.verdict == "pass")
    ]
    return Table(columns, rows, "With the reservation applied")


def verify_page(report: VerifyReport) -> Page:
    nodes = sorted(report.nodes, key=lambda node: node.verdict == "pass")
    checks = [(node.name, check) for node in nodes for check in node.checks]
    rows: list[list[Cell]] = [
        [name, c.name, c.expected or "unknown", c.found or "unknown", verdict_cell(c.verdict)]
        for name, c in checks
    ]
    records = [
        {
            "node": name,
            "check": c.name,
            "expected": c.expected,
            "found": c.found,
            "verdict": c.verdict,
        }
        for name, c in checks
    ]
    columns = [
        Column("node"),
        Column("check"),
        *figure_columns("expected", "found"),
        Column("verdict"),
    ]
    named = some(node.name for node in nodes if node.verdict == report.verdict) or "any node"
    headlines = {
        "pass": f"{report.file} is in force on {named}.",
        "fail": f"{report.file} does not hold on {named}.",
        "unknown": f"Cannot tell whether {report.file} is in force on {named}.",
    }
    return Page(headlines[report.verdict], [Table(columns, rows)], records)
