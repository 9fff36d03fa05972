"""The smallest changes that get a waiting pod a node, each checked by scheduling it again."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.why.diagnosis import Diagnosis, diagnose
from kuberoom.analysis.why.report import Fix
from kuberoom.findings import rejections
from kuberoom.findings import why as words
from kuberoom.kube.rules.new_nodes import template_of
from kuberoom.kube.rules.selectors import CORDON
from kuberoom.model.cluster import NodeGroup, Snapshot
from kuberoom.model.constraints import Constraints, Selector, Taint, Toleration
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.quantity import MI
from kuberoom.scenarios.node_remedies import raised_limits
from kuberoom.simulator.order import Order
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.filters import rules_for
from kuberoom.simulator.scheduler.scheduler import place
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.growth import Growth
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup

_MOST_STEPS = 4
# The resources of which a pod can do with less, and the unit that advice is rounded down to.
_DIVISIBLE = {"cpu": 1, "memory": MI, "ephemeral-storage": MI}


class _PodChange(NamedTuple):
    words: str
    pod_class: PodClass


class FixSearch(NamedTuple):
    """`daemons` are the classes of which a new node may get a pod."""

    snapshot: Snapshot
    state: ClusterState
    daemons: Sequence[PodClass]

    def fixes(self, group: PodGroup, found: Diagnosis, full: Sequence[NodeGroup]) -> list[Fix]:
        """Those that place the most pods come first, and then the least costly."""
        tried = [self._uncordon(group), self._change_pod(group, found)]
        if group.pod_class.workload.behaviour != "daemonset":
            raised = (self._raise_ceiling(group, one) for one in full if one.templates)
            tried.append(next(filter(None, raised), None) or self._add_nodes(group, found))
        fixes = sorted(filter(None, tried), key=lambda fix: -(fix.places or 0))
        advice = found.reasons[0][0].remedy
        return [Fix("advice", advice), *fixes] if advice else fixes

    def _indexing(self, old: PodClass, new: PodClass) -> ClusterState:
        """Indexing is slow, and matters only to a pod that others select or that selects them."""
        state = self.state.fork()
        if any(rules_for(state, old)):
            state.index = state.index.including([new])
        return state

    def _uncordon(self, group: PodGroup) -> Fix | None:
        nodes = self.state.table.nodes
        if not any(node.cordoned for node in nodes):
            return None
        changed = _tolerating(group.pod_class, [CORDON])
        state = self._indexing(group.pod_class, changed)
        placed = group.pods - place(state, PodGroup(changed, group.pods), Order(0)).pods
        step = words.uncordon(
            [nodes[n].name for n in sorted(state.spots(changed)) if nodes[n].cordoned]
        )
        return Fix("uncordon", words.fix([step], placed, group.pods), placed) if placed else None

    def _change_pod(self, group: PodGroup, first: Diagnosis) -> Fix | None:
        """Mend what decides, and then whatever decides next."""
        state, pod_class, steps = self.state, group.pod_class, list[str]()
        found: Diagnosis | None = first
        while found:
            step = _next_change(state, PodGroup(pod_class, group.pods), found)
            if step is None or len(steps) == _MOST_STEPS:
                return None
            steps.append(step.words)
            pod_class, state = step.pod_class, self._indexing(group.pod_class, step.pod_class)
            found = diagnose(state, pod_class)
        placed = group.pods - place(state, PodGroup(pod_class, group.pods), Order(0)).pods
        return Fix("change-pod", words.fix(steps, placed, group.pods), placed) if placed else None

    def _grown(self, group: PodGroup, nodes: NodeGroup) -> tuple[int, int]:
        """How many such nodes an autoscaler would add, and how many of the pods they take."""
        state = self.state.fork()
        state.growth, state.pending = Growth([nodes], self.daemons, self.snapshot.nodes), []
        state.enqueue(group)
        after = Run(state, Order(0)).settle().state
        return len(after.grown), after.count(group.pod_class) - state.count(group.pod_class)

    def _raise_ceiling(self, group: PodGroup, full: NodeGroup) -> Fix | None:
        def raised(nodes: int) -> NodeGroup:
            return replace(full, limits=raised_limits(self.snapshot, full, nodes))

        needed, placed = self._grown(group, raised(group.pods))
        enough = (raised(nodes) for nodes in range(1, needed + 1))
        for one in (one for one in enough if self._grown(group, one)[1] == placed):
            step = words.raise_ceiling(full, one.limits)
            return Fix("raise-ceiling", words.fix([step], placed, group.pods), placed)
        return None

    def _add_nodes(self, group: PodGroup, found: Diagnosis) -> Fix | None:
        """Copies of the closest node, with the size and the labels that it lacks."""
        like = self.state.table.nodes[found.closest]
        if any(like.name in machine.nodes for machine in self.snapshot.machines):
            return None
        unmet = [reason for reason in found.there if isinstance(reason, words.LabelMismatch)]
        if any(reason.nearest or reason.wanted.operator != "In" for reason in unmet):
            return None
        labels = {reason.wanted.key: reason.wanted.values[0] for reason in unmet}
        template = template_of(like)
        template = replace(template, labels={**template.labels, **labels})
        growth = Growth([], self.daemons, self.snapshot.nodes)
        free = growth.free_on(template)
        more = (group.pod_class.shape.requests - free).positive()
        template = replace(template, allocatable=template.allocatable + more)
        count, placed = self._grown(
            group, NodeGroup("new", NOTHING, (template,), by_karpenter=True)
        )
        step = words.add_nodes(count, like, template.allocatable.only(*more), labels)
        return Fix("add-nodes", words.fix([step], placed, group.pods), placed) if placed else None


def _next_change(state: ClusterState, group: PodGroup, found: Diagnosis) -> _PodChange | None:
    pod_class, reason = group.pod_class, found.there[0]
    if isinstance(reason, words.TooSmall | rejections.Insufficient):
        return next(_lowered(state, group, found, reason), None)
    if type(reason) is rejections.UntoleratedTaints:
        return _PodChange(words.tolerate(reason.taints), _tolerating(pod_class, reason.taints))
    rules = pod_class.shape.constraints
    if isinstance(reason, words.LabelMismatch):
        return _PodChange(
            words.correct_label(reason), _with_rules(pod_class, _relabelled(rules, reason))
        )
    reason = reason.rule if isinstance(reason, rejections.MissingTopologyLabel) else reason
    relaxed = _relaxed(rules, reason)
    return (
        None
        if relaxed == rules
        else _PodChange(words.relax(reason), _with_rules(pod_class, relaxed))
    )


def _lowered(
    state: ClusterState,
    group: PodGroup,
    found: Diagnosis,
    reason: words.TooSmall | rejections.Insufficient,
) -> Iterator[_PodChange]:
    """The largest request at which all the pods have room, or else one of them.

    A request that some node could meet is taken to be meant, and is at most halved.
    """
    name, wanted = reason.shortfall.resource, reason.shortfall.needed
    if name not in _DIVISIBLE:
        return
    unit, free = _DIVISIBLE[name], state.free[state.table.resources.index(name)].clip(0)
    one = int(free[found.closest]) // unit
    sizes = range(unit, one * unit + 1, unit)
    every = bisect_left(sizes, True, key=lambda n: (free[found.last] // n).sum() < group.pods)
    for amount in (every * unit, one * unit):
        if amount and (isinstance(reason, words.TooSmall) or 2 * amount >= wanted):
            requests = Resources({**group.pod_class.requests, name: amount})
            changed = replace(group.pod_class, requests=requests)
            yield _PodChange(words.lower_request(name, wanted, amount), changed)


def _with_rules(pod_class: PodClass, rules: Constraints) -> PodClass:
    return replace(pod_class, shape=replace(pod_class.shape, constraints=rules))


def _tolerating(pod_class: PodClass, taints: Sequence[Taint]) -> PodClass:
    rules = pod_class.shape.constraints
    added = (Toleration(taint.key, "Equal", taint.value, taint.effect) for taint in taints)
    return _with_rules(pod_class, replace(rules, tolerations=(*rules.tolerations, *added)))


def _relabelled(rules: Constraints, reason: words.LabelMismatch) -> Constraints:
    def mended(selector: Selector) -> Selector:
        return tuple(filter(None, (reason.nearest if r == reason.wanted else r for r in selector)))

    if reason.field == "nodeSelector":
        return replace(rules, node_selector=mended(rules.node_selector))
    terms = tuple(replace(term, labels=mended(term.labels)) for term in rules.node_affinity or ())
    is_open = not all(term.labels or term.fields for term in terms)
    return replace(rules, node_affinity=None if is_open else terms)


def _relaxed(rules: Constraints, reason: rejections.Reason) -> Constraints:
    """Without the rule among pods that the reason names, if that is the pod's own."""
    if isinstance(reason, rejections.HostPortInUse) and not rules.host_network:
        return replace(
            rules, host_ports=tuple(p for p in rules.host_ports if p.port != reason.port)
        )
    if isinstance(reason, rejections.AffinityUnmet):
        return replace(rules, affinity=())
    if isinstance(reason, rejections.AntiAffinityConflict):
        terms = (term for term in rules.anti_affinity if term.topology_key != reason.topology_key)
        return replace(rules, anti_affinity=tuple(terms))
    if isinstance(reason, rejections.MaxSkewExceeded):
        spread = (one for one in rules.spread if one.topology_key != reason.topology_key)
        return replace(rules, spread=tuple(spread))
    return rules
