"""Nodes as arrays, with the filters that do not depend on other pods."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.selectors import holds, repelling_taint, tolerates
from kuberoom.model.cluster import Node
from kuberoom.model.constraints import Constraints, NodeTerm, Requirement, Selector, Taint
from kuberoom.model.policies import Policies
from kuberoom.model.resources import Resources
from kuberoom.quantity import in_order
from kuberoom.simulator.state.pod_classes import Mask, PodClass

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

STORAGE = "ephemeral-storage"
# Far above any real size, and low enough that a node's sum cannot overflow.
BOUNDLESS = 2**55
_NODE_NAME = "metadata.name"


class Domains(NamedTuple):
    """Each node's value of one label, as a code. Nodes without the label have the last code."""

    codes: Ints
    values: dict[str, int]
    labelled: Mask

    @property
    def size(self) -> int:
        return len(self.values) + 1

    @property
    def are_single_nodes(self) -> bool:
        return len(self.values) == np.count_nonzero(self.labelled)


class NodeTable:
    """Rows are resources, starting with CPU, memory and pods; columns are nodes."""

    def __init__(self, nodes: Sequence[Node], resources: Iterable[str], policies: Policies) -> None:
        self.nodes, self.policies = nodes, policies
        self.resources = in_order({"cpu", "memory", "pods", *resources})
        self.position = {node.name: index for index, node in enumerate(nodes)}
        self.everywhere: Mask = np.ones(len(nodes), np.bool_)
        self.allocatable: Ints = np.array(
            [[_supply(node, name) for node in nodes] for name in self.resources], np.int64
        )
        # CPU and memory, for scoring to take shares of.
        self.divisors: Floats = np.maximum(self.allocatable[:2], 1).astype(np.float64)
        self._largest = np.maximum(self.allocatable.max(axis=1, initial=0), 1)
        self._by_taints: dict[tuple[Taint, ...], list[int]] = {}
        for index, node in enumerate(nodes):
            self._by_taints.setdefault(node.taints, []).append(index)
        # Caches that last as long as this table. Callers must not change what they return.
        self.demand = cache(self._demand)
        self.share_of_largest = cache(self._share_of_largest)
        self.domains = cache(self._domains)
        self.selected = cache(self._selected)
        self.tolerated = cache(self._tolerated)
        self.soft_taints = cache(self._soft_taints)
        self.in_any = cache(self._in_any)
        self.pools = cache(self._pools)
        self._holding = cache(self._holds)

    def mask(self, positions: Iterable[int]) -> Mask:
        chosen = ~self.everywhere
        chosen[list(positions)] = True
        return chosen

    def eligible(self, pod_class: PodClass) -> Mask:
        constraints = pod_class.shape.constraints
        allowed = self.selected(constraints) & self.tolerated(constraints)
        return allowed & self.near_volumes(pod_class) if pod_class.claims else allowed

    def near_volumes(self, pod_class: PodClass) -> Mask:
        allowed = self.everywhere
        for name in pod_class.claims:
            if claim := self.policies.claims.get((pod_class.namespace, name)):
                allowed = allowed & self.in_any(self.policies.volumes.get(claim.volume))
        return allowed

    def admitting(self, pod_class: PodClass) -> Mask:
        """The nodes that spec.os and a daemon's RuntimeClass allow. It may be sent to others."""
        constraints = pod_class.shape.constraints
        allowed = self._in_all(constraints.runtime_selector)
        return (
            allowed & self.of_its_system(constraints) if constraints.operating_system else allowed
        )

    def of_its_system(self, constraints: Constraints) -> Mask:
        """A node without the label is taken to match."""
        others = {"linux": ("windows",), "windows": ("linux",)}.get(
            constraints.operating_system, ()
        )
        return self._holding(Requirement("kubernetes.io/os", "NotIn", others))

    def _demand(self, requests: Resources) -> Ints:
        amounts = [min(requests.amount(name), BOUNDLESS + 1) for name in self.resources]
        return np.array(amounts, np.int64)

    def _share_of_largest(self, requests: Resources) -> float:
        """A pod's size, as its greatest share of what the largest node has of a resource."""
        return float((self.demand(requests) / self._largest).max())

    def _domains(self, key: str) -> Domains:
        found = [n.name if key == _NODE_NAME else n.labels.get(key) for n in self.nodes]
        distinct = dict.fromkeys(value for value in found if value is not None)
        values = {value: code for code, value in enumerate(distinct)}
        codes = np.array([len(values) if v is None else values[v] for v in found], np.int64)
        return Domains(codes, values, codes < len(values))

    def _pools(self, label: str | None = None) -> dict[str, Mask]:
        """The nodes of each pool, by name. `label` names the pools, where no known label does."""
        members: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            members.setdefault(pool_name(node, label), []).append(index)
        return {name: self.mask(members[name]) for name in sorted(members)}

    @property
    def hosts(self) -> Domains:
        return self.domains(_NODE_NAME)

    def _holds(self, requirement: Requirement) -> Mask:
        domains = self.domains(requirement.key)
        by_code = np.zeros(domains.size, np.bool_)
        for value in requirement.values if requirement.operator == "In" else domains.values:
            if value in domains.values:
                by_code[domains.values[value]] = holds(requirement, {requirement.key: value})
        by_code[-1] = holds(requirement, {})
        return by_code[domains.codes]

    def _in_all(self, selector: Selector) -> Mask:
        allowed = self.everywhere
        for requirement in selector:
            allowed = allowed & self._holding(requirement)
        return allowed

    def _in_any(self, terms: tuple[NodeTerm, ...] | None) -> Mask:
        if terms is None:
            return self.everywhere
        allowed = ~self.everywhere
        for term in terms:
            if term.labels or term.fields:
                allowed |= self._in_all(term.labels + term.fields)
        return allowed

    def _selected(self, constraints: Constraints) -> Mask:
        name = constraints.node_name
        pinned = (Requirement(_NODE_NAME, "In", (name,)),) if name else ()
        selector = constraints.node_selector + pinned
        return self._in_all(selector) & self.in_any(constraints.node_affinity)

    def _tolerated(self, constraints: Constraints) -> Mask:
        allowed = self.everywhere.copy()
        for members in self._by_taints.values():
            if repelling_taint(constraints, self.nodes[members[0]]):
                allowed[members] = False
        return allowed

    def _soft_taints(self, constraints: Constraints) -> Floats | None:
        """How many PreferNoSchedule taints of each node the pod does not tolerate, if any."""
        counts = np.zeros(len(self.nodes))
        for taints, members in self._by_taints.items():
            soft = (taint for taint in taints if taint.effect == "PreferNoSchedule")
            if count := sum(not tolerates(constraints.tolerations, taint) for taint in soft):
                counts[members] = count
        return counts if counts.any() else None


def has_unknown_storage(node: Node) -> bool:
    """Every real node has some disk, so a declared node that names none has an unknown amount."""
    return node.hypothetical and STORAGE not in node.allocatable


def _supply(node: Node, resource: str) -> int:
    if resource == STORAGE and has_unknown_storage(node):
        return BOUNDLESS
    return min(node.allocatable.amount(resource), BOUNDLESS)
