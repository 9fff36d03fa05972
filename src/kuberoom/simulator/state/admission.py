"""The pods that this cluster would make of a template, by its plugins and by its own evidence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Literal

from msgspec.structs import replace

from kuberoom.findings import admission as facts
from kuberoom.findings.fact import Fact
from kuberoom.findings.unknowns import NotModelled
from kuberoom.kube.rules.mutation import (
    NODE_CONDITION,
    for_any_workload,
    in_all,
    in_any,
    mutated,
    required_labels,
)
from kuberoom.kube.rules.plugins import (
    NAMESPACE_SELECTOR,
    PROJECT_SELECTOR,
    Plugins,
    extended_tolerations,
)
from kuberoom.kube.rules.selectors import any_term_matches, holds, is_eligible, tolerates
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.constraints import Selector, Taint, Toleration
from kuberoom.model.mutation import UNCHANGED, Mutation
from kuberoom.model.pod import PodShape
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.caching import cached_method

Case = Literal["best", "worst"]
"""Where the input leaves admission open, the reading that helps the pods or hinders them."""

Pair = tuple[Workload, Workload | None, bool]

# The labels and annotations with which a template asks for a sidecar, or declines one.
_INJECTION = re.compile(r".*/((agent-|connect-)?inject|sidecar-injection)|dapr\.io/enabled")
_DECLINED = {"false", "disabled"}
# Taints that are put on a node to empty it, so after its pods arrived.
_LEAVING = (NODE_CONDITION, "ToBeDeleted", "karpenter.sh/", "node.cloudprovider.kubernetes.io/")


class Admission:
    """Makes the changes that are certain, and those of one `case`.

    `notes` say what was changed. `doubts` say, for each case, what it would change besides.
    """

    def __init__(self, snapshot: Snapshot, policies: Policies, case: Case | None = None) -> None:
        self._snapshot, self._case, self._plugins = snapshot, case, Plugins(snapshot, policies)
        self.notes: list[Fact] = []
        self.doubts: dict[Case, dict[Fact, None]] = {"best": {}, "worst": {}}
        self._selector = cache(self._plugins.node_selector)
        self._of_neighbours = cached_method(self._neighbours_mutations)

    def admitted(self, pairs: Iterable[Pair], *, is_release: bool) -> Iterator[Pair]:
        """The installed workload is changed alike, so that the two can still be compared."""
        for new, old, judged in pairs:
            from_source = is_release and judged
            admitted = self._admitted(new, old, judged, is_saved=not from_source)
            if self._may_get_own_nodes(admitted, new):
                admitted, old = replace(admitted, replicas=0, autoscaler=None, pods=()), None
            elif from_source and old:
                old = self._admitted(old, old, judged=False, is_saved=True)
            yield admitted, old, judged

    def _admitted(
        self, new: Workload, old: Workload | None, judged: bool, *, is_saved: bool
    ) -> Workload:
        workload = new
        if not (new.from_pods or new.admitted_by_server):
            workload = self._with_selectors(workload, old)
            workload = self._with_evidence(workload, old, judged)
            if (added := extended_tolerations(new.pod)) and (
                self._plugins.tolerates_extended_resources
            ):
                workload = _mutated(workload, Mutation(tolerations=added))
            workload = self._with_refusals(workload, old, is_saved)
        if old and old.behaviour != "daemonset" and not workload.pod.not_modelled:
            workload = self._where_it_runs(workload, old)
        return workload

    def _may_get_own_nodes(self, admitted: Workload, stated: Workload) -> bool:
        """A scheduler that the cluster chose for a pod may make a node for it, as Fargate does."""
        reasons = admitted.pod.not_modelled
        if not reasons or not (reasons != stated.pod.not_modelled or self._plugins.has_fargate):
            return False
        return self._presumes("best", NotModelled(admitted.key, reasons[-1]))

    def _presumes(self, case: Case, doubt: Fact) -> bool:
        self.doubts[case][doubt] = None
        return case == self._case

    def _with_selectors(self, workload: Workload, old: Workload | None) -> Workload:
        key = workload.key
        selector = self._selector(key.namespace, PROJECT_SELECTOR)
        if selector and workload.behaviour == "daemonset":
            all_bound = old and old.pods and all(pod.node for pod in old.pods)
            if all_bound or self._presumes("best", facts.DaemonBeyondSelector(key)):
                shape = mutated(workload.pod, Mutation(node_selector=selector))
                return replace(workload, pod=shape)
        optional = self._selector(key.namespace, NAMESPACE_SELECTOR)
        if optional and (
            self._is_applied(key.namespace, optional)
            or self._presumes("worst", facts.SelectorMayApply(key))
        ):
            selector += optional
        if not selector:
            return workload
        own = {r.key: r for r in workload.pod.constraints.node_selector}
        clashes = (r.key for r in selector if own.get(r.key, r) != r)
        workload = _refused(workload, tuple(map(facts.selector_refusal, clashes)))
        return _mutated(workload, Mutation(node_selector=selector))

    def _is_applied(self, namespace: str, selector: Selector) -> bool:
        mutations = (w.mutation for w in self._witnesses.get(namespace, ()) if w.mutation)
        return any(set(selector) <= set(mutation.node_selector) for mutation in mutations)

    @cached_property
    def _witnesses(self) -> dict[str, list[Workload]]:
        """By namespace, the workloads whose pods could be compared with their template."""
        found = defaultdict(list)
        for workload in self._snapshot.workloads:
            if workload.mutation is not None:
                found[workload.key.namespace].append(workload)
        return found

    def _with_evidence(self, workload: Workload, old: Workload | None, judged: bool) -> Workload:
        if old and old.mutation is not None:
            certain = possible = old.mutation
        elif old and old.pods:
            return workload
        else:
            certain, possible = self._of_neighbours(workload.key.namespace, _marks(workload))
        if judged and certain != UNCHANGED:
            self.notes.append(facts.PodsMutated(workload.key, certain, not (old and old.pods)))
        if possible != certain:
            doubt = facts.MayBeMutated(workload.key, possible)
            helps = Mutation(tolerations=possible.tolerations, not_modelled=possible.not_modelled)
            if self._presumes("worst", doubt):
                certain = replace(possible, tolerations=certain.tolerations)
            if helps != UNCHANGED and self._presumes("best", doubt):
                certain = in_any([certain, helps])
        return _mutated(workload, certain)

    def _neighbours_mutations(
        self, namespace: str, marks: frozenset[tuple[str, str]]
    ) -> tuple[Mutation, Mutation]:
        """What all the namespace's pods got, and what any did. Sidecars go by who asks alike."""
        witnesses = self._witnesses.get(namespace, [])
        general = {w: _general(w) for w in witnesses}
        if all(mutation == UNCHANGED for mutation in general.values()):
            return UNCHANGED, UNCHANGED
        alike = [general[w] for w in witnesses if _marks(w) == marks]
        if not alike and not _declines(marks):
            alike = [general[w] for w in witnesses if not _marks(w)]
        everyone = list(general.values())
        return (
            replace(in_all(everyone), containers=in_all(alike).containers),
            replace(in_any(everyone), containers=in_any(alike).containers),
        )

    def _with_refusals(self, workload: Workload, old: Workload | None, is_saved: bool) -> Workload:
        refusals = tuple(self._plugins.refusals(workload, is_saved=is_saved))
        if refusals and old and any(pod.node for pod in old.pods):
            same = old.from_pods or set(refusals) <= set(
                self._plugins.refusals(old, is_saved=False)
            )
            if same and self._presumes("best", facts.RunsThoughRefused(workload.key, refusals)):
                return workload
        return _refused(workload, refusals)

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.name: node for node in self._snapshot.nodes}

    @cached_property
    def _tainted(self) -> set[str]:
        return {node.name for node in self._snapshot.nodes if node.taints}

    def _where_it_runs(self, workload: Workload, old: Workload) -> Workload:
        """At best, the rules that its running pods break are ones that we have wrong."""
        strays: dict[Node, PodShape] = {}
        for pod in old.pods:
            rules = pod.shape.constraints
            if rules.node_selector or rules.node_affinity or pod.node in self._tainted:
                node = self._nodes.get(pod.node)
                if node and not (pod.deleted or node.approximate or is_eligible(rules, node)):
                    strays[node] = pod.shape
        if not strays:
            return workload
        taints = dict.fromkeys(t for node, shape in strays.items() for t in _broken(node, shape))
        unmet = dict.fromkeys(
            requirement
            for node, shape in strays.items()
            for requirement in required_labels(shape.constraints)
            if not holds(requirement, node.labels)
        )
        names = (*(f"the taint {t}" for t in taints), *(f"its selector on {r.key}" for r in unmet))
        doubt = facts.RunsThoughExcluded(workload.key, tuple(n.name for n in strays), names)
        if not (names and self._presumes("best", doubt)):
            return workload
        own = workload.pod.constraints
        tolerations = (Toleration(t.key, "Exists", effect=t.effect) for t in taints)
        is_broken = any(
            shape.constraints.node_affinity == own.node_affinity
            and not any_term_matches(own.node_affinity, node)
            for node, shape in strays.items()
        )
        relaxed = replace(
            own,
            tolerations=(*own.tolerations, *tolerations),
            node_selector=tuple(r for r in own.node_selector if r not in unmet),
            node_affinity=None if is_broken else own.node_affinity,
        )
        return replace(workload, pod=replace(workload.pod, constraints=relaxed))


