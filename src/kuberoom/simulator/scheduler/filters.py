"""The scheduler's filters that depend on other pods. Each follows one cohort as it is placed."""

from collections.abc import Iterator, Sequence

import numpy as np

from kuberoom.model.constraints import Spread
from kuberoom.simulator.state.cluster import ClusterState, SharedResource
from kuberoom.simulator.state.nodes import Domains, Ints, Mask
from kuberoom.simulator.state.pod_classes import PodClass


def by_domain(domains: Domains, per_node: Ints) -> Ints:
    totals = np.bincount(domains.codes, per_node, domains.size)
    return totals.astype(np.int64)


class PodAntiAffinity:
    """No rival in the same domain: anti-affinity, a host port, or a volume for one pod only."""

    def __init__(
        self,
        state: ClusterState,
        pod_class: PodClass,
        reason: str,
        domains: Domains,
        peers: Sequence[PodClass],
    ) -> None:
        self.reason, self.domains, self.others = reason, domains, peers
        self.includes_self = pod_class in peers
        self._taken = state.pods_by_node(peers).by_domain(domains) > 0

    def allowed(self) -> Mask:
        return ~(self._taken[self.domains.codes] & self.domains.labelled)

    def placed(self, node: int) -> None:
        self._taken[self.domains.codes[node]] |= self.includes_self


class PodAffinity:
    """Required pod affinity. Only a pod that matches all the terms counts."""

    def __init__(self, state: ClusterState, pod_class: PodClass) -> None:
        terms = pod_class.shape.constraints.affinity
        first, *rest = (state.index.selected_by(term, pod_class) for term in terms)
        common = set(first).intersection(*rest)
        self.reason = f"pod affinity on {terms[0].topology_key}"
        self.others = [friend for friend in first if friend in common]
        self.includes_self = pod_class in common
        self.all_domains = [state.table.domains(term.topology_key) for term in terms]
        self.labelled: Mask = np.all([domains.labelled for domains in self.all_domains], axis=0)
        friends = state.per_node(self.others)
        self.present = [by_domain(d, friends * d.labelled) > 0 for d in self.all_domains]

    @property
    def may_be_first(self) -> bool:
        return self.includes_self and not any(present.any() for present in self.present)

    def allowed(self) -> Mask:
        allowed = self.labelled
        if not self.may_be_first:
            for domains, present in zip(self.all_domains, self.present, strict=True):
                allowed = allowed & present[domains.codes]
        return allowed

    def placed(self, node: int) -> None:
        for domains, present in zip(self.all_domains, self.present, strict=True):
            present[domains.codes[node]] |= self.includes_self


class TopologySpread:
    """A topology spread constraint. `counted` are the nodes whose pods and domains take part."""

    def __init__(self, state: ClusterState, pod_class: PodClass, spread: Spread) -> None:
        table, constraints = state.table, pod_class.shape.constraints
        self.reason = f"topology spread on {spread.topology_key}"
        self.domains = table.domains(spread.topology_key)
        self.labelled, self.max_skew = self.domains.labelled, spread.max_skew
        self.others = state.index.spread_peers(spread, pod_class)
        self.includes_self = pod_class in self.others
        self.counted = state.alive.copy()
        for other in constraints.spread:
            if other.required == spread.required:
                self.counted &= table.domains(other.topology_key).labelled
        if spread.honor_affinity:
            self.counted &= table.selected(constraints)
        if spread.honor_taints:
            self.counted &= table.tolerated(constraints)
        self.counts = state.pods_by_node(self.others, self.counted).by_domain(self.domains)
        self.competing = np.zeros(self.domains.size, np.bool_)
        self.competing[self.domains.codes[self.counted]] = True
        self.too_few_domains = np.count_nonzero(self.competing) < max(1, spread.min_domains)

    def allowed(self) -> Mask:
        least = 0 if self.too_few_domains else self.counts[self.competing].min()
        within = self.counts + self.includes_self - least <= self.max_skew
        return self.labelled & within[self.domains.codes]

    def placed(self, node: int) -> None:
        self.counts[self.domains.codes[node]] += self.includes_self and self.counted[node]


class SharedMachine:
    """Not the scheduler's rule, which is the trouble: pods must fit the machine under the nodes."""

    includes_self = True
    others: Sequence[PodClass] = ()

    def __init__(self, state: ClusterState, shared_resource: SharedResource, wanted: int) -> None:
        self.reason = f"the shared machine's {state.table.resources[shared_resource.row]}"
        self._members, self._left = (
            shared_resource.members,
            state.shared_free(shared_resource) // wanted,
        )

    def allowed(self) -> Mask:
        return ~self._members | (self._left > 0)

    def placed(self, node: int) -> None:
        self._left -= bool(self._members[node])


Rule = PodAntiAffinity | PodAffinity | TopologySpread | SharedMachine


def rules_for(state: ClusterState, pod_class: PodClass) -> Iterator[Rule]:
    table, index, constraints = state.table, state.index, pod_class.shape.constraints
    for port in constraints.host_ports:
        reason = f"host port {port.port}/{port.protocol} in use"
        yield PodAntiAffinity(state, pod_class, reason, table.hosts, index.port_users(port))
    for shared_resource in state.shared:
        if wanted := pod_class.requests.amount(table.resources[shared_resource.row]):
            yield SharedMachine(state, shared_resource, wanted)
    # The kubelet checks the above again; a pod that names its node skips the rest.
    if constraints.node_name:
        return
    for name in pod_class.claims:
        claim = table.policies.claims.get((pod_class.namespace, name))
        if claim and claim.single_pod:
            cluster = Domains(np.zeros(len(table.nodes), np.int64), {"": 0}, table.everywhere)
            users = index.claim_users(pod_class.namespace, name)
            yield PodAntiAffinity(
                state, pod_class, f"ReadWriteOncePod claim {name} in use", cluster, users
            )
    for key, peers in index.peers(pod_class).items():
        yield PodAntiAffinity(
            state, pod_class, f"pod anti-affinity on {key}", table.domains(key), peers
        )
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
