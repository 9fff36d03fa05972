"""What a cluster's workloads request at rest and in each event, charged to node pools."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.budget.pools import Pools
from kuberoom.analysis.budget.settings import AUTOSCALER, CRONJOBS, RESOURCES, STEADY, SURGE
from kuberoom.kube.rules.utilization import use_above_requests
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.overlap import job_overlap
from kuberoom.scenarios.peaks import Load, autoscale_load, rollout_stages
from kuberoom.scenarios.settings import JobSettings

_RELEASE_ANNOTATION = "meta.helm.sh/release-name"
_RELEASE_LABEL = "app.kubernetes.io/instance"
_ZERO = Resources(cpu=0, memory=0)


class Charge(NamedTuple):
    """Some pods of one workload in one pool. `each` is what one of them counts for."""

    workload: Workload
    pool: str
    pods: int
    each: Resources


def charged(charges: Iterable[Charge], pool: str | None = None) -> Resources:
    cpu = memory = 0
    for charge in charges:
        if pool is None or charge.pool == pool:
            cpu += charge.each.cpu * charge.pods
            memory += charge.each.memory * charge.pods
    return Resources(cpu=cpu, memory=memory)


class Moment(NamedTuple):
    """What runs together at one point of an event. `release` names the one being upgraded."""

    charges: list[Charge]
    release: str = ""

    @property
    def pods(self) -> Counter[WorkloadKey]:
        pods: Counter[WorkloadKey] = Counter()
        for charge in self.charges:
            pods[charge.workload.key] += charge.pods
        return pods


class Demand:
    """The derived lines of requests. The pods of `resized` workloads all take the new size."""

    def __init__(
        self,
        workloads: Sequence[Workload],
        pools: Pools,
        jobs: JobSettings,
        resized: Collection[WorkloadKey] = (),
    ) -> None:
        self.workloads, self.pools, self._resized = workloads, pools, resized
        self.overlap = job_overlap(workloads, jobs)

    @cached_property
    def moments(self) -> dict[str, list[Moment]]:
        return {
            STEADY: [Moment([c for w in self.workloads if w.resident for c in self._at_rest(w)])],
            SURGE: list(self._surges()),
            AUTOSCALER: [self.scale_out(autoscale_load(self.workloads))],
            CRONJOBS: [self.moment(load) for load in self.overlap.moments],
        }

    @cached_property
    def _totals(self) -> dict[tuple[str, str | None], list[tuple[Resources, Moment]]]:
        """By line and pool, each moment that charges the pool anything, with how much."""
        totals = defaultdict(list)
        for line, moments in self.moments.items():
            for moment in moments:
                by_pool: dict[str | None, list[Charge]] = defaultdict(list, {None: moment.charges})
                for charge in moment.charges:
                    by_pool[charge.pool].append(charge)
                for pool, charges in by_pool.items():
                    totals[line, pool].append((charged(charges), moment))
        return totals

    def amounts(self, line: str, pool: str | None = None) -> Resources:
        """Each resource at its own worst moment."""
        peak = Resources.peak([_ZERO, *(total for total, _ in self._totals[line, pool])])
        nodes = self.pools.nodes if pool is None else self.pools.members[pool]
        other_requests = (node.other_requests.only(*RESOURCES) for node in nodes if line == STEADY)
        return Resources.total([peak, *other_requests])

    def worst(self, line: str, pool: str | None = None) -> list[Moment]:
        """The moment that sets CPU, and the one that sets memory if that is another."""
        totals = self._totals[line, pool]
        found: list[Moment] = []
        for first, second in (RESOURCES, RESOURCES[::-1]) if totals else ():
            total, moment = max(totals, key=lambda pair: (pair[0][first], pair[0][second]))
            if total[first] and not any(moment is other for other in found):
                found.append(moment)
        return found

    def moment(self, load: Load, release: str = "") -> Moment:
        charges = [
            Charge(workload, pool, part, workload.pod.requests)
            for workload, pods in load
            for pool, part in self.pools.share_out(workload, pods).items()
        ]
        return Moment(charges, release)

    def scale_out(self, load: Load) -> Moment:
        """An added pod counts at its requests, or at its use when it is added if that is more."""
        return Moment(
            [
                charge._replace(each=charge.each + excess)
                if (excess := use_above_requests(charge.workload))
                else charge
                for charge in self.moment(load).charges
            ]
        )

    def above_requests(self, pool: str | None) -> Resources:
        """The part of the autoscaler line that the scheduler does not see."""
        (moment,) = self.moments[AUTOSCALER]
        requested = (c._replace(each=c.workload.pod.requests) for c in moment.charges)
        return charged(moment.charges, pool) - charged(requested, pool)

    def _at_rest(self, workload: Workload) -> Iterator[Charge]:
        """Pods that run count as the scheduler counts them, and missing ones as the template."""
        template, of_node = workload.pod.requests, self.pools.of_node
        resized, daemon = workload.key in self._resized, workload.behaviour == "daemonset"
        bound = [pod for pod in workload.pods if pod.node and not pod.deleted]
        staying = bound if daemon else bound[: workload.replicas]
        counts = Counter(
            (of_node[pod.node], template if resized else pod.requests)
            for pod in staying
            if pod.node in of_node
        )
        if workload.from_pods:
            waiting = Counter(p.requests for p in workload.pods if not (p.node or p.deleted))
            for each, pods in waiting.items():
                for pool, part in self.pools.share_out(workload, pods).items():
                    counts[pool, template if resized else each] += part
        elif daemon:
            counts.update((pool, template) for pool in self._uncovered(workload))
        elif missing := workload.replicas - len(staying):
            for pool, part in self.pools.share_out(workload, missing).items():
                counts[pool, template] += part
        yield from (Charge(workload, pool, pods, each) for (pool, each), pods in counts.items())

    def _uncovered(self, daemon: Workload) -> Iterator[str]:
        """The pool of each node that is still due a pod of the DaemonSet."""
        covered = {pod.node for pod in daemon.pods if not pod.deleted}
        allowed = self.pools.allowed(daemon.pod.constraints).tolist()
        for node in compress(self.pools.nodes, allowed) if daemon.replicas else ():
            if node.name not in covered:
                yield self.pools.of_node[node.name]

    def _surges(self) -> Iterator[Moment]:
        releases: dict[str, list[Workload]] = defaultdict(list)
        for workload in self.workloads:
            # A hook that has finished runs again at the next upgrade.
            again = workload.hook and not workload.replicas
            releases[_release(workload)].append(
                replace(workload, replicas=1) if again else workload
            )
        for name, members in releases.items():
            for stage in filter(None, rollout_stages(members, self.pools.nodes)):
                yield self.moment(stage, name)


def _release(workload: Workload) -> str:
    """Workloads that Helm or a label ties together upgrade together, and any other alone."""
    names = (
        workload.annotations.get(_RELEASE_ANNOTATION),
        workload.labels.get(_RELEASE_LABEL),
        workload.pod_labels.get(_RELEASE_LABEL),
    )
    name = next(filter(None, names), None)
    return f"release {workload.key.namespace}/{name}" if name else str(workload)