def _broken(node: Node, shape: PodShape) -> Iterator[Taint]:
    for taint in node.taints:
        is_hard = taint.is_hard and not taint.key.startswith(_LEAVING)
        if is_hard and not tolerates(shape.constraints.tolerations, taint):
            yield taint


def _general(witness: Workload) -> Mutation:
    mutation, own = witness.mutation or UNCHANGED, extended_tolerations(witness.pod)
    tolerations = tuple(t for t in mutation.tolerations if t not in own)
    return replace(for_any_workload(mutation), tolerations=tolerations)


def _marks(workload: Workload) -> frozenset[tuple[str, str]]:
    """Meshes leave alone a pod on the host's network."""
    stated = (*workload.pod_labels.items(), *workload.pod_annotations.items())
    marks = frozenset(pair for pair in stated if _INJECTION.fullmatch(pair[0]))
    return marks | {("network", "false")} if workload.pod.constraints.host_network else marks


def _declines(marks: frozenset[tuple[str, str]]) -> bool:
    return any(value in _DECLINED for _, value in marks)


def _mutated(workload: Workload, mutation: Mutation) -> Workload:
    shape = mutated(workload.pod, mutation, daemon=workload.behaviour == "daemonset")
    return workload if shape is workload.pod else replace(workload, pod=shape)


def _refused(workload: Workload, refusals: tuple[str, ...]) -> Workload:
    if not refusals:
        return workload
    return replace(workload, pod=replace(workload.pod, refusals=workload.pod.refusals + refusals))
