"""One run of a scenario: its events, then the controllers and the scheduler until all is still."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from kuberoom.simulator.controllers.manager import Controllers
from kuberoom.simulator.controllers.replacement import is_replaced
from kuberoom.simulator.controllers.rolling import Roll
from kuberoom.simulator.node_autoscaler import grow
from kuberoom.simulator.order import Order
from kuberoom.simulator.scheduler.scheduler import schedule
from kuberoom.simulator.state.cluster import ClusterState, Eviction
from kuberoom.simulator.state.disruption import Refusal
from kuberoom.simulator.state.pod_classes import PodGroup


class Event(Protocol):
    """Something that happens to the cluster from outside."""

    def apply(self, run: "Run") -> None: ...


class Run:
    """A fork of the cluster, in one order. An event that sets `stopped` ends it.

    `nodes` are those of its latest drain or outage, and `refused` the evictions not granted.
    `held` has the pods of each dead node that are replaced only once it is deleted.
    """

    def __init__(self, start: ClusterState, order: Order) -> None:
        self.start, self.state, self.order = start, start.fork(), order
        self.controllers = Controllers(self.state, order)
        self.stopped = False
        self.nodes: Sequence[int] = ()
        self.refused: Sequence[Refusal] = ()
        self.held: dict[int, list[PodGroup]] = {}
        self._inherited = len(start.evictions)

    def apply(self, events: Iterable[Event]) -> "Run":
        for event in events:
            if not self.stopped:
                event.apply(self)
        return self

    def settle(self) -> "Run":
        """The one loop. Each actor takes a turn, until a whole round changes nothing."""
        while sum(actor(self) for actor in ACTORS) or any(actor(self) for actor in LAST_RESORTS):
            pass
        return self

    def stuck_rolls(self) -> list[Roll]:
        stuck = (roll for roll in self.controllers.rolls if roll.required)
        return sorted(stuck, key=lambda roll: roll.workload.key)

    def unplaced(self) -> list[PodGroup]:
        """The pods that should run, and still wait for a node."""
        return [group for group in self.state.pending if group.pod_class.required]

    def victims(self, *, only_new: bool = False) -> Iterator[Eviction]:
        """The running pods that the scheduler preempted; with `only_new`, since this run began."""
        for eviction in self.state.evictions[self._inherited * only_new :]:
            was_running = not (eviction.pod_class.terminating or eviction.pod_class.nominated)
            if eviction.preemptor and was_running:
                yield eviction

    def stranded_victims(self) -> list[Eviction]:
        """Those that should run again, and found no node or have no controller."""
        victims = [eviction for eviction in self.victims() if eviction.pod_class.required]
        waiting = {group.pod_class for group in self.unplaced()} if victims else set()
        return [e for e in victims if e.pod_class in waiting or not is_replaced(e.pod_class)]

    def stranded_pods(self) -> int:
        lost = (e.pods for e in self.stranded_victims() if not is_replaced(e.pod_class))
        return sum(group.pods for group in self.unplaced()) + sum(lost)


ACTORS: tuple[Callable[[Run], bool], ...] = (
    lambda run: run.controllers.create_pods(),
    lambda run: schedule(run.state, run.order),
    lambda run: run.controllers.replace_and_retire_pods(),
)
# One of these acts only when all else is still, so that no node is added that is not needed.
LAST_RESORTS: tuple[Callable[[Run], bool], ...] = (
    lambda run: run.controllers.finish_terminating(),
    lambda run: grow(run.state, run.order, run.controllers.rolls),
)


def all_pods_run(run: Run) -> bool:
    """The usual condition for success. Pods of negative priority may be left without a node."""
    return not (run.refused or run.unplaced() or run.stuck_rolls() or run.stranded_victims())
