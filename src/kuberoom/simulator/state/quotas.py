"""What admission refuses before the scheduler is asked: invalid pods, and pods over a quota."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from kuberoom.kube.rules.quota import charge, term_resource, unstated_terms, usage
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Quota
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.quantity import format_amount, format_quantity
from kuberoom.simulator.scheduler.rejection import Obstacle, shortfall
from kuberoom.simulator.state.cluster import PodGroup
from kuberoom.simulator.state.pod_classes import PodClass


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

    def copy(self) -> QuotaUsage:
        twin = copy.copy(self)
        twin._left = dict(self._left)
        return twin

    def _charges(self, pod_class: PodClass | Pod) -> Iterator[tuple[Quota, Resources]]:
        for quota in self._quotas.get(pod_class.namespace, ()):
            yield quota, charge(quota, pod_class.shape, pod_class.requests).positive()

    def add(self, pod_class: PodClass | Pod, pods: int) -> None:
        """Charge for so many pods, or with a negative count give their share back."""
        for quota, cost in self._charges(pod_class):
            self._left[quota] -= cost * pods

    def admits(self, pod_class: PodClass, pods: int) -> int:
        """How many of these pods can be created."""
        for quota, cost in self._charges(pod_class):
            pods = min([pods, *(self._left[quota][term] // each for term, each in cost.items())])
        return max(0, pods)

    def obstacles(self, groups: Iterable[PodGroup]) -> list[Obstacle]:
        """Why these pods cannot all be created."""
        found: dict[tuple[str, str], Obstacle] = {}
        needed: dict[Quota, Resources] = defaultdict(Resources)
        for group in groups:
            if not group.pods:
                continue
            if group.allowed is None:
                found |= {(o.code, o.subject): o for o in self._refusals(group.pod_class)}
            for quota, cost in self._charges(group.pod_class):
                needed[quota] += cost * group.pods
        exceeded = (
            _exceeded(quota, term, amount, self._left[quota][term])
            for quota, cost in needed.items()
            for term, amount in cost.items()
            if amount > self._left[quota][term]
        )
        return [*found.values(), *exceeded]

    def _refusals(self, pod_class: PodClass) -> Iterator[Obstacle]:
        reasons = list(pod_class.shape.refusals)
        for quota in self._quotas.get(pod_class.namespace, ()) if self._defaults_known else ():
            if unstated := list(unstated_terms(quota, pod_class.shape)):
                containers, terms = (dict.fromkeys(side) for side in zip(*unstated, strict=True))
                reasons.append(f"{quota} needs {some(terms, 4)} stated for {some(containers)}")
        if reasons:
            message = f"The API server refuses its pods: {'; '.join(reasons)}."
            remedy = "Correct the manifest, or the policy that it conflicts with."
            yield Obstacle("pod-refused", str(pod_class), message, remedy)


def _exceeded(quota: Quota, term: str, needed: int, left: int) -> Obstacle:
    resource, hard = term_resource(term), quota.hard[term]
    short = shortfall(resource, needed, left, str(quota))
    wanted, free, lacking, whole = (
        format_amount(resource, amount) for amount in (needed, max(0, left), short.short, hard)
    )
    wanted = plural(needed, "pod slot") if term == "pods" else f"{wanted} of {term}"
    return Obstacle(
        "quota-exceeded",
        str(quota),
        f"The pods need {wanted}, and the quota has {free} of {whole} left: {lacking} short.",
        f"Raise {term} to {format_quantity(resource, hard + short.short)}, or ask for less.",
        (short,),
    )
