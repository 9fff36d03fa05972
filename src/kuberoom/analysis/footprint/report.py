"""What a release requests, at rest and at its peaks, and whether that is acceptable."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Literal, NamedTuple

from kuberoom.analysis.cost.report import Cost, RequestCost
from kuberoom.analysis.footprint import gate
from kuberoom.analysis.footprint.baseline import Baseline, Baselines, baseline_of
from kuberoom.analysis.footprint.changes import Comparison, compare
from kuberoom.analysis.footprint.explain import explain_pod, explain_totals
from kuberoom.analysis.footprint.groups import GroupFootprint
from kuberoom.analysis.footprint.hidden import hidden_changes
from kuberoom.analysis.footprint.loads import Loads, as_running
from kuberoom.analysis.footprint.needs import Quota, SmallestNode, has_limit, quotas, smallest_node
from kuberoom.findings.footprint import (
    AutoscalerWithoutTarget,
    BaselineNotUpdated,
    InstallHook,
    NoCeiling,
)
from kuberoom.kube.build.findings import refusal_findings, request_findings, volume_findings
from kuberoom.model.report import Derivation, Finding, Record, Report, by_severity
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import Load, Replicas, pods_at_rest, total_requests

Role = Literal["resident", "job", "hook"]


class WorkloadFootprint(Record, frozen=True):
    """`replicas` is per run for a job or hook. `derived` pods come from a rule, not a template."""

    kind: str
    namespace: str
    name: str
    replicas: int
    pod: Amounts
    pod_limits: Amounts
    total: Amounts
    role: Role
    derived: bool
    autoscaled: bool
    max_replicas: int | None
    chart: str | None
    labels: dict[str, str | None] = {}


class ProfileFootprint(Record, frozen=True):
    scenarios: dict[str, Amounts]
    limits: dict[str, Amounts]
    charts: dict[str, Amounts]
    workloads: tuple[WorkloadFootprint, ...]
    storage: dict[str, int | None] = {}


class FootprintReport(Report, frozen=True):
    """With profiles, totals are their maximum and `workloads` are the `largest_profile`'s.

    `limits` sums those that are stated; `unlimited` names the resources that some pod has none for.
    `charts` holds the steady requests of a Helm chart's own workloads and of each subchart.
    `storage` is the bytes that all PersistentVolumeClaims ask for, in each scenario.
    With prices, a cluster has a `cost` and sources have a `request_cost`.
    """

    kind: ClassVar[str] = "Footprint"

    scenarios: dict[str, Amounts]
    limits: dict[str, Amounts]
    unlimited: tuple[str, ...]
    lower_bound: bool
    workloads: tuple[WorkloadFootprint, ...]
    charts: dict[str, Amounts]
    profiles: dict[str, ProfileFootprint]
    largest_profile: str | None
    quotas: tuple[Quota, ...]
    smallest_node: SmallestNode | None
    reserve: gate.Reserve | None
    against: Comparison | None
    baseline: Comparison | None
    baseline_updated: bool
    storage: dict[str, int | None] = {}
    cost: Cost | None = None
    request_cost: RequestCost | None = None
    by: str | None = None
    groups: dict[str, GroupFootprint] = {}


class Yardsticks(NamedTuple):
    """What to hold a footprint against, each with the name of where it came from.

    With `update`, the baseline is about to be replaced, and may have no profiles yet.
    """

    baseline: tuple[str, Baselines] | None = None
    update: bool = False
    against: tuple[str, Mapping[str, Loads]] | None = None
    reserve: tuple[str, Resources] | None = None


def footprint_report(
    profiles: Mapping[str, Loads],
    yardsticks: Yardsticks,
    *,
    named: bool,
    installed: bool,
    explain: bool,
) -> FootprintReport:
    """The profiles are `named` by the user, or else there is one. It may be `installed` already."""
    every = list(profiles.values())
    complete = not any(loads.release.unknowns for loads in every)
    baseline, gating = _judge_baseline(profiles, yardsticks, complete)
    against, comparing, comparable = _judge_against(profiles, yardsticks)
    reserve, reserving = _judge_reserve(profiles, yardsticks, named)
    parts = {name: _profile(loads) for name, loads in profiles.items()}
    sizes = {name: loads.requests["steady"] for name, loads in profiles.items()}
    largest = max(sizes, key=lambda name: (sizes[name].memory, sizes[name].cpu))
    failed = any(finding.severity == "error" for finding in gating)
    own = (finding for loads in every for finding in _findings(loads))
    return FootprintReport(
        verdict="fail" if failed else "pass" if complete and comparable else "unknown",
        findings=by_severity([*gating, *reserving, *comparing, *own]),
        explanations=_explanations(profiles, named) if explain else (),
        scenarios=_scenarios(every),
        limits=_scenarios(every, limits=True),
        unlimited=_unlimited(every),
        lower_bound=not complete,
        workloads=parts[largest].workloads,
        charts=parts[largest].charts,
        profiles=parts if named else {},
        largest_profile=largest if named else None,
        quotas=() if installed else quotas(every),
        smallest_node=None if installed else smallest_node(every),
        reserve=reserve,
        against=against,
        baseline=baseline,
        baseline_updated=yardsticks.update and complete,
        storage={name: _most([p.storage[name] for p in parts.values()]) for name in WITH_TOTALS},
    )


def _most(sizes: list[int | None]) -> int | None:
    return None if None in sizes else max(size or 0 for size in sizes)


def _storage(loads: Loads) -> dict[str, int | None]:
    baseline = baseline_of(loads) if loads.claims is not None else Baseline({})
    sizes: dict[str, int | None] = dict.fromkeys(WITH_TOTALS)
    sizes |= {name: int(size) for name, size in (baseline.storage or {}).items()}
    if any(baseline.workloads[name].storage for name in baseline.unbounded):
        sizes["autoscale"] = None
    return sizes


def baselines_of(profiles: Mapping[str, Loads]) -> Baselines:
    return {name: baseline_of(loads) for name, loads in profiles.items()}


def _judge_baseline(
    profiles: Mapping[str, Loads], yardsticks: Yardsticks, complete: bool
) -> tuple[Comparison | None, list[Finding]]:
    if yardsticks.baseline is None:
        return None, []
    source, old = yardsticks.baseline
    new = baselines_of(profiles)
    comparison, causes = compare(source, old, new, profiles)
    if yardsticks.update and not complete:
        return comparison, [BaselineNotUpdated(source).finding()]
    if yardsticks.update:
        findings = [*gate.update_findings(comparison), *gate.unguarded_findings(source, new, new)]
        return comparison, findings
    return comparison, [
        *gate.baseline_findings(comparison, causes, complete),
        *(fact.finding("error") for fact in hidden_changes(old, new, is_baseline=True)),
        *(gate.unguarded_findings(source, old, new) if complete else ()),
    ]


def _judge_against(
    profiles: Mapping[str, Loads], yardsticks: Yardsticks
) -> tuple[Comparison | None, list[Finding], bool]:
    """The last value says whether the old version could be counted in full."""
    if yardsticks.against is None:
        return None, [], True
    source, old = yardsticks.against
    before, after = baselines_of(old), baselines_of(profiles)
    comparison, causes = compare(source, before, after, profiles)
    known = {unknown for loads in profiles.values() for unknown in loads.release.unknowns}
    unknowns = [unknown for loads in old.values() for unknown in loads.release.unknowns]
    findings = [*gate.against_findings(comparison, causes)]
    findings += (fact.finding() for fact in hidden_changes(before, after, is_baseline=False))
    findings += (
        gate.in_old_version(unknown.finding, source) for unknown in unknowns if unknown not in known
    )
    return comparison, findings, not unknowns


def _judge_reserve(
    profiles: Mapping[str, Loads], yardsticks: Yardsticks, named: bool
) -> tuple[gate.Reserve | None, list[Finding]]:
    if yardsticks.reserve is None:
        return None, []
    source, reserve = yardsticks.reserve
    steady = {name: loads.requests["steady"] for name, loads in profiles.items()}
    findings = [
        finding
        for name, requests in steady.items()
        for finding in gate.reserve_findings(
            reserve, requests, f"profile {name}" if named else "total"
        )
    ]
    return gate.reserve_of(source, reserve, Resources.peak(steady.values())), findings


def _scenarios(every: list[Loads], *, limits: bool = False) -> dict[str, Amounts]:
    totals = [loads.limits if limits else loads.requests for loads in every]
    peaks = {name: Resources.peak(total[name] for total in totals) for name in WITH_TOTALS}
    pods = {
        name: max(loads.requests[name].amount("pods") for loads in every) for name in WITH_TOTALS
    }
    return {
        name: Resources(peak, pods=pods[name]).amounts()
        if all(loads.is_known(name) for loads in every)
        else unknown_amounts("pods", *peak)
        for name, peak in peaks.items()
    }


def _unlimited(every: Iterable[Loads]) -> tuple[str, ...]:
    shapes = {workload.pod for loads in every for workload in loads.release.workloads}
    return tuple(n for n in ("cpu", "memory") if not all(has_limit(shape, n) for shape in shapes))


def _profile(loads: Loads) -> ProfileFootprint:
    charts: dict[str, Load] = defaultdict(list)
    for group in loads.steady:
        if chart := _chart(group.workload):
            charts[chart].append(group)
    return ProfileFootprint(
        _scenarios([loads]),
        _scenarios([loads], limits=True),
        {name: total_requests(charts[name]).amounts("pods") for name in sorted(charts)},
        tuple(_workload(w, pods_at_rest(w, loads.nodes)) for w in loads.release.workloads),
        _storage(loads),
    )


def _chart(workload: Workload) -> str | None:
    """As in "shop/cache", from the template "shop/charts/cache/templates/deployment.yaml"."""
    template = workload.origin.template if workload.origin else ""
    chart, found, _ = template.partition("/templates/")
    return chart.replace("/charts/", "/") if found else None


def _workload(workload: Workload, pods: int) -> WorkloadFootprint:
    return WorkloadFootprint(
        *workload.key,
        replicas=pods,
        pod=workload.pod.requests.amounts(),
        pod_limits=workload.pod.resources.limits.amounts(),
        total=total_requests(as_running([Replicas(workload, pods)])).amounts("pods"),
        role="hook" if workload.hook else "job" if workload.batch else "resident",
        derived=bool(workload.derived),
        autoscaled=workload.autoscaler is not None,
        max_replicas=workload.autoscaler.maximum if workload.autoscaler else None,
        chart=_chart(workload),
    )


def _findings(loads: Loads) -> Iterator[Finding]:
    release, workloads = loads.release, loads.release.workloads
    yield from (unknown.finding for unknown in release.unknowns)
    yield from release.findings
    yield from refusal_findings(workloads)
    yield from request_findings(workloads)
    yield from volume_findings(workloads, release.policies.storage)
    scaled = {workload.autoscaler.key for workload in workloads if workload.autoscaler}
    for autoscaler in release.autoscalers:
        if autoscaler.key not in scaled:
            yield AutoscalerWithoutTarget(str(autoscaler.key), str(autoscaler.target)).finding()
    for workload in loads.unbounded:
        yield NoCeiling(str(workload)).finding()
    for workload in filter(_only_installs, workloads):
        yield InstallHook(str(workload)).finding()
    yield from loads.findings


def _only_installs(workload: Workload) -> bool:
    hook, requests = workload.hook, workload.pod.requests
    once = hook and hook.runs_at("install") and not hook.runs_at("upgrade")
    return bool(once and (requests.cpu or requests.memory))


def _explanations(profiles: Mapping[str, Loads], named: bool) -> tuple[Derivation, ...]:
    totals: list[Derivation] = []
    pods: dict[object, Derivation] = {}
    for name, loads in profiles.items():
        totals += explain_totals(loads, f"{name}: " if named else "")
        for workload in loads.release.workloads:
            pods.setdefault((workload.key, workload.pod.sizing), explain_pod(workload))
    return (*totals, *pods.values())
