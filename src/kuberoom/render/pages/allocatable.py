"""The page of `kuberoom allocatable`."""

from collections.abc import Iterator

from kuberoom.analysis.reserve.allocatable import AllocatableReport
from kuberoom.model.resources import Amounts
from kuberoom.quantity import describe, format_amount, format_quantity
from kuberoom.render.data import flattened
from kuberoom.render.page import Block, Cell, Column, Page, Table, Text


def allocatable_page(report: AllocatableReport) -> Page:
    if report.platforms:
        return _comparison(report)
    started = report.verdict != "fail"
    left = {name: report.allocatable[name] for name in ("cpu", "memory")}
    headline = "The kubelet would refuse to start."
    if started:
        headline = f"Pods get {describe(left).replace(', ', ' and ')}."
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
        figures = ["-" if taken and not amounts[n] else format_amount(n, amounts[n]) for n in names]
        row: list[Cell] = [f"- {step}" if taken else step, *figures, report.basis.get(step, "")]
        rows.append(row)
    total: list[Cell] = [Text(str(cell), "strong") for cell in ["= allocatable", *rows.pop()[1:]]]
    columns = [Column(""), *(Column(name, right=True) for name in names), Column("basis")]
    return Table(columns, rows, total=total)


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
        *(Column(title, right=True) for title in titles),
        Column("description", wide=True),
    ]
    rows = [
        [
            row.name,
            *(format_amount(name, row.reserved[name]) for name in ("cpu", "memory")),
            format_amount("memory", row.eviction_hard["memory"]),
            *(format_amount(name, row.allocatable[name]) for name in ("cpu", "memory")),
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
