"""The answer of `fit`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from msgspec.structs import replace

from kuberoom.analysis.fit.explain import explain_fit
from kuberoom.analysis.fit.max_replicas import ReplicaLimit
from kuberoom.findings.admission import ContextNamespace
from kuberoom.kube.build.findings import volume_findings
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.report import (
    Finding,
    Record,
    Report,
    Verdict,
    by_severity,
    worst_verdict,
)
from kuberoom.model.resources import Amounts, unknown_amounts
from kuberoom.model.shortfall import Shortfall
from kuberoom.scenarios.judge import Judgement
from kuberoom.scenarios.not_checked import not_checked
from kuberoom.scenarios.outcome import Outcome, PoolUpgrade
from kuberoom.scenarios.peaks import steady_load, total_requests
from kuberoom.scenarios.remedies import Remedy
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.setup import Setup

_SHOWN = ("cpu", "memory", "pods")


class ScenarioResult(Record, frozen=True):
    """A scenario that is not `judged` is shown, but has no say in the verdict.

    `nodes_added` are those that an autoscaler adds to each pool for a pass.
    For an unknown, `would_settle` says how to get a verdict. `nodes`, `zones` and `pools` have the
    verdict on each that was drained, lost or upgraded, and `reasons` says why one does not pass.
    """

    verdict: Verdict
    judged: bool
    summary: str
    shortfalls: tuple[Shortfall, ...]
    remedies: tuple[Remedy, ...]
    worst_node: str | None
    would_settle: str = ""
    nodes_added: dict[str, int] = {}
    nodes: dict[str, Verdict] = {}
    zones: dict[str, Verdict] = {}
    pools: dict[str, PoolUpgrade] = {}
    reasons: dict[str, str] = {}


class NodePlacement(Record, frozen=True):
    """A node in the steady state. `placed` counts the new pods on it, by workload."""

    name: str
    allocatable: Amounts
    requested: Amounts
    placed: dict[str, int]


class ProfileFit(Record, frozen=True):
    verdict: Verdict
    scenarios: dict[str, ScenarioResult]


class FitReport(Report, frozen=True):
    """`requested` is the judged workloads at rest, and `free` the room before their new pods.

    `not_checked` is what could stop these pods, and the input says nothing about.
    """

    kind: ClassVar[str] = "Fit"

    scenarios: dict[str, ScenarioResult]
    requested: Amounts
    free: Amounts
    placement: tuple[NodePlacement, ...]
    profiles: dict[str, ProfileFit] = {}
    not_checked: tuple[str, ...] = ()
    max_replicas: int | None = None
    replica_limit: ReplicaLimit | None = None


def fit_report(
    judgement: Judgement,
    judged_by: Sequence[str],
    findings: Iterable[Finding],
    *,
    coverage: InputCoverage,
    explain: bool,
) -> FitReport:
    setup, outcomes, remedies = judgement
    results = {
        name: ScenarioResult(
            outcome.verdict,
            name in judged_by,
            outcome.summary,
            tuple(outcome.shortfalls),
            tuple(remedies.get(name, ())),
            outcome.worst_node,
            outcome.would_settle,
            nodes_added=dict(outcome.nodes_added),
        )
        for name, outcome in outcomes.items()
    }
    results = {name: _with_targets(result, outcomes[name]) for name, result in results.items()}
    state = outcomes["steady"].state if "steady" in outcomes else None
    requested = total_requests(steady_load((t.workload for t in setup.judged), setup.table.nodes))
    sized = setup.is_release or coverage.pods_known
    known = coverage.pods_known and setup.table.nodes
    found = list(_scenario_findings(outcomes, judged_by))
    notes = (note.finding() for note in setup.admission.notes)
    return FitReport(
        verdict=worst_verdict(outcomes[name].verdict for name in judged_by),
        findings=by_severity([*found, *_volume_warnings(setup, found), *findings, *notes]),
        explanations=tuple(explain_fit(setup, outcomes)) if explain else (),
        scenarios=results,
        requested=requested.amounts("pods") if sized else unknown_amounts("pods"),
        free=setup.cleared.total_free().amounts() if known else unknown_amounts("pods"),
        placement=tuple(_placement(setup, state)) if state else (),
        not_checked=not_checked(setup, coverage),
    )


def _with_targets(result: ScenarioResult, outcome: Outcome) -> ScenarioResult:
    """A node has the verdict of the zone, the pool or the other nodes that it goes with."""
    found = sorted(outcome.targets, key=lambda one: one.target.name)
    verdicts = {one.target.name: one.verdict for one in found}
    return replace(
        result,
        nodes=dict(sorted((node, one.verdict) for one in found for node in one.target.nodes)),
        zones={one.target.name: one.verdict for one in found if one.target.kind == "zone"},
        pools={name: replace(pool, verdict=verdicts[name]) for name, pool in outcome.pools.items()},
        reasons={
            target.name: summary
            for target, verdict, summary in outcome.targets
            if verdict != "pass" and target.name
        },
    )


def with_other_namespace(
    report: FitReport, here: FitReport, there: FitReport, namespace: str
) -> FitReport:
    """With a warning, if a scenario that decides has another verdict in the context's namespace."""
    for name, result in there.scenarios.items():
        if result.judged and result.verdict != here.scenarios[name].verdict:
            note = ContextNamespace(namespace, name, result.verdict, result.summary).finding()
            return replace(report, findings=by_severity([note, *report.findings]))
    return report


