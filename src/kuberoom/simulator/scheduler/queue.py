"""The order in which new pods reach the scheduler, and in which it takes them from its queue."""

from collections.abc import Sequence

import numpy as np

from kuberoom.model.workload import Workload
from kuberoom.quantity import divide_up
from kuberoom.simulator.order import Order
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.controller_labels import class_ordinal
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup, one_on_each

_INTERLEAVED_PIECES = 400


def as_they_arrive(state: ClusterState, groups: Sequence[PodGroup], order: Order) -> list[PodGroup]:
    """A new OrderedReady StatefulSet makes its pods lowest ordinal first, in every order."""
    queue = _mixed(state, groups, order)
    places: dict[Workload, list[int]] = {}
    for place, group in enumerate(queue):
        workload = group.pod_class.workload
        if workload.claim_templates and not workload.parallel and group.pods:
            places.setdefault(workload, []).append(place)
    for workload, own in places.items():
        pods = [queue[place] for place in own]
        known = state.index.in_namespace(workload.key.namespace, workload.selector)
        # Only pods with volumes of their own are told apart, and an upgrade goes the other way.
        if all(g.pod_class.claims != workload.claims for g in pods) and not any(
            c.pods for c in known
        ):
            pods.sort(key=lambda group: class_ordinal(group.pod_class))
            for place, group in zip(own, pods, strict=True):
                queue[place] = group
    return queue


def _mixed(state: ClusterState, groups: Sequence[PodGroup], order: Order) -> list[PodGroup]:
    """Order 0 has the largest pods first and order 1 the smallest; later orders shuffle them."""
    if order.number < 2:
        size = state.table.share_of_largest
        ordered = sorted(
            groups, key=lambda g: (g.each is not None, size(g.pod_class.requests)), reverse=True
        )
        return ordered[::-1] if order.number else ordered
    pieces = max(1, _INTERLEAVED_PIECES // max(1, len(groups))) if order.number % 2 else 1
    queue = [piece for group in groups for piece in _split(group, pieces)]
    order.random.shuffle(queue)
    return queue


def by_priority(queue: Sequence[PodGroup]) -> list[PodGroup]:
    return sorted(queue, key=lambda group: -group.pod_class.shape.priority)


def merged(groups: Sequence[PodGroup]) -> list[PodGroup]:
    """One group for each class, in the place of its first."""
    found: dict[tuple[PodClass, int], PodGroup] = {}
    more: dict[tuple[PodClass, int], int] = {}
    for group in groups:
        if group.pods:
            key = group.pod_class, id(group.each)
            if key in found:
                more[key] = more.get(key, 0) + group.pods
            else:
                found[key] = group
    for key, pods in more.items():
        found[key] = found[key]._replace(pods=found[key].pods + pods)
    return list(found.values())


def _split(group: PodGroup, pieces: int) -> list[PodGroup]:
    """A DaemonSet's pods too arrive one by one, and others are scored between them."""
    if pieces == 1 or not group.pods:
        return [group]
    size = divide_up(group.pods, min(pieces, 16))
    if group.each is not None:
        piece = (np.cumsum(group.each) - 1) // size
        masks = (group.each & (piece == n) for n in range(divide_up(group.pods, size)))
        return [one_on_each(group.pod_class, mask) for mask in masks]
    return [
        group._replace(pods=min(size, group.pods - done)) for done in range(0, group.pods, size)
    ]
