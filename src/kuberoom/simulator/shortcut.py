"""Skipping the pods that cannot fail to find a node, so that trying each of many nodes is quick."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kuberoom.simulator.scheduler.filters import (
    PodAffinity,
    PodAntiAffinity,
    Rule,
    SharedMachine,
    TopologySpread,
    rules_for,
)
from kuberoom.simulator.scheduler.preemption import may_preempt
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import Mask, PodClass, PodGroup
from kuberoom.simulator.state.selection import Selection


class _Choices(NamedTuple):
    """How many nodes have room for a pod: in the `smallest` domain that it might need, and
    `always`, wherever other pods go. `counted` has the pods that each rule about domains counts.
    """

    smallest: int = 0
    always: int = 0
    counted: Sequence[Selection] = ()


class SurePods:
    """Tells which of the pods that leave some nodes of the steady state need not be placed.

    Each waiting pod takes up one node at most. So if every one of them has room on as many other
    nodes as there are such pods, all those whose rules look at one node only find one. So do pods
    under one spread rule, if each of its domains has that many: the emptiest is always open.

    Where other pods must still be placed, a pod is left out only if it can make no difference to
    them: their rules do not count it, and it cannot take the last room in one of their domains.
    """

    def __init__(self) -> None:
        self._choices = cache(_count_choices)

    def among(self, state: ClusterState, moving: Sequence[PodGroup], nodes: int) -> set[PodClass]:
        """These pods leave so many nodes of a state that no longer changes."""
        groups = [*moving, *state.pending]
        needed, choices = sum(group.pods for group in groups) + nodes, {}
        for group in groups:
            found = choices[group.pod_class] = self._choices(state, group.pod_class)
            if found.smallest < needed or group.each is not None:
                return set()
        if all(found.always >= needed for found in choices.values()):
            return set(choices)
        counted = {selection for found in choices.values() for selection in found.counted}
        simple = {pod_class for pod_class, found in choices.items() if not found.counted}
        return simple.difference(*(selection.among(simple) for selection in counted))


def _count_choices(state: ClusterState, pod_class: PodClass) -> _Choices:
    if pod_class.gets_tied:
        return _Choices()
    roomy = state.fits(pod_class) & state.eligible(pod_class) & state.table.admitting(pod_class)
    allowed, wider = roomy, []
    for rule in rules_for(state, pod_class):
        if isinstance(rule, PodAntiAffinity) and rule.domains.are_single_nodes:
            allowed = allowed & rule.allowed()
        elif isinstance(rule, TopologySpread) and rule.domains.are_single_nodes:
            # A node with none of the pods that it counts passes, whatever the others have.
            allowed = allowed & rule.labelled & (rule.counts == 0).take(rule.domains.codes)
        else:
            wider.append(rule)
    if not wider:
        nodes = int(np.count_nonzero(allowed))
        return _Choices(nodes, nodes)
    counted, spread = [rule.others for rule in wider], wider[0]
    if len(wider) == 1 and isinstance(spread, TopologySpread) and not spread.too_few_domains:
        least = int(spread.domains.totals(allowed)[spread.competing].min())
        return _Choices(least, least, counted)
    # A pod that finds every domain closed may preempt, and then its victims need room too.
    if may_preempt(state, pod_class):
        return _Choices()
    return _Choices(_in_smallest_domain(wider, roomy, allowed), 0, counted)


def _in_smallest_domain(rules: Sequence[Rule], roomy: Mask, allowed: Mask) -> int:
    """The fewest `allowed` nodes in any set of `roomy` ones that these rules cannot tell apart."""
    codes = np.zeros(len(roomy), np.int64)
    for rule in rules:
        if isinstance(rule, SharedMachine):
            return 0
        for domains in rule.all_domains if isinstance(rule, PodAffinity) else [rule.domains]:
            codes = codes * domains.size + domains.codes
    sets = np.unique(codes[roomy], return_inverse=True)[1]
    return int(np.bincount(sets, allowed[roomy], 1).min())
