"""The judgements of a footprint: against its baseline, an old version and a reserve."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.footprint.baseline import NO_PROFILE, Baselines, baselines_of
from kuberoom.analysis.footprint.changes import Comparison, compare
from kuberoom.analysis.footprint.hidden import hidden_changes
from kuberoom.analysis.footprint.loads import Loads
from kuberoom.findings.footprint import (
    BaselineLoose,
    BaselineNotUpdated,
    CeilingsRaised,
    FootprintGrew,
    NewProfile,
    NoPods,
    OverReserve,
    StorageNotRecorded,
    WorkloadGrew,
)
from kuberoom.model.changes import Change, Shift
from kuberoom.model.report import Finding, Record, Severity
from kuberoom.model.resources import Amounts, Resources
from kuberoom.quantity import in_order


class Reserve(Record, frozen=True):
    """`left` is the reserve less the steady requests, so negative when they are over it."""

    source: str
    amounts: Amounts
    left: Amounts


class Standards(NamedTuple):
    """What to hold a footprint against, each with the name of where it came from.

    With `update`, the baseline is about to be replaced, and may have no profiles yet.
    """

    baseline: tuple[str, Baselines] | None = None
    update: bool = False
    against: tuple[str, Mapping[str, Loads]] | None = None
    reserve: tuple[str, Resources] | None = None


def judge_baseline(
    profiles: Mapping[str, Loads], standards: Standards, complete: bool
) -> tuple[Comparison | None, list[Finding]]:
    if standards.baseline is None:
        return None, []
    source, old = standards.baseline
    new = baselines_of(profiles)
    comparison, causes = compare(source, old, new, profiles)
    if standards.update and not complete:
        return comparison, [BaselineNotUpdated(source).finding()]
    if standards.update:
        grown = [shift for shift in comparison.totals if shift.grew]
        raised = [CeilingsRaised(source, grown).finding()] if grown else []
        return comparison, [*raised, *_unguarded_findings(source, new, new)]
    return comparison, [
        *_baseline_findings(comparison, causes, complete),
        *(fact.finding("error") for fact in hidden_changes(old, new, is_baseline=True)),
        *(_unguarded_findings(source, old, new) if complete else ()),
    ]


def judge_against(
    profiles: Mapping[str, Loads], standards: Standards
) -> tuple[Comparison | None, list[Finding], bool]:
    """The last value says whether the old version could be counted in full."""
    if standards.against is None:
        return None, [], True
    source, old = standards.against
    before, after = baselines_of(old), baselines_of(profiles)
    comparison, causes = compare(source, before, after, profiles)
    known = {unknown for loads in profiles.values() for unknown in loads.release.unknowns}
    unknowns = [unknown for loads in old.values() for unknown in loads.release.unknowns]
    findings = [*_against_findings(comparison, causes)]
    findings += (fact.finding() for fact in hidden_changes(before, after, is_baseline=False))
    only_before = (unknown.finding for unknown in unknowns if unknown not in known)
    findings += (replace(f, subject=f"{f.subject} in {source}") for f in only_before)
    return comparison, findings, not unknowns


def judge_reserve(
    profiles: Mapping[str, Loads], standards: Standards, named: bool
) -> tuple[Reserve | None, list[Finding]]:
    if standards.reserve is None:
        return None, []
    source, reserve = standards.reserve
    steady = {name: loads.requests["steady"] for name, loads in profiles.items()}
    findings = [
        OverReserve(
            f"profile {profile}" if named else "total", name, requests[name], reserve[name]
        ).finding()
        for profile, requests in steady.items()
        for name in in_order(reserve)
        if requests.amount(name) > reserve[name]
    ]
    amounts: Amounts = {name: reserve[name] for name in in_order(reserve)}
    left = reserve - Resources.peak(steady.values())
    return Reserve(source, amounts, {name: left[name] for name in amounts}), findings


def _baseline_findings(
    comparison: Comparison, causes: Iterable[Change], complete: bool
) -> Iterator[Finding]:
    """A total that is not `complete` can show growth, but never that there is room to tighten."""
    yield from _grown_workloads(causes, "error", is_baseline=True)
    for finding in _grown_totals(comparison, is_baseline=True):
        yield replace(finding, file=comparison.source)
    for profile in comparison.new_profiles:
        yield NewProfile(profile).finding()
    shrunk = [shift for shift in comparison.totals if not shift.grew]
    if (shrunk or comparison.removed_profiles) and complete:
        yield BaselineLoose(comparison.source, shrunk, comparison.removed_profiles).finding()


def _against_findings(comparison: Comparison, causes: Iterable[Change]) -> Iterator[Finding]:
    yield from _grown_totals(comparison, is_baseline=False)
    for profile in comparison.new_profiles:
        yield NewProfile(profile, comparison.source).finding("warning")
    yield from _grown_workloads(causes, "info", is_baseline=False)


def _unguarded_findings(source: str, old: Baselines, new: Baselines) -> Iterator[Finding]:
    """Where a baseline, or what is held against it, checks less than it seems to."""
    for side, is_recorded in ((old, True), (new, False)):
        if empty := [name for name, baseline in side.items() if not baseline.has_pods]:
            profiles = [] if empty == [NO_PROFILE] else empty
            yield replace(NoPods(source, profiles, is_recorded).finding(), file=source)
            break
    claimed = (name for name, now in new.items() if any((now.storage or {}).values()))
    if any(name in old and old[name].storage is None for name in claimed):
        yield replace(StorageNotRecorded(source).finding(), file=source)


def _grown_workloads(
    causes: Iterable[Change], severity: Severity, *, is_baseline: bool
) -> Iterator[Finding]:
    """A workload that grew alike in several profiles is named once."""
    changes: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in causes:
        changes[change.profile, change.workload].append(replace(change, profile=NO_PROFILE))
    profiles: dict[tuple[str, tuple[Change, ...]], list[str]] = defaultdict(list)
    for (profile, workload), own in changes.items():
        profiles[workload, tuple(own)].append(profile)
    for (workload, alike), names in profiles.items():
        named = [] if names == [NO_PROFILE] else names
        yield WorkloadGrew(workload, alike, named, is_baseline).finding(severity)


def _grown_totals(comparison: Comparison, *, is_baseline: bool) -> Iterator[Finding]:
    grown: dict[str, list[Shift]] = defaultdict(list)
    for shift in comparison.totals:
        if shift.grew:
            grown[shift.profile].append(shift)
    for profile, shifts in grown.items():
        named = None if profile == NO_PROFILE else profile
        growth = FootprintGrew(comparison.source, named, shifts, is_baseline)
        yield growth.finding("error" if is_baseline else "warning")
