"""Which pod classes select which: by affinity, spread, host port, claim or disruption budget."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from kuberoom.kube.rules.constraints import ANY_ADDRESS
from kuberoom.kube.rules.selectors import matches
from kuberoom.model.constraints import HostPort, Labels, PodTerm, Requirement, Selector, Spread
from kuberoom.simulator.state.pod_classes import PodClass

NAMESPACE_NAME = "kubernetes.io/metadata.name"
# The scheduler's hardPodAffinityWeight.
_REQUIRED_AFFINITY_WEIGHT = 1

Query = tuple[tuple[str, ...], Selector | None]


class SelectorIndex:
    """Answers selectors over a fixed set of classes. Each index is built when first needed."""

    def __init__(
        self, pod_classes: Sequence[PodClass], namespace_labels: Mapping[str, Labels]
    ) -> None:
        self.pod_classes = pod_classes
        self._namespace_labels = namespace_labels
        self._answers: dict[Query, list[PodClass]] = {}

    def selected_by(self, term: PodTerm, owner: PodClass) -> list[PodClass]:
        return self._matching(self._query(term, owner))

    def spread_peers(self, spread: Spread, owner: PodClass) -> list[PodClass]:
        """Terminating pods are not counted, and nor is anything by an empty selector."""
        selector = _narrowed(spread.selector, owner, spread.match_keys, ()) or None
        return [c for c in self._matching(((owner.namespace,), selector)) if not c.terminating]

    def in_namespace(self, namespace: str, selector: Selector | None) -> list[PodClass]:
        return self._matching(((namespace,), selector))

    @cached_property
    def lowest_priority(self) -> int:
        return min((pod_class.shape.priority for pod_class in self.pod_classes), default=0)

    @cached_property
    def tied_classes(self) -> list[PodClass]:
        return [one for one in self.pod_classes if one.volumes and one.gets_tied]

    def siblings(self, pod_class: PodClass) -> list[PodClass]:
        return self._by_revision.get(pod_class.revision, [])

    def anti_affinity_peers(self, pod_class: PodClass) -> dict[str, list[PodClass]]:
        """By topology key, the classes that anti-affinity keeps it from, whoever states it."""
        merged: dict[str, dict[PodClass, None]] = defaultdict(dict)
        for key, pod_classes in self._repulsions.get(pod_class, ()):
            merged[key] |= dict.fromkeys(pod_classes)
        return {key: list(pod_classes) for key, pod_classes in merged.items()}

    def affinity_peers(self, pod_class: PodClass) -> Sequence[tuple[str, int, list[PodClass]]]:
        """The classes whose affinity draws it near or puts it off, by topology key and weight."""
        return self._attractions.get(pod_class, ())

    def port_users(self, port: HostPort) -> list[PodClass]:
        users = self._by_port.get((port.port, port.protocol), ())
        return [c for ip, c in users if ip == port.ip or ANY_ADDRESS in {ip, port.ip}]

    def claim_users(self, namespace: str, claim: str) -> list[PodClass]:
        return [c for c in self._by_namespace.get(namespace, ()) if claim in c.claims]

    def _query(self, term: PodTerm, owner: PodClass) -> Query:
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

    def _matching(self, query: Query) -> list[PodClass]:
        if query not in self._answers:
            namespaces, selector = query
            self._answers[query] = [
                pod_class
                for namespace in (() if selector is None else namespaces)
                for pod_class in self._candidates(namespace, selector or ())
                if matches(selector, pod_class.labels)
            ]
        return self._answers[query]

    def _candidates(self, namespace: str, selector: Selector) -> Iterable[PodClass]:
        narrowed = (
            self._by_label.get((namespace, requirement.key, requirement.values[0]), [])
            for requirement in selector
            if requirement.operator == "In" and len(requirement.values) == 1
        )
        return min(narrowed, key=len, default=self._by_namespace.get(namespace, []))

    @cached_property
    def _by_namespace(self) -> dict[str, list[PodClass]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            index[pod_class.namespace].append(pod_class)
        return index

    @cached_property
    def _by_label(self) -> dict[tuple[str, str, str], list[PodClass]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            for key, value in pod_class.labels.items():
                index[pod_class.namespace, key, value].append(pod_class)
        return index

    @cached_property
    def _by_revision(self) -> dict[tuple[int, str], list[PodClass]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            if not pod_class.terminating:
                index[pod_class.revision].append(pod_class)
        return index

    @cached_property
    def _by_port(self) -> dict[tuple[int, str], list[tuple[str, PodClass]]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            for port in pod_class.shape.constraints.host_ports:
                index[port.port, port.protocol].append((port.ip, pod_class))
        return index

    @cached_property
    def _repulsions(self) -> dict[PodClass, list[tuple[str, list[PodClass]]]]:
        holders: dict[tuple[str, Query], list[PodClass]] = defaultdict(list)
        for pod_class in self.pod_classes:
            for term in pod_class.shape.constraints.anti_affinity:
                holders[term.topology_key, self._query(term, pod_class)].append(pod_class)
        index = defaultdict(list)
        for (key, query), stating in holders.items():
            selected = self._matching(query)
            for pod_class in stating:
                index[pod_class].append((key, selected))
            for pod_class in selected:
                index[pod_class].append((key, stating))
        return index

    @cached_property
    def _attractions(self) -> dict[PodClass, list[tuple[str, int, list[PodClass]]]]:
        holders: dict[tuple[str, int, Query], list[PodClass]] = defaultdict(list)
        for pod_class in self.pod_classes:
            constraints = pod_class.shape.constraints
            weighted = [(term, _REQUIRED_AFFINITY_WEIGHT) for term in constraints.affinity]
            for term, weight in weighted + [(t, t.weight) for t in constraints.preferred_pods]:
                holders[term.topology_key, weight, self._query(term, pod_class)].append(pod_class)
        index = defaultdict(list)
        for (key, weight, query), stating in holders.items():
            for pod_class in self._matching(query):
                index[pod_class].append((key, weight, stating))
        return index


def _narrowed(
    selector: Selector | None, owner: PodClass, same: Iterable[str], different: Iterable[str]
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
