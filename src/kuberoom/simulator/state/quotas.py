"""What admission refuses before the scheduler is asked: invalid pods, and pods over a quota."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kuberoom.findings.placement import Obstacle, PodRefused, QuotaExceeded, UnstatedForQuota
from kuberoom.kube.rules.object_quota import REPLICA_SETS, applied_usage, objects_usage
from kuberoom.kube.rules.quota import (
    charge,
    held_by_terminating,
    pods_usage,
    term_resource,
    unstated_terms,
)
from kuberoom.model.cluster import Snapshot
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Policies, Quota
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.shortfall import shortfall
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup


class QuotaUsage:
    """What each ResourceQuota has left, once SOURCE's objects other than pods are applied.

    Terminating pods will give their share back, so it counts as left, and is kept in `held`.
    `unsure` are the quotas that SOURCE exceeds if objects that the input does not list are new.
    """

    def __init__(self, policies: Policies, snapshot: Snapshot, is_upgrade: bool) -> None:
        # Unseen defaults may supply what a quota wants stated.
        self._defaults_known = "limitranges" not in snapshot.coverage.refused
        self._quotas: dict[str, list[Quota]] = defaultdict(list)
        members = defaultdict(list)
        for pod in snapshot.pods if policies.quotas else ():
            members[pod.namespace].append(pod)
        self._left: dict[Quota, Resources] = {}
        self._applied: dict[Quota, Resources] = {}
        self.held: dict[Quota, Resources] = {}
        self.unsure: list[Quota] = []
        for quota in policies.quotas:
            self._quotas[quota.namespace].append(quota)
            pods = members[quota.namespace]
            counted = pods_usage(quota, pods) + objects_usage(quota, policies)
            used = Resources({**counted, **(quota.used or {})}).only(*quota.hard)
            least, most = applied_usage(quota, policies, snapshot.coverage, used, is_upgrade)
            self.held[quota] = held_by_terminating(quota, pods, used)
            self._left[quota] = quota.hard - used + self.held[quota] - least
            if least:
                self._applied[quota] = least
            if any(0 < n > self._left[quota][t] for t, n in (most - least).items()):
                self.unsure.append(quota)
        self._is_shared = False

    def fork(self) -> QuotaUsage:
        """It copies the figures only if it changes them, since most forks never do."""
        twin = copy.copy(self)
        twin._is_shared = True
        return twin

    def _charges(self, pod_class: PodClass | Pod) -> Iterator[tuple[Quota, Resources]]:
        if isinstance(pod_class, PodClass) and pod_class.terminating:
            return
        for quota in self._quotas.get(pod_class.namespace, ()):
            charged = charge(quota, pod_class.shape, pod_class.requests)
            if isinstance(pod_class, PodClass) and pod_class.new_claims and not quota.scopes:
                charged += pod_class.new_claims.only(*quota.hard)
            yield quota, charged.positive()

    def add(self, pod_class: PodClass | Pod, pods: int) -> None:
        """Charge for so many pods, or with a negative count give their share back."""
        if pod_class.namespace not in self._quotas:
            return
        if self._is_shared:
            self._left, self._is_shared = dict(self._left), False
        for quota, charged in self._charges(pod_class):
            self._left[quota] -= charged * pods

    def admits(self, pod_class: PodClass, pods: int) -> int:
        """How many of these pods can be created."""
        for quota, charged in self._charges(pod_class):
            pods = min([pods, *(self._left[quota][term] // each for term, each in charged.items())])
        return max(0, pods)

    def obstacles(self, groups: Iterable[PodGroup]) -> list[Obstacle]:
        """Why these pods cannot all be created."""
        found: dict[str, Obstacle] = {}
        needed: dict[Quota, Resources] = defaultdict(Resources, self._applied)
        for group in groups:
            if not group.pods:
                continue
            if group.allowed is None:
                found |= {o.workload: o for o in self._refusals(group.pod_class)}
            for quota, charged in self._charges(group.pod_class):
                needed[quota] += charged * group.pods
        return [*found.values(), *self._exceeded(needed)]

    def over_while_terminating(self, groups: Sequence[PodGroup]) -> list[QuotaExceeded]:
        """What these pods exceed for as long as the pods that are terminating now still count."""
        needed: dict[Quota, Resources] = defaultdict(Resources)
        for group in groups:
            for quota, charged in self._charges(group.pod_class):
                needed[quota] += charged.only(*self.held[quota]) * group.pods
        return [
            _exceeded(quota, term, amount, left)
            for quota, charged in needed.items()
            for term, amount in charged.positive().items()
            if amount > (left := self._left[quota][term] - self.held[quota][term])
        ]

    def without_replica_sets(self, deployments: Iterable[Workload]) -> list[QuotaExceeded]:
        """An upgrade makes a ReplicaSet for each Deployment, and deletes none before it is done."""
        counts = Counter(workload.key.namespace for workload in deployments)
        return [
            _exceeded(quota, REPLICA_SETS, count, left)
            for namespace, count in counts.items()
            for quota in self._quotas.get(namespace, ())
            if (left := self._left[quota].get(REPLICA_SETS, count)) < count
        ]

    def _exceeded(self, needed: Mapping[Quota, Resources]) -> Iterator[QuotaExceeded]:
        for quota, charged in needed.items():
            room = self._left[quota] + self._applied.get(quota, NOTHING)
            for term, amount in charged.items():
                if amount > room[term]:
                    yield _exceeded(quota, term, amount, room[term])

    def _refusals(self, pod_class: PodClass) -> Iterator[PodRefused]:
        unstated = []
        for quota in self._quotas.get(pod_class.namespace, ()) if self._defaults_known else ():
            if pairs := list(unstated_terms(quota, pod_class.shape)):
                containers, terms = (tuple(dict.fromkeys(s)) for s in zip(*pairs, strict=True))
                unstated.append(UnstatedForQuota(str(quota), terms, containers))
        if unstated or pod_class.shape.refusals:
            yield PodRefused(str(pod_class), pod_class.shape.refusals, tuple(unstated))


def _exceeded(quota: Quota, term: str, needed: int, left: int) -> QuotaExceeded:
    short = shortfall(term_resource(term), needed, left, str(quota))
    return QuotaExceeded(str(quota), term, quota.hard[term], short)
