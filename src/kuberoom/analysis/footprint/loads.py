"""The pods of a release in each scenario."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.kube.rules.references import named_workloads
from kuberoom.model.cluster import Node, Release
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.storage import Claim, ClaimKey
from kuberoom.model.workload import Workload
from kuberoom.scenarios.overlap import job_overlap
from kuberoom.scenarios.peaks import (
    Load,
    Replicas,
    autoscale_load,
    rollout_stages,
    steady_load,
    surge_load,
    total_limits,
    total_requests,
    without_ceiling,
)
from kuberoom.scenarios.settings import JobSettings

Total = Callable[[Load], Resources]


class Loads(Struct, frozen=True):
    """`moments` are what each scenario adds to `steady`, at each time when it may be fullest.

    `requests` and `limits` are each scenario's totals, every resource at its own worst moment.
    The `unbounded` workloads have an autoscaler with no ceiling. In the moments of `autoscale`
    they have at least one pod, so that a baseline notices when that pod grows.
    """

    release: Release
    nodes: Sequence[Node]
    steady: Load
    moments: dict[str, list[Load]]
    requests: dict[str, Resources]
    limits: dict[str, Resources]
    unbounded: list[Workload]
    findings: list[Finding]
    # The PersistentVolumeClaims that are objects of their own, or None if they are not in view.
    claims: Mapping[ClaimKey, Claim] | None = None

    def is_known(self, scenario: str) -> bool:
        return scenario != "autoscale" or not self.unbounded


class UpgradeLoad(NamedTuple):
    """What an upgrade adds at each of its stages, most of which start with the whole surge."""

    surge: Load
    stages: list[Load]

    @classmethod
    def of(cls, workloads: Sequence[Workload], nodes: Sequence[Node]) -> Self:
        return cls(surge_load(workloads, nodes), list(rollout_stages(workloads, nodes)))

    def peak(self, total: Total) -> Resources:
        """The surge is summed once, however many hooks overlap it."""
        size, surging = len(self.surge), total(self.surge)
        return Resources.peak(
            surging + total(stage[size:]) if stage[:size] == self.surge else total(stage)
            for stage in self.stages
        )


def loads_of(release: Release, nodes: Sequence[Node], jobs: JobSettings) -> Loads:
    workloads = release.workloads
    overlap, unbounded = job_overlap(workloads, jobs), without_ceiling(workloads)
    upgrade = UpgradeLoad.of(workloads, nodes)
    moments: dict[str, list[Load]] = {
        "steady": [[]],
        "rollout": upgrade.stages,
        "autoscale": [
            autoscale_load(workloads) + [Replicas(w, 1) for w in unbounded if not w.replicas]
        ],
        "jobs": [as_running(moment) for moment in overlap.moments],
    }
    steady = as_running(steady_load(workloads, nodes))

    def peaks(total: Total) -> dict[str, Resources]:
        added = {n: Resources.peak(map(total, m)) for n, m in moments.items() if n != "rollout"}
        added["rollout"] = upgrade.peak(total)
        base = total(steady)
        return {name: base + added[name] for name in WITH_TOTALS}

    requests, limits = peaks(total_requests), peaks(total_limits)
    return Loads(release, nodes, steady, moments, requests, limits, unbounded, overlap.findings)


def only_named(
    profiles: Mapping[str, Loads], names: Sequence[str], jobs: JobSettings
) -> dict[str, Loads]:
    """Each profile with only the workloads of these names, as in "deploy/api"."""
    keys = named_workloads(names, (w for one in profiles.values() for w in one.release.workloads))

    def narrowed(loads: Loads) -> Loads:
        kept = tuple(workload for workload in loads.release.workloads if workload.key in keys)
        return loads_of(replace(loads.release, workloads=kept), loads.nodes, jobs)

    return {name: narrowed(loads) for name, loads in profiles.items()}


def as_running(load: Load) -> Load:
    """Where a workload is known only by its pods, those pods, each at its own size."""
    return [part for group in load for part in _by_size(group)]


def _by_size(group: Replicas) -> Iterator[Replicas]:
    workload = group.workload
    pods = [pod for pod in workload.pods if not pod.deleted] if workload.from_pods else []
    if workload.from_pods and len(workload.pods) == group.pods:
        pods = list(workload.pods)
    if not pods or len(pods) != group.pods:
        yield group
        return
    for (shape, requests), count in Counter((pod.shape, pod.requests) for pod in pods).items():
        resized = replace(shape, resources=replace(shape.resources, requests=requests))
        yield Replicas(replace(workload, pod=resized), count)
