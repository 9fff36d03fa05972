"""What admission refuses before the scheduler is asked: invalid pods, and pods over a quota."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from kuberoom.findings.placement import Obstacle, PodRefused, QuotaExceeded, UnstatedForQuota
from kuberoom.kube.rules.quota import charge, term_resource, unstated_terms, usage
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Quota
from kuberoom.model.resources import Resources
from kuberoom.model.shortfall import shortfall
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup


class QuotaUsage:
    """What each ResourceQuota has left. Unseen defaults may supply what it wants stated."""

    def __init__(self, quotas: Sequence[Quota], pods: Iterable[Pod], defaults_known: bool) -> None:
        self._defaults_known = defaults_known
        self._quotas: dict[str, list[Quota]] = defaultdict(list)
        for quota in quotas:
            self._quotas[quota.namespace].append(quota)
        members = defaultdict(list)
        for pod in pods if quotas else ():
            members[pod.namespace].append(pod)
        self._left = {q: q.hard - usage(q, members[q.namespace]).only(*q.hard) for q in quotas}
        self._is_shared = False

    def fork(self) -> QuotaUsage:
        """It copies the figures only if it changes them, since most forks never do."""
        twin = copy.copy(self)
        twin._is_shared = True
        return twin

    def _charges(self, pod_class: PodClass | Pod) -> Iterator[tuple[Quota, Resources]]:
        for quota in self._quotas.get(pod_class.namespace, ()):
            yield quota, charge(quota, pod_class.shape, pod_class.requests).positive()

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
        needed: dict[Quota, Resources] = defaultdict(Resources)
        for group in groups:
            if not group.pods:
                continue
            if group.allowed is None:
                found |= {o.workload: o for o in self._refusals(group.pod_class)}
            for quota, charged in self._charges(group.pod_class):
                needed[quota] += charged * group.pods
        exceeded = (
            _exceeded(quota, term, amount, self._left[quota][term])
            for quota, charged in needed.items()
            for term, amount in charged.items()
            if amount > self._left[quota][term]
        )
        return [*found.values(), *exceeded]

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
