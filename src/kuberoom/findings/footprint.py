"""Findings about what a release requests, and how that has changed."""

from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.changes import Change, Shift
from kuberoom.model.report import some
from kuberoom.quantity import exact_amount, exact_difference

_ACCEPT = "Undo it, or accept it: run again with --update and commit the baseline."
_GATE = "Gate on growth with --strict, or with --baseline."


def distance(resource: str, left: int) -> str:
    if not left:
        return "exactly full"
    return f"{exact_amount(resource, abs(left))} {'over' if left < 0 else 'under'}"


def describe_shift(shift: Shift) -> str:
    """As in "steady memory 3072Mi to 3136Mi (+64Mi)"."""
    name, before, after = shift.resource, shift.before, shift.after
    was, now = ("no bound" if n is None else exact_amount(name, n) for n in (before, after))
    by = "" if before is None or after is None else f" ({exact_difference(name, after - before)})"
    return f"{shift.scenario} {name} {was} to {now}{by}"


def change_ends(change: Change) -> tuple[str, str]:
    absent = "no ceiling" if change.field == "maxReplicas" else "none"
    was, now = (
        absent if amount is None else exact_amount(change.resource, amount)
        for amount in (change.before, change.after)
    )
    return was, now


def _grew(change: Change) -> str:
    was, now = change_ends(change)
    who = f"container {change.container}, " if change.container else ""
    return f"{who}{change.field} grew from {was} to {now}"


class AutoscalerWithoutTarget(Fact, frozen=True):
    code = "autoscaler-without-target"

    autoscaler: str
    target: str

    def words(self) -> Words:
        return Words(
            self.autoscaler,
            f"Its target {self.target} is not in the input, so autoscale leaves it out.",
            "Correct scaleTargetRef, whose kind is case-sensitive, or add the target to the input.",
        )


class AutoscaleUnbounded(Fact, frozen=True):
    code = "no-ceiling"
    severity = "info"

    workload: str

    def words(self) -> Words:
        return Words(
            self.workload,
            "Its autoscaler has no ceiling, so autoscale is unknown.",
            "Set a maximum; for Knative, the annotation autoscaling.knative.dev/max-scale.",
        )


class InstallHook(Fact, frozen=True):
    code = "install-hook"
    severity = "info"

    workload: str

    def words(self) -> Words:
        return Words(
            self.workload,
            "It runs at install and not in an upgrade, so no total, quota or baseline counts it.",
            "Leave room for it in a first install.",
        )


class NewProfile(Fact, frozen=True):
    code = "new-profile"
    severity = "error"

    profile: str
    old_version: str = ""

    def words(self) -> Words:
        lack = (
            f"{self.old_version} lacks" if self.old_version else "The baseline has no ceilings for"
        )
        return Words(
            f"profile {self.profile}",
            f"{lack} it, so all that it requests is growth.",
            _GATE if self.old_version else _ACCEPT,
        )


class BaselineLoose(Fact, frozen=True):
    code = "baseline-loose"
    severity = "info"

    source: str
    shrunk: Sequence[Shift]
    removed_profiles: Sequence[str]

    def words(self) -> Words:
        slack = [describe_shift(shift) for shift in self.shrunk]
        slack += [f"profile {profile} is gone" for profile in self.removed_profiles]
        return Words(
            self.source,
            f"The footprint has shrunk: {some(dict.fromkeys(slack))}.",
            "Tighten the baseline: run again with --update and commit it.",
        )


class WorkloadGrew(Fact, frozen=True):
    code = "workload-grew"
    severity = "error"

    workload: str
    changes: Sequence[Change]
    profiles: Sequence[str]
    is_baseline: bool

    def words(self) -> Words:
        where = f" (in {some(self.profiles)})" if self.profiles else ""
        message = f"{'; '.join(map(_grew, self.changes))}{where}."
        return Words(self.workload, message, _ACCEPT if self.is_baseline else "")


