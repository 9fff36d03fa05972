"""The `envelope` report for people."""

from kuberoom.analysis.envelope.waterfall import EnvelopeReport
from kuberoom.model.report import some
from kuberoom.model.resources import Amounts
from kuberoom.quantity import describe
from kuberoom.render.cells import figure_columns
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Column, Figure, Page, Table, Text, Tone


def envelope_page(report: EnvelopeReport) -> Page:
    def row(
        label: str, amounts: Amounts | None, basis: str = "", tone: Tone = "plain"
    ) -> list[Cell]:
        figures = (Figure(name, (amounts or {}).get(name, 0), tone) for name in report.envelope)
        return [Text(label, tone), *figures, Text(basis, "dim")]

    rows = [row(step.label, step.amounts, step.basis or "") for step in report.waterfall]
    rows += [row("the job", report.envelope, tone="strong"), row("its floor", report.floor)]
    columns = [Column(""), *figure_columns(*report.envelope), Column("basis")]
    machine = describe(report.smallest_machine, exact=True)
    smallest = Text(f"The smallest machine that would do for one node has {machine}.")
    record = {
        **flattened("envelope", report.envelope),
        "viable": report.viable,
        **flattened("floor", report.floor),
        **flattened("smallestMachine", report.smallest_machine),
    }
    blocks: list[Block] = [Table(columns, rows), smallest] if report.waterfall else []
    return Page(_headline(report), blocks, [record])


def _headline(report: EnvelopeReport) -> str:
    size = describe(report.envelope, exact=True)
    where = "every node" if report.anchor == "every" else some(report.nodes)
    place = f" on {where}" if report.nodes else ""
    if report.viable:
        limit = "" if report.verdict == "pass" else "at most "
        return f"The largest job{place} is {limit}{size}."
    if report.viable is None:
        return f"Cannot tell whether a job of {describe(report.floor)} fits{place}."
    return f"No job of {describe(report.floor)} fits{place}."