def worst_profile(reports: Mapping[str, FitReport]) -> FitReport:
    """Each scenario at its worst over the profiles, and the rest from the worst profile."""
    verdict = worst_verdict(report.verdict for report in reports.values())
    worst = max(
        (report for report in reports.values() if report.verdict == verdict),
        key=lambda report: (report.requested["cpu"], report.requested["memory"]),
    )
    scenarios = {}
    for name in worst.scenarios:
        results = {profile: report.scenarios[name] for profile, report in reports.items()}
        lowest = worst_verdict(result.verdict for result in results.values())
        profile, result = next(pair for pair in results.items() if pair[1].verdict == lowest)
        named = replace(result, summary=f"{result.summary} (profile {profile})")
        passing = (worst.scenarios[name], *results.values())
        largest = max(passing, key=lambda one: sum(one.nodes_added.values()))
        scenarios[name] = largest if lowest == "pass" else named
    fewest = min(reports.values(), key=lambda r: -1 if r.max_replicas is None else r.max_replicas)
    return replace(
        worst,
        max_replicas=fewest.max_replicas,
        replica_limit=fewest.replica_limit,
        scenarios=scenarios,
        findings=by_severity(f for report in (worst, *reports.values()) for f in report.findings),
        profiles={name: ProfileFit(r.verdict, r.scenarios) for name, r in reports.items()},
        not_checked=tuple(dict.fromkeys(w for r in reports.values() for w in r.not_checked)),
    )


def _scenario_findings(outcomes: dict[str, Outcome], judged_by: Sequence[str]) -> Iterator[Finding]:
    """What a scenario that is only shown finds is for information, so `--strict` passes it over."""
    seen = set()
    for name in sorted(outcomes, key=lambda name: name not in judged_by):
        for finding in outcomes[name].findings:
            if finding not in seen:
                seen.add(finding)
                if name in {"autoscale", "jobs"} and finding.severity == "error":
                    finding = replace(finding, message=f"In {name}: {finding.message}")
                yield finding if name in judged_by else replace(finding, severity="info")


def _volume_warnings(setup: Setup, found: Sequence[Finding]) -> Iterator[Finding]:
    """Those that no scenario has already turned into an error."""
    failed = {(finding.code, finding.subject) for finding in found if finding.severity == "error"}
    warnings = volume_findings((m.workload for m in setup.judged), setup.policies.storage)
    return (warning for warning in warnings if (warning.code, warning.subject) not in failed)


def _placement(setup: Setup, state: ClusterState) -> Iterator[NodePlacement]:
    placed: list[dict[str, int]] = [{} for _ in state.table.nodes]
    for pod_class in dict.fromkeys(group.pod_class for group in setup.missing):
        name = str(pod_class)
        for index, pods in state.spots(pod_class).items():
            placed[index][name] = placed[index].get(name, 0) + pods
    used = (state.table.allocatable - state.free)[:3].T.tolist()
    for node, amounts, pods_here in zip(state.table.nodes, used, placed, strict=True):
        requested: Amounts = dict(zip(_SHOWN, amounts, strict=True))
        yield NodePlacement(
            node.name, node.allocatable.only(*_SHOWN).amounts(), requested, pods_here
        )
