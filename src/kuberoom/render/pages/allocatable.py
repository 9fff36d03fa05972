"""The page of `kuberoom allocatable`."""

from collections.abc import Iterator

from kuberoom.analysis.reserve.allocatable import AllocatableReport
from kuberoom.model.resources import Amounts
from kuberoom.quantity import MAIN, both, describe, format_quantity
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Column, Figure, Page, Table, Text, Tone


def allocatable_page(report: AllocatableReport) -> Page:
    if report.platforms:
        return _comparison(report)
    started = report.verdict != "fail"
    left = {name: report.allocatable[name] for name in MAIN}
    headline = "The kubelet would refuse to start."
    if started:
        headline = f"Pods get {both(left)}."
    return Page(
        headline,
        [_waterfall(report), *(_details(report) if started else ())],
        [{"step": step, **amounts} for step, amounts in _steps(report).items()],
    )


def _steps(report: AllocatableReport) -> dict[str, Amounts]:
    steps = {
        "capacity": report.capacity,
        "kubeReserved": report.kube_reserved,
        "systemReserved": report.system_reserved,
        "evictionHard": report.eviction_hard,
        "hugepages": report.hugepages,
        "allocatable": report.allocatable,
    }
    return {
        s: {name: amounts.get(name, 0) for name in report.capacity} for s, amounts in steps.items()
    }


def _waterfall(report: AllocatableReport) -> Table:
    names, rows = list(report.capacity), []
    for step, amounts in _steps(report).items():
        taken = step not in {"capacity", "allocatable"}
        if step == "hugepages" and not any(amounts.values()):
            continue
        tone: Tone = "strong" if step == "allocatable" else "plain"
        label = Text({"capacity": step, "allocatable": f"= {step}"}.get(step, f"- {step}"), tone)
        row: list[Cell] = [label]
        row += ("-" if taken and not amounts[n] else Figure(n, amounts[n], tone) for n in names)
        rows.append([*row, report.basis.get(step, "")])
    figures = (Column(name, right=True, exact=name in MAIN) for name in names)
    return Table([Column(""), *figures, Column("basis")], rows[:-1], total=rows[-1])


def _details(report: AllocatableReport) -> Iterator[Block]:
    exact = (f"{n}={format_quantity(n, amount or 0)}" for n, amount in report.allocatable.items())
    yield Text(f"Exactly: {', '.join(exact)}")
    if report.pods_cgroup_memory_limit is not None:
        yield Text(
            f"The pods' cgroup: memory limit {report.pods_cgroup_memory_limit} bytes, cpu.shares "
            f"{report.pods_cgroup_cpu_shares} (v1) or cpu.weight {report.pods_cgroup_cpu_weight} "
            "(v2)."
        )
    thresholds = ", ".join(f"{signal}<{text}" for signal, text in report.thresholds.items())
    yield Text(f"Hard thresholds: {thresholds or 'none'}")


def _comparison(report: AllocatableReport) -> Page:
    titles = ("res. cpu", "res. memory", "threshold", "alloc. cpu", "alloc. memory")
    columns = [
        Column("platform"),
        *(Column(title, right=True, exact=True) for title in titles),
        Column("description", wide=True),
    ]
    rows: list[list[Cell]] = [
        [
            row.name,
            *(Figure(name, row.reserved[name]) for name in MAIN),
            Figure("memory", row.eviction_hard["memory"]),
            *(Figure(name, row.allocatable[name]) for name in MAIN),
            row.title,
        ]
        for row in report.platforms
    ]
    records = [
        {
            "platform": row.name,
            **flattened("reserved", row.reserved),
            **flattened("evictionHard", row.eviction_hard),
            **flattened("allocatable", row.allocatable),
        }
        for row in report.platforms
    ]
    headline = f"What each preset leaves of {describe(report.capacity)}. All are assumed."
    own = [_waterfall(report)] if report.basis or report.verdict == "fail" else []
    return Page(headline, [Table(columns, rows), *own], records)
