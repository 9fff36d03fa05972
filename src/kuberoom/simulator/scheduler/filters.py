"""The scheduler's filters that depend on other pods. Each follows one class as it is placed.

`others` are the classes that a filter counts. For preemption, `allows_without` says whether the
pod would pass on a node if so many of those pods were taken off it.
"""

from collections.abc import Iterator

import numpy as np

from kuberoom.findings import rejections
from kuberoom.model.constraints import Spread
from kuberoom.simulator.state.cluster import ClusterState, SharedResource
from kuberoom.simulator.state.nodes import Domains
from kuberoom.simulator.state.pod_classes import Mask, PodClass
from kuberoom.simulator.state.selection import Selection


class PodAntiAffinity:
    """No peer in the same domain. Host ports and volumes for one pod only work the same way."""

    def __init__(
        self,
        state: ClusterState,
        pod_class: PodClass,
        reason: rejections.Reason,
        domains: Domains,
        peers: Selection,
    ) -> None:
        self.reason, self.domains, self.others = reason, domains, peers
        self.includes_self = pod_class in peers
        # Most have a few peers among very many nodes.
        count = state.per_domain if peers.is_large else state.occupied
        self._counts = count(peers, domains, state.alive)

    def allowed(self) -> Mask:
        if isinstance(self._counts, dict):
            taken = np.zeros(self.domains.size, np.bool_)
            taken[[code for code, pods in self._counts.items() if pods]] = True
        else:
            taken = self._counts > 0
        taken[-1] = False
        return ~taken.take(self.domains.codes)

    def allows_without(self, node: int, gone: int) -> bool:
        code = self.domains.codes.item(node)
        return not self.domains.labelled.item(node) or self._counts[code] <= gone

    def placed(self, node: int) -> None:
        self._counts[self.domains.codes.item(node)] += self.includes_self


class PodAffinity:
    """Required pod affinity. Only a pod that matches all the terms counts."""

    def __init__(self, state: ClusterState, pod_class: PodClass) -> None:
        terms = pod_class.shape.constraints.affinity
        self.reason = rejections.AffinityUnmet(terms[0].topology_key)
        self.others = state.index.selected_by_all(terms, pod_class)
        self.includes_self = pod_class in self.others
        self.all_domains = [state.table.domains(term.topology_key) for term in terms]
        self.labelled: Mask = np.all([domains.labelled for domains in self.all_domains], axis=0)
        self.present = [
            state.per_domain(self.others, domains, state.alive & domains.labelled)
            for domains in self.all_domains
        ]

    @property
    def may_be_first(self) -> bool:
        return self.includes_self and not any(present.any() for present in self.present)

    def allowed(self) -> Mask:
        allowed = self.labelled
        if not self.may_be_first:
            for domains, present in zip(self.all_domains, self.present, strict=True):
                allowed = allowed & (present > 0)[domains.codes]
        return allowed

    def allows_without(self, node: int, gone: int) -> bool:
        pairs = zip(self.all_domains, self.present, strict=True)
        is_first = self.includes_self and all(present.sum() <= gone for present in self.present)
        has_company = all(present[domains.codes[node]] > gone for domains, present in pairs)
        return bool(self.labelled[node]) and (is_first or has_company)

    def placed(self, node: int) -> None:
        for domains, present in zip(self.all_domains, self.present, strict=True):
            present[domains.codes[node]] += self.includes_self


