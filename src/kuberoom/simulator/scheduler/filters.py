"""The scheduler's filters that depend on other pods. Each follows one cohort as it is placed."""

from collections.abc import Iterator, Sequence

import numpy as np

from kuberoom.model.constraints import Spread
from kuberoom.simulator.state.pod_classes import Cohort
from kuberoom.simulator.state.nodes import Domains, Ints, Mask
from kuberoom.simulator.state.cluster import Pool, State


def by_domain(domains: Domains, per_node: Ints) -> Ints:
    totals = np.bincount(domains.codes, per_node, domains.size)
    return totals.astype(np.int64)


class Apart:
    """No rival in the same domain: anti-affinity, a host port, or a volume for one pod only."""

    def __init__(
        self, state: State, cohort: Cohort, reason: str, domains: Domains, rivals: Sequence[Cohort]
    ) -> None:
        self.reason, self.domains, self.others = reason, domains, rivals
        self.includes_self = cohort in rivals
        self._taken = state.whereabouts(rivals).by_domain(domains) > 0

    def allowed(self) -> Mask:
        return ~(self._taken[self.domains.codes] & self.domains.labelled)

    def placed(self, node: int) -> None:
        self._taken[self.domains.codes[node]] |= self.includes_self


class Near:
    """Required pod affinity. Only a pod that matches all the terms counts."""

    def __init__(self, state: State, cohort: Cohort) -> None:
        terms = cohort.shape.constraints.affinity
        first, *rest = (state.census.selected_by(term, cohort) for term in terms)
        common = set(first).intersection(*rest)
        self.reason = f"pod affinity on {terms[0].topology_key}"
        self.others = [friend for friend in first if friend in common]
        self.includes_self = cohort in common
        self.all_domains = [state.grid.domains(term.topology_key) for term in terms]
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


class Skew:
    """A topology spread constraint. `counted` are the nodes whose pods and domains take part."""

    def __init__(self, state: State, cohort: Cohort, spread: Spread) -> None:
        grid, constraints = state.grid, cohort.shape.constraints
        self.reason = f"topology spread on {spread.topology_key}"
        self.domains = grid.domains(spread.topology_key)
        self.labelled, self.max_skew = self.domains.labelled, spread.max_skew
        self.others = state.census.spread_peers(spread, cohort)
        self.includes_self = cohort in self.others
        self.counted = state.alive.copy()
        for other in constraints.spread:
            if other.required == spread.required:
                self.counted &= grid.domains(other.topology_key).labelled
        if spread.honor_affinity:
            self.counted &= grid.selected(constraints)
        if spread.honor_taints:
            self.counted &= grid.tolerated(constraints)
        self.counts = state.whereabouts(self.others, self.counted).by_domain(self.domains)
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
    others: Sequence[Cohort] = ()

    def __init__(self, state: State, pool: Pool, wanted: int) -> None:
        self.reason = f"the shared machine's {state.grid.resources[pool.row]}"
        self._members, self._left = pool.members, state.pool_free(pool) // wanted

    def allowed(self) -> Mask:
        return ~self._members | (self._left > 0)

    def placed(self, node: int) -> None:
        self._left -= bool(self._members[node])


Rule = Apart | Near | Skew | SharedMachine


def rules_for(state: State, cohort: Cohort) -> Iterator[Rule]:
    grid, census, constraints = state.grid, state.census, cohort.shape.constraints
    for port in constraints.host_ports:
        reason = f"host port {port.port}/{port.protocol} in use"
        yield Apart(state, cohort, reason, grid.hosts, census.port_rivals(port))
    for pool in state.pools:
        if wanted := cohort.requests.amount(grid.resources[pool.row]):
            yield SharedMachine(state, pool, wanted)
    # The kubelet checks the above again; a pod that names its node skips the rest.
    if constraints.node_name:
        return
    for name in cohort.claims:
        claim = grid.policies.claims.get((cohort.namespace, name))
        if claim and claim.single_pod:
            cluster = Domains(np.zeros(len(grid.nodes), np.int64), {"": 0}, grid.everywhere)
            users = census.claim_users(cohort.namespace, name)
            yield Apart(state, cohort, f"ReadWriteOncePod claim {name} in use", cluster, users)
    for key, rivals in census.rivals(cohort).items():
        yield Apart(state, cohort, f"pod anti-affinity on {key}", grid.domains(key), rivals)
    if constraints.affinity:
        yield Near(state, cohort)
    for spread in constraints.spread:
        if spread.required:
            yield Skew(state, cohort, spread)


def is_node_local(rule: Rule) -> bool:
    """Whether placing a pod can change the rule's answer only for that pod's node."""
    return not rule.includes_self or (isinstance(rule, Apart) and rule.domains.are_single_nodes)