class FootprintGrew(Fact, frozen=True):
    """`source` is a baseline file, or else an old version."""

    code = "footprint-grew"
    severity = "error"

    source: str
    profile: str | None
    shifts: Sequence[Shift]
    is_baseline: bool

    def words(self) -> Words:
        first, *others = dict.fromkeys(shift.scenario for shift in self.shifts)
        grown = ", ".join(describe_shift(s) for s in self.shifts if s.scenario == first)
        also = f"; also in {some(others)}" if others else ""
        return Words(
            "total" if self.profile is None else f"profile {self.profile}",
            f"Up from {self.source}: {grown}{also}.",
            _ACCEPT if self.is_baseline else _GATE,
        )


class BaselineNotUpdated(Fact, frozen=True):
    code = "baseline-not-updated"

    source: str

    def words(self) -> Words:
        return Words(
            self.source,
            "Nothing was written, because some pods could not be counted.",
            "Resolve the findings that make the totals a lower bound, then run --update again.",
        )


class OverReserve(Fact, frozen=True):
    code = "over-reserve"

    subject: str
    resource: str
    requested: int
    reserve: int

    def words(self) -> Words:
        name, left = self.resource, self.reserve - self.requested
        return Words(
            self.subject,
            f"At rest it requests {exact_amount(name, self.requested)} of {name} against a "
            f"reserve of {exact_amount(name, self.reserve)}: {distance(name, left)}.",
            "Lower the requests, or raise the reserve.",
        )


class CeilingsRaised(Fact, frozen=True):
    code = "ceilings-raised"
    severity = "info"

    source: str
    grown: Sequence[Shift]

    def words(self) -> Words:
        grown = some(dict.fromkeys(map(describe_shift, self.grown)), 4)
        return Words(self.source, f"Its ceilings went up: {grown}.", "")


def _or_accept(remedy: str, is_baseline: bool) -> str:
    return remedy + (", or accept it with --update." if is_baseline else ".")


class RequestsRemoved(Fact, frozen=True):
    """`removed` has a container, or none for the pod's own, with each resource."""

    code = "requests-removed"

    workload: str
    removed: Sequence[tuple[str, str]]
    is_baseline: bool

    def words(self) -> Words:
        parts = (f"{name} for {who or 'the whole pod'}" for who, name in self.removed)
        return Words(
            self.workload,
            f"It no longer requests {some(parts)}. That lowers the totals, but not what it uses.",
            _or_accept("Put the requests back", self.is_baseline),
        )


class BecameDaemonSet(Fact, frozen=True):
    code = "became-daemonset"

    workload: str
    former: str
    is_baseline: bool

    def words(self) -> Words:
        return Words(
            self.workload,
            f"It replaces {self.former}, so it now runs on every node and grows with the cluster. "
            "Where no nodes are given, the totals count it once.",
            _or_accept("Undo it if that is not meant", self.is_baseline),
        )


class NowRefused(Fact, frozen=True):
    code = "now-refused"

    workload: str
    is_baseline: bool

    def words(self) -> Words:
        return Words(
            self.workload,
            "With this change the API server refuses its pods; the finding pod-refused says why.",
            _or_accept("Correct the manifest", self.is_baseline),
        )


class NoPods(Fact, frozen=True):
    """Either the baseline, as it `is_recorded`, or SOURCE has none."""

    code = "no-pods"

    source: str
    profiles: Sequence[str]
    is_recorded: bool

    def words(self) -> Words:
        where = f" in profile {some(self.profiles)}" if self.profiles else ""
        return Words(
            self.source,
            f"The baseline holds no pods{where}."
            if self.is_recorded
            else f"SOURCE makes no pods{where}, so it is within any baseline.",
            "Check that SOURCE and its values turn the workloads on, then run --update.",
        )


class StorageNotRecorded(Fact, frozen=True):
    code = "storage-not-recorded"
    severity = "info"

    source: str

    def words(self) -> Words:
        return Words(
            self.source,
            "It does not record storage, so the claims may grow unnoticed.",
            "Run again with --update and commit the baseline.",
        )


class SameValues(Fact, frozen=True):
    code = "same-values"
    severity = "info"

    source: str
    files: Sequence[str]

    def words(self) -> Words:
        return Words(
            self.source,
            f"The old version has no copy of {some(self.files)}, so a change there does not show.",
            "If the values are kept in Git, compare with --against git:REF.",
        )
