"""What runs beside the job: declared, computed from manifests, or requested on a cluster."""

from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from kuberoom.analysis.envelope.waterfall import Line, Notes, total
from kuberoom.analysis.vm.settings import DEFAULT_OVERHEAD, EnvelopeSettings
from kuberoom.findings.envelope import AddOnsUncounted, OverheadAssumed, OverheadExceeded
from kuberoom.kube.build.findings import request_findings
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.report import Derivation, Finding, Step
from kuberoom.model.resources import Resources
from kuberoom.scenarios.peaks import steady_load, total_requests


class Overhead(Struct, frozen=True):
    """The `lines` are charged to the job's node; with `requests`, so are the pods on it."""

    lines: tuple[Line, ...]
    requests: bool = False
    findings: tuple[Finding, ...] = ()


def choose_overhead(
    settings: EnvelopeSettings,
    *,
    declared: Resources | None = None,
    release: Resources | None = None,
    extras: dict[str, Resources] | None = None,
    cluster_has_pods: bool = False,
) -> Overhead:
    """Flags win: `declared`, then a `release` and `extras`, then settings, then the cluster.

    A cluster's own requests already hold its control plane and add-ons, so those in the settings
    are not charged on top of them.
    """
    named = ({} if cluster_has_pods else settings.parts) | (extras or {})
    parts = [Line(label, amounts, "declared") for label, amounts in named.items()]
    if release is not None:
        parts.append(Line("the release", release, "declared"))
    if declared is not None:
        return _declared(declared, total(parts) if release is not None else Resources())
    if release is None and not extras and settings.overhead is not None:
        return _declared(settings.overhead, Resources())
    if parts or cluster_has_pods:
        findings = _computed_findings(settings, total(parts), bool(named) or cluster_has_pods)
        return Overhead(tuple(parts), cluster_has_pods, tuple(findings))
    assumed = OverheadAssumed(DEFAULT_OVERHEAD).finding()
    return Overhead((Line("overhead", DEFAULT_OVERHEAD, "assumed"),), findings=(assumed,))


def input_notes(
    snapshot: Snapshot, releases: Mapping[str, Release], overhead: Overhead, explain: bool
) -> Notes:
    """Pods that could not be listed matter only where their requests are the overhead."""
    unread = snapshot.coverage.refused & ({"nodes", "pods"} if overhead.requests else {"nodes"})
    unknowns = uncounted(snapshot) if unread else []
    findings = [*overhead.findings, *uncounted(snapshot), *snapshot.findings]
    for release in releases.values():
        unknowns += uncounted(release)
        resident = [workload for workload in release.workloads if workload.resident]
        findings += [*release.findings, *request_findings(resident)]
    explanations = tuple(release_derivations(releases)) if explain else None
    return Notes(tuple(unknowns), tuple(findings), explanations)


def uncounted(source: Snapshot | Release) -> list[Finding]:
    """Each reason that it may have more pods at rest than were counted."""
    return [unknown.finding for unknown in source.unknowns if "steady" in unknown.scenarios]


def minimum_derivation(settings: EnvelopeSettings, release: Resources | None = None) -> Derivation:
    overhead = choose_overhead(settings, release=release)
    lines = (*overhead.lines, Line("plus the floor", settings.floor, settings.basis_of("floor")))
    steps = tuple(Step(line.label, line.amounts.amounts(), line.basis) for line in lines)
    return Derivation("node minimum", total(lines).amounts(), steps)


def largest_footprint(releases: Collection[Release]) -> Resources | None:
    """The most of each resource that any of them requests at rest, so that the job fits each."""
    totals = (total_requests(steady_load(release.workloads)) for release in releases)
    return Resources.peak(totals) if releases else None


def release_derivations(releases: Mapping[str, Release]) -> Iterator[Derivation]:
    for label, release in releases.items():
        load = steady_load(release.workloads)
        steps = tuple(
            Step(f"{group.pods} x {group.workload}", total_requests([group]).amounts(), "declared")
            for group in load
        )
        yield Derivation(label, total_requests(load).amounts(), steps)


def _declared(declared: Resources, computed: Resources) -> Overhead:
    lines = (Line("overhead", declared, "declared"),)
    if not (excess := _excess(computed, declared)):
        return Overhead(lines)
    beyond = Line("the release, beyond that", excess, "declared")
    return Overhead(
        (*lines, beyond), findings=(OverheadExceeded("SOURCE", computed, declared).finding(),)
    )


def _computed_findings(
    settings: EnvelopeSettings, computed: Resources, has_platform: bool
) -> Iterator[Finding]:
    if settings.overhead is not None and _excess(computed, settings.overhead):
        yield OverheadExceeded("SOURCE", computed, settings.overhead).finding()
    if not has_platform:
        yield AddOnsUncounted().finding()


def _excess(requested: Resources, declared: Resources) -> Resources:
    return (requested.only("cpu", "memory") - declared).positive()
