"""What a release requests, at rest and at its peaks, and whether that is acceptable."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from kuberoom.analysis.footprint import gate
from kuberoom.analysis.footprint.baseline import Baseline, baseline_of
from kuberoom.analysis.footprint.explain import explain_pod, explain_totals
from kuberoom.analysis.footprint.loads import Loads, as_running
from kuberoom.analysis.footprint.needs import has_limit, quotas, smallest_node
from kuberoom.analysis.footprint.report import FootprintReport, ProfileFootprint, WorkloadFootprint
from kuberoom.findings.footprint import AutoscalerWithoutTarget, AutoscaleUnbounded, InstallHook
from kuberoom.kube.build.findings import refusal_findings, request_findings, volume_findings
from kuberoom.model.report import Derivation, Finding, by_severity
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import Load, Replicas, pods_at_rest, total_requests


def footprint_report(
    profiles: Mapping[str, Loads],
    standards: gate.Standards,
    *,
    named: bool,
    installed: bool,
    explain: bool,
) -> FootprintReport:
    """The profiles are `named` by the user, or else there is one. It may be `installed` already."""
    every = list(profiles.values())
    complete = not any(loads.release.unknowns for loads in every)
    baseline, gating = gate.judge_baseline(profiles, standards, complete)
    against, comparing, comparable = gate.judge_against(profiles, standards)
    reserve, reserving = gate.judge_reserve(profiles, standards, named)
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
        baseline_updated=standards.update and complete,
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
        yield AutoscaleUnbounded(str(workload)).finding()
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
