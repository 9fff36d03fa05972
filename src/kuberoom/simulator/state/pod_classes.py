"""Pods that the scheduler cannot tell apart, and which of them select which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from kuberoom.kube.rules.constraints import ANY_ADDRESS
from kuberoom.kube.rules.selectors import matches
from kuberoom.model.constraints import HostPort, Labels, PodTerm, Requirement, Selector, Spread
from kuberoom.model.pod import PodShape
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload

NAMESPACE_NAME = "kubernetes.io/metadata.name"
REVISION_LABELS = ("pod-template-hash", "controller-revision-hash")
# The scheduler's hardPodAffinityWeight.
_REQUIRED_AFFINITY_WEIGHT = 1


class Cohort(Struct, frozen=True, eq=False):
    """Any number of identical pods. One with no workload is a pod that we know no owner of."""

    workload: Workload | None
    namespace: str
    labels: Labels
    shape: PodShape
    requests: Resources
    claims: tuple[str, ...] = ()
    terminating: bool = False

    @property
    def revision(self) -> tuple[int, str]:
        """What default spreading groups by: the controller, and a Deployment's revision."""
        return id(self.workload), self.labels.get(REVISION_LABELS[0], "")

    def __str__(self) -> str:
        return str(self.workload)


Query = tuple[tuple[str, ...], Selector | None]


class Census:
    """Answers selectors over a fixed set of cohorts. Each index is built when first needed."""

    def __init__(self, cohorts: Sequence[Cohort], namespace_labels: Mapping[str, Labels]) -> None:
        self.cohorts = cohorts
        self._namespace_labels = namespace_labels
        self._answers: dict[Query, list[Cohort]] = {}

    def selected_by(self, term: PodTerm, owner: Cohort) -> list[Cohort]:
        return self._matching(self._query(term, owner))

    def spread_peers(self, spread: Spread, owner: Cohort) -> list[Cohort]:
        """Terminating pods are not counted, and nor is anything by an empty selector."""
        selector = _narrowed(spread.selector, owner, spread.match_keys, ()) or None
        return [c for c in self._matching(((owner.namespace,), selector)) if not c.terminating]

    def siblings(self, cohort: Cohort) -> list[Cohort]:
        return self._by_revision.get(cohort.revision, [])

    def rivals(self, cohort: Cohort) -> dict[str, list[Cohort]]:
        """By topology key, the cohorts that anti-affinity keeps it from, whoever states it."""
        merged: dict[str, dict[Cohort, None]] = defaultdict(dict)
        for key, cohorts in self._repulsions.get(cohort, ()):
            merged[key] |= dict.fromkeys(cohorts)
        return {key: list(cohorts) for key, cohorts in merged.items()}

    def admirers(self, cohort: Cohort) -> Sequence[tuple[str, int, list[Cohort]]]:
        """The cohorts whose affinity draws it near or puts it off, by topology key and weight."""
        return self._attractions.get(cohort, ())

    def port_rivals(self, port: HostPort) -> list[Cohort]:
        users = self._by_port.get((port.port, port.protocol), ())
        return [c for ip, c in users if ip == port.ip or ANY_ADDRESS in {ip, port.ip}]

    def claim_users(self, namespace: str, claim: str) -> list[Cohort]:
        return [c for c in self._by_namespace.get(namespace, ()) if claim in c.claims]

    def _query(self, term: PodTerm, owner: Cohort) -> Query:
        namespaces = set(term.namespaces)
        if term.namespace_selector is not None:
            for name in self._by_namespace:
                labels = {
                    **self._namespace_labels.get(name, {}),
                    NAMESPACE_NAME: name,
                }
                if matches(term.namespace_selector, labels):
                    namespaces.add(name)
        elif not namespaces:
            namespaces.add(owner.namespace)
        selector = _narrowed(term.selector, owner, term.match_keys, term.mismatch_keys)
        return tuple(sorted(namespaces)), selector

    def _matching(self, query: Query) -> list[Cohort]:
        if query not in self._answers:
            namespaces, selector = query
            self._answers[query] = [
                cohort
                for namespace in (() if selector is None else namespaces)
                for cohort in self._candidates(namespace, selector or ())
                if matches(selector, cohort.labels)
            ]
        return self._answers[query]

    def _candidates(self, namespace: str, selector: Selector) -> Iterable[Cohort]:
        narrowed = (
            self._by_label.get((namespace, requirement.key, requirement.values[0]), [])
            for requirement in selector
            if requirement.operator == "In" and len(requirement.values) == 1
        )
        return min(narrowed, key=len, default=self._by_namespace.get(namespace, []))

    @cached_property
    def _by_namespace(self) -> dict[str, list[Cohort]]:
        index = defaultdict(list)
        for cohort in self.cohorts:
            index[cohort.namespace].append(cohort)
        return index

    @cached_property
    def _by_label(self) -> dict[tuple[str, str, str], list[Cohort]]:
        index = defaultdict(list)
        for cohort in self.cohorts:
            for key, value in cohort.labels.items():
                index[cohort.namespace, key, value].append(cohort)
        return index

    @cached_property
    def _by_revision(self) -> dict[tuple[int, str], list[Cohort]]:
        index = defaultdict(list)
        for cohort in self.cohorts:
            if not cohort.terminating:
                index[cohort.revision].append(cohort)
        return index

    @cached_property
    def _by_port(self) -> dict[tuple[int, str], list[tuple[str, Cohort]]]:
        index = defaultdict(list)
        for cohort in self.cohorts:
            for port in cohort.shape.constraints.host_ports:
                index[port.port, port.protocol].append((port.ip, cohort))
        return index

    @cached_property
    def _repulsions(self) -> dict[Cohort, list[tuple[str, list[Cohort]]]]:
        holders: dict[tuple[str, Query], list[Cohort]] = defaultdict(list)
        for cohort in self.cohorts:
            for term in cohort.shape.constraints.anti_affinity:
                holders[term.topology_key, self._query(term, cohort)].append(cohort)
        index = defaultdict(list)
        for (key, query), stating in holders.items():
            selected = self._matching(query)
            for cohort in stating:
                index[cohort].append((key, selected))
            for cohort in selected:
                index[cohort].append((key, stating))
        return index

    @cached_property
    def _attractions(self) -> dict[Cohort, list[tuple[str, int, list[Cohort]]]]:
        holders: dict[tuple[str, int, Query], list[Cohort]] = defaultdict(list)
        for cohort in self.cohorts:
            constraints = cohort.shape.constraints
            weighted = [(term, _REQUIRED_AFFINITY_WEIGHT) for term in constraints.affinity]
            for term, weight in weighted + [(t, t.weight) for t in constraints.preferred_pods]:
                holders[term.topology_key, weight, self._query(term, cohort)].append(cohort)
        index = defaultdict(list)
        for (key, weight, query), stating in holders.items():
            for cohort in self._matching(query):
                index[cohort].append((key, weight, stating))
        return index


def _narrowed(
    selector: Selector | None, owner: Cohort, same: Iterable[str], different: Iterable[str]
) -> Selector | None:
    """Add `matchLabelKeys` and `mismatchLabelKeys`, with the values that the owner has."""
    if selector is None:
        return None
    return selector + tuple(
        Requirement(key, operator, (owner.labels[key],))
        for keys, operator in ((same, "In"), (different, "NotIn"))
        for key in keys
        if key in owner.labels
    )
