"""Deciding the cases that bounds cannot, as an integer program for HiGHS."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import Literal

import numpy as np

from kuberoom.simulator.proof.relaxation import Demand, node_caps
from kuberoom.simulator.scheduler.filters import PodAffinity, PodAntiAffinity, Rule, TopologySpread
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.nodes import Domains
from kuberoom.simulator.state.pod_classes import Mask, PodClass

MOST_VARIABLES = 20_000
# The search limit makes the answer repeatable; the time limit is only a backstop.
MOST_BRANCHES = 5_000
TIME_LIMIT_SECONDS = 20

Answer = Literal["exists", "none", "undecided"]
Terms = list[tuple[int, float]]


def solve(state: ClusterState, demands: Sequence[Demand]) -> Answer:
    if sum(int(np.count_nonzero(demand.eligible)) for demand in demands) > MOST_VARIABLES:
        return "undecided"
    return _Model(state, demands).solve()


class _Model:
    """One integer for each class and node: how many of its pods go there."""

    def __init__(self, state: ClusterState, demands: Sequence[Demand]) -> None:
        self._state = state
        self._upper: list[int] = []
        self._rows: list[tuple[float, Terms, float]] = []
        self._pods: dict[PodClass, dict[int, int]] = {}
        self._totals = {demand.group.pod_class: demand.group.pods for demand in demands}
        for demand in demands:
            caps, group = node_caps(state, demand).tolist(), demand.group
            columns = {node: self._variable(cap) for node, cap in enumerate(caps) if cap}
            self._pods[group.pod_class] = columns
            self._rows.append((group.pods, _weighted(columns.values()), group.pods))
        self._limit_resources()
        self._rules = {demand.group.pod_class: demand.rules for demand in demands}
        # The rules whose rows are there already, as those of a rule that is alike.
        self._covered: set[Rule] = set()
        for demand in demands:
            for rule in demand.rules:
                if rule in self._covered and not demand.is_last:
                    continue
                if isinstance(rule, PodAntiAffinity):
                    self._keep_apart(demand.group.pod_class, rule)
                elif isinstance(rule, PodAffinity):
                    self._keep_near(demand.group.pod_class, rule)
                elif isinstance(rule, TopologySpread):
                    self._limit_skew(demand.group.pod_class, rule, demand.is_last)

    def _variable(self, most: int) -> int:
        self._upper.append(most)
        return len(self._upper) - 1

    def _at_most(self, terms: Terms, bound: float) -> None:
        self._rows.append((-inf, terms, bound))

    def _by_domain(
        self, pod_classes: Iterable[PodClass], domains: Domains, counted: Mask | None = None
    ) -> dict[int, list[int]]:
        counted = domains.labelled if counted is None else counted
        columns = defaultdict(list)
        for pod_class in pod_classes:
            for node, column in self._pods.get(pod_class, {}).items():
                if counted[node]:
                    columns[int(domains.codes[node])].append(column)
        return columns

    def _any_of(self, columns: list[int], most: int) -> int:
        """A variable that is 1 if any of these is above zero."""
        flag = self._variable(1)
        reach = min(most, sum(self._upper[column] for column in columns))
        self._at_most([*_weighted(columns), (flag, -reach)], 0)
        return flag

    def _limit_resources(self) -> None:
        """Rows are scaled to the free amount. The solver's tolerance then errs towards a fit."""
        state = self._state
        for row, name in enumerate(state.table.resources):
            by_node: dict[int, Terms] = defaultdict(list)
            for pod_class, columns in self._pods.items():
                if wanted := pod_class.requests.amount(name):
                    for node, column in columns.items():
                        by_node[node].append((column, wanted))
            limits = [(terms, int(state.free[row, node])) for node, terms in by_node.items()]
            for shared_resource in state.shared:
                inside = [
                    t
                    for node, terms in by_node.items()
                    if shared_resource.members[node]
                    for t in terms
                ]
                limits += (
                    [(inside, max(0, state.shared_free(shared_resource)))]
                    if shared_resource.row == row
                    else []
                )
            for terms, free in limits:
                scale = max(free, 1)
                self._at_most(
                    [(column, size / scale) for column, size in terms], free / scale + 1e-9
                )

    def _keep_apart(self, pod_class: PodClass, rule: PodAntiAffinity) -> None:
        peers = [peer for peer in rule.others if peer is not pod_class and peer in self._pods]
        theirs = self._by_domain(peers, rule.domains)
        for domain, columns in self._by_domain([pod_class], rule.domains).items():
            if rule.includes_self:
                self._at_most(_weighted(columns), 1)
            if domain in theirs:
                here = self._any_of(columns, self._totals[pod_class])
                there = self._any_of(theirs[domain], sum(map(self._totals.__getitem__, peers)))
                self._at_most([(here, 1), (there, 1)], 1)

    def _bound_alike(
        self, pod_class: PodClass, rule: PodAffinity | TopologySpread
    ) -> list[PodClass]:
        """The class, and those that the rule counts and binds too, such as other ordinals."""
        twins = [
            (twin, other)
            for other in (rule.others if rule.includes_self else ())
            for twin in (self._rules.get(other, ()) if other is not pod_class else ())
            if _are_alike(rule, twin)
        ]
        self._covered.update(twin for twin, _ in twins)
        return [pod_class, *dict.fromkeys(other for _, other in twins)]

    def _keep_near(self, pod_class: PodClass, rule: PodAffinity) -> None:
        """Pods under one rule cannot all wait for each other: in each domain, one came first."""
        alike = self._bound_alike(pod_class, rule)
        total = sum(map(self._totals.__getitem__, alike))
        friends = [friend for friend in rule.others if friend not in alike]
        for domains, present in zip(rule.all_domains, rule.present, strict=True):
            theirs, firsts = self._by_domain(friends, domains), []
            for domain, columns in self._by_domain(alike, domains).items():
                if not present[domain]:
                    first = [self._variable(1)] if rule.may_be_first else []
                    support = _weighted([*theirs.get(domain, []), *first], -total)
                    self._at_most(_weighted(columns) + support, 0)
                    firsts += first
            self._at_most(_weighted(firsts), 1)

    def _limit_skew(self, pod_class: PodClass, rule: TopologySpread, is_last: bool) -> None:
        """The emptiest domain only fills up, so each pod's skew is at least its final one."""
        ceiling = int(rule.counts.max()) + sum(self._totals.get(peer, 0) for peer in rule.others)
        least = self._variable(0 if rule.too_few_domains else ceiling)
        peers = self._by_domain(rule.others, rule.domains, rule.counted)
        for domain in rule.competing.tolist():
            added = _weighted(peers.get(domain, []), -1)
            self._at_most([(least, 1), *added], int(rule.counts[domain]))
        # Only the last pod is sure to see all peers. Those of a class alike may come before them.
        alike = [pod_class] if is_last else self._bound_alike(pod_class, rule)
        total = sum(map(self._totals.__getitem__, alike))
        for domain, columns in self._by_domain(alike, rule.domains).items():
            used, before = self._any_of(columns, total), int(rule.counts[domain])
            own = columns if rule.includes_self else []
            present = _weighted(peers.get(domain, []) if is_last else own)
            # The bound gives way by `ceiling` in a domain that the class does not use.
            terms = [*present, (used, before + ceiling), (least, -1)]
            self._at_most(terms, rule.max_skew + ceiling)

    def solve(self) -> Answer:
        import highspy

        solver = highspy.Highs()
        options = {
            "output_flag": False,
            "threads": 1,
            "mip_max_nodes": MOST_BRANCHES,
            "time_limit": float(TIME_LIMIT_SECONDS),
        }
        for name, value in options.items():
            solver.setOptionValue(name, value)
        count = len(self._upper)
        solver.addVars(count, np.zeros(count), np.array(self._upper, np.float64))
        solver.changeColsIntegrality(
            count, np.arange(count, dtype=np.int32), np.ones(count, np.uint8)
        )
        for lower, terms, upper in self._rows:
            columns = np.array([column for column, _ in terms], np.int32)
            weights = np.array([weight for _, weight in terms], np.float64)
            solver.addRow(lower, upper, len(terms), columns, weights)
        solver.run()
        status = solver.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible:
            return "none"
        return "exists" if status == highspy.HighsModelStatus.kOptimal else "undecided"


def _are_alike(rule: PodAffinity | TopologySpread, other: Rule) -> bool:
    if isinstance(rule, PodAffinity) and isinstance(other, PodAffinity):
        same_keys = list(map(id, rule.all_domains)) == list(map(id, other.all_domains))
        return same_keys and rule.others == other.others
    if isinstance(rule, TopologySpread) and isinstance(other, TopologySpread):
        return (
            rule.domains is other.domains
            and (rule.max_skew, rule.too_few_domains) == (other.max_skew, other.too_few_domains)
            and rule.others == other.others
            and np.array_equal(rule.counted, other.counted)
        )
    return False


def _weighted(columns: Iterable[int], weight: float = 1) -> Terms:
    return [(column, weight) for column in columns]
