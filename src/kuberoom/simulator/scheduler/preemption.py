"""Choosing a node, and the pods to take off it, for a pod that fits nowhere."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kuberoom.model.policies import DisruptionBudget
from kuberoom.simulator.order import Order
from kuberoom.simulator.scheduler.filters import Rule, SharedMachine, rules_for
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.disruption import disruptions_allowed
from kuberoom.simulator.state.pod_classes import Mask, PodClass

# The scheduler looks at this many candidates, or a tenth of the nodes if that is more.
_CANDIDATES = 100
# Sorts after any time in RFC 3339, as the start of a pod that the simulation made.
_NOW = "now"


class _Resident(NamedTuple):
    """One pod that could be a victim."""

    pod_class: PodClass
    started: str


class _Candidate(NamedTuple):
    """`victims` start with the most important; `violations` of them break a disruption budget."""

    node: int
    victims: list[_Resident]
    violations: int

    @property
    def harm(self) -> tuple[int, int, int, int]:
        priorities = [victim.pod_class.shape.priority for victim in self.victims]
        return self.violations, priorities[0], sum(p + 2**31 for p in priorities), len(priorities)


def may_preempt(state: ClusterState, pod_class: PodClass) -> bool:
    shape = pod_class.shape
    is_scheduled = not shape.constraints.node_name
    return shape.preempts and is_scheduled and shape.priority > state.index.lowest_priority


class Preemptor:
    """Makes room for the pods of one class, one at a time."""

    def __init__(self, state: ClusterState, pod_class: PodClass, order: Order) -> None:
        self._state, self._class, self._order = state, pod_class, order
        self._demand = state.table.demand(pod_class.requests)
        self._rows = np.flatnonzero(self._demand)
        large_enough = (state.table.allocatable >= self._demand[:, None]).all(axis=0)
        self._nodes = large_enough & state.reachable & state.table.admitting(pod_class)
        self._known: dict[int, _Candidate | None] = {}
        self._starts = cache(_starts)

    def make_room(self, among: Mask | None) -> int | None:
        """Evict the victims on the best node and return it, or None if no eviction helps."""
        state = self._state
        self._rules = list(rules_for(state, self._class))
        # The scheduler knows nothing of a shared machine, so it evicts nothing when one is full.
        if any(isinstance(rule, SharedMachine) and rule.room <= 0 for rule in self._rules):
            return None
        self._allowed = cache(lambda budget: disruptions_allowed(state, budget))
        eligible = state.eligible(self._class) if among is None else among
        candidates = list(self._candidates(np.flatnonzero(self._nodes & eligible).tolist()))
        if not candidates:
            return None
        self._order.random.shuffle(candidates)
        candidates.sort(key=lambda candidate: candidate.victims[0].started, reverse=True)
        best = min(candidates, key=lambda candidate: candidate.harm)
        for victim, pods in Counter(victim.pod_class for victim in best.victims).items():
            state.evict(Eviction(victim, best.node, pods, self._class))
        # Without rules or budgets, an eviction changes the answer for its own node only.
        del self._known[best.node]
        if self._rules or any(self._budgets(victim.pod_class) for victim in best.victims):
            self._known.clear()
        return best.node

    def _candidates(self, nodes: list[int]) -> Iterator[_Candidate]:
        start = self._order.random.randrange(len(nodes)) if nodes else 0
        wanted, harmless = max(_CANDIDATES, len(nodes) // 10), False
        for node in nodes[start:] + nodes[:start]:
            if node not in self._known:
                self._order.step()
                self._known[node] = self._victims_on(node)
            if candidate := self._known[node]:
                yield candidate
                wanted, harmless = wanted - 1, harmless or not candidate.violations
                if wanted <= 0 and harmless:
                    return

    def _victims_on(self, node: int) -> _Candidate | None:
        """Take away all pods of lower priority, then put back as many as leave room."""
        priority, table = self._class.shape.priority, self._state.table
        lower = {c: n for c, n in self._state.pods_on(node).items() if c.shape.priority < priority}
        if not lower:
            return None
        sizes = {one: table.demand(one.requests)[self._rows].tolist() for one in lower}
        spare = (self._state.free[:, node] - self._demand)[self._rows].tolist()
        gone = [0] * len(self._rules)

        def take_off(pod_class: PodClass, pods: int) -> None:
            for row, size in enumerate(sizes[pod_class]):
                spare[row] += size * pods
            for number, rule in enumerate(self._rules):
                gone[number] += pods * (pod_class in rule.others)

        for pod_class, pods in lower.items():
            take_off(pod_class, pods)
        if not _passes(node, spare, self._rules, gone):
            return None
        victims, violations = [], 0
        for resident, violates in self._in_order_of_reprieve(node, lower):
            take_off(resident.pod_class, -1)
            if not _passes(node, spare, self._rules, gone):
                take_off(resident.pod_class, 1)
                victims.append(resident)
                violations += violates
        return _Candidate(node, sorted(victims, key=_importance), violations) if victims else None

    def _in_order_of_reprieve(
        self, node: int, pods: dict[PodClass, int]
    ) -> list[tuple[_Resident, bool]]:
        """Most important first, but before all others those whose loss would break a budget."""
        name, residents = self._state.table.nodes[node].name, []
        for pod_class, count in pods.items():
            starts = self._starts(pod_class).get(name, [])[:count]
            residents += [_Resident(pod_class, s) for s in starts + [_NOW] * (count - len(starts))]
        self._order.random.shuffle(residents)
        spent, marked = Counter[DisruptionBudget](), []
        for resident in sorted(residents, key=_importance):
            violates = False
            for budget in self._budgets(resident.pod_class):
                spent[budget] += 1
                violates |= spent[budget] > self._allowed(budget)
            marked.append((resident, violates))
        return sorted(marked, key=lambda pair: not pair[1])

    def _budgets(self, pod_class: PodClass) -> list[DisruptionBudget]:
        """In preemption, unlike eviction, an empty selector matches no pod."""
        return [budget for budget in self._state.index.budgets_of(pod_class) if budget.selector]


def _starts(pod_class: PodClass) -> dict[str, list[str]]:
    """When the listed pods on each node started, the oldest first."""
    starts: dict[str, list[str]] = {}
    for pod in sorted(pod_class.pods, key=lambda pod: pod.started or _NOW):
        starts.setdefault(pod.node, []).append(pod.started or _NOW)
    return starts


def _importance(resident: _Resident) -> tuple[int, str]:
    return -resident.pod_class.shape.priority, resident.started


def _passes(node: int, spare: list[int], rules: Sequence[Rule], gone: list[int]) -> bool:
    return min(spare) >= 0 and all(
        rule.allows_without(node, pods) for rule, pods in zip(rules, gone, strict=True)
    )
