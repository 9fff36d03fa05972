"""Which pod classes select which: by affinity, spread, host port, claim or disruption budget."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from kuberoom.kube.rules.constraints import ANY_ADDRESS
from kuberoom.kube.rules.selectors import matches
from kuberoom.model.constraints import (
    NAMESPACE_NAME,
    Constraints,
    HostPort,
    Labels,
    PodTerm,
    Requirement,
    Selector,
    Spread,
)
from kuberoom.model.policies import DisruptionBudget, Policies
from kuberoom.simulator.state.caching import cached_method
from kuberoom.simulator.state.covered import Covered
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.selection import MANY_CLASSES, AllBut, Selection

# The scheduler's hardPodAffinityWeight.
_REQUIRED_AFFINITY_WEIGHT = 1

_Label = TypeVar("_Label")


class SelectorIndex:
    """Answers selectors over a fixed set of classes. Each index is built when first needed."""

    def __init__(self, pod_classes: Sequence[PodClass], policies: Policies) -> None:
        self.pod_classes, self._policies = pod_classes, policies
        # For each class, the large selections so far that have it.
        self.in_large: dict[PodClass, list[Selection]] = {}
        self._selection = cached_method(self._new_selection)
        self._without = cached_method(self._all_but)
        self._namespaces = cached_method(self._selected_namespaces)
        self._matching = cached_method(self._match)
        self._by_value = cached_method(self._index_values)
        self._staying = cached_method(self._not_terminating)
        self._common = cached_method(self._in_all)
        self.covered_by = cached_method(self._covered_by)
        self.port_users = cached_method(self._port_users)
        self.spread_peers = cached_method(self._spread_peers)
        self.anti_affinity_peers = cached_method(self._anti_affinity_peers)

    def including(self, more: Iterable[PodClass]) -> "SelectorIndex":
        return SelectorIndex([*self.pod_classes, *more], self._policies)

    def selected_by(self, term: PodTerm, owner: PodClass) -> Selection:
        names = term.namespaces
        if not names and term.namespace_selector is None:
            names = (owner.namespace,)
        selector = _narrowed(term.selector, owner, term.match_keys, term.mismatch_keys)
        return self._matching(self._namespaces(names, term.namespace_selector), selector)

    def selected_by_all(self, terms: Iterable[PodTerm], owner: PodClass) -> Selection:
        return self._common(*(self.selected_by(term, owner) for term in terms))

    def _spread_peers(self, spread: Spread, owner: PodClass) -> Selection:
        """Terminating pods are not counted, and nor is anything by an empty selector."""
        selector = _narrowed(spread.selector, owner, spread.match_keys, ()) or None
        return self._staying(self.in_namespace(owner.namespace, selector))

    def in_namespace(self, namespace: str, selector: Selector | None) -> Selection:
        return self._matching(self._namespaces((namespace,), None), selector)

    @cached_property
    def lowest_priority(self) -> int:
        return min((pod_class.shape.priority for pod_class in self.pod_classes), default=0)

    @cached_property
    def tied_classes(self) -> list[PodClass]:
        return [one for one in self.pod_classes if one.volumes and one.gets_tied]

    def siblings(self, pod_class: PodClass) -> Selection:
        return self._selection(tuple(self._by_revision.get(pod_class.revision, ())))

    def _anti_affinity_peers(self, pod_class: PodClass) -> tuple[tuple[str, Selection], ...]:
        """With their topology key, the classes that anti-affinity keeps it from, whoever states it.

        Those of one key are joined, but for long ones, since each class would need its own copy.
        """
        joined = []
        by_key: dict[str, dict[Selection, None]] = defaultdict(dict)
        for term in pod_class.shape.constraints.anti_affinity:
            by_key[term.topology_key][self.selected_by(term, pod_class)] = None
        for key, stating in self._repulsions.get(pod_class, ()):
            by_key[key][stating] = None
        for key, found in by_key.items():
            long = [one for one in found if isinstance(one, AllBut) or len(one) > MANY_CLASSES]
            if short := [one for one in found if one not in long]:
                joined.append((key, self._selection(tuple(dict.fromkeys(chain(*short))))))
            joined += [(key, one) for one in long]
        return tuple(joined)

    def affinity_peers(self, pod_class: PodClass) -> Sequence[tuple[tuple[str, int], Selection]]:
        """The classes whose affinity draws it near or puts it off, by topology key and weight."""
        return self._attractions.get(pod_class, ())

    def claim_users(self, namespace: str, claim: str) -> Selection:
        return self._selection(tuple(self._by_claim.get((namespace, claim), ())))

    def budgets_of(self, pod_class: PodClass) -> Sequence[DisruptionBudget]:
        return self._budgets_by_class.get(pod_class, ())

    def _covered_by(self, budget: DisruptionBudget) -> Covered:
        return Covered(self._staying(self.in_namespace(budget.namespace, budget.selector)))

    def _port_users(self, port: HostPort) -> Selection:
        users = self._by_port.get((port.port, port.protocol), ())
        clashing = (c for ip, c in users if ip == port.ip or ANY_ADDRESS in {ip, port.ip})
        return self._selection(tuple(clashing))

    def _new_selection(self, pod_classes: tuple[PodClass, ...]) -> Selection:
        selection = Selection(pod_classes)
        for pod_class in selection if selection.is_large else ():
            self.in_large.setdefault(pod_class, []).append(selection)
        return selection

    def _all_but(self, whole: Selection, part: Selection) -> Selection:
        if not part:
            return whole
        if len(whole) > MANY_CLASSES:
            return AllBut(whole, part)
        return self._selection(tuple(one for one in whole if one not in part))

    def _not_terminating(self, selection: Selection) -> Selection:
        if isinstance(selection, AllBut):
            return self._without(self._staying(selection.whole), self._staying(selection.part))
        return self._selection(tuple(one for one in selection if not one.terminating))

    def _in_all(self, *selections: Selection) -> Selection:
        smallest = min(selections, key=len)
        if len(selections) == 1:
            return smallest
        return self._selection(tuple(c for c in smallest if all(c in s for s in selections)))

    def _selected_namespaces(
        self, names: tuple[str, ...], selector: Selector | None
    ) -> frozenset[str]:
        labels = self._namespaces_by_label
        known = labels[None] if selector is not None else ()
        for requirement in selector or ():
            if requirement.operator == "In":
                values = (labels.get((requirement.key, value), ()) for value in requirement.values)
                known = min(known, [*chain(*values)], key=len)
        return frozenset([*names, *(n for n in known if matches(selector, self._labels_of(n)))])

    def _labels_of(self, namespace: str) -> Labels:
        return {**self._policies.namespace_labels.get(namespace, {}), NAMESPACE_NAME: namespace}

    def _match(self, namespaces: frozenset[str], selector: Selector | None) -> Selection:
        if selector and (excluding := [r for r in selector if r.operator == "NotIn"]):
            # Each workload may leave out other values, so the rest is worked out once for all.
            rest = tuple(r for r in selector if r.operator != "NotIn")
            parts = (
                self._matching(namespaces, (*rest, replace(r, operator="In"))) for r in excluding
            )
            part = self._selection(tuple(dict.fromkeys(chain(*parts))))
            return self._without(self._matching(namespaces, rest), part)
        found = (self.pod_classes[at] for at in self._candidates(namespaces, selector))
        return self._selection(
            tuple(c for c in found if c.namespace in namespaces and matches(selector, c.labels))
        )

    def _candidates(self, namespaces: frozenset[str], selector: Selector | None) -> list[int]:
        """The positions of the fewest classes that the namespaces or one requirement allow."""
        if selector is None:
            return []
        only = next(iter(namespaces)) if len(namespaces) == 1 else None
        options = []
        for requirement in selector:
            by_value = self._by_value(requirement.key).get(only, {})
            if requirement.operator == "In":
                options.append([by_value.get(value, []) for value in requirement.values])
            elif requirement.operator == "Exists":
                options.append([by_value.get(None, [])])
        if not options or len(namespaces) <= MANY_CLASSES:
            options.append([self._by_namespace.get(name, []) for name in namespaces])
        return sorted({*chain(*min(options, key=lambda lists: sum(map(len, lists))))})

    def _index_values(self, key: str) -> dict[str | None, dict[str | None, list[int]]]:
        """The positions of the classes with this label, by namespace and value. None is any."""
        index: dict[str | None, dict[str | None, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for at in self._by_key.get(key, ()):
            pod_class = self.pod_classes[at]
            for by_value in index[pod_class.namespace], index[None]:
                by_value[pod_class.labels[key]].append(at)
                by_value[None].append(at)
        return index

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for at, pod_class in enumerate(self.pod_classes):
            for key in pod_class.labels:
                index[key].append(at)
        return index

    @cached_property
    def _by_namespace(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for at, pod_class in enumerate(self.pod_classes):
            index[pod_class.namespace].append(at)
        return index

    @cached_property
    def _namespaces_by_label(self) -> dict[tuple[str, str] | None, list[str]]:
        """None has them all."""
        index = defaultdict(list)
        for name in self._by_namespace:
            for label in (None, *self._labels_of(name).items()):
                index[label].append(name)
        return index

    @cached_property
    def _by_revision(self) -> dict[tuple[int, str], list[PodClass]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            if not pod_class.terminating:
                index[pod_class.revision].append(pod_class)
        return index

    @cached_property
    def _by_claim(self) -> dict[tuple[str, str], list[PodClass]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            for claim in pod_class.claims:
                index[pod_class.namespace, claim].append(pod_class)
        return index

    @cached_property
    def _by_port(self) -> dict[tuple[int, str], list[tuple[str, PodClass]]]:
        index = defaultdict(list)
        for pod_class in self.pod_classes:
            for port in pod_class.shape.constraints.host_ports:
                index[port.port, port.protocol].append((port.ip, pod_class))
        return index

    @cached_property
    def _budgets_by_class(self) -> dict[PodClass, list[DisruptionBudget]]:
        index = defaultdict(list)
        for budget in self._policies.disruption_budgets:
            for pod_class in self.in_namespace(budget.namespace, budget.selector):
                index[pod_class].append(budget)
        return index

    @cached_property
    def _repulsions(self) -> dict[PodClass, list[tuple[str, Selection]]]:
        return self._selecting(lambda rules: [(t.topology_key, t) for t in rules.anti_affinity])

    @cached_property
    def _attractions(self) -> dict[PodClass, list[tuple[tuple[str, int], Selection]]]:
        return self._selecting(
            lambda rules: [
                *(((t.topology_key, _REQUIRED_AFFINITY_WEIGHT), t) for t in rules.affinity),
                *(((t.topology_key, t.weight), t) for t in rules.preferred_pods),
            ]
        )

    def _selecting(
        self, terms_of: Callable[[Constraints], list[tuple[_Label, PodTerm]]]
    ) -> dict[PodClass, list[tuple[_Label, Selection]]]:
        """For each class, those whose terms select it, with the terms' label.

        Terms that differ only in the part that they leave out make one family. It has no two terms
        of one class, so leaving that class out for one term cannot hide another.
        """
        families: dict[tuple[_Label, int, Selection], dict[Selection, list[PodClass]]] = {}
        nothing = self._selection(())
        for pod_class in self.pod_classes:
            for number, (label, term) in enumerate(terms_of(pod_class.shape.constraints)):
                found = self.selected_by(term, pod_class)
                whole, part = (
                    (found.whole, found.part) if isinstance(found, AllBut) else (found, nothing)
                )
                by_part = families.setdefault((label, number, whole), {})
                by_part.setdefault(part, []).append(pod_class)
        index = defaultdict(list)
        for (label, _, whole), by_part in families.items():
            everyone = self._selection(tuple(chain(*by_part.values())))
            sparing: dict[PodClass, tuple[Selection, ...]] = {}
            for part in by_part:
                sparing |= {one: (*sparing.get(one, ()), part) for one in part}
            stating = {
                parts: self._without(
                    everyone, self._selection(tuple(chain(*map(by_part.__getitem__, parts))))
                )
                for parts in {(), *sparing.values()}
            }
            for pod_class in whole:
                if others := stating[sparing.get(pod_class, ())]:
                    index[pod_class].append((label, others))
        return index


def _narrowed(
    selector: Selector | None, owner: PodClass, same: Iterable[str], different: Iterable[str]
) -> Selector | None:
    """Add `matchLabelKeys` and `mismatchLabelKeys`, with the values that the owner has."""
    if selector is None or not (same or different):
        return selector
    return selector + tuple(
        Requirement(key, operator, (owner.labels[key],))
        for keys, operator in ((same, "In"), (different, "NotIn"))
        for key in keys
        if key in owner.labels
    )
