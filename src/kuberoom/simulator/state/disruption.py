"""The status of each PodDisruptionBudget as pods come and go, and whose eviction it refuses."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from http import HTTPStatus
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.kube.rules.disruption import Readiness, budget_status, eviction_reply, needs_scale
from kuberoom.kube.rules.selectors import matches
from kuberoom.model.pod import Pod
from kuberoom.model.policies import BudgetStatus, DisruptionBudget
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.caching import cached_method
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.covered import Covered, scale_of
from kuberoom.simulator.state.pod_classes import PodClass
from kuberoom.simulator.state.setup import Setup


class Refusal(NamedTuple):
    """An eviction that is not granted. `status` is that of the first of the pod's `budgets`."""

    pod_class: PodClass
    node: int
    budgets: Sequence[DisruptionBudget]
    status: BudgetStatus


def disruptions_allowed(state: ClusterState, budget: DisruptionBudget) -> int:
    """As the scheduler reads it: the listed status, moved by the pods that came or went since."""
    if budget.allowed is None:
        return _status(state, budget).allowed
    covered = state.index.covered_by(budget)
    return max(0, budget.allowed + state.running(covered.classes) - covered.pods)


class Budgets:
    """The budgets of one setup, in any state that comes of it. New pods become ready."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._elsewhere = cached_method(self._out_of_view)
        self._listed = cached_method(self._as_listed)
        # For a state that no longer changes, such as the one that a run starts from.
        self.grants_in_turn = cached_method(self._grants_in_turn)
        self._at_rest = cached_method(self.status)

    def of(self, pod_class: PodClass) -> Sequence[DisruptionBudget]:
        return () if pod_class.terminating else self._setup.state.index.budgets_of(pod_class)

    def status(self, state: ClusterState, budget: DisruptionBudget) -> BudgetStatus:
        """Worked out from the spec. Only the cluster knows the scale of an owner not in view."""
        status, listed = _status(state, budget, self._elsewhere(budget)), self._listed(budget)
        if listed and budget.allowed is not None and self._lacks_scale(budget):
            return replace(status, desired=listed.healthy - budget.allowed)
        return status

    def refusal(self, state: ClusterState, pod_class: PodClass, node: int) -> Refusal | None:
        """Of the class's next pod on this node. Those that are not ready go first."""
        budgets = [(budget, self.status(state, budget)) for budget in self.of(pod_class)]
        if not budgets:
            return None
        if eviction_reply(readiness(state, pod_class, node), budgets) == HTTPStatus.CREATED:
            return None
        return Refusal(pod_class, node, self.of(pod_class), budgets[0][1])

    def stricter_than_their_spec(self) -> Iterator[tuple[DisruptionBudget, BudgetStatus]]:
        """Those whose status allows nothing, though by the pods in the input it should."""
        for budget in self._setup.policies.disruption_budgets:
            listed = self._listed(budget) if budget.allowed == 0 else None
            if listed and not self._lacks_scale(budget):
                yield budget, listed

    def _grants_in_turn(self, state: ClusterState, pod_class: PodClass) -> bool:
        """Whether any pod of the class may go now, and the next once its replacement is ready."""
        budgets = self.of(pod_class)
        if len(budgets) != 1:
            return not budgets
        return self._at_rest(state, budgets[0]).allowed > 0 and all(p.ready for p in pod_class.pods)

    @cached_property
    def _on_other_nodes(self) -> dict[str, list[tuple[Workload, Pod]]]:
        """By namespace, the pods on nodes that a selector left out. They count all the same."""
        found: dict[str, list[tuple[Workload, Pod]]] = {}
        for workload, installed in self._setup.installed.items():
            for pod in installed.pods if installed else ():
                if pod.node and pod.node not in self._setup.table.position and not pod.deleted:
                    found.setdefault(pod.namespace, []).append((workload, pod))
        return found

    @cached_property
    def _released(self) -> set[Workload]:
        return {member.workload for member in self._setup.judged if self._setup.is_release}

    def _as_listed(self, budget: DisruptionBudget) -> BudgetStatus | None:
        """Our status for the pods as listed, where the cluster's still holds and is another."""
        state = self._setup.state
        owners = state.index.covered_by(budget).by_owner
        if budget.allowed is None or not self._released.isdisjoint(owners):
            return None
        status = _status(state, budget, self._elsewhere(budget))
        return None if status.allowed == budget.allowed else status

    def _lacks_scale(self, budget: DisruptionBudget) -> bool:
        owners = self._setup.state.index.covered_by(budget).by_owner
        return needs_scale(budget) and any(w.from_pods and w.key.kind != "Pod" for w in owners)

    def _out_of_view(self, budget: DisruptionBudget) -> list[tuple[Workload, Pod]]:
        found = self._on_other_nodes.get(budget.namespace, ())
        return [(w, pod) for w, pod in found if matches(budget.selector, pod.labels)]


def readiness(state: ClusterState, pod_class: PodClass, node: int) -> Readiness:
    unready = _still_unready(state, pod_class).get(node)
    return "ready" if not unready else "pending" if unready[0].phase == "Pending" else "unready"


def _status(
    state: ClusterState, budget: DisruptionBudget, elsewhere: Sequence[tuple[Workload, Pod]] = ()
) -> BudgetStatus:
    covered = state.index.covered_by(budget)
    waiting = [group for group in state.pending if group.pod_class in covered.members]
    bound = state.running(covered.classes)
    present = filter(state.spots, covered.unready)
    unready = sum(len(pods) for one in present for pods in _still_unready(state, one).values())
    others = {*(group.pod_class.workload for group in waiting), *(w for w, _ in elsewhere)}
    return budget_status(
        budget,
        pods=bound + sum(group.pods for group in waiting) + len(elsewhere),
        healthy=bound - unready + sum(pod.ready for _, pod in elsewhere),
        scale=_scale(state, covered, others),
    )


def _scale(state: ClusterState, covered: Covered, others: set[Workload]) -> int | None:
    """Of the owners that have pods on nodes, and these others. None if one of them has no scale."""
    touched = {pod_class.workload for pod_class in state.changed_among(covered.classes)}
    replicas, lacking = covered.scale
    if touched or others:
        owners = others | {one for one in touched if any(map(state.spots, covered.by_owner[one]))}
        come = scale_of(owners - covered.owners)
        gone = scale_of((touched & covered.owners) - owners)
        replicas += come.replicas - gone.replicas
        lacking += come.lacking - gone.lacking
    return None if lacking else replicas


def _still_unready(state: ClusterState, pod_class: PodClass) -> dict[int, list[Pod]]:
    """By node, the listed pods that are not ready and were not evicted, the Pending ones first."""
    found: dict[int, list[Pod]] = {}
    unready = (pod for pod in pod_class.pods if not pod.ready)
    for pod in sorted(unready, key=lambda pod: pod.phase != "Pending"):
        node = state.table.position[pod.node]
        if state.reachable[node] and node in state.spots(pod_class):
            found.setdefault(node, []).append(pod)
    for eviction in state.evictions if found else ():
        if eviction.pod_class is pod_class and eviction.node in found:
            del found[eviction.node][: eviction.pods]
    return found
