"""The judgements of a footprint: against its baseline, an old version and a reserve."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kuberoom.analysis.footprint.baseline import NO_PROFILE
from kuberoom.analysis.footprint.changes import Change, Comparison, Shift
from kuberoom.model.report import Finding, Record, Severity, some
from kuberoom.model.resources import Amounts, Resources, in_order
from kuberoom.quantity import format_amount, format_quantity

_ACCEPT = "Undo it, or accept it: run again with --update and commit the baseline."


class Reserve(Record, frozen=True):
    """`left` is the reserve less the steady requests, so negative when they are over it."""

    source: str
    amounts: Amounts
    left: Amounts


def exact_amount(resource: str, amount: int) -> str:
    """Text for people in which a single byte shows."""
    short = format_amount(resource, amount)
    if "." not in short:
        return short
    exact = format_quantity(resource, amount)
    return f"{exact}B" if exact.isdigit() else exact


def distance(resource: str, left: int) -> str:
    if not left:
        return "exactly full"
    return f"{exact_amount(resource, abs(left))} {'over' if left < 0 else 'under'}"


def describe_shift(shift: Shift) -> str:
    """As in "steady memory 3072Mi to 3136Mi (+64Mi)"."""
    name, before, after = shift.resource, shift.before, shift.after
    was, now = ("no bound" if n is None else exact_amount(name, n) for n in (before, after))
    by = "" if before is None or after is None else f" ({signed(name, after - before)})"
    return f"{shift.scenario} {name} {was} to {now}{by}"


def signed(resource: str, difference: int) -> str:
    return ("+" if difference > 0 else "-") + exact_amount(resource, abs(difference))


def change_ends(change: Change) -> tuple[str, str]:
    absent = "no ceiling" if change.field == "maxReplicas" else "none"
    was, now = (
        absent if amount is None else exact_amount(change.resource, amount)
        for amount in (change.before, change.after)
    )
    return was, now


def baseline_findings(
    comparison: Comparison, causes: Iterable[Change], complete: bool
) -> Iterator[Finding]:
    """A total that is not `complete` can show growth, but never that there is room to tighten."""
    yield from _growth(comparison, causes, "error", _ACCEPT)
    for profile in comparison.new_profiles:
        yield Finding(
            "new-profile",
            "error",
            f"profile {profile}",
            "The baseline has no ceilings for it, so all that it requests is growth.",
            _ACCEPT,
        )
    slack = [describe_shift(shift) for shift in comparison.totals if not shift.grew]
    slack += [f"profile {profile} is gone" for profile in comparison.removed_profiles]
    if slack and complete:
        yield Finding(
            "baseline-loose",
            "info",
            comparison.source,
            f"The footprint has shrunk: {some(dict.fromkeys(slack))}.",
            "Tighten the baseline: run again with --update and commit it.",
        )


def against_findings(comparison: Comparison) -> Iterator[Finding]:
    return _growth(comparison, (), "warning", "Gate on growth with --strict, or with --baseline.")


def _growth(
    comparison: Comparison, causes: Iterable[Change], severity: Severity, remedy: str
) -> Iterator[Finding]:
    profiles: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (profile, workload), texts in _worded(causes).items():
        profiles[workload, "; ".join(texts)].append(profile)
    for (workload, text), names in profiles.items():
        where = "" if names == [NO_PROFILE] else f" (in {some(names)})"
        yield Finding("workload-grew", severity, workload, f"{text}{where}.", remedy)
    grown: dict[str, list[Shift]] = defaultdict(list)
    for shift in comparison.totals:
        if shift.grew:
            grown[shift.profile].append(shift)
    for profile, shifts in grown.items():
        first = [describe_shift(s) for s in shifts if s.scenario == shifts[0].scenario]
        _, *others = dict.fromkeys(shift.scenario for shift in shifts)
        message = f"Up from {comparison.source}: {', '.join(first)}"
        message += f"; also in {some(others)}." if others else "."
        subject = "total" if profile == NO_PROFILE else f"profile {profile}"
        yield Finding("footprint-grew", severity, subject, message, remedy)


def _worded(changes: Iterable[Change]) -> dict[tuple[str, str], list[str]]:
    texts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for change in changes:
        was, now = change_ends(change)
        who = f"container {change.container}, " if change.container else ""
        texts[change.profile, change.workload].append(
            f"{who}{change.field} grew from {was} to {now}"
        )
    return texts


def unrecorded(source: str) -> Finding:
    return Finding(
        "baseline-not-updated",
        "warning",
        source,
        "Nothing was written, since a lower bound is no ceiling.",
        "Settle the findings that make the totals a lower bound, then run --update again.",
    )


def reserve_of(source: str, reserve: Resources, steady: Resources) -> Reserve:
    names = in_order(reserve)
    return Reserve(
        source,
        {name: reserve[name] for name in names},
        {name: reserve[name] - steady.amount(name) for name in names},
    )


def reserve_findings(reserve: Resources, steady: Resources, subject: str) -> Iterator[Finding]:
    for name in in_order(reserve):
        if (left := reserve[name] - steady.amount(name)) < 0:
            yield Finding(
                "over-reserve",
                "warning",
                subject,
                f"At rest it requests {exact_amount(name, steady.amount(name))} of {name} against "
                f"a reserve of {exact_amount(name, reserve[name])}: {distance(name, left)}.",
                "Lower the requests, or raise the reserve.",
            )


def in_old_version(finding: Finding, source: str) -> Finding:
    return replace(finding, subject=f"{finding.subject} in {source}")
