"""The search for autoscaler ceilings that fit, lowering only those that help."""

from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from kuberoom.model.cluster import Snapshot
from kuberoom.model.constraints import Constraints
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.outcome import Outcome
from kuberoom.simulator.state.nodes import NodeTable

Ceilings = dict[WorkloadKey, int]
Trial = Callable[[Ceilings], Collection[WorkloadKey] | None]
"""None if these ceilings fit, or else the workloads that compete for what runs out, if known."""


class CeilingSearch:
    """`attempts` bounds the trials for each set of workloads that compete with one another."""

    def __init__(self, workloads: Iterable[Workload], trial: Trial, attempts: int) -> None:
        self._trial, self._attempts, self._left = trial, attempts, attempts
        self._lowest: Ceilings = {}
        self._highest: Ceilings = {}
        for workload in workloads:
            if (scaler := workload.autoscaler) and scaler.maximum is not None:
                # A workload must still be able to add a pod.
                lowest = max(workload.replicas, scaler.minimum, 1) + 1
                if scaler.maximum > lowest:
                    self._lowest[workload.key], self._highest[workload.key] = lowest, scaler.maximum
        self._best: Ceilings = {}

    def lowered(self) -> Ceilings:
        """The ceilings to change, or nothing if even the lowest do not fit."""
        groups: list[list[WorkloadKey]] = []
        while self._lowest and (competing := self._trial(self._best)) is not None:
            others = [key for key in self._lowest if key not in self._best]
            if not others:
                return {}
            # The last try takes in all of them, so that there is an answer if one exists.
            named = [key for key in others if key in competing]
            groups.append(named if named and len(groups) < self._attempts else others)
            self._best |= {key: self._lowest[key] for key in groups[-1]}
        for group in groups:
            self._left = self._attempts
            self._share(group)
            for key in group if len(group) > 1 else ():
                self._take_back(key)
        return {key: most for key, most in self._best.items() if most < self._highest[key]}

    def _share(self, keys: Sequence[WorkloadKey]) -> None:
        """All keep the same share of their headroom, and the largest that fits."""
        low = {key: self._best[key] for key in keys}
        steps = max(self._highest[key] - low[key] for key in keys)
        fitting, failing = 0, steps + 1
        while failing - fitting > 1 and self._left > 0:
            step = (fitting + failing) // 2
            share = {k: low[k] + (self._highest[k] - low[k]) * step // steps for k in keys}
            fitting, failing = (step, failing) if self._raised(share) else (fitting, step)

    def _take_back(self, key: WorkloadKey) -> None:
        highest = self._highest[key]
        has_room = self._best[key] < highest and self._raised({key: self._best[key] + 1})
        if has_room and not self._raised({key: highest}):
            self._share([key])

    def _raised(self, ceilings: Ceilings) -> bool:
        """Keep these ceilings if they fit."""
        self._left -= 1
        fits = self._left >= 0 and self._trial(self._best | ceilings) is None
        if fits:
            self._best |= ceilings
        return fits


class Competition:
    """Which of `workloads` may run on the same nodes as those that an outcome left without one."""

    def __init__(self, snapshot: Snapshot, workloads: Sequence[Workload]) -> None:
        self._table, self._workloads = NodeTable(snapshot.nodes, (), snapshot.policies), workloads

    def in_outcome(self, outcome: Outcome) -> set[WorkloadKey] | None:
        if outcome.verdict == "pass":
            return None
        blocked = {workload.pod.constraints for workload in outcome.blocked}
        full = np.logical_or.reduce([self._nodes(one) for one in blocked], dtype=bool)
        wanted = {workload.pod.constraints for workload in self._workloads}
        shared = blocked | {one for one in wanted if (self._nodes(one) & full).any()}
        return {w.key for w in self._workloads if w.pod.constraints in shared}

    def _nodes(self, constraints: Constraints) -> NDArray[np.bool_]:
        return self._table.selected(constraints) & self._table.tolerated(constraints)
