"""The page for `footprint`: the answer, the totals, what is behind them, and what they need."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from kuberoom.analysis.footprint.baseline import NO_PROFILE
from kuberoom.analysis.footprint.changes import Comparison
from kuberoom.analysis.footprint.report import FootprintReport, ProfileFootprint, WorkloadFootprint
from kuberoom.findings.footprint import describe_shift
from kuberoom.model.changes import Shift
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Amounts
from kuberoom.quantity import MAIN, describe_amount, exact_difference
from kuberoom.render.cells import figure_columns
from kuberoom.render.data import flattened
from kuberoom.render.labels import label_cells, label_columns, label_fields
from kuberoom.render.page import Bar, Block, Cell, Column, Figure, Page, Table, Text
from kuberoom.render.pages.cost import cost_blocks, request_cost_blocks, with_cost_columns
from kuberoom.render.pages.footprint_gate import (
    changes_blocks,
    needs_blocks,
    reserve_table,
    resource_columns,
    storage_blocks,
)
from kuberoom.render.pages.footprint_groups import group_records, group_tables, limit_cell

_WORKLOADS_SHOWN = 20
_ONLY_A_WARNING = "That is a warning, which fails only with --strict."


def footprint_page(report: FootprintReport) -> Page:
    whole = ProfileFootprint(
        report.scenarios, report.limits, report.charts, report.workloads, report.storage
    )
    profiles = report.profiles or {NO_PROFILE: whole}
    comparison = report.against or report.baseline
    groups = list(group_tables(report.by, report.groups)) if report.by else []
    workloads = list(_workload_tables(report, profiles[report.largest_profile or NO_PROFILE]))
    blocks: list[Block] = [*groups]
    if comparison or not report.by:
        blocks += _scenario_blocks(report, profiles, comparison)
    if comparison:
        blocks += changes_blocks(comparison, bool(report.profiles))
    if report.reserve:
        blocks.append(reserve_table(report.reserve))
    blocks.append(_charts_table(profiles, bool(report.profiles)))
    # A comparison is read for what changed, often in a pull request, so it stays short.
    if not (report.against or report.by) and (not report.baseline or report.baseline_updated):
        blocks += workloads
        blocks += needs_blocks(report)
        blocks += storage_blocks(report)
    blocks += cost_blocks(report.cost)
    blocks += request_cost_blocks(report.request_cost, is_partial=report.lower_bound)
    records = (
        with_cost_columns(group_records(report.groups), report.cost or report.request_cost, by)
        if (by := report.by)
        else _records(profiles, bool(report.profiles))
    )
    listing = next((table for table in groups or workloads if table.rows), None)
    return Page(_headline(report), blocks, records, listing=listing)


def _headline(report: FootprintReport) -> str:
    steady = report.scenarios["steady"]
    cpu, memory = (describe_amount(name, steady[name]) for name in MAIN)
    who = "it requests"
    if report.profiles:
        who = f"the largest of {plural(len(report.profiles), 'profile')} requests"
    size = f"{cpu} and {memory} in {plural(steady['pods'] or 0, 'pod')}"
    if report.lower_bound and not steady["pods"]:
        answer = "Cannot tell what it requests at rest: none of its pods could be counted."
    elif report.lower_bound:
        answer = f"At rest {who} at least {size}: a lower bound, as some pods cannot be counted."
    else:
        answer = f"At rest {who} {size}."
    return " ".join([*_judgements(report), answer, *_over_reserve(report)])


def _judgements(report: FootprintReport) -> Iterator[str]:
    if baseline := report.baseline:
        if report.baseline_updated:
            gone = some(baseline.removed_profiles) if baseline.removed_profiles else ""
            dropped = f", dropping those of {gone}" if gone else ""
            yield f"Recorded the ceilings in {baseline.source}{dropped}."
            if any(shift.grew for shift in baseline.totals):
                yield f"They went up: {_first_growth(baseline)}."
        elif report.verdict == "fail" and baseline.grew:
            yield f"It has outgrown {baseline.source}: {_first_growth(baseline)}."
        elif report.verdict == "fail":
            yield f"No total is above {baseline.source}, but a workload has changed for the worse."
        elif not report.lower_bound:
            yield f"It is within {baseline.source}."
    if against := report.against:
        if against.grew:
            yield f"It has grown since {against.source}: {_first_growth(against)}."
            if report.verdict == "pass":
                yield _ONLY_A_WARNING
        elif report.verdict == "unknown":
            yield f"What can be counted has not grown since {against.source}."
        elif against.totals:
            yield f"It has shrunk since {against.source}."
        else:
            yield f"Its totals are those of {against.source}."


def _over_reserve(report: FootprintReport) -> Iterator[str]:
    left = report.reserve.left.items() if report.reserve else ()
    if over := [describe_amount(name, -n, exact=True) for name, n in left if n and n < 0]:
        yield f"It is over the reserve by {' and '.join(over)}. {_ONLY_A_WARNING}"


def _first_growth(comparison: Comparison) -> str:
    shift = next((shift for shift in comparison.totals if shift.grew), None)
    if shift is None:
        return f"profile {comparison.new_profiles[0]} is new"
    return describe_shift(shift) + ("" if shift.profile == NO_PROFILE else f" in {shift.profile}")


def _scenario_blocks(
    report: FootprintReport, profiles: Mapping[str, ProfileFootprint], comparison: Comparison | None
) -> Iterator[Block]:
    shifts = (
        {(s.profile, s.scenario, s.resource): s for s in comparison.totals} if comparison else {}
    )
    moved = {resource for _, _, resource in shifts}
    stored = ["storage"] * ("storage" in moved)
    moved -= {"storage"}
    names = resource_columns([*report.scenarios.values(), dict.fromkeys(moved, 1)])
    minor = {"ephemeral-storage"} - moved
    shown = len(set(names) - minor) <= 3 and not shifts
    columns = [Column("profile")] * bool(report.profiles) + [Column("scenario")]
    columns += [Column(name, right=True, wide=name in minor) for name in names + stored]
    columns += [Column(f"{name} limits", right=True, wide=not shown) for name in MAIN]
    rows = []
    for (profile, *twins), part in _with_equal_totals(profiles, {key[0] for key in shifts}):
        for index, (scenario, amounts) in enumerate(part.scenarios.items()):
            row: list[Cell] = ["" if index else ", ".join([profile, *twins])] * bool(
                report.profiles
            )
            row.append(scenario)
            row += (_total(n, amounts.get(n, 0), shifts.get((profile, scenario, n))) for n in names)
            row += (
                _total(n, part.storage[scenario], shifts.get((profile, scenario, n)))
                for n in stored
            )
            limits = part.limits[scenario]
            row += (limit_cell(n, limits[n], partial=n in report.unlimited) for n in MAIN)
            rows.append(row)
    yield Table(columns, rows, most=len(rows))
    if shown and any(report.limits["steady"][name] for name in report.unlimited):
        yield Text("+ Some containers have no limit.", "dim")


def _with_equal_totals(
    profiles: Mapping[str, ProfileFootprint], changed: set[str]
) -> Iterable[tuple[list[str], ProfileFootprint]]:
    """Profiles that would fill the same rows. One that has `changed` keeps its own."""
    alike: dict[str, tuple[list[str], ProfileFootprint]] = {}
    for name, part in profiles.items():
        figures = repr((part.scenarios, part.limits, part.storage, name in changed and name))
        alike.setdefault(figures, ([], part))[0].append(name)
    return alike.values()


def _total(name: str, amount: int | None, shift: Shift | None) -> Cell:
    if shift is None or amount is None or shift.before is None or shift.after is None:
        return Figure(name, amount, "warn" if amount is None else "plain")
    difference = exact_difference(name, shift.after - shift.before)
    return Figure(name, amount, "bad" if shift.grew else "good", after=f" ({difference})")


def _share(part: Amounts, whole: Amounts) -> Bar:
    """Of CPU or of memory, whichever it has more of."""
    bars = [Bar(part[name], whole[name]) for name in MAIN]
    return max(bars, key=lambda bar: -1 if bar.share is None else bar.share)


def _figures(amounts: Amounts) -> list[Cell]:
    return [Figure(name, amounts[name]) for name in ("pods", *MAIN)]


_FIGURES = figure_columns("pods", *MAIN)


def _charts_table(profiles: Mapping[str, ProfileFootprint], named: bool) -> Table:
    rows: list[list[Cell]] = []
    if any("/" in chart for part in profiles.values() for chart in part.charts):
        for profile, part in profiles.items():
            for index, (chart, amounts) in enumerate(part.charts.items()):
                first: list[Cell] = ["" if index else profile] * named
                share = _share(amounts, part.scenarios["steady"])
                rows.append([*first, chart, *_figures(amounts), share])
    columns = [Column("profile")] * named + [Column("chart"), *_FIGURES, Column("share")]
    return Table(columns, rows)


def _workload_tables(report: FootprintReport, part: ProfileFootprint) -> Iterator[Table]:
    steady = part.scenarios["steady"]
    ranked = sorted(report.workloads, key=lambda w: -(_share(w.total, steady).share or 0))
    spread = len({w.namespace for w in ranked}) > 1
    each = [Column(f"{name} per pod", right=True, wide=True) for name in MAIN]

    def cells(w: WorkloadFootprint) -> list[Cell]:
        name = "/".join([w.kind, *[w.namespace] * spread, w.name])
        sizes = (Figure(name, w.pod[name]) for name in MAIN)
        return [name, *sizes, *_figures(w.total), *label_cells(w)]

    def table(title: str, workloads: Sequence[WorkloadFootprint], bars: bool) -> Table:
        notes = any(map(_note, workloads))
        columns = [Column(title), *each, *_FIGURES, *label_columns(workloads)]
        columns += [Column("share")] * bars
        rows = [
            [*cells(w), *[_share(w.total, steady)] * bars, *[Text(_note(w), "dim")] * notes]
            for w in workloads
        ]
        return Table(columns + [Column("note")] * notes, rows, most=_WORKLOADS_SHOWN)

    where = f" in {report.largest_profile}" if report.largest_profile else ""
    sized = any(steady[name] for name in MAIN)
    yield table(f"workload{where}", [w for w in ranked if w.role == "resident"], sized)
    passing = [w for w in ranked if w.role != "resident" and w.replicas]
    yield table(f"job or hook{where}", passing, False)


def _note(workload: WorkloadFootprint) -> str:
    notes = ["derived"] * workload.derived + ["hook"] * (workload.role == "hook")
    if workload.autoscaled:
        notes.append("no max" if workload.max_replicas is None else f"max {workload.max_replicas}")
    return ", ".join(notes)


def _records(profiles: Mapping[str, ProfileFootprint], named: bool) -> Iterator[dict[str, object]]:
    for profile, part in profiles.items():
        for w in part.workloads:
            yield {
                **({"profile": profile} if named else {}),
                "kind": w.kind,
                "namespace": w.namespace,
                "name": w.name,
                "replicas": w.replicas,
                "role": w.role,
                "derived": w.derived,
                "chart": w.chart,
                **flattened("pod", w.pod),
                **flattened("total", w.total),
                **label_fields(w),
            }
