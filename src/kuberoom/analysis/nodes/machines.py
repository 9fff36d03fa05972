"""What is requested on the machines under a snapshot's nodes."""

from collections.abc import Mapping

from msgspec.structs import replace

from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.model.cluster import Machine, Node, Snapshot
from kuberoom.model.resources import NOTHING, Resources


def machines_by_node(snapshot: Snapshot) -> dict[str, list[Machine]]:
    machines: dict[str, list[Machine]] = {}
    for machine in snapshot.machines:
        for name in machine.nodes:
            machines.setdefault(name, []).append(machine)
    return machines


def machine_requests(
    snapshot: Snapshot, requested: Mapping[str, Resources]
) -> dict[tuple[str, ...], Resources]:
    """By each machine's nodes, with the pods of those that a selector left out of `requested`."""
    groups = {machine.nodes for machine in snapshot.machines}
    if unselected := [Node(n, NOTHING) for names in groups for n in names if n not in requested]:
        requested = {**requested, **requested_by_node(replace(snapshot, nodes=tuple(unselected)))}
    return {names: Resources.total(requested[name] for name in names) for names in groups}


def shares(room: int, offered: Mapping[str, int]) -> dict[str, int]:
    """Each node's offer, cut in proportion so that they add up to no more than the `room`."""
    excess = max(0, sum(offered.values()) - room)
    weights = {name: max(0, amount) for name, amount in offered.items()}
    if not any(weights.values()):
        weights = dict.fromkeys(offered, 1)
    cut, remaining = {}, sum(weights.values())
    for name, weight in weights.items():
        part = excess * weight // remaining if weight else 0
        cut[name], excess, remaining = offered[name] - part, excess - part, remaining - weight
    return cut
