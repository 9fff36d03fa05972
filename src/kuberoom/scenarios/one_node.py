"""What keeps a release off a single node, however large it is."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kuberoom.findings.placement import ConflictOnOneNode
from kuberoom.model.cluster import HOSTNAME, Node, Release, Snapshot
from kuberoom.model.constraints import Constraints
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.events import Upgrade
from kuberoom.simulator.order import Order
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.state.nodes import BOUNDLESS
from kuberoom.simulator.state.setup import Setup


def conflicts_on_one_node(workloads: Sequence[Workload]) -> Iterator[ConflictOnOneNode]:
    """Install them on a node with room for anything, then upgrade each that has a conflict rule."""
    resident = tuple(_with_conflicts_only(workload) for workload in workloads if workload.resident)
    room = Resources({name: BOUNDLESS for w in resident for name in w.pod.requests})
    node = Node("the node", room, labels={HOSTNAME: "the node"})
    setup = Setup(Snapshot((node,)), Release(resident))
    steady = Simulation(setup).steady(0)
    for group in steady.pending:
        yield ConflictOnOneNode(group.pod_class.workload, rejection(steady, group), False)
    waiting = {group.pod_class.workload for group in steady.pending}
    for member in setup.members:
        workload = member.workload
        rolls = workload.strategy.type == "RollingUpdate" and workload not in waiting
        if rolls and workload.pod.constraints != Constraints():
            run = Run(steady, Order(0))
            run.state.pending = []
            for roll in run.apply([Upgrade([member])]).settle().stuck_rolls():
                why = rejection(run.state, roll.next_pods(run.state))
                yield ConflictOnOneNode(workload, why, True)


def _with_conflicts_only(workload: Workload) -> Workload:
    """The node is taken to have whatever labels the pods select, and nothing is preempted."""
    rules = workload.pod.constraints
    kept = Constraints(host_ports=rules.host_ports, anti_affinity=rules.anti_affinity)
    return replace(workload, pod=replace(workload.pod, constraints=kept, priority=0))
