"""All controllers together: those in the middle of an upgrade, and those that only replace pods."""

from collections.abc import Iterable

from kuberoom.model.workload import Workload
from kuberoom.simulator.controllers.replacement import is_replaced, replacement
from kuberoom.simulator.controllers.rolling import Roll
from kuberoom.simulator.order import Order
from kuberoom.simulator.state.cluster import ClusterState, Eviction

_ROUNDS_BEFORE_SKIPPING = 30
# By order, the chance that terminating pods hold their room for one more round.
_LINGERING = (0.0, 0.8, 0.4)


class Controllers:
    """Each method is one turn, and says whether anything changed. `rolls` are not finished."""

    def __init__(self, state: ClusterState, order: Order) -> None:
        self._state, self._order = state, order
        self.rolls: list[Roll] = []
        self._rounds, self._evictions_seen = 0, len(state.evictions)

    def start(self, rolls: Iterable[Roll]) -> None:
        self.rolls += (roll for roll in rolls if not roll.finished)
        self._rounds = 0

    def create_pods(self) -> bool:
        if not self.rolls:
            return False
        state, chance = self._state, self._order.random
        self._rounds += 1
        lingering = 0 if self._may_skip else _LINGERING[self._order.number % len(_LINGERING)]
        chance.shuffle(self.rolls)
        released = [roll.release(state) for roll in self.rolls if chance.random() >= lingering]
        waiting, state.pending = state.pending, []
        created = [roll.create(state, self._order) for roll in self.rolls]
        # A pod that has waited is in back-off, and so may come before or after the new ones.
        for group in waiting:
            state.pending.insert(chance.randint(0, len(state.pending)), group)
        return any(released) or any(created)

    def replace_and_retire_pods(self) -> bool:
        state = self._state
        evictions = state.evictions[self._evictions_seen :]
        self._evictions_seen = len(state.evictions)
        lost: dict[Workload, list[Eviction]] = {}
        for eviction in evictions:
            lost.setdefault(eviction.pod_class.workload, []).append(eviction)
        changed = bool(evictions)
        for roll in self.rolls:
            if others := roll.observe(state, lost.pop(roll.workload, [])):
                lost[roll.workload] = others
            changed |= self._may_skip and roll.skip_ahead(state, self._order)
            changed |= roll.retire(state, self._order)
        self.rolls = [roll for roll in self.rolls if not roll.finished]
        for eviction in (eviction for found in lost.values() for eviction in found):
            if is_replaced(eviction.pod_class):
                state.create(replacement(state, eviction))
        return changed

    def finish_terminating(self) -> bool:
        """However long a pod takes to stop, it does stop."""
        released = [roll.release(self._state) for roll in self.rolls]
        return any(released)

    @property
    def _may_skip(self) -> bool:
        return self._rounds % _ROUNDS_BEFORE_SKIPPING == 0
