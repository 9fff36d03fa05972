"""The judgements of a footprint: against its baseline, an old version and a reserve."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kuberoom.analysis.footprint.baseline import NO_PROFILE, Baselines
from kuberoom.analysis.footprint.changes import Comparison
from kuberoom.findings.footprint import (
    BaselineLoose,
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


def baseline_findings(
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


def update_findings(comparison: Comparison) -> Iterator[Finding]:
    if grown := [shift for shift in comparison.totals if shift.grew]:
        yield CeilingsRaised(comparison.source, grown).finding()


def against_findings(comparison: Comparison, causes: Iterable[Change]) -> Iterator[Finding]:
    yield from _grown_totals(comparison, is_baseline=False)
    for profile in comparison.new_profiles:
        yield NewProfile(profile, comparison.source).finding("warning")
    yield from _grown_workloads(causes, "info", is_baseline=False)


def unguarded_findings(source: str, old: Baselines, new: Baselines) -> Iterator[Finding]:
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


def reserve_of(source: str, reserve: Resources, steady: Resources) -> Reserve:
    names = in_order(reserve)
    return Reserve(
        source,
        {name: reserve[name] for name in names},
        {name: reserve[name] - steady.amount(name) for name in names},
    )


def reserve_findings(reserve: Resources, steady: Resources, subject: str) -> Iterator[Finding]:
    for name in in_order(reserve):
        if steady.amount(name) > reserve[name]:
            yield OverReserve(subject, name, steady.amount(name), reserve[name]).finding()


def in_old_version(finding: Finding, source: str) -> Finding:
    return replace(finding, subject=f"{finding.subject} in {source}")
