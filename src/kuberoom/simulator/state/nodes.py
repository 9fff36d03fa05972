"""Nodes as arrays, with the filters that do not depend on other pods."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kuberoom.findings import rejections
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.selectors import holds, repelling_taint, tolerates
from kuberoom.kube.rules.volumes import ZONE_LABELS
from kuberoom.model.cluster import Node
from kuberoom.model.constraints import Constraints, NodeTerm, Requirement, Selector, Taint
from kuberoom.model.policies import Policies
from kuberoom.model.resources import Resources
from kuberoom.model.storage import Binding, Volume, VolumeSupply
from kuberoom.quantity import ATTACHMENTS, in_order
from kuberoom.simulator.state.caching import cached_method
from kuberoom.simulator.state.pod_classes import Mask, PodClass

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
_T = TypeVar("_T")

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

    def totals(self, per_node: Ints | Mask) -> Ints:
        return np.bincount(self.codes, per_node, self.size).astype(np.int64)


class NodeTable:
    """Rows are resources, starting with CPU, memory and pods; columns are nodes."""

    def __init__(
        self,
        nodes: Sequence[Node],
        resources: Iterable[str],
        policies: Policies,
        volumes: VolumeSupply | None = None,
    ) -> None:
        self.nodes, self.policies, self.volumes = nodes, policies, volumes or VolumeSupply()
        self.resources = in_order({"cpu", "memory", "pods", *resources})
        self.position = {node.name: index for index, node in enumerate(nodes)}
        self.everywhere: Mask = np.ones(len(nodes), np.bool_)
        self._by_taints: dict[tuple[Taint, ...], list[int]] = {}
        for index, node in enumerate(nodes):
            self._by_taints.setdefault(node.taints, []).append(index)
        # Caches that last as long as this table. Callers must not change what they return.
        self.demand = cached_method(self._demand)
        self.share_of_largest = cached_method(self._share_of_largest)
        self.domains = cached_method(self._domains)
        self.domains_among = cached_method(self._domains_among, 64)
        self._alike: dict[Constraints, Constraints] = {}
        self.node_rules = cached_method(self._node_rules)
        self.selected = self._by_node_rules(self._selected)
        self.tolerated = self._by_node_rules(self._tolerated)
        self.soft_taints = self._by_node_rules(self._soft_taints)
        self.in_any = cached_method(self._in_any)
        self.pools = cached_method(self._pools)
        self.reach = cached_method(self._reach)
        self._holding = cached_method(self._holds)
        self.extended = cached_method(self._extended, 8)
        self.allocatable: Ints = np.array(list(map(self._row, self.resources)), np.int64)
        # CPU and memory, for scoring to take shares of.
        self.divisors: Floats = np.maximum(self.allocatable[:2], 1).astype(np.float64)
        self._largest = np.maximum(self.allocatable.max(axis=1, initial=0), 1)

    def _extended(self, nodes: tuple[Node, ...]) -> "NodeTable":
        return NodeTable([*self.nodes, *nodes], self.resources, self.policies, self.volumes)

    def _node_rules(self, constraints: Constraints) -> Constraints:
        """Without the rules about other pods, which leaves few distinct ones in a cluster."""
        rules = replace(constraints, affinity=(), anti_affinity=(), spread=(), preferred_pods=())
        return self._alike.setdefault(rules, rules)

    def _by_node_rules(self, find: Callable[[Constraints], _T]) -> Callable[[Constraints], _T]:
        cached, node_rules = cached_method(find), self.node_rules
        return lambda constraints: cached(node_rules(constraints))

    def mask(self, positions: Iterable[int]) -> Mask:
        chosen = ~self.everywhere
        chosen[list(positions)] = True
        return chosen

    def eligible(self, pod_class: PodClass) -> Mask:
        constraints = pod_class.shape.constraints
        allowed = self.selected(constraints) & self.tolerated(constraints)
        return allowed & self.near_volumes(pod_class) if pod_class.volumes else allowed

    def near_volumes(self, pod_class: PodClass) -> Mask:
        allowed = self.everywhere
        for binding in pod_class.volumes:
            allowed = allowed & self.reach(binding)
        return allowed

    def volume_filters(self, binding: Binding) -> Iterator[tuple[rejections.Reason, Mask]]:
        """The nodes that the claim's volume is within reach of, or can be made for."""
        name, class_name = binding.name, binding.storage_class
        if binding.problem:
            yield rejections.ClaimUnbindable(name, class_name, binding.problem), ~self.everywhere
        free = self._reaching(binding.candidates) > 0
        if binding.volume:
            yield rejections.VolumeNodeConflict(), self._near(binding.volume)
        elif binding.made_by:
            allowed = self.in_any(binding.made_by.topologies)
            # Declared nodes that state no zone may be in any.
            if allowed.any() or not all(node.hypothetical for node in self.nodes):
                yield rejections.OutsideAllowedTopologies(class_name), allowed | free
            if binding.capacities is not None:
                roomy = np.any([free, *map(self._in_all, binding.capacities)], axis=0)
                yield rejections.NoStorageCapacity(name, class_name, binding.claim.size), roomy
        elif binding.candidates:
            yield rejections.ClaimUnbindable(name, class_name, "no-volume"), free
        if full := [self.position[n] for n in binding.full_nodes if n in self.position]:
            yield rejections.AttachLimitReached(binding.driver), ~self.mask(full)

    def tied_to(self, bindings: Iterable[Binding], nodes: Sequence[int]) -> Mask:
        """Where pods can go once their new volumes have been made for these nodes."""
        allowed = self.everywhere
        for key in {key for binding in bindings for key in binding.topology_keys}:
            codes = self.domains(key).codes
            allowed = allowed & np.isin(codes, codes[list(nodes)])
        return allowed

    def _reach(self, binding: Binding) -> Mask:
        allowed = self.everywhere
        for _, nodes in self.volume_filters(binding):
            allowed = allowed & nodes
        return allowed

    def _near(self, volume: Volume) -> Mask:
        """Zone labels bind only the nodes that have any such label."""
        allowed = self.in_any(volume.affinity)
        if not volume.zones:
            return allowed
        zoned = np.any([self.domains(key).labelled for key in ZONE_LABELS], axis=0)
        for zone in volume.zones:
            stand_in = self._holding(replace(zone, key=ZONE_LABELS[zone.key]))
            matching = np.where(self.domains(zone.key).labelled, self._holding(zone), stand_in)
            allowed = allowed & (matching | ~zoned)
        return allowed

    def _reaching(self, volumes: Iterable[Volume]) -> Ints:
        """How many of these volumes each node reaches."""
        counts = np.zeros(len(self.nodes), np.int64)
        for volume in volumes:
            counts += self._near(volume)
        return counts

    def _row(self, resource: str) -> Sequence[int]:
        if resource in self.volumes.free:
            return list(self._reaching(self.volumes.free[resource]).tolist())
        if resource.startswith(ATTACHMENTS):
            driver, held = resource.removeprefix(ATTACHMENTS), self.volumes.held
            return [
                max(0, n.attach_limits.get(driver, BOUNDLESS) - held.get((n.name, driver), 0))
                for n in self.nodes
            ]
        return [_supply(node, resource) for node in self.nodes]

    def admitting(self, pod_class: PodClass) -> Mask:
        """The nodes that spec.os, volumes and a RuntimeClass allow. It may be sent to others."""
        constraints = pod_class.shape.constraints
        allowed = self._in_all(constraints.runtime_selector)
        if pod_class.volumes:
            allowed = allowed & self.near_volumes(pod_class)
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

    def _domains_among(self, key: str, nodes: bytes) -> Ints:
        """The codes of the domains of these nodes, which are a mask's bytes."""
        return np.bincount(self.domains(key).codes[np.frombuffer(nodes, np.bool_)]).nonzero()[0]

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
