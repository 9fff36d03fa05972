"""Draining nodes through the Eviction API, and replacing a whole pool that way."""

from collections.abc import Sequence
from typing import NamedTuple

from kuberoom.kube.rules.new_nodes import new_node, template_of
from kuberoom.kube.rules.upgrades import UpgradePace
from kuberoom.model.policies import DisruptionBudget
from kuberoom.simulator.controllers.replacement import is_replaced
from kuberoom.simulator.events import Cordon, EvictPods, RemoveNodes
from kuberoom.simulator.run import Event, Run, all_pods_run
from kuberoom.simulator.scheduler.queue import as_they_arrive
from kuberoom.simulator.shortcut import SurePods
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.disruption import Budgets, Refusal
from kuberoom.simulator.state.pod_classes import stays_on_its_node


def to_evict(state: ClusterState, nodes: Sequence[int]) -> list[Eviction]:
    """What `kubectl drain --ignore-daemonsets --force` asks for."""
    return [Eviction(g.pod_class, node, g.pods) for node in nodes for g in state.movable(node)]


def forced(state: ClusterState, nodes: Sequence[int]) -> list[Event]:
    """The same drain with no budget asked: what must find room if it is ever to finish."""
    return [Cordon(nodes), EvictPods(to_evict(state, nodes))]


class Drain(NamedTuple):
    """Cordon, and ask for each eviction again whenever the cluster is still.

    What is never granted ends up in `run.refused`. `sure` is for a drain of the steady state.
    """

    nodes: Sequence[int]
    budgets: Budgets | None
    sure: SurePods | None = None

    def apply(self, run: Run) -> None:
        state = run.state
        run.nodes = [node for node in self.nodes if node < len(state.table.nodes)]
        left = self._unsure(run)
        run.refused = self.refused_for_good(state, left)
        if run.refused or not left:
            return
        Cordon(run.nodes).apply(run)
        if run.order.number:
            run.order.random.shuffle(left)
        else:  # a pod that nothing replaces uses up its budget for good
            left.sort(key=lambda eviction: not is_replaced(eviction.pod_class))
        while True:
            before = len(state.evictions)
            left = [rest for eviction in left if (rest := self._ask(state, eviction)).pods]
            if len(state.evictions) == before:
                break
            run.controllers.replace_and_retire_pods()
            state.pending = as_they_arrive(state, state.pending, run.order)
            run.settle()
        run.refused = [found for eviction in left if (found := self._refusal(state, eviction))]

    def refused_for_good(self, state: ClusterState, wanted: Sequence[Eviction]) -> list[Refusal]:
        """A budget that lets none of these pods go gains no ready pod either, so it never will."""
        refusals, moving = [], set[DisruptionBudget]()
        for eviction in wanted:
            if refusal := self._refusal(state, eviction):
                refusals.append(refusal)
            else:
                moving.update(self._budgets(eviction))
        return [one for one in refusals if len(one.budgets) > 1 or one.budgets[0] not in moving]

    def _budgets(self, eviction: Eviction) -> Sequence[DisruptionBudget]:
        return self.budgets.of(eviction.pod_class) if self.budgets else ()

    def _refusal(self, state: ClusterState, eviction: Eviction) -> Refusal | None:
        pod_class, node = eviction.pod_class, eviction.node
        return self.budgets.refusal(state, pod_class, node) if self.budgets else None

    def _ask(self, state: ClusterState, wanted: Eviction) -> Eviction:
        """Evict as many as are granted, and return the rest. Preemption may have taken some."""
        left = min(wanted.pods, state.spots(wanted.pod_class).get(wanted.node, 0))
        while left and not self._refusal(state, wanted):
            pods = 1 if self._budgets(wanted) else left
            state.evict(wanted._replace(pods=pods))
            left -= pods
        return wanted._replace(pods=left)

    def _unsure(self, run: Run) -> list[Eviction]:
        """A budget that grants one ready pod grants them all in turn, if each is sure to land."""
        if not (self.sure and self.budgets):
            return to_evict(run.state, run.nodes)
        groups = [group for node in run.nodes for group in run.state.movable(node)]
        moving = [group for group in groups if is_replaced(group.pod_class)]
        sure, budgets = self.sure.among(run.start, moving, len(run.nodes)), self.budgets
        others = {group.pod_class for group in groups}
        others -= {one for one in others & sure if budgets.grants_in_turn(run.start, one)}
        if not others:
            return []
        shared = {budget for pod_class in others for budget in budgets.of(pod_class)}
        return [
            e
            for e in to_evict(run.state, run.nodes)
            if e.pod_class in others or not shared.isdisjoint(self._budgets(e))
        ]


class UpgradePool(NamedTuple):
    """Replace each node by one like it. It stops at a drain that fails, or before `until`."""

    nodes: Sequence[int]
    pace: UpgradePace
    budgets: Budgets
    until: Sequence[int] = ()

    def apply(self, run: Run) -> None:
        state, pace = run.state, self.pace
        old = [node for node in self.nodes if node < len(state.table.nodes)]
        if run.order.number:
            run.order.random.shuffle(old)
        batches = [old[at : at + pace.at_once] for at in range(0, len(old), pace.at_once)]
        drain = Drain(old, self.budgets if pace.asks_budgets else None)
        if refused := drain.refused_for_good(state, to_evict(state, old)):
            run.refused = refused
            run.nodes = next(batch for batch in batches if refused[0].node in batch)
            return
        # All new nodes are listed at once and join later, since listing rebuilds the node table.
        first, listed = len(state.table.nodes), state.table.nodes
        renewed = [new_node(template_of(listed[n]), f"{listed[n].name}+new", ()) for n in old]
        state.remove_nodes(state.add_nodes(renewed))
        waiting = {first + number: node for number, node in enumerate(old)}
        _join(run, waiting, pace.surge)
        if pace.cordons_all:
            Cordon(old).apply(run)
        for batch in batches:
            if batch == self.until:
                return
            drain._replace(nodes=batch).apply(run)
            if not all_pods_run(run):
                return
            RemoveNodes(batch).apply(run)
            _join(run, waiting, len(batch))


def _join(run: Run, waiting: dict[int, int], count: int) -> None:
    """So many of the new nodes, each with the daemons and static pods of its old one."""
    state, joining = run.state, list(waiting)[:count]
    state.restore_nodes(state.table.mask(joining))
    for new in joining:
        old = waiting.pop(new)
        for pod_class, pods in state.pods_on(old).items():
            name = state.table.nodes[old].name
            if stays_on_its_node(pod_class, name) and not pod_class.terminating:
                state.add(pod_class, {new: pods})
    run.settle()
