"""A footprint reduced to what a later one is compared with."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from kuberoom.analysis.footprint.claims import separate_claims, storage_per_pod
from kuberoom.analysis.footprint.loads import Loads
from kuberoom.model.pod import Role, whole_amounts
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.settings import Bytes, Section
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.peaks import Load

NO_PROFILE = "default"


class Entry(Section, frozen=True):
    """One workload: its most `pods` in each scenario, one `pod`'s requests, and their parts.

    `storage` is what the claims of one pod ask for.
    """

    pods: dict[str, int]
    pod: Resources
    containers: dict[str, Resources] = {}
    sidecars: dict[str, Resources] = {}
    init_containers: dict[str, Resources] = {}
    pod_level: Resources = NOTHING
    overhead: Resources = NOTHING
    storage: Bytes = Bytes(0)
    refused: bool = False


class Baseline(Section, frozen=True):
    """`unbounded` workloads scale with no ceiling; `autoscale` holds a pod or more of each.

    `storage` has the ceilings on all claims, or is None where they are not recorded. `claims` are
    those that no pod's template makes.
    """

    ceilings: dict[str, Resources]
    unbounded: tuple[str, ...] = ()
    workloads: dict[str, Entry] = {}
    storage: dict[str, Bytes] | None = None
    claims: dict[str, Bytes] = {}

    @property
    def has_pods(self) -> bool:
        return any(ceiling.amount("pods") for ceiling in self.ceilings.values())


Baselines = Mapping[str, Baseline]


def baselines_of(profiles: Mapping[str, Loads]) -> Baselines:
    return {name: baseline_of(loads) for name, loads in profiles.items()}


def baseline_of(loads: Loads) -> Baseline:
    steady = _counts(loads.steady)
    added: dict[str, Counter[WorkloadKey]] = {scenario: Counter() for scenario in WITH_TOTALS}
    for scenario in WITH_TOTALS:
        for moment in loads.moments[scenario]:
            added[scenario] |= _counts(moment)
    baseline = Baseline(
        {name: loads.requests[name] + Resources(cpu=0, memory=0, pods=0) for name in WITH_TOTALS},
        tuple(sorted(map(str, loads.unbounded))),
        {
            str(w): _entry(w, {name: steady[w.key] + added[name][w.key] for name in WITH_TOTALS})
            for w in loads.release.workloads
        },
    )
    if loads.claims is None:
        return baseline
    claims = separate_claims(loads.claims, loads.release.workloads)
    entries, separate = baseline.workloads.values(), sum(claims.values())
    storage = {
        n: Bytes(separate + sum(e.pods[n] * e.storage for e in entries)) for n in WITH_TOTALS
    }
    return replace(baseline, storage=storage, claims={n: Bytes(size) for n, size in claims.items()})


def _counts(load: Load) -> Counter[WorkloadKey]:
    counts: Counter[WorkloadKey] = Counter()
    for workload, pods in load:
        counts[workload.key] += pods
    return counts


def _entry(workload: Workload, pods: dict[str, int]) -> Entry:
    sizing, requests = workload.pod.sizing, workload.pod.requests

    def of(role: Role) -> dict[str, Resources]:
        return {c.name: c.requests for c in sizing.containers if c.role == role}

    return Entry(
        pods,
        requests.only(*(name for name in requests if name != "pods")),
        of("app"),
        of("sidecar"),
        of("init"),
        whole_amounts(sizing.exact_pod_requests),
        whole_amounts(sizing.exact_overhead),
        Bytes(storage_per_pod(workload)),
        bool(workload.pod.refusals),
    )
