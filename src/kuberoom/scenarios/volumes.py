"""What volumes do to pods that the scheduler has placed, or before it is asked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kuberoom.findings import volumes as facts
from kuberoom.findings.fact import Fact
from kuberoom.kube.rules.volumes import holds_claims_while_rolling
from kuberoom.model.storage import Binding, ClaimKey
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.order import Order
from kuberoom.simulator.scheduler.scheduler import place
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.setup import Member, Setup

_ORDERS = 8


def _attached_once(pod_class: PodClass) -> list[Binding]:
    """Its claims that the input shows to attach to one node at a time."""
    named = (b for b in pod_class.volumes if b.name in pod_class.workload.claims)
    return [binding for binding in named if binding.attaches and binding.one_node_only]


def attached_elsewhere(
    state: ClusterState, groups: Iterable[PodGroup]
) -> list[facts.AttachedElsewhere]:
    """The scheduler does not look at ReadWriteOnce, and spreads the pods that share a claim."""
    found: dict[ClaimKey, facts.AttachedElsewhere] = {}
    for pod_class in dict.fromkeys(group.pod_class for group in groups if group.pods):
        for binding in _attached_once(pod_class) if pod_class.required else ():
            key = pod_class.namespace, binding.name
            users = [one for one in state.index.claim_users(*key) if not one.terminating]
            held = np.flatnonzero(state.per_node(users)).tolist()
            if len(held) > 1 and _could_part(state, pod_class, binding, held):
                nodes = tuple(state.table.nodes[node].name for node in held)
                found.setdefault(key, facts.AttachedElsewhere(pod_class.workload, key[1], nodes))
    return list(found.values())


def _could_part(
    state: ClusterState, pod_class: PodClass, binding: Binding, held: list[int]
) -> bool:
    """Once a new volume is made for the first pod, the others follow it to its nodes."""
    within = state.table.tied_to((binding,), held[:1]) & state.eligible(pod_class)
    return bool(binding.volume or np.count_nonzero(within) > 1)


def stuck_on_multi_attach(
    simulation: Simulation, rolling: Sequence[Member]
) -> Iterator[facts.StuckOnMultiAttach]:
    """Rolling updates whose first new pod the scheduler sends away from its volume."""
    for member in rolling:
        new = member.upgraded[0].pod_class
        if new.required and _attached_once(new) and holds_claims_while_rolling(member.workload):
            tries = (_first_step(simulation, member, Order(number)) for number in range(_ORDERS))
            if stuck := next(filter(None, tries), None):
                yield stuck


def _first_step(
    simulation: Simulation, member: Member, order: Order
) -> facts.StuckOnMultiAttach | None:
    start = simulation.setup.state if member.running else simulation.steady(order.number)
    old = member.running or [group.pod_class for group in member.missing]
    new, nodes = member.upgraded[0].pod_class, start.table.nodes
    for binding in _attached_once(new):
        holders = [node for one in old if binding.name in one.claims for node in start.spots(one)]
        if holders:
            state = start.fork()
            state.tie(new, holders)
            place(state, PodGroup(new, 1), order)
            if away := [node for node in state.spots(new) if node not in holders]:
                names = nodes[holders[0]].name, nodes[away[0]].name
                return facts.StuckOnMultiAttach(member.workload, binding.name, *names)
    return None


def overcommitted_storage(setup: Setup) -> Iterator[facts.StorageOvercommitted]:
    """Only a warning, since a thin pool can hand out more than it has."""
    sizes: dict[str, dict[object, int]] = defaultdict(dict)
    for group in setup.missing:
        workload = group.pod_class.workload
        for binding in (b for b in group.pod_class.volumes if b.capacities and not b.candidates):
            is_named = binding.name in workload.claims
            key = (workload.key.namespace, binding.name) if is_named else (group.pod_class, binding)
            sizes[binding.storage_class][key] = binding.claim.size * (1 if is_named else group.pods)
    for name, wanted in sizes.items():
        free = [c.free for c in setup.policies.storage.capacities if c.storage_class == name]
        needed, total = sum(wanted.values()), sum(filter(None, free))
        if None not in free and needed > total:
            yield facts.StorageOvercommitted(name, needed, total)


def immediate_volumes(setup: Setup, member: Member) -> Iterator[Fact]:
    """A class that binds at once makes a volume with no regard for where its pod can run."""
    key, state = member.workload.key, setup.cleared
    waiting = [group.pod_class for group in member.missing if group.pods]
    for pod_class in waiting or ([] if member.workload.resident else [member.current]):
        for binding in pod_class.volumes:
            if binding.made_by and not binding.made_by.waits:
                if binding.claim.exists:
                    yield facts.NotProvisionedYet(key, binding.name, binding.storage_class)
                elif places := _places_without_room(state, pod_class, binding):
                    yield facts.MayBeMadeElsewhere(key, binding.name, binding.storage_class, places)


def _places_without_room(
    state: ClusterState, pod_class: PodClass, binding: Binding
) -> tuple[str, ...]:
    table, usable = state.table, state.eligible(pod_class) & state.fits(pod_class)
    has_room: dict[str, bool] = defaultdict(bool)
    for node in np.flatnonzero(table.reach(binding)).tolist() if binding.topology_keys else ():
        labels = table.nodes[node].labels
        if all(key in labels for key in binding.topology_keys):
            has_room["/".join(labels[key] for key in binding.topology_keys)] |= bool(usable[node])
    return tuple(name for name, room in has_room.items() if not room) if usable.any() else ()