class TopologySpread:
    """A topology spread constraint. `counted` are the nodes whose pods and domains take part."""

    def __init__(self, state: ClusterState, pod_class: PodClass, spread: Spread) -> None:
        table, constraints = state.table, pod_class.shape.constraints
        self.reason = rejections.MaxSkewExceeded(spread.topology_key)
        self.domains = table.domains(spread.topology_key)
        self.labelled, self.max_skew = self.domains.labelled, spread.max_skew
        self.others = state.index.spread_peers(spread, pod_class)
        self.includes_self = pod_class in self.others
        self.counted = state.alive
        for other in constraints.spread:
            if other.required == spread.required:
                self.counted = self.counted & table.domains(other.topology_key).labelled
        if spread.honor_affinity:
            self.counted = self.counted & table.selected(constraints)
        if spread.honor_taints:
            self.counted = self.counted & state.tolerated(constraints)
        self.counts = state.per_domain(self.others, self.domains, self.counted & state.reachable)
        self.competing = table.domains_among(spread.topology_key, self.counted.tobytes())
        self.too_few_domains = len(self.competing) < max(1, spread.min_domains)
        self._count_least()

    def _count_least(self) -> None:
        counts = self.counts[self.competing]
        self._least: int = 0 if self.too_few_domains else counts.item(counts.argmin())

    def allowed(self) -> Mask:
        within = self.counts + self.includes_self - self._least <= self.max_skew
        return self.labelled & within.take(self.domains.codes)

    def allows_without(self, node: int, gone: int) -> bool:
        here = self.counts.item(self.domains.codes.item(node)) - gone * self.counted.item(node)
        skew = here + self.includes_self - min(here, self._least)
        return self.labelled.item(node) and skew <= self.max_skew

    def placed(self, node: int) -> None:
        if self.includes_self and self.counted.item(node):
            code = self.domains.codes.item(node)
            self.counts[code] += 1
            if self.counts.item(code) == self._least + 1:
                self._count_least()


class SharedMachine:
    """Not the scheduler's rule, which is the trouble: pods must fit the machine under the nodes."""

    includes_self = True
    others = Selection()

    def __init__(self, state: ClusterState, shared: SharedResource, wanted: int) -> None:
        self.reason = rejections.SharedMachineFull(state.table.resources[shared.row])
        self._members, self.room = shared.members, state.shared_free(shared) // wanted

    def allowed(self) -> Mask:
        return ~self._members | (self.room > 0)

    def allows_without(self, node: int, gone: int) -> bool:
        return not self._members[node] or self.room > 0

    def placed(self, node: int) -> None:
        self.room -= bool(self._members[node])


Rule = PodAntiAffinity | PodAffinity | TopologySpread | SharedMachine


def rules_for(state: ClusterState, pod_class: PodClass) -> Iterator[Rule]:
    table, index, constraints = state.table, state.index, pod_class.shape.constraints
    for port in constraints.host_ports:
        in_use = rejections.HostPortInUse(port.port, port.protocol)
        yield PodAntiAffinity(state, pod_class, in_use, table.hosts, index.port_users(port))
    for shared in state.shared:
        if wanted := pod_class.requests.amount(table.resources[shared.row]):
            yield SharedMachine(state, shared, wanted)
    # The kubelet checks the above again; a pod that names its node skips the rest.
    if constraints.node_name:
        return
    for name in pod_class.claims:
        claim = table.policies.storage.claims.get((pod_class.namespace, name))
        if claim and claim.single_pod:
            cluster = Domains(np.zeros(len(table.nodes), np.int64), {"": 0}, table.everywhere)
            users = index.claim_users(pod_class.namespace, name)
            yield PodAntiAffinity(state, pod_class, rejections.ClaimInUse(name), cluster, users)
    for key, peers in index.anti_affinity_peers(pod_class):
        conflict = rejections.AntiAffinityConflict(key)
        yield PodAntiAffinity(state, pod_class, conflict, table.domains(key), peers)
    if constraints.affinity:
        yield PodAffinity(state, pod_class)
    for spread in constraints.spread:
        if spread.required:
            yield TopologySpread(state, pod_class, spread)


def is_node_local(rule: Rule) -> bool:
    """Whether placing a pod can change the rule's answer only for that pod's node."""
    return not rule.includes_self or (
        isinstance(rule, PodAntiAffinity) and rule.domains.are_single_nodes
    )
