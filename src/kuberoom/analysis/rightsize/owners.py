"""Which workload a pod belonged to, when the pod itself may be long gone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from kuberoom.model.workload import Workload, WorkloadKey

# Kubernetes generates suffixes without vowels, so that they never spell a word.
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]{5}"
_LONGEST_NAME, _LONGEST_PREFIX = 63, 58
_CRON_RUN = "[23][0-9]{7}"

# The shape of a name, the behaviours that make it, and the kind to assume for an unknown owner.
_SHAPES = tuple(
    (re.compile(f"(.+)-{suffix}"), behaviours, kind)
    for suffix, behaviours, kind in (
        (f"{_CRON_RUN}(?:-[0-9]+)?-[a-z0-9]{{5}}", {"cronjob"}, "CronJob"),
        (f"[456789bcdf]{{5,10}}-{_RANDOM}", {"deployment", "fixed"}, "Deployment"),
        ("[0-9]+", {"statefulset", "fixed"}, "StatefulSet"),
        (
            f"(?!{_CRON_RUN}-)(?![a-z]*[aeiou][a-z]*[0-9]?-)[a-z0-9]{{5,10}}-[a-z0-9]{{5}}",
            {"deployment"},
            "Deployment",
        ),
        (_RANDOM, {"daemonset", "job", "fixed"}, "DaemonSet"),
        ("[a-z0-9]{5}", {"daemonset", "job"}, ""),
        (f"[0-9]+-{_RANDOM}", {"job"}, ""),
    )
)
_CUT_TAILS = {"deployment": "[456789bcdf]{0,10}-?", "cronjob": "[0-9]{0,8}-?"}


class Owners:
    """The cluster's own pods decide, then recorded owners, then the shape of the pod's name."""

    def __init__(
        self, workloads: Iterable[Workload], parents: Mapping[WorkloadKey, WorkloadKey]
    ) -> None:
        self._parents = parents
        self._known: dict[WorkloadKey, WorkloadKey] = {}
        self._named: dict[str, dict[str, list[Workload]]] = defaultdict(dict)
        for workload in workloads:
            for key in filter(None, (workload.key, workload.alias)):
                self._known.setdefault(key, workload.key)
                self._named[key.namespace].setdefault(key.name, []).append(workload)
            for pod in workload.pods:
                self._known[WorkloadKey("Pod", pod.namespace, pod.name)] = workload.key

    def of(self, namespace: str, pod: str) -> WorkloadKey:
        chain = [WorkloadKey("Pod", namespace, pod)]
        while (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        for link in chain:
            if link in self._known:
                return self._known[link]
        # The record of a ReplicaSet's or a Job's own owner may be missing.
        if chain[-1].kind not in {"Pod", "ReplicaSet", "Job"}:
            return chain[-1]
        candidates = [*self._by_shape(namespace, pod), *self._by_cut_name(namespace, pod)]
        if chain[-1].kind == "Job":
            candidates = [(length, key) for length, key in candidates if key.kind == "CronJob"]
        longest = max((length for length, _ in candidates), default=0)
        best = {key for length, key in candidates if length == longest}
        if len(best) == 1:
            return best.pop()
        return chain[-1] if best or chain[-1].kind == "Job" else _guessed(namespace, pod)

    def _by_shape(self, namespace: str, pod: str) -> Iterator[tuple[int, WorkloadKey]]:
        for shape, behaviours, _ in _SHAPES:
            if match := shape.fullmatch(pod):
                for workload in self._named[namespace].get(match[1], ()):
                    if workload.behaviour in behaviours and workload.key.kind != "Pod":
                        yield len(match[1]), workload.key

    def _by_cut_name(self, namespace: str, pod: str) -> Iterator[tuple[int, WorkloadKey]]:
        """A generated name is cut before its suffix, which can remove the hash or the dash."""
        if len(pod) != _LONGEST_NAME:
            return
        prefix = pod[:_LONGEST_PREFIX]
        for name, workloads in self._named[namespace].items():
            for workload in workloads:
                tail = _CUT_TAILS.get(workload.behaviour, "")
                if name.startswith(prefix) or (
                    prefix.startswith(f"{name}-") and re.fullmatch(tail, prefix[len(name) + 1 :])
                ):
                    yield min(len(name), _LONGEST_PREFIX), workload.key


def _guessed(namespace: str, pod: str) -> WorkloadKey:
    for shape, _, kind in _SHAPES:
        if kind and (match := shape.fullmatch(pod)):
            return WorkloadKey(kind, namespace, match[1])
    return WorkloadKey("Pod", namespace, pod)
