"""A footprint by namespace, owner or label, with each namespace's quotas."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from kuberoom.analysis.footprint.loads import Loads, loads_of
from kuberoom.kube.rules.quota import covers, pods_usage, term_resource
from kuberoom.model.cluster import Release
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Quota
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts, Resources
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import Load, total_limits, total_requests
from kuberoom.scenarios.settings import JobSettings

# What is proposed for a namespace that has no quota.
_USUAL_TERMS = ("requests.cpu", "requests.memory", "pods")


class QuotaTerm(Record, frozen=True):
    """One entry of a quota. With no `quota`, the namespace has none in view.

    `needed` lets every workload upgrade at its autoscaler's ceiling while jobs run. It is None
    where an autoscaler has no ceiling.
    """

    quota: str | None
    term: str
    hard: int | None
    used: int | None
    needed: int | None

    @property
    def is_short(self) -> bool:
        return self.hard is not None and (self.needed or 0) > self.hard


class GroupFootprint(Record, frozen=True):
    """At rest. `limits` sums those that are stated."""

    workloads: int
    requested: Amounts
    limits: Amounts
    quota: tuple[QuotaTerm, ...] = ()


def footprint_groups(loads: Loads, name_of: Callable[[Workload], str]) -> dict[str, GroupFootprint]:
    """The largest first."""
    counts = Counter(map(name_of, loads.release.workloads))
    steady: dict[str, Load] = {name: [] for name in counts}
    for part in loads.steady:
        steady[name_of(part.workload)].append(part)
    requests = {name: total_requests(load) for name, load in steady.items()}
    return {
        name: GroupFootprint(
            counts[name], requests[name].amounts("pods"), total_limits(steady[name]).amounts()
        )
        for name in sorted(counts, key=lambda n: (-requests[n].cpu, -requests[n].memory, n))
    }


def with_quotas(
    groups: dict[str, GroupFootprint], loads: Loads, pods: Sequence[Pod] | None, jobs: JobSettings
) -> dict[str, GroupFootprint]:
    """`groups` are namespaces. The cluster's `pods` give the use of a quota that has no status."""
    workloads: dict[str, list[Workload]] = defaultdict(list)
    for workload in loads.release.workloads:
        workloads[workload.key.namespace].append(workload)
    quotas: dict[str, list[Quota]] = defaultdict(list)
    for quota in loads.release.policies.quotas:
        quotas[quota.namespace].append(quota)
    members: dict[str, list[Pod]] = defaultdict(list)
    for pod in pods or ():
        members[pod.namespace].append(pod)

    def terms(namespace: str, quota: Quota | None) -> list[QuotaTerm]:
        covered = [w for w in workloads[namespace] if quota is None or covers(quota, w.pod)]
        peak = loads_of(Release(tuple(map(_at_ceiling, covered))), loads.nodes, jobs)
        if quota is None:
            return [QuotaTerm(None, t, None, None, _needed(peak, t)) for t in _USUAL_TERMS]
        counted = {} if pods is None else pods_usage(quota, members[namespace]).amounts(*quota.hard)
        used = {**counted, **(quota.used or {})}
        return [
            QuotaTerm(quota.name, term, hard, used.get(term), _needed(peak, term))
            for term, hard in quota.hard.items()
            if _is_of_pods(term)
        ]

    def of_namespace(name: str) -> tuple[QuotaTerm, ...]:
        stated = [term for quota in quotas[name] for term in terms(name, quota)]
        return tuple(stated or terms(name, None))

    return {name: replace(group, quota=of_namespace(name)) for name, group in groups.items()}


def _is_of_pods(term: str) -> bool:
    name = term_resource(term)
    return name == "pods" or (name != "storage" and term.startswith(("requests.", "limits.")))


def _at_ceiling(workload: Workload) -> Workload:
    most = workload.autoscaler.maximum if workload.autoscaler else None
    return replace(workload, replicas=max(workload.replicas, most)) if most else workload


def _needed(peak: Loads, term: str) -> int | None:
    totals = peak.limits if term.startswith("limits.") else peak.requests
    most: Resources = totals["rollout"] + totals["jobs"] - totals["steady"]
    return None if peak.unbounded else most.amount(term_resource(term))
